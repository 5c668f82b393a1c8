# shellcheck shell=bash
# Sourced by the deployment checks and the rehearsal, from the repository's root. It cuts them off
# from AWS, finds their tools, and stops their servers when they end.

while read -r name; do unset "$name"; done < <(compgen -e AWS_)
export AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test AWS_EC2_METADATA_DISABLED=true
export AWS_REGION=us-east-1 AWS_DEFAULT_REGION=us-east-1 AWS_ENDPOINT_URL=http://127.0.0.1:9
export AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null
export SAM_CLI_TELEMETRY=0 CHECKPOINT_DISABLE=1 MOTO_IAM_LOAD_MANAGED_POLICIES=true

tools=$PWD/target/tools
scratch=$(mktemp -d)
servers=()
trap 'kill "${servers[@]}" 2>/dev/null || true; rm -rf "$scratch"' EXIT

# python_tools FOLDER COMMAND PACKAGE...: installs the packages, unless COMMAND is on the PATH.
python_tools() {
    local folder=$tools/$1 command=$2
    shift 2
    command -v "$command" >/dev/null && return
    if [ ! -x "$folder/bin/$command" ]; then
        if [ "$command" = uv ]; then
            python3 -m venv "$folder"
            "$folder/bin/pip" install --quiet "$@"
        else
            # uv takes a fraction of pip's time.
            python_tools uv uv uv
            python3 -m venv --without-pip "$folder"
            uv pip install --quiet --python "$folder" "$@"
        fi
    fi
    PATH=$folder/bin:$PATH
}

# conda_tools FOLDER PACKAGE...: installs from conda-forge, once.
conda_tools() {
    local folder=$tools/$1
    shift
    [ -d "$folder/bin" ] || micromamba create --quiet --yes --prefix "$folder" --channel conda-forge "$@"
}

lambda_tools() {
    python_tools lambda cargo-lambda cargo-lambda ziglang awscli awslambdaric aws-sam-translator cfn-lint 'moto[server]'
}

# build_arm64 OPTION...: without rustup's arm64 target, uses the oldest supported Rust from conda-forge.
build_arm64() {
    local path=$PATH
    if [ ! -d "$(rustc --print target-libdir --target aarch64-unknown-linux-gnu)" ]; then
        conda_tools rust-arm64 --no-deps rust=1.94.0 rust-std-{x86_64,aarch64}-unknown-linux-gnu=1.94.0
        path=$tools/rust-arm64/bin:$PATH
    fi
    PATH=$path CARGO_TARGET_DIR=target/arm64 cargo lambda build --quiet --arm64 --skip-target-check "$@"
}

# reuse_builds: a project under $scratch gets the workspace's profile. With CARGO_TARGET_DIR, it then reuses what the
# workspace and other such projects have compiled.
reuse_builds() {
    mkdir -p "$scratch/.cargo"
    printf '%s\n' '[profile.dev]' 'debug = false' >"$scratch/.cargo/config.toml"
}

# isolated COMMAND...: runs it in a network that has only loopback.
isolated() {
    unshare --net --map-root-user sh -c 'ip link set lo up && exec "$@"' - "$@"
}

# start VARIABLE COMMAND...: starts a server, and exports the address that it announces.
start() {
    local variable=$1 log=$scratch/$1.log url
    shift
    : >"$log"
    "$@" >"$log" 2>&1 &
    servers+=($!)
    until url=$(grep -om1 'http://127\.0\.0\.1:[0-9]*' "$log"); do
        kill -0 $! || { cat "$log" >&2; return 1; }
        sleep 0.1
    done
    export "$variable=$url"
}

# expect TEXT COMMAND...: the command must succeed, and print TEXT among its output.
expect() {
    local text=$1 output
    shift
    output=$("$@") || { echo "$* failed: $output" >&2; return 1; }
    [[ $output == *"$text"* ]] || { echo "expected $text from $*, but got: $output" >&2; return 1; }
}
