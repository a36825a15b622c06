//! The sizes of the benchmark, and the estimates that they must give.
//!
//! The values are NASA's, from the NAS Parallel Benchmarks (as carried by GMAP/NPB-Rust).

pub struct Class {
    pub name: &'static str,
    pub rows: usize,
    /// The random entries in each of the vectors that the matrix is made from.
    pub nonzer: usize,
    /// What is taken off the diagonal.
    pub shift: f64,
    pub steps: usize,
    /// The estimate of the eigenvalue after those steps.
    pub zeta: f64,
}

/// The relative error that the benchmark allows in the estimate.
pub const TOLERANCE: f64 = 1e-10;

/// The iterations of conjugate gradients in each step.
pub const INNER_ITERATIONS: usize = 25;

pub const CLASSES: [Class; 4] = [
    Class { name: "S", rows: 1400, nonzer: 7, shift: 10.0, steps: 15, zeta: 8.5971775078648 },
    Class { name: "A", rows: 14000, nonzer: 11, shift: 20.0, steps: 15, zeta: 17.130235054029 },
    Class { name: "B", rows: 75000, nonzer: 13, shift: 60.0, steps: 75, zeta: 22.712745482631 },
    Class { name: "C", rows: 150000, nonzer: 15, shift: 110.0, steps: 75, zeta: 28.973605592845 },
];
