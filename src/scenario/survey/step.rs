//! One instruction, run on guesses: notes what it loads, stores and jumps to.

use super::frame::{Frame, Slots};
use super::guess::{Guess, Guesses, Pointee, Pointees, Source, Values, is_in_frame};
use super::origin::Origin;
use super::{Footprint, Pointers};
use crate::image::Address;
use crate::isa::{
    self, Condition, Fault, Instruction, Jump, Operation, Processor, Register, Registers, Request,
    Size, Variable,
};
use crate::machine::Kind;
use crate::scenario::Place;
use crate::scenario::program::{Extent, Program};
use crate::value::{Domain, forward_domain};
use rustc_hash::{FxHashMap, FxHashSet};

/// The most entries of a table of pointers that are looked at.
const LONGEST_TABLE: usize = 256;
/// In RAM with no symbol, where zeros may go on for ever.
const LONGEST_UNNAMED_TABLE: u32 = 8;
/// An indexed store of one of more pointers than this is a copy of memory.
const MOST_SPREAD: usize = 4;
/// Through a pointer with more possible values than this, no further pointers are learnt: a heap
/// would otherwise make everything point at everything.
const MOST_FOLLOWED: usize = 12;
/// How much of the stack above its pointer a function's own slots may take.
const LARGEST_FRAME: u32 = 0x1000;

pub struct Stepper<'a> {
    pub guesses: Guesses<'a>,
    pub pointers: &'a mut Pointers,
    pub footprint: Footprint,
    /// Where the last instruction jumped to, if it did.
    pub target: Guess,
    /// Words of memory looked at since this was last taken, which is work too.
    pub words_seen: usize,
    /// A bit for each argument of the function in hand that it uses as an address.
    pub followed_arguments: u8,
    program: &'a Program<'a>,
    registers: Registers<Guess, Option<bool>>,
    slots: Slots,
    is_push: bool,
    /// The instruction in hand, if it makes just one load.
    load_at: Option<Address>,
    extents: FxHashMap<Address, Option<Extent>>,
    /// What each indexed load gives. What is stored later is seen by the next reading.
    tables: FxHashMap<Address, Pointees>,
    noted: FxHashSet<(Pointee, Guess)>,
}

impl<'a> Stepper<'a> {
    pub fn new(program: &'a Program<'a>, pointers: &'a mut Pointers) -> Self {
        Self {
            guesses: Guesses::new(program),
            pointers,
            footprint: Footprint::default(),
            target: Guess::UNKNOWN,
            words_seen: 0,
            program,
            registers: Registers::default(),
            slots: Slots::default(),
            followed_arguments: 0,
            load_at: None,
            is_push: false,
            extents: FxHashMap::default(),
            tables: FxHashMap::default(),
            noted: FxHashSet::default(),
        }
    }

    /// Runs a block. A conditional instruction is taken both ways, but for a final branch or call.
    pub fn run(&mut self, frame: Frame, instructions: &[Instruction]) -> Frame {
        self.registers = Registers { general: frame.general, ..Registers::default() };
        self.slots = frame.slots;
        self.target = Guess::UNKNOWN;
        for instruction in instructions {
            let before = self.registers.general;
            self.is_push = matches!(instruction.operation,
                Operation::StoreMultiple { base, .. } if base.n == Register::SP && base.write_back);
            let loads_one =
                matches!(instruction.operation, Operation::Load { .. } | Operation::LoadPc { .. });
            self.load_at = loads_one.then_some(instruction.address);
            let always = Instruction { condition: Condition::Always, ..*instruction };
            // A guessed fault says nothing, so the walk goes on.
            let _ = isa::execute(self, &always);
            if instruction.condition != Condition::Always && instruction.flow() == isa::Flow::Next {
                self.registers.flags = isa::Flags::default();
                for (new, old) in self.registers.general.iter_mut().zip(before) {
                    let sample = self.guesses.sample(*new).filter(|_| *new != old);
                    *new = self.guesses.join(old, *new, false);
                    new.source = sample.map_or(new.source, Source::Sample);
                }
            }
        }
        Frame { general: self.registers.general, slots: std::mem::take(&mut self.slots) }
    }

    /// Notes that a variable's value is used as an address, and gives what it may point at.
    pub fn follow(&mut self, address: Guess) -> Pointees {
        if let Source::Loaded(word) | Source::Increased(word) = address.source {
            self.pointers.followed.insert(word);
        }
        self.follow_origin(address.origin);
        self.guesses.pointees(address)
    }

    pub fn follow_origin(&mut self, origin: Origin) {
        match origin {
            Origin::Load(at) => drop(self.pointers.loaders.insert(at)),
            Origin::Argument(index) => self.followed_arguments |= 1 << index,
            Origin::Number | Origin::Unknown => {}
        }
    }

    fn is_slot(&self, address: u32) -> bool {
        let stack = self.known(self.registers.general[Register::SP.index()]);
        let near = |stack: u32| address.wrapping_sub(stack).wrapping_add(64) < LARGEST_FRAME;
        is_in_frame(address) || stack.is_some_and(near) && !self.is_static(Address(address))
    }

    fn is_static(&self, address: Address) -> bool {
        let stack = self.program.stack_pointer();
        let object = self.program.image.object_at(address);
        object.is_some_and(|object| stack.0.wrapping_sub(object.address.0) > object.size)
    }

    /// The words that an access through `pointee` may touch, as far as they can hold pointers.
    fn words(&mut self, pointee: Pointee) -> Vec<Address> {
        let (program, address) = (self.program, self.program.resolve(pointee.address));
        if !pointee.indexed {
            return vec![address];
        }
        match *self.extents.entry(address).or_insert_with(|| program.extent(address)) {
            Some(extent) => extent.positions(address, 4).take(LONGEST_TABLE).collect(),
            None => {
                let is_entry = |word: &Address| {
                    program.word(*word).is_some_and(|v| v == 0 || program.may_be_address(v))
                };
                let in_ram = program.kind(address) == Kind::Ram;
                let longest = if in_ram { LONGEST_UNNAMED_TABLE } else { LONGEST_TABLE as u32 / 4 };
                let table = (0..longest).map(|index| address.plus(4 * index));
                table.take_while(is_entry).collect()
            }
        }
    }

    fn behind(&mut self, pointee: Pointee) -> Pointees {
        if !pointee.indexed {
            return self.contents(self.program.resolve(pointee.address));
        }
        if let Some(known) = self.tables.get(&pointee.address) {
            return known.clone();
        }
        let mut found = Pointees::default();
        for word in self.words(pointee) {
            self.words_seen += 8;
            found.absorb(&self.contents(word), false);
        }
        self.tables.insert(pointee.address, found.clone());
        found
    }

    /// The pointers that may be in one word of memory.
    fn contents(&self, word: Address) -> Pointees {
        let value = self.program.word(word).filter(|_| word == word.word());
        let mut found = self.guesses.pointees(value.map_or(Guess::UNKNOWN, Guess::exact));
        if !found.known.is_empty() && self.program.holds_number(word) {
            let is_telling = value.is_some_and(|value| {
                self.program.looks_like_pointer(value) || self.program.is_device(Address(value))
            });
            if !is_telling {
                found = self.guesses.pointees(Guess::UNKNOWN);
            }
        }
        if let Some(stored) = self.pointers.stored.get(&word) {
            found.absorb(stored, false);
        }
        found
    }

    fn constant(&mut self, address: Address, size: Size) -> Guess {
        let place = Place::memory(address, 0, 8 * size.bytes());
        let value = Address(self.program.value(place) as u32);
        if self.program.kind(value) == Kind::Ram {
            self.pointers.literals.insert(value);
        }
        Guess::exact(value.0)
    }

    fn note_counter(&mut self, address: Address, value: Guess) {
        let step = match value.source {
            Source::Increased(from) if from == address => Some(None),
            Source::Sum(from, step) | Source::Sum(step, from) if from == address => {
                Some(Some(step))
            }
            _ => None,
        };
        let known = self.footprint.counters.entry(address).or_insert(step);
        if *known != step {
            *known = None;
        }
    }

    fn note_pointer(&mut self, pointee: Pointee, value: Guess) {
        let mut stored = self.guesses.pointees(value);
        let in_frames = stored.known.len();
        stored.known.retain(|pointee| !is_in_frame(pointee.address.0));
        stored.open |= stored.known.len() < in_frames;
        // A run of stores with no pointer among them is a copy or a fill, of no particular word.
        if pointee.indexed && !(1..=MOST_SPREAD).contains(&stored.known.len()) {
            return;
        }
        for word in self.words(pointee) {
            self.words_seen += stored.known.len();
            let steps = matches!(value.source, Source::Increased(from) if from == word);
            let mut stored = stored.clone();
            stored.known.iter_mut().for_each(|pointee| pointee.indexed |= steps);
            self.pointers.stored.entry(word).or_default().absorb(&stored, steps);
        }
    }
}

impl Domain for Stepper<'_> {
    type Word = Guess;
    type Bit = Option<bool>;
    forward_domain!(self => self.guesses);
}

impl Processor for Stepper<'_> {
    type Stop = ();

    fn registers(&mut self) -> &mut Registers<Guess, Option<bool>> {
        &mut self.registers
    }

    fn decide(&mut self, _: Option<bool>) -> Result<bool, ()> {
        Ok(true)
    }

    fn load(&mut self, address: Guess, size: Size, _: bool) -> Result<Guess, ()> {
        if let Some(exact) = self.known(address) {
            if let Some(slot) = self.slots.get(exact).filter(|_| size == Size::Word) {
                return Ok(slot);
            }
            if self.program.kind(Address(exact)) == Kind::Flash {
                return Ok(self.constant(Address(exact), size));
            }
        }
        let pointees = self.follow(address);
        let is_vague = pointees.known.len() > MOST_FOLLOWED;
        let open = is_vague || pointees.open || pointees.known.is_empty() || size != Size::Word;
        let mut found = Pointees { open, ..Pointees::default() };
        let (mut source, word_load) = (Source::None, self.load_at.filter(|_| size == Size::Word));
        for &pointee in &pointees.known {
            let at = self.program.resolve(pointee.address);
            match self.program.kind(at) {
                _ if is_in_frame(at.0) => found.open = true,
                Kind::Device | Kind::System => {
                    self.footprint.registers_read.insert(at.word());
                    source =
                        Source::Sample(
                            self.program.value(Place::device(at, 0, 8 * size.bytes())) as u32
                        );
                    found.open = true;
                }
                Kind::Ram if pointee.indexed => drop(self.footprint.indexed.insert((at, false))),
                Kind::Ram => {
                    self.footprint.loaded.insert(at, size.bytes());
                    let is_only = pointees.known.len() == 1;
                    if is_only {
                        source = Source::Loaded(at);
                    }
                    // Among several words, only one that is not null can show that it holds an address.
                    if is_only || !is_vague && self.program.word(at) != Some(0) {
                        self.pointers.loads.extend(word_load.map(|load| (load, at)));
                    }
                }
                _ => {}
            }
            if size == Size::Word && !is_vague && self.program.word(at).is_some() {
                let contents = self.behind(pointee);
                self.words_seen += 8 + contents.known.len();
                found.absorb(&contents, false);
            }
        }
        // A variable that is zero now is more likely a number than a pointer that stays null.
        found.open |= found.known.is_empty();
        let otherwise = if size == Size::Word { Origin::Unknown } else { Origin::Number };
        let origin = word_load.map_or(otherwise, Origin::Load);
        Ok(Guess { source, origin, ..self.guesses.among(found) })
    }

    fn store(&mut self, address: Guess, size: Size, _: bool, value: Guess) -> Result<(), ()> {
        if let Values::Exact(slot) = address.values
            && self.is_slot(slot)
        {
            // Pushed arguments may be variadic ones, which are numbers in one call and text in another.
            let origin = if self.is_push { Origin::Unknown } else { value.origin };
            let kept = if size == Size::Word { Guess { origin, ..value } } else { Guess::UNKNOWN };
            self.slots.insert(slot & !3, kept);
            if self.is_push || slot < self.program.stack_pointer().0 {
                return Ok(());
            }
        }
        let pointees = self.follow(address).known;
        let is_vague = pointees.len() > MOST_FOLLOWED;
        self.words_seen += 4 * pointees.len();
        for pointee in pointees {
            let at = self.program.resolve(pointee.address);
            match self.program.kind(at) {
                _ if is_in_frame(at.0) => {}
                Kind::Device | Kind::System => {
                    self.footprint.registers_written.insert(at.word());
                    let sample = self.guesses.sample(value).filter(|_| !pointee.indexed);
                    self.footprint
                        .writes
                        .extend(sample.map(|value| (pointee.address, size, value)));
                }
                Kind::Ram => {
                    if pointee.indexed {
                        self.footprint.indexed.insert((at, true));
                    } else {
                        self.footprint.note_store(at, size.bytes());
                        self.note_counter(at, value);
                    }
                    let value = Guess { origin: Origin::Unknown, ..value };
                    if size == Size::Word && self.noted.insert((pointee, value)) {
                        self.note_pointer(pointee, if is_vague { Guess::UNKNOWN } else { value });
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn jump_to(&mut self, target: Address, _: Jump) {
        self.target = Guess::exact(target.0 | 1);
    }

    fn jump(&mut self, target: Guess, _: Jump) {
        self.target = target;
    }

    fn skip(&mut self) {}

    fn operands(&mut self, _: Variable, _: Guess, _: Guess) -> Result<(), ()> {
        Ok(())
    }

    fn request(&mut self, _: Request) -> Result<(), ()> {
        Ok(())
    }

    fn fault(&mut self, _: Fault) {}
}
