//! A file for each rule, and then for what the host may do while loops wait.

mod blocked;
mod dead;
mod exchanged;
mod fused;
mod invariant;
mod kept;
mod local;
mod moved;
mod replayed;
mod specialised;
mod streamed;
mod unread;
mod woven;

mod elements;
mod exits;
mod host;
mod owners;
mod solvers;
mod threads;

/// What every file of cases uses.
mod prelude {
    pub use std::fmt::Debug;

    pub use conform::conform;
    pub use jacc::acc::{self, Array};

    pub(crate) use crate::shape::shape;
    pub(crate) use crate::{COLUMNS, N, ROWS, arrays, numbers, vecs};
}
