//! The part of jacc that runs on the device: entries, array views, reductions and math.
//!
//! Only code that the `acc` attributes generate uses this crate, so its interface may change in
//! any release. Whatever a kernel can reach is `#[inline]` or generic: other functions have no
//! body in the user's crate, which is all that the device pass compiles.
#![no_std]

pub mod atomic;
mod bounds;
mod capture;
mod entry;
pub mod formula;
pub mod indexer;
pub mod inner;
pub mod inspector;
pub mod intrinsic;
mod kernel;
mod last;
pub mod marker;
pub mod math;
mod primitive;
pub mod read_only;
pub mod reduction;
pub mod team;
mod view;
mod window;

pub use bounds::{UsableAsElement, UsableAsResult, UsableAsValue};
pub use capture::{Captured, Length, Pointee, Shareable};
pub use entry::{Parameters, Sharing, describe, gather_kernel};
pub use kernel::{Body, Done, Extent, Kernel, LoopVariable, Point, Site, swap_last_two};
pub use last::{Assignable, Last};
pub use view::{Element, RawView, TypeOf, View, Views, Worker};
pub use window::Window;
