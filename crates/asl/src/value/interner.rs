//! Makes values that were read apart share their parts again.
//!
//! Ten thousand executions may hold one catalogue in memory. Storage writes it out for each of them, so without this
//! it would take ten thousand times the memory to load them.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashSet, FxHasher};

use super::{Object, Text, Value};

/// An interner looks for values that nobody else holds whenever it has doubled, but not before it holds this much.
const FIRST_PRUNING_BYTES: usize = 32 * 1024 * 1024;

/// Replaces each string, array and object by the first identical one that it was given.
#[derive(Debug, Default)]
pub struct Interner {
    known: FxHashSet<Identical>,
    held_bytes: usize,
    held_after_pruning: usize,
    added_bytes: usize,
}

impl Interner {
    /// A value with the same JSON, which shares all that it can with the values given before.
    pub fn intern(&mut self, value: &Value) -> Value {
        if self.held_bytes > FIRST_PRUNING_BYTES.max(2 * self.held_after_pruning) {
            self.prune();
        }
        self.share(value)
    }

    /// The memory of the parts that were new to it since the last call.
    pub fn take_added_bytes(&mut self) -> usize {
        std::mem::take(&mut self.added_bytes)
    }

    fn share(&mut self, value: &Value) -> Value {
        if matches!(value, Value::Number(_)) || value.own_bytes() == 0 {
            return value.clone();
        }
        let mut entry = Identical::new(value);
        if let Some(known) = self.known.get(&entry) {
            return known.value.clone();
        }
        match value {
            Value::Array(items) => entry.value = Value::Array(items.iter().map(|item| self.share(item)).collect()),
            Value::Object(members) => {
                let members = members.iter().map(|(key, member)| (self.share_key(key), self.share(member)));
                entry.value = Object::from_distinct(members.collect()).into();
            }
            _ => {}
        }
        let shared = entry.value.clone();
        self.held_bytes += shared.own_bytes();
        self.added_bytes += shared.own_bytes();
        self.known.insert(entry);
        shared
    }

    fn share_key(&mut self, key: &Text) -> Text {
        self.share(&key.into()).to_text()
    }

    /// Drops the values that only the interner holds. Each pass frees the children of those that the last one dropped.
    fn prune(&mut self) {
        loop {
            let before = self.known.len();
            self.known.retain(|entry| entry.value.is_shared());
            if self.known.len() == before {
                break;
            }
        }
        self.held_bytes = self.known.iter().map(|entry| entry.value.own_bytes()).sum();
        self.held_after_pruning = self.held_bytes;
    }
}

/// A value that equals only those with the same JSON. `Value`'s own equality ignores the order of keys and the
/// spelling of numbers, and both must survive.
#[derive(Debug)]
struct Identical {
    hash: u64,
    value: Value,
}

impl Identical {
    fn new(value: &Value) -> Self {
        let mut hasher = FxHasher::default();
        hash_in_order(value, &mut hasher);
        Self { hash: hasher.finish(), value: value.clone() }
    }
}

impl Hash for Identical {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}

impl PartialEq for Identical {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash && are_identical(&self.value, &other.value)
    }
}

impl Eq for Identical {}

fn hash_in_order(value: &Value, hasher: &mut FxHasher) {
    match value {
        Value::Array(items) => {
            hasher.write_usize(value.json_len());
            for item in items.iter() {
                hash_in_order(item, hasher);
            }
        }
        Value::Object(members) => {
            hasher.write_usize(value.json_len());
            for (key, member) in members.iter() {
                key.hash(hasher);
                hash_in_order(member, hasher);
            }
        }
        scalar => scalar.hash(hasher),
    }
}

fn are_identical(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Array(left), Value::Array(right)) => {
            left.len() == right.len() && left.iter().zip(right.iter()).all(|(left, right)| are_identical(left, right))
        }
        (Value::Object(left), Value::Object(right)) => {
            let mut pairs = left.iter().zip(right.iter());
            left.len() == right.len() && pairs.all(|(left, right)| left.0 == right.0 && are_identical(left.1, right.1))
        }
        (Value::Number(left), Value::Number(right)) => left.with_text(|left| right.with_text(|right| left == right)),
        _ => left == right,
    }
}

#[cfg(test)]
mod tests {
    use super::{Interner, Value};

    fn intern(interner: &mut Interner, json: &str) -> Value {
        interner.intern(&Value::parse(json).unwrap())
    }

    #[test]
    fn identical_parts_become_one() {
        let mut interner = Interner::default();
        let first = intern(&mut interner, r#"{"id": 1, "catalogue": [{"sku": "a"}]}"#);
        let second = intern(&mut interner, r#"{"id": 2, "catalogue": [{"sku": "a"}]}"#);
        let address = |value: &Value| value.get("catalogue").unwrap().as_array().unwrap().address();
        assert_eq!(address(&first), address(&second));
    }

    #[test]
    fn values_that_are_equal_but_written_otherwise_stay_apart() {
        let mut interner = Interner::default();
        for json in [r#"{"a":1,"b":2}"#, r#"{"b":2,"a":1}"#, "[1,1.0]", "[1.0,1]"] {
            assert_eq!(intern(&mut interner, json).to_json(), json);
        }
    }

    #[test]
    fn what_nobody_else_holds_is_let_go() {
        let mut interner = Interner::default();
        let kept = intern(&mut interner, r#"["too long to be inline"]"#);
        drop(intern(&mut interner, r#"[[["dropped"]], "too long to be inline"]"#));
        interner.prune();
        assert_eq!(interner.known.len(), 2);
        drop(kept);
    }
}
