//! JSON laid out for reading: indented, with each short array or object on one line.

use stepwell_asl::Value;

const MOST_INLINE_BYTES: usize = 48;

pub(super) fn pretty(value: &Value) -> String {
    let mut text = String::new();
    write(value, 0, &mut text);
    text
}

fn write(value: &Value, depth: usize, text: &mut String) {
    let (brackets, members): (_, Vec<_>) = match value {
        Value::Array(items) => (['[', ']'], items.iter().map(|item| (None, item)).collect()),
        Value::Object(members) => (['{', '}'], members.iter().map(|(key, member)| (Some(key), member)).collect()),
        scalar => return scalar.write_json(text),
    };
    let is_inline = value.json_len() <= MOST_INLINE_BYTES;
    let line_break = |depth| if is_inline { String::new() } else { format!("\n{}", "  ".repeat(depth)) };
    text.push(brackets[0]);
    for (index, (key, member)) in members.into_iter().enumerate() {
        if index > 0 {
            text.push_str(if is_inline { ", " } else { "," });
        }
        text.push_str(&line_break(depth + 1));
        if let Some(key) = key {
            key.write_json(text);
            text.push_str(": ");
        }
        write(member, depth + 1, text);
    }
    text.push_str(&line_break(depth));
    text.push(brackets[1]);
}
