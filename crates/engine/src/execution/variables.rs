//! Assigning variables, within AWS's three quotas on their size. Only values count, and names do not.

use stepwell_asl::limits::{MAX_PAYLOAD_BYTES, MAX_VARIABLES_BYTES};
use stepwell_asl::{Object, State, Value};

use super::states::{check_depth, data_limit_fault};
use super::{Execution, Fallible};
use crate::Failure;
use crate::failure::{Fault, Origin};
use crate::frame::Frame;

impl Execution {
    pub(super) fn assign(&mut self, frame: &mut Frame, state: &State, assigned: &Value) -> Fallible<()> {
        check_depth(state, assigned)?;
        let Some(assigned) = assigned.as_object() else { return Ok(()) };
        check_assigned_size(state, assigned)
            .map_err(|cause| data_limit_fault(state, Failure::new(Failure::DATA_LIMIT, cause)))?;

        let variables = frame.variables.merged(assigned);
        let outer_bytes: usize = self.scopes(frame).skip(1).map(bytes_of_values).sum();
        let excess = (bytes_of_values(&variables) + outer_bytes).saturating_sub(MAX_VARIABLES_BYTES);
        if excess > 0 {
            let cause = format!(
                "Execution total variable size limit exceeded. State '{}' assigned variables that exceed the total \
                 execution limit by {excess} bytes.",
                state.name
            );
            return Err(Fault::new(Failure::new(Failure::DATA_LIMIT, cause), Origin::Fatal));
        }
        frame.variables = variables;
        Ok(())
    }
}

/// Checks the quotas on one variable and on all that one state assigns. The error is AWS's cause.
fn check_assigned_size(state: &State, assigned: &Object) -> Result<(), String> {
    let mut total = 0;
    for (name, value) in assigned.iter() {
        let bytes = value.json_len();
        total += bytes;
        if total <= MAX_PAYLOAD_BYTES {
            continue;
        }
        let assignment = format!("Variable '{name}' in state '{}' was assigned {bytes} bytes", state.name);
        if bytes > MAX_PAYLOAD_BYTES {
            return Err(format!("Variable size limit exceeded. {assignment}."));
        }
        return Err(format!(
            "State total variable size limit exceeded. {assignment}, which caused the size of variables assigned in \
             the state to exceed its limit by {} bytes.",
            total - MAX_PAYLOAD_BYTES
        ));
    }
    Ok(())
}

fn bytes_of_values(variables: &Object) -> usize {
    variables.iter().map(|(_, value)| value.json_len()).sum()
}
