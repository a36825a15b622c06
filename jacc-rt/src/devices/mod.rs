//! What a program calls to list its devices, and to choose among them.

mod choice;

use std::fmt;

pub use choice::DeviceChoice;

use crate::backend::cuda::{self, Unavailable};
use crate::runtime::{self, runtime};

/// A GPU in this machine.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Gpu {
    /// Its number in [`DeviceChoice::Gpus`] and in `JACC_DEVICES`.
    pub ordinal: usize,
    /// Its model, such as `NVIDIA H100`.
    pub name: String,
    /// The size of its memory, in use or not.
    pub memory_bytes: usize,
    /// Its compute capability, as major and minor.
    pub capability: (u32, u32),
    /// Whether that is enough for jacc.
    pub supported: bool,
}

/// Why devices cannot be listed or chosen. Each message names the cause.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DevicesError {
    /// The choice, or one of the `JACC_*` variables, makes no sense.
    Invalid(String),
    /// The GPUs are not there, or their driver fails.
    Unavailable(String),
    /// The program already runs on these other devices.
    TooLate(DeviceChoice),
}

impl fmt::Display for DevicesError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            DevicesError::Invalid(message) | DevicesError::Unavailable(message) => {
                f.write_str(message)
            }
            DevicesError::TooLate(choice) => write!(
                f,
                "the devices are already set to `{choice}`; choose once, before the first loop"
            ),
        }
    }
}

impl std::error::Error for DevicesError {}

/// The machine's GPUs, whether or not loops run on them. With no driver, there are none.
///
/// This leaves the choice of devices open.
///
/// # Errors
///
/// If the driver fails.
pub fn gpus() -> Result<Vec<Gpu>, DevicesError> {
    match cuda::list() {
        Ok(gpus) => Ok(gpus),
        Err(Unavailable::Absent(_)) => Ok(Vec::new()),
        Err(Unavailable::Faulty(reason)) => Err(DevicesError::Unavailable(reason)),
    }
}

/// Opens the devices that loops will run on for the rest of the process.
///
/// A `JACC_DEVICES` other than `auto` takes the place of `choice`, so that whoever runs the program
/// has the last word.
///
/// # Errors
///
/// If the devices cannot be opened, in which case the program may choose again. Or if other devices
/// are already in use, because of an earlier choice, loop or directive, or a call of [`devices`].
pub fn choose_devices(choice: DeviceChoice) -> Result<(), DevicesError> {
    runtime::start_on(choice.checked()?)
}

/// The names of the devices that loops run on, such as `cuda:0 (NVIDIA H100)` or `cpu (8 threads)`.
///
/// Like a loop, this settles the choice of devices.
///
/// # Panics
///
/// If `JACC_DEVICES` is not valid, or names devices that are not there.
#[track_caller]
pub fn devices() -> Vec<String> {
    runtime().counters.devices.iter().map(|device| device.name.clone()).collect()
}
