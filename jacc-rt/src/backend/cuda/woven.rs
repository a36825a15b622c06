//! Launches a woven kernel: chooses its variant and its grid, and has the driver assemble it.

use std::path::PathBuf;

use jacc_kernels::Extent;

use super::device::{Device, Start};
use super::driver::{Function, Result};
use super::grid::Grid;
use crate::backend::{DeviceView, Job};
use crate::erased::bytes_of;
use crate::hints::Hints;
use crate::plan::Launch;
use crate::recycled::List;
use crate::weave::tuning::MOST_VARIANTS;
use crate::weave::{Bytes, Lanes, Module, Pattern, Plan, Pointwise, Task, Variant};

pub struct Options {
    /// Whether threads get several lanes even where that leaves the GPU idle.
    pub eager: bool,
    pub dump: Option<PathBuf>,
}

/// A pattern, and parameters that it fits.
pub struct Woven<'a> {
    pub pattern: &'a Pattern,
    pub members: &'a [Bytes],
    pub options: &'a Options,
}

impl Woven<'_> {
    /// # Safety
    ///
    /// As for [`Devices::launch`](crate::backend::Devices::launch). The pattern must be the job's.
    pub unsafe fn launch(
        &self,
        device: &mut Device,
        launch: &Launch,
        job: &Job,
        views: &[DeviceView],
    ) -> Result<()> {
        let Woven { pattern, members, .. } = *self;
        let origins = views.iter().map(|view| view.raw.origin.addr() as i64).collect();
        let task = &pattern.task(&launch.space, origins, members);
        let (variant, grid, rows) = match &pattern.plan {
            Plan::Pointwise(plan) => {
                let (best, grid) = self.pointwise(plan, device, &launch.space, job, task);
                // With one lane, threads stride over whatever the grid does not cover.
                (self.affordable(device, best, || Variant::unaligned(Lanes::ONE)), grid, 0)
            }
            Plan::Stencil(plan) => {
                let variant =
                    self.affordable(device, plan.variant(task), || plan.general_variant());
                let tiling = plan.tiling(task, &variant, device.resident_threads() as i64);
                (variant, Grid { blocks: tiling.blocks, threads: tiling.threads }, tiling.rows)
            }
        };
        let argument = pattern.argument(task, &variant, rows);
        let function = self.function(device, variant)?;
        let start = Start { function, parameters: bytes_of(&argument), folds: &[], grid: &grid };
        // SAFETY: the caller vouches for the views, and a grid that reduces is within the limits.
        unsafe { device.run(start, views, pattern.reduces().then_some((job, launch.slot))) }
    }

    fn pointwise(
        &self,
        plan: &Pointwise,
        device: &Device,
        space: &[Extent],
        job: &Job,
        task: &Task,
    ) -> (Variant, Grid) {
        let limits = device.limits(self.pattern.reduces());
        let (&columns, rows) = space.split_last().expect("there is an axis");
        let has_lanes = self.options.eager || device.is_filled_by(space);
        let grid = if self.pattern.reduces() && !job.kernel.is_exact() {
            // The grid decides the bits of the results, so it is that of the last loop alone.
            let nest = job.fused.and_then(|fused| fused.reducing).unwrap_or(job.nest);
            Grid::new(nest, space, device.batch(job, space), Hints::default(), limits)
        } else if let Some(variant) = plan.adjacent(&task.origins).filter(|_| has_lanes) {
            let mut groups = List::from(rows);
            groups.push(Extent { start: 0, end: task.groups(variant.lanes) });
            return (variant, Grid::new(job.nest, &groups, 1, Hints::default(), limits));
        } else {
            let batch = if has_lanes { plan.most_lanes() as u32 } else { 1 };
            Grid::new(job.nest, space, batch, Hints::default(), limits)
        };
        let width = i64::from(grid.blocks[0]) * i64::from(grid.threads[0]);
        (Variant::new(plan.strided(columns.count(), width), &task.origins), grid)
    }

    /// `best`, unless the device has too many others.
    fn affordable(&self, device: &Device, best: Variant, general: impl Fn() -> Variant) -> Variant {
        let known = device.woven.get(&self.pattern.id).map_or(&[][..], Vec::as_slice);
        if known.len() < MOST_VARIANTS || known.iter().any(|(it, _)| *it == best) {
            best
        } else {
            general()
        }
    }

    /// Writes and loads a variant, the first time.
    fn function(&self, device: &mut Device, variant: Variant) -> Result<Function> {
        let known = device.woven.entry(self.pattern.id).or_default();
        if let Some(&(_, function)) = known.iter().find(|(it, _)| *it == variant) {
            return Ok(function);
        }
        let Module { entry, ptx } = self.pattern.write(&variant);
        if let Some(Err(reason)) =
            self.options.dump.as_ref().map(|to| crate::ptx::dump(to, &entry, &ptx))
        {
            eprintln!("jacc: JACC_DUMP lacks a woven kernel: {reason}");
        }
        let function = device.queue.load(&ptx, &entry)?;
        known.push((variant, function));
        Ok(function)
    }
}
