//! How many instructions lie between a place and a goal, as far as the graphs tell.
//!
//! After Rungta and Mercer's e-FCA: each instruction gets its distance to its function's return and
//! its distance to a goal without returning, where a call costs its callee's shortest run. At run time
//! these are combined along the real call stack. The context-free distance lets a return go to every
//! caller. A call through a pointer costs nothing until a run shows where it goes.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{BlockId, Code};
use crate::image::Address;
use crate::isa::{Condition, Flow, Instruction};

/// No way was found. Sums saturate here.
const FAR: u32 = u32::MAX;
/// Past this many instructions, further functions are not read.
const MOST_POINTS: usize = 1 << 20;

/// Which way a branch goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Way {
    NotTaken,
    Taken,
    /// To this entry of a jump table.
    Case(Address),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Branch {
    pub at: Address,
    pub way: Way,
}

impl Branch {
    /// The way that `instruction` went, if `to` ran after it.
    pub fn of(instruction: &Instruction, to: Address) -> Self {
        let way = match instruction.flow() {
            Flow::IndirectJump { conditional } if !conditional || to != instruction.next() => {
                Way::Case(to)
            }
            _ if to == instruction.next() => Way::NotTaken,
            _ => Way::Taken,
        };
        Self { at: instruction.address, way }
    }
}

struct Point {
    instruction: Instruction,
    /// In the same call; after a call, where it returns to.
    next: SmallVec<[Address; 2]>,
    callees: SmallVec<[Address; 1]>,
}

type Table = FxHashMap<Address, u32>;

fn look_up(table: &Table, address: Address) -> u32 {
    table.get(&address).copied().unwrap_or(FAR)
}

fn nearest(table: &Table, addresses: &[Address]) -> u32 {
    addresses.iter().map(|&address| look_up(table, address)).min().unwrap_or(FAR)
}

#[derive(Default)]
pub struct Distances {
    points: FxHashMap<Address, Point>,
    /// The returns of each function that has been read.
    returns: FxHashMap<Address, Vec<Address>>,
    /// Functions that return at once, and places that runs do not get past.
    stubs: Vec<Address>,
    ends: Vec<Address>,
    goals: FxHashSet<Address>,
    is_stale: bool,
    to_end: Table,
    to_goal: Table,
    context_free: Table,
}

impl Distances {
    /// Calls of `stubs` return at once, and nothing that follows one of `ends` is read.
    pub fn new(stubs: Vec<Address>, ends: Vec<Address>) -> Self {
        Self { stubs, ends, ..Self::default() }
    }

    pub fn aim_at(&mut self, goals: impl IntoIterator<Item = Address>) {
        (self.goals, self.is_stale) = (goals.into_iter().collect(), true);
    }

    /// Reads the code from `start` on, and all that it calls.
    pub fn read(&mut self, code: &mut Code, start: Address) {
        let mut waiting = vec![start];
        while let Some(start) = waiting.pop() {
            if self.returns.contains_key(&start)
                || self.stubs.contains(&start)
                || self.ends.contains(&start)
                || self.points.len() > MOST_POINTS
            {
                continue;
            }
            let (graph, mut returns) = (code.function(start), Vec::new());
            for (block, id) in graph.blocks().iter().zip((0..).map(BlockId)) {
                let Some((&last, others)) = block.instructions.split_last() else { continue };
                let next = block.successors.iter().map(|&next| graph.block(next).start).collect();
                let mut callees = SmallVec::new();
                match last.flow() {
                    Flow::Call { target, .. } if !graph.is_far_jump(id) => callees.push(target),
                    Flow::Return { .. } => returns.push(last.address),
                    _ => {}
                }
                waiting.extend_from_slice(&callees);
                let plain = others.iter().map(|&instruction| Point {
                    instruction,
                    next: [instruction.next()].into_iter().collect(),
                    callees: SmallVec::new(),
                });
                for point in plain.chain([Point { instruction: last, next, callees }]) {
                    self.points.entry(point.instruction.address).or_insert(point);
                }
            }
            self.returns.insert(start, returns);
            self.is_stale = true;
        }
    }

    /// Reads code that a run has got to through a pointer, in the call that returns to `returns_to`.
    pub fn meet(&mut self, code: &mut Code, pc: Address, returns_to: Option<Address>) {
        if self.points.contains_key(&pc) || self.stubs.contains(&pc) || self.ends.contains(&pc) {
            return;
        }
        let start = code.image.function_at(pc).map_or(pc, |function| function.address);
        self.read(code, start);
        if !self.points.contains_key(&pc) {
            self.read(code, pc);
        }
        let call =
            returns_to.and_then(|next| self.points.get_mut(&Address(next.0.wrapping_sub(2))));
        if let Some(call) = call
            && matches!(call.instruction.flow(), Flow::IndirectCall { .. })
            && !call.callees.contains(&start)
        {
            call.callees.push(start);
        }
    }

    /// Both ways of each conditional branch that has been read, and each case of each table.
    pub fn branches(&self) -> BTreeSet<Branch> {
        let mut branches = BTreeSet::new();
        let points = self.points.values();
        for Point { instruction, next, .. } in
            points.filter(|point| !self.stubs.contains(&point.instruction.address))
        {
            let is_conditional = match instruction.flow() {
                Flow::Next | Flow::Trap => false,
                Flow::IndirectJump { .. } => {
                    branches.extend(next.iter().map(|&to| Branch::of(instruction, to)));
                    false
                }
                Flow::Branch { target, conditional } => conditional && target != instruction.next(),
                _ => instruction.condition != Condition::Always,
            };
            let ways = [Way::NotTaken, Way::Taken].into_iter().filter(|_| is_conditional);
            branches.extend(ways.map(|way| Branch { at: instruction.address, way }));
        }
        branches
    }

    /// For each instruction, the one that ends its straight run.
    pub fn branches_ahead(&self) -> FxHashMap<Address, Instruction> {
        let mut all: Vec<Instruction> =
            self.points.values().map(|point| point.instruction).collect();
        all.sort_unstable_by_key(|instruction| Reverse(instruction.address));
        let mut ahead = FxHashMap::default();
        for instruction in all {
            let is_straight = instruction.flow() == Flow::Next;
            let last = if is_straight {
                ahead.get(&instruction.next()).copied()
            } else {
                Some(instruction)
            };
            ahead.extend(last.map(|last| (instruction.address, last)));
        }
        ahead
    }

    /// Whether what has been read calls or jumps through a pointer.
    pub fn is_open(&self) -> bool {
        self.points.values().any(|point| match point.instruction.flow() {
            Flow::IndirectJump { conditional } => point.next.len() <= usize::from(conditional),
            flow => matches!(flow, Flow::IndirectCall { .. }),
        })
    }

    /// From `pc`, where the calls under way return to `returns`, outermost first.
    pub fn along_stack(&mut self, pc: Address, returns: &[Address]) -> u32 {
        self.refresh();
        let (mut least, mut behind) = (FAR, 0u32);
        for &place in [pc].iter().chain(returns.iter().rev()) {
            least = least.min(behind.saturating_add(look_up(&self.to_goal, place)));
            behind = behind.saturating_add(self.rest_of(&self.to_end, place));
            if behind >= least {
                break;
            }
        }
        least
    }

    pub fn without_context(&mut self, pc: Address) -> u32 {
        self.refresh();
        look_up(&self.context_free, pc)
    }

    fn rest_of(&self, to_end: &Table, place: Address) -> u32 {
        if self.stubs.contains(&place) { 0 } else { look_up(to_end, place) }
    }

    /// What the instruction costs, its callee included.
    fn cost(&self, to_end: &Table, point: &Point) -> u32 {
        let callees = point.callees.iter().map(|&callee| self.rest_of(to_end, callee));
        let may_skip = point.instruction.condition != Condition::Always;
        callees.min().filter(|_| !may_skip).unwrap_or(0).saturating_add(1)
    }

    fn refresh(&mut self) {
        if !std::mem::take(&mut self.is_stale) {
            return;
        }
        let mut resumes: FxHashMap<Address, Vec<Address>> = FxHashMap::default();
        for point in self.points.values() {
            for exit in point.callees.iter().filter_map(|one| self.returns.get(one)).flatten() {
                resumes.entry(*exit).or_default().extend_from_slice(&point.next);
            }
        }
        let resumed =
            |point: &Point| resumes.get(&point.instruction.address).map_or(&[][..], |all| all);
        let mut users: FxHashMap<Address, Vec<&Point>> = FxHashMap::default();
        for point in self.points.values() {
            for &used in point.next.iter().chain(&point.callees).chain(resumed(point)) {
                users.entry(used).or_default().push(point);
            }
        }
        let exits = self.returns.values().flatten().map(|&exit| (1, exit));
        let stubs = self.stubs.iter().map(|&stub| (0, stub));
        let to_end = settle(exits.chain(stubs), &users, |table, point| {
            self.cost(table, point).saturating_add(nearest(table, &point.next))
        });
        let goals = || self.goals.iter().map(|&goal| (0, goal));
        let to_goal = settle(goals(), &users, |table, point| {
            let over = self.cost(&to_end, point).saturating_add(nearest(table, &point.next));
            over.min(nearest(table, &point.callees).saturating_add(1))
        });
        let context_free = settle(goals(), &users, |table, point| {
            let is_entered = point.instruction.condition == Condition::Always
                && point.callees.iter().any(|callee| self.returns.contains_key(callee));
            let over = if is_entered { FAR } else { nearest(table, &point.next) };
            over.min(nearest(table, &point.callees))
                .min(nearest(table, resumed(point)))
                .saturating_add(1)
        });
        (self.to_end, self.to_goal, self.context_free) = (to_end, to_goal, context_free);
    }
}

/// Dijkstra's algorithm, where a point's `distance` may need several others to be known.
fn settle(
    sources: impl Iterator<Item = (u32, Address)>,
    users: &FxHashMap<Address, Vec<&Point>>,
    distance: impl Fn(&Table, &Point) -> u32,
) -> Table {
    let (mut table, mut waiting): (Table, BinaryHeap<_>) =
        (Table::default(), sources.map(Reverse).collect());
    while let Some(Reverse((found, address))) = waiting.pop() {
        if found >= look_up(&table, address) {
            continue;
        }
        table.insert(address, found);
        let users = users.get(&address).into_iter().flatten();
        waiting
            .extend(users.map(|user| Reverse((distance(&table, user), user.instruction.address))));
    }
    table
}
