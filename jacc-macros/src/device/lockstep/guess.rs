//! Values that are even but near the end of a row, such as `(i + 1) % n`, `i.min(last)` and `i > 0`.
//!
//! They are taken to be even, which keeps loads whole and branches unmasked, and each is checked as
//! it is computed. Where a check fails, those iterations run singly.

use super::divergence::{Divergence, Spread};
use super::flow::Writer;
use super::ir::{Instruction, Iteration, Operand, Operation, Type};

/// A smaller literal divisor or mask comes round too often.
const LEAST_PERIOD: i64 = 255;
/// With this, the steps across all the lanes fit in 32 bits.
const MAX_STEP: i64 = 1 << 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Guessing {
    Nothing,
    Indices,
    /// Also that the lanes agree on each test that chooses a branch or an address. That depends on
    /// the data, so it is for a body that would gain nothing with masks.
    Branches,
}

/// How far apart the lanes' results are likely to be.
pub fn step(iteration: &Iteration, divergence: &Divergence, value: usize) -> Option<i64> {
    match divergence.guessing {
        Guessing::Nothing => return None,
        Guessing::Branches if steers(iteration, value) => return Some(0),
        _ => {}
    }
    let it = &iteration.values[value];
    let even = |operand| match divergence.spread(operand) {
        Spread::Even(step) if matches!(iteration.type_of(operand), Type::Integer(1 | 32 | 64)) => {
            Some(step)
        }
        _ => None,
    };
    let steps: Vec<_> = it.operands.iter().map(even).collect::<Option<_>>()?;
    let literal = it.operands.get(1).and_then(Operand::integer);
    let is_long = literal.is_none_or(|it| it >= LEAST_PERIOD);
    let step = match (&it.operation, &steps[..]) {
        (Operation::Compare(_), [_, 0] | [0, _]) => 0,
        (Operation::Select, &([0, step, 0] | [0, 0, step])) => step,
        (Operation::Cast("zext" | "sext"), &[step]) if it.ty == Type::WORD => step,
        (Operation::Arithmetic("urem" | "srem"), &[step @ 1..MAX_STEP, 0]) if is_long => step,
        (Operation::Arithmetic("udiv" | "sdiv"), [1..MAX_STEP, 0]) if is_long => 0,
        (Operation::Arithmetic("and"), &([step, 0] | [0, step])) if is_long => step,
        (Operation::Arithmetic("ashr"), &[step, 0]) if literal == Some(32) && step as i32 == 0 => {
            step >> 32
        }
        (Operation::Intrinsic { name, .. }, &([step, 0] | [0, step]))
            if matches!(&**name, "umin" | "umax" | "smin" | "smax") =>
        {
            step
        }
        (Operation::Intrinsic { name, .. }, &[step, 0]) if name == "usub.sat" => step,
        _ => return None,
    };
    Some(step)
}

/// Whether a value is computed as a test for a branch, or for a choice of indices or addresses.
fn steers(iteration: &Iteration, value: usize) -> bool {
    let is_it = |operand: &Operand| matches!(*operand, Operand::Value(it) if it == value);
    let chooses = |it: &Instruction| {
        it.operation == Operation::Select
            && matches!(it.ty, Type::WORD | Type::Pointer)
            && is_it(&it.operands[0])
    };
    let own = &iteration.values[value];
    (!own.is_phi() && own.address().is_none() && !own.divides_integers())
        && (iteration.values.iter().any(chooses)
            || iteration.blocks.iter().flat_map(|it| &it.condition).any(is_it))
}

impl Writer<'_> {
    /// Defines `%v{value}` for lane 0, and gives up unless the others are as guessed.
    pub fn guess(&mut self, value: usize) {
        let instruction = &self.iteration.values[value];
        let holds = match instruction.divides_integers() {
            true => self.divide(value, instruction),
            false => {
                let (ty, all) = (instruction.ty, self.vector_type(instruction.ty));
                let actual = self.compute(instruction, true, &all);
                let actual = self.emit(actual);
                let is_even = |it| matches!(self.divergence.spread(it), Spread::Even(_));
                let own = match instruction.operands.iter().all(is_even) {
                    true => self.compute(instruction, false, &ty.to_string()),
                    false => format!("extractelement {all} {actual}, i32 0"),
                };
                // Lane 0 may be idle.
                let own = self.emit(own);
                self.line(format!("%v{value} = freeze {ty} {own}"));
                let guessed = self.vector(&Operand::Value(value));
                let same = self.emit(format!("icmp eq {all} {actual}, {guessed}"));
                self.all_running(&same)
            }
        };
        let holds = self.emit(format!("freeze i1 {holds}"));
        self.give_up_unless(&holds);
    }

    /// One division serves if all the dividends lie between the same two multiples of the divisor.
    fn divide(
        &mut self,
        value: usize,
        Instruction { operation, ty, operands, .. }: &Instruction,
    ) -> String {
        let Spread::Even(step) = self.divergence.spread(&operands[0]) else {
            unreachable!("it is guessed")
        };
        let [first, divisor] = [0, 1].map(|it| self.kept(&operands[it]));
        let span = step * (self.lanes as i64 - 1);
        let name = if matches!(operation, Operation::Arithmetic("udiv" | "sdiv")) {
            "udiv"
        } else {
            "urem"
        };
        self.line(format!("%v{value} = {name} {ty} {first}, {divisor}"));
        let remainder = self.emit(format!("urem {ty} {first}, {divisor}"));
        let room = self.emit(format!("sub {ty} {divisor}, {remainder}"));
        let has_room = self.emit(format!("icmp ugt {ty} {room}, {span}"));
        // Where no sign bit is set, nothing has wrapped, and a signed division is the same.
        let last = self.emit(format!("add {ty} {first}, {span}"));
        let bits = self.emit(format!("or {ty} {first}, {last}"));
        let bits = self.emit(format!("or {ty} {bits}, {divisor}"));
        let is_small = self.emit(format!("icmp sge {ty} {bits}, 0"));
        self.emit(format!("and i1 {has_room}, {is_small}"))
    }
}
