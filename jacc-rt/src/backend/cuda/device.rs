//! One logical CUDA device: its queue, its memory, and its launches.

use std::collections::HashMap;
use std::mem::offset_of;

use jacc_kernels::{Extent, RawView, Sharing};

use super::driver::{End, Function, Gpu, Queue, Result};
use super::grid::{BLOCK_THREADS, Grid, Limits};
use super::pool::Pool;
use crate::backend::{Job, KernelPanic, Outcome};
use crate::device_code::{self, FailureRecord, KernelCode};
use crate::erased::{Arguments, Results};

/// Several waves of blocks even out the load, and few enough leave little to gather.
const REDUCING_BLOCKS_PER_MULTIPROCESSOR: usize = 32;

/// The most that any GPU keeps resident.
const THREADS_PER_MULTIPROCESSOR: usize = 2048;

/// What a launch leaves for the host. On the device, each block's partial results follow it.
#[repr(C)]
struct Mailbox {
    failure: FailureRecord,
    results: Results,
}

pub struct Device {
    pub pool: Pool,
    functions: HashMap<u64, Function>,
    mailbox: *mut u8,
    pub queue: Queue,
}

fn code(key: u64) -> &'static KernelCode {
    device_code::find(key).expect("a kernel without code is refused before it is planned")
}

/// The key of the form for teams, if the job is to run in that. Teams take iterations in no order.
fn team_key(job: &Job) -> Option<u64> {
    job.kernel.team_key().filter(|_| job.nest.independent_levels == job.nest.space.len())
}

impl Device {
    pub fn new(gpu: Gpu) -> Result<Self> {
        let queue = Queue::new(gpu)?;
        let mailbox = queue
            .allocate(size_of::<Mailbox>() + max_reducing_blocks(&queue) * size_of::<Results>())?;
        let device = Device { pool: Pool::default(), functions: HashMap::new(), mailbox, queue };
        device.clear_failure()?;
        Ok(device)
    }

    pub fn name(&self) -> String {
        format!("cuda:{} ({})", self.queue.gpu.ordinal, self.queue.gpu.name)
    }

    /// How many threads fill the GPU.
    pub fn resident_threads(&self) -> usize {
        self.queue.gpu.multiprocessors * THREADS_PER_MULTIPROCESSOR
    }

    /// Rows at `address` in this device's memory.
    pub fn end(&self, address: *mut u8, pitch: usize) -> End {
        End { context: Some(self.queue.context), address, pitch }
    }

    /// Where blocks leave their partial results. It is free between launches.
    pub fn partials(&self) -> *mut u8 {
        self.mailbox.wrapping_add(size_of::<Mailbox>())
    }

    /// Copies rows between the host and this device, and waits until that is done.
    ///
    /// # Safety
    ///
    /// As for [`Queue::copy`].
    pub unsafe fn transfer(&self, from: End, to: End, width: usize, count: usize) -> Result<()> {
        // SAFETY: the caller vouches for the rows, and the wait keeps the host's alive for the copy.
        let queued = unsafe { self.queue.copy(from, to, width, count) };
        // Even after an error the copy may be on the queue.
        queued.and(self.queue.synchronize())
    }

    /// # Safety
    ///
    /// As for [`Devices::launch`](crate::backend::Devices::launch).
    pub unsafe fn launch(&mut self, job: &Job, space: &[Extent], views: &[RawView]) -> Result<()> {
        let results = self.mailbox.wrapping_add(offset_of!(Mailbox, results));
        let reduces = job.kernel.result_size() > 0;
        let max_blocks = if reduces { max_reducing_blocks(&self.queue) as u64 } else { u64::MAX };
        // Batches pay only once every multiprocessor has all the threads it can hold.
        let iterations: i64 = space.iter().map(|extent| extent.count()).product();
        let fills_gpu = iterations as usize > self.resident_threads();
        let batch = if fills_gpu && job.hints.0.is_empty() { job.kernel.batch() } else { 1 };
        let run =
            space[job.nest.independent_levels..].iter().map(|extent| extent.count()).product();
        let sharing = Sharing { run, copy_mask: job.copies.count as u32 - 1, summing: job.summing };
        let team_key = team_key(job).filter(|_| job.takes_hints());
        let mut arguments = job.kernel.arguments(space, views, sharing);
        arguments.key = team_key.unwrap_or(arguments.key);
        let mut limits = Limits { blocks: max_blocks, threads: BLOCK_THREADS };
        if job.copies.exclusive {
            limits.blocks = max_blocks.min(job.copies.count as u64 / u64::from(BLOCK_THREADS));
        }
        if !job.hints.0.is_empty() {
            let function = self.function(arguments.key)?;
            limits.threads = self.queue.max_block_threads(function)?;
        }
        let grid = match team_key {
            Some(_) => Grid::of_teams(job.nest, space, job.hints, limits),
            None if job.nest.ordered => Grid::line((iterations / run) as u64, limits.blocks),
            None => Grid::new(job.nest, space, batch, job.hints, limits),
        };
        let gather = (grid.block_count() > 1)
            .then(|| job.kernel.gather_arguments(self.partials(), grid.block_count()));
        // SAFETY: the caller vouches for the views, and there is room for each block's results.
        unsafe {
            match gather.flatten() {
                None => self.start(arguments, &grid, results),
                Some(gather) => {
                    self.start(arguments, &grid, self.partials())?;
                    self.start(gather, &Grid::ONE_BLOCK, results)
                }
            }
        }
    }

    /// Loads a kernel's code, the first time.
    fn function(&mut self, key: u64) -> Result<Function> {
        if let Some(&function) = self.functions.get(&key) {
            return Ok(function);
        }
        let KernelCode { ptx, entry, .. } = code(key);
        Ok(*self.functions.entry(key).or_insert(self.queue.load(ptx, entry)?))
    }

    unsafe fn start(
        &mut self,
        mut arguments: Arguments,
        grid: &Grid,
        mut block_results: *mut u8,
    ) -> Result<()> {
        let code = code(arguments.key);
        assert_eq!(
            code.parameter_size,
            arguments.bytes.len(),
            "both passes lay out `{}` alike",
            code.entry
        );
        let function = self.function(arguments.key)?;
        let mut failure = self.mailbox.wrapping_add(offset_of!(Mailbox, failure));
        let mut pointers = [
            arguments.bytes.as_mut_ptr().cast(),
            (&raw mut block_results).cast(),
            (&raw mut failure).cast(),
        ];
        // SAFETY: every entry takes these three, and the caller vouches for what they refer to.
        unsafe { self.queue.launch(function, grid, &mut pointers) }
    }

    /// See [`Devices::finish`](crate::backend::Devices::finish).
    pub fn finish(&self, job: &Job) -> Result<Outcome> {
        let failures = code(team_key(job).unwrap_or(job.kernel.key())).failures;
        let can_fail = failures.iter().any(|failure| !(failure.analysed && job.nest.in_bounds));
        let mut mailbox = Mailbox { failure: FailureRecord::default(), results: Results::UNSET };
        if can_fail || job.kernel.result_size() > 0 {
            let bytes = offset_of!(Mailbox, results) + job.kernel.result_size();
            // SAFETY: there is a `Mailbox` at each end.
            unsafe {
                self.transfer(
                    self.end(self.mailbox, bytes),
                    End::host(&raw mut mailbox, bytes),
                    bytes,
                    1,
                )
            }?;
        }
        if mailbox.failure.failure == 0 {
            return Ok(Ok(mailbox.results));
        }
        self.clear_failure()?;
        let gather = job.kernel.gather_arguments(self.partials(), 0);
        let failure = failures
            .iter()
            .chain(gather.iter().flat_map(|gather| code(gather.key).failures))
            .find(|failure| failure.id == mailbox.failure.failure)
            .expect("a kernel records only its own failures");
        let place = if failure.location.is_empty() {
            String::new()
        } else {
            format!("at {}, ", failure.location)
        };
        Ok(Err(KernelPanic::Recorded(format!(
            "{}\n  ({place}on {})",
            failure.message(&mailbox.failure),
            self.name()
        ))))
    }

    fn clear_failure(&self) -> Result<()> {
        let (mut none, bytes) = (FailureRecord::default(), size_of::<FailureRecord>());
        let record = self.mailbox.wrapping_add(offset_of!(Mailbox, failure));
        // SAFETY: there is a `FailureRecord` at each end.
        unsafe { self.transfer(End::host(&raw mut none, bytes), self.end(record, bytes), bytes, 1) }
    }
}

fn max_reducing_blocks(queue: &Queue) -> usize {
    queue.gpu.multiprocessors * REDUCING_BLOCKS_PER_MULTIPROCESSOR
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: the buffer is this device's own, and releasing the pool waits for the queue.
        let _ = self
            .pool
            .release_idle(&self.queue)
            .and_then(|()| unsafe { self.queue.free(self.mailbox) });
    }
}
