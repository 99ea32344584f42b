//! The core's registers, in any domain.

/// A core register, 0 to 15.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register(u8);

impl Register {
    pub const SP: Self = Self(13);
    pub const LR: Self = Self(14);
    pub const PC: Self = Self(15);

    /// The register named by the low four bits of `number`.
    #[inline(always)]
    pub const fn new(number: u8) -> Self {
        Self(number & 15)
    }

    #[inline(always)]
    pub const fn index(self) -> usize {
        (self.0 & 15) as usize
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags<B> {
    pub negative: B,
    pub zero: B,
    pub carry: B,
    pub overflow: B,
    pub saturated: B,
}

/// Everything that an instruction reads or writes, memory and the program counter aside.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Registers<W, B> {
    /// Slot 13 is the stack pointer in use. Slot 15 is never read: it spares a bounds check.
    pub general: [W; 16],
    pub flags: Flags<B>,
    /// APSR.GE, in the low four bits.
    pub greater_equal: W,
    /// Whichever of MSP and PSP is not in use.
    pub other_stack: W,
    pub primask: W,
    pub faultmask: W,
    pub basepri: W,
    pub control: W,
    /// The exception being handled, or zero in thread mode.
    pub exception: u16,
    /// The local exclusive monitor.
    pub exclusive: B,
    pub single: [W; 32],
    pub fpscr: W,
}
