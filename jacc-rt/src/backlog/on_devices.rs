//! Carries out a step of a schedule on the devices.

use std::sync::Arc;

use super::drain::Drain;
use super::{Held, Waiting};
use crate::backend::{DeviceError, Job};
use crate::engine::{Bound, Engine, Lent};
use crate::erased::{AnyKernel, Results};
use crate::fusion::{Fused, Manner};
use crate::optimise::{Fusion, LARGE_BYTES, Single, Step};
use crate::plan::{Coherence, Plan};
use crate::recycled::List;
use crate::report::{Note, Rule};

/// About how long the driver takes to compile a member's share of a kernel, in seconds.
const COMPILING_POINTWISE: f64 = 5e-3;
const COMPILING_STENCIL: f64 = 10e-3;
/// What it saves not to start a kernel, in seconds.
const LAUNCH: f64 = 1.5e-6;

impl<'a> Drain<'a> {
    pub fn on_devices(
        &mut self,
        engine: &mut Engine,
        step: &Step,
        devices: usize,
    ) -> Result<(), DeviceError> {
        if let Step::Fused(fusion) = step {
            let refusal = match self.run_fused(engine, fusion, devices) {
                Ok(Ok(())) => {
                    self.has_fused(fusion);
                    return Ok(());
                }
                Ok(Err(reason)) => reason,
                Err(DeviceError::OutOfMemory) => "the devices lack the room",
                Err(error) => return Err(error),
            };
            self.note(fusion.members[1].number, Note::Refused(refusal));
        }
        step.members().iter().try_for_each(|single| self.run_single(engine, single, devices))
    }

    fn run_single(
        &mut self,
        engine: &mut Engine,
        single: &Single,
        devices: usize,
    ) -> Result<(), DeviceError> {
        if let Some(exchange) = &single.exchange {
            let [to, from] = [exchange.to, exchange.from].map(|array| self.arrays[array].tag.id);
            if engine.exchange(to, from, &exchange.words)? {
                self.note(single.number, Note::Fired(Rule::Exchanged));
                return Ok(());
            }
        }
        let it = &self.waiting[single.number];
        let (job, bound) = (it.job(), bind(engine, it, devices));
        let subject = bound.subject(engine, &it.analysis.instance, job.nest);
        let plan =
            |before: &[_]| it.analysis.plans.get(&bound.binding, before, || subject.plan(before));
        match self.launch(engine, &job, it.sink(), &bound, plan) {
            Err(DeviceError::OutOfMemory) => {
                let complaint =
                    self.runtime.fall_back(it.site, "on the CPU", crate::engine::NO_ROOM);
                self.complaint = self.complaint.take().or(complaint.err());
                self.beside_devices(
                    engine,
                    &Step::Single(Single { number: single.number, exchange: None }),
                )
            }
            outcome => outcome,
        }
    }

    /// Runs the loops as one kernel, or else says why not.
    fn run_fused(
        &mut self,
        engine: &mut Engine,
        fusion: &Fusion,
        devices: usize,
    ) -> Result<Result<(), &'static str>, DeviceError> {
        let Some(nest) = fusion.analysis.nest() else {
            return Ok(Err("the iterations of the fused loop may depend on each other"));
        };
        if !self.pays_to_compile(engine, fusion, devices) {
            return Ok(Err("it has not yet run long enough to repay compiling a kernel"));
        }
        let kernels = self.kernels(&fusion.members);
        let fused = self.fused(fusion, &kernels);
        if let Err(reason) = engine.prepare(fused)? {
            return Ok(Err(reason));
        }
        let mut lent = List::default();
        for view in &fusion.views {
            let held = self.arrays[view.array];
            let id = if view.is_shadow { engine.shadow(held.tag.id) } else { held.tag.id };
            lent.push(Some(Lent { id, len: held.len, written: !view.written.is_empty() }));
        }
        let (job, instance) = (self.job(fusion, fused), &fusion.analysis.instance);
        let bound = engine.bind(&job, instance, &lent, &[], devices);
        let subject = bound.subject(engine, instance, nest);
        // The pieces decide the bits of the results, so they are those of the last loop alone.
        let last = self.last(fusion);
        let alone =
            (bound.binding.freedom.fixed && devices > 1).then(|| bind(engine, last, devices));
        let model = alone.as_ref().map(|it| {
            (it.subject(engine, &last.analysis.instance, last.nest()), engine.states(&it.arrays))
        });
        let make = |before: &[_]| match &model {
            Some((model, states)) => subject.plan_like(model, states, before),
            None => subject.plan(before),
        };
        let plan =
            |before: &[_]| fusion.analysis.plans.get(&bound.binding, before, || make(before));
        self.launch(engine, &job, last.sink(), &bound, plan)?;
        for view in fusion.views.iter().filter(|view| view.is_shadow) {
            engine.adopt_shadow(self.arrays[view.array].tag.id, &view.written)?;
        }
        Ok(Ok(()))
    }

    /// Whether running the loops one by one has by now cost as much as compiling them would.
    fn pays_to_compile(&self, engine: &mut Engine, fusion: &Fusion, devices: usize) -> bool {
        let bytes =
            |array: usize| self.arrays[array].host.words * self.arrays[array].host.word_size;
        let (members, is_pointwise) =
            (fusion.members.len() as f64, fusion.recipe.manner == Manner::Pointwise);
        let price = members * if is_pointwise { COMPILING_POINTWISE } else { COMPILING_STENCIL };
        let saved =
            fusion.saved_bytes / engine.machine().bandwidth(devices) + (members - 1.0) * LAUNCH;
        self.runtime.setting.eager
            || engine.devices().is_simulated()
            || (is_pointwise && fusion.locals().any(|array| bytes(array) as f64 >= LARGE_BYTES))
            || engine.credit(fusion.fingerprint, saved) >= price
    }

    fn launch(
        &mut self,
        engine: &mut Engine,
        job: &Job,
        sink: Option<&Held>,
        Bound { arrays, views, .. }: &Bound,
        plan: impl Fn(&[Arc<Coherence>]) -> Arc<Plan>,
    ) -> Result<(), DeviceError> {
        let sink = sink.map(|it| it.tag.id);
        sink.map_or(Ok(()), |id| engine.collect(id, 0))?;
        let job = Job { sink: sink.map(|id| engine.pin(id, 0, true).expose_provenance()), ..*job };
        let mut results = Results::UNSET;
        // SAFETY: the plan is made from this loop's analysis, for these arrays.
        let outcome = unsafe { engine.run(&job, arrays, views, plan, &mut results) };
        sink.inspect(|&id| engine.unpin(id, 0));
        self.has_run(&job, outcome?, &results);
        Ok(())
    }

    fn last(&self, fusion: &Fusion) -> &'a Waiting {
        &self.waiting[fusion.members[fusion.members.len() - 1].number]
    }

    pub fn fused<'f>(&self, fusion: &'f Fusion, kernels: &'f [&'f dyn AnyKernel]) -> Fused<'f>
    where
        'a: 'f,
    {
        let last = self.last(fusion);
        Fused {
            recipe: &fusion.recipe,
            kernels,
            reducing: last.traits.reduces.then(|| last.nest()),
        }
    }

    pub fn job<'f>(&self, fusion: &'f Fusion, fused: Fused<'f>) -> Job<'f>
    where
        'a: 'f,
    {
        let nest = fusion.analysis.nest().expect("it has been proved parallel");
        Job { nest, fused: Some(fused), ..self.last(fusion).job() }
    }

    /// Takes note of loops that have run as one kernel.
    pub fn has_fused(&mut self, fusion: &Fusion) {
        self.spare.extend(&fusion.spare);
        if !self.runtime.counters.takes_notes() {
            return;
        }
        let locals: List<_> = fusion.locals().map(|array| self.arrays[array].tag.id).collect();
        for Single { number, .. } in &fusion.members {
            self.note(*number, Note::Fired(fusion.rule()));
            if self.waiting[*number].arrays().any(|it| it.written && locals.contains(&it.tag.id)) {
                self.note(*number, Note::Fired(Rule::Local));
            }
        }
    }
}

fn bind(engine: &mut Engine, it: &Waiting, devices: usize) -> Bound {
    let lent: List<_> = it.operands.iter().map(|held| held.as_ref().map(Held::lent)).collect();
    engine.bind(&it.job(), &it.analysis.instance, &lent, &[], devices)
}
