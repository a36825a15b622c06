//! Reads a point form from LLVM. This is an allow-list: anything else leaves the loop to rustc's code.

use std::collections::HashMap;

use super::ir::{Block, Instruction, Iteration, Operand, Operation, Type};
use super::order;
use crate::device::llvm::{self, Module, Opcode, Session, TypeKind, Value};
use crate::device::panics;

/// Intrinsics that work element by element, and need no library on x86-64 with AVX2 and FMA.
const ELEMENTWISE: &str = "bitreverse bswap ceil copysign ctpop fabs floor fma fptosi.sat fptoui.sat fshl fshr \
    maximum maximumnum maxnum minimum minimumnum minnum nearbyint rint round roundeven sadd.sat scmp smax smin sqrt \
    ssub.sat trunc uadd.sat ucmp umax umin usub.sat";
/// The same, with a second operand that is a constant setting.
const WITH_SETTING: &str = "abs ctlz cttz is.fpclass";
/// These only tell the optimiser something.
const HINTS: [&str; 3] = ["llvm.assume", "llvm.lifetime.", "llvm.experimental.noalias."];

/// Where a block leads, if that is not to the function's end.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum DeadEnd {
    Unreachable,
    Panic,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Single,
    /// A block with 128-bit integers counts as a panic, which has the lanes run singly. Such is the
    /// rare one that reduces a huge angle.
    Lanes,
}

/// `function` must have no switch, and loops in LLVM's simplified and closed forms.
pub fn iteration(
    host: &Session,
    module: Module,
    function: Value,
    purpose: Purpose,
) -> Option<Iteration> {
    let all = function.blocks();
    let numbers: HashMap<_, _> = all.iter().zip(0..).map(|(&block, it)| (block, it)).collect();
    let mut targets: Vec<Vec<usize>> =
        all.iter().map(|block| block.successors().iter().map(|it| numbers[it]).collect()).collect();
    let mut dead_ends = dead_ends(&all, &targets, purpose);
    // Each return leads to one more block, which is empty.
    for (own, _) in targets.iter_mut().zip(&dead_ends).filter(|it| it.1.is_none()) {
        own.extend(own.is_empty().then_some(all.len()));
    }
    targets.push(Vec::new());
    dead_ends.push(None);
    let goes_on = |block: &usize| dead_ends[*block].is_none();
    let live = |targets: &Vec<usize>| targets.iter().copied().filter(goes_on).collect::<Vec<_>>();
    let (order, loops) = order::linearise(&targets.iter().map(live).collect::<Vec<_>>())?;
    goes_on(&0).then_some(())?;

    let mut reader = Reader { host, module, values: HashMap::new(), blocks: HashMap::new() };
    let (mut sources, mut ranges) = (function.parameters(), Vec::new());
    let parameters = sources.len();
    for (position, &block) in order.iter().enumerate() {
        let (start, block) = (sources.len(), all.get(block).copied());
        reader.blocks.extend(block.zip(Some(position)));
        let mut own = block.map(llvm::Block::instructions).unwrap_or_default();
        own.pop();
        sources.extend(own.into_iter().filter(|&it| !calls(it, &HINTS)));
        ranges.push(start..sources.len());
    }
    reader.values.extend(sources.iter().copied().zip(0..));

    let value = |(number, &source): (usize, &Value)| match number < parameters {
        true => Some(Instruction {
            operation: Operation::Parameter(number),
            ty: scalar_type(source.ty())?,
            operands: Vec::new(),
            source,
        }),
        false => reader.instruction(source),
    };
    let block = |(&block, values): (&usize, _)| {
        let position = |block: &usize| order.iter().position(|it| it == block);
        let successors = live(&targets[block]).iter().map(position).collect::<Option<_>>()?;
        let (mut condition, mut fails_if) = (None, None);
        match targets[block][..] {
            [] | [_] => {}
            [first, second] if first != second => {
                let test = reader.operand(all[block].condition()?)?;
                match [first, second].map(|it| dead_ends[it]) {
                    [None, None] => condition = Some(test),
                    [Some(DeadEnd::Panic), _] => fails_if = Some((test, true)),
                    [_, Some(DeadEnd::Panic)] => fails_if = Some((test, false)),
                    _ => {}
                }
            }
            _ => return None,
        }
        Some(Block { values, fails_if, condition, successors })
    };
    Some(Iteration {
        values: sources.iter().enumerate().map(value).collect::<Option<_>>()?,
        blocks: order.iter().zip(ranges).map(block).collect::<Option<_>>()?,
        loops,
    })
}

fn calls(instruction: Value, prefixes: &[&str]) -> bool {
    let name = instruction.callee().map(Value::name).unwrap_or_default();
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}

fn dead_ends(
    blocks: &[llvm::Block],
    targets: &[Vec<usize>],
    purpose: Purpose,
) -> Vec<Option<DeadEnd>> {
    let own = |block: &llvm::Block| {
        let of = |it: Value| match it.opcode() {
            Some(Opcode::Unreachable) => Some(DeadEnd::Unreachable),
            _ if purpose == Purpose::Lanes && it.ty().kind() == TypeKind::Integer(128) => {
                Some(DeadEnd::Panic)
            }
            _ => calls(it, &[panics::RECORD]).then_some(DeadEnd::Panic),
        };
        block.instructions().into_iter().filter_map(of).max()
    };
    let mut ends: Vec<_> = blocks.iter().map(own).collect();
    let is_new = |ends: &[Option<_>], block: usize| {
        let own = &targets[block];
        ends[block].is_none() && !own.is_empty() && own.iter().all(|&it| ends[it].is_some())
    };
    while let Some(block) = (0..blocks.len()).find(|&block| is_new(&ends, block)) {
        ends[block] = targets[block].iter().filter_map(|&it| ends[it]).max();
    }
    ends
}

fn scalar_type(ty: llvm::Type) -> Option<Type> {
    match ty.kind() {
        _ if !ty.is_scalar() => None,
        TypeKind::Integer(bits @ (..=64 | 128)) => Some(Type::Integer(bits)),
        TypeKind::F32 => Some(Type::F32),
        TypeKind::F64 => Some(Type::F64),
        TypeKind::Pointer => Some(Type::Pointer),
        _ => None,
    }
}

struct Reader<'a> {
    host: &'a Session,
    module: Module,
    values: HashMap<Value, usize>,
    blocks: HashMap<llvm::Block, usize>,
}

impl Reader<'_> {
    fn operand(&self, value: Value) -> Option<Operand> {
        if !value.is_constant() {
            return self.values.get(&value).copied().map(Operand::Value);
        }
        let ty = scalar_type(value.ty())?;
        let integer =
            (ty.bits() <= 64).then(|| Some(ty.wrap(value.as_integer()? as i64))).flatten();
        Some(Operand::Constant { ty, text: value.constant_text(), integer })
    }

    fn instruction(&self, source: Value) -> Option<Instruction> {
        let (mut operands, mut typed) = (source.operands(), source);
        let operation = match source.mnemonic()? {
            "phi" => {
                let incoming = source.incoming_blocks().into_iter().zip(operands);
                let live = incoming.filter_map(|(block, it)| Some((*self.blocks.get(&block)?, it)));
                let blocks;
                (blocks, operands) = live.unzip();
                Operation::Phi(blocks)
            }
            "load" | "store" if source.is_atomic() || source.is_volatile() => return None,
            "load" => Operation::Load {
                align: source.alignment(),
                is_invariant: self.host.is_invariant(source),
            },
            "store" => {
                typed = operands[0];
                Operation::Store { align: source.alignment() }
            }
            "alloca" => {
                (operands.pop()?.as_integer()? == 1).then_some(())?;
                let (bytes, align) =
                    (self.module.size_of(source.allocated_type()), source.alignment());
                Operation::Stack { bytes: bytes.max(1).next_multiple_of(align.into()), align }
            }
            "getelementptr" => {
                let [_, index] = operands[..] else { return None };
                (scalar_type(index.ty())? == Type::WORD).then_some(())?;
                Operation::Offset(self.module.size_of(source.indexed_type()) as i64)
            }
            "select" => Operation::Select,
            "cmp" => Operation::Compare(source.predicate()),
            "call" => intrinsic(source, operands.pop()?.name(), operands.len())?,
            // An addition keeps the distance between lanes.
            "or" if source.is_disjoint() => Operation::Arithmetic("add"),
            name if source.is_cast() => Operation::Cast(name),
            name => Operation::Arithmetic(name),
        };
        let ty = scalar_type(typed.ty())?;
        let operands = operands.into_iter().map(|it| self.operand(it)).collect::<Option<_>>()?;
        let instruction = Instruction { operation, ty, operands, source };
        // That would take a library.
        (ty.bits() <= 64 || !instruction.divides_integers()).then_some(instruction)
    }
}

fn intrinsic(call: Value, callee: String, operands: usize) -> Option<Operation> {
    let find = |list: &'static str| {
        list.split(' ').find(|name| callee.starts_with(&format!("llvm.{name}.")))
    };
    let (name, widened) =
        find(ELEMENTWISE).map(|it| (it, operands)).or(find(WITH_SETTING).map(|it| (it, 1)))?;
    let ignores_zero_signs = call.ignores_zero_signs();
    Some(Operation::Intrinsic { name: name.into(), widened, ignores_zero_signs })
}
