//! Gives kernels the atomic operations that Rust cannot spell.

use super::llvm::{Session, Value};

const FLOAT_ADDITIONS: [&str; 2] =
    ["jacc_kernels::marker::atomic_add_f32", "jacc_kernels::marker::atomic_add_f64"];

/// Turns the markers for float additions, which Rust's atomics lack, into instructions.
pub fn replace_markers(session: &Session, thread: Value) {
    let is_marker = |callee: Value| FLOAT_ADDITIONS.contains(&&*callee.path());
    for call in
        thread.instructions().into_iter().filter(|call| call.callee().is_some_and(is_marker))
    {
        let arguments = call.operands();
        call.replace_with(session.before(call).atomic_float_add(arguments[0], arguments[1]));
        call.erase();
    }
}
