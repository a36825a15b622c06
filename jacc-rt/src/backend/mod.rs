//! What runs the work. `cpu` works in place; `sim` and `cuda` have memories, and carry out plans.

mod blocking;
pub mod cpu;
pub mod cuda;
pub mod sim;
pub mod tile;

use std::any::Any;
use std::ops::RangeInclusive;

use jacc_kernels::{Extent, RawView};

use crate::analysis::Nest;
use crate::erased::{AnyKernel, Results};
use crate::hints::Hints;
use crate::plan::Command;
use crate::sets::Rows;

/// No element may need more alignment than this, which every buffer has.
pub const BUFFER_ALIGN: usize = 256;

#[derive(Debug)]
pub enum DeviceError {
    OutOfMemory,
    /// Names the device and the cause.
    Driver(String),
}

/// Where element 0 of an array is, or would be: on a device, or on the host for `None`.
#[derive(Clone, Copy)]
pub struct Origin {
    pub device: Option<usize>,
    pub address: *mut u8,
}

/// One launch, whichever devices it runs on.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub kernel: &'a dyn AnyKernel,
    pub hints: Hints<'a>,
    pub nest: &'a Nest,
    pub open_ended: bool,
    pub copies: Copies,
    /// See [`jacc_kernels::Worker::summing`].
    pub summing: bool,
}

impl Job<'_> {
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

/// How a kernel ended.
pub type Outcome = Result<Results, KernelPanic>;

/// Devices with memories of their own, each with a queue that runs in order.
pub trait Devices: Send {
    /// The name of each device.
    fn names(&self) -> Vec<String>;

    /// Why the kernel cannot run here, if it cannot.
    fn refusal(&self, _kernel: &dyn AnyKernel) -> Option<String> {
        None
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
    fn schedule<'a>(&mut self, commands: &'a [Command]) -> Vec<&'a Command> {
        commands.iter().collect()
    }

    fn allocate(&mut self, device: usize, bytes: usize) -> Result<*mut u8, DeviceError>;

    /// # Safety
    ///
    /// `allocate` must have given this buffer, and only work already on its device's queue may use it.
    unsafe fn free(&mut self, device: usize, address: *mut u8, bytes: usize);

    /// Queues a copy on the receiving device. One to or from the host is over on return.
    ///
    /// # Safety
    ///
    /// The rows must lie in live memory at both ends, which nothing else is writing.
    unsafe fn copy(&mut self, from: Origin, to: Origin, rows: Rows) -> Result<(), DeviceError>;

    /// See [`Command::Signal`].
    fn signal(&mut self, device: usize) -> Result<(), DeviceError>;

    /// See [`Command::Wait`].
    fn wait(&mut self, device: usize, on: usize) -> Result<(), DeviceError>;

    /// Queues the iterations in `space`.
    ///
    /// # Safety
    ///
    /// `views` must be in this device's memory, and as [`jacc_kernels::Views::new`] requires.
    unsafe fn launch(
        &mut self,
        device: usize,
        job: &Job,
        space: &[Extent],
        views: &[RawView],
    ) -> Result<(), DeviceError>;

    /// The outcome of the device's latest launch. Waits only if it has results or can fail.
    fn finish(&mut self, device: usize, job: &Job) -> Result<Outcome, DeviceError>;
}
