//! Turns a short `if` with no effects into a selection, which needs no masks and can be
//! [either](super::divergence::Spread::Either) of two addresses.

use super::ir::{Instruction, Iteration, Operation};

/// Both arms are run, so each has at most so many instructions.
const SHORT_ARM: usize = 6;

/// The blocks stay, and come to follow each other.
pub fn short_branches(iteration: &mut Iteration) {
    for fork in 0..iteration.blocks.len() {
        let Some((join, first_way)) = join_after(iteration, fork) else { continue };
        let test = iteration.blocks[fork].condition.take().expect("it has two ways");
        (fork..join).for_each(|block| iteration.blocks[block].successors = vec![block + 1]);
        for value in iteration.blocks[join].values.clone() {
            let Instruction { operation, operands, .. } = &mut iteration.values[value];
            let Operation::Phi(sources) = operation else { break };
            if sources[0] != first_way {
                operands.reverse();
            }
            operands.insert(0, test.clone());
            *operation = Operation::Select;
        }
    }
}

/// Where the ways out of `fork` meet, if each has at most one short block, and no other way leads
/// there. With it, the block from which the first way arrives.
fn join_after(iteration: &Iteration, fork: usize) -> Option<(usize, usize)> {
    let blocks = &iteration.blocks;
    let [first, second] = blocks[fork].successors[..] else { return None };
    let ways_into = |block| blocks.iter().filter(|it| it.successors.contains(&block)).count();
    let is_harmless =
        |it: &Instruction| !it.is_phi() && it.address().is_none() && !it.divides_integers();
    let is_arm = |arm: usize, join: usize| {
        let values = &iteration.values[blocks[arm].values.clone()];
        (blocks[arm].successors == [join] && blocks[arm].fails_if.is_none() && ways_into(arm) == 1)
            && (values.len() <= SHORT_ARM && values.iter().all(is_harmless))
    };
    let fits = |&join: &usize| {
        (first.min(second), first.max(second)) == (fork + 1, fork + 2)
            && join < blocks.len()
            && iteration.loops.iter().all(|it| it.contains(&fork) == it.contains(&join))
            && (fork + 1..join).all(|arm| is_arm(arm, join))
            && ways_into(join) == 2
    };
    let join = (fork + 2..=fork + 3).find(fits)?;
    Some((join, if first == join { fork } else { first }))
}
