//! How each value in the registers was computed, so that a branch narrows what it compared.

use super::memo::Linear;
use super::origin::common_stride;
use super::piece::{Location, Space, Value};
use super::value::Values;
use crate::isa::Size;
use crate::value::{Binary, Compare, Domain, Float, Logic, Rounding, Unary};
use rustc_hash::FxHashMap;

/// How many operations back a branch narrows.
const DEEPEST: u32 = 5;

/// Stands for one word or truth of a run: two with the same id are equal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NodeId(u32);

impl NodeId {
    pub const NONE: Self = Self(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word {
    pub value: Value,
    pub node: NodeId,
}

impl Word {
    pub const fn of(value: Value) -> Self {
        Self { value, node: NodeId::NONE }
    }

    fn is_same(self, other: Self) -> bool {
        self == other && (self.node != NodeId::NONE || self.value.exact().is_some())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bit {
    pub truth: Option<bool>,
    pub node: NodeId,
}

#[derive(Clone, Copy)]
enum Node {
    Leaf,
    Load(Location, Size),
    /// Loaded from one of several places, none of them a local.
    Held,
    Unary(Unary, Word),
    Binary(Binary, Word, Word),
    Select(Bit, Word, Word),
    Compare(Compare, Word, Word),
    Logic(Logic, Bit, Bit),
    Negate(Bit),
}

/// A word as a constant plus a multiple of some unknown, which may be another node.
#[derive(Clone, Copy)]
struct Sum {
    form: Linear,
    of: NodeId,
}

impl Sum {
    const OPAQUE: Self = Self { form: Linear::ANY, of: NodeId::NONE };
}

/// The value domain that instructions run on.
pub struct Expressions {
    pub values: Values,
    nodes: Vec<(Node, Sum)>,
    truths: FxHashMap<(Compare, Value, Value), Option<bool>>,
}

/// What a branch shows: each of these nodes has one of these values.
pub type Narrowed = Vec<(NodeId, Value)>;

impl Expressions {
    pub fn new(values: Values) -> Self {
        Self { values, nodes: vec![(Node::Leaf, Sum::OPAQUE)], truths: FxHashMap::default() }
    }

    /// How many nodes there are, for [`Expressions::forget_since`].
    pub fn mark(&self) -> usize {
        self.nodes.len()
    }

    pub fn forget_since(&mut self, mark: usize) {
        self.nodes.truncate(mark);
    }

    fn add(&mut self, node: Node, sum: Option<Sum>) -> NodeId {
        let id = NodeId(self.nodes.len() as u32);
        self.nodes.push((node, sum.unwrap_or(Sum { of: id, ..Sum::OPAQUE })));
        id
    }

    fn node(&self, id: NodeId) -> Node {
        self.nodes[id.0 as usize].0
    }

    fn computed(&mut self, value: Value, node: Node, sum: Option<Sum>) -> Word {
        Word {
            value,
            node: if value.exact().is_some() { NodeId::NONE } else { self.add(node, sum) },
        }
    }

    fn undecided(&mut self, node: Node) -> Bit {
        Bit { truth: None, node: self.add(node, None) }
    }

    /// A word that can be told from others.
    pub fn leaf(&mut self, value: Value) -> Word {
        self.computed(value, Node::Leaf, None)
    }

    pub fn loaded(&mut self, value: Value, from: Location, size: Size) -> Word {
        Word { value, node: self.add(Node::Load(from, size), None) }
    }

    pub fn held(&mut self, value: Value) -> Word {
        Word { value, node: self.add(Node::Held, None) }
    }

    /// The pointer and the offset of an address that is a member of what a variable points at.
    pub fn member(&self, address: Word) -> Option<(Value, u32)> {
        let Node::Binary(Binary::Add, base, offset) = self.node(address.node) else { return None };
        let is_variable = match self.node(base.node) {
            Node::Load(location, _) => location.space() == Space::Memory,
            node => matches!(node, Node::Held),
        };
        is_variable.then_some((base.value, offset.value.exact()?))
    }

    /// Where a word was loaded from, if it is just as it was loaded.
    pub fn source(&self, word: Word) -> Option<(Location, Size)> {
        if let Node::Load(location, size) = self.node(word.node) {
            Some((location, size))
        } else {
            None
        }
    }

    /// The words of memory that were added up to give `word`, each with its value.
    pub fn summands(&self, word: Word) -> Vec<(Location, Value)> {
        let (mut found, mut waiting) = (Vec::new(), vec![word]);
        for _ in 0..DEEPEST {
            let Some(word) = waiting.pop() else { break };
            match self.node(word.node) {
                Node::Load(location, Size::Word) => found.push((location, word.value)),
                Node::Binary(Binary::Add, a, b) => waiting.extend([b, a]),
                _ => {}
            }
        }
        found
    }

    /// Whether an address is that of an element of an array at null.
    pub fn is_indexed_null(&self, address: Word) -> bool {
        match self.node(address.node) {
            Node::Binary(Binary::Add, base, by) if by.value.exact().is_some() => {
                self.is_indexed_null(base)
            }
            Node::Binary(Binary::Add, base, index) => {
                base.value == Value::Exact(0) && self.sum(index).form.stride() > 1
            }
            _ => false,
        }
    }

    /// Whether a word is what was loaded from `location`, plus something positive.
    pub fn counts_up(&self, word: Word, location: Location) -> bool {
        let is_old =
            |word: Word| self.source(self.unextended(word)).is_some_and(|from| from.0 == location);
        let is_step =
            |word: Word| matches!(self.values.hull(word.value).unsigned(), (1.., ..=0xffff));
        matches!(self.node(self.unextended(word).node), Node::Binary(Binary::Add, a, b)
            if is_old(a) && is_step(b) || is_old(b) && is_step(a))
    }

    fn unextended(&self, word: Word) -> Word {
        match self.node(word.node) {
            Node::Binary(Binary::And, inner, Word { value: Value::Exact(0xff | 0xffff), .. }) => {
                inner
            }
            _ => word,
        }
    }

    fn sum(&self, word: Word) -> Sum {
        let constant = |bias| Sum { form: Linear { bias, factor: 0 }, of: NodeId::NONE };
        word.value.exact().map_or(self.nodes[word.node.0 as usize].1, constant)
    }

    /// What an operation makes of two sums, if that is one too.
    fn sum_of(&self, op: Binary, a: Word, b: Word) -> Option<Sum> {
        let (x, y) = (self.sum(a), self.sum(b));
        let bias = op.apply(x.form.bias, y.form.bias);
        let (factor, of) = match (op, x.form.factor, y.form.factor) {
            (Binary::Mul | Binary::ShiftLeft, own, 0) => (op.apply(own, y.form.bias), x.of),
            (Binary::Mul, 0, other) => (op.apply(x.form.bias, other), y.of),
            (Binary::Add | Binary::Sub, own, 0) => (own, x.of),
            (Binary::Add | Binary::Sub, own, other)
                if own == 0 || x.of == y.of && x.of != NodeId::NONE =>
            {
                (op.apply(own, other), y.of)
            }
            (Binary::Add | Binary::Sub, ..) => {
                (common_stride(x.form.stride(), y.form.stride()), NodeId::NONE)
            }
            _ => return None,
        };
        Some(Sum { form: Linear { bias, factor }, of })
    }

    /// Adds to `found` what follows if `bit` is `truth`. Returns whether it can be.
    pub fn assume(&mut self, bit: Bit, truth: bool, found: &mut Narrowed) -> bool {
        match (bit.truth, self.node(bit.node)) {
            (Some(known), _) => known == truth,
            (_, Node::Negate(inner)) => self.assume(inner, !truth, found),
            (_, Node::Logic(op, a, b)) if op == if truth { Logic::And } else { Logic::Or } => {
                self.assume(a, truth, found) && self.assume(b, truth, found)
            }
            (_, Node::Compare(op, a, b)) => {
                let [left, right] = self.values.compared(op, truth, a.value, b.value);
                self.narrow(a, left, DEEPEST, found) && self.narrow(b, right, DEEPEST, found)
            }
            _ => true,
        }
    }

    fn narrow(&mut self, word: Word, to: Value, depth: u32, found: &mut Narrowed) -> bool {
        if to == Value::NOTHING || to == word.value || word.node == NodeId::NONE || depth == 0 {
            return to != Value::NOTHING;
        }
        found.push((word.node, to));
        let (operand, narrowed) = match self.node(word.node) {
            Node::Unary(op, a) => {
                (a, self.values.before(a.value, to, |a, r| a.before_unary(op, r)))
            }
            Node::Binary(op, a, b) if b.value.exact().is_some() => {
                let right = self.values.hull(b.value);
                (a, self.values.before(a.value, to, |a, result| a.left_of(op, right, result)))
            }
            Node::Select(when, a, b) if a.value.exact().and(b.value.exact()).is_some() => {
                let is_a = to == a.value;
                return to.exact().is_none() || self.assume(when, is_a, found);
            }
            _ => return true,
        };
        self.narrow(operand, narrowed, depth - 1, found)
    }

    /// The value of `word`, given what a branch has shown.
    pub fn refined(&mut self, word: Word, found: &Narrowed) -> Value {
        let shown = |node: NodeId| found.iter().find(|known| known.0 == node).map(|known| known.1);
        let value = shown(word.node).or_else(|| match self.node(word.node) {
            Node::Binary(op, a, b) if b.value.exact().is_some() => {
                Some(self.values.binary(op, [shown(a.node)?, b.value]))
            }
            Node::Unary(op, a) => Some(self.values.unary(op, shown(a.node)?)),
            _ => None,
        });
        value.map_or(word.value, |value| self.values.meet(word.value, value))
    }

    /// What `bit` is, given that `known` is `truth`.
    pub fn settled(&self, bit: Bit, known: Bit, truth: bool) -> Bit {
        let peel = |bit: Bit| match self.node(bit.node) {
            Node::Negate(inner) => (inner.node, true),
            _ => (bit.node, false),
        };
        let ((own, is_negated), (other, is_known_negated)) = (peel(bit), peel(known));
        match own == other && own != NodeId::NONE {
            true => Bit { truth: Some(truth ^ is_negated ^ is_known_negated), node: NodeId::NONE },
            false => bit,
        }
    }

    /// The comparison that a bit is, and whether it is not negated.
    fn comparison(&self, bit: Bit) -> Option<(Compare, Word, Word, bool)> {
        match self.node(bit.node) {
            Node::Compare(op, a, b) => Some((op, a, b, true)),
            Node::Negate(inner) => self.comparison(inner).map(|(op, a, b, is)| (op, a, b, !is)),
            _ => None,
        }
    }

    /// `a < b or a = b` as one comparison, which a branch can narrow by.
    fn at_most(&mut self, op: Logic, less: Bit, equal: Bit) -> Option<Bit> {
        let (less, a, b, holds) = self.comparison(less)?;
        let (Compare::Equal, c, d, is_equal) = self.comparison(equal)? else { return None };
        let is_either = op == Logic::Or;
        let fits =
            less != Compare::Equal && op != Logic::Xor && [holds, is_equal] == [is_either; 2];
        (fits && a.is_same(c) && b.is_same(d)).then(|| {
            let above = self.compare(less, b, a);
            if is_either { self.negate(above) } else { above }
        })
    }
}

impl Domain for Expressions {
    type Word = Word;
    type Bit = Bit;

    fn word(&mut self, value: u32) -> Word {
        Word::of(Value::Exact(value))
    }

    fn bit(&mut self, value: bool) -> Bit {
        Bit { truth: Some(value), node: NodeId::NONE }
    }

    fn unary(&mut self, op: Unary, a: Word) -> Word {
        let value = self.values.unary(op, a.value);
        self.computed(value, Node::Unary(op, a), None)
    }

    fn binary(&mut self, op: Binary, a: Word, b: Word) -> Word {
        if let (Binary::And, Value::Exact(mask)) = (op, b.value) {
            self.values.note_threshold(mask);
        }
        if op == Binary::Add && a.is_same(b) {
            return self.binary_with(Binary::ShiftLeft, a, 1);
        }
        let (operands, forms) = ([a.value, b.value], [self.sum(a).form, self.sum(b).form]);
        let value = match (a.value, b.value) {
            (Value::Exact(x), Value::Exact(y)) => self.values.of_constants(op, x, y),
            _ if a.is_same(b) && matches!(op, Binary::Sub | Binary::Xor) => Value::Exact(0),
            _ => self.values.binary_of(op, operands, forms),
        };
        let is_neutral = b.value.exact().is_some_and(|by| op.apply(0x1234_5679, by) == 0x1234_5679);
        if is_neutral && value == a.value && matches!(b.value, Value::Exact(0 | u32::MAX)) {
            return a;
        }
        let sum = self.sum_of(op, a, b);
        // The place that a counter was loaded from is wanted even while it has one value.
        if op == Binary::Add && (a.node != NodeId::NONE || b.node != NodeId::NONE) {
            return Word { value, node: self.add(Node::Binary(op, a, b), sum) };
        }
        self.computed(value, Node::Binary(op, a, b), sum)
    }

    fn compare(&mut self, op: Compare, a: Word, b: Word) -> Bit {
        b.value
            .exact()
            .into_iter()
            .chain(a.value.exact().filter(|_| b.value.exact().is_none()))
            .for_each(|one| self.values.note_threshold(one));
        [a, b].into_iter().for_each(|one| self.values.note_end(one.value));
        let truth = match (a.value, b.value) {
            (Value::Exact(x), Value::Exact(y)) => Some(op.apply(x, y)),
            (x, y) => {
                *self.truths.entry((op, x, y)).or_insert_with(|| self.values.compare(op, x, y))
            }
        };
        match truth {
            Some(truth) => self.bit(truth),
            None => self.undecided(Node::Compare(op, a, b)),
        }
    }

    fn logic(&mut self, op: Logic, a: Bit, b: Bit) -> Bit {
        let is_same = |x: Bit, y: Bit| x == y && x.node != NodeId::NONE;
        match (a.truth, b.truth, self.node(b.node)) {
            (Some(x), Some(y), _) => self.bit(op.apply(x, y)),
            (None, Some(_), _) => self.logic(op, b, a),
            (Some(x), None, _) => match [false, true].map(|y| op.apply(x, y)) {
                [false, true] => b,
                [true, false] => self.negate(b),
                [both, _] => self.bit(both),
            },
            _ if op == Logic::Xor && is_same(a, b) => self.bit(false),
            (.., Node::Negate(inner)) if op == Logic::Xor && is_same(a, inner) => self.bit(true),
            (.., Node::Logic(Logic::Xor, x, y)) if op == Logic::Xor && is_same(a, x) => y,
            _ => self.at_most(op, a, b).unwrap_or_else(|| self.undecided(Node::Logic(op, a, b))),
        }
    }

    fn negate(&mut self, a: Bit) -> Bit {
        match (a.truth, self.node(a.node)) {
            (Some(truth), _) => self.bit(!truth),
            (_, Node::Negate(inner)) => inner,
            _ => self.undecided(Node::Negate(a)),
        }
    }

    fn select(&mut self, when: Bit, then: Word, otherwise: Word) -> Word {
        match when.truth {
            Some(true) => then,
            Some(false) => otherwise,
            None if then.is_same(otherwise) => then,
            None => {
                let value = self.values.join(then.value, otherwise.value);
                self.computed(value, Node::Select(when, then, otherwise), None)
            }
        }
    }

    fn select_bit(&mut self, when: Bit, then: Bit, otherwise: Bit) -> Bit {
        match when.truth {
            Some(true) => then,
            Some(false) => otherwise,
            None if then == otherwise => then,
            None => Bit::default(),
        }
    }

    fn float(&mut self, op: Float, operands: [Word; 3], rounding: Rounding) -> Word {
        match operands.map(|operand| operand.value.exact()) {
            [Some(a), Some(b), Some(c)] => {
                self.word(crate::value::Words.float(op, [a, b, c], rounding))
            }
            _ => Word::of(Value::ANY),
        }
    }

    fn known(&self, word: Word) -> Option<u32> {
        word.value.exact()
    }

    fn decided(&self, bit: Bit) -> Option<bool> {
        bit.truth
    }
}
