//! The same work spelt in several ways. The first form in each list is the plain one.

mod dot;
mod shared;
mod stencil;

pub use dot::DOTS;
pub use shared::SHARED;
pub use stencil::{SLICES, STENCILS};

use crate::race::Contender;

/// The length of a row. Only the form with nested arrays is told so at compile time.
pub const WIDTH: usize = 500;

pub struct Form {
    pub name: &'static str,
    /// Sets it up with so many rows.
    pub with_rows: fn(usize) -> Box<dyn Contender>,
}

fn values(rows: usize) -> Vec<f64> {
    let mut rng = fastrand::Rng::with_seed(rows as u64);
    (0..rows * WIDTH).map(|_| rng.f64()).collect()
}
