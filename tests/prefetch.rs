//! What `present`, ranges, `update` and `wait` do to the bytes that move.
//!
//! Each test reads the report of one of the `programs`, which it runs in a process of its own.
#![allow(clippy::needless_range_loop, reason = "index loops are the subject")]

use test_support::Backend::{Devices, Virtual};
use test_support::Run;

const N: usize = 4096;

mod programs {
    use jacc::acc::{self, Array};

    use super::N;

    #[acc::parallel(present(x, y))]
    fn add(x: &[u64], y: &mut [u64]) {
        for i in 0..x.len() {
            y[i] = y[i].wrapping_add(x[i]);
        }
    }

    #[acc::data(present(x, y))]
    fn add_both_ways(x: &mut [u64], y: &mut [u64]) {
        add(acc::resident!(x), acc::resident!(y));
        add(acc::resident!(y), acc::resident!(x))
    }

    #[test]
    #[ignore = "run by another test"]
    #[acc::data(copy(x))]
    fn across_calls() {
        let (mut x, mut y) = (vec![1; N], Array::from(vec![0; N]));
        for _ in 0..5 {
            add_both_ways(acc::resident!(x), &mut y);
        }
        assert_eq!((x[0], y[0]), (89, 55));
    }

    #[test]
    #[ignore = "run by another test"]
    #[acc::offload]
    fn created_range() {
        let mut a = vec![0; N];
        #[acc::parallel(create(a[10..N - 20]))]
        for i in 0..N {
            a[i] = i;
        }
        assert!((0..10).chain(N - 20..N).all(|i| a[i] == i));
    }

    #[test]
    #[ignore = "run by another test"]
    #[acc::data(create(a))]
    fn host_update() {
        let mut a = vec![0; N];
        #[acc::parallel]
        for i in 0..N {
            a[i] = i;
        }
        #[acc::update(host(a[1000..1100], a[..0]))]
        assert!((1000..1100).all(|i| a[i] == i));
    }

    #[test]
    #[ignore = "run by another test"]
    #[acc::offload]
    fn device_update_alone() {
        let (a, plain) = (Array::from(vec![1u64; N]), [1u64; N]);
        #[acc::update(device(a[..N / 2], plain))]
        {}
    }

    #[test]
    #[ignore = "run by another test"]
    #[acc::offload]
    fn device_update_then_loops() {
        let (mut x, mut y) = (Array::from(vec![1; N]), Array::from(vec![0; N]));
        #[acc::update(device(x, y))]
        add(&x, &mut y);
        x[N / 2] = 5;
        #[acc::update(device(x, y))]
        add(&x, &mut y);
        assert_eq!(y[N / 2], 6);
    }

    #[test]
    #[ignore = "run by another test"]
    #[acc::offload]
    fn failing_wait() {
        let (x, mut y) = (Array::from(vec![1; N]), Array::from(vec![0; N]));
        add(&x, &mut y);
        println!("launched");
        #[acc::wait]
        println!("idle");
    }
}

/// The bytes to the devices, from them and between them, in elements.
fn assert_moves(program: &str, elements: [usize; 3]) {
    for backend in [Devices("sim:4"), Virtual(2, "on")] {
        let outcome = Run::tests(program, backend).args(["--exact"]).succeed();
        let moved = ["host_to_device_bytes", "device_to_host_bytes", "device_to_device_bytes"];
        assert_eq!(moved.map(|key| outcome.count(key)), elements.map(|count| 8 * count as u64));
    }
}

#[test]
fn present_arrays_cross_calls_without_moving() {
    // The region's array comes back at its end, and one element of the `Array` does.
    assert_moves("programs::across_calls", [2 * N, N + 1, 0]);
}

#[test]
fn only_what_lies_outside_a_created_range_comes_back() {
    assert_moves("programs::created_range", [0, 30, 0]);
}

#[test]
fn a_host_update_brings_its_range_and_reading_that_brings_no_more() {
    assert_moves("programs::host_update", [0, 100, 0]);
}

#[test]
fn a_device_update_sends_its_range_of_an_array_that_can_stay() {
    assert_moves("programs::device_update_alone", [N / 2, 0, 0]);
}

#[test]
fn a_device_update_sends_each_element_once_to_where_loops_want_it() {
    assert_moves("programs::device_update_then_loops", [2 * N + 1, 1, 0]);
}

/// The virtual GPU fails one numbered call, which shows the calls that `#[acc::wait]` makes.
#[test]
fn a_wait_synchronizes_every_device() {
    let failing = |call: u32| {
        let run = Run::tests("programs::failing_wait", Virtual(2, "on"));
        run.env("VIRTUAL_GPU_FAIL", call.to_string()).finish().text
    };
    let texts = (1..).map(failing).take_while(|text| text.contains("injected a failure"));
    let in_the_wait: String =
        texts.filter(|text| text.contains("launched") && !text.contains("idle")).collect();
    for device in 0..2 {
        let expected = format!("cuda:{device} (Virtual GPU): cuStreamSynchronize failed");
        assert!(in_the_wait.contains(&expected), "{in_the_wait}");
    }
}
