//! Policies and warnings, from a definition's text.

#![cfg(test)]

mod policy;
mod warnings;

use stepwell_asl::{CompileOptions, Program, compile};

/// A machine of these states, which starts at `A`.
fn machine(language: &str, states: &str) -> (Program, String) {
    let source = format!("QueryLanguage: {language}\nStartAt: A\nStates: {{{states}}}\n");
    let compiled = compile(&source, &CompileOptions::default());
    (compiled.program.unwrap_or_else(|| panic!("{source}{:?}", compiled.diagnostics)), source)
}
