//! What jacc costs beyond the loop itself.

mod first_launch;
mod on_gpu;
mod short_loops;

pub use first_launch::Probe;

use crate::Result;
use crate::options::Options;
use crate::section::{Device, Section};
use crate::timing::Pace;

pub fn names(device: Device) -> Vec<String> {
    match device {
        Device::Cpu => short_loops::LOOPS.iter().map(|short| short.name.into()).collect(),
        Device::Gpu => on_gpu::NAMES.map(String::from).to_vec(),
    }
}

pub fn measure(section: Section, options: &Options) -> Result {
    let classes = options.classes(section);
    let is_chosen =
        |name: &str, class| options.chooses(section.group, name) && classes.contains(&class);
    match section.device {
        Device::Cpu => short_loops::measure(is_chosen, Pace::new(section, options)),
        Device::Gpu => on_gpu::measure(is_chosen, Pace::new(section, options)),
    }
}
