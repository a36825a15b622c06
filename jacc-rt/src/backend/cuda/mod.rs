//! NVIDIA GPUs, through a driver that is loaded at run time.

mod device;
mod driver;
mod grid;
mod loom;
mod pool;
mod sharing;
mod tuning;
mod woven;

use std::collections::HashSet;
use std::ops::RangeInclusive;

use cudarc::driver::sys::CUresult;
use device::Device;
pub use driver::Foreign;
use driver::{DriverError, End};
use loom::Loom;

use super::{DeviceError, DeviceView, Devices, Job, KernelPanic, Strip, Volume};
use crate::device_code;
use crate::devices::Gpu;
use crate::erased::{AnyKernel, Results};
use crate::fusion::Fused;
use crate::machine::Specification;
use crate::plan::{Lane, Launch, Queue};
use crate::recycled::List;
use crate::settings::Settings;

/// The device pass compiles for `sm_70`.
const OLDEST_MAJOR_CAPABILITY: i32 = 7;
/// The first that accepts PTX 7.1.
const OLDEST_DRIVER: i32 = 11_010;

pub struct Cuda {
    devices: Vec<Device>,
    /// The pairs `(from, to)` whose copies must go through the host.
    staged: HashSet<(usize, usize)>,
    loom: Loom,
}

// SAFETY: the driver's handles work from any thread, and each call makes its context current.
unsafe impl Send for Cuda {}

/// Why there are no GPUs to use.
pub enum Unavailable {
    /// The machine has none, which is no surprise under `auto`.
    Absent(String),
    Faulty(String),
}

impl From<DriverError> for Unavailable {
    fn from(error: DriverError) -> Self {
        match error.code {
            CUresult::CUDA_ERROR_NO_DEVICE => {
                Unavailable::Absent("the NVIDIA driver sees no GPU".into())
            }
            CUresult::CUDA_ERROR_STUB_LIBRARY => {
                Unavailable::Absent("the NVIDIA driver is only a stub".into())
            }
            _ => Unavailable::Faulty(error.to_string()),
        }
    }
}

fn gpus() -> Result<Vec<driver::Gpu>, Unavailable> {
    Ok(driver::gpus()
        .ok_or_else(|| Unavailable::Absent("no NVIDIA driver is installed".into()))??)
}

/// Describes the GPUs without opening them.
pub fn list() -> Result<Vec<Gpu>, Unavailable> {
    let describe = |gpu: driver::Gpu| {
        Ok(Gpu {
            ordinal: gpu.ordinal,
            memory_bytes: gpu.memory_bytes()?,
            capability: (gpu.major_capability as u32, gpu.minor_capability()? as u32),
            supported: gpu.major_capability >= OLDEST_MAJOR_CAPABILITY,
            name: gpu.name,
        })
    };
    gpus()?.into_iter().map(describe).collect()
}

impl Cuda {
    /// Opens a logical device on each of the GPUs `ordinals`, or on each that is new enough.
    pub fn open(ordinals: Option<&[usize]>, settings: &Settings) -> Result<Self, Unavailable> {
        let gpus = gpus()?;
        if driver::version()? < OLDEST_DRIVER {
            return Err(Unavailable::Faulty("jacc needs the driver of CUDA 11.1 or later".into()));
        }
        let usable: Vec<_> =
            gpus.iter().filter(|gpu| gpu.major_capability >= OLDEST_MAJOR_CAPABILITY).collect();
        let too_old = || {
            Unavailable::Faulty(format!(
                "jacc needs compute capability {OLDEST_MAJOR_CAPABILITY}.0 or later"
            ))
        };
        let named = |&ordinal: &usize| match usable.iter().find(|gpu| gpu.ordinal == ordinal) {
            Some(&gpu) => Ok(gpu),
            None if ordinal < gpus.len() => Err(too_old()),
            None => Err(Unavailable::Absent(format!(
                "there is no GPU {ordinal}: the driver sees {}",
                gpus.len()
            ))),
        };
        let chosen = match ordinals {
            Some(ordinals) => ordinals.iter().map(named).collect::<Result<_, _>>()?,
            None if usable.is_empty() => vec![named(&0)?],
            None => usable.clone(),
        };
        let devices = chosen
            .into_iter()
            .map(|gpu| Device::new(gpu.clone()))
            .collect::<Result<Vec<_>, _>>()?;
        let mut cuda = Cuda { devices, staged: HashSet::new(), loom: Loom::new(settings) };
        for (from, source) in cuda.devices.iter().enumerate() {
            for (to, target) in cuda.devices.iter().enumerate() {
                if source.queue.context != target.queue.context && !link_works(source, target)? {
                    cuda.staged.insert((from, to));
                }
            }
        }
        Ok(cuda)
    }

    fn on<T>(
        &mut self,
        device: usize,
        call: impl FnOnce(&mut Self) -> driver::Result<T>,
    ) -> Result<T, DeviceError> {
        call(self).map_err(|error| {
            DeviceError::Driver(format!("{}: {error}", self.devices[device].name()))
        })
    }

    /// Starts all launches that are held back, so that no device idles while the host waits for one.
    fn flush(&mut self) -> Result<(), DeviceError> {
        (0..self.devices.len())
            .try_for_each(|device| self.on(device, |cuda| cuda.devices[device].queue.flush()))
    }

    /// As [`Devices::copy`].
    unsafe fn copy_volume(
        &self,
        from: Strip,
        to: Strip,
        volume: Volume,
        lane: Lane,
    ) -> driver::Result<()> {
        let Volume { width, rows, slices } = volume;
        let direct = from.device.zip(to.device).filter(|pair| !self.staged.contains(pair));
        let end = |Strip { device, address, pitch, slice_pitch }| {
            let end = device.map_or(End::host(address, pitch), |device| {
                self.devices[device].end(address, pitch)
            });
            End { height: if slices > 1 { slice_pitch / pitch } else { rows }, ..end }
        };
        let is_stack = |it: Strip| {
            it.slice_pitch.is_multiple_of(it.pitch) && it.slice_pitch / it.pitch >= rows
        };
        let is_too_wide =
            self.devices.iter().any(|device| from.pitch.max(to.pitch) > device.queue.gpu.max_pitch);
        // SAFETY: the caller vouches for the rows, and `packed` has room for them.
        unsafe {
            let part = |slice, row, volume| {
                self.copy_volume(from.at_row(slice, row), to.at_row(slice, row), volume, lane)
            };
            if slices > 1 && (is_too_wide || direct.is_none() || !is_stack(from) || !is_stack(to)) {
                if slices <= rows || is_too_wide {
                    return (0..slices)
                        .try_for_each(|slice| part(slice, 0, Volume { slices: 1, ..volume }));
                }
                let across =
                    |end: Strip, row| Strip { pitch: end.slice_pitch, ..end.at_row(0, row) };
                let volume = Volume { width, rows: slices, slices: 1 };
                return (0..rows).try_for_each(|row| {
                    self.copy_volume(across(from, row), across(to, row), volume, lane)
                });
            }
            if rows > 1 && is_too_wide {
                return (0..rows).try_for_each(|row| part(0, row, Volume::flat(width)));
            }
            match (from.device.zip(to.device), direct) {
                (_, Some((_, target))) => {
                    self.devices[target].queue.copy(end(from), end(to), volume, lane)
                }
                (Some((source, target)), None) => {
                    let mut packed = Box::<[u8]>::new_uninit_slice(width * rows);
                    let packed = End::host(packed.as_mut_ptr(), width);
                    self.devices[source].transfer(end(from), packed, volume)?;
                    self.devices[target].transfer(packed, end(to), volume)
                }
                _ => self.devices[queue_of(from, to)].transfer(end(from), end(to), volume),
            }
        }
    }
}

fn queue_of(from: Strip, to: Strip) -> usize {
    to.device.or(from.device).expect("a copy has a device at one end")
}

/// Whether copies can go directly. On some machines they report success and deliver other bytes.
fn link_works(source: &Device, target: &Device) -> driver::Result<bool> {
    if !(target.queue.enable_access(&source.queue)? && source.queue.enable_access(&target.queue)?) {
        return Ok(false);
    }
    const BYTES: usize = 4096;
    let (mut sent, mut received) = ([0u8; BYTES], [0u8; BYTES]);
    fastrand::fill(&mut sent);
    let (there, here) =
        (source.end(source.partials(), BYTES), target.end(target.partials(), BYTES));
    // SAFETY: each end has this much room, and the last transfer waits for the copy before it.
    unsafe {
        source.transfer(End::host(&raw mut sent, BYTES), there, Volume::flat(BYTES))?;
        target.queue.copy(there, here, Volume::flat(BYTES), Lane::Main)?;
        target.transfer(here, End::host(&raw mut received, BYTES), Volume::flat(BYTES))?;
    }
    Ok(sent == received)
}

impl Devices for Cuda {
    fn names(&self) -> Vec<String> {
        self.devices.iter().map(Device::name).collect()
    }

    fn specifications(&self) -> Vec<Specification> {
        // Logical devices on one GPU share it.
        let specification = |device: &Device| {
            let sharers =
                self.devices.iter().filter(|it| it.queue.context == device.queue.context).count();
            let Specification { memory, bandwidth } = device.specification;
            Specification { memory: memory / sharers, bandwidth: bandwidth / sharers as f64 }
        };
        self.devices.iter().map(specification).collect()
    }

    fn refusal(&self, kernel: &dyn AnyKernel) -> Option<String> {
        device_code::find(kernel.key()).err()
    }

    fn prepare(&mut self, fused: Fused) -> Result<Result<(), &'static str>, DeviceError> {
        Ok(self.loom.prepare(fused))
    }

    fn take_specialised_launches(&mut self) -> usize {
        std::mem::take(&mut self.loom.specialised_launches)
    }

    fn begin_series(&mut self) {
        self.devices.iter_mut().for_each(|device| device.queue.begin_series());
    }

    fn end_series(&mut self) -> Result<usize, DeviceError> {
        // Each device ends its series, even after another has failed.
        let mut replayed = Ok(0);
        for device in 0..self.devices.len() {
            let own = self.on(device, |cuda| cuda.devices[device].queue.end_series());
            replayed = replayed.and_then(|others| Ok(others + own?));
        }
        replayed
    }

    fn threads(&self) -> RangeInclusive<usize> {
        let most = self.devices.iter().map(Device::resident_threads).max().unwrap_or_default();
        grid::BLOCK_THREADS as usize..=most
    }

    fn as_cuda(&mut self) -> Option<&mut Cuda> {
        Some(self)
    }

    fn synchronize(&mut self) -> Result<(), DeviceError> {
        self.flush()?;
        (0..self.devices.len()).try_for_each(|device| {
            self.on(device, |cuda| cuda.devices[device].queue.synchronize(Lane::Main))
        })
    }

    fn allocate(&mut self, device: usize, bytes: usize) -> Result<*mut u8, DeviceError> {
        let take = |cuda: &mut Self| {
            let Device { pool, queue, .. } = &mut cuda.devices[device];
            match pool.take(queue, bytes) {
                Err(error) if error.code == CUresult::CUDA_ERROR_OUT_OF_MEMORY => Ok(None),
                result => result.map(Some),
            }
        };
        if let Some(address) = self.on(device, take)? {
            return Ok(address);
        }
        // Logical devices may share a GPU, so any pool may be holding the memory.
        for other in 0..self.devices.len() {
            self.on(other, |cuda| {
                let Device { pool, queue, .. } = &mut cuda.devices[other];
                pool.release_idle(queue)
            })?;
        }
        self.on(device, take)?.ok_or(DeviceError::OutOfMemory)
    }

    unsafe fn free(&mut self, device: usize, address: *mut u8, bytes: usize) {
        // SAFETY: the caller vouches for the buffer.
        unsafe { self.devices[device].pool.give_back(address, bytes) }
    }

    unsafe fn copy(
        &mut self,
        from: Strip,
        to: Strip,
        volume: Volume,
        lane: Lane,
    ) -> Result<(), DeviceError> {
        if from.device.is_none() || to.device.is_none() {
            self.flush()?;
        }
        // SAFETY: the caller vouches for the rows.
        self.on(queue_of(from, to), |cuda| unsafe { cuda.copy_volume(from, to, volume, lane) })
    }

    fn signal(&mut self, Queue { device, lane }: Queue) -> Result<(), DeviceError> {
        self.on(device, |cuda| cuda.devices[device].queue.signal(lane))
    }

    fn wait(&mut self, Queue { device, lane }: Queue, on: Queue) -> Result<(), DeviceError> {
        self.on(device, |cuda| {
            cuda.devices[device].queue.wait(lane, &cuda.devices[on.device].queue, on.lane)
        })
    }

    unsafe fn launch(
        &mut self,
        launch: &Launch,
        job: &Job,
        views: &[DeviceView],
    ) -> Result<(), DeviceError> {
        // SAFETY: the caller vouches for the views.
        self.on(launch.device, |cuda| unsafe {
            cuda.loom.launch(&mut cuda.devices[launch.device], launch, job, views)
        })
    }

    fn request_results(
        &mut self,
        device: usize,
        job: &Job,
        tasks: usize,
    ) -> Result<(), DeviceError> {
        self.on(device, |cuda| cuda.devices[device].request_results(job, tasks))
    }

    fn finish(
        &mut self,
        device: usize,
        job: &Job,
        tasks: usize,
    ) -> Result<Result<List<Results>, Box<KernelPanic>>, DeviceError> {
        self.on(device, |cuda| cuda.devices[device].finish(job, tasks))
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        // One device's queued copies may still read another's memory.
        for device in &self.devices {
            let _ = [Lane::Side, Lane::Main].map(|lane| device.queue.synchronize(lane));
        }
    }
}
