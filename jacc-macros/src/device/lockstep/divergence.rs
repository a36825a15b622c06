//! Finds how neighbouring iterations, or *lanes*, differ: in their values, and in the blocks they run.

use std::collections::BTreeSet;

use super::ir::{Instruction, Iteration, Operand, Operation, Type};

/// How a value differs from each lane to the next, among those that compute it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spread {
    /// By this much, in wrapping arithmetic. Only that of lane 0 is kept, even if lane 0 is idle.
    Even(i64),
    Varying,
}

pub const UNIFORM: Spread = Spread::Even(0);

pub struct Divergence {
    /// By value. `None` only until the analysis has come to it.
    spreads: Vec<Option<Spread>>,
    /// By block, whether some lanes may run it without the others.
    pub masked: Vec<bool>,
    /// By block, whether lanes may come to it by different ways, or at different times.
    joins: Vec<bool>,
}

impl Divergence {
    /// That of a single lane.
    pub fn none(iteration: &Iteration) -> Self {
        let blocks = vec![false; iteration.blocks.len()];
        let spreads = vec![Some(UNIFORM); iteration.values.len()];
        Divergence { spreads, masked: blocks.clone(), joins: blocks }
    }

    /// `steps` has the distance between lanes of each parameter.
    pub fn of(iteration: &Iteration, steps: &[i64]) -> Self {
        let mut it = Divergence::none(iteration);
        it.spreads.fill(None);
        it.spreads.iter_mut().zip(steps).for_each(|(it, &step)| *it = Some(Spread::Even(step)));
        let mut forks = BTreeSet::new();
        loop {
            let mut has_changed = false;
            for (block, value, instruction) in iteration.instructions() {
                let spread = meet(it.spreads[value], it.result(block, instruction));
                has_changed |= std::mem::replace(&mut it.spreads[value], spread) != spread;
            }
            for block in 0..iteration.blocks.len() {
                if it.forks(iteration, block) && forks.insert(block) {
                    it.part_at(iteration, block);
                    has_changed = true;
                }
            }
            if !has_changed {
                return it;
            }
        }
    }

    pub fn spread(&self, operand: &Operand) -> Spread {
        self.known(operand).expect("an operand comes before its use, but for a phi's")
    }

    pub fn varies(&self, value: usize) -> bool {
        self.spreads[value] == Some(Spread::Varying)
    }

    /// Whether the lanes may take different ways out of a block.
    pub fn forks(&self, iteration: &Iteration, block: usize) -> bool {
        iteration.blocks[block].condition.as_ref().is_some_and(|it| self.spread(it) != UNIFORM)
    }

    /// The block in which all lanes next meet, after one that is masked or forks.
    pub fn meeting(&self, iteration: &Iteration, block: usize) -> usize {
        let (mut seen, mut rest) = (BTreeSet::new(), iteration.blocks[block].successors.clone());
        loop {
            let next = rest.pop().expect("the last block is not masked");
            if !self.masked[next] {
                return next;
            }
            if seen.insert(next) {
                rest.extend(&iteration.blocks[next].successors);
            }
        }
    }

    fn known(&self, operand: &Operand) -> Option<Spread> {
        match operand {
            Operand::Value(value) => self.spreads[*value],
            Operand::Constant { .. } => Some(UNIFORM),
        }
    }

    /// Masks the blocks from a fork up to the first later one at which all its lanes wait.
    fn part_at(&mut self, iteration: &Iteration, fork: usize) {
        let successors = |block: usize| iteration.blocks[block].successors.iter().copied();
        let (mut passed, mut waiting) = (BTreeSet::new(), BTreeSet::from_iter(successors(fork)));
        while let Some(block) = waiting.pop_first() {
            self.joins[block] = iteration.loop_from(block).is_none();
            if waiting.is_empty() && block > fork && passed.last() < Some(&block) {
                return;
            }
            self.masked[block] = true;
            passed.insert(block);
            waiting.extend(successors(block).filter(|it| !passed.contains(it)));
        }
    }

    fn result(&self, block: usize, it: &Instruction) -> Option<Spread> {
        use Spread::{Even, Varying};
        if let Operation::Phi(_) = it.operation {
            // The lanes in a loop are all in the same pass through it, so its start is no join.
            let start = self.joins[block].then_some(Varying);
            return it.operands.iter().map(|it| self.known(it)).fold(start, meet);
        }
        let spreads: Vec<_> = it.operands.iter().map(|it| self.spread(it)).collect();
        let factor = it.operands.get(1).and_then(Operand::integer);
        let step = match (&it.operation, &spreads[..], factor) {
            (Operation::Stack { bytes, .. }, ..) => *bytes as i64,
            (Operation::Store { .. }, ..) => return Some(Varying),
            _ if spreads.iter().all(|&it| it == UNIFORM) => 0,
            _ if it.ty == Type::BOOL => return Some(Varying),
            (Operation::Arithmetic("add"), &[Even(a), Even(b)], _) => a.wrapping_add(b),
            (Operation::Arithmetic("sub"), &[Even(a), Even(b)], _) => a.wrapping_sub(b),
            (Operation::Arithmetic("xor"), &[Even(a), _], Some(-1)) => a.wrapping_neg(),
            (Operation::Arithmetic("mul"), &[Even(a), _], Some(b)) => a.wrapping_mul(b),
            (Operation::Arithmetic("shl"), &[Even(a), _], Some(b @ 0..))
                if b < it.ty.bits().into() =>
            {
                a << b
            }
            (Operation::Offset(scale), &[Even(a), Even(b)], _) => {
                a.wrapping_add(b.wrapping_mul(*scale))
            }
            (Operation::Cast("trunc"), &[Even(a)], _) => a,
            (Operation::Select, &[UNIFORM, Even(a), Even(b)], _) if a == b => a,
            _ => return Some(Varying),
        };
        Some(Even(it.ty.wrap(step)))
    }
}

fn meet(a: Option<Spread>, b: Option<Spread>) -> Option<Spread> {
    if a.is_some() && b.is_some() && a != b { Some(Spread::Varying) } else { a.or(b) }
}
