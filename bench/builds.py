"""What users wait for the compiler, from an empty target folder, beside version 0.1.0."""

import json
import resource
import shutil
import subprocess
import tempfile
from pathlib import Path

import workloads
from servers import OFFLINE, ROOT
from timing import row

FIRST_RELEASE = "5dfe425"
COLD = {name: value for name, value in OFFLINE.items() if not name.startswith(("CARGO_TARGET", "CARGO_INCREMENTAL"))}


def build(command: str, folder: Path) -> tuple[float, int]:
    """Gives the CPU seconds of a shell command, and the number of crates that it says it compiles."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    ended = subprocess.run(command, shell=True, cwd=folder, env=COLD, capture_output=True, text=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, ended.stderr.count(" Compiling ")


def first_steps(revision: str, folder: Path) -> list[float]:
    """Follows the README of a revision, and then starts the project `folder/new` with what that has built."""
    checkout, project = folder / "stepwell", folder / "new"
    checkout.mkdir(parents=True)
    archive = subprocess.check_output(["git", "archive", revision], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=checkout, check=True)
    readme = (checkout / "README.md").read_text().splitlines()
    build("cargo fetch", checkout)
    readme_seconds, _ = build(next(line for line in readme if line.startswith("cargo run")), checkout)

    build(f"stepwell/target/debug/stepwell new {project.name}", folder)
    build("cargo fetch", project)
    test_seconds, test_crates = build("cargo test", project)
    function = min(project.glob("src/bin/*.rs")).stem
    _, function_crates = build(f"cargo build --bin {function}", project)
    return [readme_seconds, test_seconds, test_crates, function_crates]


def test_library(project: Path) -> dict[str, float]:
    """The milliseconds of each workload through stepwell-test, as a new project's debug profile compiles that."""
    (project / "examples").mkdir(exist_ok=True)
    shutil.copy(ROOT / "crates/test/benches/workloads.rs", project / "examples")
    workloads.write(project / "workloads")
    build("cargo build --example workloads", project)
    command = [project / "target/debug/examples/workloads", project / "workloads"]
    return dict(json.loads(subprocess.check_output(command, cwd=ROOT / "crates/test", env=COLD)))


def builds(_peers: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        earlier = first_steps(FIRST_RELEASE, Path(folder, "earlier"))
        shutil.rmtree(Path(folder, "earlier"))
        today = first_steps("HEAD", Path(folder, "today"))
        row("Step", "Today", "Version 0.1.0")
        steps = ["The README's first command, CPU s", "A new project's cargo test, CPU s", "Its crates"]
        for step, ours, theirs in zip([*steps, "Crates that its functions then add"], today, earlier, strict=True):
            row(step, ours, theirs)
        print()

        project = Path(folder, "today/new")
        as_written = test_library(project)
        manifest = project / "Cargo.toml"
        manifest.write_text(manifest.read_text().replace("\n# stepwell-", "\nstepwell-"))
        optimise_seconds, _ = build("cargo test --no-run", project)
        optimised = test_library(project)
        row("Workload in a debug build", "ms", f"With the lines uncommented, for {optimise_seconds:.0f} CPU s")
        for name, millis in as_written.items():
            row(name, millis, optimised[name])
