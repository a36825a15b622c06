//! Runs one loop on the devices: makes room for it, carries out its plan, and gathers its results.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::{ArrayId, Engine, ViewFacts};
use crate::backend::{DeviceError, Job, KernelPanic, Outcome};
use crate::device_code::KernelCode;
use crate::erased::Results;
use crate::packing;
use crate::plan::{Coherence, Plan};
use crate::recycled::List;

impl Engine {
    /// Whether the job's kernels, which have this many views, can use packed buffers.
    pub fn packs(&mut self, job: &Job, views: usize) -> bool {
        let mut packs = |code: &KernelCode| {
            let has_packed_form =
                || packing::packed_form(code, job.nest.space.len(), views).is_some();
            *self.packs.entry(code.key).or_insert_with(has_packed_form)
        };
        self.machine.devices.len() > 1
            && job.codes().next().is_some()
            && job.codes().all(&mut packs)
    }

    /// [`run_tasks`](Self::run_tasks), with the results combined in order, if they are for the host.
    ///
    /// # Safety
    ///
    /// As for that.
    pub unsafe fn run(
        &mut self,
        job: &Job,
        arrays: &[ArrayId],
        views: &[ViewFacts],
        plan: impl Fn(&[Arc<Coherence>]) -> Arc<Plan>,
        results: &mut Results,
    ) -> Result<Outcome, DeviceError> {
        // SAFETY: the caller vouches for the plan.
        let each = unsafe { self.run_tasks(job, arrays, views, plan) }?;
        if !job.is_for_host() {
            return Ok(each.map(drop));
        }
        Ok(each.and_then(|mut each| {
            let (total, rest) = each.split_first_mut().expect("a nest has at least one iteration");
            // SAFETY: all are results of this kernel.
            let combine =
                || rest.iter().for_each(|results| unsafe { job.kernel.combine(total, results) });
            // The operator may be the user's, and a panic here would poison the engine.
            catch_unwind(AssertUnwindSafe(combine))
                .map(|()| *results = *total)
                .map_err(KernelPanic::caught)
        }))
    }

    /// Runs a loop on the admitted `arrays`, making room for it if need be. Gives the results of
    /// the tasks that ran its first kernel, by device, or else the first panic.
    ///
    /// # Safety
    ///
    /// `plan` must give a plan for this job's loop, in which `arrays` have their types and lengths.
    pub unsafe fn run_tasks(
        &mut self,
        job: &Job,
        arrays: &[ArrayId],
        views: &[ViewFacts],
        plan: impl Fn(&[Arc<Coherence>]) -> Arc<Plan>,
    ) -> Result<Result<List<Results>, Box<KernelPanic>>, DeviceError> {
        let attempt = |engine: &mut Self| {
            let plan = plan(&engine.states(arrays));
            engine.allocate_for(&plan.commands, arrays).map(|()| plan)
        };
        let mut planned = attempt(self);
        // First evict the arrays that the loop does not use, then those that it does.
        for own in [false, true] {
            if matches!(planned, Err(DeviceError::OutOfMemory)) {
                let ids: Vec<_> = self
                    .residents
                    .keys()
                    .copied()
                    .filter(|id| arrays.contains(id) == own)
                    .collect();
                ids.into_iter().try_for_each(|id| self.evict(id))?;
                planned = attempt(self);
            }
        }
        let plan = planned?;
        self.carry_out(&plan.commands, arrays, Some((job, views)))?;
        self.counters.specialised_launches.add(self.devices.take_specialised_launches());
        self.blocks_pay &= !plan.breaks_blocks;
        plan.displaced.iter().for_each(|&bytes| self.meter.host.add(bytes));
        let outcome = self.gather(job, &plan)?;
        for ((&id, after), unfetched) in arrays.iter().zip(&plan.after).zip(&plan.unfetched) {
            let resident = self.resident(id);
            resident.coherence = after.clone();
            resident.visits = 0;
            if outcome.is_err() {
                // What the host has there may be old, but it is valid, and the devices' may not be.
                Arc::make_mut(&mut resident.coherence).record_write(None, unfetched);
            }
        }
        Ok(outcome)
    }

    fn gather(
        &mut self,
        job: &Job,
        plan: &Plan,
    ) -> Result<Result<List<Results>, Box<KernelPanic>>, DeviceError> {
        let busy = || plan.kernels.iter().enumerate().filter(|(_, kernels)| !kernels.is_empty());
        for (device, kernels) in busy() {
            self.counters.devices[device].kernel_launches.add(1);
            self.devices.request_results(device, job, kernels.len())?;
        }
        if let Some(timeline) = self.timeline.as_mut().filter(|_| job.waits()) {
            timeline.gather(busy().map(|(device, _)| device), job.kernel.result_size() > 0);
        }
        let mut all = Ok(List::default());
        for (device, kernels) in busy() {
            match (&mut all, self.devices.finish(device, job, kernels.len())?) {
                (Ok(all), Ok(own)) => {
                    all.extend(
                        own.into_iter()
                            .zip(kernels)
                            .filter(|(_, kernel)| **kernel == 0)
                            .map(|(own, _)| own),
                    );
                }
                (Ok(_), Err(panic)) => all = Err(panic),
                (Err(_), _) => {}
            }
        }
        Ok(all)
    }
}
