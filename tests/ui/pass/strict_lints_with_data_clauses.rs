//! The data directives raise no lint that the plain code would not.
#![forbid(unsafe_code)]
#![deny(
    warnings,
    missing_docs,
    unused,
    unused_qualifications,
    unused_results,
    trivial_casts,
    rust_2018_idioms
)]

use jacc::acc::{self, resident};

#[acc::parallel(present(a[..n], b), async(queue))]
fn add(a: &mut [f64], b: &[f64], n: usize, queue: u8) {
    for i in 0..a.len() {
        a[i] += b[i];
    }
}

#[acc::data(create(a[1..]), copyin(b))]
fn run(a: &mut [f64], b: &[f64]) {
    let (first, queue) = (1, 2);
    #[acc::update(device(a, b[..first]), wait(queue))]
    add(resident!(a), resident!(b), 2, 0);
    #[acc::wait(queue)]
    {}
}

#[acc::offload]
fn main() {
    let mut a = [1.0, 2.0];
    run(resident!(a), &[3.0, 4.0]);
    assert_eq!(a[0], 4.0);
    if a.is_empty() {
        #[acc::host_data(use_device(a))]
        {}
    }
}
