//! Lays time over the dag: each node is split by the timing states in which it can be reached.
//!
//! Every distinct pipeline state is kept. What is known of the caches is kept apart for a few
//! variants at each node, and joined beyond that. [`persistence`](super::persistence) wins back
//! what the joins lose.

use super::dag::{Callee, Context, Dag, Edge, EdgeId, NodeId, Note, Reached, Repeat, Step};
use super::heuristics::Heuristics;
use super::persistence::Pass;
use super::symbolic::Execution;
use super::variants::settle;
use super::weight::{NO_PATH, Sense, Weight, plus};
use super::weighted::{Link, Weighted};
use crate::problem::Span;
use crate::timing::{Automaton, Cycles, Footprint, KnownCaches, Rebates, StateId};
use rustc_hash::FxHashMap;
use smallvec::smallvec;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

/// So many states to start in come of settings that are not known.
const MANY_STARTS: usize = 64;

impl Note {
    fn is_timed(&self) -> bool {
        match self {
            Self::Begin(_) | Self::Finish | Self::Cost(_) | Self::Repeat { .. } | Self::Call(_) => {
                true
            }
            Self::Sight(_)
            | Self::NextStimulus
            | Self::State(_)
            | Self::Read(..)
            | Self::Load { .. }
            | Self::Choose(..) => false,
        }
    }
}

pub struct Clock<'a> {
    pub dag: &'a Dag,
    pub automaton: &'a mut Automaton,
    pub sense: Sense,
    /// The iterations whose cycles count.
    pub counted: Range<u32>,
    /// How many cache variants one pipeline state may have at a node.
    pub variants: usize,
    /// See [`Heuristics::repeated_misses`].
    pub repeated_misses: usize,
    /// The dag is modular: its nests of loops are deep, and its bound is loose anyway.
    pub is_rough: bool,
    /// Some bound is wanted soon: callees start from any caches, and no line is charged only once.
    pub is_hasty: bool,
    /// For each edge whether to take it, on the way from the dag's start to its end. With this, variants are
    /// [joined with care](super::variants).
    pub kept: Option<&'a [bool]>,
    /// Asked now and then whether to give up.
    pub stop: &'a dyn Fn() -> bool,
    /// If it is rough, the iterations of each loop from each pipeline state, whatever the caches hold.
    pub closures: FxHashMap<(NodeId, StateId, Rebates), Arc<Iterations>>,
    /// And one iteration from each context, since those of different starts soon meet.
    pub trips: FxHashMap<(NodeId, Context, Rebates), (Reached, Footprint)>,
    /// For the lines that the path in hand has been charged for.
    pub rebates: Rebates,
    /// What the steps timed so far may do to the caches.
    pub used: Footprint,
}

/// Some nodes of a dag, split by their contexts.
pub struct Spread {
    origins: Vec<NodeId>,
    links: Vec<Link>,
    /// The contexts of the last nodes.
    last: Vec<Context>,
}

impl Spread {
    pub fn weighted(self, end: NodeId) -> Weighted {
        Weighted::new(self.origins, self.links, end)
    }

    /// The last contexts, each by its heaviest way.
    pub fn ends(&self) -> Reached {
        let mut so_far = vec![NO_PATH; self.origins.len()];
        so_far[0] = 0;
        for link in &self.links {
            let through = plus(so_far[link.from as usize], link.weight);
            so_far[link.to as usize] = so_far[link.to as usize].max(through);
        }
        let weights = so_far.split_off(self.origins.len() - self.last.len());
        self.last.iter().cloned().zip(weights).collect()
    }
}

/// The iterations of a loop from one context.
pub struct Iterations {
    /// Those that they can lead to. The first is where they start.
    contexts: Vec<Context>,
    /// The weight of one iteration.
    trip: Matrix,
    used: Footprint,
    /// The same, without the misses of the first iteration.
    pub again: Footprint,
}

impl Iterations {
    /// `None` if stopped.
    pub fn repeated(
        &self,
        trips: &RangeInclusive<u64>,
        stop: &dyn Fn() -> bool,
    ) -> Option<Reached> {
        let mut perhaps = self.trip.clone();
        for (index, row) in perhaps.iter_mut().enumerate() {
            row[index] = row[index].max(0);
        }
        let mut weights = vec![NO_PATH; self.contexts.len()];
        weights[0] = 0;
        let weights = apply_times(weights, self.trip.clone(), *trips.start(), stop)?;
        let weights = apply_times(weights, perhaps, trips.end() - trips.start(), stop)?;
        let reached = self.contexts.iter().cloned().zip(weights);
        Some(reached.filter(|(_, weight)| *weight != NO_PATH).collect())
    }
}

impl<'a> Clock<'a> {
    /// For a dag's first iteration, with one variant of the caches.
    pub fn new(
        dag: &'a Dag,
        automaton: &'a mut Automaton,
        sense: Sense,
        stop: &'a dyn Fn() -> bool,
    ) -> Self {
        Self {
            dag,
            automaton,
            sense,
            counted: 0..1,
            variants: 1,
            repeated_misses: Heuristics::USUAL.repeated_misses,
            is_rough: false,
            is_hasty: false,
            kept: None,
            stop,
            closures: FxHashMap::default(),
            trips: FxHashMap::default(),
            rebates: Rebates::default(),
            used: Footprint::default(),
        }
    }

    /// The paths from the start to `end`, or `None` if stopped. `first` is any timing state: the
    /// dag sets it afresh before anything counts.
    pub fn weigh(&mut self, first: StateId, end: NodeId) -> Option<Weighted> {
        self.weigh_from(Context { state: first, caches: KnownCaches::unknown() }, end)
    }

    /// As [`Clock::weigh`], with the caches empty at the start, as they are in a replay.
    pub fn weigh_cold(&mut self, first: StateId, end: NodeId) -> Option<Weighted> {
        self.weigh_from(Context { state: first, caches: KnownCaches::cold() }, end)
    }

    fn weigh_from(&mut self, start: Context, end: NodeId) -> Option<Weighted> {
        Some(self.spread(NodeId::START, end, start, Pass::Plain)?.weighted(end))
    }

    /// The extreme cost of one iteration of `repeat`, once the pipeline and the caches have seen
    /// one.
    pub fn per_trip(&mut self, repeat: &Repeat, first: StateId) -> Option<Cycles> {
        let start = Context { state: first, caches: KnownCaches::unknown() };
        let trip = self.closure(repeat, start)?.trip;
        let entered = |context: &usize| trip.iter().any(|row| row[*context] != NO_PATH);
        let rows = (0..trip.len()).filter(entered).flat_map(|context| &trip[context]);
        Some(self.sense.cycles(rows.copied().max()?))
    }

    /// The nodes from `from` to `to`.
    pub(super) fn spread(
        &mut self,
        from: NodeId,
        to: NodeId,
        start: Context,
        mut pass: Pass,
    ) -> Option<Spread> {
        let dag = self.dag;
        let leads = dag.leading_to(from, to);
        let kept = self.kept.filter(|_| Some(to) == dag.end);
        let useful = |index: usize| {
            let edge = &dag.edges[index];
            edge.from >= from
                && leads[edge.to.index() - from.index()]
                && kept.is_none_or(|it| it[index])
        };
        let span = dag.edges_between(from, to);
        let mut uses = vec![0u32; leads.len()];
        for index in span.clone().filter(|&index| useful(index)) {
            uses[dag.edges[index].from.index() - from.index()] += 1;
        }
        let mut split: Vec<(u32, Vec<Context>)> = vec![(0, Vec::new()); leads.len()];
        split[0].1.push(start);
        let (mut origins, mut links) = (vec![from], Vec::new());
        let (mut arrivals, mut so_far): (Vec<(Link, Context)>, _) = (Vec::new(), vec![0]);
        let mut used = std::mem::take(&mut self.used);
        for index in span.filter(|&index| useful(index)) {
            let edge = &dag.edges[index];
            let source = edge.from.index() - from.index();
            let charge = match &mut pass {
                Pass::Charging(charges) => charges.enter(edge, &mut self.rebates),
                _ => 0,
            };
            for (node, context) in (split[source].0..).zip(&split[source].1) {
                for (after, weight) in self.follow(edge, context)? {
                    let weight = plus(weight, charge);
                    arrivals.push((
                        Link { from: node, edge: EdgeId(index as u32), to: 0, weight },
                        after,
                    ));
                }
            }
            uses[source] -= 1;
            if uses[source] == 0 {
                split[source].1 = Vec::new();
            }
            let mut others =
                (index + 1..dag.edges.len()).take_while(|&next| dag.edges[next].to == edge.to);
            if !others.any(useful) {
                let first = origins.len() as u32;
                let weight = |link: &Link| plus(so_far[link.from as usize], link.weight);
                let prices = kept.map(|_| &*self.automaton);
                let (contexts, weights): (Vec<_>, Vec<_>) =
                    settle(&mut arrivals, weight, self.variants, prices).into_iter().unzip();
                so_far.extend(weights);
                origins.extend(contexts.iter().map(|_| edge.to));
                links.extend(
                    arrivals.drain(..).map(|(link, _)| Link { to: first + link.to, ..link }),
                );
                split[edge.to.index() - from.index()] = (first, contexts);
                let mut here = std::mem::take(&mut self.used);
                if !self.counts(edge) {
                    here.ignore_misses();
                }
                if let Pass::Finding(found) = &mut pass {
                    found.visit(self.automaton.model(), edge.to.0, &here);
                }
                used.add(&here);
            }
        }
        self.used = used;
        Some(Spread { origins, links, last: split.pop()?.1 })
    }

    fn counts(&self, edge: &Edge) -> bool {
        edge.iteration.is_some_and(|iteration| self.counted.contains(&iteration))
    }

    fn follow(&mut self, edge: &Edge, from: &Context) -> Option<Reached> {
        let mut reached: Reached = smallvec![(from.clone(), 0)];
        for (index, &step) in self.dag.steps_of(edge).iter().enumerate() {
            if index % 256 == 0 && (self.stop)() {
                return None;
            }
            reached = self.step(edge, step, reached)?;
        }
        Some(reached)
    }

    /// The contexts after one step of an edge.
    pub(super) fn step(&mut self, edge: &Edge, step: Step, reached: Reached) -> Option<Reached> {
        let (dag, sense, counts) = (self.dag, self.sense, self.counts(edge));
        let weigh = |cycles| if counts { sense.weight(cycles) } else { 0 };
        if matches!(step, Step::Note(note) if !dag.notes[note as usize].is_timed()) {
            return Some(reached);
        }
        let mut next = Reached::new();
        for (context, so_far) in reached {
            let mut arrive = |context, weight| next.push((context, plus(so_far, weight)));
            let note = match step {
                Step::Note(note) => &dag.notes[note as usize],
                // What runs between iterations is not timed, so it makes no line a sure hit.
                Step::Span(_) if edge.iteration.is_none() => {
                    self.used.disturb();
                    arrive(Context { caches: KnownCaches::unknown(), ..context }, 0);
                    continue;
                }
                Step::Span(span) => {
                    let Self { automaton, rebates, used, .. } = self;
                    for after in
                        automaton.outcomes(context.state, span, &context.caches, rebates, used)
                    {
                        arrive(
                            Context { state: after.state, caches: after.caches },
                            weigh(after.cycles) - weigh(after.rebate),
                        );
                    }
                    continue;
                }
            };
            match *note {
                Note::Begin(ref states) => {
                    let states = match states.len() {
                        ..MANY_STARTS => states.clone(),
                        _ => self.automaton.distinct(states),
                    };
                    states
                        .into_iter()
                        .for_each(|state| arrive(Context { state, ..context.clone() }, 0));
                }
                Note::Finish => {
                    let owed = self.automaton.finish_bounds(context.state, &context.caches);
                    arrive(context, weigh(*owed.start()).max(weigh(*owed.end())));
                }
                Note::Cost(cycles) => {
                    let mut later = context;
                    later.caches.elapse(cycles);
                    arrive(later, weigh(cycles));
                }
                Note::Repeat { repeat, least, most } => {
                    let repeat = &dag.repeats[repeat];
                    for (after, weight) in self.repeated(repeat, context, least..=most)? {
                        arrive(after, if repeat.counted { weight } else { 0 });
                    }
                }
                Note::Call(ref callee) => {
                    for (after, weight) in self.called(callee, context)? {
                        arrive(after, if counts { weight } else { 0 });
                    }
                }
                _ => arrive(context, 0),
            }
        }
        Some(self.thin(next))
    }

    /// Keeps each context once, by its heaviest way. Where there are too many, it joins the caches of those
    /// that have one pipeline state.
    fn thin(&self, mut reached: Reached) -> Reached {
        reached.sort_by_key(|(context, _)| context.state);
        let mut kept = Reached::new();
        for (context, weight) in reached {
            let mut alike = kept.iter_mut().rev().take_while(|it| it.0.state == context.state);
            match alike.find(|it| it.0 == context) {
                Some((_, heaviest)) => *heaviest = weight.max(*heaviest),
                None => kept.push((context, weight)),
            }
        }
        if kept.len() > 4 * self.variants {
            kept.dedup_by(|(context, weight), (known, heaviest)| {
                let is_alike = known.state == context.state;
                if is_alike {
                    (known.caches, *heaviest) =
                        (known.caches.join(&context.caches), (*heaviest).max(*weight));
                }
                is_alike
            });
        }
        kept
    }

    pub(super) fn iterations(
        &mut self,
        repeat: &Repeat,
        start: Context,
    ) -> Option<Arc<Iterations>> {
        let key = (repeat.head, start.state, self.rebates.clone());
        let iterations = match self.closures.get(&key) {
            Some(known) => Arc::clone(known),
            None if self.is_rough => {
                let made =
                    self.closure(repeat, Context { caches: KnownCaches::unknown(), ..start })?;
                Arc::clone(self.closures.entry(key).or_insert(Arc::new(made)))
            }
            None => Arc::new(self.closure(repeat, start)?),
        };
        self.used.add(&iterations.used);
        Some(iterations)
    }

    /// Where one iteration leads, and what it does to the caches. `self.used` must be empty.
    fn trip(&mut self, repeat: &Repeat, start: Context) -> Option<(Reached, Footprint)> {
        let key = (repeat.head, start, self.rebates.clone());
        if let Some(known) = self.trips.get(&key) {
            return Some(known.clone());
        }
        let ends = self.spread(repeat.head, repeat.again, key.1.clone(), Pass::Plain)?.ends();
        let trip = (ends, std::mem::take(&mut self.used));
        self.trips.extend(self.is_rough.then(|| (key, trip.clone())));
        Some(trip)
    }

    fn closure(&mut self, repeat: &Repeat, start: Context) -> Option<Iterations> {
        // So many contexts are kept apart, so that what the first iterations load stays a hit.
        let kept_apart = if self.is_rough { 1 } else { 6 };
        let mut contexts = vec![start];
        let mut rows: Vec<Vec<(usize, Weight)>> = vec![Vec::new()];
        let mut waiting = vec![0];
        let (outer, [mut first, mut later]) =
            (std::mem::take(&mut self.used), <[Footprint; 2]>::default());
        while let Some(source) = waiting.pop() {
            let mut row = Vec::new();
            let (ends, used) = self.trip(repeat, contexts[source].clone())?;
            if source == 0 { &mut first } else { &mut later }.add(&used);
            for (after, weight) in ends {
                let same = contexts.iter().position(|known| *known == after);
                let alike = (kept_apart..contexts.len())
                    .find(|&index| contexts[index].state == after.state);
                let index = same.or(alike).unwrap_or(contexts.len());
                if index == contexts.len() {
                    contexts.push(after);
                    rows.push(Vec::new());
                    waiting.push(index);
                } else if same.is_none() {
                    let joined = contexts[index].caches.join(&after.caches);
                    if joined != std::mem::replace(&mut contexts[index].caches, joined.clone()) {
                        waiting.push(index);
                    }
                }
                row.push((index, weight));
            }
            rows[source] = row;
        }
        let mut matrix = vec![vec![NO_PATH; contexts.len()]; contexts.len()];
        for (dense, row) in matrix.iter_mut().zip(rows) {
            row.into_iter().for_each(|(to, weight)| dense[to] = dense[to].max(weight));
        }
        self.used = outer;
        let mut used = first.clone();
        if matrix.iter().all(|row| row[0] == NO_PATH) {
            first.ignore_misses();
        }
        later.add(&first);
        used.add(&later);
        used.trim(self.automaton.model());
        later.trim(self.automaton.model());
        Some(Iterations { contexts, trip: matrix, used, again: later })
    }

    fn called(&mut self, callee: &Callee, mut start: Context) -> Option<Reached> {
        /// In a rough dag, a callee of so many edges is timed once for any caches.
        const LARGE: usize = 100;
        if self.is_hasty || self.is_rough && callee.dag.edges.len() >= LARGE {
            start.caches = KnownCaches::unknown();
        }
        let plain = self.time_callee(callee, start.clone(), Rebates::default())?;
        let (_, used) = &*plain;
        self.used.add(used);
        Some(self.time_callee(callee, start, self.rebates.within(used))?.0.clone())
    }

    fn time_callee(
        &mut self,
        callee: &Callee,
        start: Context,
        rebates: Rebates,
    ) -> Option<Arc<(Reached, Footprint)>> {
        let key = (self.sense, start, rebates, self.is_hasty);
        if let Some(known) = callee.timed().get(&key) {
            return Some(Arc::clone(known));
        }
        let mut inner = Clock {
            repeated_misses: self.repeated_misses,
            is_rough: self.is_rough,
            is_hasty: self.is_hasty,
            rebates: key.2.clone(),
            ..Clock::new(&callee.dag, self.automaton, self.sense, self.stop)
        };
        let reached = inner.spread_with_scopes(callee.dag.end?, key.1.clone())?.ends();
        inner.used.trim(inner.automaton.model());
        let timed = Arc::new((reached, inner.used));
        callee.timed().insert(key, Arc::clone(&timed));
        Some(timed)
    }
}

/// Weights from each context to each, in the algebra of maximum and sum.
type Matrix = Vec<Vec<Weight>>;

fn apply(weights: &[Weight], matrix: &Matrix) -> Vec<Weight> {
    let into =
        |to: usize| weights.iter().zip(matrix).map(|(&so_far, row)| plus(so_far, row[to])).max();
    (0..weights.len()).map(|to| into(to).unwrap_or(NO_PATH)).collect()
}

fn apply_times(
    mut weights: Vec<Weight>,
    mut matrix: Matrix,
    mut times: u64,
    stop: &dyn Fn() -> bool,
) -> Option<Vec<Weight>> {
    while times > 0 {
        if times & 1 == 1 {
            weights = apply(&weights, &matrix);
        }
        times >>= 1;
        if times > 0 {
            let is_large = matrix.len() > 32;
            let squared =
                matrix.iter().map(|row| (!(is_large && stop())).then(|| apply(row, &matrix)));
            matrix = squared.collect::<Option<_>>()?;
        }
    }
    Some(weights)
}

/// The dag's complete paths, each weighing as much as its most expensive window of iterations.
pub fn weigh(
    dag: &Dag,
    execution: &mut Execution,
    span: Span,
    sense: Sense,
    heuristics: &Heuristics,
    stop: &dyn Fn() -> bool,
) -> Option<Weighted> {
    weigh_at_pace(dag, execution, span, sense, heuristics, Pace::Usual, stop)
}

#[derive(Clone, Copy)]
pub(super) enum Pace<'a> {
    /// See [`Clock::is_hasty`].
    Hasty,
    Usual,
    /// See [`Clock::kept`].
    Careful(&'a [bool]),
}

pub(super) fn weigh_at_pace(
    dag: &Dag,
    execution: &mut Execution,
    span: Span,
    sense: Sense,
    heuristics: &Heuristics,
    pace: Pace,
    stop: &dyn Fn() -> bool,
) -> Option<Weighted> {
    let (is_hasty, kept) =
        (matches!(pace, Pace::Hasty), if let Pace::Careful(it) = pace { Some(it) } else { None });
    let window = span.window.min(span.iterations) as u32;
    let is_rough = execution.findings.is_modular;
    let variants = if !is_rough
        && dag.edges.len() * (span.iterations + 1 - window as usize) < heuristics.small_graph
    {
        heuristics.cache_variants
    } else {
        1
    };
    let variants = variants * if kept.is_some() { heuristics.more_variants } else { 1 };
    let graphs = (0..=span.iterations as u32 - window).map(|first| {
        let plain = Clock::new(dag, &mut execution.automaton, sense, stop);
        let (counted, repeated_misses) = (first..first + window, heuristics.repeated_misses);
        let mut clock =
            Clock { counted, variants, repeated_misses, is_rough, is_hasty, kept, ..plain };
        let start = Context { state: execution.first, caches: KnownCaches::unknown() };
        Some(clock.spread_with_scopes(dag.end?, start)?.weighted(dag.end?))
    });
    Weighted::union(graphs.collect::<Option<_>>()?)
}
