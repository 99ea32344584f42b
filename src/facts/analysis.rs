//! The facts of one image: working them out, and keeping them.

use super::effort::most_objects;
use super::extent::Extent;
use super::given::{Given, Start};
use super::interpreter::{Interpreter, Stop};
use super::objects::Objects;
use super::program::Halt;
use super::progress::{Incomplete, Progress};
use super::world::World;
use crate::flow::Code;
use crate::image::Address;
use crate::isa::{Features, Flow, Instruction, Size};
use crate::machine::Snapshot;
use rustc_hash::FxHashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// The analysis nests as deeply as the firmware's calls do.
const STACK_BYTES: usize = 256 << 20;

pub struct Facts {
    /// Some state of the machine, in which code that is copied to RAM can be read.
    booted: Snapshot,
    pub(super) given: Given,
    progress: Mutex<Progress>,
}

impl Facts {
    pub(super) fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn incomplete(&self) -> Option<Incomplete> {
        self.progress().incomplete
    }

    /// How long the analysis has taken.
    pub fn time(&self) -> Duration {
        self.progress().time
    }

    /// The starts of the blocks that can ever run, in order.
    pub fn blocks(&self) -> Vec<Address> {
        let mut blocks = Vec::from_iter(self.progress().world.visited.iter().copied());
        blocks.sort_unstable();
        blocks
    }

    /// The instructions in them that set a special register, each after the start of its block.
    pub fn mode_setters(&self) -> Vec<(Address, Instruction)> {
        self.progress().world.mode_setters.clone()
    }

    pub fn sets_process_stack(&self) -> bool {
        self.progress().world.sets_process_stack
    }

    /// Whether some run from reset may come to the block that starts here.
    pub fn covers(&self, block: Address) -> bool {
        self.progress().world.run.contains(&block)
    }

    /// The functions that the computed call or jump here can go to, unless they are not known.
    pub fn callees(&self, at: Address) -> Option<Vec<Address>> {
        let world = &self.progress().world;
        world.computed_calls.get(&at).into_iter().flatten().copied().collect()
    }

    /// Those of them that are known, whether or not there are others.
    pub fn some_callees(&self, at: Address) -> Vec<Address> {
        let world = &self.progress().world;
        world.computed_calls.get(&at).into_iter().flatten().flatten().copied().collect()
    }

    /// What the store here can reach, if that is known.
    pub fn stored_by(&self, at: Address) -> Option<Vec<Extent>> {
        self.progress().world.landings.of(at)
    }

    /// Whether the image has nothing at this address, which is no null pointer's either.
    pub fn is_blank(&self, Address(at): Address) -> bool {
        let progress = self.progress();
        let objects = progress.world.objects();
        !objects.is_near_null(at) && !objects.is_filled(Extent::of(at, 1))
    }

    /// The most that SysTick's reload value is ever set to, in start-up too.
    pub fn greatest_reload(&self) -> u32 {
        self.progress().world.greatest_reload
    }

    /// The symbol in RAM that holds this byte, unless a table has gathered it. A heap counts whole.
    pub fn variable_at(&self, address: u32) -> Option<Extent> {
        let progress = self.progress();
        let objects = progress.world.objects();
        let is_named = objects.chip.image.object_at(Address(address)).is_some();
        (is_named && objects.is_variable(address)).then(|| objects.symbol(address))
    }

    /// A store through a wild pointer, if the program has one.
    pub fn wild_store(&self) -> Option<Address> {
        let world = &self.progress().world;
        let mut extents = world.domain.values.blob.extents();
        let reaches_any = extents.any(|(space, extent)| world.is_overwritten(space, extent));
        world.wild.store.filter(|_| reaches_any).map(|store| store.address).or(world.wild.stray)
    }

    /// Those of `places`, at each of which a real run began a block, that the facts leave out.
    ///
    /// A program may get there by reading through null, as some do unharmed. The analysis then goes
    /// on with what the chip has at those addresses.
    pub fn missed(&self, places: impl Iterator<Item = Address>) -> Vec<Address> {
        let progress = &mut *self.progress();
        let missed = self.unvisited(progress, places);
        let world = &mut progress.world;
        if missed.is_empty() || world.null_loads.is_empty() || progress.incomplete.is_some() {
            return missed;
        }
        world.reads_null = true;
        world.stale.append(&mut world.null_loads);
        self.settle(progress, &|_| false);
        self.unvisited(progress, missed.into_iter())
    }

    fn settle(&self, progress: &mut Progress, stop: &Stop) {
        progress.world.domain.values.most_objects = Some(most_objects(progress.world.effort()));
        let began = Instant::now();
        progress.incomplete = self.interpret(progress, stop, |this| this.settle());
        progress.time += began.elapsed();
        progress.world.values().most_objects = None;
    }

    fn unvisited(
        &self,
        progress: &Progress,
        places: impl Iterator<Item = Address>,
    ) -> Vec<Address> {
        let chip = self.booted.chip();
        let mut code = Code::new(&chip.image, Features::of(&chip.target));
        let (mut waiting, mut skipped) =
            (Vec::from_iter(progress.world.taken_whole.clone()), FxHashSet::default());
        while let Some(function) = waiting.pop() {
            let graph = code.function(function);
            for block in graph.blocks().iter().filter(|block| skipped.insert(block.start)) {
                waiting.extend(block.tail_calls.iter().copied().chain(match block.flow() {
                    Some(Flow::Call { target, .. }) => Some(target),
                    _ => None,
                }));
            }
        }
        places
            .filter(|place| !progress.world.visited.contains(place) && !skipped.contains(place))
            .collect()
    }

    /// Lets `work` go on with the analysis until `stop` holds.
    pub(super) fn interpret(
        &self,
        progress: &mut Progress,
        stop: &Stop,
        work: impl FnOnce(&mut Interpreter) -> Result<(), Halt> + Send,
    ) -> Option<Incomplete> {
        let Self { booted, given, .. } = self;
        let run = || {
            let chip = booted.chip();
            let code = Code::new(&chip.image, Features::of(&chip.target));
            let mut code = code.with_memory(|address| booted.peek(address.word(), Size::Word));
            given.stubs.iter().for_each(|&function| code.stub(function));
            given.stub_stores.iter().for_each(|store| code.stub_runs(store));
            let mut interpreter = Interpreter::new(progress, code, given, booted, stop);
            work(&mut interpreter).err().map(|halt| match halt {
                Halt::Unsupported(at) => Incomplete::Unsupported(at),
                _ => interpreter.exhausted().unwrap_or(Incomplete::Stopped),
            })
        };
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
            let thread = thread.spawn_scoped(scope, run).expect("the system can start a thread");
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }
}

/// The facts of each image that has been asked about. Its copies share them.
#[derive(Clone, Default)]
pub struct Cache(Arc<Mutex<Vec<Arc<Facts>>>>);

impl Cache {
    /// The facts of `booted`'s image. An analysis that was stopped goes on from where it got to.
    pub fn facts(&self, booted: &Snapshot, given: Given, stop: &Stop) -> Arc<Facts> {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_same = |known: &&Arc<Facts>| {
            let [a, b] = [&known.booted, booted].map(Snapshot::chip);
            Arc::ptr_eq(&a.image, &b.image)
                && Arc::ptr_eq(&a.target, &b.target)
                && known.given == given
                && (!matches!(given.start, Start::Booted | Start::Alone)
                    || (known.booted.pc(), known.booted.cycles()) == (booted.pc(), booted.cycles()))
        };
        let facts = all.iter().find(is_same).cloned().unwrap_or_else(|| {
            let world = World::new(Objects::new(booted.chip().clone(), Vec::new()), &given);
            let progress = Mutex::new(Progress::new(world));
            all.push(Arc::new(Facts { booted: booted.clone(), given, progress }));
            all[all.len() - 1].clone()
        });
        drop(all);
        let mut progress = facts.progress();
        if progress.incomplete == Some(Incomplete::Stopped) {
            facts.settle(&mut progress, stop);
        }
        drop(progress);
        facts
    }
}

impl std::fmt::Debug for Cache {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("Cache")
    }
}
