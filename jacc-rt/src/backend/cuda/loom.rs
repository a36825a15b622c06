//! Chooses the kernel of each task: a fused one, a specialised one, or the general one.

use std::sync::Arc;

use jacc_kernels::{Extent, RawView, Sharing};

use super::device::Device;
use super::driver::Result;
use super::woven::{Options, Woven};
use crate::backend::{DeviceView, Job};
use crate::device_code::{self, KernelCode};
use crate::erased::{AnyKernel, append_frozen};
use crate::fusion::{Fused, Member};
use crate::memory::NOWHERE;
use crate::plan::Launch;
use crate::recycled::List;
use crate::settings::{Effort, Settings};
use crate::weave::tuning::specialising::{INSTRUCTIONS_PER_SECOND, LEAST_SECONDS};
use crate::weave::{Bytes, Families, Launched, Pattern, Refusal, Specialiser};

/// The patterns, which all devices share.
pub struct Loom {
    families: Families,
    /// That of the fused loops which are about to run.
    prepared: Option<Arc<Pattern>>,
    /// `None` if single loops keep their general kernels.
    specialiser: Option<Specialiser>,
    options: Options,
    pub specialised_launches: usize,
}

impl Loom {
    pub fn new(settings: &Settings) -> Self {
        let eager = settings.effort == Effort::Eager;
        Loom {
            families: Families::default(),
            prepared: None,
            specialiser: (settings.effort >= Effort::Single).then(|| Specialiser::new(eager)),
            options: Options { eager, dump: settings.dump.clone() },
            specialised_launches: 0,
        }
    }

    /// See [`Devices::prepare`](crate::backend::Devices::prepare).
    pub fn prepare(&mut self, fused: Fused) -> std::result::Result<(), Refusal> {
        if fused.reducing.is_some_and(|nest| nest.independent_levels < nest.space.len()) {
            return Err("an inner loop of the reduction runs in order");
        }
        self.prepared = Some(self.families.pattern(fused, &members(fused, |_| None))?);
        Ok(())
    }

    /// # Safety
    ///
    /// As for [`Devices::launch`](crate::backend::Devices::launch).
    pub unsafe fn launch(
        &mut self,
        device: &mut Device,
        launch: &Launch,
        job: &Job,
        views: &[DeviceView],
    ) -> Result<()> {
        let options = &self.options;
        if let Some(fused) = job.fused {
            assert!(views.iter().all(|view| view.packed.is_none()), "a fused loop does not pack");
            let members = &members(fused, |view| Some(views[view].raw));
            let pattern = self.prepared.as_deref().filter(|it| it.recipe() == fused.recipe);
            let pattern = pattern.expect("the loops have just been prepared");
            // SAFETY: the pattern is the job's, and the caller vouches for the views.
            return unsafe {
                Woven { pattern, members, options }.launch(device, launch, job, views)
            };
        }
        if let Some(specialiser) = &mut self.specialiser
            && let Some(code) = specialisable(job, views)
            && let seconds = seconds(device, launch, job, code)
            && (seconds >= LEAST_SECONDS || options.eager)
        {
            let raw: List<_> = views.iter().map(|view| view.raw).collect();
            let first_alike = |view: &DeviceView| {
                raw.iter().take_while(|it| it.origin != view.raw.origin).count()
            };
            let shared: List<_> =
                views.iter().map(|it| (first_alike(it), it.usage.writes)).collect();
            let (space, reduces) = (&job.nest.space, job.kernel.result_size() > 0 && !job.unread);
            let members = &[parameters(job.kernel, space, &raw)];
            let launched = Launched {
                code,
                space,
                views: &shared,
                reduces,
                parameters: &members[0],
                task: [launch.device, launch.slot],
                seconds,
            };
            if let Some(pattern) = specialiser.pattern(&launched) {
                self.specialised_launches += 1;
                // SAFETY: the pattern fits the job, and the caller vouches for the views.
                return unsafe {
                    Woven { pattern, members, options }.launch(device, launch, job, views)
                };
            }
        }
        // SAFETY: the caller vouches for the views.
        unsafe { device.launch(launch, job, views) }
    }
}

/// The job's code, if its point form may run at each point in any order, on plain buffers.
fn specialisable(job: &Job, views: &[DeviceView]) -> Option<&'static KernelCode> {
    let code = device_code::get(job.kernel.key()).filter(|code| code.point.is_some())?;
    let is_whole = job.second.is_none() && job.skipped_parts == 0;
    let is_plain = is_whole && job.takes_hints() && job.hints.0.is_empty();
    let is_independent = job.nest.divisible && job.nest.independent_levels == job.nest.space.len();
    let is_in_bounds = code.can_skip_checks(job.nest.in_bounds);
    (is_plain && is_independent && is_in_bounds && views.iter().all(|it| it.packed.is_none()))
        .then_some(code)
}

/// About how long the general kernel takes, if each of its loops runs once.
fn seconds(device: &Device, launch: &Launch, job: &Job, code: &KernelCode) -> f64 {
    let instructions = Extent::volume(&launch.space) as f64 * code.instructions as f64
        / f64::from(job.kernel.batch());
    let rate = device.queue.gpu.multiprocessors as f64 * INSTRUCTIONS_PER_SECOND;
    (launch.bytes as f64 / device.specification.bandwidth).max(instructions / rate)
}

/// Each member's parameters. No pattern relies on the value of a view.
fn members(fused: Fused, view: impl Fn(usize) -> Option<RawView>) -> List<Bytes> {
    // The launch has proved each index to be in bounds.
    let unstored = RawView { len: isize::MAX as usize, ..NOWHERE };
    let of_field = |field: &Option<usize>| {
        field.map_or(NOWHERE, |field| {
            fused.recipe.fields[field].input.and_then(&view).unwrap_or(unstored)
        })
    };
    let of_member = |(member, kernel): (&Member, &&dyn AnyKernel)| {
        parameters(*kernel, &member.space, &member.fields.iter().map(of_field).collect::<List<_>>())
    };
    fused.recipe.members.iter().zip(fused.kernels).map(of_member).collect()
}

fn parameters(kernel: &dyn AnyKernel, space: &[Extent], views: &[RawView]) -> Bytes {
    let mut bytes = Bytes::default();
    append_frozen(&mut bytes, &kernel.arguments(space, views, Sharing::NONE, 0).bytes);
    bytes
}
