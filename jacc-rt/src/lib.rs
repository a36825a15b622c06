//! The runtime of jacc: index sets, coherence, planning, and the `cpu`, `sim` and `cuda` back ends.
//!
//! [`Array`] and [`devices`] reach users through the `jacc` crate. The rest is for the code that
//! the `acc` attributes generate, and may change in any release.

mod analysis;
mod backend;
pub mod capture;
mod data;
mod device_code;
mod engine;
mod erased;
pub mod hints;
mod launch;
mod plan;
mod report;
mod runtime;
mod sets;
mod settings;
mod site;

pub use analysis::shape;
pub use data::{Array, Container, ContainerMut, Guard, exactly, read, swap, swap_referents};
pub use device_code::{CrateCode, Failure, FloatStyle, JACC_DEVICE_CODE, KernelCode, Piece};
pub use launch::launch;
pub use runtime::devices;
pub use site::LoopSite;
