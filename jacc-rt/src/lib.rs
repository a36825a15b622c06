//! The runtime of jacc: index sets, coherence, planning, and the `cpu`, `sim` and `cuda` back ends.
//!
//! Users see what the `jacc` crate re-exports, such as [`Array`]. The rest is for the code that
//! the `acc` attributes generate, and may change in any release.

mod adapt;
mod analysis;
mod backend;
mod backlog;
pub mod capture;
mod chains;
mod copies;
mod data;
mod device_code;
mod devices;
mod engine;
mod erased;
mod fusion;
pub mod gate;
pub mod hints;
mod inspect;
pub mod interop;
mod late;
mod launch;
mod leaf;
mod machine;
mod memory;
mod model;
mod optimise;
mod packing;
mod plan;
mod ptx;
mod recent;
mod recycled;
mod repeats;
mod report;
mod runtime;
mod sets;
mod settings;
mod site;
mod steps;
mod weave;

pub use analysis::shape;
pub use chains::{Collection, room, segments, skip};
pub use data::{
    Array, ArrayInRegion, Container, ContainerMut, Operand as ArrayOperand, read, swap,
    swap_referents,
};
pub use data::{
    PassMutable, PassShared, Present, PresentMut, QueueNumber, Region, Section, SectionRange,
    borrow, borrow_mut, update_device, update_host, wait,
};
pub use device_code::{
    CrateCode, Failure, FloatStyle, JACC_DEVICE_CODE, KernelCode, Lockstep, Piece,
};
pub use devices::{DeviceChoice, DevicesError, Gpu, choose_devices, devices, gpus};
pub use inspect::Slices;
pub use late::{Arithmetic, Late};
pub use launch::{Reader, launch};
pub use leaf::Integer;
pub use site::LoopSite;
pub use steps::steps;
