//! What the service does as the wall's days go by, and how virtual clocks are kept apart.

#![allow(clippy::unwrap_used, reason = "a failed unwrap in a test helper fails the test")]

use stepwell_asl::{Timestamp, Value, object};
use stepwell_service::{ApiError, Clock, MemoryStore, Output, Service, Settings};

const DAY: i64 = 24 * 60 * 60 * 1000;
const PREFIX: &str = "arn:aws:states:us-east-1:123456789012";

struct Desk {
    service: Service,
    wall: i64,
}

impl Desk {
    fn new(clock: Clock) -> Self {
        let settings = Settings { clock, ..Settings::default() };
        Self {
            service: Service::open(settings, Box::new(MemoryStore::default()), Timestamp::from_millis(0)).unwrap(),
            wall: 0,
        }
    }

    fn call(&mut self, operation: &str, body: &Value) -> Result<Value, ApiError> {
        let wall = Timestamp::from_millis(self.wall);
        self.service.run(wall, &|| false);
        self.service.call(1, operation, None, body, wall);
        self.service.run(wall, &|| false);
        let reply = |output| if let Output::Reply(_, answer) = output { Some(answer) } else { None };
        self.service.commit().unwrap().into_iter().find_map(reply).unwrap()
    }

    /// Starts the execution `NAME:run` of a machine with one state.
    fn start(&mut self, name: &str, state: &str) -> Result<Value, ApiError> {
        let definition = format!(r#"{{"StartAt": "Only", "States": {{"Only": {state}}}}}"#);
        let machine =
            object! { "name" => name, "definition" => definition, "roleArn" => "arn:aws:iam::123456789012:role/test" };
        self.call("CreateStateMachine", &machine).unwrap();
        self.call(
            "StartExecution",
            &object! { "stateMachineArn" => format!("{PREFIX}:stateMachine:{name}"), "name" => "run" },
        )
    }

    fn on_execution(&mut self, operation: &str, name: &str) -> Result<Value, ApiError> {
        self.call(operation, &object! { "executionArn" => format!("{PREFIX}:execution:{name}:run") })
    }

    fn status(&mut self, name: &str) -> String {
        self.on_execution("DescribeExecution", name).unwrap().get("status").unwrap().as_str().unwrap().to_owned()
    }
}

#[test]
fn a_failure_can_be_redriven_for_14_days_and_is_kept_for_90() {
    let (mut desk, fails) = (Desk::new(Clock::Real), r#"{"Type": "Fail"}"#);
    desk.start("fails", fails).unwrap();
    desk.wall = 13 * DAY;
    desk.on_execution("RedriveExecution", "fails").unwrap();
    desk.wall += 15 * DAY;
    assert!(desk.on_execution("RedriveExecution", "fails").unwrap_err().message.contains("period exceeded"));
    desk.wall += 74 * DAY;
    assert_eq!(desk.start("fails", fails).unwrap_err().code, "ExecutionAlreadyExists");
    desk.wall += 2 * DAY;
    assert_eq!(desk.on_execution("GetExecutionHistory", "fails").unwrap_err().code, "ExecutionDoesNotExist");
    desk.start("fails", fails).unwrap();
}

#[test]
fn a_standard_execution_lasts_at_most_a_year() {
    let mut desk = Desk::new(Clock::Real);
    desk.start("naps", r#"{"Type": "Wait", "Seconds": 99999999, "End": true}"#).unwrap();
    desk.wall = 364 * DAY;
    assert_eq!(desk.status("naps"), "RUNNING");
    desk.wall = 366 * DAY;
    assert_eq!(desk.status("naps"), "TIMED_OUT");
}

#[test]
fn one_executions_wait_does_not_expire_anothers_task() {
    let (mut desk, activity) = (Desk::new(Clock::Virtual), format!("{PREFIX}:activity:work"));
    desk.call("CreateActivity", &object! { "name" => "work" }).unwrap();
    desk.start("works", &format!(r#"{{"Type": "Task", "Resource": "{activity}", "TimeoutSeconds": 10, "End": true}}"#))
        .unwrap();
    desk.call("GetActivityTask", &object! { "activityArn" => activity }).unwrap();
    desk.start("naps", r#"{"Type": "Wait", "Seconds": 3600, "End": true}"#).unwrap();
    desk.wall = 9_999;
    assert_eq!([desk.status("naps"), desk.status("works")], ["SUCCEEDED", "RUNNING"]);
    desk.wall = 10_000;
    assert_eq!(desk.status("works"), "FAILED");
}
