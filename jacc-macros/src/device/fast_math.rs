//! Lets one kernel trade accuracy for speed, as its `fast_math` clause asks.
//!
//! This runs when the user's functions have been inlined into the kernel, so no other kernel is
//! affected, and before `jacc_kernels::math` is, whose functions rely on exact rounding.

use super::llvm::{Module, Opcode, Session, Value};
use super::math;

/// The bodies that [`relax`] calls.
pub const BODIES: &str = include_str!("fast_math.ll");

/// The C functions that have one of those bodies.
const APPROXIMATED: [&str; 10] =
    ["sinf", "cosf", "tanf", "expf", "exp2f", "logf", "log2f", "log10f", "powf", "sqrtf"];
const PREFIX: &str = "jacc.fast.";

/// Whether [`relax`] may change what the instruction gives.
pub fn may_relax(instruction: Value) -> bool {
    let name = instruction.callee().and_then(math::c_name);
    matches!(instruction.opcode(), Some(Opcode::FloatDivision | Opcode::FloatArithmetic))
        || name.is_some_and(|name| APPROXIMATED.contains(&&*name))
}

pub fn relax(session: &Session, module: Module, thread: Value) {
    let approximate = |instruction: Value, name: &str, arguments: &[Value]| {
        let (name, result) = (format!("{PREFIX}{name}"), Some(instruction.ty()));
        instruction
            .replace_with(session.before(instruction).call(module, &name, result, arguments));
        instruction.erase();
    };
    let c_name = |value: Value| math::c_name(value.callee()?);
    // Divisions go first, while square roots can still be recognised.
    for instruction in thread.instructions() {
        match (instruction.opcode(), &instruction.operands()[..]) {
            // LLVM multiplies by a constant's reciprocal, which is faster still.
            (Some(Opcode::FloatDivision), &[dividend, divisor])
                if instruction.ty().is_f32() && !divisor.is_constant() =>
            {
                match c_name(divisor).as_deref() {
                    Some("sqrtf") => {
                        approximate(instruction, "over_root", &[dividend, divisor.operands()[0]])
                    }
                    _ => approximate(instruction, "divide", &[dividend, divisor]),
                }
            }
            (Some(Opcode::FloatDivision | Opcode::FloatArithmetic), _) => {
                instruction.allow_algebra()
            }
            _ => {}
        }
    }
    for call in thread.instructions() {
        if let Some(name) = c_name(call).filter(|name| APPROXIMATED.contains(&&**name)) {
            let mut arguments = call.operands();
            arguments.pop();
            approximate(call, &name, &arguments);
        }
    }
}
