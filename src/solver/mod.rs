//! Terms to Bitwuzla, with slicing, caching and time limits.
#![allow(unused_variables, reason = "the bodies follow")]
use crate::value::{Assignment, Term, Terms};
use std::time::Duration;
pub struct Query<'a> {
    pub facts: &'a [Term],
    pub assumptions: &'a [Term],
    pub horizon: Term,
    pub limit: Duration,
    pub stop: &'a (dyn Fn() -> bool + Sync),
}
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Sat(Assignment),
    Unsat(Vec<usize>),
    Unknown,
}
pub struct Solver(*mut ());
impl Solver {
    pub fn new() -> Self {
        todo!()
    }
    pub fn check(&mut self, terms: &Terms, query: &Query) -> Answer {
        todo!()
    }
}
pub struct Session(*mut ());
impl Session {
    pub fn new(horizon: Term) -> Self {
        todo!()
    }
    pub fn assert(&mut self, terms: &Terms, fact: Term) {
        todo!()
    }
    pub fn check(
        &mut self,
        terms: &Terms,
        assumptions: &[Term],
        limit: Duration,
        stop: &(dyn Fn() -> bool + Sync),
    ) -> Answer {
        todo!()
    }
}
