//! Each case runs with and without its attributes, and must give the same.
//!
//! Run directly, the cases use whatever `JACC_DEVICES` says. The tests in this file run them all
//! again on each back end.
#![allow(
    clippy::needless_range_loop,
    clippy::manual_memcpy,
    clippy::type_complexity,
    reason = "index loops are the subject, and a case returns all that it has computed"
)]

mod cases;
mod in_order;

use test_support::Backend::{Devices, Virtual};
use test_support::{Backend, Run, has_gpu};

fn conforms_on(backend: Backend) {
    let outcome = Run::tests("cases::", backend).succeed();
    assert!(outcome.count("kernel_launches") > 100);
    let outcome = Run::tests("in_order::", backend).env("JACC_STRICT", "0").succeed();
    assert_eq!(outcome.count("host_fallbacks"), in_order::FALLBACKS);
}

macro_rules! backends {
    ($($name:ident: $backend:expr $(, if $available:expr)?;)*) => {$(
        #[test]
        fn $name() {
            if true $(&& $available)? {
                conforms_on($backend);
            }
        }
    )*};
}

backends! {
    on_the_cpu: Devices("cpu");
    on_one_simulated_device: Devices("sim:1");
    on_three_simulated_devices: Devices("sim:3");
    on_eight_simulated_devices: Devices("sim:8");
    on_one_virtual_gpu: Virtual(1, "on");
    on_two_virtual_gpus: Virtual(2, "on");
    on_two_virtual_gpus_without_peer_access: Virtual(2, "off");
    on_four_virtual_gpus: Virtual(4, "on");
    on_four_virtual_gpus_without_peer_access: Virtual(4, "off");
    on_virtual_gpus_whose_peer_copies_corrupt: Virtual(3, "corrupt");
    on_the_gpus: Devices("cuda"), if has_gpu();
    on_three_logical_devices_of_one_gpu: Devices("cuda:0,0,0"), if has_gpu();
}

#[test]
fn on_three_logical_devices_of_one_virtual_gpu() {
    Run::tests("cases::", Virtual(1, "on")).env("JACC_DEVICES", "cuda:0,0,0").succeed();
}

#[test]
fn wherever_each_loop_pays_on_four_virtual_gpus() {
    let outcome = Run::tests("cases::", Virtual(4, "on")).env("JACC_DEVICES", "auto").succeed();
    assert!(outcome.count("cpu_launches") > 100);
}

/// A memory this slow makes each share long enough for its halos to be overlapped.
#[test]
fn with_overlap_on_unequal_devices() {
    Run::tests("cases::", Devices("sim:3")).env("JACC_SIM_BANDWIDTH", "1e5,3e5").succeed();
    Run::tests("cases::", Virtual(3, "on")).env("VIRTUAL_GPU_BANDWIDTH", "100000").succeed();
}

/// The virtual GPU acts as if the runtime had each of these bugs, and the cases must notice.
#[test]
fn planted_bugs_are_caught() {
    let with = |bug, seed: u32| {
        let run = Run::tests("cases::stencils::", Virtual(4, "on")).args(["--test-threads=1"]);
        run.env("VIRTUAL_GPU_PLANT", bug).env("VIRTUAL_GPU_SEED", seed.to_string()).finish()
    };
    for bug in ["missing-wait", "short-halo", "parameter-offset"] {
        let caught = (0..5).map(|seed| with(bug, seed)).find(|outcome| !outcome.success);
        let text = caught.unwrap_or_else(|| panic!("{bug} went unnoticed")).text;
        assert!(text.contains("virtual GPU: ") || text.contains("value differ"), "{text}");
    }
}

/// Numbers that differ from each other, and whose sums are exact.
fn numbers<T: From<i16>>(len: usize) -> Vec<T> {
    let mut rng = fastrand::Rng::with_seed(len as u64);
    (0..len).map(|_| rng.i16(-999..1000).into()).collect()
}
