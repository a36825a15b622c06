//! The sizes of the benchmark, and the sums that they must give.
//!
//! The values are NASA's, from the NAS Parallel Benchmarks (S, A and C as carried by GMAP/NPB-Rust).

pub struct Class {
    pub name: &'static str,
    pub log2_pairs: u32,
    pub sum_x: f64,
    pub sum_y: f64,
}

/// The relative error that the benchmark allows in each sum.
pub const TOLERANCE: f64 = 1e-8;

pub const CLASSES: [Class; 4] = [
    Class { name: "S", log2_pairs: 24, sum_x: -3.24783465203474e3, sum_y: -6.958407078382297e3 },
    Class { name: "W", log2_pairs: 25, sum_x: -2.863319731645753e3, sum_y: -6.320053679109499e3 },
    Class { name: "A", log2_pairs: 28, sum_x: -4.295875165629892e3, sum_y: -1.580732573678431e4 },
    Class { name: "C", log2_pairs: 32, sum_x: 4.764367927995374e4, sum_y: -8.084072988043731e4 },
];
