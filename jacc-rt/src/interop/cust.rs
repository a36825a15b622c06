//! The same sharing, in the types of Rust-CUDA's `cust`.

use std::sync::OnceLock;

use cust::context::Context;
use cust::device::Device;
use cust::memory::bytemuck::Zeroable;
use cust::memory::{DeviceBuffer, DeviceCopy, DevicePointer};
use cust::stream::Stream;

use super::{DeviceMemory, DeviceMemoryMut, DeviceSlice, shared_gpu};
use crate::devices::DevicesError;

/// The context of the [shared GPU](shared_gpu), made current on this thread.
///
/// # Errors
///
/// If loops do not run on GPUs, or the driver fails.
#[track_caller]
pub fn context() -> Result<Context, DevicesError> {
    let ordinal = shared_gpu()?.ordinal;
    Device::get_device(ordinal as u32).and_then(Context::new).map_err(|error| {
        DevicesError::Unavailable(format!("cust cannot use GPU {ordinal}: {error}"))
    })
}

/// The stream on which jacc queues the work of the [shared GPU](shared_gpu).
///
/// # Errors
///
/// If loops do not run on GPUs.
#[track_caller]
pub fn stream() -> Result<&'static Stream, DevicesError> {
    static STREAM: OnceLock<Stream> = OnceLock::new();
    let raw = shared_gpu()?.stream;
    // SAFETY: cust has no constructor for this. In the one version that the manifest allows, the
    // handle is a `Stream`'s only field. A static is never dropped, so cust never destroys it.
    Ok(STREAM
        .get_or_init(|| unsafe { std::mem::transmute::<cust::sys::CUstream, Stream>(raw.cast()) }))
}

impl<T: DeviceCopy> DeviceSlice<'_, T> {
    /// The address on the GPU, for a kernel that only reads there.
    pub fn as_device_ptr(&self) -> DevicePointer<T> {
        DevicePointer::from_raw(self.as_ptr() as u64)
    }

    /// The address on the GPU, for a kernel that writes there.
    pub fn as_mut_device_ptr(&mut self) -> DevicePointer<T> {
        self.as_device_ptr()
    }
}

// SAFETY: a `DeviceBuffer` owns its initialised memory, cust's streams are all blocking ones, and
// the elements are `Zeroable`.
unsafe impl<T: DeviceCopy + Zeroable> DeviceMemory for DeviceBuffer<T> {
    type Item = T;

    fn device_memory(&self) -> *mut [T] {
        std::ptr::slice_from_raw_parts_mut(self.as_device_ptr().as_mut_ptr(), self.len())
    }
}

// SAFETY: it is the memory's only owner.
unsafe impl<T: DeviceCopy + Zeroable> DeviceMemoryMut for DeviceBuffer<T> {}
