//! What jacc costs beyond the loop itself.

mod first_launch;
mod on_gpu;
mod short_loops;

pub use first_launch::Probe;

use crate::Result;
use crate::options::Options;
use crate::section::Device;

pub fn names(device: Device) -> Vec<String> {
    match device {
        Device::Cpu => short_loops::LOOPS.iter().map(|short| short.name.into()).collect(),
        Device::Gpu => on_gpu::NAMES.map(String::from).to_vec(),
    }
}

pub fn measure(device: Device, options: &Options) -> Result {
    match device {
        Device::Cpu => short_loops::measure(options),
        Device::Gpu => on_gpu::measure(options),
    }
}
