//! What later states ask of a value: which parts it must have, and which tests it should pass.
//!
//! A long workflow carries a large need through many states, and each changes only a little of it. So needs are
//! immutable, equal ones are stored once, and the parts of one are kept in a binary trie. Changing a part then copies
//! one path of the trie, and merging two needs visits only the places where they differ.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use stepwell_asl::Text;

use crate::wish::{Test, Type, Wish};

/// Parts that lie deeper than this are not followed. A loop can deepen a need without end.
const MAX_DEPTH: u8 = 40;

/// How many wishes one value keeps. Those that matter most come first.
const MAX_WISHES: usize = 32;

/// A need in a [`Needs`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Need(usize);

impl Need {
    /// Nothing reads the value.
    pub(crate) const NONE: Self = Self(0);
}

/// Whether a value should be there. Where uses disagree, the later variant wins.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Presence {
    #[default]
    Unread,
    /// It is read off the route to success, or in a way that does not mind its absence.
    Optional,
    /// The route to success depends on its absence.
    Unwanted,
    Required,
    /// It is to be absent whatever reads it, which shows whether those reads are guarded.
    Forbidden,
}

impl Presence {
    pub(crate) fn is_absent(self) -> bool {
        matches!(self, Self::Unwanted | Self::Forbidden)
    }
}

/// Something that is read out of a value.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Part {
    Field(Text),
    Index(usize),
    /// Every item of an array.
    Each,
    /// Some item that a filter accepts. What the filter asks tells one such part from another.
    Accepted(Need),
    /// The number of items.
    Length,
    /// What its text gives when it is parsed as JSON.
    Json,
    /// What its text gives when it is decoded from Base64.
    Base64,
    /// The array that its text gives when it is split at this separator.
    Pieces(Text),
}

impl Part {
    pub(crate) fn field(name: &str) -> Self {
        Self::Field(name.into())
    }

    fn owner(&self) -> Type {
        match self {
            Self::Field(_) => Type::Container,
            Self::Index(_) | Self::Each | Self::Accepted(_) | Self::Length => Type::Array,
            Self::Json | Self::Base64 | Self::Pieces(_) => Type::Text,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
struct Node {
    presence: Presence,
    wishes: Vec<Wish>,
    fields: Trie,
    /// The parts that are not fields.
    views: Trie,
}

impl Node {
    fn trie_of(&mut self, part: &Part) -> &mut Trie {
        if matches!(part, Part::Field(_)) { &mut self.fields } else { &mut self.views }
    }
}

/// A map from the numbers of parts to their needs. Level `n` branches on bit `n` of the number.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Trie {
    index: usize,
    /// How many levels of parts lie below it.
    depth: u8,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum TrieNode {
    Empty,
    Leaf(usize, Need),
    Branch([Trie; 2]),
}

const EMPTY: Trie = Trie { index: 0, depth: 0 };

/// The needs of one definition.
#[derive(Debug)]
pub(crate) struct Needs {
    nodes: IndexSet<Node, FxBuildHasher>,
    tries: IndexSet<TrieNode, FxBuildHasher>,
    parts: IndexSet<Part, FxBuildHasher>,
    merged: FxHashMap<(Trie, Trie, usize), Trie>,
    softened: FxHashMap<Trie, Trie>,
    /// How many more merges of tries may be worked out. It bounds the cost of a definition that defeats the sharing.
    merges_left: usize,
}

impl Needs {
    pub(crate) fn new() -> Self {
        Self {
            nodes: IndexSet::from_iter([Node::default()]),
            tries: IndexSet::from_iter([TrieNode::Empty]),
            parts: IndexSet::default(),
            merged: FxHashMap::default(),
            softened: FxHashMap::default(),
            merges_left: 0,
        }
    }

    /// Allows this much more work. When it is used up, a merge keeps only the parts of its first need.
    pub(crate) fn allow(&mut self, merges: usize) {
        self.merges_left = merges;
    }

    pub(crate) fn presence(&self, need: Need) -> Presence {
        self.nodes[need.0].presence
    }

    pub(crate) fn wishes(&self, need: Need) -> &[Wish] {
        &self.nodes[need.0].wishes
    }

    /// Whether a boolean had better be true or false, if that matters.
    pub(crate) fn wanted_truth(&self, need: Need) -> Option<bool> {
        let tells_apart = |wish: &&Wish| wish.is_met_by(&true.into()) != wish.is_met_by(&false.into());
        self.wishes(need).iter().find(tells_apart).map(|wish| wish.is_met_by(&true.into()))
    }

    pub(crate) fn wants_array(&self, need: Need) -> bool {
        self.wishes(need).iter().any(|wish| wish.answer && wish.test == Test::Is(Type::Array))
    }

    /// A value that must be there, and should meet these wishes.
    pub(crate) fn wishing(&mut self, wishes: impl IntoIterator<Item = Wish>) -> Need {
        let wishes = wishes.into_iter().take(MAX_WISHES).collect();
        self.store(Node { presence: Presence::Required, wishes, ..Node::default() })
    }

    /// A value that must be there, and be of this type.
    pub(crate) fn typed(&mut self, kind: Type) -> Need {
        self.wishing([Wish::is(kind)])
    }

    pub(crate) fn with_presence(&mut self, need: Need, presence: Presence) -> Need {
        self.store(Node { presence, ..self.nodes[need.0].clone() })
    }

    pub(crate) fn required(&mut self, need: Need) -> Need {
        self.with_presence(need, Presence::Required)
    }

    /// A value of which one part has this need.
    pub(crate) fn having(&mut self, part: Part, need: Need) -> Need {
        if need == Need::NONE {
            return need;
        }
        let presence = match self.presence(need) {
            Presence::Unwanted | Presence::Forbidden => Presence::Unread,
            presence => presence,
        };
        let owner = self.store(Node { presence, wishes: vec![Wish::is(part.owner())], ..Node::default() });
        self.replace(owner, part, need)
    }

    /// An array of `item`s, at least one of which also meets `accepted`.
    pub(crate) fn filtered(&mut self, accepted: Need, item: Need) -> Need {
        let item = self.merge(accepted, item);
        let array = self.having(Part::Each, item);
        self.replace(array, Part::Accepted(accepted), item)
    }

    pub(crate) fn part(&self, need: Need, part: &Part) -> Need {
        let Some(number) = self.parts.get_index_of(part) else { return Need::NONE };
        let node = &self.nodes[need.0];
        let mut trie = if matches!(part, Part::Field(_)) { node.fields } else { node.views };
        let mut level = 0;
        loop {
            match self.tries[trie.index] {
                TrieNode::Leaf(found, need) if found == number => return need,
                TrieNode::Empty | TrieNode::Leaf(..) => return Need::NONE,
                TrieNode::Branch(halves) => trie = halves[bit(number, level)],
            }
            level += 1;
        }
    }

    /// The need of the field that these names lead to.
    pub(crate) fn along(&self, need: Need, names: &[&str]) -> Need {
        names.iter().fold(need, |owner, name| self.part(owner, &Part::field(name)))
    }

    pub(crate) fn has_parts(&self, need: Need) -> bool {
        let node = &self.nodes[need.0];
        node.fields != EMPTY || node.views != EMPTY
    }

    /// The same need with another for one of its parts.
    pub(crate) fn replace(&mut self, need: Need, part: Part, new: Need) -> Need {
        let mut node = self.nodes[need.0].clone();
        let trie = node.trie_of(&part);
        let (number, _) = self.parts.insert_full(part);
        *trie = self.set(*trie, number, new, 0);
        self.store(node)
    }

    /// The fields that are read, in the order of their names.
    pub(crate) fn fields(&self, need: Need) -> Vec<(Text, Need)> {
        let named = |(part, need)| if let Part::Field(name) = part { Some((name, need)) } else { None };
        self.entries(self.nodes[need.0].fields).into_iter().filter_map(named).collect()
    }

    /// The parts that are read, other than fields.
    pub(crate) fn views(&self, need: Need) -> Vec<(Part, Need)> {
        self.entries(self.nodes[need.0].views)
    }

    /// What is asked of one item of an array. JSONata reads a field of an array from each of its items.
    pub(crate) fn item(&mut self, array: Need, index: usize) -> Need {
        let own = self.part(array, &Part::Index(index));
        let each = self.part(array, &Part::Each);
        let item = self.merge(own, each);
        let Node { presence, fields, .. } = self.nodes[array.0];
        if fields == EMPTY {
            return item;
        }
        let mapped = self.store(Node { presence, wishes: vec![Wish::is(Type::Container)], fields, views: EMPTY });
        self.merge(item, mapped)
    }

    /// What is asked of an item whose position is not known.
    pub(crate) fn any_item(&mut self, array: Need) -> Need {
        self.item(array, 0)
    }

    /// What both ask. Where their wishes conflict, those of `first` win.
    pub(crate) fn merge(&mut self, first: Need, second: Need) -> Need {
        if first == second || second == Need::NONE {
            return first;
        }
        if first == Need::NONE {
            return second;
        }
        let mut node = self.nodes[first.0].clone();
        let other = self.nodes[second.0].clone();
        node.presence = node.presence.max(other.presence);
        for wish in other.wishes {
            if node.wishes.len() < MAX_WISHES && !node.wishes.contains(&wish) {
                node.wishes.push(wish);
            }
        }
        node.fields = self.merge_tries(node.fields, other.fields, 0);
        node.views = self.merge_tries(node.views, other.views, 0);
        self.store(node)
    }

    /// The need of something that may not happen: no part of it is required or unwanted.
    pub(crate) fn soften(&mut self, need: Need) -> Need {
        let mut node = self.nodes[need.0].clone();
        node.presence = match node.presence {
            Presence::Required | Presence::Optional => Presence::Optional,
            Presence::Unwanted | Presence::Forbidden | Presence::Unread => Presence::Unread,
        };
        node.fields = self.soften_trie(node.fields);
        node.views = self.soften_trie(node.views);
        self.store(node)
    }

    fn store(&mut self, node: Node) -> Need {
        Need(self.nodes.insert_full(node).0)
    }
}

fn bit(number: usize, level: usize) -> usize {
    (number >> level) & 1
}

/// The tries.
impl Needs {
    fn leaf(&mut self, number: usize, need: Need) -> Trie {
        let node = &self.nodes[need.0];
        let depth = node.fields.depth.max(node.views.depth) + 1;
        if need == Need::NONE || depth > MAX_DEPTH {
            return EMPTY;
        }
        Trie { index: self.tries.insert_full(TrieNode::Leaf(number, need)).0, depth }
    }

    fn branch(&mut self, halves: [Trie; 2]) -> Trie {
        if let [EMPTY, only] | [only, EMPTY] = halves
            && !matches!(self.tries[only.index], TrieNode::Branch(_))
        {
            return only;
        }
        let depth = halves[0].depth.max(halves[1].depth);
        Trie { index: self.tries.insert_full(TrieNode::Branch(halves)).0, depth }
    }

    fn halves(&self, trie: Trie, level: usize) -> [Trie; 2] {
        let mut halves = [EMPTY; 2];
        match self.tries[trie.index] {
            TrieNode::Empty => {}
            TrieNode::Leaf(number, _) => halves[bit(number, level)] = trie,
            TrieNode::Branch(both) => halves = both,
        }
        halves
    }

    fn set(&mut self, trie: Trie, number: usize, need: Need, level: usize) -> Trie {
        match self.tries[trie.index] {
            TrieNode::Empty => self.leaf(number, need),
            TrieNode::Leaf(found, _) if found == number => self.leaf(number, need),
            _ => {
                let mut halves = self.halves(trie, level);
                let side = bit(number, level);
                halves[side] = self.set(halves[side], number, need, level + 1);
                self.branch(halves)
            }
        }
    }

    fn entries(&self, trie: Trie) -> Vec<(Part, Need)> {
        let mut entries = Vec::new();
        let mut pending = vec![trie];
        while let Some(trie) = pending.pop() {
            match self.tries[trie.index] {
                TrieNode::Empty => {}
                TrieNode::Leaf(number, need) => entries.push((self.parts[number].clone(), need)),
                TrieNode::Branch(halves) => pending.extend(halves),
            }
        }
        entries.sort_by(|left, right| left.0.cmp(&right.0));
        entries
    }

    fn merge_tries(&mut self, first: Trie, second: Trie, level: usize) -> Trie {
        if first == EMPTY {
            return second;
        }
        if first == second || second == EMPTY {
            return first;
        }
        if let Some(known) = self.merged.get(&(first, second, level)) {
            return *known;
        }
        if self.merges_left == 0 {
            return first;
        }
        self.merges_left -= 1;
        let merged = match (self.tries[first.index], self.tries[second.index]) {
            (TrieNode::Leaf(number, left), TrieNode::Leaf(other, right)) if number == other => {
                let need = self.merge(left, right);
                self.leaf(number, need)
            }
            _ => {
                let left = self.halves(first, level);
                let right = self.halves(second, level);
                let halves = [0, 1].map(|side| self.merge_tries(left[side], right[side], level + 1));
                self.branch(halves)
            }
        };
        self.merged.insert((first, second, level), merged);
        merged
    }

    fn soften_trie(&mut self, trie: Trie) -> Trie {
        if let Some(known) = self.softened.get(&trie) {
            return *known;
        }
        let softened = match self.tries[trie.index] {
            TrieNode::Empty => EMPTY,
            TrieNode::Leaf(number, need) => {
                let need = self.soften(need);
                self.leaf(number, need)
            }
            TrieNode::Branch(halves) => {
                let halves = halves.map(|half| self.soften_trie(half));
                self.branch(halves)
            }
        };
        self.softened.insert(trie, softened);
        softened
    }
}
