//! Runs one loop: analyses it, and hands it to the CPU, the devices, or back to the caller.

use std::collections::BTreeSet;
use std::panic::resume_unwind;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use jacc_kernels::reduction::Partial;
use jacc_kernels::{Body, Kernel, RawView, Site};

use crate::analysis::shape::{Leaf, LoopShape};
use crate::analysis::{Instance, Nest, Verdict};
use crate::backend::{DeviceError, Job, KernelPanic, Outcome, cpu};
use crate::data::{Operand, Residency};
use crate::device_code;
use crate::engine::Engine;
use crate::erased::{AnyKernel, Results};
use crate::hints::{Hint, Hints};
use crate::runtime::{Runtime, runtime};
use crate::site::{Analysis, LoopSite};

/// Runs a loop and returns its results, or returns `None` if the caller must run the plain loop.
///
/// # Safety
///
/// The site's shape, with these leaves, must cover every access that the body makes through its
/// views, and `operands` must be the arrays that it names, with the types that the body uses.
#[track_caller]
pub unsafe fn launch<
    S: Site,
    F: Body<R, DEPTH>,
    R: Partial,
    const DEPTH: usize,
    const VIEWS: usize,
>(
    site: &'static LoopSite,
    leaves: &[Leaf],
    operands: &[Operand],
    kernel: &Kernel<S, F, R, DEPTH, VIEWS>,
    hints: &[Hint],
) -> Option<R> {
    let mut results = Results::UNSET;
    results.set(kernel.seed);
    let launch = Launch { runtime: runtime(), site, operands, kernel, hints: Hints(hints) };
    // SAFETY: the caller vouches for the shape, and the results are the seed's or the kernel's.
    unsafe { launch.run(leaves, &mut results).then(|| results.get()) }
}

struct Launch<'a> {
    runtime: &'static Runtime,
    site: &'static LoopSite,
    operands: &'a [Operand<'a>],
    kernel: &'a dyn AnyKernel,
    hints: Hints<'a>,
}

impl Launch<'_> {
    /// Returns whether the loop has run.
    #[track_caller]
    unsafe fn run(&self, leaves: &[Leaf], results: &mut Results) -> bool {
        let analysis = self.site.analyse(leaves, self.operands);
        let nest = match &analysis.verdict {
            Verdict::Parallel(nest) => nest,
            Verdict::Empty => return true,
            Verdict::Plain => return false,
            Verdict::InOrder(reason) => {
                self.fall_back("in order on the host", reason);
                return false;
            }
        };
        if let Some(directory) = &self.runtime.settings.dump {
            self.dump(directory);
        }
        let shape = analysis.instance.shape;
        // SAFETY: the caller vouches for the shape.
        let outcome =
            unsafe { self.on_devices(&analysis, nest).unwrap_or_else(|| self.on_cpu(shape, nest)) };
        match outcome {
            Ok(total) => *results = total,
            // The plain loop may skip what panicked. If not, it panics too.
            Err(_) if shape.short_circuits && shape.is_repeatable() => return false,
            Err(KernelPanic::Caught(payload)) => resume_unwind(payload),
            Err(KernelPanic::Recorded(message)) => panic!("{message}"),
        }
        true
    }

    /// The arrays must be current on the host.
    unsafe fn on_cpu(&self, shape: &LoopShape, nest: &Nest) -> Outcome {
        let hosts = shape.views.iter().map(|&array| self.operands[array].host);
        let views: Vec<_> =
            hosts.map(|host| RawView { origin: host.address, len: host.len }).collect();
        let job =
            Job { kernel: self.kernel, nest, open_ended: shape.open_ended, hints: self.hints };
        // SAFETY: the operands borrow the arrays, and the nest is independent and in bounds.
        unsafe { cpu::run(&job, &views, &self.site.pace) }
    }

    /// Gives `None`, with the arrays current on the host, if the loop is left to the CPU.
    #[track_caller]
    unsafe fn on_devices(&self, analysis: &Analysis, nest: &Nest) -> Option<Outcome> {
        // For the arrays that no region holds. Dropping one takes the lock, so they outlive it.
        let passing: Vec<_>;
        let Some(mut session) = self.runtime.session() else {
            self.runtime.counters.devices[0].kernel_launches.add(1);
            return None;
        };
        passing = self.operands.iter().map(|_| Residency::default()).collect();
        session.latest_loop = self.site.location;
        let attempt = session.attempt(|engine| match engine.devices().refusal(self.kernel) {
            Some(reason) => Ok(Err(reason)),
            // SAFETY: the caller vouches for the shape.
            None => unsafe { self.on_engine(engine, analysis, nest, &passing) }.map(Ok),
        });
        drop(session);
        let outcome = match attempt {
            Ok(outcome) => outcome
                .unwrap_or_else(|| Err("its arrays do not fit in the devices' memory".into())),
            Err(fault) => panic!("jacc: {fault}"),
        };
        for residency in &passing {
            residency.reclaim(false);
        }
        if let Err(reason) = &outcome {
            self.fall_back("on the CPU", reason);
            for operand in self.operands {
                operand.residency.inspect(|residency| residency.reclaim(operand.written));
            }
        }
        outcome.ok()
    }

    unsafe fn on_engine(
        &self,
        engine: &mut Engine,
        analysis: &Analysis,
        nest: &Nest,
        passing: &[Residency],
    ) -> Result<Outcome, DeviceError> {
        let mut arrays = Vec::new();
        let alias = |(operand, passing): (&Operand, &Residency)| {
            let residency = operand.residency.unwrap_or(passing);
            // SAFETY: a guard or an `Array` stands between the program and the memory, or else
            // the operand borrows it for longer than `passing` lives.
            let id = unsafe { residency.lend(engine, operand.host, operand.written) };
            arrays.iter().position(|&known| known == id).unwrap_or_else(|| {
                arrays.push(id);
                arrays.len() - 1
            })
        };
        let aliases: Vec<_> = self.operands.iter().zip(passing).map(alias).collect();
        let Instance { shape, lens, .. } = &analysis.instance;
        let view_lens: Vec<_> = shape.views.iter().map(|&array| lens[array]).collect();
        let job =
            Job { kernel: self.kernel, nest, open_ended: shape.open_ended, hints: self.hints };
        let devices = self.runtime.counters.devices.len();
        let plan = |before: &[_]| analysis.plan(nest, &aliases, before, devices);
        // SAFETY: the plan is made from this loop's analysis, for these arrays.
        unsafe { engine.run(&job, &arrays, &view_lens, plan) }
    }

    #[track_caller]
    fn fall_back(&self, place: &str, reason: &str) {
        let location = self.site.location;
        assert!(
            !self.runtime.settings.strict,
            "jacc: JACC_STRICT is set, and the loop at {location} would run {place}: {reason}"
        );
        self.runtime.counters.host_fallbacks.add(1);
        if self.site.first_warning() {
            eprintln!("jacc: the loop at {location} runs {place}: {reason}");
        }
    }

    fn dump(&self, directory: &Path) {
        static DUMPED: Mutex<BTreeSet<u64>> = Mutex::new(BTreeSet::new());
        if !DUMPED.lock().unwrap_or_else(PoisonError::into_inner).insert(self.kernel.key()) {
            return;
        }
        let gather =
            self.kernel.gather_arguments(std::ptr::null_mut(), 0).map(|arguments| arguments.key);
        let write = |key| {
            let code = device_code::find(key)?;
            let path = directory.join(code.entry).with_extension("ptx");
            let written =
                std::fs::create_dir_all(directory).and_then(|()| std::fs::write(&path, code.ptx));
            written.map_err(|error| format!("{}: {error}", path.display()))
        };
        let mut keys = [self.kernel.key()].into_iter().chain(gather).chain(self.kernel.team_key());
        if let Err(reason) = keys.try_for_each(write) {
            eprintln!("jacc: JACC_DUMP lacks the loop at {}: {reason}", self.site.location);
        }
    }
}
