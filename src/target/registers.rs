//! Reads the `types` and `peripherals` of a target file.
//!
//! Rules can name any register of the chip, so all are laid out first and the rules read after.

use indexmap::IndexMap;

use super::error::{Located, Mistake};
use super::file::{Node, word};
use super::{Bits, Field, Peripheral, Register, Rule, lookup};
use crate::image::Address;

/// The room that most vendors give a peripheral.
const USUAL_SIZE: u32 = 0x400;
/// The largest chips have about 3,000.
const MOST_REGISTERS: usize = 100_000;
const MOST_FIELDS: usize = 100_000;
const LONGEST_SERIES: u32 = 1024;
const DEEPEST_TYPE: usize = 16;

/// A rule that is still text, and the register or field that it is for.
struct Unread {
    keys: Vec<String>,
    text: String,
    peripheral: usize,
    register: usize,
    field: Option<usize>,
}

#[derive(Default)]
struct Layout {
    peripherals: Vec<Peripheral>,
    unread: Vec<Unread>,
    registers: usize,
    fields: usize,
}

pub(super) fn peripherals(root: &Node) -> Result<Vec<Peripheral>, Located> {
    let types: IndexMap<_, _> = root.section("types")?.into_iter().collect();
    let mut layout = Layout::default();
    for (name, node) in root.section("peripherals")? {
        layout.add_peripheral(name, &node, &types)?;
    }
    layout.read_rules()
}

impl Layout {
    fn add_peripheral<'a>(
        &mut self,
        name: String,
        node: &Node<'a>,
        types: &IndexMap<String, Node<'a>>,
    ) -> Result<(), Located> {
        node.allow_only(&["at", "type", "irq", "size", "registers"])?;
        let mut definitions = IndexMap::new();
        if let Some(kind) = node.get("type") {
            gather(&kind, types, &mut definitions, 0)?;
        }
        definitions.extend(node.section("registers")?);
        let mut peripheral = Peripheral {
            name,
            base: Address(node.require("at")?.word()?),
            size: node.word_or("size", USUAL_SIZE)?,
            interrupt: node.get("irq").map(|irq| irq.interrupt()).transpose()?,
            registers: Vec::new(),
        };
        for (name, definition) in &definitions {
            self.add_registers(&mut peripheral, name, definition)?;
        }
        self.peripherals.push(peripheral);
        Ok(())
    }

    fn add_registers(
        &mut self,
        peripheral: &mut Peripheral,
        name: &str,
        node: &Node,
    ) -> Result<(), Located> {
        let definition = Definition::read(node)?;
        for (index, name) in (0u32..).zip(series(name).map_err(|why| node.wrong(why))?) {
            self.registers += 1;
            if self.registers > MOST_REGISTERS {
                return Err(
                    node.wrong(Mistake::TooMany { what: "registers", limit: MOST_REGISTERS })
                );
            }
            let offset = definition.offset.wrapping_add(index.wrapping_mul(definition.step));
            let address = peripheral.base.plus(offset);
            if !address.0.is_multiple_of(definition.bits / 8) {
                let aligned = "an address that is a multiple of the register's size";
                return Err(node.wrong(Mistake::expected(aligned, address.to_string())));
            }
            let place =
                Bits { address: address.word(), low_bit: address.0 % 4 * 8, bits: definition.bits };
            let mut register = Register {
                name,
                place,
                reset: definition.reset,
                rule: Rule::Stored,
                fields: Vec::new(),
            };
            self.defer(node, &definition.rule, peripheral, None);
            for (name, field) in &definition.fields {
                self.add_fields(peripheral, &mut register, name, field)?;
            }
            peripheral.size = peripheral.size.max(offset.saturating_add(definition.bits / 8));
            peripheral.registers.push(register);
        }
        Ok(())
    }

    /// Reads `BIT [RULE]` or `LOW..HIGH [RULE]`.
    fn add_fields(
        &mut self,
        peripheral: &Peripheral,
        register: &mut Register,
        name: &str,
        node: &Node,
    ) -> Result<(), Located> {
        let text = node.text()?;
        let (span, rule) = first_word(&text);
        let (low, high) = span.split_once("..").unwrap_or((span, span));
        let outside =
            || node.wrong(Mistake::expected("BIT or LOW..HIGH within the register", span));
        let (Ok(low @ 0..32), Ok(high @ 0..32)) = (word(low), word(high)) else {
            return Err(outside());
        };
        let bits = high.checked_sub(low).ok_or_else(outside)? + 1;
        for (index, name) in (0..).zip(series(name).map_err(|why| node.wrong(why))?) {
            let low = low + index * bits;
            if low + bits > register.place.bits {
                return Err(outside());
            }
            self.fields += 1;
            if self.fields > MOST_FIELDS {
                return Err(node.wrong(Mistake::TooMany { what: "fields", limit: MOST_FIELDS }));
            }
            self.defer(node, rule, peripheral, Some(register.fields.len()));
            let place = Bits { low_bit: register.place.low_bit + low, bits, ..register.place };
            register.fields.push(Field { name, place, rule: None });
        }
        Ok(())
    }

    /// Notes a rule of the register that is about to be added to the peripheral about to be added.
    fn defer(&mut self, node: &Node, text: &str, peripheral: &Peripheral, field: Option<usize>) {
        if !text.is_empty() {
            self.unread.push(Unread {
                keys: node.keys.clone(),
                text: text.into(),
                peripheral: self.peripherals.len(),
                register: peripheral.registers.len(),
                field,
            });
        }
    }

    fn read_rules(mut self) -> Result<Vec<Peripheral>, Located> {
        for unread in &self.unread {
            let all = &self.peripherals;
            let peripheral = &all[unread.peripheral];
            let register = &peripheral.registers[unread.register];
            let resolve = |name: &str| {
                let sibling = register.field(name).map(|field| field.place);
                sibling
                    .or_else(|| lookup::find_in(peripheral, name))
                    .or_else(|| lookup::find(all, name))
                    .ok_or_else(|| {
                        let near = register.fields.iter().map(|field| field.name.clone());
                        Mistake::undefined(
                            "register or field",
                            name,
                            near.chain(lookup::names(all)),
                        )
                    })
            };
            let place = unread.field.map_or(register.place, |field| register.fields[field].place);
            let rule = Rule::parse(&unread.text, place.bits, &resolve);
            let rule = rule.map_err(|mistake| mistake.at(&unread.keys))?;
            let register = &mut self.peripherals[unread.peripheral].registers[unread.register];
            match unread.field {
                Some(field) => register.fields[field].rule = Some(rule),
                None => register.rule = rule,
            }
        }
        Ok(self.peripherals)
    }
}

/// Adds the registers of the type that `reference` names, after those of the type it is `like`.
fn gather<'a>(
    reference: &Node,
    types: &IndexMap<String, Node<'a>>,
    into: &mut IndexMap<String, Node<'a>>,
    depth: usize,
) -> Result<(), Located> {
    let name = reference.text()?;
    let unknown = || reference.wrong(Mistake::undefined("type", &name, types.keys()));
    let kind = types.get(&name).ok_or_else(unknown)?;
    if depth > DEEPEST_TYPE {
        return Err(reference.wrong(Mistake::Circular(name)));
    }
    if let Some(parent) = kind.get("like") {
        gather(&parent, types, into, depth + 1)?;
    }
    into.extend(kind.entries()?.into_iter().filter(|(name, _)| name != "like"));
    Ok(())
}

/// One line of a type: `OFFSET [RULE]`, or keys in lower case and fields that begin with a capital.
struct Definition<'a> {
    offset: u32,
    step: u32,
    bits: u32,
    reset: u32,
    rule: String,
    fields: Vec<(String, Node<'a>)>,
}

impl<'a> Definition<'a> {
    const KEYS: [&'static str; 5] = ["at", "step", "bits", "reset", "rule"];

    fn read(node: &Node<'a>) -> Result<Self, Located> {
        if !node.value.is_mapping() {
            let text = node.text()?;
            let (offset, rule) = first_word(&text);
            let offset = word(offset).map_err(|why| node.wrong(why))?;
            return Ok(Self {
                offset,
                step: 4,
                bits: 32,
                reset: 0,
                rule: rule.into(),
                fields: vec![],
            });
        }
        let (keys, fields): (Vec<_>, _) =
            node.entries()?.into_iter().partition(|(name, _)| name.starts_with(char::is_lowercase));
        if let Some((name, key)) =
            keys.iter().find(|(name, _)| !Self::KEYS.contains(&name.as_str()))
        {
            return Err(key.wrong(Mistake::undefined("key", name, Self::KEYS)));
        }
        let bits = match node.word_or("bits", 32)? {
            bits @ (8 | 16 | 32) => bits,
            other => {
                return Err(node.wrong(Mistake::expected("8, 16 or 32 bits", other.to_string())));
            }
        };
        Ok(Self {
            offset: node.require("at")?.word()?,
            step: node.word_or("step", bits / 8)?,
            bits,
            reset: node.word_or("reset", 0)?,
            rule: node.get("rule").map_or(Ok(String::new()), |rule| rule.text())?,
            fields,
        })
    }
}

fn first_word(text: &str) -> (&str, &str) {
    text.trim().split_once(' ').unwrap_or((text.trim(), ""))
}

/// The names that `CCR<1-4>` stands for; any other name stands for itself.
fn series(name: &str) -> Result<Vec<String>, Mistake> {
    let Some((before, rest)) = name.split_once('<') else { return Ok(vec![name.into()]) };
    let parsed = rest.split_once('>').and_then(|(span, after)| {
        let (first, last) = span.split_once('-')?;
        let (first, last) = (first.parse::<u32>().ok()?, last.parse::<u32>().ok()?);
        (last.checked_sub(first)? < LONGEST_SERIES).then_some((first..=last, after))
    });
    let (numbers, after) = parsed
        .ok_or_else(|| Mistake::expected("NAME<FIRST-LAST> with at most 1024 members", name))?;
    Ok(numbers.map(|number| format!("{before}{number}{after}")).collect())
}
