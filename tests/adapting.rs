//! Where loops run under `auto`, on virtual GPUs. Those say that they are as fast as real ones, and
//! prove to be slower than the CPU.
//!
//! Each test reads the report of one of the `programs`, which it runs in a process of its own.
#![allow(clippy::needless_range_loop, reason = "index loops are the subject")]

use test_support::Backend::Virtual;
use test_support::{Outcome, Run};

mod programs {
    use std::fmt::Debug;
    use std::hash::{DefaultHasher, Hash, Hasher};

    use conform::conform;
    use jacc::acc::{self, Array};

    #[acc::parallel]
    fn scale(x: &mut [f64]) {
        for x in x {
            *x *= 3.0;
        }
    }

    #[test]
    fn a_small_loop() {
        let mut x = vec![1.0; 500];
        (0..4).for_each(|_| scale(&mut x));
        assert_eq!(x, [81.0; 500]);
    }

    #[test]
    fn a_long_loop_on_a_plain_slice() {
        let mut x = vec![1.0; 1 << 20];
        scale(&mut x);
        assert!(x.iter().all(|&x| x == 3.0));
    }

    #[conform]
    fn a_grid_with_walls() -> impl Debug {
        let n = 400;
        let (mut u, mut v) =
            (Vec::from_iter((0..n * n).map(|cell| cell as u64 % 97)), vec![0; n * n]);
        #[acc::data(copy(u, v))]
        for step in 0..8 {
            #[acc::parallel]
            for i in 1..n - 1 {
                for j in 1..n - 1 {
                    v[i * n + j] = (u[i * n + j - n] + u[i * n + j + n] + u[i * n + j - 1]) % 1000;
                }
            }
            #[acc::parallel]
            for i in 0..n {
                v[i * n] = v[i * n + 1] + step;
            }
            std::mem::swap(&mut u, &mut v);
        }
        (u, v)
    }

    #[test]
    #[acc::offload]
    fn the_same_row_sums_again_and_again() {
        let (rows, width) = (1000, 70);
        let x = Array::from_iter((0..rows * width).map(|cell| (cell as f64).sqrt()));
        let (mut sums, mut first) = (Array::from(vec![0.0; rows]), None);
        #[acc::seq]
        for _ in 0..80 {
            #[acc::parallel]
            for row in 0..rows {
                let mut sum = 0.0;
                #[acc::parallel(reduction(+: sum))]
                for column in 0..width {
                    sum += x[row * width + column];
                }
                sums[row] = sum;
            }
            assert!(*first.get_or_insert_with(|| sums.to_vec()) == *sums);
        }
    }

    #[test]
    #[ignore = "run by another test"]
    #[acc::offload]
    fn sums_and_sines() {
        let n = 150_000;
        let (mut x, mut bits) =
            (Array::from_iter((0..n).map(|i| f64::from(i).sqrt())), DefaultHasher::new());
        for _ in 0..5 {
            #[acc::parallel]
            for i in 0..x.len() {
                x[i] = x[i] * 1.5 + 0.1;
            }
            #[acc::parallel]
            for i in 0..x.len() / 4 {
                x[4 * i] = x[4 * i].sin();
            }
            #[acc::parallel]
            let sum: f64 = x.iter().sum();
            sum.to_bits().hash(&mut bits);
        }
        x.iter().for_each(|x| x.to_bits().hash(&mut bits));
        println!("bits: {:x}.", bits.finish());
    }
}

fn run(program: &str) -> Run {
    let run = Run::tests(&format!("programs::{program}"), Virtual(4, "on"));
    run.env("JACC_DEVICES", "auto").env("RAYON_NUM_THREADS", "1")
}

#[test]
fn a_loop_stays_on_the_cpu_if_it_is_small_or_its_transfers_cost_more_than_it_saves() {
    for (program, launches) in [("a_small_loop", 4), ("a_long_loop_on_a_plain_slice", 1)] {
        let outcome = run(program).succeed();
        assert_eq!(outcome.count("cpu_launches"), launches);
        assert_eq!(outcome.count("kernel_launches") + outcome.count("host_to_device_bytes"), 0);
    }
}

#[test]
fn a_choice_of_devices_is_obeyed_whatever_it_costs() {
    let outcome = run("a_small_loop").env("JACC_DEVICES", "cuda").succeed();
    assert_eq!((outcome.count("cpu_launches"), outcome.count("kernel_launches")), (0, 4 * 4));
}

#[test]
fn loops_in_a_region_share_its_arrays_between_the_cpu_and_the_gpus() {
    let outcome = run("a_grid_with_walls").succeed();
    assert!(outcome.count("kernel_launches") > 0 && outcome.count("cpu_launches") > 0);
}

#[test]
fn the_bits_are_the_same_in_every_run() {
    let bits = |outcome: Outcome| {
        assert!(outcome.count("kernel_launches") >= 10);
        let (_, rest) = outcome.text.split_once("bits: ").unwrap();
        rest.split('.').next().unwrap().to_owned()
    };
    let runs = ["1", "2", "3"]
        .map(|seed| bits(run("sums_and_sines").env("VIRTUAL_GPU_SEED", seed).succeed()));
    assert!(runs.iter().all(|bits| *bits == runs[0]), "{runs:?}");
}

/// At this bandwidth the GPUs look faster than the CPU until they have been timed.
#[test]
fn a_reduction_in_an_inner_loop_never_moves_to_the_cpu() {
    let outcome = run("the_same_row_sums").env("VIRTUAL_GPU_BANDWIDTH", "1000000000").succeed();
    assert_eq!(outcome.count("cpu_launches"), 0);
}
