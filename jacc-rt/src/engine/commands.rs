//! Turns a plan's commands into calls of the back end, with addresses in place of names.

use std::time::Instant;

use jacc_kernels::RawView;

use super::{ArrayId, Engine, ViewFacts};
use crate::backend::{DeviceError, DeviceView, Job, Strip, Usage, Volume};
use crate::memory::NOWHERE;
use crate::packing::Packed;
use crate::plan::{Buffer, Command, Lane, Launch, Place};
use crate::recycled::List;
use crate::sets::{Rows, Step};

impl Engine {
    /// The allocations must have been made. Only a loop's plan has launches, and needs `job`.
    pub(super) fn carry_out(
        &mut self,
        commands: &[Command],
        arrays: &[ArrayId],
        job: Option<(&Job, &[ViewFacts])>,
    ) -> Result<(), DeviceError> {
        if let Some(timeline) = &mut self.timeline {
            let word_size = |array: usize| self.residents[&arrays[array]].host.word_size;
            commands.iter().for_each(|command| timeline.issue(command, word_size));
        }
        let mut start = None;
        for command in self.devices.schedule(commands) {
            match command {
                Command::Allocate(_) => {}
                Command::Free(buffer) => {
                    let resident = self.resident(arrays[buffer.array]);
                    let allocation = resident.allocations.swap_remove(resident.position_of(buffer));
                    self.release(allocation);
                }
                Command::Copy { from, to, part, lane } => {
                    let (mut first, slices) = part.sliced();
                    first
                        .try_for_each(|rows| self.copy(arrays, [from, to], rows, slices, *lane))?;
                }
                Command::Signal(queue) => self.devices.signal(*queue)?,
                Command::Wait { queue, on } => self.devices.wait(*queue, *on)?,
                Command::Launch(launch) => {
                    let (job, facts) = job.expect("only a loop's plan has launches");
                    if self.meter.kernels.is_some() && start.is_none() {
                        self.devices.synchronize()?;
                        start = Some(Instant::now());
                    }
                    self.launch(launch, arrays, job, facts)?;
                }
            }
        }
        if let Some((start, seconds)) = start.zip(self.meter.kernels.as_mut()) {
            self.devices.synchronize()?;
            *seconds += start.elapsed().as_secs_f64();
        }
        Ok(())
    }

    fn copy(
        &mut self,
        arrays: &[ArrayId],
        ends: [&Place; 2],
        rows: Rows,
        slices: Step,
        lane: Lane,
    ) -> Result<(), DeviceError> {
        let resident = |place: &Place| &self.residents[&arrays[place.array()]];
        let word_size = resident(ends[0]).host.word_size;
        let strip = |place: &Place| {
            let resident = resident(place);
            let (address, Rows { start, pitch, .. }, slice_pitch) = match place {
                Place::Host { .. } => (resident.host.address, rows, slices.stride),
                Place::Device(buffer @ Buffer { frame, .. }) => (
                    resident.address_of(buffer),
                    frame.locate(rows)?,
                    frame.distance(slices.stride)?,
                ),
            };
            let [start, pitch, slice_pitch] =
                [start, pitch, slice_pitch as usize].map(|words| words * word_size);
            Some(Strip {
                device: place.device(),
                address: address.wrapping_add(start),
                pitch,
                slice_pitch,
            })
        };
        let [Some(from), Some(to)] = ends.map(strip) else {
            let one = Step { stride: 0, count: 1 };
            let slice =
                |slice| Rows { start: rows.start + (slice * slices.stride) as usize, ..rows };
            return match slices.count {
                1 => rows.singly().try_for_each(|row| self.copy(arrays, ends, row, one, lane)),
                count => {
                    (0..count).try_for_each(|at| self.copy(arrays, ends, slice(at), one, lane))
                }
            };
        };
        let volume = Volume {
            width: rows.width * word_size,
            rows: rows.count,
            slices: slices.count as usize,
        };
        let bytes = volume.width * volume.rows * volume.slices;
        match (from.device, to.device) {
            (None, _) => self.counters.host_to_device_bytes.add(bytes),
            (_, None) => self.counters.device_to_host_bytes.add(bytes),
            (from, to) if from != to => self.counters.device_to_device_bytes.add(bytes),
            _ => {}
        }
        self.counters.copies.add(1);
        let is_between_devices = from.device.is_some() && to.device.is_some();
        let traffic = if is_between_devices { &mut self.meter.peer } else { &mut self.meter.host };
        traffic.add(bytes as u64);
        // SAFETY: a plan copies within the windows that it names, and orders each copy after what
        // writes its source. It writes the host only where the host is stale.
        unsafe { self.devices.copy(from, to, volume, lane) }
    }

    fn launch(
        &mut self,
        launch: &Launch,
        arrays: &[ArrayId],
        job: &Job,
        facts: &[ViewFacts],
    ) -> Result<(), DeviceError> {
        let view = |(buffer, facts): (&Option<Buffer>, &ViewFacts)| {
            let (origin, packed) = buffer.as_ref().map_or((NOWHERE.origin, None), |buffer| {
                let resident = &self.residents[&arrays[buffer.array]];
                let (address, word_size) = (resident.address_of(buffer), resident.host.word_size);
                let origin =
                    address.wrapping_offset(-buffer.frame.span.start as isize * word_size as isize);
                (origin, Packed::new(address, &buffer.frame, word_size))
            });
            let origin = origin.wrapping_add(launch.device * facts.device_stride);
            let len = facts.lens.as_ref().map_or(facts.len, |lens| lens[launch.device]);
            let address =
                |buffer: &Buffer| self.residents[&arrays[buffer.array]].address_of(buffer);
            let buffer = buffer.as_ref().map_or(0, |buffer| address(buffer).addr());
            let usage = Usage { buffer, writes: facts.written };
            DeviceView { raw: RawView { origin, len }, packed, usage }
        };
        let views: List<_> = launch.views.iter().zip(facts).map(view).collect();
        let iterations: i64 = launch.space.iter().map(|extent| extent.count()).product();
        self.counters.devices[launch.device].iterations.add(iterations as usize);
        let kernel =
            job.kernels().nth(launch.kernel).expect("a task runs one of its job's kernels");
        // SAFETY: the plan has put each view's reach in its buffer, with current values, and packs
        // only for kernels that can use that.
        unsafe {
            self.devices.launch(
                launch,
                &Job { kernel, skipped_parts: launch.skipped_parts, ..*job },
                &views,
            )
        }
    }
}
