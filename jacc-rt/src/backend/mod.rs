//! What runs the work. `cpu` works in place; `sim` and `cuda` have memories, and carry out plans.

mod blocking;
pub mod cpu;
pub mod crew;
pub mod cuda;
pub mod lockstep;
mod pace;
mod pigeonholes;
pub mod sim;
pub mod streaming;
pub mod tile;

use std::any::Any;
use std::ops::RangeInclusive;

use jacc_kernels::RawView;

use crate::analysis::Nest;
use crate::device_code::{self, KernelCode};
use crate::erased::{AnyKernel, Results, keys};
use crate::fusion::Fused;
use crate::hints::Hints;
use crate::machine::Specification;
use crate::packing::Packed;
use crate::plan::{Command, Lane, Launch, Queue};
use crate::recycled::List;

#[derive(Debug)]
pub enum DeviceError {
    OutOfMemory,
    /// Names the device and the cause.
    Driver(String),
}

/// One end of a copy: evenly spaced slices of evenly spaced rows on a device, or on the host for `None`.
#[derive(Clone, Copy)]
pub struct Strip {
    pub device: Option<usize>,
    /// That of the first row.
    pub address: *mut u8,
    pub pitch: usize,
    pub slice_pitch: usize,
}

/// What a copy moves: `slices` of `rows` of `width` bytes.
#[derive(Clone, Copy)]
pub struct Volume {
    pub width: usize,
    pub rows: usize,
    pub slices: usize,
}

impl Strip {
    /// Consecutive bytes.
    pub fn flat(device: Option<usize>, address: *mut u8) -> Self {
        Strip { device, address, pitch: 0, slice_pitch: 0 }
    }

    /// The same, from one of its rows on.
    pub fn at_row(self, slice: usize, row: usize) -> Self {
        Strip {
            address: self.address.wrapping_add(slice * self.slice_pitch + row * self.pitch),
            ..self
        }
    }
}

impl Volume {
    pub fn flat(width: usize) -> Self {
        Volume { width, rows: 1, slices: 1 }
    }
}

/// A view of an array in a device's memory.
#[derive(Clone, Copy)]
pub struct DeviceView {
    pub raw: RawView,
    pub packed: Option<Packed>,
    pub usage: Usage,
}

/// What a kernel does to one of a device's buffers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Usage {
    /// Its address, or 0 for none.
    pub buffer: usize,
    pub writes: bool,
}

/// One launch, whichever devices it runs on.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub kernel: &'a dyn AnyKernel,
    /// Another kernel with the same views and no results, which some tasks may run instead.
    pub second: Option<&'a dyn AnyKernel>,
    pub hints: Hints<'a>,
    pub nest: &'a Nest,
    pub open_ended: bool,
    pub copies: Copies,
    /// See [`jacc_kernels::Worker::summing`].
    pub summing: bool,
    /// Those of the task that is being run.
    pub skipped_parts: u32,
    /// Whether nothing reads its results.
    pub unread: bool,
    /// If set, it has one task, whose results go to this address on its device.
    pub sink: Option<usize>,
    /// If set, these run in place of `kernel`, which is the last of them. The nest and the views
    /// are then the recipe's.
    pub fused: Option<Fused<'a>>,
    /// What the CPU writes past its caches.
    pub streamed: &'a [streaming::Output<'a>],
}

impl<'a> Job<'a> {
    /// That of a loop whose threads share its arrays, with no hints.
    pub fn new(kernel: &'a dyn AnyKernel, nest: &'a Nest, open_ended: bool) -> Self {
        Job {
            kernel,
            second: None,
            hints: Hints(&[]),
            nest,
            open_ended,
            copies: Copies::SHARED,
            summing: false,
            skipped_parts: 0,
            unread: false,
            sink: None,
            fused: None,
            streamed: &[],
        }
    }

    /// The kernels that its tasks may run, by their numbers.
    pub fn kernels(&self) -> impl Iterator<Item = &'a dyn AnyKernel> + use<'a> {
        [self.kernel].into_iter().chain(self.second)
    }

    /// Whether the host reads its results, if it has any.
    pub fn is_for_host(&self) -> bool {
        !self.unread && self.sink.is_none()
    }

    /// Whether the host must wait for it, because it has results or can fail.
    pub fn waits(&self) -> bool {
        (self.kernel.result_size() > 0 && self.is_for_host())
            || self.codes().any(|code| code.can_fail(self.nest.in_bounds))
    }

    /// The code of each form of its kernels.
    pub fn codes(&self) -> impl Iterator<Item = &'static KernelCode> + use<'a> {
        self.kernels().flat_map(keys).filter_map(device_code::get)
    }

    /// Gives it these hints, if it [takes](Self::takes_hints) any.
    #[inline]
    pub fn offer(&mut self, hints: Hints<'a>) {
        if self.takes_hints() {
            self.hints = hints;
        }
    }

    /// Whether the user may say how iterations fall to threads.
    pub fn takes_hints(&self) -> bool {
        !self.nest.ordered && !self.copies.exclusive && self.copies.count == 1
    }
}

/// The copies that each device, or the CPU, has of the arrays that threads do not share.
#[derive(Clone, Copy)]
pub struct Copies {
    /// A power of two.
    pub count: usize,
    /// See [`jacc_kernels::Worker::gap`].
    pub gap: usize,
    /// Whether each serves a single thread, so that there can be no more threads than copies.
    pub exclusive: bool,
}

impl Copies {
    /// All threads use the arrays themselves.
    pub const SHARED: Self = Copies { count: 1, gap: 0, exclusive: false };
}

/// A panic in a kernel.
pub enum KernelPanic {
    /// Already reported by the panic hook.
    Caught(Box<dyn Any + Send>),
    /// Still to be raised, with this message.
    Recorded(String),
}

impl KernelPanic {
    pub fn caught(payload: Box<dyn Any + Send>) -> Box<Self> {
        Box::new(KernelPanic::Caught(payload))
    }
}

/// How a kernel ended. The box keeps that in a register: copying a larger one stalls a short loop.
pub type Outcome = Result<(), Box<KernelPanic>>;

/// Devices with memories of their own, each with two [queues](Queue) that run in order.
pub trait Devices: Send {
    /// The name of each device.
    fn names(&self) -> Vec<String>;

    /// What each device says of itself.
    fn specifications(&self) -> Vec<Specification>;

    /// Whether their time is to be [modelled](crate::model).
    fn is_simulated(&self) -> bool {
        false
    }

    /// Why the kernel cannot run here, if it cannot.
    fn refusal(&self, _kernel: &dyn AnyKernel) -> Option<String> {
        None
    }

    /// Makes ready to run loops as one kernel, or says why it cannot. That may take a compilation.
    fn prepare(&mut self, _fused: Fused) -> Result<Result<(), &'static str>, DeviceError> {
        Ok(Ok(()))
    }

    /// Says that a series of launches begins, which may be held back until it ends or something
    /// depends on them.
    fn begin_series(&mut self) {}

    /// Ends that. Gives how many of its launches were replayed from an earlier series.
    fn end_series(&mut self) -> Result<usize, DeviceError> {
        Ok(0)
    }

    /// How many tasks have run a specialised kernel since the last call.
    fn take_specialised_launches(&mut self) -> usize {
        0
    }

    /// How many threads a launch needs at least, and how many keep a device busy.
    fn threads(&self) -> RangeInclusive<usize>;

    /// These devices, if they are GPUs.
    fn as_cuda(&mut self) -> Option<&mut cuda::Cuda> {
        None
    }

    /// Blocks until every queue is empty.
    fn synchronize(&mut self) -> Result<(), DeviceError> {
        Ok(())
    }

    /// The order in which to issue the commands.
    fn schedule<'a>(&mut self, commands: &'a [Command]) -> List<&'a Command> {
        commands.iter().collect()
    }

    fn allocate(&mut self, device: usize, bytes: usize) -> Result<*mut u8, DeviceError>;

    /// # Safety
    ///
    /// `allocate` must have given this buffer, and only work already on its device's queue may use it.
    unsafe fn free(&mut self, device: usize, address: *mut u8, bytes: usize);

    /// Queues a copy on the receiving device. One to or from the
    /// host is over on return.
    ///
    /// # Safety
    ///
    /// The rows must lie in live memory at both ends, which nothing else is writing.
    unsafe fn copy(
        &mut self,
        from: Strip,
        to: Strip,
        volume: Volume,
        lane: Lane,
    ) -> Result<(), DeviceError>;

    /// See [`Command::Signal`].
    fn signal(&mut self, queue: Queue) -> Result<(), DeviceError>;

    /// See [`Command::Wait`].
    fn wait(&mut self, queue: Queue, on: Queue) -> Result<(), DeviceError>;

    /// Queues one task, with the job's first kernel.
    ///
    /// # Safety
    ///
    /// `views` must be in the device's memory, and as [`jacc_kernels::Views::new`] requires. If any
    /// is packed, the kernel must have a [packed form](crate::packing).
    unsafe fn launch(
        &mut self,
        launch: &Launch,
        job: &Job,
        views: &[DeviceView],
    ) -> Result<(), DeviceError>;

    /// Starts to send the host the results of the device's latest `tasks`, if the job [waits](Job::waits).
    fn request_results(
        &mut self,
        device: usize,
        job: &Job,
        tasks: usize,
    ) -> Result<(), DeviceError>;

    /// Those results, by slot.
    fn finish(
        &mut self,
        device: usize,
        job: &Job,
        tasks: usize,
    ) -> Result<Result<List<Results>, Box<KernelPanic>>, DeviceError>;
}
