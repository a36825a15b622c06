//! Gives bodies to the operations that NVPTX lacks.

use super::llvm::{Module, Opcode, Session, TypeKind, Value};

const MODULE: &str = "jacc_kernels::math::";
const PREFIX: &str = "jacc.math.";

/// A module with bodies for some x86 intrinsics.
pub const SSE: &str = include_str!("sse.ll");

/// The C functions that `jacc_kernels::math` has, for `f64`. Those for `f32` end in `f`.
const FUNCTIONS: [&str; 24] = [
    "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "asinh", "acosh",
    "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "pow", "powi", "cbrt", "hypot",
    "fmod",
];
/// The C functions that are one instruction.
const INSTRUCTIONS: [&str; 3] = ["fma", "sqrt", "rint"];

/// Renames a function of `jacc_kernels::math` so that [`redirect`] finds it. Returns whether it is one.
pub fn expose(symbol: Value) -> bool {
    let path = if symbol.name().contains("4math") { symbol.path() } else { String::new() };
    let function = path.strip_prefix(MODULE).filter(|name| !name.contains(':'));
    function.inspect(|name| symbol.rename(&format!("{PREFIX}{name}"))).is_some()
}

/// What C would call a declared function or a scalar intrinsic.
pub fn c_name(function: Value) -> Option<String> {
    match function.name().split('.').collect::<Vec<_>>()[..] {
        ["llvm", base, "f32", ..] => Some(format!("{base}f")),
        ["llvm", base, "f64", ..] | [base] => Some(base.to_owned()),
        _ => None,
    }
}

/// What stands for a C function or an intrinsic on the GPU.
fn replacement(function: Value) -> Option<String> {
    let in_sse = function.name().strip_prefix("llvm.x86.").map(|name| format!("jacc.x86.{name}"));
    if let Some(name) = in_sse {
        return SSE.contains(&format!("@{name}(")).then_some(name);
    }
    let name = c_name(function)?;
    let (base, single) = name.strip_suffix('f').map_or((&*name, false), |base| (base, true));
    if INSTRUCTIONS.contains(&base) && !function.name().starts_with("llvm.") {
        return Some(format!("llvm.{base}.{}", if single { "f32" } else { "f64" }));
    }
    FUNCTIONS.contains(&base).then(|| format!("{PREFIX}{name}"))
}

/// Whether [`redirect`] has something for this declaration.
pub fn is_provided(function: Value) -> bool {
    replacement(function).is_some()
}

/// Whether the instruction calls a function whose body here may differ from the host's in the last places.
pub fn is_approximate(instruction: Value) -> bool {
    let name = instruction.callee().and_then(replacement).unwrap_or_default();
    name.strip_prefix(PREFIX).is_some_and(|name| !name.starts_with("fmod"))
}

/// Sends calls of C's math functions and LLVM's to their bodies, which are still to be linked.
pub fn redirect(module: Module) {
    for function in module.functions().into_iter().filter(|function| function.is_declaration()) {
        if let Some(name) = replacement(function) {
            function.replace_with(module.declare(&name, function.value_type()));
        }
    }
}

/// Turns the instructions that would need a library into calls of C's functions.
pub fn make_calls_explicit(session: &Session, module: Module, function: Value) {
    const WIDE: TypeKind = TypeKind::Integer(128);
    for instruction in function.instructions() {
        let mut operands = instruction.operands();
        let (Some(from), to) =
            (operands.first().map(|first| first.ty().kind()), instruction.ty().kind())
        else {
            continue;
        };
        let precision = if from == TypeKind::F32 || to == TypeKind::F32 { "sf" } else { "df" };
        let callee = instruction.callee().map(Value::name).unwrap_or_default();
        let name = match instruction.opcode() {
            Some(Opcode::FloatRemainder) => {
                if to == TypeKind::F32 { "fmodf" } else { "fmod" }.to_owned()
            }
            Some(Opcode::IntegerToFloat { signed }) if from == WIDE => {
                format!("__float{}ti{precision}", if signed { "" } else { "un" })
            }
            // Rust's versions of these saturate, as `as` does.
            Some(Opcode::Call) if callee.starts_with("llvm.fptosi.sat.i128") => {
                format!("__fix{precision}ti")
            }
            Some(Opcode::Call) if callee.starts_with("llvm.fptoui.sat.i128") => {
                format!("__fixuns{precision}ti")
            }
            _ => continue,
        };
        operands.retain(|operand| !operand.is_function());
        instruction.replace_with(session.before(instruction).call(
            module,
            &name,
            Some(instruction.ty()),
            &operands,
        ));
        instruction.erase();
    }
}
