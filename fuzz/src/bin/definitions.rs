//! A definition in JSON or YAML. Its faults are rendered, and what validates is run.
#![no_main]

use stepwell_asl::{CompileOptions, compile, document};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let compiled = compile(text, &CompileOptions::default());
    for diagnostic in compiled.diagnostics.iter().take(3) {
        diagnostic.position(text);
        diagnostic.render(text, "machine", false);
    }
    if let (Some(_), Ok(tree)) = (compiled.program, document::read(text)) {
        stepwell_fuzz::Bench::default().execute(&tree.to_value().to_json());
    }
});
