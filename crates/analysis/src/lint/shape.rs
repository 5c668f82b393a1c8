//! What a value may hold. A shape errs only by allowing too much, so what it lacks is certainly absent.

use std::collections::BTreeMap;
use std::rc::Rc;

use stepwell_asl::{Segment, Text, Value};

/// A larger shape is forgotten, which bounds the work done for each state.
const MOST_NODES: usize = 400;

/// The key under which an array's items are filed. The values of a field with this name only add to them.
const ITEMS: &str = "[]";

/// The default is a value of which nothing is known.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Shape {
    members: Rc<BTreeMap<Text, Shape>>,
    /// Whether it has nothing besides `members`.
    closed: bool,
    nodes: usize,
}

impl Shape {
    fn new(members: BTreeMap<Text, Self>, closed: bool) -> Self {
        let nodes = members.values().map(|member| member.nodes + 1).sum();
        if nodes > MOST_NODES { Self::default() } else { Self { members: members.into(), closed, nodes } }
    }

    /// A scalar, or an empty object.
    pub(super) fn empty() -> Self {
        Self::new(BTreeMap::new(), true)
    }

    pub(super) fn object(members: impl IntoIterator<Item = (Text, Self)>) -> Self {
        let members: BTreeMap<_, _> = members.into_iter().collect();
        if members.keys().any(|name| name.contains("${")) { Self::default() } else { Self::new(members, true) }
    }

    /// An object of just these fields, whatever they hold.
    pub(super) fn with_fields(names: &[&str]) -> Self {
        Self::object(names.iter().map(|name| ((*name).into(), Self::default())))
    }

    pub(super) fn array(items: Self) -> Self {
        Self::object([(ITEMS.into(), items)])
    }

    pub(super) fn of(value: &Value) -> Self {
        match value {
            Value::Object(members) => Self::object(members.iter().map(|(name, value)| (name.clone(), Self::of(value)))),
            Value::Array(items) => {
                Self::array(items.iter().map(Self::of).reduce(|all, one| all.or(&one)).unwrap_or_default())
            }
            Value::String(text) if text.contains("${") => Self::default(),
            _ => Self::empty(),
        }
    }

    /// `None` if it certainly has no such field.
    pub(super) fn field(&self, name: &str) -> Option<Self> {
        self.members.get(name).cloned().or_else(|| (!self.closed).then(Self::default))
    }

    /// `None` if it is certainly no array.
    pub(super) fn items(&self) -> Option<Self> {
        self.field(ITEMS)
    }

    /// Whether it is known that it can be an array.
    pub(super) fn lists_items(&self) -> bool {
        self.members.contains_key(ITEMS)
    }

    /// The names of the fields that it may have.
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.members.keys().map(Text::as_str).filter(|name| *name != ITEMS)
    }

    /// The shape of a value that has either shape.
    pub(super) fn or(&self, other: &Self) -> Self {
        if Rc::ptr_eq(&self.members, &other.members) {
            return self.clone();
        }
        let either = |name: &Text| match (self.field(name), other.field(name)) {
            (Some(one), Some(other)) => one.or(&other),
            (one, other) => one.or(other).unwrap_or_default(),
        };
        let others = other.members.keys().filter(|name| !self.members.contains_key(*name));
        let members = self.members.keys().chain(others).map(|name| (name.clone(), either(name)));
        Self::new(members.collect(), self.closed && other.closed)
    }

    /// The shape once the fields of `assigned` have replaced its own.
    pub(super) fn overlaid(&self, assigned: &Self) -> Self {
        if !assigned.closed {
            return Self::default();
        }
        let members = self.members.iter().chain(assigned.members.iter());
        Self::new(members.map(|(name, shape)| (name.clone(), shape.clone())).collect(), self.closed)
    }

    /// The shape once a `ResultPath` has put `result` into it.
    pub(super) fn placing(&self, path: &[Segment], result: Self) -> Self {
        match path.split_first() {
            None => result,
            Some((Segment::Field(name), rest)) => {
                let inner = self.field(name).unwrap_or_else(Self::empty).placing(rest, result);
                self.overlaid(&Self::object([(name.clone(), inner)]))
            }
            Some(_) => Self::default(),
        }
    }
}
