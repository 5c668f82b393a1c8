//! The processes of one function: started when all are busy, and kept warm afterwards.

use std::path::{self, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use stepwell_asl::Random;
use stepwell_service::Report;
use stepwell_template::Function;
use tokio::process::Command;
use tokio::sync::Semaphore;

use super::cargo::Build;
use super::instance::{Event, Fault, Instance, Ready};
use super::{BuildError, LogSink};
use crate::child::{self, AwsEnvironment};
use crate::invocation::Invocation;

/// Further invocations wait their turn, so that a wide Map does not exhaust this machine.
const MAX_PROCESSES: usize = 32;

/// Far above Lambda's ten seconds, because a command may compile or install something first.
const START_PATIENCE: Duration = Duration::from_mins(2);

pub(super) enum Program {
    Command(String),
    Bootstrap(PathBuf),
    Cargo(Arc<Build>, Option<String>),
}

pub(super) struct Pool {
    pub(super) function: Function,
    program: Program,
    aws: AwsEnvironment,
    log: LogSink,
    slots: Arc<Semaphore>,
    idle: Mutex<Vec<Instance>>,
}

impl Pool {
    pub(super) fn new(function: Function, program: Program, aws: AwsEnvironment, log: LogSink) -> Self {
        let slots = Arc::new(Semaphore::new(MAX_PROCESSES));
        Self { function, program, aws, log, slots, idle: Mutex::default() }
    }

    /// The file to run, built if need be. A shell command has none.
    pub(super) async fn executable(&self) -> Result<Option<PathBuf>, BuildError> {
        Ok(match &self.program {
            Program::Command(_) => None,
            Program::Bootstrap(path) => Some(path.clone()),
            Program::Cargo(build, binary) => Some(build.executable(binary.as_deref()).await?),
        })
    }

    pub(super) fn sources(&self) -> Vec<PathBuf> {
        match &self.program {
            Program::Command(_) => Vec::new(),
            Program::Bootstrap(path) => vec![path.clone()],
            Program::Cargo(build, _) => build.sources().to_vec(),
        }
    }

    pub(super) async fn invoke(self: Arc<Self>, invocation: Invocation) -> Report {
        let request_id = Random::from_seed(fastrand::u64(..)).uuid();
        let accepted = invocation.asynchronous.then(|| invocation.returned("", &request_id));
        let slot = Arc::clone(&self.slots).acquire_owned().await;
        // As on Lambda, a function runs to its end even if its Task stops waiting.
        let running = tokio::spawn(async move {
            let _slot = slot;
            match self.run(&invocation, &request_id).await {
                Ok(Ok(output)) => invocation.returned(&output, &request_id),
                Ok(Err(error)) => invocation.raised(&error),
                Err(problem) => Report::SetUpError(problem),
            }
        });
        match accepted {
            Some(report) => report,
            None => running.await.unwrap_or_else(|error| Report::SetUpError(error.to_string())),
        }
    }

    /// The function's response or error, unless it cannot be run at all.
    async fn run(&self, invocation: &Invocation, request_id: &str) -> Result<Result<String, String>, String> {
        let Function { name, arn, timeout, .. } = &self.function;
        let arn = invocation.qualifier.as_ref().map_or(arn.clone(), |alias| format!("{arn}:{alias}"));
        let event = Event { request_id, arn: &arn, payload: &invocation.payload, timeout: *timeout };
        let (mut instance, ready) = if let Some((instance, ready)) = self.warm().await {
            (instance, Ok(ready))
        } else {
            let started = Instance::start(self.command().await?, name, &self.log).await;
            let mut instance = started.map_err(|error| format!("cannot start {name}: {error}"))?;
            let ready = instance.ready(START_PATIENCE).await;
            (instance, ready)
        };
        let unusable = ready.as_ref().err().and_then(never_ran);
        let outcome = match ready {
            Ok(ready) => instance.invoke(ready, &event).await,
            Err(fault) => Err(fault),
        };
        match outcome {
            Ok(outcome) => {
                self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(instance);
                Ok(outcome)
            }
            Err(fault) => {
                instance.end().await;
                match unusable {
                    Some(problem) => Err(format!("the program for {name} {problem}")),
                    None => Ok(Err(fault.into_body(&event))),
                }
            }
        }
    }

    /// The process that was used last, among those that are still there and ask for more.
    async fn warm(&self) -> Option<(Instance, Ready)> {
        loop {
            let mut instance = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop()?;
            if let Ok(ready) = instance.ready(self.function.timeout).await {
                return Some((instance, ready));
            }
        }
    }

    async fn command(&self) -> Result<Command, String> {
        let executable = self.executable().await.map_err(|error| error.to_string())?;
        let (line, folder) = match &self.program {
            Program::Command(line) => (line.as_str(), Path::new(".")),
            Program::Bootstrap(path) => (RUN_BOOTSTRAP, path.parent().unwrap_or(path)),
            Program::Cargo(build, _) => (RUN_BOOTSTRAP, build.folder.as_path()),
        };
        let absolute = |path: &Path| path::absolute(Path::new(".").join(path)).map_err(|it| it.to_string());
        let Function { name, environment, memory_megabytes, handler, .. } = &self.function;
        let mut command = child::shell(line, &self.aws);
        command.current_dir(absolute(folder)?).env("LAMBDA_TASK_ROOT", absolute(folder)?);
        command.envs(executable.as_deref().map(absolute).transpose()?.map(|it| ("STEPWELL_BOOTSTRAP", it)));
        command.env("TZ", ":UTC").env("PYTHONUNBUFFERED", "1").envs(environment).envs([
            ("AWS_LAMBDA_FUNCTION_NAME", name.as_str()),
            ("AWS_LAMBDA_FUNCTION_VERSION", "$LATEST"),
            ("AWS_LAMBDA_FUNCTION_MEMORY_SIZE", &memory_megabytes.to_string()),
            ("AWS_LAMBDA_INITIALIZATION_TYPE", "on-demand"),
            ("AWS_LAMBDA_LOG_GROUP_NAME", &format!("/aws/lambda/{name}")),
            ("AWS_LAMBDA_LOG_STREAM_NAME", "local"),
            ("_HANDLER", handler.as_deref().unwrap_or("bootstrap")),
        ]);
        Ok(command)
    }
}

/// The path goes through the environment, so that the shell never reads it as code.
const RUN_BOOTSTRAP: &str = r#"exec "$STEPWELL_BOOTSTRAP""#;

/// Whether a failure to start is a mistake in the set-up, which no `Catch` should hide.
fn never_ran(fault: &Fault) -> Option<&'static str> {
    match fault {
        Fault::TimedOut => Some("never asked for an event; it must be a Lambda runtime client"),
        // The shell's codes for a program that it cannot find or cannot run.
        Fault::Exited(Ok(status)) if matches!(status.code(), Some(126 | 127)) => {
            Some("was not found, or cannot run on this machine")
        }
        _ => None,
    }
}
