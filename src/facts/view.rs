//! Start-up's memory, as the threads see it that it starts.

use super::memo::Widening;
use super::memory::Memory;
use super::piece::{Location, Space, Value};
use super::value::Values;
use crate::image::Address;
use crate::isa::Size;
use crate::machine::Kind;
use crate::value::Range;

/// The memory of start-up at some moment.
#[derive(Clone, Default)]
pub struct View {
    pub globals: Memory,
    pub frames: Memory,
}

/// What memory holds that nothing has stored to: anything, but in a register its reset value. A
/// frame is not read before it is written.
pub fn unwritten(values: &mut Values, location: Location, size: Size) -> Value {
    let address = location.address();
    match (location.space(), values.objects.kind(address)) {
        (Space::Memory, Kind::Device)
            if values.objects.chip.target.outlasts_reset(Address(address)) =>
        {
            Value::ANY
        }
        (Space::Memory, Kind::Device | Kind::System) => {
            Value::Exact(values.objects.chip.peripherals.reset_value(Address(address)))
        }
        (Space::Memory, _) => {
            values.note_unset(address);
            values.number(Range::between(0, size.mask()))
        }
        _ => Value::NOTHING,
    }
}

/// Joins `other` into `memory`, and gives the words that grew.
pub fn absorb(
    memory: &mut Memory,
    other: &Memory,
    values: &mut Values,
    widening: Option<Widening>,
) -> Vec<Location> {
    absorb_words(memory, other, memory.differences(other), values, widening)
}

/// The join of start-up's memory at many moments, each much like the one before.
#[derive(Clone)]
pub struct Joined {
    pub all: View,
    latest: View,
}

impl Joined {
    pub fn of(view: &View) -> Self {
        Self { all: view.clone(), latest: view.clone() }
    }

    /// Gives the words that grew.
    pub fn add(&mut self, view: &View, values: &mut Values, with_frames: bool) -> Vec<Location> {
        let Self { all, latest } = self;
        let mut grown = absorb_words(
            &mut all.globals,
            &view.globals,
            latest.globals.differences(&view.globals),
            values,
            None,
        );
        if with_frames {
            let words = latest.frames.differences(&view.frames);
            grown.extend(values.keeping_all(|values| {
                absorb_words(&mut all.frames, &view.frames, words, values, None)
            }));
        }
        latest.clone_from(view);
        grown
    }
}

fn absorb_words(
    memory: &mut Memory,
    other: &Memory,
    words: Vec<Location>,
    values: &mut Values,
    widening: Option<Widening>,
) -> Vec<Location> {
    memory.absorb(other, words, values, &mut |values, location, size, both| {
        if both == [Value::NOTHING; 2] {
            return Value::NOTHING;
        }
        let [old, new] = both
            .map(|one| if one == Value::NOTHING { unwritten(values, location, size) } else { one });
        let is_register = location.space() == Space::Memory
            && matches!(values.objects.kind(location.address()), Kind::Device | Kind::System);
        match widening {
            Some(_) if is_register => values.widen(old, new, Widening::Bits),
            Some(how) => {
                let widened = values.widen(old, new, how);
                if widened == old { old } else { values.extract(widened, 0, size) }
            }
            None => values.join(old, new),
        }
    })
}
