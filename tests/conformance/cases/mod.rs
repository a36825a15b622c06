//! Cases that must run on the devices, under `JACC_STRICT=1`.

mod bodies;
mod conditions;
mod device_atomics;
mod fast_math;
mod hints;
mod inner_reductions;
mod loops;
mod math;
mod owned_arrays;
mod panics;
mod present;
mod reductions;
mod regions;
mod soundness;
mod stencils;
mod updates;
