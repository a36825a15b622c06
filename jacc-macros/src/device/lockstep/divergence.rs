//! Finds how neighbouring iterations, or *lanes*, differ: in their values, and in the blocks they run.

use std::collections::BTreeSet;

use super::guess::{self, Guessing};
use super::ir::{Instruction, Iteration, Operand, Operation, Type};

/// How a value differs from each lane to the next, among those that compute it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spread {
    /// By this much, in wrapping arithmetic. Only that of lane 0 is kept, even if lane 0 is idle.
    Even(i64),
    /// It is one of two values that are each even by `step`, as the value `test` says.
    Either {
        test: usize,
        step: i64,
    },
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
    pub guessing: Guessing,
    /// By value, whether it is only [guessed](super::guess) to be even.
    pub guessed: Vec<bool>,
}

impl Divergence {
    /// That of a single lane.
    pub fn none(iteration: &Iteration) -> Self {
        let blocks = vec![false; iteration.blocks.len()];
        let spreads = vec![Some(UNIFORM); iteration.values.len()];
        let guessed = vec![false; spreads.len()];
        Divergence {
            spreads,
            masked: blocks.clone(),
            joins: blocks,
            guessing: Guessing::Nothing,
            guessed,
        }
    }

    /// `steps` has the distance between lanes of each parameter.
    pub fn of(iteration: &Iteration, steps: &[i64], guessing: Guessing) -> Self {
        let mut it = Divergence { guessing, ..Divergence::none(iteration) };
        it.spreads.fill(None);
        it.spreads.iter_mut().zip(steps).for_each(|(it, &step)| *it = Some(Spread::Even(step)));
        let (mut forks, first_lasting_store) = (BTreeSet::new(), iteration.first_lasting_store());
        loop {
            let mut has_changed = false;
            for (block, value, instruction) in iteration.instructions() {
                let certain = it.result(block, instruction);
                let may_guess = certain == Some(Spread::Varying)
                    && value < first_lasting_store
                    && iteration.depth(block) == 0;
                let guess = may_guess.then(|| guess::step(iteration, &it, value)).flatten();
                let spread = meet(it.spreads[value], guess.map(Spread::Even).or(certain));
                it.guessed[value] = guess.is_some() && spread != Some(Spread::Varying);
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

    /// Whether it is kept as a test, and two values for lane 0.
    pub fn is_choice(&self, value: usize) -> bool {
        matches!(self.spreads[value], Some(Spread::Either { .. }))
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
        use Spread::{Either, Even, Varying};
        if let Operation::Phi(_) = it.operation {
            // The lanes in a loop are all in the same pass through it, so its start is no join.
            let start = self.joins[block].then_some(Varying);
            let spread = it.operands.iter().map(|it| self.known(it)).fold(start, meet);
            return spread.map(|it| if let Even(_) = it { it } else { Varying });
        }
        let spreads: Vec<_> = it.operands.iter().map(|it| self.spread(it)).collect();
        if let (Operation::Select, &[Varying, Even(a), Even(b)], &[Operand::Value(test), ..]) =
            (&it.operation, &spreads[..], &it.operands[..])
            && a == b
            && matches!(it.ty, Type::WORD | Type::Pointer)
        {
            return Some(Either { test, step: a });
        }
        let (mut steps, mut tests) = (Vec::new(), BTreeSet::new());
        for spread in spreads {
            match spread {
                Even(step) => steps.push(step),
                Either { test, step } => (tests.insert(test), steps.push(step)).1,
                Varying => return Some(Varying),
            }
        }
        let is_linear = matches!(
            it.operation,
            Operation::Offset(_) | Operation::Arithmetic("add" | "sub" | "mul" | "shl")
        );
        Some(match (step(it, &steps), &Vec::from_iter(tests)[..]) {
            (Some(step), []) => Even(step),
            (Some(step), &[test]) if is_linear => Either { test, step },
            _ => Varying,
        })
    }
}

/// That of an instruction's result, if it is sure to be even, given those of its operands.
fn step(it: &Instruction, steps: &[i64]) -> Option<i64> {
    let factor = it.operands.get(1).and_then(Operand::integer);
    let step = match (&it.operation, steps, factor) {
        (Operation::Stack { bytes, .. }, ..) => *bytes as i64,
        (Operation::Store { .. }, ..) => return None,
        _ if steps.iter().all(|&it| it == 0) => 0,
        _ if it.ty == Type::BOOL => return None,
        (Operation::Arithmetic("add"), &[a, b], _) => a.wrapping_add(b),
        (Operation::Arithmetic("sub"), &[a, b], _) => a.wrapping_sub(b),
        (Operation::Arithmetic("xor"), &[a, _], Some(-1)) => a.wrapping_neg(),
        (Operation::Arithmetic("mul"), &[a, _], Some(b)) => a.wrapping_mul(b),
        (Operation::Arithmetic("shl"), &[a, _], Some(b @ 0..)) if b < it.ty.bits().into() => a << b,
        (Operation::Offset(scale), &[a, b], _) => a.wrapping_add(b.wrapping_mul(*scale)),
        (Operation::Cast("trunc"), &[a], _) => a,
        (Operation::Select, &[0, a, b], _) if a == b => a,
        _ => return None,
    };
    Some(it.ty.wrap(step))
}

fn meet(a: Option<Spread>, b: Option<Spread>) -> Option<Spread> {
    if a.is_some() && b.is_some() && a != b { Some(Spread::Varying) } else { a.or(b) }
}
