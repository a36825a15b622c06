//! Finds the dependences that are plain from the source. The launch looks for all others.

use std::collections::HashMap;

use super::facts::Access;
use super::ir::{Bounds, Condition, Effect, Index};
use super::polynomial::Polynomial;
use super::triangle::at_the_diagonal;

/// A loop whose trip count is unknown is taken to be longer than this.
const SURE_DISTANCE: i128 = 2;
/// Longer distances are left to the launch.
const FARTHEST_DISTANCE: i128 = 16;

pub enum Dependence<'a> {
    /// Every iteration writes the same element.
    Shared(&'a Access),
    /// This access meets another iteration's write.
    Carried(&'a Access),
}

/// A dependence between the iterations of the loop at `depth`.
pub fn certain<'a>(
    accesses: impl Iterator<Item = &'a Access>,
    depth: usize,
    bounds: &Bounds,
) -> Option<Dependence<'a>> {
    let farthest =
        bounds.literal_count().map_or(SURE_DISTANCE, |count| FARTHEST_DISTANCE.min(count - 1));
    let unconditional = |access: &&Access| {
        access.depth() > depth
            && access.is_use()
            && !access.separate_field
            && access.guard.iter().all(|condition| matches!(condition, Condition::ForEach(..)))
    };
    let candidates = accesses.filter(unconditional).filter(|_| farthest > 0);
    let candidates: Vec<_> = candidates
        .filter_map(|access| Some((access, Polynomial::of(&access.flattened())?)))
        .collect();
    let mut by_index: HashMap<_, Vec<&Access>> = HashMap::new();
    for (access, index) in &candidates {
        by_index.entry((access.array, index.clone())).or_default().push(access);
    }
    let mut diagonals = HashMap::new();
    for (access, _) in candidates.iter().filter(|_| farthest >= SURE_DISTANCE) {
        diagonals.extend(at_the_diagonal(access, depth).map(|it| ((access.array, it), *access)));
    }
    let mut writes = candidates.iter().filter(|(access, _)| access.effect != Effect::Read);
    writes.find_map(|(write, written)| {
        let mut inner_bounds = write.guard.iter().flat_map(Condition::nodes);
        let moves = |index: &Index| index.variables().any(|used| used == depth);
        if !moves(&write.flattened()) && !inner_bounds.any(moves) {
            return Some(Dependence::Shared(write));
        }
        let step = written.slope(depth);
        let distances = (1..=farthest)
            .flat_map(|distance| [-distance, distance])
            .filter(|_| step.literal() != Some(0));
        let neighbours =
            distances.filter_map(|distance| written.clone().plus_multiple(&step, distance));
        let diagonal = neighbours.clone().find_map(|index| diagonals.get(&(write.array, index)));
        let mut others =
            neighbours.filter_map(|index| by_index.get(&(write.array, index))).flatten();
        // Sibling inner loops share a depth, but not their ranges.
        let same_loops = |other: &&&Access| {
            write.guard == other.guard || other.flattened().variables().all(|used| used <= depth)
        };
        others.find(same_loops).or(diagonal).map(|other| Dependence::Carried(other))
    })
}
