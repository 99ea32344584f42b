//! Takes names, fields and reset values from a CMSIS-SVD file.
//!
//! An SVD file does not say what a register does, so its registers stay the world's to decide, and
//! the target's own rules come first wherever the two meet.

use std::io::Read as _;
use std::path::Path;

use svd_parser::svd::{self, Access, MaybeArray, RegisterCluster, RegisterProperties};
use svd_parser::{Config, ValidateLevel};

use super::{Bits, Field, Peripheral, Register, Rule, Target, TargetError, xml};
use crate::image::Address;

/// The largest that vendors publish for a Cortex-M4 are about 15 MiB.
const MOST_BYTES: u64 = 64 << 20;
const MOST_REGISTERS: usize = 200_000;
const MOST_FIELDS: usize = 500_000;
/// Real files nest about 12 elements deep.
const DEEPEST_NESTING: usize = 48;
const LONGEST_DERIVATION: usize = 8;

#[derive(Debug, thiserror::Error)]
pub enum SvdProblem {
    #[error("{0}")]
    Unreadable(#[from] std::io::Error),
    #[error("it is larger than {} MiB", MOST_BYTES >> 20)]
    TooLarge,
    #[error("its elements nest more than {DEEPEST_NESTING} deep")]
    TooDeep,
    #[error("it describes more than {MOST_REGISTERS} registers")]
    TooManyRegisters,
    #[error("it describes more than {MOST_FIELDS} fields")]
    TooManyFields,
    #[error("{0}")]
    Malformed(String),
}

impl Target {
    pub fn add_svd(&mut self, path: &Path) -> Result<(), TargetError> {
        let added = read(path).and_then(|device| self.add_device(&device));
        added.map_err(|cause| TargetError::Svd { path: path.into(), cause })
    }

    fn add_device(&mut self, device: &svd::Device) -> Result<(), SvdProblem> {
        let mut flattener = Flattener { registers: Vec::new(), room: MOST_REGISTERS, fields: 0 };
        for described in &device.peripherals {
            let parent = |of: &&svd::Peripheral| device.get_peripheral(of.derived_from.as_ref()?);
            let lineage = std::iter::successors(Some(described), parent).take(LONGEST_DERIVATION);
            let properties = lineage
                .clone()
                .map(|it| it.default_register_properties)
                .chain([device.default_register_properties]);
            let properties = properties.reduce(inherit).unwrap_or_default();
            let children =
                lineage.clone().find_map(|it| it.registers.as_deref()).unwrap_or_default();
            for (name, offset) in flattener.members(described, &described.name)? {
                let base = Address(described.base_address as u32).plus(offset);
                flattener.add(children, "", base, properties)?;
                let registers = std::mem::take(&mut flattener.registers);
                let ends = registers
                    .iter()
                    .map(|it| it.place.address.0.wrapping_sub(base.0).wrapping_add(4));
                let interrupt =
                    described.interrupt.first().and_then(|it| interrupt_number(it.value));
                let size = ends.max().unwrap_or(4);
                self.add_peripheral(Peripheral { name, base, size, interrupt, registers });
            }
            for interrupt in &described.interrupt {
                self.interrupts.extend(
                    interrupt_number(interrupt.value).map(|it| (interrupt.name.clone(), it)),
                );
            }
        }
        Ok(())
    }

    fn add_peripheral(&mut self, new: Peripheral) {
        // The core's own registers have their model in the machine.
        if (0xe000_0000..0xe004_0000).contains(&new.base.0) {
            return;
        }
        self.make_device(new.base, new.size);
        self.peripherals
            .retain(|old| old.base == new.base || !old.name.eq_ignore_ascii_case(&new.name));
        let Some(old) =
            self.peripherals.iter_mut().find(|old| old.name.eq_ignore_ascii_case(&new.name))
        else {
            self.interrupts.extend(new.interrupt.map(|number| (new.name.clone(), number)));
            return self.peripherals.push(new);
        };
        old.size = old.size.max(new.size);
        let own = old.registers.len();
        for register in new.registers {
            match old.registers[..own]
                .iter_mut()
                .find(|it| it.name.eq_ignore_ascii_case(&register.name))
            {
                Some(known) => known.fields.extend(register.fields),
                None => old.registers.push(register),
            }
        }
    }
}

fn interrupt_number(value: u32) -> Option<u16> {
    u16::try_from(value).ok().filter(|number| *number < super::file::INTERRUPTS)
}

fn read(path: &Path) -> Result<svd::Device, SvdProblem> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MOST_BYTES {
        return Err(SvdProblem::TooLarge);
    }
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    if xml::nesting(&text) > DEEPEST_NESTING {
        return Err(SvdProblem::TooDeep);
    }
    // Vendors' files break the schema's finer rules all the time.
    let config = Config::default().validate_level(ValidateLevel::Disabled).ignore_enums(true);
    svd_parser::parse_with_config(&text, &config)
        .map_err(|error| SvdProblem::Malformed(format!("{error:#}")))
}

fn inherit(mut own: RegisterProperties, outer: RegisterProperties) -> RegisterProperties {
    own.size = own.size.or(outer.size);
    own.access = own.access.or(outer.access);
    own.reset_value = own.reset_value.or(outer.reset_value);
    own
}

/// Turns clusters and arrays into plain registers.
struct Flattener {
    registers: Vec<Register>,
    room: usize,
    /// How many there have been.
    fields: usize,
}

impl Flattener {
    /// The names that an array stands for, each with its distance from the first.
    fn members<T>(
        &mut self,
        item: &MaybeArray<T>,
        name: &str,
    ) -> Result<Vec<(String, u32)>, SvdProblem> {
        let MaybeArray::Array(_, dim) = item else {
            return Ok(vec![(name.into(), 0)]);
        };
        self.room = self.room.checked_sub(dim.dim as usize).ok_or(SvdProblem::TooManyRegisters)?;
        let named = |index: &str| name.replace("[%s]", index).replace("%s", index);
        let members = (0u32..).zip(dim.indexes());
        Ok(members.map(|(n, index)| (named(&index), n.wrapping_mul(dim.dim_increment))).collect())
    }

    fn add(
        &mut self,
        children: &[RegisterCluster],
        prefix: &str,
        base: Address,
        outer: RegisterProperties,
    ) -> Result<(), SvdProblem> {
        for child in children {
            self.room = self.room.checked_sub(1).ok_or(SvdProblem::TooManyRegisters)?;
            match child {
                RegisterCluster::Cluster(cluster) => {
                    let properties = inherit(cluster.default_register_properties, outer);
                    for (name, offset) in self.members(cluster, &cluster.name)? {
                        let base = base.plus(cluster.address_offset).plus(offset);
                        self.add(&cluster.children, &format!("{prefix}{name}_"), base, properties)?;
                    }
                }
                RegisterCluster::Register(register) => {
                    let parent = children.iter().find_map(|sibling| match sibling {
                        RegisterCluster::Register(it)
                            if register.derived_from.as_ref() == Some(&it.name) =>
                        {
                            Some(it)
                        }
                        _ => None,
                    });
                    let parent = parent.unwrap_or(register);
                    let properties =
                        inherit(inherit(register.properties, parent.properties), outer);
                    let fields = register.fields.as_ref().or(parent.fields.as_ref());
                    for (name, offset) in self.members(register, &register.name)? {
                        let address = base.plus(register.address_offset).plus(offset);
                        self.add_register(
                            format!("{prefix}{name}"),
                            address,
                            properties,
                            fields.map_or(&[], |it| it),
                        )?;
                    }
                }
            }
        }
        Ok(())
    }

    /// A register is cut off at the end of its word, and fields beyond that are left out.
    fn add_register(
        &mut self,
        name: String,
        address: Address,
        properties: RegisterProperties,
        described: &[svd::Field],
    ) -> Result<(), SvdProblem> {
        let low_bit = address.0 % 4 * 8;
        let bits = properties.size.unwrap_or(32).clamp(1, 32 - low_bit);
        let place = Bits { address: address.word(), low_bit, bits };
        self.fields += described.len();
        if self.fields > MOST_FIELDS {
            return Err(SvdProblem::TooManyFields);
        }
        let mut fields = Vec::new();
        for field in described {
            for (name, offset) in self.members(field, &field.name)? {
                let (low, width) = (field.bit_offset().saturating_add(offset), field.bit_width());
                if width > 0 && low.saturating_add(width) <= bits {
                    fields.push(Field {
                        name,
                        place: Bits { low_bit: low_bit + low, bits: width, ..place },
                        rule: None,
                    });
                }
            }
        }
        let rule =
            if properties.access == Some(Access::ReadOnly) { Rule::Input } else { Rule::Volatile };
        let reset = properties.reset_value.unwrap_or(0) as u32;
        self.registers.push(Register { name, place, reset, rule, fields });
        Ok(())
    }
}
