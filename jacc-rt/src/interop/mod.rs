//! Shares arrays with other CUDA code in the process, in both directions, without copying them.
//!
//! Both sides work in a GPU's primary context. Their work is ordered through the default stream,
//! which takes turns with every stream that was not made with `CU_STREAM_NON_BLOCKING`.

#[cfg(feature = "cust")]
pub mod cust;
mod deviceptr;
mod host_data;

use std::ffi::c_void;

pub use deviceptr::{Adopted, DeviceMemory, DeviceMemoryMut};
pub use host_data::{DeviceSlice, Loan};

use crate::devices::{DevicesError, devices};
use crate::runtime::{runtime, with_engine};

/// The device that `host_data` collects arrays on.
const FIRST: usize = 0;

/// The GPU on which `host_data` hands out arrays: the first of those that loops run on.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SharedGpu {
    /// Its ordinal. jacc works in its primary context.
    pub ordinal: usize,
    /// The `CUstream` on which jacc queues that device's work. It must not be destroyed.
    pub stream: *mut c_void,
}

/// The GPU and the stream to share with other CUDA code. Like a loop, this settles the devices.
///
/// # Errors
///
/// If loops do not run on GPUs.
///
/// # Panics
///
/// Where a loop would: if `JACC_DEVICES` cannot be obeyed, or the driver has failed.
#[track_caller]
pub fn shared_gpu() -> Result<SharedGpu, DevicesError> {
    runtime().share_gpus();
    match with_engine(|engine| Ok(engine.cuda().map(|cuda| cuda.handles(FIRST)))).flatten() {
        Some((ordinal, stream)) => Ok(SharedGpu { ordinal, stream }),
        None => Err(DevicesError::Unavailable(format!(
            "there is no GPU to share, since loops run on {}",
            devices().join(", ")
        ))),
    }
}
