//! An intrinsic function call, compiled and evaluated.
#![no_main]

use stepwell_asl::object;

libfuzzer_sys::fuzz_target!(|text: &str| {
    stepwell_fuzz::pass_with("Parameters", object! {"value.$" => text});
});
