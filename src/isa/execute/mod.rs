//! Each instruction's meaning.

use super::{Instruction, Processor};

pub fn execute<P: Processor>(_p: &mut P, _instruction: &Instruction) -> Result<(), P::Stop> {
    todo!()
}
