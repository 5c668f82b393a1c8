//! The Amazon States Language, without I/O: JSON values, expressions and definitions.

mod encoding;
pub mod limits;
mod random;
mod timestamp;
mod value;

pub use encoding::{DecodeError, decode_text};
pub use random::Random;
pub use timestamp::Timestamp;
pub use value::{Array, JsonError, Number, Object, Text, Value};
