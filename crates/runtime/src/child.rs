//! Local programs that never outlive this process and do not inherit the user's AWS credentials.

use std::io;
use std::process::{ExitStatus, Stdio};

use tokio::process::{Child, ChildStdin, Command};

/// Runs `$1` beside a watcher that kills the whole process group when the pipe on stdin closes. The kernel closes
/// it however this process ends, `kill -9` included.
const TETHER: &str = r#"exec 3<&0 </dev/null; (read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 & exec 3<&-; eval "$1""#;

/// What a local program is told about AWS.
#[derive(Debug, Clone)]
pub struct AwsEnvironment {
    /// The URL of the local Step Functions.
    pub endpoint: String,
    /// The region.
    pub region: String,
    /// Whether the program keeps the user's credentials, and may reach AWS.
    pub allow_remote: bool,
}

/// A shell command that is told nothing about AWS. Arguments added to it are `$2` and onwards.
pub(crate) fn tool(command_line: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", TETHER, "sh", command_line]);
    // `cargo run` describes our own package in these, and build scripts that see them change run again.
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    for name in names.filter(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
        command.env_remove(name);
    }
    command
}

/// A shell command, to be started with [`Tethered::spawn`].
pub fn shell(command_line: &str, aws: &AwsEnvironment) -> Command {
    let mut command = tool(command_line);
    if !aws.allow_remote {
        let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        for name in names.filter(|name| name.starts_with("AWS_") && !name.starts_with("AWS_ENDPOINT_URL")) {
            command.env_remove(name);
        }
        command.envs([
            ("AWS_ACCESS_KEY_ID", "test"),
            ("AWS_SECRET_ACCESS_KEY", "test"),
            ("AWS_EC2_METADATA_DISABLED", "true"),
            ("AWS_CONFIG_FILE", "/dev/null"),
            ("AWS_SHARED_CREDENTIALS_FILE", "/dev/null"),
        ]);
        // Calls to services that have no endpoint of their own fail here instead of going to AWS.
        if std::env::var_os("AWS_ENDPOINT_URL").is_none() {
            command.env("AWS_ENDPOINT_URL", &aws.endpoint);
        }
    }
    command.envs([("AWS_ENDPOINT_URL_SFN", &aws.endpoint), ("AWS_ENDPOINT_URL_SWF", &aws.endpoint)]);
    command.envs([("AWS_REGION", &aws.region), ("AWS_DEFAULT_REGION", &aws.region)]);
    command
}

/// A running [`shell`] command. Dropping it kills the command and everything that the command started.
#[derive(Debug)]
pub struct Tethered {
    child: Child,
    _tether: Option<ChildStdin>,
}

impl Tethered {
    /// Starts the command in a process group of its own.
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        #[cfg(unix)]
        command.process_group(0);
        let mut child = command.stdin(Stdio::piped()).spawn()?;
        Ok(Self { _tether: child.stdin.take(), child })
    }

    /// The process, for its output streams.
    pub fn child(&mut self) -> &mut Child {
        &mut self.child
    }

    /// Waits for the command to end by itself.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.child.wait().await
    }
}
