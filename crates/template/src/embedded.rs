//! Points the faults of a `DefinitionString` back into its template.
//!
//! Escapes, indentation, `Fn::Sub` and `Fn::Join` all move offsets, but leave most quoted strings
//! as they were. So a fault is placed at the nearest string that both texts have equally often.

use std::collections::HashMap;
use std::ops::Range;

use stepwell_asl::Diagnostic;

/// `definition` is the text that the bytes `written` of `template` evaluate to.
pub(crate) fn relocate(
    diagnostics: &mut [Diagnostic],
    definition: &str,
    template: &str,
    written: &Range<usize>,
) {
    if diagnostics.is_empty() {
        return;
    }
    let originals = pieces(template.get(written.clone()).unwrap_or_default());
    let mut anchors = Vec::new();
    for (piece, places) in pieces(definition) {
        if let Some(twins) = originals.get(piece).filter(|twins| twins.len() == places.len()) {
            let spans = twins.iter().map(|at| written.start + at..written.start + at + piece.len());
            anchors.extend(places.into_iter().zip(spans));
        }
    }
    anchors.sort_by_key(|(place, _)| *place);
    for diagnostic in diagnostics {
        // A string's text starts one byte into its span.
        let passed = anchors.partition_point(|(place, _)| *place <= diagnostic.span.start + 1);
        diagnostic.span = anchors[..passed].last().map_or(written, |(_, span)| span).clone();
    }
}

/// Where each run of text between two quotes starts, if it holds a word and no line break.
fn pieces(text: &str) -> HashMap<&str, Vec<usize>> {
    let mut found = HashMap::<_, Vec<_>>::new();
    let mut at = 0;
    for run in text.split('"') {
        let piece = run.trim_end_matches('\\');
        if piece.contains(char::is_alphanumeric) && !piece.contains('\n') {
            found.entry(piece).or_default().push(at);
        }
        at += run.len() + 1;
    }
    found
}
