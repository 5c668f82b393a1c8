//! Drives a [`Service`] as the runtime would, but without threads or a real clock.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};
use stepwell_asl::{Timestamp, Value};
use stepwell_runtime::SqliteStore;
use stepwell_service::{ApiError, Clock, MemoryStore, Output, Service, Settings, StoreError};
use tempfile::TempDir;

pub(crate) const DAY: i64 = 24 * 60 * 60 * 1000;

pub(crate) struct Desk {
    pub(crate) service: Service,
    /// In milliseconds since 1970.
    pub(crate) wall: i64,
    folder: Option<TempDir>,
}

/// The ARN of a resource, given as `TYPE:NAME`.
pub(crate) fn arn(resource: &str) -> String {
    format!("arn:aws:states:us-east-1:123456789012:{resource}")
}

/// A machine, a branch or a processor that has only this state.
pub(crate) fn only(name: &str, mut state: Json) -> Json {
    if state["Type"] != "Fail" {
        state["End"] = json!(true);
    }
    json!({"StartAt": name, "States": {name: state}})
}

/// The processor of a Distributed Map that has only this state.
pub(crate) fn distributed(state: Json) -> Json {
    let mut processor = only("Child", state);
    processor["ProcessorConfig"] = json!({"Mode": "DISTRIBUTED", "ExecutionType": "STANDARD"});
    processor
}

/// A Task for the activity `work`.
pub(crate) fn work() -> Json {
    json!({"Type": "Task", "Resource": arn("activity:work")})
}

/// A data folder that holds a copy of one of the fixtures.
pub(crate) fn fixture(name: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name), database(&folder)).unwrap();
    folder
}

pub(crate) fn database(folder: &TempDir) -> PathBuf {
    folder.path().join("stepwell.db")
}

/// A copy of a data folder that is in use, which is what `kill -9` would leave of it.
pub(crate) fn after_a_crash(folder: &TempDir) -> TempDir {
    let copy = tempfile::tempdir().unwrap();
    for name in SqliteStore::FILES.into_iter().filter(|name| folder.path().join(name).exists()) {
        fs::copy(folder.path().join(name), copy.path().join(name)).unwrap();
    }
    copy
}

pub(crate) fn open(folder: &TempDir, clock: Clock, wall: i64) -> Result<Service, StoreError> {
    let store = Box::new(SqliteStore::open(folder.path())?);
    Service::open(Settings { clock, ..Settings::default() }, store, Timestamp::from_millis(wall))
}

impl Desk {
    pub(crate) fn in_memory(clock: Clock) -> Self {
        let settings = Settings { clock, ..Settings::default() };
        let service = Service::open(settings, Box::new(MemoryStore::default()), Timestamp::from_millis(0)).unwrap();
        Self { service, wall: 0, folder: None }
    }

    /// A service on an empty data folder.
    pub(crate) fn stored(clock: Clock) -> Self {
        Self::on(tempfile::tempdir().unwrap(), clock, 0)
    }

    pub(crate) fn on(folder: TempDir, clock: Clock, wall: i64) -> Self {
        Self { service: open(&folder, clock, wall).unwrap(), wall, folder: Some(folder) }
    }

    /// Stops the service, and gives its data folder.
    pub(crate) fn stop(self) -> TempDir {
        self.folder.unwrap()
    }

    pub(crate) fn restart(self, clock: Clock) -> Self {
        let wall = self.wall;
        Self::on(self.stop(), clock, wall)
    }

    pub(crate) fn now(&self) -> Timestamp {
        Timestamp::from_millis(self.wall)
    }

    /// Makes a request, and runs all that can run. The result is `None` if the request is not answered yet.
    pub(crate) fn send(&mut self, operation: &str, body: &Json) -> Result<Option<Result<Json, ApiError>>, StoreError> {
        self.service.run(self.now(), &|| false);
        self.send_at_once(operation, body)
    }

    /// Like [`send`](Self::send), but the request comes before what is due has run.
    pub(crate) fn send_at_once(
        &mut self,
        operation: &str,
        body: &Json,
    ) -> Result<Option<Result<Json, ApiError>>, StoreError> {
        let wall = self.now();
        self.service.call(1, operation, None, &Value::parse(&body.to_string()).unwrap(), wall);
        self.service.run(wall, &|| false);
        for output in self.service.commit()? {
            if let Output::Reply(_, answer) = output {
                return Ok(Some(answer.map(|response| serde_json::to_value(response).unwrap())));
            }
        }
        Ok(None)
    }

    pub(crate) fn try_call(&mut self, operation: &str, body: &Json) -> Result<Json, ApiError> {
        self.send(operation, body).unwrap().unwrap()
    }

    pub(crate) fn call(&mut self, operation: &str, body: &Json) -> Json {
        self.try_call(operation, body).unwrap()
    }

    /// Creates the activity `work`, and a machine of this type.
    pub(crate) fn create(&mut self, name: &str, machine_type: &str, definition: &Json) {
        self.call("CreateActivity", &json!({"name": "work"}));
        let role = "arn:aws:iam::123456789012:role/test";
        let machine =
            json!({"name": name, "type": machine_type, "definition": definition.to_string(), "roleArn": role});
        self.call("CreateStateMachine", &machine);
    }

    /// Creates a Standard machine, and starts its execution `run`.
    pub(crate) fn start(&mut self, name: &str, definition: &Json, input: &Json) -> Result<Json, ApiError> {
        self.create(name, "STANDARD", definition);
        let machine = arn(&format!("stateMachine:{name}"));
        self.try_call("StartExecution", &json!({"stateMachineArn": machine, "name": "run", "input": input.to_string()}))
    }

    /// Calls an operation on the execution `run` of a machine.
    pub(crate) fn on_execution(&mut self, operation: &str, machine: &str) -> Result<Json, ApiError> {
        self.try_call(operation, &json!({"executionArn": arn(&format!("execution:{machine}:run"))}))
    }

    pub(crate) fn describe(&mut self, machine: &str) -> Json {
        self.on_execution("DescribeExecution", machine).unwrap()
    }

    pub(crate) fn status(&mut self, machine: &str) -> Json {
        self.describe(machine)["status"].take()
    }

    /// The output of an execution that must have succeeded.
    pub(crate) fn output(&mut self, machine: &str) -> Json {
        let description = self.describe(machine);
        assert_eq!(description["status"], "SUCCEEDED", "{description}");
        serde_json::from_str(description["output"].as_str().unwrap()).unwrap()
    }

    /// Takes the oldest task of the activity `work`, and gives its token.
    pub(crate) fn take_task(&mut self) -> Json {
        self.call("GetActivityTask", &json!({"activityArn": arn("activity:work")}))["taskToken"].take()
    }

    pub(crate) fn succeed(&mut self, token: &Json, output: &Json) {
        self.call("SendTaskSuccess", &json!({"taskToken": token, "output": output.to_string()}));
    }
}
