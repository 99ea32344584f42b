//! Terms as expressions in C's notation, on 32-bit words that wrap and are unsigned unless cast.

use crate::value::{Binary, Compare, Logic, Node, Term, Terms, Unary};
use rustc_hash::FxHashMap;

/// A term of more operations than this, written out, helps nobody.
const MOST_OPERATIONS: usize = 24;

pub(super) struct Formula<'a> {
    terms: &'a Terms,
    names: &'a FxHashMap<Term, String>,
    left: usize,
}

impl<'a> Formula<'a> {
    /// `None` if it is too long, or uses a value that has no name.
    pub fn of(terms: &'a Terms, names: &'a FxHashMap<Term, String>, term: Term) -> Option<String> {
        Self { terms, names, left: MOST_OPERATIONS }.bare(term)
    }

    fn operand(&mut self, term: Term) -> Option<String> {
        let text = self.bare(term)?;
        let is_simple = self.names.contains_key(&term)
            || matches!(self.terms.node(term), Node::Constant(_) | Node::Unary(..));
        Some(if is_simple { text } else { format!("({text})") })
    }

    fn signed(&mut self, term: Term) -> Option<String> {
        match self.terms.node(term) {
            Node::Constant(value) => Some((value as i32).to_string()),
            _ if self.terms.range(term).signed().0 >= 0 => self.operand(term),
            _ => Some(format!("(int){}", self.operand(term)?)),
        }
    }

    fn bare(&mut self, term: Term) -> Option<String> {
        if let Some(name) = self.names.get(&term) {
            return Some(name.clone());
        }
        self.left = self.left.checked_sub(1)?;
        Some(match self.terms.node(term) {
            Node::Variable | Node::Float(..) => return None,
            Node::Constant(value @ ..100_000) => value.to_string(),
            Node::Constant(value) => format!("{value:#x}"),
            Node::Unary(op, a) => match op {
                Unary::Not => format!("~{}", self.operand(a)?),
                Unary::SignExtendByte => format!("(int8_t){}", self.operand(a)?),
                Unary::SignExtendHalf => format!("(int16_t){}", self.operand(a)?),
                Unary::LeadingZeros => format!("clz({})", self.bare(a)?),
                Unary::ReverseBits => format!("rbit({})", self.bare(a)?),
                Unary::ReverseBytes => format!("rev({})", self.bare(a)?),
            },
            Node::Binary(op, a, b) => self.binary(op, a, b)?,
            Node::Compare(op, a, b) => self.comparison(op, a, b, true)?,
            Node::Negate(inner) => match self.terms.node(inner) {
                Node::Compare(op, a, b) => self.comparison(op, a, b, false)?,
                _ => format!("!{}", self.operand(inner)?),
            },
            Node::Logic(op, a, b) => {
                let sign = match op {
                    Logic::And => "&&",
                    Logic::Or => "||",
                    Logic::Xor => "!=",
                };
                format!("{} {sign} {}", self.operand(a)?, self.operand(b)?)
            }
            Node::Select(when, a, b) => {
                format!("{} ? {} : {}", self.operand(when)?, self.operand(a)?, self.operand(b)?)
            }
        })
    }

    fn binary(&mut self, op: Binary, a: Term, b: Term) -> Option<String> {
        let constant = self.terms.range(b).single();
        let sign = match (op, constant) {
            (Binary::Add, Some(value @ 0xffff_0000..)) => {
                return Some(format!("{} - {}", self.operand(a)?, value.wrapping_neg()));
            }
            (Binary::And, Some(mask @ 10..)) => {
                return Some(format!("{} & {mask:#x}", self.operand(a)?));
            }
            (Binary::DivSigned, _) => {
                return Some(format!("{} / {}", self.signed(a)?, self.signed(b)?));
            }
            (Binary::ShiftRightSigned, _) => {
                return Some(format!("{} >> {}", self.signed(a)?, self.operand(b)?));
            }
            (Binary::MulHighUnsigned | Binary::MulHighSigned | Binary::RotateRight, _) => {
                return None;
            }
            (Binary::Add, _) => "+",
            (Binary::Sub, _) => "-",
            (Binary::Mul, _) => "*",
            (Binary::DivUnsigned, _) => "/",
            (Binary::And, _) => "&",
            (Binary::Or, _) => "|",
            (Binary::Xor, _) => "^",
            (Binary::ShiftLeft, _) => "<<",
            (Binary::ShiftRight, _) => ">>",
        };
        Some(format!("{} {sign} {}", self.operand(a)?, self.operand(b)?))
    }

    /// With a constant on the right.
    fn comparison(&mut self, op: Compare, a: Term, b: Term, holds: bool) -> Option<String> {
        // Compilers test a bit by shifting it into the sign.
        if let (Compare::LessSigned, Node::Binary(Binary::ShiftLeft, word, by), Node::Constant(0)) =
            (op, self.terms.node(a), self.terms.node(b))
            && let Node::Constant(by @ ..32) = self.terms.node(by)
        {
            let sign = if holds { "!=" } else { "==" };
            return Some(format!("({} & {:#x}) {sign} 0", self.operand(word)?, 1u32 << (31 - by)));
        }
        let is_turned = matches!(self.terms.node(a), Node::Constant(_));
        let (a, b) = if is_turned { (b, a) } else { (a, b) };
        let sign = match (op, is_turned, holds) {
            (Compare::Equal, _, true) => "==",
            (Compare::Equal, _, false) => "!=",
            (_, false, true) => "<",
            (_, false, false) => ">=",
            (_, true, true) => ">",
            (_, true, false) => "<=",
        };
        Some(match op {
            Compare::LessSigned => format!("{} {sign} {}", self.signed(a)?, self.signed(b)?),
            _ => format!("{} {sign} {}", self.operand(a)?, self.operand(b)?),
        })
    }
}
