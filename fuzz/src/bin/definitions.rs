//! A definition in JSON or YAML. Its faults are rendered, and what validates is analysed and run.
#![no_main]

use stepwell_analysis::{graph, lint, policy::Policy};
use stepwell_asl::{CompileOptions, compile, document};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let compiled = compile(text, &CompileOptions::default());
    for diagnostic in compiled.diagnostics.iter().take(3) {
        diagnostic.position(text);
        diagnostic.render(text, "machine", false);
    }
    if let (Some(program), Ok(tree)) = (compiled.program, document::read(text)) {
        for warning in lint::warnings(&program, text).iter().take(3) {
            warning.render(text, "machine", false);
        }
        graph::svg(&program, None);
        Policy::derive(&program, "arn:aws:states:us-east-1:123456789012:stateMachine:m", true).to_json();
        stepwell_fuzz::Bench::default().execute(&tree.to_value().to_json());
    }
});
