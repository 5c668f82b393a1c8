//! How much memory values take. They share their parts, so the length of their JSON does not say.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Value;
use super::allocation::Allocation;

/// A shared value whose JSON is shorter than this is not worth a look-up to learn who else holds it.
const SMALL_JSON_BYTES: usize = 256;

impl Value {
    /// Roughly the memory that dropping this value would free.
    ///
    /// For a value that has just been computed, that is the memory which it has added. The cost is in proportion
    /// to the result, since parts that something else holds are not entered.
    #[inline]
    pub fn unshared_bytes(&self) -> usize {
        unshared_bytes(self, &mut FxHashMap::default())
    }

    fn allocation(&self) -> Option<Allocation> {
        match self {
            Self::String(text) => text.allocation(),
            Self::Array(items) => Some(items.allocation()),
            Self::Object(members) => Some(members.allocation()),
            Self::Number(number) => number.allocation(),
            Self::Null | Self::Bool(_) => None,
        }
    }

    /// The memory of this string, array or object itself, without that of its children.
    pub(super) fn own_bytes(&self) -> usize {
        self.allocation().map_or(0, |allocation| allocation.bytes)
    }

    /// Whether anything else holds the same string, array or object.
    pub(super) fn is_shared(&self) -> bool {
        self.allocation().is_some_and(|allocation| allocation.holders > 1)
    }
}

/// `references` counts, by address, how often the walk has come to each shared part.
fn unshared_bytes(value: &Value, references: &mut FxHashMap<usize, usize>) -> usize {
    let Some(allocation) = value.allocation() else { return 0 };
    if allocation.holders > 1 {
        if value.json_len() < SMALL_JSON_BYTES {
            return 0;
        }
        // A part that only this value holds, however often, is counted when the walk comes to it for the last time.
        let count = references.entry(allocation.address).or_default();
        *count += 1;
        if *count < allocation.holders {
            return 0;
        }
    }
    let mut bytes = allocation.bytes;
    match value {
        Value::Array(items) => {
            for item in items.iter() {
                bytes += unshared_bytes(item, references);
            }
        }
        Value::Object(members) => {
            for (key, member) in members.iter() {
                if let Some(key) = key.allocation()
                    && key.holders == 1
                {
                    bytes += key.bytes;
                }
                bytes += unshared_bytes(member, references);
            }
        }
        _ => {}
    }
    bytes
}

/// Measures the memory of many values together, counting each shared part once.
///
/// The values must stay alive for as long as it is used, since it knows their parts by address.
#[derive(Debug, Default)]
pub struct Footprint {
    counted: FxHashSet<usize>,
}

impl Footprint {
    /// The memory that this value adds to those that were measured before it.
    pub fn add(&mut self, value: &Value) -> usize {
        let Some(mut bytes) = value.allocation().and_then(|allocation| self.count_once(allocation)) else { return 0 };
        match value {
            Value::Array(items) => {
                for item in items.iter() {
                    bytes += self.add(item);
                }
            }
            Value::Object(members) => {
                for (key, member) in members.iter() {
                    bytes += key.allocation().and_then(|key| self.count_once(key)).unwrap_or(0);
                    bytes += self.add(member);
                }
            }
            _ => {}
        }
        bytes
    }

    /// The size of an allocation, unless it has been counted.
    fn count_once(&mut self, allocation: Allocation) -> Option<usize> {
        // What has a single holder can be reached only once, so its address need not be kept.
        let is_new = allocation.holders == 1 || self.counted.insert(allocation.address);
        is_new.then_some(allocation.bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::{Footprint, Value};

    fn numbers() -> Value {
        (0..1000_i64).map(Value::from).collect::<Vec<_>>().into()
    }

    #[test]
    fn a_part_that_something_else_holds_adds_nothing() {
        let old = numbers();
        let new = Value::from(vec![old.clone(), old.clone()]);
        assert!(new.unshared_bytes() < 100);
    }

    #[test]
    fn a_new_part_counts_once_however_often_it_is_repeated() {
        let alone = numbers().unshared_bytes();
        let repeated = Value::from(vec![numbers(); 3]);
        assert!((alone..alone + 200).contains(&repeated.unshared_bytes()));
    }

    #[test]
    fn a_footprint_counts_a_shared_part_for_the_first_value_only() {
        let shared = numbers();
        let values = [Value::from(vec![shared.clone()]), Value::from(vec![shared])];
        let mut footprint = Footprint::default();
        assert!(footprint.add(&values[0]) > 1000 * size_of::<Value>());
        assert!(footprint.add(&values[1]) < 100);
    }
}
