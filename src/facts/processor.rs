//! The core that instructions run on: their loads and stores, and what those start.

use super::expression::{Bit, Word};
use super::extent::Extent;
use super::heap::HEAPS;
use super::layer::{Reading, Store};
use super::loads::{Reader, flash};
use super::objects::{LOW_MEMORY, is_rom_header};
use super::origin::Heading;
use super::piece::{Location, Piece, Space, Value};
use super::state::{Activation, State};
use super::targets::Targets;
use super::threads::Role;
use super::world::{EXCEPTION_FRAME, EXCEPTION_STACK, World};
use crate::image::Address;
use crate::isa::{
    Fault, Instruction, Jump, Processor, Register, Registers, Request, Size, Variable,
};
use crate::machine::{Exception, Kind};
use crate::value::{Domain, Range, forward_domain};

/// No more loads than this are remembered, to be narrowed by a branch.
const MOST_LOADED: usize = 4;

/// The number of the `bkpt` that asks a debugger for something.
const SEMIHOSTING: u8 = 0xab;

/// No run goes on from here.
pub struct Infeasible;

pub struct Core<'a> {
    pub world: &'a mut World,
    pub by: &'a Activation,
    pub state: &'a mut State,
    pub instruction: &'a Instruction,
    /// The answers to the instruction's questions. Those beyond are yes, and leave a fork.
    pub answers: Vec<bool>,
    pub asked: usize,
    /// The states on which the instruction is to run again, each with its answers.
    pub forks: Vec<(Box<State>, Vec<bool>)>,
    pub jump: Option<(Value, Jump)>,
    /// The register that is being written may be another.
    pub is_weak: bool,
    /// A later instruction of the same block stores something.
    pub precedes_store: bool,
    /// A store may not be made at all.
    pub may_not_store: bool,
    /// The instruction is an allocator's, or does one's work.
    pub is_allocator: bool,
    /// The instruction whose work it does: its own, or the call of a function that is taken whole.
    pub on_behalf: Address,
}

impl<'a> Core<'a> {
    pub fn new(
        world: &'a mut World,
        by: &'a Activation,
        state: &'a mut State,
        instruction: &'a Instruction,
    ) -> Self {
        let (answers, asked, forks, jump, is_weak, precedes_store, may_not_store) =
            Default::default();
        Self {
            is_allocator: world.heap.is_allocator(instruction.address),
            on_behalf: instruction.address,
            world,
            by,
            state,
            instruction,
            answers,
            asked,
            forks,
            jump,
            is_weak,
            precedes_store,
            may_not_store,
        }
    }

    pub fn reader(&mut self) -> Reader<'_> {
        let reading = match self.world.text.loads_singly(self.instruction.address) {
            true => Reading::PastText,
            false => Reading::Widened,
        };
        Reader { world: self.world, by: self.by, state: self.state, reading }
    }

    /// Notes the words that an address was loaded from, if this is a probe.
    fn follow(&mut self, address: Word) {
        let World { footprint: Some(footprint), domain, .. } = &mut *self.world else { return };
        let has_base = !domain.values.pointers(address.value).is_empty();
        for (location, value) in domain.summands(address) {
            if !has_base || !domain.values.pointers(value).is_empty() {
                footprint.followed.insert(location);
            }
        }
    }

    /// The address of an access, or null for an element of an array at null, which is in no object.
    pub fn unless_null(&mut self, address: Word) -> Word {
        self.follow(address);
        let is_null = address.value.exact().is_none()
            && self.world.domain.is_indexed_null(address)
            && self.world.values().hull(address.value).unsigned().0 < LOW_MEMORY
            && self.world.values().provenance(address.value) == Value::NOTHING;
        if is_null { Word::of(Value::Exact(0)) } else { address }
    }

    pub fn targets(&mut self, address: Word, size: Size, is_store: bool) -> Targets {
        let address = address.value;
        let caller = self.by.is_inlined().then_some((self.by.frame, self.by.caller_stack));
        let mut targets = Targets::of(self.world, address, size, caller);
        targets.sift(self.world, size, is_store);
        let World { heap, domain, store_readers, stale, .. } = &mut *self.world;
        match address.exact() {
            _ if !self.is_allocator => {}
            Some(at) if !is_store && heap.claim(&domain.values, at) => {
                store_readers.wake(HEAPS, HEAPS, stale)
            }
            Some(_) => {}
            None => {
                store_readers.add(self.by.job, HEAPS, HEAPS);
                targets.places.retain(|(space, addresses)| {
                    heap.owns(&domain.values, *space, addresses.unsigned().0)
                });
                targets.is_unresolved = targets.is_wild;
                targets.bits.clear();
            }
        }
        let is_in_heap = |piece: &Piece| piece.source().heading == Heading::InHeap;
        if targets.places.len() > 1
            && (self.is_allocator || domain.values.pieces(address).iter().any(is_in_heap))
        {
            targets.places.retain(|(space, addresses)| {
                let is_listed = addresses.single().is_some_and(|at| {
                    domain.values.pieces(address).contains(&Piece::number(Range::exactly(at)))
                });
                *space != Space::Memory
                    || is_listed
                    || !heap.is_kept(&domain.values, addresses.unsigned().0)
            });
        }
        self.world.values().effort += targets.places.len() as u64;
        self.world.footprint.iter_mut().for_each(|it| it.is_partial |= targets.is_unresolved);
        self.world.note_called(self.by, &targets.called);
        let places = targets.places.iter().filter(|it| it.0 == Space::Memory);
        for address in
            places.map(|it| Some(it.1.unsigned().0)).chain(targets.is_unresolved.then_some(None))
        {
            self.world.note_read(self.by.thread, address);
        }
        targets
    }

    /// Leaves out each member that lies past the object that a variable points into, as the owner of
    /// a list's end marker does. Returns whether there was one. Only a compiler's own pointers, which
    /// no variable holds, lead from one object to the next.
    fn drop_overruns(&mut self, address: Word, targets: &mut Targets) -> bool {
        let member = self.world.domain.member(address);
        let Some((base, offset)) = member.filter(|it| (5..=0xfff).contains(&it.1)) else {
            return false;
        };
        let (values, before) = (&self.world.domain.values, targets.places.len());
        let (objects, pieces) = (&values.objects, values.pieces(base));
        let is_overrun = |at: u32| {
            let from = at.wrapping_sub(offset);
            !objects.object(from).contains(at)
                && objects.is_variable(from)
                && pieces.iter().all(|it| {
                    it.constant().is_some() || !it.range.contains(from) || it.origin.is_none()
                })
        };
        if objects.has_symbols() && !self.is_allocator {
            targets
                .places
                .retain(|it| it.0 != Space::Memory || !it.1.single().is_some_and(is_overrun));
        }
        targets.places.len() < before
    }

    /// Notes a load from a local whose address other code has.
    fn note_lent(&mut self, targets: &Targets, size: Size) {
        for &(space, addresses) in &targets.places {
            if space != Space::Memory
                && !space.is_site()
                && (self.world.has_escaped(Location::new(space, 0))
                    && self.world.stores.reaches(space)
                    || self.world.is_overwritten(space, Extent::ALL))
                && !self.instruction.writes().contains(Register::SP)
            {
                self.world.lent_loads.insert((self.instruction.address, space, addresses, size));
            }
        }
    }

    pub fn is_register(&self, space: Space, addresses: Range) -> bool {
        space == Space::Memory
            && matches!(
                self.world.objects().kind(addresses.unsigned().0),
                Kind::Device | Kind::System
            )
    }

    /// What is loaded or stored of `held`, which is less if an allocator does it.
    pub fn as_links(&mut self, held: Value) -> Value {
        let World { heap, domain, store_readers, .. } = &mut *self.world;
        let is_link = held.exact().is_none() && self.is_allocator;
        if !is_link {
            return held;
        }
        store_readers.add(self.by.job, HEAPS, HEAPS);
        heap.links(&mut domain.values, held)
    }

    fn load_at_null(&mut self, addresses: Value, size: Size) -> Value {
        if !self.world.reads_null {
            self.world.null_loads.extend(self.world.follows_wild(self.by).then_some(self.by.job));
            return Value::Exact(0);
        }
        let values = self.world.values();
        values.pieces(addresses).iter().fold(Value::Exact(0), |all, piece| {
            let at = values.objects.chip.map.canonical(Address(piece.source().address));
            let one = flash(values, at.0, size);
            values.join(all, one)
        })
    }

    /// Whether this may be room that was pushed for a callee to fill, as a long division's remainder is.
    fn pops_result(&mut self, location: Location, size: Size) -> bool {
        let is_scratch = self.instruction.writes().iter().any(|it| it.index() < 4);
        is_scratch && !self.by.is_inlined() && self.reader().is_stored_straight(location, size)
    }

    fn load_from(&mut self, address: Word, size: Size) -> Word {
        if let Some(at) = address.value.exact() {
            let objects = self.world.objects();
            // Start-up may read the vector table at zero.
            let is_plain = self.instruction.literal().is_some()
                || objects.is_near_null(at) && self.by.is_inlined()
                || is_rom_header(&objects.chip, at);
            if is_plain && objects.kind(at) == Kind::Flash {
                let at = objects.chip.map.canonical(Address(at)).0;
                return Word::of(flash(self.world.values(), at, size));
            }
        }
        let address = self.unless_null(address);
        let mut targets = self.targets(address, size, false);
        let overruns = self.drop_overruns(address, &mut targets);
        if targets.starts_at_null {
            let any = self.world.values().part_of(Value::NOTHING, size);
            return self.world.domain.leaf(any);
        }
        self.note_lent(&targets, size);
        match targets.only().filter(|_| !overruns) {
            Some(only) if self.is_register(only.space(), Range::exactly(only.address())) => {
                let value = self.load_register(only.address(), size).value;
                return self.world.domain.leaf(value);
            }
            Some(only) => return self.load_at(only, size),
            None => {}
        }
        let is_null =
            self.world.values().pieces(address.value).iter().all(|piece| {
                piece.constant().is_some_and(|at| self.world.objects().is_near_null(at))
            });
        if targets.is_wild {
            self.world.use_wild(self.by, self.state);
        }
        let mut value = match () {
            () if is_null => self.load_at_null(address.value, size),
            () if targets.is_wild => {
                self.world.threads[self.by.thread].registers.has_wild_load = true;
                let wild = self.world.values().part_of(Value::WILD, size);
                self.as_links(wild)
            }
            () if targets.is_unresolved || overruns => {
                self.world.values().part_of(Value::NOTHING, size)
            }
            () if !targets.bits.is_empty() => self.world.values().number(Range::BIT),
            () => Value::NOTHING,
        };
        let is_variable = targets.places.iter().all(|it| it.0 == Space::Memory || it.0.is_site());
        for (space, addresses) in targets.places {
            let one = match (self.is_register(space, addresses), addresses.single()) {
                (true, Some(address)) => {
                    self.is_weak = true;
                    self.load_register(address, size).value
                }
                (true, None) => {
                    self.note_register_use(crate::target::Access::Read, addresses);
                    self.world.values().part_of(Value::NOTHING, size)
                }
                (false, _)
                    if size == Size::Word
                        && space == Space::Memory
                        && self.world.objects().is_string(addresses.unsigned().0) =>
                {
                    Value::ANY
                }
                (false, _) => {
                    let held = self.reader().among(space, addresses, size);
                    if space == Space::Memory { self.as_links(held) } else { held }
                }
            };
            value = self.world.values().join(value, one);
        }
        self.is_weak = false;
        let value =
            if value == Value::NOTHING { self.world.values().part_of(value, size) } else { value };
        if is_variable { self.world.domain.held(value) } else { self.world.domain.leaf(value) }
    }

    fn load_at(&mut self, location: Location, size: Size) -> Word {
        // Registers that were pushed are no object, so no store through a pointer reaches them.
        if location.space() == Space::Frame(self.by.frame)
            && self.instruction.writes().contains(Register::SP)
        {
            let pushed = self.state.memory.frames.read(self.world.values(), location, size);
            if pushed != Value::NOTHING && !self.pops_result(location, size) {
                return self.world.domain.leaf(pushed);
            }
        }
        let (held, is_local) = self.reader().at(location, size);
        let value = if location.space() == Space::Memory { self.as_links(held) } else { held };
        let word = self.world.domain.loaded(value, location, size);
        if is_local && value == held && value.exact().is_none() {
            self.state.loaded.truncate(MOST_LOADED - 1);
            self.state.loaded.insert(0, word.node);
        }
        word
    }
}

impl Domain for Core<'_> {
    type Word = Word;
    type Bit = Bit;

    forward_domain!(self => self.world.domain);
}

impl Processor for Core<'_> {
    type Stop = Infeasible;

    fn registers(&mut self) -> &mut Registers<Word, Bit> {
        &mut self.state.registers
    }

    fn decide(&mut self, condition: Bit) -> Result<bool, Infeasible> {
        if let Some(truth) = condition.truth {
            return Ok(truth);
        }
        if self.asked == self.answers.len() {
            self.forks.push((Box::new(self.state.clone()), [&self.answers[..], &[false]].concat()));
            self.answers.push(true);
        }
        let truth = self.answers[self.asked];
        self.asked += 1;
        self.state
            .assume(&mut self.world.domain, condition, truth)
            .then_some(truth)
            .ok_or(Infeasible)
    }

    fn load(&mut self, address: Word, size: Size, _: bool) -> Result<Word, Infeasible> {
        let loaded = self.load_from(address, size);
        let World { text, domain, .. } = &*self.world;
        let is_local = |it: &Piece| it.space == Space::Frame(self.by.frame);
        let is_text = match size {
            Size::Word => {
                text.loads_in_words(self.on_behalf)
                    && self.instruction.literal().is_none()
                    && !domain.values.pieces(address.value).iter().any(is_local)
            }
            _ => text.loads_in_words(self.on_behalf) || text.loads_singly(self.on_behalf),
        };
        Ok(if is_text {
            Word { value: self.world.values().as_number(loaded.value), ..loaded }
        } else {
            loaded
        })
    }

    fn store(&mut self, address: Word, size: Size, _: bool, word: Word) -> Result<(), Infeasible> {
        self.store_through(address, size, word);
        Ok(())
    }

    fn jump_to(&mut self, target: Address, kind: Jump) {
        self.jump = Some((Value::Exact(target.0 | 1), kind));
    }

    fn jump(&mut self, target: Word, kind: Jump) {
        self.follow(target);
        self.jump = Some((target.value, kind));
    }

    fn skip(&mut self) {}

    fn operands(&mut self, _: Variable, _: Word, _: Word) -> Result<(), Infeasible> {
        Ok(())
    }

    fn request(&mut self, request: Request) -> Result<(), Infeasible> {
        match request {
            Request::FloatingPoint => self.world.threads[self.by.thread].uses_floats = true,
            // A debugger may answer, as it does for semihosting.
            Request::Breakpoint(number) => {
                self.world.has_semihosting |= number == SEMIHOSTING;
                self.state.set(Register::new(0), Value::ANY);
            }
            Request::SupervisorCall(number) => {
                self.world.supervisor_calls.insert(number);
                self.world.start(Role::Handler(Exception::SV_CALL.0), self.by, self.state);
                // With no handler of the image's own it goes to other code, such as a radio stack.
                if !self.world.objects().has_own_handler(Exception::SV_CALL.0) {
                    for passed in self.state.general().into_iter().take(4) {
                        let passed = self.world.values().without_settings(passed);
                        self.world.store_wild(self.by, self.state, self.instruction, passed);
                    }
                }
                // The handler finds its arguments in the frame, and may leave results there.
                for (slot, register) in (0..).zip([0, 1, 2, 3, 12].map(Register::new)) {
                    let at =
                        Location::new(Space::Frame(EXCEPTION_FRAME), EXCEPTION_STACK + 4 * slot);
                    let own = self.state.get(register);
                    let value = self.world.values().substitute(own, |_| Value::ANY);
                    let value = self.world.values().without_settings(value);
                    self.world.escape(value);
                    self.add_store(
                        at.space(),
                        Range::exactly(at.address()),
                        Store { size: Size::Word, value, counts: false },
                    );
                    let result = self.reader().at(at, Size::Word).0;
                    self.state.set(register, self.world.values().join(own, result));
                }
            }
            Request::WaitForInterrupt
            | Request::WaitForEvent
            | Request::SendEvent
            | Request::MasksChanged
            | Request::Opaque(_) => {}
        }
        Ok(())
    }

    fn fault(&mut self, _: Fault) -> Infeasible {
        Infeasible
    }

    fn any_word(&mut self) -> Option<Word> {
        Some(self.world.domain.leaf(Value::ANY))
    }
}
