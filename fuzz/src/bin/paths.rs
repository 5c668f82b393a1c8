//! A JSONPath, used to select and to place a result.
#![no_main]

use stepwell_asl::Path;
use stepwell_fuzz::pass_with;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if Path::parse(text).is_ok() {
        pass_with("InputPath", text.into());
        pass_with("ResultPath", text.into());
    }
});
