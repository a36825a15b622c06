//! Runs one loop: analyses it, and hands it to the CPU, the devices, or back to the caller.

mod copied;
mod deferred;
mod dump;
mod inspected;
mod placed;

use std::cell::{Cell, RefCell};
use std::panic::resume_unwind;

use jacc_kernels::reduction::Partial;
use jacc_kernels::{Body, Kernel, RawView, Site};
use smallvec::SmallVec;

use crate::adapt::{Decision, Placement};
use crate::analysis::shape::{IntegerType, Leaf};
use crate::analysis::{Nest, Verdict};
use crate::backend::{DeviceError, Job, KernelPanic, Outcome, cpu, streaming};

use crate::data::{Operand, Residency};
use crate::device_code;
use crate::engine::{Bound, Engine, Lent, Meter, NO_ROOM};
use crate::erased::{AnyKernel, Results};
use crate::hints::{Hint, Hints};
use crate::inspect::{Arrangement, Slices};
use crate::late::Sink;
use crate::recycled::List;
use crate::runtime::{Runtime, runtime};
use crate::site::{Analysis, LoopSite, Plans};

/// What reads a loop's results.
#[derive(Clone, Copy)]
pub enum Reader<'a> {
    /// It waits for them.
    Host,
    /// The next step resets them.
    Nobody,
    /// Later loops, through this.
    Loops(Sink<'a>),
}

/// Runs a loop and returns its results, or returns `None` if the caller must run the plain loop.
///
/// A `refusal` says why the types that it has turned out to have do not let it run in parallel.
/// Unless their reader is the host, results may be left as the kernel's seed.
///
/// # Safety
///
/// The site's shape, with these leaves, must cover every access that the body makes through its
/// views, and `operands` must be the arrays that it names, with the types that the body uses.
#[track_caller]
#[expect(clippy::too_many_arguments, reason = "only the macro calls it")]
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
    slices: Slices,
    refusal: Option<&'static str>,
    hints: &[Hint],
    reader: Reader,
) -> Option<R> {
    let results = RefCell::new(Results::UNSET);
    results.borrow_mut().set(kernel.seed);
    let launch = Launch {
        hints: Hints(hints),
        slices,
        reader,
        ..Launch::new(site, operands, kernel, &results)
    };
    // SAFETY: the caller vouches for the shape, and the results are the seed's or the kernel's.
    unsafe { launch.run(leaves, refusal.or(R::refusal())).then(|| results.borrow().get()) }
}

/// Runs a loop of jacc's own, whose one leaf is 1, on the first device.
///
/// # Safety
///
/// As for [`launch`].
#[track_caller]
pub unsafe fn on_first_device(
    site: &'static LoopSite,
    operands: &[Operand],
    kernel: &dyn AnyKernel,
) {
    let (leaves, results) = ([Some((1, IntegerType::INDEX))], RefCell::new(Results::UNSET));
    let launch = Launch {
        placement: Some(Placement::Devices(1)),
        ..Launch::new(site, operands, kernel, &results)
    };
    // SAFETY: the caller vouches for the shape.
    let has_run = unsafe { launch.run(&leaves, None) };
    assert!(has_run, "one iteration depends on no other");
}

#[derive(Clone, Copy)]
struct Launch<'a> {
    runtime: &'static Runtime,
    /// How many of the devices, from the first, are to share it.
    devices: usize,
    /// Where to add up what it costs on them.
    meter: Option<&'a Cell<Meter>>,
    site: &'static LoopSite,
    operands: &'a [Operand<'a>],
    kernel: &'a dyn AnyKernel,
    hints: Hints<'a>,
    slices: Slices<'a>,
    reader: Reader<'a>,
    /// Where the kernel's go, if it ends well.
    results: &'a RefCell<Results>,
    /// Set if that is not for the runtime to choose.
    placement: Option<Placement>,
    /// Set once an inspector has shared the loop out, with the plans that have come of that.
    arranged: Option<(&'a Arrangement, &'a Plans)>,
    /// What each device then runs of the others' iterations.
    filter: Option<&'a dyn AnyKernel>,
}

/// How a loop ended, or why it could not start on the devices.
type Attempt = Result<Outcome, String>;

impl<'a> Launch<'a> {
    #[inline]
    #[track_caller]
    fn new(
        site: &'static LoopSite,
        operands: &'a [Operand<'a>],
        kernel: &'a dyn AnyKernel,
        results: &'a RefCell<Results>,
    ) -> Self {
        let runtime = runtime();
        Launch {
            runtime,
            devices: runtime.counters.devices.len(),
            meter: None,
            site,
            operands,
            kernel,
            hints: Hints(&[]),
            slices: Slices::NONE,
            reader: Reader::Host,
            results,
            placement: None,
            arranged: None,
            filter: None,
        }
    }

    /// Returns whether the loop has run.
    #[track_caller]
    unsafe fn run(&self, leaves: &[Leaf], refusal: Option<&str>) -> bool {
        let shape = self.site.shape;
        // Only the device pass can tell that a body has no effects whose order matters.
        if shape.tentative && device_code::find(self.kernel.key()).is_err() {
            return false;
        }
        let analysis = self.site.analyse(leaves, self.operands, self.kernel.is_ordered());
        let nest = match (&analysis.verdict, refusal) {
            (Verdict::Plain, _) => return false,
            (Verdict::Empty, _) => return refusal.is_none(),
            (Verdict::InOrder(reason), _) => return self.decline(reason),
            (_, Some(reason)) => return self.decline(reason),
            (Verdict::Parallel(nest), None) => nest,
        };
        if let Some(directory) = &self.runtime.settings.dump {
            self.dump(directory);
        }
        let decision = match self.runtime.adapts_to() {
            _ if let Some(placement) = self.placement => placement.into(),
            Some(machine) => self.decide(machine, &analysis, nest),
            None if self.runtime.has_devices() => Placement::Devices(self.devices).into(),
            None => Placement::Cpu.into(),
        };
        let prospect = self.prospect(&analysis, nest, decision);
        // SAFETY: the caller vouches for the shape.
        if prospect.is_some_and(|it| unsafe { it.leave_to_optimiser() }) {
            return true;
        }
        for operand in self.operands {
            operand.settle();
        }
        // SAFETY: as above.
        match unsafe { self.at_once(&analysis, nest, decision) } {
            Ok(Some(Ok(()))) => {
                prospect.inspect(|it| it.has_run());
                true
            }
            Ok(None) => false,
            Err(reason) => self.decline(&reason),
            // The plain loop may skip what panicked. If not, it panics too.
            Ok(Some(Err(_))) if shape.short_circuits && shape.is_repeatable() => false,
            Ok(Some(Err(panic))) => match *panic {
                KernelPanic::Caught(payload) => resume_unwind(payload),
                KernelPanic::Recorded(message) => panic!("{message}"),
            },
        }
    }

    /// `None` if the plain loop must run, and an error if it must and is to say why.
    #[inline(always)]
    #[track_caller]
    unsafe fn at_once(
        &self,
        analysis: &Analysis,
        nest: &Nest,
        decision: Decision,
    ) -> Result<Option<Outcome>, String> {
        // SAFETY: the caller vouches for the shape.
        unsafe {
            match decision.choice.placement {
                _ if !self.runtime.has_devices() => self.without_devices(analysis, nest),
                Placement::Cpu => self.beside_devices(analysis, nest, decision),
                Placement::Devices(devices) => {
                    self.on_chosen_devices(analysis, nest, decision, devices)
                }
            }
        }
    }

    #[track_caller]
    unsafe fn on_devices_or_cpu(
        &self,
        analysis: &Analysis,
        nest: &Nest,
    ) -> Result<Option<Outcome>, String> {
        // SAFETY: the caller vouches for the shape.
        let reason = match unsafe { self.inspect_and_attempt(analysis, nest, true) } {
            Ok(outcome) => return Ok(outcome),
            Err(reason) => reason,
        };
        self.fall_back("on the CPU", &reason);
        for operand in self.operands {
            operand.residency.inspect(|residency| residency.reclaim(operand.written));
        }
        // SAFETY: as above.
        unsafe { self.inspect_and_attempt(analysis, nest, false) }
    }

    #[inline(always)]
    #[track_caller]
    unsafe fn without_devices(
        &self,
        analysis: &Analysis,
        nest: &Nest,
    ) -> Result<Option<Outcome>, String> {
        self.runtime.counters.count_without_devices(|| nest.iterations());
        for operand in self.operands {
            operand.residency.inspect(|residency| residency.reclaim(false));
        }
        // SAFETY: the caller vouches for the shape.
        let outcome = unsafe { self.inspect_and_attempt(analysis, nest, false) }?;
        // An inspection of what they held before is now out of date.
        for operand in self.operands.iter().filter(|operand| operand.written) {
            operand.residency.inspect(|residency| residency.reclaim(true));
        }
        Ok(outcome)
    }

    /// Runs the loop, with copies of the arrays that need them. For the CPU, the arrays must be
    /// current on the host.
    #[inline(always)]
    #[track_caller]
    unsafe fn attempt(&self, analysis: &Analysis, nest: &Nest, on_devices: bool) -> Attempt {
        let mut job = Job::new(self.kernel, nest, self.site.shape.open_ended);
        job.second = self.filter;
        if self.operands.iter().any(|operand| operand.merger.is_some()) {
            // SAFETY: the caller vouches for the shape.
            return unsafe { self.with_copies(analysis, job, on_devices) };
        }
        job.offer(self.hints);
        // SAFETY: as above.
        unsafe { self.start(analysis, &job, &[], on_devices) }
    }

    /// Runs the kernel once. `blocks` are as in [`Binding`](crate::plan::Binding), or empty.
    #[inline(always)]
    #[track_caller]
    unsafe fn start(
        &self,
        analysis: &Analysis,
        job: &Job,
        blocks: &[Option<i64>],
        on_devices: bool,
    ) -> Attempt {
        if on_devices {
            // SAFETY: the caller vouches for the shape.
            return unsafe { self.on_devices(analysis, job, blocks) };
        }
        // SAFETY: the operands borrow the arrays, and the nest is independent and in bounds.
        let mut run =
            |job: &Job| unsafe { self.on_cpu(job, &analysis.pace, &mut self.results.borrow_mut()) };
        let memory = |array: usize| Some(self.operands[array].host);
        let eager = self.runtime.setting.eager;
        Ok(streaming::where_it_pays(job, self.site, analysis, &memory, eager, &mut run))
    }

    /// Runs a job in the operands' own memory.
    unsafe fn on_cpu(&self, job: &Job, pace: &cpu::Pace, results: &mut Results) -> Outcome {
        // Collecting would copy all the room, which takes as long as a short loop.
        let mut views = SmallVec::<_, 32>::new();
        for operand in self.site.shape.views.iter().map(|&array| &self.operands[array]) {
            views.push(RawView { origin: operand.host.address, len: operand.layout.len });
        }
        // SAFETY: the caller vouches for the job.
        unsafe { cpu::run(job, &views, pace, results) }
    }

    #[inline(never)]
    #[track_caller]
    unsafe fn on_devices(&self, analysis: &Analysis, job: &Job, blocks: &[Option<i64>]) -> Attempt {
        // Dropping one takes the lock, so they outlive it.
        let passing = self.passing();
        // SAFETY: the caller vouches for the shape.
        let attempt = self.in_session(|engine| unsafe {
            self.on_engine(engine, analysis, job, blocks, &passing)
        });
        for residency in &passing {
            residency.reclaim(false);
        }
        attempt
    }

    fn is_resident(&self) -> bool {
        self.operands.iter().all(|it| it.residency.is_some() || !it.layout.is_array)
    }

    /// A residency for each array, for those that no region holds. Empty if there are none of those.
    fn passing(&self) -> List<Residency> {
        let count = if self.is_resident() { 0 } else { self.operands.len() };
        (0..count).map(|_| Residency::default()).collect()
    }

    /// Uses the engine, or says why the loop cannot run on the devices.
    #[track_caller]
    fn in_session<T>(
        &self,
        work: impl FnOnce(&mut Engine) -> Result<T, DeviceError>,
    ) -> Result<T, String> {
        let mut session = self.runtime.session().expect("there are devices");
        session.latest_loop = self.site.location;
        let attempt = session.attempt(|engine| match engine.devices().refusal(self.kernel) {
            Some(reason) => Ok(Err(reason)),
            None => {
                engine.meter = self.meter.map(Cell::get).unwrap_or_default();
                let done = work(engine);
                let meter = std::mem::take(&mut engine.meter);
                self.meter.inspect(|own| own.set(meter));
                done.map(Ok)
            }
        });
        drop(session);
        match attempt {
            Ok(attempt) => attempt.unwrap_or_else(|| Err(NO_ROOM.into())),
            Err(fault) => panic!("jacc: {fault}"),
        }
    }

    unsafe fn on_engine(
        &self,
        engine: &mut Engine,
        analysis: &Analysis,
        job: &Job,
        blocks: &[Option<i64>],
        passing: &[Residency],
    ) -> Result<Outcome, DeviceError> {
        // SAFETY: the caller vouches for the arrays.
        let mut bound = unsafe { self.bind(engine, analysis, job, blocks, passing) };
        self.arranged.inspect(|(arrangement, _)| bound.arrange(arrangement));
        let Bound { arrays, views, binding } = &bound;
        let subject = bound.subject(engine, &analysis.instance, job.nest);
        let plan = |before: &[_]| match self.arranged {
            Some((arrangement, plans)) => {
                plans.get(binding, before, || arrangement.plan(&subject, before))
            }
            None => analysis.plans.get(binding, before, || subject.plan(before)),
        };
        // SAFETY: the plan is made from this loop's analysis, for these arrays.
        unsafe { engine.run(job, arrays, views, plan, &mut self.results.borrow_mut()) }
    }

    /// Hands the arrays to the engine. `passing` has a residency for each, unless none needs one.
    unsafe fn bind(
        &self,
        engine: &mut Engine,
        analysis: &Analysis,
        job: &Job,
        blocks: &[Option<i64>],
        passing: &[Residency],
    ) -> Bound {
        let lend = |(number, operand): (usize, &Operand)| {
            operand.layout.is_array.then(|| {
                // SAFETY: a guard or an `Array` stands between the program and the memory, or else
                // the operand borrows it for longer than `passing` lives.
                let id = unsafe { operand.lend(engine, passing.get(number)) };
                Lent { id, len: operand.layout.len, written: operand.written }
            })
        };
        let lent: List<_> = self.operands.iter().enumerate().map(lend).collect();
        engine.bind(job, &analysis.instance, &lent, blocks, self.devices)
    }

    /// Leaves the loop to its plain copy.
    #[track_caller]
    fn decline(&self, reason: &str) -> bool {
        if !self.site.shape.tentative {
            self.fall_back("in order on the host", reason);
        }
        false
    }

    #[track_caller]
    fn fall_back(&self, place: &str, reason: &str) {
        if let Err(message) = self.runtime.fall_back(self.site, place, reason) {
            panic!("{message}");
        }
    }
}
