//! What happens when a deadline comes.

use serde_json::json;

use crate::Swf;
use crate::execution::CloseStatus;
use crate::pending::{Handle, What};

impl Swf {
    pub(crate) fn expire(&mut self, handle: Handle) {
        let Some(pending) = self.take(handle) else { return };
        let (serial, timeout) = (handle.serial, pending.deadline().map(|(_, timeout)| timeout));
        let mut attributes = json!({
            "timeoutType": timeout,
            "scheduledEventId": handle.event,
            "startedEventId": pending.started,
        });
        let event = match pending.what {
            What::Activity(activity) => {
                attributes["details"] = activity.details.into();
                "ActivityTaskTimedOut"
            }
            What::Decision => {
                self.execution_mut(serial).deciding.detour.take_if(|detour| detour.timeout.is_some());
                "DecisionTaskTimedOut"
            }
            What::Lambda { .. } => "LambdaFunctionTimedOut",
            What::Timer => {
                attributes = json!({ "timerId": pending.id, "startedEventId": handle.event });
                "TimerFired"
            }
            What::Lifetime => {
                let attributes = json!({ "timeoutType": timeout });
                return self.close_by_force(serial, CloseStatus::TimedOut, None, attributes);
            }
            What::Child(_) => return,
        };
        self.announce(serial, event, attributes);
    }
}
