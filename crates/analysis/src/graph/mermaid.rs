//! The graph as a Mermaid flowchart.

use std::fmt::Write;

use stepwell_asl::{Flow, Program, StateId, StateKind};

use super::Marks;
use super::edges::{Step, edges};
use crate::written::Written;

const CLASSES: &str = "  classDef succeeded fill:#dcf5e4,stroke:#1a7f45,color:#14202e
  classDef failed fill:#fde4e2,stroke:#c62f28,color:#14202e
  classDef caught fill:#fdefd0,stroke:#a86400,color:#14202e
  classDef running fill:#dfeafe,stroke:#2560d6,color:#14202e
  classDef aborted fill:#e8ebef,stroke:#5b6878,color:#14202e
  classDef unvisited fill:none,stroke:#9aa5b4,stroke-dasharray:4 3";

/// The source of a flowchart, coloured by `marks` if there are any.
pub fn mermaid(program: &Program, marks: Option<&Marks>) -> String {
    let mut lines = vec!["flowchart TD".to_owned(), "  Start([Start])".to_owned(), "  End([End])".to_owned()];
    write_flow(program, &Written::of(program), &program.top, 1, &mut lines);
    if let Some(marks) = marks {
        lines.push(CLASSES.to_owned());
        lines.extend(program.states().map(|(id, _)| format!("  class s{} {}", id.index(), marks.class(id))));
    }
    lines.join("\n")
}

fn write_flow(program: &Program, written: &Written, flow: &Flow, depth: usize, lines: &mut Vec<String>) {
    let indent = "  ".repeat(depth);
    for &id in &flow.states {
        let (state, number) = (&program[id], id.index());
        let (name, kind) = (quote(&state.name), state.kind.type_name());
        match &state.kind {
            StateKind::Parallel(_) | StateKind::Map(_) => {
                lines.push(format!("{indent}subgraph s{number}[\"{name} ({kind})\"]"));
                state.kind.flows().iter().for_each(|inner| write_flow(program, written, inner, depth + 1, lines));
                lines.push(format!("{indent}end"));
            }
            StateKind::Choice(_) => {
                lines.push(format!("{indent}s{number}{{{{\"{name}<br>{kind}\"}}}}"));
            }
            _ => lines.push(format!("{indent}s{number}(\"{name}<br>{kind}\")")),
        }
    }
    let node = |state: Option<StateId>, or: &str| state.map_or(or.to_owned(), |id| format!("s{}", id.index()));
    for edge in edges(program, written, flow).iter().filter(|edge| depth == 1 || edge.step.from.is_some()) {
        let Step { from, to, is_catch } = edge.step;
        let label = edge.label().iter().map(|line| quote(line)).collect::<Vec<_>>().join("<br>");
        let label = if label.is_empty() { label } else { format!("|\"{label}\"|") };
        let arrow = if is_catch { "-.->" } else { "-->" };
        lines.push(format!("{indent}{} {arrow}{label} {}", node(from, "Start"), node(to, "End")));
    }
}

/// Mermaid reads HTML, Markdown and its own directives inside labels.
fn quote(text: &str) -> String {
    text.chars().fold(String::new(), |mut quoted, letter| {
        if letter.is_control() || "\"#$%&*<>\\`|:;".contains(letter) {
            let _ = write!(quoted, "#{};", u32::from(letter));
        } else {
            quoted.push(letter);
        }
        quoted
    })
}
