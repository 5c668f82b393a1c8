//! A run of history events as one stored row.
//!
//! Consecutive events mostly share their payloads' subtrees, so each large subtree is written once:
//!
//! ```text
//! chunk = [[node, ...], [event, ...]]
//! node  = [value, ...] | {"name": value, ...} | "text"     a large array, object or string
//! value = N | [json]                                       node number N, or a small value in full
//! event = [id, previous, millis, "Type", state | null, value | null, value | null]     ..., payload, details
//! ```

use std::fmt::Write;

use rustc_hash::FxHashMap;
use stepwell_asl::{Object, Text, Timestamp, Value};
use stepwell_engine::{Event, EventType};

/// Smaller values cost less to repeat than to look up.
const SHARED_BYTES: usize = 128;

#[derive(Default)]
struct Packer {
    nodes: String,
    /// Node numbers by address. The events keep every value alive, so no address is used twice.
    numbers: FxHashMap<usize, usize>,
}

pub(super) fn pack(events: &[Event]) -> String {
    let (mut packer, mut rows) = (Packer::default(), String::new());
    for Event { id, previous, time, kind, state, payload, details } in events {
        let _ = write!(rows, "[{id},{previous},{},\"{}\",", time.millis(), kind.name());
        Value::from(state.clone()).write_json(&mut rows);
        for value in [payload, &details.clone().map(Value::from)] {
            rows.push(',');
            match value {
                Some(value) => packer.write(value, &mut rows),
                None => rows.push_str("null"),
            }
        }
        rows.push_str("],");
    }
    format!("[[{}],[{}]]", packer.nodes.trim_end_matches(','), rows.trim_end_matches(','))
}

impl Packer {
    fn write(&mut self, value: &Value, out: &mut String) {
        let address = match value {
            _ if value.json_len() < SHARED_BYTES => None,
            Value::Array(items) => Some(items.address()),
            Value::Object(members) => Some(members.address()),
            Value::String(text) => Some(text.as_ptr().addr()),
            _ => None,
        };
        let Some(address) = address else {
            out.push('[');
            value.write_json(out);
            return out.push(']');
        };
        let number = self.numbers.get(&address).copied().unwrap_or_else(|| {
            let node = self.node(value);
            self.nodes.extend([node.as_str(), ","]);
            self.numbers.insert(address, self.numbers.len());
            self.numbers.len() - 1
        });
        let _ = write!(out, "{number}");
    }

    fn node(&mut self, value: &Value) -> String {
        let mut node = String::new();
        let close = match value {
            Value::Array(items) => {
                for item in items.iter() {
                    node.push(if node.is_empty() { '[' } else { ',' });
                    self.write(item, &mut node);
                }
                ']'
            }
            Value::Object(members) => {
                for (name, member) in members.iter() {
                    node.push(if node.is_empty() { '{' } else { ',' });
                    name.write_json(&mut node);
                    node.push(':');
                    self.write(member, &mut node);
                }
                '}'
            }
            _ => return value.to_json(),
        };
        node.push(close);
        node
    }
}

pub(super) fn unpack(bytes: &[u8]) -> Option<Vec<Event>> {
    let chunk = Value::parse(std::str::from_utf8(bytes).ok()?).ok()?;
    let [packed_nodes, rows] = &chunk.as_array()?[..] else { return None };
    let mut nodes: Vec<Value> = Vec::new();
    for node in packed_nodes.as_array()?.iter() {
        nodes.push(match node {
            Value::Array(items) => items.iter().map(|item| resolve(item, &nodes)).collect::<Option<Vec<_>>>()?.into(),
            Value::Object(members) => members
                .iter()
                .map(|(name, member)| Some((name, resolve(member, &nodes)?)))
                .collect::<Option<Object>>()?
                .into(),
            text => text.clone(),
        });
    }
    let event = |row: &Value| {
        let [id, previous, time, kind, state, payload, details] = &row.as_array()?[..] else {
            return None;
        };
        Some(Event {
            id: id.as_i64()?.try_into().ok()?,
            previous: previous.as_i64()?.try_into().ok()?,
            time: Timestamp::from_millis(time.as_i64()?),
            kind: EventType::named(kind.as_str()?)?,
            state: state.as_str().map(Text::from),
            payload: resolve(payload, &nodes),
            details: resolve(details, &nodes).and_then(|details| details.as_object().cloned()),
        })
    };
    rows.as_array()?.iter().map(event).collect()
}

fn resolve(value: &Value, nodes: &[Value]) -> Option<Value> {
    match value {
        Value::Array(small) => small.first().cloned(),
        _ => nodes.get(usize::try_from(value.as_i64()?).ok()?).cloned(),
    }
}
