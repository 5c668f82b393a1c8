//! Local programs as Lambda functions: the very `bootstrap` that is deployed, or any other client
//! of the Lambda Runtime API.

mod api;
mod cargo;
mod instance;
mod pool;

use std::collections::HashMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use stepwell_service::TaskCall;
use stepwell_template::{Code, Function};

use self::cargo::Build;
pub use self::cargo::BuildError;
use self::pool::{Pool, Program};
use crate::child::AwsEnvironment;
use crate::invocation::Invocation;
use crate::{Performer, Runtime, Work};

/// Receives a function's name and one line that it wrote to stdout or stderr.
pub type LogSink = Arc<dyn Fn(&str, &str) + Send + Sync>;

/// Performs the Tasks that invoke a bound function.
pub struct Functions {
    aws: AwsEnvironment,
    log: LogSink,
    /// By name and by logical id.
    pools: Mutex<HashMap<String, Arc<Pool>>>,
}

impl fmt::Debug for Functions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Functions").finish_non_exhaustive()
    }
}

impl Functions {
    /// A host with nothing bound.
    pub fn new(aws: AwsEnvironment, log: LogSink) -> Self {
        Self { aws, log, pools: Mutex::default() }
    }

    /// Replaces what is bound. Each function is served by its shell command if it has one, and
    /// otherwise by its own code if that can run here. Invocations under way finish on the old code.
    pub fn bind(&self, functions: Vec<(Function, Option<String>)>) {
        let mut wanted = HashMap::<PathBuf, Vec<Option<String>>>::new();
        for (function, command) in &functions {
            if let (Code::Cargo { folder, binary }, None) = (&function.code, command) {
                wanted.entry(folder.clone()).or_default().push(binary.clone());
            }
        }
        let builds: HashMap<_, _> = wanted
            .into_iter()
            .map(|(folder, binaries)| (folder.clone(), Arc::new(Build::new(folder, binaries))))
            .collect();
        let mut pools = HashMap::new();
        for (function, command) in functions {
            let program = match (command, &function.code) {
                (Some(command), _) => Program::Command(command),
                (None, Code::Bootstrap(path)) => Program::Bootstrap(path.clone()),
                (None, Code::Cargo { folder, binary }) => Program::Cargo(Arc::clone(&builds[folder]), binary.clone()),
                (None, Code::Elsewhere) => continue,
            };
            let (id, name) = (function.id.clone(), function.name.clone());
            let pool = Arc::new(Pool::new(function, program, self.aws.clone(), self.log.clone()));
            pools.entry(id).or_insert_with(|| Arc::clone(&pool));
            pools.insert(name, pool);
        }
        *self.lock() = pools;
    }

    /// Builds the functions that are `wanted` now, so that building does not count against the
    /// timeout of the first Task to need one. Cargo shows its progress on stderr.
    pub async fn build(&self, wanted: impl Fn(&Function) -> bool) -> Result<(), BuildError> {
        let pools: Vec<_> = self.lock().values().cloned().collect();
        for pool in pools.iter().filter(|pool| wanted(&pool.function)) {
            pool.executable().await?;
        }
        Ok(())
    }

    /// The files that the functions built so far were made from.
    pub fn sources(&self) -> Vec<PathBuf> {
        let mut files: Vec<_> = self.lock().values().flat_map(|pool| pool.sources()).collect();
        files.sort();
        files.dedup();
        files
    }

    fn lock(&self) -> std::sync::MutexGuard<'_, HashMap<String, Arc<Pool>>> {
        self.pools.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Performer for Functions {
    fn perform(&self, call: &TaskCall, _: &Runtime) -> Option<Work> {
        self.invoke(&Invocation::of(call)?)
    }

    fn invoke(&self, invocation: &Invocation) -> Option<Work> {
        let pool = Arc::clone(self.lock().get(&invocation.function)?);
        Some(Box::pin(pool.invoke(invocation.clone())))
    }
}
