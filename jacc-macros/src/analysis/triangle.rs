//! Sees what an inner loop such as `for j in 0..i` touches at the end that moves with `i`.

use super::facts::Access;
use super::ir::{Bounds, Condition, Index, Operation};
use super::polynomial::Polynomial;

/// The access's index there, if it stands in such a loop within the one at `depth`.
pub fn at_the_diagonal(access: &Access, depth: usize) -> Option<Polynomial> {
    let moves = |index: &Index| index.variables().any(|used| used == depth);
    access.guard.iter().find_map(|condition| {
        let Condition::ForEach(inner, Bounds { start, end, inclusive }) = condition else {
            return None;
        };
        let value = match (moves(start), moves(end)) {
            (true, false) => start.clone(),
            (false, true) => {
                Index::binary(Operation::Sub, end.clone(), Index::Literal(i128::from(!inclusive)))
            }
            _ => return None,
        };
        let index = substituted(&access.flattened(), *inner, &value);
        index.variables().all(|used| used <= depth).then(|| Polynomial::of(&index))?
    })
}

fn substituted(index: &Index, variable: usize, value: &Index) -> Index {
    let within = |part: &Index| substituted(part, variable, value);
    match index {
        Index::Variable { depth, .. } if *depth == variable => value.clone(),
        Index::Binary(operation, left, right) => {
            Index::binary(*operation, within(left), within(right))
        }
        Index::Cast(inner, ty) => within(inner).cast(ty),
        _ => index.clone(),
    }
}
