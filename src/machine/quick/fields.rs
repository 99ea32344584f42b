//! What varies between the operations of one form, in types that tell the compiler its limits.

use crate::image::Address;
use crate::isa::{Register, Shift};

#[derive(Clone, Copy, Default)]
pub struct Fields {
    pub value: u32,
    pub d: Written,
    pub n: Number,
    pub m: Number,
    pub a: Number,
    pub amount: Amount,
    pub shift: Option<Shift>,
    pub flag: bool,
}

/// Holds some values of `T`.
pub trait Field<T>: Sized {
    fn pack(value: T) -> Option<Self>;

    /// Gives back what was packed. The `None` that is never given rules values out of the code after it.
    fn unpack(self) -> Option<T>;
}

/// A register's number, which needs no mask to index them.
#[derive(Clone, Copy, Default)]
#[rustfmt::skip]
pub enum Number { #[default] R0, R1, R2, R3, R4, R5, R6, R7, R8, R9, R10, R11, R12, R13, R14, R15 }

/// Any register but the stack pointer, whose low bits would have to be cleared.
#[derive(Clone, Copy, Default)]
pub struct Written(Number);

/// A shift by less than a word, which is what the host's instructions do.
#[derive(Clone, Copy, Default)]
pub struct Amount(u8);

macro_rules! field {
    ($field:ty, $type:ty, |$value:ident| $pack:expr, |$own:ident| $unpack:expr) => {
        impl Field<$type> for $field {
            fn pack($value: $type) -> Option<Self> {
                $pack
            }

            #[inline(always)]
            fn unpack(self) -> Option<$type> {
                let $own = self;
                $unpack
            }
        }
    };
}

const NUMBERS: [Number; 16] = {
    use Number::*;
    [R0, R1, R2, R3, R4, R5, R6, R7, R8, R9, R10, R11, R12, R13, R14, R15]
};

field!(Number, Register, |it| Some(NUMBERS[it.index()]), |it| Some(Register::new(it as u8)));
field!(Written, Register, |it| Number::pack(it).filter(|_| it != Register::SP).map(Self), |it| it
    .0
    .unpack()
    .filter(|&it| it != Register::SP));
field!(Amount, u8, |it| (it < 32).then_some(Self(it)), |it| Some(it.0 % 32));
field!(Option<Shift>, Shift, |it| Some(Some(it)), |it| it);
field!(bool, bool, |it| Some(it), |it| Some(it));
field!(u32, u32, |it| Some(it), |it| Some(it));
field!(u32, i32, |it| Some(it as u32), |it| Some(it as i32));
field!(u32, Address, |it| Some(it.0), |it| Some(Address(it)));
