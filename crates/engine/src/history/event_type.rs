//! AWS's history event types.

use serde::{Deserialize, Serialize};
use stepwell_asl::StateKind;

macro_rules! event_types {
    ($($name:ident)*) => {
        /// The `type` of a history event.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum EventType {
            $(#[doc = concat!("`", stringify!($name), "`.")] $name,)*
        }

        impl EventType {
            /// Its name on the wire.
            pub fn name(self) -> &'static str {
                match self { $(Self::$name => stringify!($name),)* }
            }

            /// The type of this name.
            pub fn named(name: &str) -> Option<Self> {
                match name { $(stringify!($name) => Some(Self::$name),)* _ => None }
            }
        }
    };
}

event_types! {
    ExecutionStarted ExecutionSucceeded ExecutionFailed ExecutionAborted ExecutionTimedOut ExecutionRedriven
    EvaluationFailed
    PassStateEntered PassStateExited ChoiceStateEntered ChoiceStateExited SucceedStateEntered SucceedStateExited
    FailStateEntered WaitStateEntered WaitStateExited WaitStateAborted TaskStateEntered TaskStateExited TaskStateAborted
    ParallelStateEntered ParallelStateStarted ParallelStateSucceeded ParallelStateFailed ParallelStateAborted
    ParallelStateExited
    MapStateEntered MapStateStarted MapStateSucceeded MapStateFailed MapStateAborted MapStateExited
    MapIterationStarted MapIterationSucceeded MapIterationFailed MapIterationAborted
    MapRunStarted MapRunSucceeded MapRunFailed MapRunAborted MapRunRedriven
    TaskScheduled TaskStarted TaskStartFailed TaskSubmitted TaskSubmitFailed TaskSucceeded TaskFailed TaskTimedOut
    ActivityScheduled ActivityScheduleFailed ActivityStarted ActivitySucceeded ActivityFailed ActivityTimedOut
    LambdaFunctionScheduled LambdaFunctionScheduleFailed LambdaFunctionStarted LambdaFunctionStartFailed
    LambdaFunctionSucceeded LambdaFunctionFailed LambdaFunctionTimedOut
}

impl EventType {
    /// Whether this is a `...StateEntered` event.
    pub fn enters_state(self) -> bool {
        self.name().ends_with("StateEntered")
    }

    /// Whether this is a `...StateExited` event.
    pub fn exits_state(self) -> bool {
        self.name().ends_with("StateExited")
    }

    /// Whether this event asks for a task to be performed.
    pub fn schedules_task(self) -> bool {
        matches!(self, Self::TaskScheduled | Self::ActivityScheduled | Self::LambdaFunctionScheduled)
    }

    /// Whether this event reports a task's result.
    pub fn completes_task(self) -> bool {
        matches!(self, Self::TaskSucceeded | Self::ActivitySucceeded | Self::LambdaFunctionSucceeded)
    }

    /// Whether this event reports that a try at a task failed or timed out.
    pub fn fails_task(self) -> bool {
        let name = self.name();
        ["Task", "Activity", "LambdaFunction"].iter().any(|kind| name.starts_with(kind))
            && (name.ends_with("Failed") || name.ends_with("TimedOut"))
    }

    /// Whether this event closes the execution.
    pub fn ends_execution(self) -> bool {
        matches!(
            self,
            Self::ExecutionSucceeded | Self::ExecutionFailed | Self::ExecutionAborted | Self::ExecutionTimedOut
        )
    }

    pub(crate) fn entering(kind: &StateKind) -> Self {
        match kind {
            StateKind::Pass(_) => Self::PassStateEntered,
            StateKind::Task(_) => Self::TaskStateEntered,
            StateKind::Choice(_) => Self::ChoiceStateEntered,
            StateKind::Wait(_) => Self::WaitStateEntered,
            StateKind::Parallel(_) => Self::ParallelStateEntered,
            StateKind::Map(_) => Self::MapStateEntered,
            StateKind::Succeed => Self::SucceedStateEntered,
            StateKind::Fail(_) => Self::FailStateEntered,
        }
    }

    pub(crate) fn exiting(kind: &StateKind) -> Self {
        match kind {
            StateKind::Pass(_) => Self::PassStateExited,
            StateKind::Task(_) => Self::TaskStateExited,
            StateKind::Choice(_) => Self::ChoiceStateExited,
            StateKind::Wait(_) => Self::WaitStateExited,
            StateKind::Parallel(_) => Self::ParallelStateExited,
            StateKind::Map(_) => Self::MapStateExited,
            // A Fail state never exits.
            StateKind::Succeed | StateKind::Fail(_) => Self::SucceedStateExited,
        }
    }

    pub(crate) fn aborting(kind: &StateKind) -> Option<Self> {
        match kind {
            StateKind::Task(_) => Some(Self::TaskStateAborted),
            StateKind::Wait(_) => Some(Self::WaitStateAborted),
            StateKind::Parallel(_) => Some(Self::ParallelStateAborted),
            StateKind::Map(_) => Some(Self::MapStateAborted),
            _ => None,
        }
    }
}
