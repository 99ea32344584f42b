//! Postfix steps to a program: gives each value a type, and picks the operation for the types.

use super::integer::{Integer, Lowered};
use super::parse::{Infix, Prefix, Step, parse};
use super::program::{Builder, Id, MOST_OPERATIONS};
use super::real::{Format, Real};
use super::{ExpressionError, Load, Operand, Program, Scope, Source};
use crate::environment::{Number, ValueType};
use crate::image::Scalar;
use crate::value::{Binary, Domain, Float, Logic};

#[derive(Clone)]
enum Value {
    Truth(Id),
    Whole(Integer),
    Real(Real),
    /// A constant such as `0.1`: a float beside a float, and otherwise a double.
    Decimal(f64),
}

/// Two values of one type.
enum Pair {
    Whole(Integer, Integer),
    Real(Real, Real),
}

/// Compiles the expressions of one environment, which share a limit on their size.
pub struct Lowering<'a> {
    scope: Scope<'a>,
    builder: Builder,
    operations_before: usize,
    sees_outputs: bool,
    /// Set when an expression has the form `a < b < c`.
    pub chained_comparisons: bool,
}

impl<'a> Lowering<'a> {
    pub fn new(scope: Scope<'a>) -> Self {
        let builder = Builder::default();
        Self {
            scope,
            builder,
            operations_before: 0,
            sees_outputs: true,
            chained_comparisons: false,
        }
    }

    /// Whether the expression is not zero.
    pub fn condition(&mut self, text: &str, sees_outputs: bool) -> Lowered<Program> {
        self.sees_outputs = sees_outputs;
        let value = self.evaluate(text)?;
        let truth = self.truth(value)?;
        Ok(self.finish([truth; 2]))
    }

    /// The expression as the raw bits of a variable, stopped at the ends of its range.
    pub fn assignment(&mut self, text: &str, variable: &Operand) -> Lowered<Program> {
        self.sees_outputs = true;
        let value = self.evaluate(text)?;
        let of = &variable.value_type;
        let raw = if let Some(format) = format_of(of) {
            let mut real = self.real(value, format)?;
            for (end, order) in
                variable.limits.range.iter().flatten().zip([Infix::AtLeast, Infix::AtMost])
            {
                let end = self.builder.real(format, of.number(*end).approximately());
                let is_inside = self.compare(order, Value::Real(real), Value::Real(end))?;
                real = self.builder.either_real(is_inside, real, end);
            }
            real.raw
        } else {
            let whole = match value {
                _ if of.scalar == Scalar::Bool => {
                    let truth = self.truth(value)?;
                    self.builder.zero_or_one(truth)
                }
                Value::Real(real) => self.builder.truncate(real)?,
                Value::Decimal(decimal) => self.builder.constant(decimal as i128),
                whole => self.whole(whole, "")?,
            };
            let (low, high) = variable.interval(false);
            let mut whole = self.builder.clamp(&whole, low, high);
            if low < 0 {
                whole = self.builder.field(&whole, 0, of.bits.into())?;
            }
            let limbs = self.builder.limbs(&whole, 2);
            [limbs[0], limbs[1]]
        };
        Ok(self.finish(raw))
    }

    /// Whether the bits at `load` are a value that the operand's limits allow there.
    pub fn legality(&mut self, operand: &Operand, load: Load) -> Lowered<Program> {
        let (of, limits) = (&operand.value_type, &operand.limits);
        let value = self.read(load, of, of.extremes());
        let singles = limits.values.iter().flatten().map(|&raw| [raw; 2]);
        let spans: Vec<[u64; 2]> = limits.range.into_iter().chain(singles).collect();
        let start = limits.start.filter(|_| load != operand.load).map(|raw| [raw; 2]);
        let mut any = self.builder.bit(spans.is_empty());
        for ends in spans.into_iter().chain(start) {
            let [low, high] = ends.map(|raw| match of.number(raw) {
                Number::Whole(whole) => Value::Whole(self.builder.constant(whole)),
                Number::Real(real) => Value::Decimal(real),
            });
            let from = self.compare(Infix::AtLeast, value.clone(), low)?;
            let to = self.compare(Infix::AtMost, value.clone(), high)?;
            let inside = self.builder.logic(Logic::And, from, to);
            any = self.builder.logic(Logic::Or, any, inside);
            self.check_size()?;
        }
        Ok(self.finish([any; 2]))
    }

    fn finish(&mut self, results: [Id; 2]) -> Program {
        self.operations_before += self.builder.len();
        std::mem::take(&mut self.builder).finish(results)
    }

    fn check_size(&self) -> Lowered<()> {
        let total = self.operations_before + self.builder.len();
        if total > MOST_OPERATIONS { Err(ExpressionError::TooLong) } else { Ok(()) }
    }

    fn evaluate(&mut self, text: &str) -> Lowered<Value> {
        let parsed = parse(text)?;
        self.chained_comparisons |= parsed.chains_comparisons;
        let mut stack = Vec::new();
        let pop = |stack: &mut Vec<Value>| stack.pop().expect("the parser emits operands first");
        for step in parsed.steps {
            let value = match step {
                Step::Whole(value) => Value::Whole(self.builder.constant(value)),
                Step::Decimal(value) => Value::Decimal(value),
                Step::Single(value) => Value::Real(self.builder.real(Format::Single, value.into())),
                Step::Name { name, is_previous } => self.name(&name, is_previous)?,
                Step::Element { name, is_previous } => {
                    self.element(&name, is_previous, pop(&mut stack))?
                }
                Step::Prefix(op) => self.prefix(op, pop(&mut stack))?,
                Step::Infix(op) => {
                    let right = pop(&mut stack);
                    self.infix(op, pop(&mut stack), right)?
                }
                Step::Crc(bytes) => {
                    let bytes = stack.split_off(stack.len() - bytes);
                    let first = pop(&mut stack);
                    self.crc(pop(&mut stack), first, bytes)?
                }
                Step::Conditional => {
                    let (otherwise, then) = (pop(&mut stack), pop(&mut stack));
                    let when = self.truth(pop(&mut stack))?;
                    self.either(when, then, otherwise)?
                }
            };
            stack.push(value);
            self.check_size()?;
        }
        Ok(pop(&mut stack))
    }

    fn name(&mut self, name: &str, is_previous: bool) -> Lowered<Value> {
        let Some(operand) = self.scope.operand(name) else {
            let constant = self.scope.constant(name).ok_or_else(|| self.scope.unknown(name))?;
            return Ok(Value::Whole(self.builder.constant(constant)));
        };
        if operand.each_read {
            return Err(ExpressionError::EachRead(name.to_owned()));
        }
        let load = if is_previous { operand.previous() } else { Some(operand.load) };
        let load = load.ok_or_else(|| ExpressionError::PreviousOfVariable(name.to_owned()))?;
        if load.source == Source::Output && !self.sees_outputs {
            return Err(ExpressionError::OwnOutput(name.to_owned()));
        }
        Ok(self.read(load, &operand.value_type, operand.interval(is_previous)))
    }

    /// An index outside the array gives zero.
    fn element(&mut self, array: &str, is_previous: bool, index: Value) -> Lowered<Value> {
        let index = self.whole(index, "an index")?;
        let mut chosen = Value::Whole(self.builder.constant(0));
        for position in 0.. {
            let name = format!("{array}[{position}]");
            if position > 0 && (position > index.high || self.scope.operand(&name).is_none()) {
                break;
            }
            let (element, is_here) =
                (self.name(&name, is_previous)?, self.builder.is(&index, position));
            chosen = self.either(is_here, element, chosen)?;
            self.operations_before += 1;
            self.check_size()?;
        }
        Ok(chosen)
    }

    /// A check of up to 32 bits that takes each byte from its lowest bit.
    fn crc(&mut self, polynomial: Value, first: Value, bytes: Vec<Value>) -> Lowered<Value> {
        let word = |this: &mut Self, value| {
            let whole = this.whole(value, "`crc`")?;
            Ok::<_, ExpressionError>(this.builder.limbs(&whole, 1)[0])
        };
        let (polynomial, mut crc) = (word(self, polynomial)?, word(self, first)?);
        let zero = self.builder.word(0);
        for byte in bytes {
            let (byte, builder) = (word(self, byte)?, &mut self.builder);
            let byte = builder.binary_with(Binary::And, byte, 0xff);
            crc = builder.binary(Binary::Xor, crc, byte);
            for _ in 0..8 {
                let is_odd = builder.test(crc, 0);
                let feedback = builder.select(is_odd, polynomial, zero);
                let halved = builder.binary_with(Binary::ShiftRight, crc, 1);
                crc = builder.binary(Binary::Xor, halved, feedback);
            }
            self.check_size()?;
        }
        Ok(Value::Whole(self.builder.integer(&[crc, zero], 0, u32::MAX.into())))
    }

    fn read(&mut self, load: Load, of: &ValueType, (low, high): (i128, i128)) -> Value {
        let mut raw = self.builder.load(load);
        if of.bits <= 32 {
            raw[1] = self.builder.word(0);
        }
        if let Some(format) = format_of(of) {
            return Value::Real(Real { format, raw });
        }
        let spare = u32::from(of.bits.wrapping_neg() % 32);
        if low < 0 && spare > 0 {
            let top = &mut raw[usize::from(of.bits > 32)];
            let raised = self.builder.binary_with(Binary::ShiftLeft, *top, spare);
            *top = self.builder.binary_with(Binary::ShiftRightSigned, raised, spare);
        }
        Value::Whole(self.builder.integer(&raw, low, high))
    }

    fn truth(&mut self, value: Value) -> Lowered<Id> {
        if let Value::Truth(truth) = value {
            return Ok(truth);
        }
        let zero = Value::Whole(self.builder.constant(0));
        self.compare(Infix::Unequal, value, zero)
    }

    fn whole(&mut self, value: Value, user: &'static str) -> Lowered {
        match value {
            Value::Truth(truth) => Ok(self.builder.zero_or_one(truth)),
            Value::Whole(whole) => Ok(whole),
            Value::Real(_) | Value::Decimal(_) => Err(ExpressionError::NotWhole(user)),
        }
    }

    fn real(&mut self, value: Value, format: Format) -> Lowered<Real> {
        match value {
            Value::Real(real) => self.builder.convert(real, format),
            Value::Decimal(decimal) => Ok(self.builder.real(format, decimal)),
            whole => {
                let whole = self.whole(whole, "")?;
                self.builder.real_of(&whole, format)
            }
        }
    }

    fn pair(&mut self, a: Value, b: Value) -> Lowered<Pair> {
        let format = match (&a, &b) {
            (Value::Real(a), Value::Real(b)) => a.format.max(b.format),
            (Value::Real(real), _) | (_, Value::Real(real)) => real.format,
            (Value::Decimal(_), _) | (_, Value::Decimal(_)) => Format::Double,
            _ => return Ok(Pair::Whole(self.whole(a, "")?, self.whole(b, "")?)),
        };
        Ok(Pair::Real(self.real(a, format)?, self.real(b, format)?))
    }

    fn either(&mut self, when: Id, a: Value, b: Value) -> Lowered<Value> {
        if let (&Value::Truth(a), &Value::Truth(b)) = (&a, &b) {
            return Ok(Value::Truth(self.builder.select_bit(when, a, b)));
        }
        Ok(match self.pair(a, b)? {
            Pair::Whole(a, b) => Value::Whole(self.builder.either(when, &a, &b)),
            Pair::Real(a, b) => Value::Real(self.builder.either_real(when, a, b)),
        })
    }

    fn prefix(&mut self, op: Prefix, value: Value) -> Lowered<Value> {
        Ok(match (op, value) {
            (Prefix::Not, value) => {
                let truth = self.truth(value)?;
                Value::Truth(self.builder.negate(truth))
            }
            (Prefix::Negate, Value::Decimal(decimal)) => Value::Decimal(-decimal),
            (Prefix::Abs, Value::Decimal(decimal)) => Value::Decimal(decimal.abs()),
            (Prefix::Negate, Value::Real(real)) => {
                Value::Real(self.builder.with_sign(Binary::Xor, real))
            }
            (Prefix::Abs, Value::Real(real)) => {
                Value::Real(self.builder.with_sign(Binary::And, real))
            }
            (Prefix::Abs, value) => {
                let whole = self.whole(value, "")?;
                Value::Whole(self.builder.split_sign(&whole)?.1)
            }
            (Prefix::Negate | Prefix::Complement, value) => {
                let whole = self.whole(value, "`~`")?;
                let from = self.builder.constant(if op == Prefix::Negate { 0 } else { -1 });
                Value::Whole(self.builder.subtract(&from, &whole)?)
            }
        })
    }

    fn infix(&mut self, op: Infix, a: Value, b: Value) -> Lowered<Value> {
        match op {
            Infix::And | Infix::Or => {
                let (a, b) = (self.truth(a)?, self.truth(b)?);
                let op = if op == Infix::And { Logic::And } else { Logic::Or };
                Ok(Value::Truth(self.builder.logic(op, a, b)))
            }
            Infix::Less
            | Infix::AtMost
            | Infix::Greater
            | Infix::AtLeast
            | Infix::Equal
            | Infix::Unequal => self.compare(op, a, b).map(Value::Truth),
            Infix::Min | Infix::Max => {
                let order = if op == Infix::Min { Infix::Less } else { Infix::Greater };
                let a_wins = self.compare(order, a.clone(), b.clone())?;
                self.either(a_wins, a, b)
            }
            _ => match self.pair(a, b)? {
                Pair::Whole(a, b) => self.on_wholes(op, &a, &b).map(Value::Whole),
                Pair::Real(a, b) => self.on_reals(op, a, b),
            },
        }
    }

    fn on_wholes(&mut self, op: Infix, a: &Integer, b: &Integer) -> Lowered {
        let builder = &mut self.builder;
        match op {
            Infix::Add => builder.add(a, b),
            Infix::Sub => builder.subtract(a, b),
            Infix::Mul => builder.multiply(a, b),
            Infix::Div => Ok(builder.divide(a, b)?.0),
            Infix::Rem => Ok(builder.divide(a, b)?.1),
            Infix::ShiftLeft => builder.shift_left(a, b),
            Infix::ShiftRight => builder.shift_right(a, b),
            Infix::BitAnd => Ok(builder.bitwise(Binary::And, a, b)),
            Infix::BitOr => Ok(builder.bitwise(Binary::Or, a, b)),
            _ => Ok(builder.bitwise(Binary::Xor, a, b)),
        }
    }

    fn on_reals(&mut self, op: Infix, a: Real, b: Real) -> Lowered<Value> {
        let (op, b) = match op {
            Infix::Add => (Float::Add, b),
            Infix::Sub => (Float::Add, self.builder.with_sign(Binary::Xor, b)),
            Infix::Mul => (Float::Mul, b),
            Infix::Div => (Float::Div, b),
            Infix::Rem => return Err(ExpressionError::NotWhole("`%`")),
            _ => return Err(ExpressionError::NotWhole("an operator on bits")),
        };
        let result = self.builder.arithmetic(op, a, b)?;
        Ok(match (result.format, result.raw.map(|word| self.builder.known(word))) {
            (Format::Double, [Some(low), Some(high)]) => {
                Value::Decimal(f64::from_bits(u64::from(high) << 32 | u64::from(low)))
            }
            _ => Value::Real(result),
        })
    }

    fn compare(&mut self, op: Infix, a: Value, b: Value) -> Lowered<Id> {
        let (is_ordered, a, b) = match self.pair(a, b)? {
            Pair::Whole(a, b) => (self.builder.bit(true), a, b),
            Pair::Real(a, b) => self.builder.comparable(a, b)?,
        };
        let builder = &mut self.builder;
        let mut holds = match op {
            Infix::Less | Infix::AtLeast => builder.less(&a, &b),
            Infix::Greater | Infix::AtMost => builder.less(&b, &a),
            _ => builder.equal(&a, &b),
        };
        if matches!(op, Infix::AtLeast | Infix::AtMost) {
            holds = builder.negate(holds);
        }
        holds = builder.logic(Logic::And, is_ordered, holds);
        Ok(if op == Infix::Unequal { builder.negate(holds) } else { holds })
    }
}

fn format_of(value_type: &ValueType) -> Option<Format> {
    match value_type.scalar {
        Scalar::Float => Some(Format::Single),
        Scalar::Double => Some(Format::Double),
        _ => None,
    }
}
