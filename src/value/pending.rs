//! Signatures whose bodies follow.
#![allow(unused_variables, reason = "the bodies follow")]
use super::*;
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Range([u32; 4]);
impl Range {
    pub const FULL: Self = Self([0; 4]);
    pub const BIT: Self = Self([1; 4]);
    pub const fn exactly(value: u32) -> Self {
        Self([value; 4])
    }
    pub fn between(low: u32, high: u32) -> Self {
        todo!()
    }
    pub fn with_bits(mask: u32, value: u32) -> Self {
        todo!()
    }
    pub fn single(self) -> Option<u32> {
        todo!()
    }
    pub fn ends(self) -> (u32, u32) {
        todo!()
    }
    pub fn unsigned(self) -> (u32, u32) {
        todo!()
    }
    pub fn signed(self) -> (i32, i32) {
        todo!()
    }
    pub fn known_bits(self) -> (u32, u32) {
        todo!()
    }
    pub fn contains(self, value: u32) -> bool {
        todo!()
    }
    pub fn count(self) -> u64 {
        todo!()
    }
    pub fn values(self) -> impl Iterator<Item = u32> {
        0..0
    }
    pub fn join(self, other: Self) -> Self {
        todo!()
    }
    pub fn meet(self, other: Self) -> Option<Self> {
        todo!()
    }
    pub fn within(self, other: Self) -> bool {
        todo!()
    }
}
#[derive(Clone, Copy, Debug, Default)]
pub struct Ranges;
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(u32);
impl Term {
    pub const FIRST: Self = Self(0);
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);
    pub fn index(self) -> usize {
        todo!()
    }
}
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Constant(u32),
    Variable,
    Unary(Unary, Term),
    Binary(Binary, Term, Term),
    Compare(Compare, Term, Term),
    Logic(Logic, Term, Term),
    Negate(Term),
    Select(Term, Term, Term),
    Float(Float, [Term; 3], Rounding),
}
impl Node {
    pub fn operands(self) -> impl Iterator<Item = Term> {
        std::iter::empty()
    }
}
#[derive(Clone, Default)]
pub struct Terms;
impl Terms {
    pub fn new() -> Self {
        todo!()
    }
    pub fn variable(&mut self, range: Range) -> Term {
        todo!()
    }
    pub fn node(&self, term: Term) -> Node {
        todo!()
    }
    pub fn range(&self, term: Term) -> Range {
        todo!()
    }
    pub fn value(&self, term: Term) -> Value {
        todo!()
    }
    pub fn next(&self) -> Term {
        todo!()
    }
    pub fn len(&self) -> usize {
        todo!()
    }
    pub fn linear(&self, term: Term) -> (Option<Term>, u32) {
        todo!()
    }
    pub fn variables(&self, roots: &[Term]) -> Vec<Term> {
        todo!()
    }
    pub fn cone_size(&self, roots: &[Term], horizon: Term, cap: usize) -> usize {
        todo!()
    }
    pub fn substitute(
        &mut self,
        roots: &[Term],
        replace: impl FnMut(Term) -> Option<Term>,
    ) -> Vec<Term> {
        todo!()
    }
}
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Assignment;
impl Assignment {
    pub fn set(&mut self, variable: Term, value: u32) {
        todo!()
    }
    pub fn get(&self, variable: Term) -> Option<u32> {
        todo!()
    }
    pub fn iter(&self) -> impl Iterator<Item = (Term, u32)> {
        std::iter::empty()
    }
}
pub struct Evaluator<'a>(&'a Terms);
impl<'a> Evaluator<'a> {
    pub fn new(terms: &'a Terms, assignment: &'a Assignment) -> Self {
        todo!()
    }
    pub fn value(&mut self, term: Term) -> u32 {
        todo!()
    }
}
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    pub term: Term,
    pub range: Range,
}
impl Value {
    pub const FALSE: Self = Self { term: Term::FALSE, range: Range::exactly(0) };
    pub const TRUE: Self = Self { term: Term::TRUE, range: Range::exactly(1) };
}
pub struct Tracker<'a> {
    pub terms: &'a mut Terms,
    pub facts: &'a Facts,
}
#[derive(Clone, Debug, Default)]
pub struct Facts;
impl Facts {
    pub fn refine(&self, terms: &Terms, value: Value) -> Value {
        todo!()
    }
    pub fn assume(
        &mut self,
        terms: &mut Terms,
        condition: Value,
        truth: bool,
        live: &mut [&mut Value],
    ) -> bool {
        todo!()
    }
    pub fn join(&self, other: &Self) -> Self {
        todo!()
    }
}
fn pending<W: Copy, B: Copy>() -> Box<dyn Domain<Word = W, Bit = B>> {
    todo!()
}
impl Domain for Ranges {
    type Word = Range;
    type Bit = Option<bool>;
    forward_domain!(self => pending::<Range, Option<bool>>());
}
impl Domain for Terms {
    type Word = Term;
    type Bit = Term;
    forward_domain!(self => pending::<Term, Term>());
}
impl Domain for Tracker<'_> {
    type Word = Value;
    type Bit = Value;
    forward_domain!(self => pending::<Value, Value>());
}
