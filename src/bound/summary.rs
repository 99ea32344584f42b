//! What is proved of a graph, in a form that a later run can take over.
//!
//! A condition is known by a digest of all its terms, with each variable numbered where the graph first
//! uses it. Conditions that contradicted each other do so in any graph that has them, so a conflict outlives a
//! change to code that its values do not come through. The ceiling needs the same graph, weights and all. If it
//! was [timed again](Proof::retime), the first weights no longer decide it, so it needs the same code on the same chip.

use super::dag::{Callee, Dag, EdgeId, Note, Step};
use super::proof::Proof;
use super::weight::Weight;
use crate::timing::Automaton;
use crate::value::{Node, Term, Terms};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// The first conflicts are kept, up to so many edges in all.
const MOST_EDGES: usize = 1 << 16;

type Digest = u128;

#[derive(Serialize, Deserialize)]
pub struct Summary {
    graph: Digest,
    is_retimed: bool,
    ceiling: Weight,
    floor: Weight,
    conflicts: Vec<Vec<Digest>>,
}

impl Proof {
    /// `None` until it is timed.
    pub fn summary(&self) -> Option<Summary> {
        let (Digests { graph, edges }, mut room) =
            (Digests::of(self, self.is_retimed)?, MOST_EDGES);
        let fits = |conflict: &Vec<EdgeId>| {
            room.checked_sub(conflict.len()).map(|left| room = left).is_some()
        };
        let conflicts = self.shared_conflicts.all().into_iter().take_while(fits);
        let conflicts = conflicts.map(|it| it.iter().map(|edge| edges[edge.index()]).collect());
        let (ceiling, floor) = (self.ceiling(), self.floor.load(Relaxed));
        let is_retimed = self.is_retimed;
        Some(Summary { graph, is_retimed, ceiling, floor, conflicts: conflicts.collect() })
    }

    /// Takes over what holds of this graph too. Returns whether that is all of it.
    pub fn take_over(&mut self, summary: &Summary) -> bool {
        let Some(Digests { graph, edges }) = Digests::of(self, summary.is_retimed) else {
            return false;
        };
        let edges: FxHashMap<Digest, EdgeId> = edges.into_iter().zip((0..).map(EdgeId)).collect();
        for conflict in &summary.conflicts {
            let found: Option<Vec<_>> = conflict.iter().map(|it| edges.get(it).copied()).collect();
            found
                .filter(|it| it.is_sorted())
                .into_iter()
                .for_each(|it| self.shared_conflicts.add(it));
        }
        if graph == summary.graph {
            self.is_retimed = summary.is_retimed;
            self.ceiling.fetch_min(summary.ceiling, Relaxed);
            self.floor.fetch_max(summary.floor, Relaxed);
        }
        graph == summary.graph
    }
}

struct Digests {
    /// Of all that the ceiling depends on.
    graph: Digest,
    /// Of what each edge implies, and of how many before it imply the same.
    edges: Vec<Digest>,
}

impl Digests {
    fn of(Proof { dag, execution, timed, .. }: &Proof, is_retimed: bool) -> Option<Self> {
        let (timed, terms) = (timed.as_ref()?, of_terms(dag, &execution.terms));
        let (mut graph, mut counts) = (Wide::default(), FxHashMap::<Term, u32>::default());
        let edges = dag.edges.iter().map(|edge| {
            let [condition, implied] = [edge.condition, edge.implied].map(|it| terms[it.index()]);
            graph.add((edge.from, edge.to, condition, implied));
            digest((implied, *counts.entry(edge.implied).and_modify(|it| *it += 1).or_default()))
        });
        let edges = edges.collect();
        graph.add((&dag.ways, timed.end));
        if is_retimed {
            let automaton = &execution.automaton;
            let code = of_code(dag, automaton, &mut FxHashMap::default());
            graph.add((code, format!("{:?}", automaton.model())));
        } else {
            graph.add((&timed.origins, &timed.links));
        }
        Some(Self { graph: graph.finish(), edges })
    }
}

/// Of all that takes time along each edge.
fn of_code(
    dag: &Dag,
    automaton: &Automaton,
    known: &mut FxHashMap<*const Callee, Digest>,
) -> Digest {
    let mut code = Wide::default();
    for edge in &dag.edges {
        code.add((edge.from, edge.to, edge.iteration, edge.steps.len()));
        for step in dag.steps_of(edge) {
            let note = match *step {
                Step::Span(span) => {
                    code.add(automaton.content(span));
                    continue;
                }
                Step::Note(index) => &dag.notes[index as usize],
            };
            code.add(std::mem::discriminant(note));
            match *note {
                Note::Begin(ref states) => {
                    code.add(Vec::from_iter(states.iter().map(|&it| automaton.export(it))))
                }
                Note::Cost(cycles) => code.add(cycles),
                Note::Repeat { repeat, least, most } => {
                    let repeat = &dag.repeats[repeat];
                    code.add((repeat.head, repeat.again, repeat.counted, least, most));
                }
                Note::Call(ref callee) => {
                    let own = known.get(&Arc::as_ptr(callee)).copied();
                    let own = own.unwrap_or_else(|| of_code(&callee.dag, automaton, known));
                    known.insert(Arc::as_ptr(callee), own);
                    code.add((own, callee.dag.end));
                }
                _ => {}
            }
        }
    }
    code.finish()
}

/// By their indices. Those that no edge depends on have none.
fn of_terms(dag: &Dag, terms: &Terms) -> Vec<Digest> {
    let roots: Vec<_> = dag.edges.iter().flat_map(|edge| [edge.condition, edge.implied]).collect();
    let (mut digests, mut seen, mut variables) = (vec![0; terms.len()], FxHashSet::default(), 0u32);
    for term in terms.cone(&roots, Term::FIRST, |term| seen.insert(term)) {
        let (node, mut own) = (terms.node(term), Wide::default());
        variables += u32::from(node == Node::Variable);
        own.add((
            node.map(|_| Term::FIRST),
            terms.range(term),
            (node == Node::Variable).then_some(variables),
        ));
        node.operands().for_each(|operand| own.add(digests[operand.index()]));
        digests[term.index()] = own.finish();
    }
    digests
}

fn digest(content: impl Hash) -> Digest {
    let mut hasher = Wide::default();
    hasher.add(content);
    hasher.finish()
}

/// A hash of 128 bits, as two of 64 that differ in their last byte of input.
#[derive(Default)]
struct Wide(DefaultHasher);

impl Wide {
    fn add(&mut self, content: impl Hash) {
        content.hash(&mut self.0);
    }

    fn finish(mut self) -> Digest {
        let low = self.0.finish();
        self.add(0u8);
        u128::from(self.0.finish()) << 64 | u128::from(low)
    }
}
