//! Devices simulated on the host, to test how loops are split.
//!
//! Each has its own poisoned memory, and commands run in a random order that their waits allow.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::ptr::with_exposed_provenance_mut;

use jacc_kernels::RawView;

use super::{DeviceError, DeviceView, Devices, Job, KernelPanic, Strip, Volume, cpu};
use crate::erased::Results;
use crate::machine::Specification;
use crate::memory::Memory;
use crate::packing::Packed;
use crate::plan::{Command, Lane, Launch, Queue};
use crate::recycled::List;

/// A NaN as a float, and far out of range as an index.
const POISON: u8 = 0xFF;

pub struct Simulator {
    devices: Vec<Device>,
    order: fastrand::Rng,
}

struct Device {
    specification: Specification,
    buffers: Vec<Memory>,
    /// Those of the latest launch's tasks, each with its slot.
    outcomes: Vec<(usize, Result<Results, Box<KernelPanic>>)>,
}

// SAFETY: the buffers are the simulator's own.
unsafe impl Send for Simulator {}

impl Simulator {
    pub fn new(devices: impl Iterator<Item = Specification>) -> Self {
        let device =
            |specification| Device { specification, buffers: Vec::new(), outcomes: Vec::new() };
        Simulator { devices: devices.map(device).collect(), order: fastrand::Rng::with_seed(0) }
    }
}

impl Devices for Simulator {
    fn names(&self) -> Vec<String> {
        (0..self.devices.len()).map(|device| format!("sim:{device}")).collect()
    }

    fn specifications(&self) -> Vec<Specification> {
        self.devices.iter().map(|device| device.specification).collect()
    }

    fn is_simulated(&self) -> bool {
        true
    }

    fn threads(&self) -> RangeInclusive<usize> {
        2..=128
    }

    fn schedule<'a>(&mut self, commands: &'a [Command]) -> List<&'a Command> {
        let count = 2 * self.devices.len();
        // Each command, with how many signals the queue that it waits for must have given by then.
        let mut queues = vec![VecDeque::new(); count];
        let mut signals = vec![0; count];
        for command in commands {
            let awaited = match *command {
                Command::Signal(queue) => {
                    signals[queue.number()] += 1;
                    None
                }
                Command::Wait { on, .. } => Some((on.number(), signals[on.number()])),
                _ => None,
            };
            queues[command.queue().number()].push_back((command, awaited));
        }
        signals.fill(0);
        let next = |_| {
            let ready = |&queue: &usize| {
                let first = queues[queue].front();
                first.is_some_and(|(_, awaited)| {
                    awaited.is_none_or(|(on, count)| signals[on] >= count)
                })
            };
            let ready: Vec<usize> = (0..count).filter(ready).collect();
            let queue = self.order.choice(ready).expect("waits follow their signals");
            let (command, _) = queues[queue].pop_front().expect("a ready queue has a command");
            signals[queue] += usize::from(matches!(command, Command::Signal(_)));
            command
        };
        (0..commands.len()).map(next).collect()
    }

    fn allocate(&mut self, device: usize, bytes: usize) -> Result<*mut u8, DeviceError> {
        let Device { specification, buffers, .. } = &mut self.devices[device];
        let fits = bytes <= specification.memory - buffers.iter().map(Memory::len).sum::<usize>();
        let memory = fits.then(|| Memory::new(bytes)).flatten().ok_or(DeviceError::OutOfMemory)?;
        let address = memory.address();
        // SAFETY: this many bytes were just allocated.
        unsafe { address.write_bytes(POISON, bytes) };
        buffers.push(memory);
        Ok(address)
    }

    unsafe fn free(&mut self, device: usize, address: *mut u8, _: usize) {
        self.devices[device].buffers.retain(|buffer| buffer.address() != address);
    }

    unsafe fn copy(
        &mut self,
        from: Strip,
        to: Strip,
        volume: Volume,
        _: Lane,
    ) -> Result<(), DeviceError> {
        for slice in 0..volume.slices {
            let [from, to] = [from, to].map(|end| (end.at_row(slice, 0).address, end.pitch));
            // SAFETY: the caller vouches for both ends, which are different buffers.
            unsafe { copy_rows(from, to, volume.width, volume.rows) };
        }
        Ok(())
    }

    fn signal(&mut self, _: Queue) -> Result<(), DeviceError> {
        Ok(())
    }

    fn wait(&mut self, _: Queue, _: Queue) -> Result<(), DeviceError> {
        Ok(())
    }

    unsafe fn launch(
        &mut self,
        launch: &Launch,
        job: &Job,
        views: &[DeviceView],
    ) -> Result<(), DeviceError> {
        // The host's code has no packed form, so it works on the rows spread out again.
        let mut spread: Vec<(Packed, Memory)> = Vec::new();
        let mut raw = Vec::new();
        for &DeviceView { raw: RawView { mut origin, len }, packed, .. } in views {
            if let Some(packed @ Packed { address, period, width, rows }) = packed {
                if spread.iter().all(|(known, _)| *known != packed) {
                    let memory =
                        Memory::new(rows * period).expect("it is no larger than the host's array");
                    // SAFETY: each end has room for the rows.
                    unsafe { copy_rows((address, width), (memory.address(), period), width, rows) };
                    spread.push((packed, memory));
                }
                let (_, memory) =
                    spread.iter().find(|(known, _)| *known == packed).expect("it was just added");
                origin = memory.address().wrapping_add(origin.addr().wrapping_sub(address.addr()));
            }
            raw.push(RawView { origin, len });
        }
        let mut results = Results::UNSET;
        // SAFETY: the caller vouches for the views.
        let outcome =
            unsafe { cpu::run_here(job, &raw, &launch.space, &mut results) }.map(|()| results);
        if let (Some(sink), Ok(results)) = (job.sink, &outcome) {
            // SAFETY: a sink has room for the results.
            unsafe {
                results.write_to(with_exposed_provenance_mut(sink), job.kernel.result_size())
            };
        }
        self.devices[launch.device].outcomes.push((launch.slot, outcome));
        for (Packed { address, period, width, rows }, memory) in spread {
            // SAFETY: as above.
            unsafe { copy_rows((memory.address(), period), (address, width), width, rows) };
        }
        Ok(())
    }

    fn request_results(&mut self, _: usize, _: &Job, _: usize) -> Result<(), DeviceError> {
        Ok(())
    }

    fn finish(
        &mut self,
        device: usize,
        _: &Job,
        _: usize,
    ) -> Result<Result<List<Results>, Box<KernelPanic>>, DeviceError> {
        let outcomes = &mut self.devices[device].outcomes;
        outcomes.sort_by_key(|(slot, _)| *slot);
        Ok(outcomes.drain(..).map(|(_, outcome)| outcome).collect())
    }
}

/// Each end is the address of its first row, and its pitch.
unsafe fn copy_rows(from: (*mut u8, usize), to: (*mut u8, usize), width: usize, count: usize) {
    for row in 0..count {
        // SAFETY: the caller vouches for both ends.
        unsafe { to.0.add(row * to.1).copy_from_nonoverlapping(from.0.add(row * from.1), width) }
    }
}
