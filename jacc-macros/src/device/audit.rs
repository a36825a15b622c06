//! Checks that a kernel needs nothing that a GPU lacks, and explains it to the user if it does.
//!
//! LLVM ends the process, with no location, on what it cannot lower. So this is an allow-list.

use std::collections::{HashMap, HashSet, VecDeque};

use super::link::Linker;
use super::llvm::{Opcode, Value};
use super::{math, pointers};

/// CUDA's limit for a thread's stack.
const MAX_STACK_BYTES: u64 = 512 * 1024;

/// The intrinsics that NVPTX lowers, by the first part of their names.
const INTRINSICS: &str = "abs assume bitreverse bswap ceil copysign ctlz ctpop cttz expect experimental fabs floor fma \
    fptosi fptoui fshl fshr is lifetime maximum maximumnum maxnum memcpy memmove memset minimum minimumnum minnum \
    nearbyint nvvm ptrmask rint round roundeven sadd scmp smax smin smul sqrt sshl ssub trunc uadd ucmp umax umin umul \
    ushl usub vector";

/// `origin` is the path that `function` had in the user's crate.
pub fn check(linker: &Linker, function: Value, origin: &str) -> Result<(), String> {
    let mut stack_bytes = 0;
    let mut seen = HashSet::new();
    let instructions = function.instructions();
    // Calls first: a forbidden one explains more than the constants that it is given.
    for callee in instructions.iter().filter_map(|instruction| instruction.callee()) {
        check_callee(callee)
            .map_err(|problem| format!("{problem}{}", route(linker, origin, &callee.path())))?;
    }
    for instruction in instructions {
        let mut operands = instruction.operands();
        match instruction.opcode() {
            Some(Opcode::Call) => drop(operands.pop()),
            Some(Opcode::Alloca) => {
                stack_bytes += linker.module.size_of(instruction.allocated_type())
            }
            _ => {}
        }
        operands.into_iter().try_for_each(|operand| check_constant(linker, operand, &mut seen))?;
    }
    if stack_bytes > MAX_STACK_BYTES {
        return Err(format!(
            "its local variables take {stack_bytes} bytes, and a GPU thread has {MAX_STACK_BYTES}"
        ));
    }
    Ok(())
}

fn check_callee(callee: Value) -> Result<(), String> {
    let (name, path) = (callee.name(), callee.path());
    let intrinsic = name.strip_prefix("llvm.").and_then(|name| name.split('.').next());
    let mentions = |words: &[&str]| words.iter().any(|word| path.contains(word));
    Err(if callee.is_assembly() {
        "it uses inline assembly or `black_box`".to_owned()
    } else if !callee.is_function() {
        "it calls through a function pointer or a `dyn` value. Use a `match` or a generic function"
            .to_owned()
    } else if !callee.is_declaration() {
        format!("`{path}` is recursive. Write it as a loop")
    } else if intrinsic
        .is_some_and(|intrinsic| INTRINSICS.split(' ').any(|known| known == intrinsic))
        || math::is_provided(callee)
        || pointers::is_marker(callee)
        || ["jacc.fail", "memcmp", "bcmp"].contains(&&*name)
    {
        return Ok(());
    } else if intrinsic == Some("threadlocal") {
        "it uses a thread-local variable".to_owned()
    } else if intrinsic.is_some() {
        format!("it needs the operation `{name}`, which a GPU lacks")
    } else if mentions(&["jacc_rt::", "rayon"]) {
        "it starts a parallel loop of its own, or uses a whole `acc::Array`. Call a function with no `acc` attribute, and pass it a slice".to_owned()
    } else if mentions(&["std::io::"]) {
        format!(
            "it prints, or does other input or output (`{path}`). Store the values in an array, and print that after the loop"
        )
    } else if mentions(&["__rust_", "alloc::"]) {
        "it allocates memory. Use a fixed array in place of a `Vec`, `Box` or `String`".to_owned()
    } else if mentions(&["core::fmt::"]) {
        format!("it formats text (`{path}`)")
    } else if mentions(&["std::"]) || !path.contains("::") {
        format!("it calls `{path}`, which only the host has. Call it before the loop")
    } else {
        format!(
            "it calls `{path}`, whose code is in another crate. Mark that function `#[inline]`, or, if this \
             crate is a program, build with `-C embed-bitcode=yes` or `lto = \"thin\"`"
        )
    })
}

fn check_constant(linker: &Linker, value: Value, seen: &mut HashSet<Value>) -> Result<(), String> {
    if !value.is_constant() || !seen.insert(value) {
        return Ok(());
    }
    if value.is_function() {
        return Err(format!(
            "it keeps a pointer to the function `{}`. Use a `match` or a generic function",
            value.path()
        ));
    }
    if value.is_global() && linker.mutable.contains(&value.name()) {
        return Err(format!(
            "it uses the static `{}`, which can change. Read that into a variable before the loop",
            value.path()
        ));
    }
    if value.is_global() && value.is_declaration() {
        return Err(format!(
            "it uses `{}`, a static of another crate. Copy that into a variable before the loop",
            value.path()
        ));
    }
    value.operands().into_iter().try_for_each(|operand| check_constant(linker, operand, seen))
}

/// Names the user's functions on a shortest way from `origin` to `culprit`.
fn route(linker: &Linker, origin: &str, culprit: &str) -> String {
    let mut callers: HashMap<&str, &str> = HashMap::new();
    let mut queue = VecDeque::from([origin]);
    while let Some(caller) = queue.pop_front() {
        for callee in
            linker.calls.get(caller).into_iter().flatten().filter(|callee| *callee != origin)
        {
            callers.entry(callee).or_insert_with(|| {
                queue.push_back(callee);
                caller
            });
        }
    }
    let is_plumbing = |path: &&str| {
        let start = path.trim_start_matches(['<', '&']);
        path.contains("{closure")
            || ["core::", "std::", "alloc::", "jacc", "T as"]
                .iter()
                .any(|prefix| start.starts_with(prefix))
    };
    let chain =
        std::iter::successors(callers.get(culprit).copied(), |caller| callers.get(caller).copied());
    let mut chain: Vec<_> =
        chain.filter(|path| !is_plumbing(path)).map(|path| format!("`{path}`")).collect();
    chain.reverse();
    if chain.is_empty() {
        String::new()
    } else {
        format!("\n(reached through {})", chain.join(", then "))
    }
}
