//! Devices simulated on the host, to test how loops are split.
//!
//! Each has its own poisoned memory, and commands run in a random order that their waits allow.

use std::alloc::Layout;
use std::collections::VecDeque;
use std::ops::RangeInclusive;

use jacc_kernels::{Extent, RawView};

use super::{BUFFER_ALIGN, DeviceError, Devices, Job, Origin, Outcome, cpu};
use crate::plan::Command;
use crate::sets::Rows;

/// A NaN as a float, and far out of range as an index.
const POISON: u8 = 0xFF;

pub struct Simulator {
    /// By device, that of its latest launch.
    outcomes: Vec<Option<Outcome>>,
    order: fastrand::Rng,
}

impl Simulator {
    pub fn new(devices: usize) -> Self {
        Simulator {
            outcomes: (0..devices).map(|_| None).collect(),
            order: fastrand::Rng::with_seed(0),
        }
    }
}

fn layout(bytes: usize) -> Layout {
    Layout::from_size_align(bytes.max(1), BUFFER_ALIGN)
        .expect("a buffer is no larger than its array")
}

impl Devices for Simulator {
    fn names(&self) -> Vec<String> {
        (0..self.outcomes.len()).map(|device| format!("sim:{device}")).collect()
    }

    fn threads(&self) -> RangeInclusive<usize> {
        2..=128
    }

    fn schedule<'a>(&mut self, commands: &'a [Command]) -> Vec<&'a Command> {
        let devices = self.outcomes.len();
        // Each command, with how many signals the device that it waits for must have given by then.
        let mut queues = vec![VecDeque::new(); devices];
        let mut signals = vec![0; devices];
        for command in commands {
            let awaited = match *command {
                Command::Signal { device } => {
                    signals[device] += 1;
                    None
                }
                Command::Wait { on, .. } => Some((on, signals[on])),
                _ => None,
            };
            queues[command.queue()].push_back((command, awaited));
        }
        signals.fill(0);
        let next = |_| {
            let ready = |&device: &usize| {
                let first = queues[device].front();
                first.is_some_and(|(_, awaited)| {
                    awaited.is_none_or(|(on, count)| signals[on] >= count)
                })
            };
            let ready: Vec<usize> = (0..devices).filter(ready).collect();
            let device = self.order.choice(ready).expect("waits follow their signals");
            let (command, _) = queues[device].pop_front().expect("a ready queue has a command");
            signals[device] += usize::from(matches!(command, Command::Signal { .. }));
            command
        };
        (0..commands.len()).map(next).collect()
    }

    fn allocate(&mut self, _: usize, bytes: usize) -> Result<*mut u8, DeviceError> {
        // SAFETY: the layout is not empty.
        let address = unsafe { std::alloc::alloc(layout(bytes)) };
        if address.is_null() {
            return Err(DeviceError::OutOfMemory);
        }
        // SAFETY: this many bytes were just allocated.
        unsafe { address.write_bytes(POISON, bytes) };
        Ok(address)
    }

    unsafe fn free(&mut self, _: usize, address: *mut u8, bytes: usize) {
        // SAFETY: the caller vouches that `allocate` gave this buffer.
        unsafe { std::alloc::dealloc(address, layout(bytes)) }
    }

    unsafe fn copy(&mut self, from: Origin, to: Origin, rows: Rows) -> Result<(), DeviceError> {
        for Rows { start, width, .. } in rows.singly() {
            // SAFETY: the caller vouches for both ends, which are different buffers.
            unsafe {
                to.address
                    .wrapping_add(start)
                    .copy_from_nonoverlapping(from.address.wrapping_add(start), width)
            }
        }
        Ok(())
    }

    fn signal(&mut self, _: usize) -> Result<(), DeviceError> {
        Ok(())
    }

    fn wait(&mut self, _: usize, _: usize) -> Result<(), DeviceError> {
        Ok(())
    }

    unsafe fn launch(
        &mut self,
        device: usize,
        job: &Job,
        space: &[Extent],
        views: &[RawView],
    ) -> Result<(), DeviceError> {
        // SAFETY: the caller vouches for the views.
        self.outcomes[device] = Some(unsafe { cpu::run_here(job, views, space) });
        Ok(())
    }

    fn finish(&mut self, device: usize, _: &Job) -> Result<Outcome, DeviceError> {
        Ok(self.outcomes[device].take().expect("each launch is finished once"))
    }
}
