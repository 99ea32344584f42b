//! Capstone's view of one instruction, in our terms, beside the encoding that corrects it.
//!
//! The encoding decides whether flags are set, whether an immediate gives a carry, how a memory
//! operand is indexed, and what PC stands for.

use capstone::arch::arm::{ArchExtraMode, ArchMode, ArmOperand, ArmOperandType, ArmReg, ArmShift};
use capstone::arch::{BuildsCapstone, BuildsCapstoneExtraMode, DetailsArchInsn};
use capstone::{Capstone, RegId};

use super::{DecodeError, Needs, require};
use crate::image::Address;
use crate::isa::{Condition, Instruction, ItState, Operand, Pair, Register, Shift, Single};

/// An instruction's bits, numbered as in the manual with the first of two halfwords on top.
#[derive(Clone, Copy)]
pub struct Encoding(u32);

impl Encoding {
    pub fn new([first, second]: [u16; 2]) -> Self {
        let wide = Instruction::size_of(first) == 4;
        Self(if wide { u32::from(first) << 16 | u32::from(second) } else { first.into() })
    }

    pub fn bits(self) -> u32 {
        self.0
    }

    pub fn is_wide(self) -> bool {
        self.0 > 0xffff
    }

    pub fn size(self) -> u8 {
        if self.is_wide() { 4 } else { 2 }
    }

    pub fn matches(self, mask: u32, value: u32) -> bool {
        self.0 & mask == value
    }

    pub fn bit(self, index: u32) -> bool {
        self.0 >> index & 1 != 0
    }

    pub fn field(self, low: u32, width: u32) -> u32 {
        self.0 >> low & ((1 << width) - 1)
    }

    pub fn register(self, low: u32) -> Register {
        Register::new(self.field(low, 4) as u8)
    }

    /// The condition field, if this is a branch that has one.
    pub fn branch_condition(self) -> Option<Condition> {
        let narrow = self.matches(0xffff_f000, 0xd000).then_some(8);
        let low = narrow.or(self.matches(0xf800_d000, 0xf000_8000).then_some(22))?;
        Some(Condition::from_code(self.field(low, 4) as u8))
    }
}

pub struct Disassembler(Capstone);

impl Disassembler {
    pub fn new() -> Self {
        let builder = Capstone::new().arm().mode(ArchMode::Thumb);
        let built = builder.extra_mode([ArchExtraMode::MClass].into_iter()).detail(true).build();
        Self(built.expect("Capstone is built with ARM support"))
    }

    pub fn parse(&self, address: Address, encoding: Encoding, it: ItState) -> Option<Parsed> {
        let halves = if encoding.is_wide() { encoding.0.rotate_left(16) } else { encoding.0 };
        let bytes = halves.to_le_bytes();
        let bytes = &bytes[..encoding.size().into()];
        let found = self.0.disasm_count(bytes, address.0.into(), 1).ok()?;
        let instruction = found.first().filter(|first| first.len() == bytes.len())?;
        let detail = self.0.insn_detail(instruction).ok()?;
        Some(Parsed {
            name: self.0.insn_name(instruction.id())?,
            mnemonic: instruction.mnemonic()?.to_owned(),
            operand_text: instruction.op_str()?.to_owned(),
            operands: detail.arch_detail().arm()?.operands().collect(),
            address,
            encoding,
            it,
        })
    }
}

pub struct Parsed {
    /// Without suffixes: `add` for `adds.w`.
    pub name: String,
    /// As printed outside an IT block.
    pub mnemonic: String,
    operand_text: String,
    operands: Vec<ArmOperand>,
    pub address: Address,
    pub encoding: Encoding,
    it: ItState,
}

/// A register's place in the run of `count` that starts at `first`.
fn place_in(id: RegId, first: ArmReg::Type, count: u32) -> Option<u8> {
    u32::from(id.0).checked_sub(first).filter(|&place| place < count).map(|place| place as u8)
}

fn core_register(id: RegId) -> Option<Register> {
    match u32::from(id.0) {
        ArmReg::ARM_REG_SP => Some(Register::SP),
        ArmReg::ARM_REG_LR => Some(Register::LR),
        ArmReg::ARM_REG_PC => Some(Register::PC),
        _ => place_in(id, ArmReg::ARM_REG_R0, 13).map(Register::new),
    }
}

/// Refuses PC.
pub fn general(register: Register) -> Result<Register, DecodeError> {
    require(register != Register::PC).map(|()| register)
}

impl Parsed {
    pub fn count(&self) -> usize {
        self.operands.len()
    }

    pub fn unsupported(&self, needs: Needs) -> DecodeError {
        DecodeError::Unsupported { name: self.mnemonic.clone(), needs }
    }

    /// What the instruction reads as PC.
    pub fn pc(&self) -> Address {
        self.address.plus(4)
    }

    /// For data processing: the S bit, or for 16 bits whether it is outside an IT block.
    pub fn sets_flags(&self) -> bool {
        match self.encoding.is_wide() {
            true => self.encoding.bit(20),
            false => self.is_narrow_arithmetic() && !self.it.is_active(),
        }
    }

    fn is_narrow_arithmetic(&self) -> bool {
        self.encoding.0 < 0x4400
    }

    pub fn text(&self) -> String {
        let split = self.mnemonic.find('.').unwrap_or(self.mnemonic.len());
        let (mut stem, qualifier) = self.mnemonic.split_at(split);
        if self.is_narrow_arithmetic() && self.it.is_active() {
            stem = stem.strip_suffix('s').unwrap_or(stem);
        }
        let condition = self.it.condition().suffix();
        format!("{stem}{condition}{qualifier} {}", self.operand_text).trim_end().to_owned()
    }

    fn kind(&self, index: usize) -> &ArmOperandType {
        self.operands.get(index).map_or(&ArmOperandType::Invalid, |operand| &operand.op_type)
    }

    fn id(&self, index: usize) -> Option<RegId> {
        match *self.kind(index) {
            ArmOperandType::Reg(id) => Some(id),
            _ => None,
        }
    }

    /// Any core register, PC included.
    pub fn any_register(&self, index: usize) -> Option<Register> {
        core_register(self.id(index)?)
    }

    /// A core register other than PC.
    pub fn register(&self, index: usize) -> Result<Register, DecodeError> {
        general(self.any_register(index).ok_or(DecodeError::Undefined)?)
    }

    pub fn optional_register(&self, index: usize) -> Result<Option<Register>, DecodeError> {
        (index < self.count()).then(|| self.register(index)).transpose()
    }

    /// The first two operands.
    pub fn pair(&self) -> Result<Pair, DecodeError> {
        Ok(Pair { low: self.register(0)?, high: self.register(1)? })
    }

    /// A single register, or a double one as its first single; and how many singles it is.
    pub fn extension_register(&self, index: usize) -> Result<(Single, u8), DecodeError> {
        let id = self.id(index).ok_or(DecodeError::Undefined)?;
        let single = place_in(id, ArmReg::ARM_REG_S0, 32).map(|s| (Single::new(s), 1));
        let double = place_in(id, ArmReg::ARM_REG_D0, 16).map(|d| (Single::new(2 * d), 2));
        single.or(double).ok_or(DecodeError::Undefined)
    }

    pub fn single(&self, index: usize) -> Result<Single, DecodeError> {
        let (single, count) = self.extension_register(index)?;
        require(count == 1).map(|()| single)
    }

    pub fn immediate(&self, index: usize) -> Result<u32, DecodeError> {
        match *self.kind(index) {
            ArmOperandType::Imm(value) => Ok(value as u32),
            _ => Err(DecodeError::Undefined),
        }
    }

    /// An immediate that counts bits, up to `most`.
    pub fn bit_count(&self, index: usize, most: u8) -> Result<u8, DecodeError> {
        let count = u8::try_from(self.immediate(index)?).ok();
        count.filter(|&count| count <= most).ok_or(DecodeError::Undefined)
    }

    /// A memory operand's base register, which may be PC, its index register and its displacement.
    pub fn memory(&self, index: usize) -> Result<(Register, Option<Register>, i32), DecodeError> {
        let ArmOperandType::Mem(memory) = self.kind(index) else {
            return Err(DecodeError::Undefined);
        };
        let base = core_register(memory.base()).ok_or(DecodeError::Undefined)?;
        Ok((base, core_register(memory.index()).map(general).transpose()?, memory.disp()))
    }

    /// An immediate, or a register with its shift.
    pub fn operand(&self, index: usize) -> Result<Operand, DecodeError> {
        if let Ok(value) = self.immediate(index) {
            let expanded = self.encoding.matches(0xfa00_8000, 0xf000_0000);
            let rotated = expanded && (self.encoding.bit(26) || self.encoding.bit(14));
            return Ok(Operand::Immediate { rotated, value });
        }
        let m = self.register(index)?;
        Ok(match self.operands[index].shift {
            ArmShift::Lsl(amount) => shifted(m, Shift::Left, amount),
            ArmShift::Lsr(amount) => shifted(m, Shift::Right, amount),
            ArmShift::Asr(amount) => shifted(m, Shift::RightSigned, amount),
            ArmShift::Ror(amount) => shifted(m, Shift::Rotate, amount),
            ArmShift::Rrx(_) => Operand::RotatedThroughCarry(m),
            _ => Operand::Register(m),
        })
    }

    /// The rotation of an extension's operand.
    pub fn rotation(&self) -> u8 {
        if self.encoding.is_wide() { 8 * self.encoding.field(4, 2) as u8 } else { 0 }
    }
}

/// An amount of zero means what it does in an encoding.
pub fn shifted(m: Register, shift: Shift, amount: u32) -> Operand {
    match (shift, (amount % 32) as u8) {
        (Shift::Left, 0) => Operand::Register(m),
        (Shift::Rotate, 0) => Operand::RotatedThroughCarry(m),
        (_, 0) => Operand::Shifted { m, shift, amount: 32 },
        (_, amount) => Operand::Shifted { m, shift, amount },
    }
}
