//! The sizes of the benchmark, its stencils, and the norms that they must give.
//!
//! The values are NASA's, from the NAS Parallel Benchmarks (as carried by GMAP/NPB-Rust).

/// The weights of a 27-point stencil: of its centre, and of each face, edge and corner.
pub type Weights = [f64; 4];

/// The discrete Laplacian.
pub const LAPLACIAN: Weights = [-8.0 / 3.0, 0.0, 1.0 / 6.0, 1.0 / 12.0];
pub const RESTRICTION: Weights = [0.5, 0.25, 0.125, 0.0625];
pub const SMOOTHER: Weights = [-3.0 / 8.0, 1.0 / 32.0, -1.0 / 64.0, 0.0];
const SMOOTHER_OF_C: Weights = [-3.0 / 17.0, 1.0 / 33.0, -1.0 / 61.0, 0.0];

pub struct Class {
    pub name: &'static str,
    /// The cells along each axis.
    pub n: usize,
    pub smoother: Weights,
    pub steps: usize,
    /// The root mean square of the residual after those steps.
    pub norm: f64,
}

/// The relative error that the benchmark allows in the norm.
pub const TOLERANCE: f64 = 1e-8;

pub const CLASSES: [Class; 3] = [
    Class { name: "S", n: 32, smoother: SMOOTHER, steps: 4, norm: 0.5307707005734e-4 },
    Class { name: "A", n: 256, smoother: SMOOTHER, steps: 4, norm: 0.2433365309069e-5 },
    Class { name: "C", n: 512, smoother: SMOOTHER_OF_C, steps: 20, norm: 0.570673228574e-6 },
];
