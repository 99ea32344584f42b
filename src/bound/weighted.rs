//! A graph of weights laid over the [`Dag`](super::dag::Dag), in which the search looks for the
//! heaviest path. Each of its nodes is a node of the dag in one context: a timing state, say.

use super::dag::{EdgeId, NodeId};
use super::weight::{NO_PATH, Weight, plus};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Link {
    pub from: u32,
    pub edge: EdgeId,
    pub to: u32,
    pub weight: Weight,
}

/// Nodes are in topological order; the first is the start.
#[derive(Clone, Debug)]
pub struct Weighted {
    pub origins: Vec<NodeId>,
    /// Sorted by source, then by edge.
    pub links: Vec<Link>,
    first_link: Vec<u32>,
    /// The heaviest way from each node to the end.
    pub remaining: Vec<Weight>,
    pub end: NodeId,
}

impl Weighted {
    /// Drops the links that do not lead to `end`.
    pub fn new(origins: Vec<NodeId>, mut links: Vec<Link>, end: NodeId) -> Self {
        links.sort_unstable_by_key(|link| (link.from, link.edge, link.to, -link.weight));
        links.dedup_by_key(|link| (link.from, link.edge, link.to));
        let mut remaining: Vec<Weight> =
            origins.iter().map(|&origin| if origin == end { 0 } else { NO_PATH }).collect();
        for link in links.iter().rev() {
            let through = plus(link.weight, remaining[link.to as usize]);
            remaining[link.from as usize] = remaining[link.from as usize].max(through);
        }
        links.retain(|link| remaining[link.to as usize] != NO_PATH);
        let mut first_link = vec![0; origins.len() + 1];
        for link in &links {
            first_link[link.from as usize + 1] += 1;
        }
        for node in 0..origins.len() {
            first_link[node + 1] += first_link[node];
        }
        Self { origins, links, first_link, remaining, end }
    }

    /// A graph with no path.
    pub fn empty() -> Self {
        Self::new(vec![NodeId::START], Vec::new(), NodeId(u32::MAX))
    }

    /// The paths of all these graphs, which lie over one dag.
    pub fn union(mut graphs: Vec<Self>) -> Option<Self> {
        let first = graphs.pop()?;
        if graphs.is_empty() {
            return Some(first);
        }
        let Self { mut origins, mut links, end, .. } = first;
        for graph in graphs {
            let offset = origins.len() as u32 - 1;
            let moved = |node| if node == 0 { 0 } else { node + offset };
            links.extend(graph.links.iter().map(|link| Link {
                from: moved(link.from),
                to: moved(link.to),
                ..*link
            }));
            origins.extend(&graph.origins[1..]);
        }
        Some(Self::new(origins, links, end))
    }

    pub fn len(&self) -> usize {
        self.origins.len()
    }

    pub fn heaviest(&self) -> Weight {
        self.remaining[0]
    }

    /// The paths through only the edges that are `taken`.
    pub fn among(&self, mut taken: impl FnMut(EdgeId) -> bool) -> Self {
        let links = self.links.iter().copied().filter(|link| taken(link.edge)).collect();
        Self::new(self.origins.clone(), links, self.end)
    }

    pub fn heaviest_path(&self) -> Vec<EdgeId> {
        let next = |node| self.leaving(node).iter().find(|link| self.slack(link) == 0);
        std::iter::successors(next(0), |link| next(link.to)).map(|link| link.edge).collect()
    }

    pub fn leaving(&self, node: u32) -> &[Link] {
        &self.links
            [self.first_link[node as usize] as usize..self.first_link[node as usize + 1] as usize]
    }

    /// How much taking `link` gives up, against the heaviest way on from its source.
    pub fn slack(&self, link: &Link) -> Weight {
        self.remaining[link.from as usize] - plus(link.weight, self.remaining[link.to as usize])
    }

    /// The heaviest path among the edges that are `taken`.
    pub fn along(&self, mut taken: impl FnMut(EdgeId) -> bool) -> Weight {
        let mut so_far = vec![NO_PATH; self.len()];
        so_far[0] = 0;
        let mut heaviest = NO_PATH;
        for node in 0..self.len() {
            let here = so_far[node];
            if self.origins[node] == self.end {
                heaviest = heaviest.max(here);
            }
            for link in self.leaving(node as u32) {
                if here != NO_PATH && taken(link.edge) {
                    so_far[link.to as usize] =
                        so_far[link.to as usize].max(plus(here, link.weight));
                }
            }
        }
        heaviest
    }
}
