//! One logical CUDA device: its queue, its memory, and its launches.

use std::mem::{MaybeUninit, offset_of};
use std::ptr::{null_mut, with_exposed_provenance_mut};

use foldhash::HashMap;
use jacc_kernels::{Extent, Sharing};

use super::driver::{End, Function, Gpu, Queue, Result};
use super::grid::{BLOCK_THREADS, Grid, Limits};
use super::pool::Pool;
use crate::backend::{DeviceView, Job, KernelPanic, Usage, Volume};
use crate::device_code::{self, FailureRecord, KernelCode};
use crate::erased::{Arguments, Results, bytes_of};
use crate::machine::Specification;
use crate::packing::{self, Fold, Packed};
use crate::plan::{Lane, Launch, MAX_TASKS};
use crate::recycled::List;
use crate::weave::Variant;

/// Several waves of blocks even out the load, and few enough leave little to gather.
const REDUCING_BLOCKS_PER_MULTIPROCESSOR: usize = 32;

/// The most that any GPU keeps resident.
const THREADS_PER_MULTIPROCESSOR: usize = 2048;

/// What a launch leaves for the host. On the device, each block's partial results follow it.
#[repr(C)]
struct Mailbox {
    failure: FailureRecord,
    /// Those of each task, [`slot_size`] apart.
    results: [Results; MAX_TASKS],
}

fn slot_size(job: &Job) -> usize {
    job.kernel.result_size().next_multiple_of(align_of::<Results>())
}

pub struct Device {
    pub pool: Pool,
    pub specification: Specification,
    /// By key, and by whether it is the packed form.
    functions: HashMap<(u64, bool), Function>,
    /// By pattern.
    pub woven: HashMap<u64, Vec<(Variant, Function)>>,
    mailbox: *mut u8,
    /// The host's copy of that. The driver aligns it to a page.
    inbox: *mut Mailbox,
    pub queue: Queue,
}

/// A kernel that is about to be queued.
pub struct Start<'a> {
    pub function: Function,
    /// Its first argument.
    pub parameters: &'a [MaybeUninit<u8>],
    /// Its last, if it is a packed form.
    pub folds: &'a [Fold],
    pub grid: &'a Grid,
}

/// The bytes of a general kernel's first argument.
fn checked(arguments: &Arguments) -> &[MaybeUninit<u8>] {
    let KernelCode { parameter_size, entry, .. } = code(arguments.key);
    assert_eq!(*parameter_size, arguments.bytes.len(), "both passes lay out `{entry}` alike");
    &arguments.bytes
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
        let bandwidth = gpu.bandwidth()?.unwrap_or(Specification::H100.bandwidth);
        let specification = Specification { memory: gpu.memory_bytes()?, bandwidth };
        let queue = Queue::new(gpu)?;
        let (pool, functions, woven) = Default::default();
        let mut device = Device {
            pool,
            specification,
            functions,
            woven,
            mailbox: null_mut(),
            inbox: null_mut(),
            queue,
        };
        let partials = max_reducing_blocks(&device.queue) * size_of::<Results>();
        device.mailbox = device.queue.allocate(size_of::<Mailbox>() + partials)?;
        device.inbox = device.queue.allocate_pinned(size_of::<Mailbox>())?.cast();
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
        End { context: Some(self.queue.context), address, pitch, height: 1 }
    }

    /// Where blocks leave their partial results. It is free between launches.
    pub fn partials(&self) -> *mut u8 {
        self.mailbox.wrapping_add(size_of::<Mailbox>())
    }

    /// Copies rows between the host and this device, and waits until that is done.
    ///
    /// # Safety
    ///
    /// As for [`Queue::transfer`].
    pub unsafe fn transfer(&self, from: End, to: End, volume: Volume) -> Result<()> {
        // SAFETY: the caller vouches for the rows.
        unsafe { self.queue.transfer(from, to, volume) }
    }

    /// Queues a task with the job's general kernel.
    ///
    /// # Safety
    ///
    /// As for [`Devices::launch`](crate::backend::Devices::launch).
    pub unsafe fn launch(
        &mut self,
        Launch { slot, space, .. }: &Launch,
        job: &Job,
        views: &[DeviceView],
    ) -> Result<()> {
        let reduces = job.kernel.result_size() > 0;
        let run =
            space[job.nest.independent_levels..].iter().map(|extent| extent.count()).product();
        let sharing = Sharing { run, copy_mask: job.copies.count as u32 - 1, summing: job.summing };
        let team_key = team_key(job).filter(|_| job.takes_hints());
        let raw: List<_> = views.iter().map(|view| view.raw).collect();
        let mut arguments = job.kernel.arguments(space, &raw, sharing, job.skipped_parts);
        arguments.key = team_key.unwrap_or(arguments.key);
        let is_packed = views.iter().any(|view| view.packed.is_some());
        let function =
            self.function(arguments.key, is_packed.then_some((space.len(), views.len())))?;
        let folds = [None].into_iter().chain(views.iter().map(|view| view.packed));
        let folds =
            folds.filter(|_| is_packed).map(|packed| packed.map(Packed::fold).unwrap_or_default());
        let folds: List<_> = folds.collect();
        let mut limits = self.limits(reduces);
        if job.copies.exclusive {
            limits.blocks = limits.blocks.min(job.copies.count as u64 / u64::from(BLOCK_THREADS));
        }
        if !job.hints.0.is_empty() {
            limits.threads = self.queue.max_block_threads(function)?;
        }
        let grid = match team_key {
            Some(_) => Grid::of_teams(job.nest, space, job.hints, limits),
            None if job.nest.ordered => {
                Grid::line((Extent::volume(space) / run) as u64, limits.blocks)
            }
            None => Grid::new(job.nest, space, self.batch(job, space), job.hints, limits),
        };
        let start = Start { function, parameters: checked(&arguments), folds: &folds, grid: &grid };
        // SAFETY: the caller vouches for the views, and the grid is within the limits.
        unsafe { self.run(start, views, reduces.then_some((job, *slot))) }
    }

    /// Those of a kernel with no hints, whose blocks do or do not leave results.
    pub fn limits(&self, reduces: bool) -> Limits {
        let blocks = if reduces { max_reducing_blocks(&self.queue) as u64 } else { u64::MAX };
        Limits { blocks, threads: BLOCK_THREADS }
    }

    /// Whether every multiprocessor would have all the threads it can hold. Only then do batches pay.
    pub fn is_filled_by(&self, space: &[Extent]) -> bool {
        Extent::volume(space) as usize > self.resident_threads()
    }

    /// How many iterations each thread of the general kernel runs together.
    pub fn batch(&self, job: &Job, space: &[Extent]) -> u32 {
        if self.is_filled_by(space) && job.hints.0.is_empty() { job.kernel.batch() } else { 1 }
    }

    /// Queues a kernel. If its blocks leave the results of a job, it gathers those in a slot.
    ///
    /// # Safety
    ///
    /// The kernel may use only `views`, which must be as
    /// [`Devices::launch`](crate::backend::Devices::launch) requires. Its grid must be within the
    /// [`limits`](Self::limits).
    pub unsafe fn run(
        &mut self,
        start: Start,
        views: &[DeviceView],
        reduced: Option<(&Job, usize)>,
    ) -> Result<()> {
        let offset = reduced.map_or(0, |(job, slot)| slot * slot_size(job));
        let sink = reduced.and_then(|(job, _)| job.sink);
        let slot = self.mailbox.wrapping_add(offset_of!(Mailbox, results) + offset);
        let results = sink.map_or(slot, with_exposed_provenance_mut);
        let blocks = start.grid.block_count();
        let gather = reduced.filter(|_| blocks > 1);
        let gather =
            gather.and_then(|(job, _)| job.kernel.gather_arguments(self.partials(), blocks));
        let written = reduced.map(|_| self.mailbox.addr()).into_iter().chain(sink);
        let written = written.map(|buffer| Usage { buffer, writes: true });
        let usages = views.iter().map(|view| view.usage).chain(written.clone());
        // SAFETY: the caller vouches for the views, and there is room for each block's results.
        unsafe {
            let Some(gather) = gather else { return self.start(start, results, usages) };
            self.start(start, self.partials(), usages)?;
            let (function, parameters) = (self.function(gather.key, None)?, checked(&gather));
            let start = Start { function, parameters, folds: &[], grid: &Grid::ONE_BLOCK };
            self.start(start, results, written)
        }
    }

    /// Loads a kernel's code, the first time. The packed form needs its depth and its number of views.
    fn function(&mut self, key: u64, packed: Option<(usize, usize)>) -> Result<Function> {
        if let Some(&function) = self.functions.get(&(key, packed.is_some())) {
            return Ok(function);
        }
        let code = code(key);
        let packed_form = packed.map(|(depth, views)| {
            packing::packed_form(code, depth, views)
                .expect("only a kernel that packs gets packed views")
        });
        let function = self.queue.load(packed_form.as_deref().unwrap_or(code.ptx), code.entry)?;
        self.functions.insert((key, packed.is_some()), function);
        Ok(function)
    }

    unsafe fn start(
        &self,
        Start { function, parameters, folds, grid }: Start,
        block_results: *mut u8,
        usages: impl Iterator<Item = Usage>,
    ) -> Result<()> {
        let failure = self.mailbox.wrapping_add(offset_of!(Mailbox, failure));
        let pointers = [block_results, failure];
        let all = [parameters, bytes_of(&pointers[..1]), bytes_of(&pointers[1..]), bytes_of(folds)];
        // SAFETY: every entry takes the first three, and a packed one the last too.
        // The caller vouches for what they refer to.
        unsafe {
            self.queue.launch(function, grid, &all[..3 + usize::from(!folds.is_empty())], usages)
        }
    }

    /// See [`Devices::request_results`](crate::backend::Devices::request_results).
    pub fn request_results(&self, job: &Job, tasks: usize) -> Result<()> {
        if !job.waits() {
            return Ok(());
        }
        let bytes = offset_of!(Mailbox, results) + tasks * slot_size(job);
        let (from, to) = (self.end(self.mailbox, bytes), End::host(self.inbox, bytes));
        // SAFETY: there is a `Mailbox` at each end, for as long as the queue runs.
        unsafe { self.queue.copy(from, to, Volume::flat(bytes), Lane::Main) }
    }

    /// See [`Devices::finish`](crate::backend::Devices::finish).
    pub fn finish(
        &self,
        job: &Job,
        tasks: usize,
    ) -> Result<std::result::Result<List<Results>, Box<KernelPanic>>> {
        if !job.waits() {
            return Ok(Ok((0..tasks).map(|_| Results::UNSET).collect()));
        }
        self.queue.synchronize(Lane::Main)?;
        // SAFETY: the copy that was requested has filled the record, and results may be any bytes.
        let mailbox = unsafe { &*self.inbox };
        if mailbox.failure.failure == 0 {
            let first = (&raw const mailbox.results).cast::<u8>();
            // SAFETY: the slots are aligned and no larger than a `Results`, which may be any bytes.
            let results =
                |slot| unsafe { first.add(slot * slot_size(job)).cast::<Results>().read() };
            return Ok(Ok((0..tasks).map(results).collect()));
        }
        self.clear_failure()?;
        let gather = job.kernel.gather_arguments(self.partials(), 0);
        let failure = job
            .codes()
            .chain(gather.map(|gather| code(gather.key)))
            .flat_map(|code| code.failures)
            .find(|failure| failure.id == mailbox.failure.failure)
            .expect("a kernel records only its own failures");
        let place = if failure.location.is_empty() {
            String::new()
        } else {
            format!("at {}, ", failure.location)
        };
        Ok(Err(Box::new(KernelPanic::Recorded(format!(
            "{}\n  ({place}on {})",
            failure.message(&mailbox.failure),
            self.name()
        )))))
    }

    fn clear_failure(&self) -> Result<()> {
        let (mut none, bytes) = (FailureRecord::default(), size_of::<FailureRecord>());
        let record = self.mailbox.wrapping_add(offset_of!(Mailbox, failure));
        // SAFETY: there is a `FailureRecord` at each end.
        unsafe {
            self.transfer(
                End::host(&raw mut none, bytes),
                self.end(record, bytes),
                Volume::flat(bytes),
            )
        }
    }
}

fn max_reducing_blocks(queue: &Queue) -> usize {
    queue.gpu.multiprocessors * REDUCING_BLOCKS_PER_MULTIPROCESSOR
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: the buffers are this device's own, and releasing the pool waits for the queue.
        let _ = self.pool.release_idle(&self.queue).and_then(|()| unsafe {
            if !self.mailbox.is_null() {
                self.queue.free(self.mailbox)?;
            }
            if self.inbox.is_null() { Ok(()) } else { self.queue.free_pinned(self.inbox.cast()) }
        });
    }
}
