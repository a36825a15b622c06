//! What other CUDA code in the process needs of the back end, and the back end of it.

use std::ffi::c_void;

use super::driver::Foreign;
use super::{Cuda, DeviceError};
use crate::plan::Lane;

impl Cuda {
    /// The ordinal of a device's GPU, and its `CUstream`.
    pub fn handles(&self, device: usize) -> (usize, *mut c_void) {
        let queue = &self.devices[device].queue;
        (queue.gpu.ordinal, queue.stream(Lane::Main).cast())
    }

    /// The first device whose context has this memory.
    pub fn owner_of(&self, memory: &Foreign) -> Option<usize> {
        self.devices.iter().position(|device| device.queue.context == memory.context)
    }

    /// Orders the later work of the default and blocking streams after the device's earlier work.
    pub fn hand_over(&mut self, device: usize) -> Result<(), DeviceError> {
        self.on(device, |cuda| cuda.devices[device].queue.precede_default_stream())
    }

    /// Orders the device's later work after the earlier work of the default and blocking streams.
    pub fn take_over(&mut self, device: usize) -> Result<(), DeviceError> {
        self.on(device, |cuda| cuda.devices[device].queue.follow_default_stream())
    }
}
