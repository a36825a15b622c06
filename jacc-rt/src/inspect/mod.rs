//! Inspection: finds what an irregular loop's iterations touch, by running only its indices.
//!
//! [`search`] runs the stages and decides on an [`Arrangement`], from which the planner gets its
//! tasks. [`cache`] keeps the outcome until an input changes.

mod arrangement;
mod balance;
mod cache;
mod search;
mod slices;

pub use arrangement::{Arrangement, Pass, widest};
pub use cache::{Inputs, Inspections};
pub use search::{Found, Search};
pub use slices::Slices;

use crate::site::Plans;

/// What an inspector has found out about one launch.
pub enum Inspection {
    /// The iterations are independent, and the devices can share them so.
    Arranged(Arrangement, Plans),
    /// They are independent, and the CPU needs to know no more.
    Independent,
    /// Two of them use one element, and one writes it.
    Conflict,
    /// The loop is about to panic.
    Doomed,
}
