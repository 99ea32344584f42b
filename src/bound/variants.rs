//! Which of the ways to a node keep their own knowledge of the caches. Any choice gives a bound.
//!
//! A join gives the heavier way the misses of the lighter. So the heaviest are kept apart, and each of the
//! others goes where it costs least.

use super::dag::Context;
use super::weight::Weight;
use super::weighted::Link;
use crate::timing::Automaton;

/// The contexts that stand for `arrivals`, each with its heaviest `weight`: at most `most` of one pipeline
/// state. Each arrival's link is pointed at its own. Without `prices`, too many are all joined.
pub(super) fn settle(
    arrivals: &mut [(Link, Context)],
    weight: impl Fn(&Link) -> Weight,
    most: usize,
    prices: Option<&Automaton>,
) -> Vec<(Context, Weight)> {
    arrivals.sort_by_key(|(link, context)| (context.state, std::cmp::Reverse(weight(link))));
    let mut variants: Vec<(Context, Weight)> = Vec::new();
    for alike in arrivals.chunk_by_mut(|a, b| a.1.state == b.1.state) {
        let first = variants.len();
        for (link, context) in alike.iter_mut() {
            let (own, weight) = (&mut variants[first..], weight(link));
            let host = own.iter().position(|known| known.0 == *context).or_else(|| {
                let (model, settings) = (prices?.model(), prices?.settings(context.state));
                let costs =
                    own.iter().map(|it| it.0.caches.loss_to(&context.caches, model, settings));
                let (cost, index) = costs.zip(0..).min()?;
                (cost == 0 || own.len() >= most).then(|| {
                    own[index].0.caches = own[index].0.caches.join(&context.caches);
                    index
                })
            });
            link.to = host.map_or(variants.len(), |index| first + index) as u32;
            variants.extend(host.is_none().then(|| (context.clone(), weight)));
        }
        if variants.len() - first > most {
            for (other, _) in variants.split_off(first + 1) {
                variants[first].0.caches = variants[first].0.caches.join(&other.caches);
            }
            alike.iter_mut().for_each(|(link, _)| link.to = first as u32);
        }
    }
    variants
}
