//! Decides which kernels get a *point form*, from which the runtime writes fused and specialised ones.
//! Their [lockstep form](super::lockstep) starts from it too.
//!
//! It is never launched. Its entry takes a kernel's three parameters, then the address of a thread's
//! partial results, a stage, and three loop variables. Stage 0 runs one iteration with no checks of
//! the accesses that the launch analyses. Stage 1 reduces the block's results as the kernel does.
//!
//! A loop runs without it, so nothing here is an error.

use std::collections::HashMap;

use super::kernel::Kernel;
use super::link::Linker;
use super::llvm::{Linkage, Module, Session, Value};
use super::panics::{self, Failure};
use super::{audit, pointers};

/// A longer body gains too little to repay compiling it twice.
const MAX_INSTRUCTIONS: usize = 1000;
/// This leaves out most loops of a build that checks for overflow.
const MAX_PANICS: usize = 4;
/// Larger results would not stay in registers.
const MAX_RESULT_BYTES: u64 = 96;

/// Takes the bounds checks out of the form, or gives it up. Its panics are still to be rewritten.
pub fn prepare(module: Module, kernel: &mut Kernel) {
    let Some(point) = function(module, kernel) else { return };
    let instructions = point.instructions();
    let is_short = instructions.len() <= MAX_INSTRUCTIONS;
    let (checks, others): (Vec<_>, Vec<_>) = instructions
        .into_iter()
        .filter_map(|call| Some((call, call.callee().filter(|&it| panics::is_panic(it))?)))
        .partition(|(_, callee)| callee.path() == panics::OUT_OF_BOUNDS);
    if is_short && others.len() <= MAX_PANICS && kernel.result_size <= MAX_RESULT_BYTES {
        // Each leaves an `unreachable`, which takes its branch with it.
        checks.into_iter().for_each(|(call, _)| call.erase());
    } else {
        give_up(point, kernel);
    }
}

/// Gives the form up unless it passes the kernel's own checks, and fails only as the kernel can.
pub fn check(
    session: &Session,
    linker: &Linker,
    kernel: &mut Kernel,
    failures: &HashMap<String, Vec<Failure>>,
) {
    let Some(point) = function(linker.module, kernel) else { return };
    let is_sound = failures[&point.name()].iter().all(|failure| kernel.failures.contains(failure))
        && audit::check(linker, point, &kernel.thread_path).is_ok()
        && pointers::check(session, point).is_ok();
    if !is_sound {
        give_up(point, kernel);
    }
}

/// Removes the form's optimised entry if LLVM could not lower it.
pub fn check_entry(linker: &Linker, kernel: &Kernel) {
    let entry = kernel.point_entry().and_then(|entry| linker.module.function(&entry));
    if let Some(entry) = entry.filter(|&it| audit::check(linker, it, &kernel.thread_path).is_err())
    {
        entry.delete();
    }
}

fn function(module: Module, kernel: &Kernel) -> Option<Value> {
    module.function(kernel.point.as_ref()?)
}

fn give_up(point: Value, kernel: &mut Kernel) {
    point.set_linkage(Linkage::Internal);
    kernel.point = None;
}
