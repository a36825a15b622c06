//! Chooses the number of lanes, and estimates what they gain. Costs are roughly micro-operations.

use std::ops::RangeInclusive;

use super::divergence::{Divergence, Spread};
use super::guess::Guessing;
use super::ir::{Instruction, Iteration, Operand, Operation, Type};

/// The estimate is rough, so it must be at least this.
const LEAST_GAIN: f64 = 2.0;
/// The local variables of all the lanes stay in the first cache.
const MAX_STACK_BYTES: u64 = 16 * 1024;
const REGISTER_BITS: usize = 256;
/// Half of the registers, for what a loop carries from one pass to the next.
const CARRYING_REGISTERS: usize = 8;
/// How many passes a loop is taken to make.
const PASSES: f64 = 16.0;
const ISSUED_PER_CYCLE: f64 = 3.0;
/// LLVM tests pairs of these for overlap at the start of each row.
const MANY_ACCESSES: usize = 8;
/// A body with so many operations on floats has chains of them that a second register overlaps.
const LONG_ARITHMETIC: usize = 40;

#[derive(Clone, Copy)]
pub struct Width {
    pub lanes: usize,
    /// The size of the values that most of the work is on.
    pub bits: u32,
    /// Whether only the first so many lanes run.
    pub is_partial: bool,
}

impl Width {
    pub const SINGLE: Width = Width { lanes: 1, bits: 32, is_partial: false };

    /// That for the end of a row.
    pub fn for_rest(self) -> Width {
        Width { lanes: REGISTER_BITS / self.bits as usize, is_partial: true, ..self }
    }
}

/// `None` unless lanes are likely to pay. A body that `calls_math` has had those calls inlined.
pub fn width(iteration: &Iteration, divergence: &Divergence, calls_math: bool) -> Option<Width> {
    (calls_math || is_beyond_rustc(iteration, divergence)).then_some(())?;
    let width = best_width(iteration, divergence);
    let own = |it: &Instruction| {
        if let Operation::Stack { bytes, .. } = it.operation { bytes } else { 0 }
    };
    let stack_bytes = iteration.values.iter().map(own).sum::<u64>() * width.lanes as u64;
    (stack_bytes <= MAX_STACK_BYTES && gain(iteration, divergence, width.lanes) >= LEAST_GAIN)
        .then_some(width)
}

/// LLVM does as well with a short, straight body of plain arithmetic on whole vectors.
fn is_beyond_rustc(iteration: &Iteration, divergence: &Divergence) -> bool {
    let varying = || iteration.instructions().filter(|&(_, value, _)| divergence.varies(value));
    let is_special = |value| divergence.guessed[value] || divergence.is_choice(value);
    !iteration.loops.is_empty()
        || divergence.masked.contains(&true)
        || (0..iteration.values.len()).any(is_special)
        || varying().filter(|(.., it)| it.address().is_some()).count() >= MANY_ACCESSES
}

/// Enough for each value to fill a register, or up to four if the work is bound by latency.
fn best_width(iteration: &Iteration, divergence: &Divergence) -> Width {
    let varying = || iteration.instructions().filter(|&(_, value, _)| divergence.varies(value));
    let floats = || varying().map(|(.., it)| it.ty).filter(|ty| ty.is_float());
    let data = || varying().map(|(.., it)| it.ty).filter(|&ty| ty != Type::Pointer);
    let widest = floats().map(Type::bits).max().or(data().map(Type::bits).max());
    let carried =
        |start: usize| varying().filter(|&(block, _, it)| block == start && it.is_phi()).count();
    // Masks take registers too, and more lanes wait longer for the last one.
    let registers_in = |it: &RangeInclusive<usize>| {
        let most = if divergence.masked[*it.start()] { 2 } else { 4 };
        1 << (CARRYING_REGISTERS / carried(*it.start()).max(1)).clamp(1, most).ilog2()
    };
    let registers = iteration.loops.iter().map(registers_in).min();
    let straight = match divergence.guessing {
        // More lanes would agree less often.
        Guessing::Branches => 1,
        _ if floats().count() >= LONG_ARITHMETIC || divergence.guessed.contains(&true) => 2,
        _ => 1,
    };
    let registers = registers.unwrap_or(straight);
    let bits = if widest.is_some_and(|it| it <= 32) { 32 } else { 64 };
    Width { lanes: registers * REGISTER_BITS / bits as usize, bits, is_partial: false }
}

/// The speed in lockstep over that of one iteration at a time, with no vectors.
fn gain(iteration: &Iteration, divergence: &Divergence, lanes: usize) -> f64 {
    let alone = |block: usize, _, instruction: &Instruction| {
        // Alone, an iteration skips the branches that it does not take.
        let share = if divergence.masked[block] && iteration.depth(block) == 0 { 0.5 } else { 1.0 };
        share * scalar_cost(instruction)
    };
    let together = |block: usize, value, it: &Instruction| match divergence.varies(value) {
        true => vector_cost(iteration, divergence, it, divergence.masked[block], lanes as f64),
        false if divergence.guessed[value] => scalar_cost(it) + 2.0 + lanes as f64 / 2.0,
        false => scalar_cost(it),
    };
    lanes as f64 * total(iteration, alone) / total(iteration, together).max(1.0)
}

/// Adds up the cost of each instruction, given its block and its value. A pass through a loop takes
/// at least as long as what it needs of the pass before.
fn total(iteration: &Iteration, cost: impl Fn(usize, usize, &Instruction) -> f64) -> f64 {
    let mut blocks = vec![0.0; iteration.blocks.len()];
    iteration.instructions().for_each(|(block, value, it)| blocks[block] += cost(block, value, it));
    let mut loops = iteration.loops.clone();
    loops.sort_by_key(|it| it.end() - it.start());
    for it in loops {
        let pass: f64 = blocks[it.clone()].iter_mut().map(std::mem::take).sum();
        blocks[*it.start()] = PASSES * pass.max(ISSUED_PER_CYCLE * recurrence(iteration, &it));
    }
    blocks.iter().sum()
}

/// The cycles of the longest chain from a phi at the start of a loop to its own next value.
fn recurrence(iteration: &Iteration, blocks: &RangeInclusive<usize>) -> f64 {
    let start = iteration.blocks[*blocks.start()].values.clone();
    let end = iteration.blocks[*blocks.end()].values.end;
    let chain = |phi: usize| {
        let mut cycles = vec![f64::NEG_INFINITY; iteration.values.len()];
        let latest = |cycles: &[f64], value: usize| {
            let operands = iteration.values[value].operands.iter();
            let ready =
                |it: &Operand| if let &Operand::Value(it) = it { Some(cycles[it]) } else { None };
            operands.filter_map(ready).fold(f64::NEG_INFINITY, f64::max)
        };
        cycles[phi] = 0.0;
        for value in
            (phi + 1..end).filter(|it| !(start.contains(it) && iteration.values[*it].is_phi()))
        {
            cycles[value] = latest(&cycles, value) + latency(&iteration.values[value]);
        }
        latest(&cycles, phi)
    };
    start.clone().filter(|&it| iteration.values[it].is_phi()).map(chain).fold(0.0, f64::max)
}

fn latency(instruction: &Instruction) -> f64 {
    match scalar_cost(instruction) {
        1.0 if instruction.ty.is_float() || instruction.address().is_some() => 3.0,
        cost if cost > 1.0 => 13.0,
        cost => cost,
    }
}

fn scalar_cost(instruction: &Instruction) -> f64 {
    match &instruction.operation {
        Operation::Phi(_) | Operation::Offset(_) | Operation::Stack { .. } => 0.0,
        Operation::Arithmetic("freeze") | Operation::Cast("trunc" | "zext" | "bitcast") => 0.0,
        Operation::Arithmetic("fdiv") => 12.0,
        Operation::Intrinsic { name, .. } if name == "sqrt" => 20.0,
        _ if instruction.divides_integers() => 12.0,
        _ => 1.0,
    }
}

fn vector_cost(
    iteration: &Iteration,
    divergence: &Divergence,
    instruction: &Instruction,
    is_masked: bool,
    lanes: f64,
) -> f64 {
    let Instruction { operation, ty, operands, .. } = instruction;
    let types = || operands.iter().map(|it| iteration.type_of(it)).chain([*ty]);
    let registers = |bits: u32| (lanes * f64::from(bits) / REGISTER_BITS as f64).max(1.0);
    let whole = registers(types().map(Type::bits).max().unwrap_or(64));
    if let Some(address) = instruction.address() {
        let is_load = matches!(operation, Operation::Load { .. });
        return match (divergence.spread(address), is_masked) {
            (Spread::Even(step), false) if ty.is_packed_at(step) => registers(ty.bits()),
            (Spread::Even(step), true) if ty.is_maskable_at(step) => 3.0 * registers(ty.bits()),
            (Spread::Either { step, .. }, _) if is_load && ty.is_maskable_at(step) => {
                5.0 * registers(ty.bits())
            }
            (Spread::Even(_), false) => 2.0 * lanes,
            _ => 3.5 * lanes,
        };
    }
    // AVX2 has no instruction for these.
    let converts_words = types().any(|it| it == Type::WORD) && types().any(Type::is_float);
    match operation {
        _ if instruction.divides_integers() => lanes * (3.0 + scalar_cost(instruction)),
        Operation::Cast("bitcast") | Operation::Arithmetic("freeze") => 0.0,
        Operation::Intrinsic { name, .. } if name.starts_with("fpto") => 6.0 * lanes,
        Operation::Cast(_) if converts_words => 2.0 * lanes,
        Operation::Arithmetic("mul") | Operation::Offset(_) if ty.bits() == 64 => 4.0 * whole,
        Operation::Phi(_) if !is_masked => 0.0,
        _ => whole * scalar_cost(instruction).max(1.0),
    }
}
