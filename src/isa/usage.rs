//! Which registers and flags an instruction reads and writes.

use super::{Instruction, RegisterSet, SingleSet};

impl Instruction {
    pub fn reads(&self) -> RegisterSet {
        todo!()
    }
    pub fn writes(&self) -> RegisterSet {
        todo!()
    }
    pub fn reads_singles(&self) -> SingleSet {
        todo!()
    }
    pub fn writes_singles(&self) -> SingleSet {
        todo!()
    }
}
