//! Tokens to postfix order, by C's precedence. Only nesting recurses: a long sum does not.

use super::token::{self, Kind, Token};
use super::{ExpressionError, MOST_DEPTH, MOST_STEPS};
use crate::environment::value_type::quoted;
use crate::target::yaml::suggestion;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Prefix {
    Negate,
    Not,
    Complement,
    Abs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Infix {
    Mul,
    Div,
    Rem,
    Add,
    Sub,
    ShiftLeft,
    ShiftRight,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Equal,
    Unequal,
    BitAnd,
    BitXor,
    BitOr,
    And,
    Or,
    Min,
    Max,
}

/// Each takes its operands from a stack and leaves its value there.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Step {
    Whole(i128),
    Decimal(f64),
    Single(f32),
    Name {
        name: String,
        is_previous: bool,
    },
    /// The element of an array whose index is computed.
    Element {
        name: String,
        is_previous: bool,
    },
    Prefix(Prefix),
    Infix(Infix),
    Conditional,
    /// Of a polynomial, a first value and so many bytes.
    Crc(usize),
}

#[derive(Default)]
pub(super) struct Parsed {
    pub steps: Vec<Step>,
    /// Whether it has the form `a < b < c`, which C allows and people seldom mean.
    pub chains_comparisons: bool,
}

type Parsing<T = ()> = Result<T, ExpressionError>;

const FUNCTIONS: [&str; 5] = ["prev", "abs", "min", "max", "crc"];
const ORDERING: u8 = 7;

/// The operator and how tightly it binds.
fn infix(symbol: &str) -> Option<(Infix, u8)> {
    Some(match symbol {
        "*" => (Infix::Mul, 10),
        "/" => (Infix::Div, 10),
        "%" => (Infix::Rem, 10),
        "+" => (Infix::Add, 9),
        "-" => (Infix::Sub, 9),
        "<<" => (Infix::ShiftLeft, 8),
        ">>" => (Infix::ShiftRight, 8),
        "<" => (Infix::Less, ORDERING),
        "<=" => (Infix::AtMost, ORDERING),
        ">" => (Infix::Greater, ORDERING),
        ">=" => (Infix::AtLeast, ORDERING),
        "==" => (Infix::Equal, 6),
        "!=" => (Infix::Unequal, 6),
        "&" => (Infix::BitAnd, 5),
        "^" => (Infix::BitXor, 4),
        "|" => (Infix::BitOr, 3),
        "&&" => (Infix::And, 2),
        "||" => (Infix::Or, 1),
        _ => return None,
    })
}

pub(super) fn parse(mut text: &str) -> Parsing<Parsed> {
    let next = token::take(&mut text)?;
    let mut parser =
        Parser { rest: text, next, depth: 0, is_previous: false, parsed: Parsed::default() };
    parser.conditional()?;
    match parser.next.kind {
        Kind::End => Ok(parser.parsed),
        _ => Err(parser.next.unexpected("an operator")),
    }
}

struct Parser<'a> {
    rest: &'a str,
    next: Token<'a>,
    depth: usize,
    is_previous: bool,
    parsed: Parsed,
}

impl<'a> Parser<'a> {
    fn advance(&mut self) -> Parsing<Token<'a>> {
        let following = token::take(&mut self.rest)?;
        Ok(std::mem::replace(&mut self.next, following))
    }

    fn accept(&mut self, symbol: &str) -> Parsing<bool> {
        let is_next = self.next.text == symbol;
        if is_next {
            self.advance()?;
        }
        Ok(is_next)
    }

    /// `symbol` is in backticks, as a message shows it.
    fn expect(&mut self, symbol: &'static str) -> Parsing {
        if self.accept(symbol.trim_matches('`'))? {
            Ok(())
        } else {
            Err(self.next.unexpected(symbol))
        }
    }

    fn emit(&mut self, step: Step) -> Parsing {
        if self.parsed.steps.len() == MOST_STEPS {
            return Err(ExpressionError::TooManySteps);
        }
        self.parsed.steps.push(step);
        Ok(())
    }

    fn nested(&mut self, part: fn(&mut Self) -> Parsing) -> Parsing {
        if self.depth == MOST_DEPTH {
            return Err(ExpressionError::TooDeep);
        }
        self.depth += 1;
        part(self)?;
        self.depth -= 1;
        Ok(())
    }

    fn enclosed(&mut self, closing: &'static str) -> Parsing {
        self.nested(Self::conditional)?;
        self.expect(closing)
    }

    fn conditional(&mut self) -> Parsing {
        self.operators()?;
        if self.accept("?")? {
            self.enclosed("`:`")?;
            self.nested(Self::conditional)?;
            self.emit(Step::Conditional)?;
        }
        Ok(())
    }

    fn operators(&mut self) -> Parsing {
        let mut waiting: Vec<(Infix, u8)> = Vec::new();
        loop {
            self.operand()?;
            let next = infix(self.next.text);
            let strength = next.map_or(0, |(_, strength)| strength);
            while let Some((operator, earlier)) =
                waiting.pop_if(|(_, earlier)| *earlier >= strength)
            {
                self.parsed.chains_comparisons |= (earlier, strength) == (ORDERING, ORDERING);
                self.emit(Step::Infix(operator))?;
            }
            let Some(next) = next else { return Ok(()) };
            waiting.push(next);
            self.advance()?;
        }
    }

    fn operand(&mut self) -> Parsing {
        let token = self.advance()?;
        let prefix = match (token.kind, token.text) {
            (Kind::Whole(value), _) => return self.emit(Step::Whole(value)),
            (Kind::Decimal(value), _) => return self.emit(Step::Decimal(value)),
            (Kind::Single(value), _) => return self.emit(Step::Single(value)),
            (Kind::Name, name) if self.accept("(")? => return self.call(name),
            (Kind::Name, name) => return self.name(name.to_owned()),
            (_, "(") => return self.enclosed("`)`"),
            (_, "+") => return self.nested(Self::operand),
            (_, "-") => Prefix::Negate,
            (_, "!") => Prefix::Not,
            (_, "~") => Prefix::Complement,
            _ => return Err(token.unexpected("a value")),
        };
        self.nested(Self::operand)?;
        self.emit(Step::Prefix(prefix))
    }

    fn call(&mut self, function: &str) -> Parsing {
        match function {
            "prev" if self.is_previous => Err(ExpressionError::PreviousOfPrevious),
            "prev" => {
                self.is_previous = true;
                self.enclosed("`)`")?;
                self.is_previous = false;
                Ok(())
            }
            "abs" => {
                self.enclosed("`)`")?;
                self.emit(Step::Prefix(Prefix::Abs))
            }
            "min" | "max" => {
                self.enclosed("`,`")?;
                self.enclosed("`)`")?;
                self.emit(Step::Infix(if function == "min" { Infix::Min } else { Infix::Max }))
            }
            "crc" => {
                self.enclosed("`,`")?;
                self.enclosed("`,`")?;
                let mut bytes = 1;
                while self.nested(Self::conditional).and_then(|()| self.accept(","))? {
                    bytes += 1;
                }
                self.expect("`)`")?;
                self.emit(Step::Crc(bytes))
            }
            _ => Err(ExpressionError::UnknownFunction {
                name: quoted(function),
                suggestion: suggestion(function, FUNCTIONS),
            }),
        }
    }

    /// Fields and constant indices become part of the name.
    fn name(&mut self, mut name: String) -> Parsing {
        let is_previous = self.is_previous;
        loop {
            if self.accept(".")? {
                let field = self.advance()?;
                if field.kind != Kind::Name {
                    return Err(field.unexpected("the name of a field"));
                }
                name.extend([".", field.text]);
            } else if self.accept("[")? {
                let start = self.parsed.steps.len();
                self.enclosed("`]`")?;
                let [Step::Whole(index)] = self.parsed.steps[start..] else {
                    return self.emit(Step::Element { name, is_previous });
                };
                self.parsed.steps.pop();
                name.push_str(&format!("[{index}]"));
            } else {
                return self.emit(Step::Name { name, is_previous });
            }
        }
    }
}
