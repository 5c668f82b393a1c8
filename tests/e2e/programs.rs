//! Workers and deciders as processes, and SDK settings for the same endpoint.

use std::process::{Child, Stdio};

use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_sdk_sfn::config::{Credentials, SharedCredentialsProvider};
use rustix::process::{Pid, Signal, kill_process};

use crate::harness::{command, eventually};

pub(crate) fn aws(url: &str) -> SdkConfig {
    let keys = Credentials::new("test", "test", None, None, "test");
    SdkConfig::builder()
        .behavior_version(BehaviorVersion::latest())
        .region(Region::new("us-east-1"))
        .credentials_provider(SharedCredentialsProvider::new(keys))
        .endpoint_url(url)
        .build()
}

/// One of the workspace's programs, pointed at `url`. Dropping it is `kill -9`.
pub(crate) struct Program(Child);

impl Program {
    pub(crate) fn start(name: &str, url: &str, arguments: &[&str]) -> Self {
        let mut program = command(name);
        program.args(arguments).env("AWS_ENDPOINT_URL", url).env("RUST_LOG", "error");
        Self(program.stdout(Stdio::null()).spawn().unwrap())
    }

    pub(crate) fn terminate(&self) {
        kill_process(Pid::from_child(&self.0), Signal::TERM).unwrap();
    }

    pub(crate) async fn exits_cleanly(mut self) {
        let status = eventually("a program to exit", async || self.0.try_wait().unwrap()).await;
        assert!(status.success(), "{status}");
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
