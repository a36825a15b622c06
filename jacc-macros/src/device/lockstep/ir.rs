//! One iteration of a loop, as a function of scalars. It is the part of LLVM's IR that can be widened.

use std::fmt;
use std::ops::RangeInclusive;

use crate::device::llvm::Value;

/// The positions of the point form's parameters, after the kernel's own.
pub const RESULTS: usize = 1;
pub const FIRST_VARIABLE: usize = 2;

pub struct Iteration {
    /// The parameters, and then the instructions of each block.
    pub values: Vec<Instruction>,
    /// Each comes after those that lead to it, but for the edges back to the start of a loop. The
    /// first is the entry, and only the last returns.
    pub blocks: Vec<Block>,
    /// The blocks of each. Only its last leads back to its first, and only a phi takes a value out.
    pub loops: Vec<RangeInclusive<usize>>,
}

pub struct Block {
    pub values: std::ops::Range<usize>,
    /// The iteration panics at the end of the block if this has this value.
    pub fails_if: Option<(Operand, bool)>,
    /// With two successors, it chooses the first if it is true.
    pub condition: Option<Operand>,
    pub successors: Vec<usize>,
}

pub struct Instruction {
    pub operation: Operation,
    /// For a store, that of what it stores.
    pub ty: Type,
    pub operands: Vec<Operand>,
    pub source: Value,
}

#[derive(PartialEq)]
pub enum Operation {
    Parameter(usize),
    /// The block that each operand comes from.
    Phi(Vec<usize>),
    /// An operation on operands of the result's type, by LLVM's name.
    Arithmetic(&'static str),
    Cast(&'static str),
    Compare(&'static str),
    Select,
    /// Adds so many bytes to a pointer, times an index.
    Offset(i64),
    Stack {
        bytes: u64,
        align: u32,
    },
    /// It is invariant if it is known to be from an array that the loop never writes.
    Load {
        align: u32,
        is_invariant: bool,
    },
    /// Its operands are the value and the address.
    Store {
        align: u32,
    },
    /// It works on each element of its first `widened` operands.
    Intrinsic {
        name: String,
        widened: usize,
        ignores_zero_signs: bool,
    },
}

#[derive(Clone)]
pub enum Operand {
    Value(usize),
    Constant { ty: Type, text: String, integer: Option<i64> },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Integer(u32),
    F32,
    F64,
    Pointer,
}

impl Iteration {
    pub fn type_of(&self, operand: &Operand) -> Type {
        match operand {
            Operand::Value(value) => self.values[*value].ty,
            Operand::Constant { ty, .. } => *ty,
        }
    }

    /// Each instruction, with the numbers of its block and its value.
    pub fn instructions(&self) -> impl Iterator<Item = (usize, usize, &Instruction)> {
        self.blocks.iter().enumerate().flat_map(move |(number, block)| {
            block.values.clone().map(move |value| (number, value, &self.values[value]))
        })
    }

    /// The last block of the loop that starts with `block`.
    pub fn loop_from(&self, block: usize) -> Option<usize> {
        self.loops.iter().find(|it| *it.start() == block).map(|it| *it.end())
    }

    /// How many loops a block is in.
    pub fn depth(&self, block: usize) -> usize {
        self.loops.iter().filter(|it| it.contains(&block)).count()
    }

    /// Whether it can be run again after any of its panics, to the same effect.
    pub fn fails_cleanly(&self) -> bool {
        let last = self.blocks.iter().rposition(|block| block.fails_if.is_some());
        last.is_none_or(|last| {
            let around = self.loops.iter().filter(|it| it.contains(&last));
            let reach = around.map(|it| *it.end()).max().unwrap_or(last);
            self.blocks[reach].values.end <= self.first_lasting_store()
        })
    }

    /// The first value that may change what the iteration reads, were it run again.
    pub fn first_lasting_store(&self) -> usize {
        let memory = |it: &Instruction| self.lasting_memory(it.address()?);
        let is_read =
            |it: &&Instruction| matches!(it.operation, Operation::Load { is_invariant: false, .. });
        let read: Vec<_> = self.values.iter().filter(is_read).filter_map(memory).collect();
        let may_overlap = |a, b| a == b || a == Memory::Unknown || b == Memory::Unknown;
        let is_lasting = |it: &Instruction| {
            matches!(it.operation, Operation::Store { .. })
                && memory(it).is_some_and(|own| read.iter().any(|&it| may_overlap(own, it)))
        };
        self.values.iter().position(is_lasting).unwrap_or(self.values.len())
    }

    /// `None` for the stack, a constant or the kernel's parameters.
    fn lasting_memory(&self, address: &Operand) -> Option<Memory> {
        let &Operand::Value(value) = address else { return None };
        let Instruction { operation, operands, .. } = &self.values[value];
        match (operation, &operands[..]) {
            (Operation::Offset(_), [base, _]) => self.lasting_memory(base),
            (Operation::Select, [_, a, b]) if self.lasting_memory(a) == self.lasting_memory(b) => {
                self.lasting_memory(a)
            }
            (Operation::Parameter(RESULTS), _) => Some(Memory::Results),
            (Operation::Parameter(_) | Operation::Stack { .. }, _) => None,
            (Operation::Load { .. }, [from]) if self.is_in_parameters(from) => Some(Memory::Arrays),
            _ => Some(Memory::Unknown),
        }
    }

    fn is_in_parameters(&self, address: &Operand) -> bool {
        let &Operand::Value(value) = address else { return false };
        match &self.values[value] {
            Instruction { operation: Operation::Offset(_), operands, .. } => {
                self.is_in_parameters(&operands[0])
            }
            Instruction { operation, .. } => *operation == Operation::Parameter(0),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Memory {
    Arrays,
    Results,
    Unknown,
}

impl Instruction {
    /// That of a load or a store.
    pub fn address(&self) -> Option<&Operand> {
        let is_access = matches!(self.operation, Operation::Load { .. } | Operation::Store { .. });
        self.operands.last().filter(|_| is_access)
    }

    pub fn is_phi(&self) -> bool {
        matches!(self.operation, Operation::Phi(_))
    }

    /// Whether it traps for some divisors.
    pub fn divides_integers(&self) -> bool {
        matches!(self.operation, Operation::Arithmetic("udiv" | "sdiv" | "urem" | "srem"))
    }
}

impl Operand {
    pub fn integer(&self) -> Option<i64> {
        if let Operand::Constant { integer, .. } = self { *integer } else { None }
    }
}

impl Type {
    pub const BOOL: Type = Type::Integer(1);
    pub const WORD: Type = Type::Integer(64);

    pub fn bits(self) -> u32 {
        match self {
            Type::Integer(bits) => bits,
            Type::F32 => 32,
            Type::F64 | Type::Pointer => 64,
        }
    }

    /// Whether values so many bytes apart lie as they do in a vector.
    pub fn is_packed_at(self, step: i64) -> bool {
        self.bits().is_power_of_two() && step.checked_mul(8) == Some(self.bits().into())
    }

    /// Whether AVX2 can also load and store only some of them.
    pub fn is_maskable_at(self, step: i64) -> bool {
        self.is_packed_at(step) && matches!(step, 4 | 8)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Type::F32 | Type::F64)
    }

    /// The number that this type holds for `value`, taken as signed.
    pub fn wrap(self, value: i64) -> i64 {
        let unused = 64u32.saturating_sub(self.bits());
        value << unused >> unused
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Integer(bits) => write!(f, "i{bits}"),
            Type::F32 => f.write_str("float"),
            Type::F64 => f.write_str("double"),
            Type::Pointer => f.write_str("ptr"),
        }
    }
}
