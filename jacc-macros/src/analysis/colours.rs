//! Finds the sweeps in which only a condition or a step keeps neighbours apart, as red and black.
//!
//! The launch can judge neither, and would run such a loop in order. An inspector can tell.

use super::facts::{Access, Facts, Form, Scalars};
use super::ir::{Condition, Effect, Index, Operation, Role};
use super::polynomial::Polynomial;

/// The writes that pick some elements only, and have another use one outermost step away.
pub fn coloured_writes(facts: &Facts, scalars: &Scalars) -> Vec<usize> {
    let is_coloured = |&number: &usize| {
        let write = &facts.accesses[number];
        write.effect != Effect::Read
            && write.form != Form::Slice
            && write.is_use()
            && scalars.role(&facts.arrays[write.array]) == Role::Divided
            && !facts.is_scattered(write.array)
            && picks(write)
            && facts.uses_of(write.array).any(|other| are_neighbours(write, other))
    };
    (0..facts.accesses.len()).filter(is_coloured).collect()
}

/// Whether the launch cannot tell which elements it leaves out.
fn picks(write: &Access) -> bool {
    let (index, mut guard) = (write.flattened(), write.guard.iter());
    let is_staggered = |node: &&Index| matches!(node, Index::Binary(Operation::Between, start, _) if !start.is_exact());
    index.nodes().iter().any(is_staggered)
        || guard.any(|it| !matches!(it, Condition::ForEach(..)) && !it.is_exact())
}

fn are_neighbours(write: &Access, other: &Access) -> bool {
    let [write, other] = [write, other].map(|access| {
        Polynomial::of(&at_start(&access.flattened())).filter(|_| !access.separate_field)
    });
    write.zip(other).is_some_and(|(write, other)| {
        let step = write.slope(0);
        let is_at =
            |distance| write.clone().plus_multiple(&step, distance).as_ref() == Some(&other);
        step.literal() != Some(0) && (is_at(-1) || is_at(1))
    })
}

/// The index with the first value in place of each run of them.
fn at_start(index: &Index) -> Index {
    match index {
        Index::Binary(Operation::Between, start, _) => at_start(start),
        Index::Binary(operation, a, b) => Index::binary(*operation, at_start(a), at_start(b)),
        Index::Cast(inner, ty) => at_start(inner).cast(ty),
        _ => index.clone(),
    }
}
