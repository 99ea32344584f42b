//! A quick reading of an image's code, before there is a core to decode it for.
//!
//! It follows direct branches from the vector table, and knows just enough of Thumb to see which
//! editions of the instruction set are used and which fixed addresses are loaded from or stored to.
//! It can stray into data, so what it finds is evidence and not proof.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use crate::image::{Address, Image};

/// Enough to judge by: about a megabyte of code.
const MOST_INSTRUCTIONS: usize = 400_000;

#[derive(Clone, Debug, Default)]
pub(super) struct Scan {
    pub instructions: usize,
    /// How many of them ARMv6-M lacks, are DSP instructions, and are floating-point ones.
    pub v7: usize,
    pub dsp: usize,
    pub fpu: usize,
    /// The words at fixed addresses that are loaded from or stored to, and what look like the base
    /// addresses of peripherals.
    pub accessed: BTreeSet<Address>,
}

struct Scanner<'a> {
    image: &'a Image,
    found: Scan,
    pending: Vec<Address>,
    /// Instructions and literals.
    visited: FxHashSet<Address>,
    /// The registers that hold a constant, along the run in hand.
    constants: [Option<u32>; 16],
    /// How many instructions of an IT block are still to come.
    conditional: u32,
}

impl Scan {
    pub fn of(image: &Image) -> Self {
        let tables = image.vector_tables().iter();
        let mut scanner = Scanner {
            image,
            found: Self::default(),
            pending: tables.flat_map(|table| table.entries.iter().flatten().copied()).collect(),
            visited: FxHashSet::default(),
            constants: [None; 16],
            conditional: 0,
        };
        scanner.drain();
        // Constructors and virtual functions are reached through tables. Data can look like such
        // a pointer, so what these lead to says nothing of the core.
        let certain = Self { accessed: BTreeSet::new(), ..scanner.found };
        let words = image.segments().iter().flat_map(|segment| segment.bytes.as_chunks().0);
        scanner.pending =
            words.filter_map(|word| scanner.function(u32::from_le_bytes(*word))).collect();
        scanner.drain();
        Self { accessed: scanner.found.accessed, ..certain }
    }
}

/// The `bits` low bits of `value`, sign-extended.
fn signed(value: u32, bits: u32) -> u32 {
    ((value << (32 - bits)) as i32 >> (32 - bits)) as u32
}

impl Scanner<'_> {
    fn halfword(&self, at: Address) -> Option<u32> {
        Some(u16::from_le_bytes(*self.image.read(at, 2)?.first_chunk()?).into())
    }

    fn drain(&mut self) {
        while let Some(start) = self.pending.pop() {
            (self.constants, self.conditional) = ([None; 16], 0);
            let mut next = Some(start);
            while let Some(at) = next.filter(|_| self.found.instructions < MOST_INSTRUCTIONS) {
                next = self.step(at);
            }
        }
    }

    /// A pointer to text is odd as often as not, but a function begins by pushing its link register.
    fn function(&self, pointer: u32) -> Option<Address> {
        let start = Address::of_code(pointer);
        let code = self.halfword(start).filter(|_| pointer & 1 == 1)?;
        (code >> 8 == 0xb5 || code == 0xe92d).then_some(start)
    }

    /// Reads one instruction, and gives the next if control can fall through.
    fn step(&mut self, at: Address) -> Option<Address> {
        let first = self.halfword(at).filter(|_| self.visited.insert(at))?;
        self.found.instructions += 1;
        let may_be_skipped = self.conditional > 0;
        self.conditional = self.conditional.saturating_sub(1);
        if first < 0xe800 {
            return (self.narrow(at, first) || may_be_skipped).then(|| at.plus(2));
        }
        let second = self.halfword(at.plus(2))?;
        self.classify(first, second);
        (self.wide(at, first, second) || may_be_skipped).then(|| at.plus(4))
    }

    fn narrow(&mut self, at: Address, code: u32) -> bool {
        let (low, middle, high) =
            (code as usize & 7, code as usize >> 3 & 7, code as usize >> 8 & 7);
        let pc = at.plus(4);
        match code {
            0x0000..=0x07ff => {
                self.constants[low] = self.constants[middle].map(|it| it << (code >> 6))
            }
            0x2000..=0x27ff => self.constants[high] = Some(code & 0xff),
            0x2800..=0x2fff | 0x4200..=0x423f | 0x4280..=0x42ff | 0x4500..=0x45ff => {}
            0x3000..=0x3fff | 0x9800..=0xafff => self.constants[high] = None,
            0x4700..=0x47ff => {
                self.pending.extend(self.constants[code as usize >> 3 & 15].map(Address::of_code));
                self.constants[..4].fill(None);
                return code & 0x80 != 0;
            }
            // An addition or a move to the program counter.
            0x4400..=0x46ff if code & 0x87 == 0x87 => return false,
            0x4800..=0x4fff => self.literal(high, pc.word().plus((code & 0xff) * 4)),
            0x5000..=0x55ff | 0x9000..=0x97ff | 0xb000..=0xb0ff | 0xb400..=0xb6ff => {}
            0x6000..=0x8fff => {
                let scale = [4, 1, 2][(code as usize >> 12) - 6];
                self.access(middle, (code >> 6 & 31) * scale, (code & 0x800 != 0).then_some(low));
            }
            _ if code & 0xf500 == 0xb100 => {
                self.found.v7 += 1;
                self.pending.push(pc.plus((code >> 3 & 0x40) | (code >> 2 & 0x3e)));
            }
            0xbf00..=0xbfff if code & 15 == 0 => {}
            0xbf00..=0xbfff => {
                self.found.v7 += 1;
                self.conditional = 4 - code.trailing_zeros();
            }
            0xbd00..=0xbdff | 0xde00..=0xdeff => return false,
            0xd000..=0xddff => self.pending.push(pc.plus(signed(code << 1, 9))),
            0xe000.. => {
                self.pending.push(pc.plus(signed(code << 1, 12)));
                return false;
            }
            _ => self.constants[low] = None,
        }
        true
    }

    fn classify(&mut self, first: u32, second: u32) {
        let is_bl_or_system = first & 0xf800 == 0xf000
            && (second & 0xd000 == 0xd000
                || (first & 0xff80 == 0xf380 && second & 0xd000 == 0x8000));
        self.found.v7 += usize::from(!is_bl_or_system);
        self.found.fpu += usize::from(first & 0xfc00 == 0xec00 && second & 0x0e00 == 0x0a00);
        let is_on_registers = second & 0xf000 == 0xf000;
        self.found.dsp += usize::from(match first & 0xfff0 {
            // Extend and add; lane arithmetic; halfword and dual multiplies; packing.
            0xfa00..=0xfa50 => is_on_registers && second & 0xc0 == 0x80 && first & 15 != 15,
            0xfa80..=0xfae0 => is_on_registers && second & 0x80 == 0,
            0xfb10..=0xfb70 => second & 0xc0 == 0,
            0xeac0 => second & 0x8010 == 0,
            _ => false,
        });
    }

    fn wide(&mut self, at: Address, first: u32, second: u32) -> bool {
        let (base, loaded, result) =
            (first as usize & 15, second as usize >> 12, second as usize >> 8 & 15);
        let twelve = (first >> 10 & 1) << 11 | (second >> 12 & 7) << 8 | second & 0xff;
        let sixteen = (first & 15) << 12 | twelve;
        match first {
            0xf000..=0xf7ff if second & 0x8000 != 0 => return self.branch(at, first, second),
            _ if first & 0xfbf0 == 0xf240 => self.constants[result] = Some(sixteen),
            _ if first & 0xfbf0 == 0xf2c0 => {
                self.constants[result] =
                    self.constants[result].map(|low| sixteen << 16 | low & 0xffff);
            }
            // A move of a rotated byte, which is how the round base addresses are made.
            _ if first & 0xfbef == 0xf04f && twelve >= 0x400 => {
                self.constants[result] = Some((0x80 | twelve & 0x7f).rotate_right(twelve >> 7));
            }
            0xf8df => self.literal(loaded, at.plus(4).word().plus(second & 0xfff)),
            0xf880..=0xf8ff => {
                self.access(base, second & 0xfff, (first & 0x10 != 0).then_some(loaded))
            }
            0xf800..=0xf9ff => self.constants[loaded] = None,
            // Table branches, and pops of the program counter.
            0xe8df => return false,
            0xe8bd => return second & 0x8000 == 0,
            _ => self.constants[result] = None,
        }
        !(first & 0xff70 == 0xf850 && loaded == 15)
    }

    fn branch(&mut self, at: Address, first: u32, second: u32) -> bool {
        let (sign, j1, j2) = (first >> 10 & 1, second >> 13 & 1, second >> 11 & 1);
        let low = (second & 0x7ff) << 1;
        if second & 0x1000 != 0 {
            let high =
                sign << 24 | (1 ^ j1 ^ sign) << 23 | (1 ^ j2 ^ sign) << 22 | (first & 0x3ff) << 12;
            self.pending.push(at.plus(4).plus(signed(high | low, 25)));
            self.constants[..4].fill(None);
            return second & 0x4000 != 0;
        }
        if first & 0x380 != 0x380 {
            let high = sign << 20 | j2 << 19 | j1 << 18 | (first & 0x3f) << 12;
            self.pending.push(at.plus(4).plus(signed(high | low, 21)));
        }
        true
    }

    fn literal(&mut self, register: usize, place: Address) {
        self.visited.extend([place, place.plus(2)]);
        self.constants[register] = self.image.word(place);
        let value = self.constants[register];
        self.pending.extend(value.and_then(|pointer| self.function(pointer)));
        // Drivers are handed their peripheral's base. Most floats that look like an address in
        // device space have bits in the middle, or end in more zeros.
        let is_base =
            |value: &u32| value & 0x05f0_0000 == 0 && (8..16).contains(&value.trailing_zeros());
        self.found.accessed.extend(value.filter(is_base).map(Address));
    }

    fn access(&mut self, base: usize, offset: u32, loaded: Option<usize>) {
        self.found
            .accessed
            .extend(self.constants[base].map(|base| Address(base).plus(offset).word()));
        if let Some(register) = loaded {
            self.constants[register] = None;
        }
    }
}
