//! Every limit on size and nesting. Those that AWS does not state are set above what it accepts.

/// AWS's quota on the input or output of a task, state or execution, and on one variable.
pub const MAX_PAYLOAD_BYTES: usize = 262_144;

/// AWS's quota on all the variables of one execution.
pub const MAX_VARIABLES_BYTES: usize = 10 * 1024 * 1024;

/// AWS's quota on the text of a definition.
pub const MAX_DEFINITION_BYTES: usize = 1_048_576;

/// AWS's quota on the name of a state or a variable, in characters.
pub const MAX_NAME_CHARS: usize = 80;

/// How deeply arrays and objects may nest in data.
pub const MAX_DEPTH: usize = 1024;

/// The most JSON that an expression may build, even on the way to a smaller result.
pub const MAX_COMPUTED_BYTES: usize = 16 * 1024 * 1024;
