//! The pipeline from a crate's bitcode to the PTX of its kernels.

use std::collections::HashMap;

use super::kernel::{self, Kernel};
use super::link::Linker;
use super::llvm::{Linkage, Module, Session};
use super::replay::Invocation;
use super::{atomics, audit, fast_math, lockstep, math, panics, point, pointers, ptx, skeleton};

/// CUDA's limit for a kernel's parameters, less the two pointers that follow ours.
const MAX_PARAMETER_BYTES: u64 = 4096 - 16;

const TIDY: &str =
    "function(sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,adce,simplifycfg),globaldce";

#[derive(Default)]
pub struct Lowered {
    /// Each kernel with its PTX, and that of its point form.
    pub kernels: Vec<(Kernel, String, Option<String>)>,
    /// Each kernel that cannot run on a GPU, with the reason.
    pub refused: Vec<(Kernel, String)>,
    pub lockstep: lockstep::Forms,
}

pub fn lower(invocation: &Invocation, mut linker: Linker) -> Result<Lowered, String> {
    let Linker { session, module, .. } = linker;
    let function = |name: &str| module.function(name).expect("an external function stays");

    linker.link_crate()?;
    optimise(session, module)?;
    let mut kernels = kernel::take_descriptions(module)?;
    let mut failures = HashMap::new();
    // Panics go first, so that the libraries are not asked for the code that formats their messages.
    loop {
        kernels.iter_mut().for_each(|kernel| point::prepare(module, kernel));
        for name in kernels.iter().flat_map(|kernel| kernel.functions().chain(&kernel.point)) {
            panics::rewrite(
                session,
                module,
                function(name),
                failures.entry(name.clone()).or_default(),
            );
            math::make_calls_explicit(session, module, function(name));
            atomics::replace_markers(session, function(name));
        }
        session.run(module, TIDY)?;
        if !linker.link_libraries()? {
            break;
        }
        optimise(session, module)?;
    }

    for kernel in &mut kernels {
        kernel.failures = kernel.functions().flat_map(|name| failures[name].clone()).collect();
        let instructions = function(&kernel.thread).instructions();
        (kernel.instructions, kernel.loops) =
            (instructions.len(), function(&kernel.thread).loop_count());
        kernel.calls_math = instructions.iter().copied().any(math::is_approximate);
        let is_relaxed = kernel.fast_math && instructions.into_iter().any(fast_math::may_relax);
        kernel.portable = !kernel.calls_math && !is_relaxed;
    }

    let mut lowered = Lowered::default();
    let mut kernels = refuse(kernels, &mut lowered, |kernel| {
        if kernel.parameter_size > MAX_PARAMETER_BYTES {
            return Err(format!(
                "the values and arrays that it uses take {} bytes to describe, and a GPU accepts {MAX_PARAMETER_BYTES}. \
                 Index large tables in the loop itself, or split the loop",
                kernel.parameter_size
            ));
        }
        let thread = function(&kernel.thread);
        audit::check(&linker, thread, &kernel.thread_path)?;
        pointers::check(session, thread)
    });
    // The build is about to fail, so the rest would be wasted.
    if !lowered.refused.is_empty() {
        return Ok(lowered);
    }

    kernels.iter_mut().for_each(|kernel| point::check(session, &linker, kernel, &failures));
    kernels
        .iter()
        .flat_map(Kernel::bodies)
        .for_each(|name| pointers::remove_markers(function(name)));
    let is_x86_linux = linker.triple.starts_with("x86_64") && linker.triple.contains("linux");
    if is_x86_linux && invocation.optimises_for_speed() {
        lowered.lockstep = lockstep::compile(&mut linker, &kernels, &invocation.fingerprint())?;
    }
    for name in kernels.iter().filter(|kernel| kernel.fast_math).flat_map(Kernel::bodies) {
        fast_math::relax(session, module, function(name));
    }
    linker.link_math()?;
    module.absorb(session.parse(fast_math::BODIES)?)?;
    module.absorb(session.parse(&skeleton::text(&kernels))?)?;
    for symbol in module
        .symbols()
        .into_iter()
        .filter(|symbol| !symbol.is_declaration() && !symbol.name().starts_with("jacc_"))
    {
        symbol.set_linkage(Linkage::Internal);
    }
    session.run(module, "always-inline,always-inline,globaldce")?;
    for kernel in &kernels {
        for entry in [&kernel.entry].into_iter().chain(&kernel.point_entry()) {
            skeleton::bind_failure_record(module, function(entry));
        }
    }
    session.run(module, "default<O3>,globaldce")?;
    kernels.iter().for_each(|kernel| point::check_entry(&linker, kernel));

    kernels = refuse(kernels, &mut lowered, |kernel| {
        let entry = function(&kernel.entry);
        audit::check(&linker, entry, &kernel.thread_path).inspect_err(|_| entry.delete())
    });
    if lowered.refused.is_empty() {
        let mut modules = ptx::split(&session.emit_assembly(module)?);
        for kernel in kernels {
            let ptx = modules
                .remove(&kernel.entry)
                .ok_or_else(|| format!("LLVM emitted no entry `{}`", kernel.entry))?;
            let point = kernel.point_entry().and_then(|entry| modules.remove(&entry));
            lowered.kernels.push((kernel, ptx, point));
        }
    }
    Ok(lowered)
}

/// Inlines everything into each kernel's `thread`.
fn optimise(session: &Session, module: Module) -> Result<(), String> {
    for marker in module.functions().into_iter().filter(|&function| pointers::is_marker(function)) {
        // It has no effects, so equal calls merge and leave loops.
        for attribute in ["memory", "nounwind", "willreturn", "speculatable"] {
            module.add_attribute(marker, attribute);
        }
    }
    session.run(module, "default<O2>,globaldce")
}

/// Moves the kernels that fail `check` to `lowered`, and returns the rest.
fn refuse(
    kernels: Vec<Kernel>,
    lowered: &mut Lowered,
    check: impl Fn(&Kernel) -> Result<(), String>,
) -> Vec<Kernel> {
    let mut passed = Vec::new();
    for kernel in kernels {
        match check(&kernel) {
            Ok(()) => passed.push(kernel),
            Err(_) if kernel.tentative => {}
            Err(reason) => lowered.refused.push((kernel, reason)),
        }
    }
    passed
}
