//! Shared objects that keep their keys in order.

use std::{collections::HashMap, fmt, sync::Arc};

use super::allocation::Allocation;
use super::{Extent, Text, Value};

/// Up to this many members, comparing every pair of keys is cheaper than hashing them.
const NARROW: usize = 24;

/// An immutable, shared JSON object with distinct keys, in the order they were first given.
#[derive(Clone)]
pub struct Object {
    members: Arc<[(Text, Value)]>,
    extent: Extent,
}

impl Object {
    /// The caller vouches that no key repeats.
    pub(crate) fn from_distinct(members: Arc<[(Text, Value)]>) -> Self {
        let extent = Extent::of(members.iter().map(|(key, value)| (key.json_len() + 1, value)));
        Self { members, extent }
    }

    pub(super) fn allocation(&self) -> Allocation {
        Allocation::of(&self.members)
    }

    /// The member named `key`.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.iter().find(|(name, _)| name.as_str() == key).map(|(_, value)| value)
    }

    /// The members, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Text, &Value)> + DoubleEndedIterator + Clone {
        self.members.iter().map(|(key, value)| (key, value))
    }

    #[inline]
    pub(crate) fn members(&self) -> &[(Text, Value)] {
        &self.members
    }

    /// How many members there are.
    pub fn len(&self) -> usize {
        self.members.len()
    }

    /// Whether this is `{}`.
    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    /// A copy in which `key` is `value`. The other members are shared and keep their places.
    pub fn with(&self, key: impl Into<Text>, value: impl Into<Value>) -> Self {
        let (key, value) = (key.into(), value.into());
        let Some(position) = self.members.iter().position(|(name, _)| *name == key) else {
            return Self::from_distinct(self.members.iter().cloned().chain([(key, value)]).collect());
        };
        let mut members = Arc::clone(&self.members);
        Arc::make_mut(&mut members)[position].1 = value;
        Self::from_distinct(members)
    }

    /// A copy that has the members of `other` too, in the place of its own with the same keys.
    pub fn merged(&self, other: &Self) -> Self {
        if other.len() > NARROW {
            return self.members.iter().chain(other.members.iter()).cloned().collect();
        }
        let mut members = Vec::with_capacity(self.len() + other.len());
        members.extend_from_slice(&self.members);
        for (key, value) in other.iter() {
            match members.iter_mut().find(|(name, _)| name == key) {
                Some(member) => member.1 = value.clone(),
                None => members.push((key.clone(), value.clone())),
            }
        }
        Self::from_distinct(members.into())
    }

    /// A copy that lacks `key`.
    pub fn without(&self, key: &str) -> Self {
        Self::from_distinct(self.members.iter().filter(|(name, _)| name.as_str() != key).cloned().collect())
    }

    #[inline]
    pub(crate) fn json_len(&self) -> usize {
        self.extent.json_len as usize
    }

    #[inline]
    pub(crate) fn depth(&self) -> usize {
        self.extent.depth.into()
    }

    #[inline]
    pub(crate) fn changes_in_jsonata(&self) -> bool {
        self.extent.changes_in_jsonata
    }

    /// Identifies the shared allocation for as long as a clone of this object lives.
    pub fn address(&self) -> usize {
        Arc::as_ptr(&self.members).addr()
    }
}

impl Default for Object {
    fn default() -> Self {
        Self::from_distinct(Arc::default())
    }
}

/// A repeated key keeps its first place and takes its last value.
impl<K: Into<Text>> FromIterator<(K, Value)> for Object {
    fn from_iter<I: IntoIterator<Item = (K, Value)>>(members: I) -> Self {
        let members: Arc<[_]> = members.into_iter().map(|(key, value)| (key.into(), value)).collect();
        let repeats = |at: usize| members[..at].iter().any(|(key, _)| *key == members[at].0);
        if members.len() <= NARROW && !(1..members.len()).any(repeats) {
            return Self::from_distinct(members);
        }
        let mut latest: HashMap<&Text, &Value> = members.iter().map(|(key, value)| (key, value)).collect();
        if latest.len() == members.len() {
            return Self::from_distinct(members);
        }
        let distinct = members.iter().filter_map(|(key, _)| Some((key.clone(), latest.remove(key)?.clone())));
        Self::from_distinct(distinct.collect())
    }
}

impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        if self.address() == other.address() {
            true
        } else if self.len() != other.len() {
            false
        } else if self.len() <= NARROW {
            self.iter().all(|(key, value)| other.get(key) == Some(value))
        } else {
            let others: HashMap<_, _> = other.iter().collect();
            self.iter().all(|(key, value)| others.get(key) == Some(&value))
        }
    }
}

impl fmt::Debug for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_merged_member_keeps_its_place_and_takes_the_later_value() {
        let numbered = |keys: std::ops::Range<usize>, value: &str| -> Object {
            keys.map(|key| (key.to_string(), value.into())).collect()
        };
        for end in [3, NARROW + 5] {
            let merged = numbered(0..3, "old").merged(&numbered(2..end, "new"));
            let values: Vec<_> = merged.iter().map(|(key, value)| format!("{key} {}", value.to_text())).collect();
            assert_eq!(values[..3], ["0 old", "1 old", "2 new"]);
            assert_eq!(values.len(), end);
        }
    }
}
