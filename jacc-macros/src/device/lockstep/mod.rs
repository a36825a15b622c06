//! Compiles a kernel's *lockstep form*: x86-64 code that runs neighbouring iterations in the lanes of
//! vectors, as a GPU runs them in a warp.
//!
//! LLVM vectorises only an innermost loop with no calls. This also takes bodies with loops, branches
//! and math functions of their own. Each lane does its iteration's operations in their order.
//!
//! It starts from the [point form](super::point). A loop runs without it, so refusing one is no error.

mod cost;
mod divergence;
mod flatten;
mod flow;
mod guess;
mod ir;
mod memory;
mod order;
mod read;
mod row;
mod widen;

use std::collections::HashMap;

use cost::Width;
use divergence::{Divergence, UNIFORM};
use guess::Guessing;
use ir::{FIRST_VARIABLE, Iteration, Operation, RESULTS};
use read::Purpose;

use super::kernel::Kernel;
use super::link::Linker;
use super::llvm::{Linkage, Module, Session, Value};

const PREFIX: &str = "jacc_lockstep_";

/// What [`read`] expects.
const CANONICALISE: &str = "function(scalarizer<load-store>,early-cse,instsimplify,adce,simplifycfg,lower-switch,\
    loop-simplify,lcssa)";
const HOIST: &str = "function(loop-mssa(licm),gvn,instcombine<no-verify-fixpoint>)";
const FINISH: &str = "always-inline,globaldce,function(lower-expect,sroa,early-cse,sccp,instcombine<no-verify-fixpoint>,\
    simplifycfg,loop-mssa(licm),gvn,instcombine<no-verify-fixpoint>,adce,simplifycfg)";

/// The forms of one crate's kernels.
#[derive(Default)]
pub struct Forms {
    /// Defines each form's symbol, in AT&T syntax.
    pub assembly: String,
    /// By the kernel's key.
    pub forms: HashMap<u64, Form>,
}

pub struct Form {
    pub symbol: String,
    pub lanes: usize,
}

/// `suffix` tells the symbols from those of other crates.
pub fn compile(linker: &mut Linker, kernels: &[Kernel], suffix: &str) -> Result<Forms, String> {
    let candidates = kernels.iter().filter(|it| it.lockstep_level.is_some());
    let candidates: Vec<_> = candidates.filter_map(|it| Some((it, it.point.as_deref()?))).collect();
    if candidates.is_empty() {
        return Ok(Forms::default());
    }
    let host = linker.session.for_host()?;
    let module = scalar_module(linker, &host, &candidates)?;

    let read = |point: &str, purpose| {
        read::iteration(&host, module, module.function(point)?, purpose)
            .filter(Iteration::fails_cleanly)
    };
    let with_single = |&(kernel, point)| {
        let (single, in_lanes) = (read(point, Purpose::Single)?, read(point, Purpose::Lanes)?);
        separate_reads(&host, &in_lanes, &divergence(kernel, &in_lanes, Guessing::Nothing));
        let name = row::function_name(kernel, Width::SINGLE);
        Some((
            kernel,
            point,
            flow::function(&name, &single, &Divergence::none(&single), Width::SINGLE),
        ))
    };
    let candidates: Vec<_> = candidates.iter().filter_map(with_single).collect();
    host.run(module, &format!("{HOIST},{CANONICALISE}"))?;

    let (mut forms, mut text) = (HashMap::new(), String::new());
    for (kernel, point, single) in candidates {
        let Some(mut iteration) = read(point, Purpose::Lanes) else { continue };
        flatten::short_branches(&mut iteration);
        let plan = |guessing| {
            let divergence = divergence(kernel, &iteration, guessing);
            Some((cost::width(&iteration, &divergence, kernel.calls_math)?, divergence))
        };
        let Some((width, divergence)) =
            plan(Guessing::Indices).or_else(|| plan(Guessing::Branches))
        else {
            continue;
        };
        let form =
            Form { symbol: format!("{PREFIX}{:x}_{suffix}", kernel.key), lanes: width.lanes };
        text += &(single + &row::entry(kernel, &form.symbol, width));
        for width in [width, width.for_rest()] {
            let name = row::function_name(kernel, width);
            text += &flow::function(&name, &iteration, &divergence, width);
        }
        forms.insert(kernel.key, form);
    }
    if forms.is_empty() {
        return Ok(Forms::default());
    }

    for global in module.globals() {
        text += &format!("{} = external constant i8\n", global.constant_text());
    }
    module.absorb(host.parse(&text)?)?;
    keep_only(module, |name| name.starts_with(PREFIX));
    host.run(module, FINISH)?;
    Ok(Forms { assembly: embeddable(&host.emit_assembly(module)?, suffix), forms })
}

/// A module for the host with these point forms, into which the math functions are inlined.
fn scalar_module(
    linker: &mut Linker,
    host: &Session,
    candidates: &[(&Kernel, &str)],
) -> Result<Module, String> {
    let (for_gpu, module) = (linker.module, linker.module.copy());
    let is_candidate = |name: &str| candidates.iter().any(|it| it.1 == name);
    keep_only(module, is_candidate);
    linker.module = module;
    let linked = linker.session.run(module, "globaldce").and_then(|()| linker.link_math());
    linker.module = for_gpu;
    linked?;
    keep_only(module, is_candidate);
    host.retarget(module);
    // What is computed only for these is then dropped.
    let assumptions = module.function("llvm.assume").map(Value::users).unwrap_or_default();
    assumptions.into_iter().for_each(Value::erase);
    host.run(module, &format!("thinlto-pre-link<O2>,globaldce,{CANONICALISE}"))?;
    // The text that is written refers to them by name.
    for (number, global) in module.globals().into_iter().enumerate() {
        global.rename(&format!("jacc.constant.{number}"));
        global.set_linkage(Linkage::External);
    }
    Ok(module)
}

/// Lets LLVM drop every definition but these.
fn keep_only(module: Module, is_kept: impl Fn(&str) -> bool) {
    let is_dropped = |symbol: &Value| !symbol.is_declaration() && !is_kept(&symbol.name());
    module.symbols().into_iter().filter(is_dropped).for_each(|it| it.set_linkage(Linkage::Private));
}

fn divergence(kernel: &Kernel, iteration: &Iteration, guessing: Guessing) -> Divergence {
    let mut steps = vec![0; iteration.blocks[0].values.start];
    steps[RESULTS] = kernel.result_size as i64;
    steps[FIRST_VARIABLE + kernel.lockstep_level.expect("it is a candidate")] = 1;
    Divergence::of(iteration, &steps, guessing)
}

/// Tells LLVM of the loads that no store can change, so that it keeps what a loop updates in registers.
///
/// Those from an array that is never written are known. Beyond them, no iteration can write what all
/// the lanes read, since they are independent. That does not hold of one lane on its own.
fn separate_reads(host: &Session, iteration: &Iteration, divergence: &Divergence) {
    let (mut loads, mut stores) = (Vec::new(), Vec::new());
    for (block, _, instruction) in iteration.instructions() {
        let is_read_by_all =
            || !divergence.masked[block] && divergence.spread(&instruction.operands[0]) == UNIFORM;
        match instruction.operation {
            Operation::Store { .. } => stores.push(instruction.source),
            Operation::Load { is_invariant, .. } if is_invariant || is_read_by_all() => {
                loads.push(instruction.source)
            }
            _ => {}
        }
    }
    host.mark_apart(&loads, &stores);
}

/// The assembly as part of another file, whose labels and sections it must leave alone.
fn embeddable(assembly: &str, suffix: &str) -> String {
    let own = |line: &str| match line.split_whitespace().next()? {
        ".file" | ".ident" | ".att_syntax" => None,
        // A table of bytes may spell anything.
        ".ascii" | ".asciz" => Some(line.to_owned()),
        _ => Some(line.replace(".L", &format!(".L{suffix}_"))),
    };
    let code = assembly.lines().filter_map(own).collect::<Vec<_>>().join("\n");
    format!(".pushsection .text\n{code}\n.popsection")
}
