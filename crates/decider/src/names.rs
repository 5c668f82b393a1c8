//! The error names of endings that have no `reason` of their own.

/// An activity, Lambda task or workflow timed out. The cause starts with the timeout's type.
pub const TIMED_OUT: &str = "Swf.TimedOut";

/// The wait was cut short by a request to cancel, or what it waited for was cancelled. A workflow
/// that has been asked to cancel and returns this error closes as `CANCELED`.
pub const CANCELLED: &str = "Swf.Cancelled";

/// The workflow was terminated.
pub const TERMINATED: &str = "Swf.Terminated";

/// SWF could not carry out the decision. The cause is SWF's, such as
/// `ACTIVITY_TYPE_DOES_NOT_EXIST`.
pub const REFUSED: &str = "Swf.Refused";

/// An input, result or marker is longer than SWF's 32,768 characters.
pub const PAYLOAD_TOO_LARGE: &str = "Swf.PayloadTooLarge";
