//! Turns each panic into a record of the failure and a return. A trap would kill the CUDA context.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::constants;
use super::llvm::{Module, Opcode, Session, Value};
use super::messages::{self, Piece};

/// The skeleton's function that records a failure, from its id and [`VALUES`] words.
pub const RECORD: &str = "jacc.fail";
/// As in `jacc_rt`'s `FailureRecord`.
pub const VALUES: usize = 7;
pub const OUT_OF_BOUNDS: &str = "jacc_kernels::marker::out_of_bounds";

/// A panic that a kernel can raise.
#[derive(Clone, PartialEq)]
pub struct Failure {
    /// What the record holds after it. It is a hash, since kernels share functions.
    pub id: u64,
    pub message: Vec<Piece>,
    /// `file:line:column`, or empty.
    pub location: String,
    /// Whether it is the bounds check of an access that the launch analyses.
    pub analysed: bool,
}

/// Whether the function is one of the standard library's ways to panic.
pub fn is_panic(function: Value) -> bool {
    if !function.is_function() || !function.has_attribute("noreturn") {
        return false;
    }
    let path = function.path();
    let start = path.trim_start_matches('<');
    let standard =
        ["core::", "std::panicking::", "std::rt::"].iter().any(|prefix| start.starts_with(prefix));
    // These only pass on a call or a value, and say more once they are inlined.
    let wrapper = ["core::ops::function::", "core::hint::", "core::panicking::panic_display"];
    let wrapper = wrapper.iter().any(|prefix| start.starts_with(prefix));
    (standard && !wrapper) || path == OUT_OF_BOUNDS || path == "llvm.trap"
}

/// Rewrites the panics in `function`, into which everything has been inlined.
pub fn rewrite(session: &Session, module: Module, function: Value, failures: &mut Vec<Failure>) {
    let calls = function
        .instructions()
        .into_iter()
        .filter_map(|call| Some((call, call.callee().filter(|&callee| is_panic(callee))?)));
    for (call, callee) in calls.collect::<Vec<_>>() {
        let Some(end) = call.next().filter(|next| next.opcode() == Some(Opcode::Unreachable))
        else {
            continue;
        };
        let mut arguments = call.operands();
        arguments.pop();
        let (message, mut values) = messages::of_call(session, call, &callee.path(), &arguments);
        let location =
            arguments.last().and_then(|&last| constants::location(last)).unwrap_or_default();
        let analysed = callee.path() == OUT_OF_BOUNDS;
        let text = quote::quote!(#(#message)* #location #analysed).to_string();
        let id = BuildHasherDefault::<DefaultHasher>::new().hash_one(text) | 1;
        crate::syntax::position_or_push(failures, Failure { id, message, location, analysed });
        values.resize(VALUES, session.word(0));
        values.insert(0, session.word(id));
        let cursor = session.before(call);
        cursor.call(module, RECORD, None, &values);
        cursor.return_void();
        call.erase();
        end.erase();
    }
}
