//! The machine at one point of one function.

use super::expression::{Bit, Expressions, NodeId, Word};
use super::memo::Widening;
use super::memory::Memory;
use super::piece::{FrameId, Location, Space, Value};
use super::readers::JobId;
use super::threads::{ThreadId, ThreadSet};
use super::value::Values;
use super::view::{View, absorb};
use crate::isa::{Register, Registers};
use smallvec::SmallVec;

/// The registers that a function may be passed something in: r0 to r12.
pub const PASSED: u16 = 0x1fff;

/// One call of a function, while it is being analysed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Activation {
    pub job: JobId,
    pub is_startup: bool,
    /// For start-up, the thread that its calls belong to when they are not inlined.
    pub thread: ThreadId,
    pub frame: FrameId,
    /// For start-up: the caller's stack pointer, and how many loops around here are being widened.
    pub caller_stack: Value,
    pub widening: u32,
    /// For start-up, what LR held at the call.
    pub link: Option<u32>,
    pub depth: u32,
    /// It may be called while it is under way, so its frame stands for several.
    pub is_recursive: bool,
    /// The call that it makes may end in a `longjmp`, with any part of its stores made.
    pub may_be_left: bool,
    /// Its loops are widened at once.
    pub is_coarse: bool,
    /// What is still unresolved when nothing else grows is taken to reach all that it can.
    pub gives_up: bool,
}

impl Activation {
    pub fn new(job: JobId, thread: ThreadId, frame: FrameId) -> Self {
        let (link, widening, depth, is_recursive, gives_up) = Default::default();
        Self {
            job,
            is_startup: job == JobId::RESET,
            thread,
            frame,
            caller_stack: Value::NOTHING,
            link,
            widening,
            depth,
            is_recursive,
            is_coarse: false,
            may_be_left: false,
            gives_up,
        }
    }

    /// Whether this is start-up, whose state holds all of memory. Any other holds only its frame.
    pub fn is_inlined(&self) -> bool {
        self.is_startup
    }

    /// Whether start-up is over, and this is the loop that follows it.
    pub fn is_steady(&self) -> bool {
        self.thread != ThreadId::CALLS
    }
}

#[derive(Clone)]
pub struct State {
    pub registers: Registers<Word, Bit>,
    pub memory: View,
    /// The threads that start-up may have started by now.
    pub started: ThreadSet,
    /// Those that have been shown its memory on every way here.
    pub shown: ThreadSet,
    /// Loads whose memory has not changed since, and so narrows with them.
    pub loaded: SmallVec<[NodeId; 4]>,
}

impl State {
    /// With every register unknown.
    pub fn new() -> Box<Self> {
        let unknown = Registers::<u32, bool>::default();
        let mut registers =
            unknown.map(&mut (), |(), _| Word::of(Value::ANY), |(), _| Bit::default());
        // The special registers read as the privileged code that may look at them sees them.
        registers.control = Word::of(Value::Exact(0));
        let (memory, started, shown, loaded) = Default::default();
        Box::new(Self { registers, memory, started, shown, loaded })
    }

    pub fn get(&self, register: Register) -> Value {
        self.registers.general[register.index()].value
    }

    pub fn set(&mut self, register: Register, value: Value) {
        self.registers.general[register.index()] = Word::of(value);
    }

    pub fn general(&self) -> [Value; 15] {
        std::array::from_fn(|index| self.registers.general[index].value)
    }

    /// The part of its memory that holds this location.
    pub fn memory_of(&mut self, location: Location) -> &mut Memory {
        if location.space() == Space::Memory {
            &mut self.memory.globals
        } else {
            &mut self.memory.frames
        }
    }

    /// Takes in `other`, and returns whether that changed anything.
    pub fn absorb(
        &mut self,
        other: &Self,
        values: &mut Values,
        widening: Option<Widening>,
    ) -> bool {
        let word = |values: &mut Values, a: Word, b: Word| Word {
            value: values.keeping_all(|values| match widening {
                Some(how) => values.widen(a.value, b.value, how),
                None => values.join(a.value, b.value),
            }),
            node: if a.node == b.node { a.node } else { NodeId::NONE },
        };
        let bit = |_: &mut Values, a: Bit, b: Bit| if a == b { a } else { Bit::default() };
        let registers = self.registers.zip(
            &other.registers,
            values,
            |v, a, b| if a == b { a } else { word(v, a, b) },
            bit,
        );
        let before = (self.started, self.shown, self.loaded.len());
        self.started.extend(&other.started);
        self.shown.retain(&other.shown);
        self.loaded.retain(|node| other.loaded.contains(node));
        let globals = absorb(&mut self.memory.globals, &other.memory.globals, values, widening);
        let frames = values.keeping_all(|values| {
            absorb(&mut self.memory.frames, &other.memory.frames, values, widening)
        });
        let has_grown = registers != self.registers || globals.len() + frames.len() > 0;
        self.registers = registers;
        has_grown || before != (self.started, self.shown, self.loaded.len())
    }

    /// Forgets how its words were computed, which only holds within one job's run.
    pub fn forget_nodes(&mut self) {
        let bit = |(): &mut (), bit: Bit| Bit { node: NodeId::NONE, ..bit };
        self.registers = self.registers.map(&mut (), |(), word| Word::of(word.value), bit);
        self.loaded.clear();
    }

    /// Whether two states without nodes are the same.
    pub fn is_same(&self, other: &Self) -> bool {
        (&self.registers, self.started, self.shown)
            == (&other.registers, other.started, other.shown)
            && self.memory.globals.differences(&other.memory.globals).is_empty()
            && self.memory.frames.differences(&other.memory.frames).is_empty()
    }

    /// Whether some constant has become another since `before`, as a loop's counter does.
    pub fn has_counted(&self, before: &Self, values: &Values) -> bool {
        let is_single = |value: Value| matches!(values.pieces(value)[..], [only] if only.range.single().is_some());
        let differ = |(a, b): (Value, Value)| a != b && is_single(a) && is_single(b);
        let in_memory = |now: &Memory, then: &Memory| {
            now.differences(then).into_iter().any(|word| now.pairs(then, word).any(differ))
        };
        self.general().into_iter().zip(before.general()).any(differ)
            || in_memory(&self.memory.frames, &before.memory.frames)
            || in_memory(&self.memory.globals, &before.memory.globals)
    }

    /// Narrows the state to where `bit` is `truth`. Returns whether anything is left.
    pub fn assume(&mut self, domain: &mut Expressions, bit: Bit, truth: bool) -> bool {
        let mut found = Vec::new();
        if !domain.assume(bit, truth, &mut found) {
            return false;
        }
        let flags = &mut self.registers.flags;
        for flag in [&mut flags.negative, &mut flags.zero, &mut flags.carry, &mut flags.overflow] {
            *flag = domain.settled(*flag, bit, truth);
        }
        for word in self.registers.general.iter_mut().filter(|word| word.node != NodeId::NONE) {
            word.value = domain.refined(*word, &found);
        }
        for (node, value) in found {
            let source =
                domain.source(Word { value, node }).filter(|_| self.loaded.contains(&node));
            if let Some((location, size)) = source {
                self.memory_of(location).write(&mut domain.values, location, size, value);
            }
        }
        self.registers.general.iter().all(|word| word.value != Value::NOTHING)
    }
}
