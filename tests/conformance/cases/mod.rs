//! Cases that must run on the devices, under `JACC_STRICT=1`.

mod accessors;
mod accumulations;
mod bodies;
mod captures;
mod choices;
mod conditions;
mod device_atomics;
mod directives;
mod fast_math;
mod hints;
mod inner_reductions;
mod iterators;
mod loops;
mod math;
mod owned_arrays;
mod panics;
mod places;
mod present;
mod reductions;
mod regions;
mod slices;
mod soundness;
mod stencils;
mod updates;
