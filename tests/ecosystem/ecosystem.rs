//! Loops over `ndarray`'s arrays, and over values of `num-complex`, `glam`, `nalgebra` and `fastrand`.
#![allow(clippy::needless_range_loop, reason = "index loops are the subject")]

mod cases {
    mod strided;
    mod values;
}

use test_support::Backend::{Devices, Virtual};
use test_support::{Run, has_gpu};

#[test]
fn on_each_back_end() {
    let real = has_gpu().then_some([Devices("cuda"), Devices("cuda:0,0,0")]).into_iter().flatten();
    for backend in [Devices("cpu"), Devices("sim:3"), Virtual(1, "on"), Virtual(3, "off")]
        .into_iter()
        .chain(real)
    {
        assert!(Run::tests("cases::", backend).succeed().count("kernel_launches") > 10);
    }
}

#[test]
fn a_strided_view_moves_only_its_own_elements() {
    let outcome = Run::tests("cases::strided::every_third_column", Devices("sim:2")).succeed();
    assert_eq!(outcome.count("host_to_device_bytes"), 40 * 10 * 8);
    assert_eq!(outcome.count("device_to_host_bytes"), 40 * 10 * 8);
}
