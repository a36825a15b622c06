//! Runs a loop that has an [inspector](crate::inspect): first that, unless its answer is known.

use std::slice;
use std::sync::Arc;

use super::Launch;
use crate::analysis::Nest;
use crate::analysis::shape::{Access, Effect, Irregular};
use crate::backend::{DeviceError, Job, Outcome, cpu};
use crate::data::{ContainerMut, Operand, Residency};
use crate::device_code;
use crate::engine::{Bound, Engine};
use crate::erased::{AnyKernel, Results};
use crate::inspect::{Arrangement, Found, Inputs, Inspection, Pass, Search, widest};
use crate::plan::Subject;
use crate::recycled::List;
use crate::site::Analysis;

/// An array that has this many iterations for each element is a table, which each device just gets.
const ITERATIONS_PER_TABLE_ENTRY: i64 = 4;
/// An array this small needs no region for an inspection to be kept, since its bytes are compared.
const COMPARED_BYTES: usize = 1024;

/// A loop that is being inspected.
#[derive(Clone, Copy)]
struct Inspected<'a> {
    launch: Launch<'a>,
    analysis: &'a Analysis,
    nest: &'a Nest,
    irregular: &'static Irregular,
    /// The operands as the program has given them.
    given: &'a [Operand<'a>],
}

impl Launch<'_> {
    /// [`attempt`](Self::attempt), once any inspector has agreed. `None` if the plain loop must run.
    #[inline(always)]
    #[track_caller]
    pub(super) unsafe fn inspect_and_attempt(
        &self,
        analysis: &Analysis,
        nest: &Nest,
        on_devices: bool,
    ) -> Result<Option<Outcome>, String> {
        let Some(irregular) = self.site.shape.irregular else {
            // SAFETY: the caller vouches for the shape.
            return unsafe { self.attempt(analysis, nest, on_devices) }.map(Some);
        };
        let inspected =
            Inspected { launch: *self, analysis, nest, irregular, given: self.operands };
        // SAFETY: as above.
        unsafe { if on_devices { inspected.on_devices() } else { inspected.on_cpu() } }
    }
}

impl<'a> Inspected<'a> {
    #[inline(never)]
    #[track_caller]
    unsafe fn on_cpu(self) -> Result<Option<Outcome>, String> {
        let Inspected { launch, analysis, nest, irregular, .. } = self;
        // SAFETY: the caller vouches for the shape.
        let attempt = || unsafe { launch.attempt(analysis, nest, false) }.map(Some);
        if !irregular.makes_claims() {
            return attempt();
        }
        let keeps_versions = !launch.runtime.has_devices();
        if keeps_versions {
            self.input_arrays().filter_map(|input| input.residency).for_each(Residency::watch);
        }
        let changes_inputs = self.input_arrays().any(|input| input.written);
        let inputs = self.inputs(0).filter(|_| keeps_versions && !changes_inputs);
        // The claims would take longer than the plain loop does.
        if inputs.is_none() && !launch.site.shape.open_ended {
            return Ok(None);
        }
        let stages = self.stages()?;
        let known = inputs.as_ref().and_then(|inputs| analysis.inspections.recall(inputs));
        let inspection = known.unwrap_or_else(|| {
            let stage = stages[irregular.scatter_stage().expect("it makes claims")];
            // SAFETY: as above.
            let inspection = Arc::new(unsafe { self.claim_on_cpu(stage) });
            inputs.into_iter().for_each(|it| analysis.inspections.remember(it, inspection.clone()));
            inspection
        });
        match *inspection {
            Inspection::Conflict => Err(self.conflict()),
            Inspection::Doomed => Ok(None),
            _ => attempt(),
        }
    }

    unsafe fn claim_on_cpu(self, stage: &dyn AnyKernel) -> Inspection {
        let shape = self.launch.site.shape;
        let len = |view: usize| self.launch.operands[shape.views[view]].layout.len;
        let mut claims: Vec<_> = self.claimed().map(|view| vec![0u64; len(view)]).collect();
        let operands = self.with_claims(&mut claims, None);
        let launch = Launch { operands: &operands, ..self.launch };
        let (pace, mut results) = (cpu::Pace::unknown(), Results::UNSET);
        // SAFETY: the stage only reads what the loop does, and each window is a whole array.
        let outcome = unsafe { launch.on_cpu(&self.job(stage), &pace, &mut results) };
        // SAFETY: those are a stage's results.
        match outcome.ok().and_then(|()| unsafe { Found::new(results) }) {
            None => Inspection::Doomed,
            Some(found) if found.summary().conflict => Inspection::Conflict,
            Some(_) => Inspection::Independent,
        }
    }

    #[inline(never)]
    #[track_caller]
    unsafe fn on_devices(self) -> Result<Option<Outcome>, String> {
        let Inspected { launch, analysis, nest, irregular, .. } = self;
        let (stages, scatters) = (self.stages(), irregular.scatter_stage().is_some());
        match &stages {
            Err(reason) if irregular.makes_claims() => return Ok(self.decline(reason)),
            _ if scatters || (stages.is_ok() && self.is_worth_it()) => {}
            // SAFETY: the caller vouches for the shape.
            _ => return unsafe { launch.attempt(analysis, nest, true) }.map(Some),
        }
        // What no region holds must stay on the devices from the inspection to the loop.
        let passing: List<_> = launch.operands.iter().map(|_| Residency::default()).collect();
        let held = |(operand, passing): (&Operand<'a>, _)| Operand {
            residency: operand.residency.or(Some(passing)),
            ..operand.clone()
        };
        let operands: List<_> = launch.operands.iter().zip(&passing).map(held).collect();
        let launch = Launch { operands: &operands, ..launch };
        // SAFETY: as above.
        let attempt = unsafe { Inspected { launch, ..self }.arranged(stages.ok()) };
        passing.iter().for_each(|residency| residency.reclaim(false));
        attempt
    }

    /// With no `stages`, the user has vouched for the loop, and it runs on one device.
    #[track_caller]
    unsafe fn arranged(
        self,
        stages: Option<Vec<&dyn AnyKernel>>,
    ) -> Result<Option<Outcome>, String> {
        let Inspected { launch, analysis, nest, irregular, .. } = self;
        let inputs = || self.inputs(launch.devices);
        let inspection = match inputs().and_then(|inputs| analysis.inspections.recall(&inputs)) {
            Some(known) => known,
            None => {
                // SAFETY: the caller vouches for the shape.
                let inspection = Arc::new(unsafe { self.search(stages.as_deref()) }?);
                inputs()
                    .into_iter()
                    .for_each(|it| analysis.inspections.remember(it, inspection.clone()));
                inspection
            }
        };
        // SAFETY: as above, and the inspection is of these very inputs.
        let attempt = |launch: Launch| unsafe { launch.attempt(analysis, nest, true) };
        match &*inspection {
            Inspection::Arranged(arrangement, plans) => {
                let filter = self.filter().filter(|_| arrangement.filters);
                attempt(Launch { arranged: Some((arrangement, plans)), filter, ..launch }).map(Some)
            }
            Inspection::Conflict => Ok(self.decline(&self.conflict())),
            _ if irregular.scatter_stage().is_some() => Ok(None),
            // The loop's own kernel raises the panic that the plain one would.
            _ => attempt(launch).map(Some),
        }
    }

    /// Inspects the loop on the devices, or says why it cannot run there.
    #[track_caller]
    unsafe fn search(self, stages: Option<&[&dyn AnyKernel]>) -> Result<Inspection, String> {
        let Inspected { launch, analysis, nest, irregular, .. } = self;
        let read = |operand: &Operand<'a>| Operand { written: false, ..operand.clone() };
        let operands: Vec<_> = launch.operands.iter().map(read).collect();
        let inspected = Inspected { launch: Launch { operands: &operands, ..launch }, ..self };
        let has_copies = operands.iter().any(|operand| operand.merger.is_some());
        let blocks: Vec<_> = operands.iter().map(|operand| operand.merger.map(|_| 0)).collect();
        let (machine, mut binding, before) = launch.in_session(|engine| {
            // SAFETY: each array has a residency that outlives the launch, and none is written.
            let bound = unsafe {
                inspected.launch.bind(engine, analysis, &self.job(launch.kernel), &blocks, &[])
            };
            Ok((engine.machine(), bound.binding, engine.states(&bound.arrays)))
        })?;
        binding.freedom.blocks = false;
        let subject = Subject { instance: &analysis.instance, nest, binding: &binding, machine };
        let arrangement = Arrangement::whole(&subject, irregular);
        let Some(stages) = stages else {
            return Ok(Inspection::Arranged(arrangement, Default::default()));
        };
        // A device runs threads that have copies, or that keep an order, as one task.
        let can_filter = self.filter().is_some() && !has_copies && !nest.ordered;
        // SAFETY: the caller vouches for the shape.
        let run = &mut |arrangement: &_, passes: &_| unsafe {
            inspected.run(stages, arrangement, passes)
        };
        Search { subject, arrangement, can_filter, run }.inspect(subject.choose_split(&before))
    }

    /// See [`Search::run`].
    #[track_caller]
    unsafe fn run(
        self,
        stages: &[&dyn AnyKernel],
        arrangement: &Arrangement,
        passes: &[Pass],
    ) -> Result<Option<Vec<Found>>, String> {
        let (shape, mut claims) = (self.launch.site.shape, Vec::new());
        let mut blocks = vec![None; shape.arrays.len()];
        for (watched, windows) in arrangement.watched().filter(|_| passes.contains(&Pass::Claim)) {
            let Some(view) = watched.claims else { continue };
            // Its pages cost nothing, since the claims stay on the devices.
            claims.push(vec![0u64; widest(windows) * windows.len()]);
            blocks[shape.views[view]] = Some(widest(windows) as i64);
        }
        // They are dropped before the memory is.
        let residencies: Vec<_> = claims.iter().map(|_| Residency::default()).collect();
        let operands = self.with_claims(&mut claims, Some(&residencies));
        let launch = Launch { operands: &operands, ..self.launch };
        let run = |engine: &mut Engine, pass| -> Result<_, DeviceError> {
            let stage = match pass {
                Pass::Measure(stage) => stage,
                _ => self.irregular.scatter_stage().expect("it makes claims"),
            };
            let job = Job { summing: pass == Pass::Clear, ..self.job(stages[stage]) };
            // SAFETY: each array has a residency that outlives this.
            let mut bound = unsafe { launch.bind(engine, self.analysis, &job, &blocks, &[]) };
            bound.arrange(arrangement);
            let (instance, Bound { arrays, views, binding }) = (&self.analysis.instance, &bound);
            let subject = Subject { instance, nest: self.nest, binding, machine: engine.machine() };
            let tasks = arrangement.tasks(&subject, pass);
            let plan = |before: &[_]| Arc::new(subject.plan_tasks(&tasks, before));
            // SAFETY: the tasks' footprints hold what this stage touches, and it gives findings.
            unsafe {
                let results = engine.run_tasks(&job, arrays, views, plan)?.ok();
                Ok(results.and_then(|all| all.into_iter().map(|it| Found::new(it)).collect()))
            }
        };
        launch.in_session(|engine| {
            let mut found = Some(Vec::new());
            for &pass in passes {
                if found.is_some() {
                    found = run(engine, pass)?;
                }
            }
            Ok(found)
        })
    }

    /// The inspector's kernels, or why they cannot be trusted.
    fn stages(self) -> Result<Vec<&'a dyn AnyKernel>, String> {
        let (shape, kernels) = (self.launch.site.shape, self.launch.slices.kernels);
        let reason = |why: &str| format!("its indices cannot be found beforehand: {why}");
        // Only the device pass can tell that they depend on nothing else.
        device_code::find(self.launch.kernel.key()).map_err(|why| reason(&why))?;
        let mut inputs = shape.accesses.iter().filter(|access| self.is_input(access));
        let is_written = |array: usize| {
            shape
                .accesses
                .iter()
                .any(|it| shape.views[it.view] == array && it.effect != Effect::Read)
        };
        if self.nest.independent_levels < self.nest.space.len()
            && inputs.any(|input| is_written(shape.views[input.view]))
        {
            return Err(reason("they may depend on earlier iterations of an inner loop"));
        }
        let stage = |kernel: &Option<&'a dyn AnyKernel>| match kernel {
            Some(kernel) if self.agrees_with_loop(*kernel) => Ok(*kernel),
            Some(_) => Err(reason(
                "a kernel that finds them might not agree with the loop, as with floats under `fast_math`",
            )),
            None => Err(reason(
                "they depend on a variable that holds a `Cell`, a `&mut` or an iterator",
            )),
        };
        kernels[..self.irregular.stages()].iter().map(stage).collect()
    }

    fn filter(self) -> Option<&'a dyn AnyKernel> {
        let filter = self.launch.slices.kernels.get(self.irregular.stages());
        filter.copied().flatten().filter(|&filter| self.agrees_with_loop(filter))
    }

    /// Whether a derived kernel is sure to compute the values that the loop's own does.
    fn agrees_with_loop(self, kernel: &dyn AnyKernel) -> bool {
        device_code::find(kernel.key()).is_ok_and(|code| code.portable || !self.irregular.fast_math)
    }

    /// Whether finding the windows of the gathers may save more than it costs.
    fn is_worth_it(self) -> bool {
        let (shape, operands) = (self.launch.site.shape, self.launch.operands);
        let lens =
            self.irregular.watched.iter().map(|it| operands[shape.views[it.view]].layout.len);
        let iterations: i64 = self.nest.space.iter().map(|extent| extent.count()).product();
        self.launch.devices > 1
            && lens.max().is_some_and(|len| len as i64 > iterations / ITERATIONS_PER_TABLE_ENTRY)
    }

    fn is_input(self, access: &Access) -> bool {
        (0..self.irregular.stages()).any(|stage| access.is_made_by(Some(stage)))
    }

    /// The arrays that the stages read, with repeats.
    fn input_arrays(self) -> impl Iterator<Item = &'a Operand<'a>> {
        let (shape, operands) = (self.launch.site.shape, self.given);
        let accesses = shape.accesses.iter().filter(move |access| self.is_input(access));
        accesses.map(|access| &operands[shape.views[access.view]]).filter(|it| it.layout.is_array)
    }

    /// `None` if they could change unnoticed.
    fn inputs(self, devices: usize) -> Option<Inputs> {
        if self.irregular.hidden_inputs {
            return None;
        }
        let (mut versions, mut small) = (Vec::new(), Vec::new());
        for input in self.input_arrays() {
            if let Some(residency) = input.residency {
                versions.push(Some(residency.version()?));
            } else if input.bytes() <= COMPARED_BYTES && input.layout.own_words().is_none() {
                versions.push(None);
                // SAFETY: the operand borrows all of that memory, and the loop has not yet run.
                small.push(unsafe {
                    slice::from_raw_parts(input.host.address.cast(), input.bytes())
                });
            } else {
                return None;
            }
        }
        let (kernel, values) = (self.launch.kernel.key(), self.launch.slices.bytes(&small));
        Some(Inputs { kernel, versions, values, devices })
    }

    /// The views whose elements are claimed.
    fn claimed(self) -> impl Iterator<Item = usize> {
        self.irregular.watched.iter().filter(|it| it.claims.is_some()).map(|it| it.view)
    }

    /// The operands, with these in the places that are held for the claims, which come last.
    fn with_claims<'b>(
        self,
        claims: &'b mut [Vec<u64>],
        residencies: Option<&'b [Residency]>,
    ) -> Vec<Operand<'b>>
    where
        'a: 'b,
    {
        let mut operands = self.launch.operands.to_vec();
        operands.truncate(operands.len() - claims.len());
        for (number, claims) in claims.iter_mut().enumerate() {
            let residency = residencies.map(|residencies| &residencies[number]);
            operands.push(Operand { residency, ..claims.__jacc_write().0 });
        }
        operands
    }

    fn job<'b>(self, kernel: &'b dyn AnyKernel) -> Job<'b>
    where
        'a: 'b,
    {
        Job::new(kernel, self.nest, self.launch.site.shape.open_ended)
    }

    fn conflict(self) -> String {
        let shape = self.launch.site.shape;
        let names: Vec<_> =
            self.claimed().map(|view| shape.arrays[shape.views[view]].name).collect();
        let only_updates = |view: usize| {
            let is_of_it = |access: &&Access| shape.views[access.view] == shape.views[view];
            let mut accesses = shape.accesses.iter().filter(is_of_it);
            accesses.all(|access| access.bounds_only || access.effect == Effect::Update)
        };
        let advice = match (self.claimed().all(only_updates), &names[..]) {
            (true, [name]) => {
                format!("; if it only adds to them, say so with `reduction(+: {name})`")
            }
            _ => String::new(),
        };
        format!(
            "an iteration uses elements of `{}` that another one writes{advice}",
            names.join("` or `")
        )
    }

    #[track_caller]
    fn decline(self, reason: &str) -> Option<Outcome> {
        self.launch.decline(reason);
        None
    }
}

impl Bound {
    /// Tells the kernels of their windows.
    pub(super) fn arrange(&mut self, arrangement: &Arrangement) {
        for (view, facts) in self.views.iter_mut().enumerate() {
            facts.lens = arrangement.lens(view);
        }
    }
}
