//! Carries out a step of a schedule in the host's memory.

use std::time::Instant;

use jacc_kernels::RawView;

use super::Held;
use super::drain::Drain;
use crate::backend::{DeviceError, Job, cpu, streaming};
use crate::engine::Engine;
use crate::erased::Results;
use crate::fusion::sweep::Sweep;
use crate::fusion::{Fused, Manner};
use crate::memory::NOWHERE;
use crate::optimise::{Exchange, Fusion, Single, Step};
use crate::recycled::List;
use crate::report::{Note, Rule};

impl<'a> Drain<'a> {
    /// [`on_cpu`](Self::on_cpu), for arrays that the devices may hold.
    pub fn beside_devices(&mut self, engine: &mut Engine, step: &Step) -> Result<(), DeviceError> {
        for it in step.members().iter().map(|it| &self.waiting[it.number]) {
            for (held, effects) in it.effects() {
                engine.relocate(held.tag.id, held.host.address);
                engine.serve_host(
                    held.tag.id,
                    &effects.reads.union(&effects.writes),
                    &effects.writes,
                )?;
            }
        }
        let start = Instant::now();
        self.on_cpu(step);
        engine.meter.kernels = engine.meter.kernels.map(|_| start.elapsed().as_secs_f64());
        Ok(())
    }

    /// The host must have all that the step uses.
    pub fn on_cpu(&mut self, step: &Step) {
        step.members().iter().for_each(|it| self.homes.make_way(&self.waiting[it.number]));
        match step {
            Step::Single(Single { number, exchange: Some(exchange) })
                if self.runtime.setting.host_exchanges =>
            {
                let pair = [exchange.to, exchange.from].map(|it| self.arrays[it]);
                // SAFETY: the copy writes one, a later loop the other, and they have the same size.
                unsafe { self.homes.open(&pair, &exchange.words) };
                return self.trade(*number, exchange);
            }
            Step::Single(Single { number, .. }) => {
                let it = &self.waiting[*number];
                let view = |&array: &usize| {
                    it.operands[array].as_ref().map_or(NOWHERE, |it| self.view(it))
                };
                let views: List<_> = it.summary.views.iter().map(view).collect();
                let memory = |array: usize| it.operands[array].as_ref().map(|it| it.host);
                let eager = self.runtime.setting.eager;
                let mut run = |job: &Job| self.run_tiles(job, &views, &it.analysis.pace);
                streaming::where_it_pays(
                    &it.job(),
                    it.site,
                    &it.analysis,
                    &memory,
                    eager,
                    &mut run,
                );
                if let Some(sink) = it.sink() {
                    let results = self.results.take().expect("it reduces");
                    // SAFETY: the sink has the size of the results, and the host has been served it.
                    unsafe { results.write_to(sink.host.address, it.kernel.result_size()) };
                }
            }
            Step::Fused(fusion)
                if fusion.analysis.nest().is_none()
                    && fusion.recipe.manner == Manner::Pointwise =>
            {
                return fusion.members.iter().for_each(|it| self.on_cpu(&Step::Single(it.clone())));
            }
            Step::Fused(fusion) => {
                let kernels = self.kernels(&fusion.members);
                let views: List<_> =
                    fusion.views.iter().map(|it| self.view(self.arrays[it.array])).collect();
                let fused = self.fused(fusion, &kernels);
                match fusion.recipe.manner {
                    Manner::Pointwise => {
                        self.run_tiles(&self.job(fusion, fused), &views, &fusion.analysis.pace)
                    }
                    Manner::Stencil => self.sweep(fusion, fused, &views),
                }
                self.has_fused(fusion);
            }
        }
        if !self.runtime.has_devices() {
            let iterations =
                step.members().iter().map(|it| self.waiting[it.number].summary.iterations());
            self.runtime.counters.count_without_devices(|| iterations.sum());
        }
    }

    fn view(&self, array: &Held) -> RawView {
        RawView { origin: self.homes.address(array), len: array.len }
    }

    fn run_tiles(&mut self, job: &Job, views: &[RawView], pace: &cpu::Pace) {
        let mut results = Results::UNSET;
        // SAFETY: no residency lets the program at its array before this is over, and the nest is
        // independent and in bounds.
        let outcome = unsafe { cpu::run(job, views, pace, &mut results) };
        self.has_run(job, outcome, &results);
    }

    fn trade(&mut self, number: usize, exchange: &Exchange) {
        self.homes.trade([exchange.to, exchange.from].map(|it| self.arrays[it]));
        self.note(number, Note::Fired(Rule::Exchanged));
    }

    fn sweep(&mut self, fusion: &Fusion, fused: Fused, views: &[RawView]) {
        let traded = |member: usize| {
            let is_in_a_circle =
                |it: &&Exchange| fusion.circles.iter().any(|circle| circle.arrays.contains(&it.to));
            fusion.members[member].exchange.as_ref().filter(is_in_a_circle)
        };
        for circle in &fusion.circles {
            let arrays: List<_> = circle.arrays.iter().map(|&it| self.arrays[it]).collect();
            // SAFETY: only arrays of one size that loops write are exchanged.
            unsafe { self.homes.open(&arrays, &circle.words) };
        }
        let hosts = fusion.arrays.iter().map(|&it| self.arrays[it].host);
        let bytes = hosts.map(|it| (it.words * it.word_size) as f64).sum();
        let exchanges =
            |member| traded(member).map(|it| [it.from, it.to].map(|array| fusion.field(array)));
        // SAFETY: as in `run_tiles`.
        unsafe {
            Sweep::new(fused, views, &fusion.tables, exchanges, bytes, self.runtime.setting.eager)
                .run()
        };
        for (member, single) in fusion.members.iter().enumerate() {
            traded(member).inspect(|exchange| self.trade(single.number, exchange));
        }
    }
}
