//! Halfwords and IT state to an instruction.

use super::{Instruction, ItState};
use crate::image::Address;
use crate::target::Core;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Features {
    pub core: Core,
    pub fpu: bool,
}

/// What an instruction needs that the chosen core lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub enum Needs {
    #[error("ARMv7-M (Cortex-M3 or M4)")]
    V7,
    #[error("the DSP extension (Cortex-M4)")]
    Dsp,
    #[error("a floating-point unit (Cortex-M4F)")]
    Fpu,
    #[error("a double-precision unit (Cortex-M7), which is not supported")]
    DoublePrecision,
    #[error("an FPv5 unit (Cortex-M7 or M33), which is not supported")]
    Fpv5,
    #[error("ARMv8-M (Cortex-M23, M33 and later), which is not supported")]
    V8,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub enum DecodeError {
    /// Undefined on every Cortex-M, or unpredictable.
    #[error("an undefined instruction")]
    Undefined,
    #[error("`{name}` needs {needs}")]
    Unsupported { name: String, needs: Needs },
}

pub struct Decoder {
    features: Features,
}

impl Decoder {
    pub fn new(features: Features) -> Self {
        Self { features }
    }

    /// The second halfword is ignored for a 16-bit instruction.
    pub fn decode(
        &self,
        _address: Address,
        _halfwords: [u16; 2],
        _it: ItState,
    ) -> Result<Instruction, DecodeError> {
        todo!()
    }

    pub fn disassemble(&self, _address: Address, _halfwords: [u16; 2], _it: ItState) -> String {
        todo!()
    }
}
