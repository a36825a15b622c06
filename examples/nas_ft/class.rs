//! The sizes of the benchmark, and the checksums that they must give.
//!
//! The values are NASA's, from the NAS Parallel Benchmarks (as carried by GMAP/NPB-Rust).

use crate::complex::Complex;
use crate::grid::Grid;

/// The diffusivity.
pub const ALPHA: f64 = 1e-6;

pub const STEPS: usize = 6;

/// The relative error that the benchmark allows in each checksum.
pub const TOLERANCE: f64 = 1e-12;

pub struct Class {
    pub name: &'static str,
    pub grid: Grid,
    pub checksums: [Complex; STEPS],
}

pub const CLASSES: [Class; 2] = [
    Class {
        name: "S",
        grid: Grid { nx: 64, ny: 64, nz: 64 },
        checksums: [
            Complex::new(554.6087004964, 484.5363331978),
            Complex::new(554.6385409189, 486.5304269511),
            Complex::new(554.6148406171, 488.3910722336),
            Complex::new(554.5423607415, 490.1273169046),
            Complex::new(554.4255039624, 491.7475857993),
            Complex::new(554.2683411902, 493.2597244941),
        ],
    },
    Class {
        name: "A",
        grid: Grid { nx: 256, ny: 256, nz: 128 },
        checksums: [
            Complex::new(504.6735008193, 511.404790551),
            Complex::new(505.9412319734, 509.8809666433),
            Complex::new(506.9376896287, 509.8144042213),
            Complex::new(507.7892868474, 510.1336130759),
            Complex::new(508.5233095391, 510.4914655194),
            Complex::new(509.1487099959, 510.7917842803),
        ],
    },
];
