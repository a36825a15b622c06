//! The tuning clauses act: on the instructions of a kernel, and on the order of a sum.
//!
//! The tests in `loops` are run again by the others, on a virtual GPU.
#![allow(clippy::needless_range_loop, reason = "index loops are the subject")]

use std::fs;

use test_support::Backend::Virtual;
use test_support::Run;

mod loops {
    use jacc::__private::{Max, Sum, atomic};
    use jacc::acc;

    fn formula(x: f32) -> f32 {
        (x * x + 3.0).sin() / x.sqrt() + x.exp() / x.ln()
    }

    #[test]
    #[acc::offload]
    fn with_and_without_fast_math() {
        let (mut fast, mut exact) = ([2.0; 9], [2.0; 9]);
        #[acc::parallel(fast_math)]
        for i in 0..9 {
            fast[i] = formula(fast[i]);
        }
        #[acc::parallel]
        for i in 0..9 {
            exact[i] = formula(exact[i]);
        }
        assert!((fast[0] - exact[0]).abs() < 1e-4);
    }

    #[test]
    #[acc::offload]
    fn atomics() {
        let (mut a, mut b, mut c) = ([1f32; 9], [1f64; 9], [1i64; 9]);
        #[acc::parallel]
        for i in 0..9 {
            // SAFETY: each element is this iteration's own.
            unsafe {
                atomic::fetch::<Sum, _>(&raw mut a[i], 2.0, true);
                atomic::fetch::<Sum, _>(&raw mut b[i], 2.0, true);
                atomic::fetch::<Max, _>(&raw mut c[i], 2, true);
            }
        }
        assert_eq!((a, b, c), ([3.0; 9], [3.0; 9], [2; 9]));
    }

    #[test]
    #[acc::offload]
    fn sparse_product() {
        let (start, c, v, x) = ([0, 1, 3], [1, 0, 1], [2.0, 3.0, 4.0], [10.0, 100.0]);
        let mut y = [0.0; 2];
        #[acc::parallel]
        for i in 0..2 {
            let mut s = 0.0;
            #[acc::parallel(vector, reduction(+: s))]
            for k in start[i]..start[i + 1] {
                s += v[k] * x[c[k]];
            }
            y[i] = s;
        }
        assert_eq!(y, [200.0, 430.0]);
    }

    /// The sum as `threads` threads make it: each strides, then warps combine as trees, then in turn.
    fn sum_by(threads: usize, x: &[f32]) -> f32 {
        fn tree(shares: &[f32]) -> f32 {
            match shares.split_at(shares.len() / 2) {
                ([], &[share]) => share,
                (low, high) => tree(low) + tree(high),
            }
        }
        let shares: Vec<f32> =
            (0..threads).map(|first| x[first..].iter().step_by(threads).sum()).collect();
        shares.chunks(32).map(tree).sum()
    }

    #[test]
    #[ignore = "it needs one GPU"]
    #[acc::offload]
    fn orders_of_summation() {
        let mut rng = fastrand::Rng::with_seed(3);
        let x: Vec<f32> = (0..5000).map(|_| (rng.f32() - 0.5) * 1e3).collect();
        let mut seen = Vec::new();
        for threads in [4, 32, 96, 1024] {
            let (mut by_team, mut by_block) = ([0.0], 0.0);
            #[acc::parallel]
            for i in 0..1 {
                let mut s = 0.0;
                #[acc::parallel(vector(threads))]
                for k in 0..x.len() {
                    s += x[k];
                }
                by_team[i] = s;
            }
            #[acc::parallel(num_gangs(1), vector_length(threads))]
            for k in 0..x.len() {
                by_block += x[k];
            }
            assert_eq!((by_team[0], by_block), (sum_by(threads, &x), sum_by(threads.max(32), &x)));
            assert!(!seen.contains(&by_team), "the data must tell the orders apart");
            seen.push(by_team);
        }
    }
}

/// The PTX of each kernel that a test in `loops` runs.
fn ptx_of(test: &str) -> Vec<String> {
    let directory = tempfile::tempdir().unwrap();
    let run = Run::tests(&format!("loops::{test}"), Virtual(1, "on"));
    run.env("JACC_DUMP", directory.path()).succeed();
    let files = fs::read_dir(&directory).unwrap();
    files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect()
}

#[track_caller]
fn assert_has(ptx: &str, present: &[&str], absent: &[&str]) {
    for instruction in present {
        assert!(ptx.contains(instruction), "no {instruction} in:\n{ptx}");
    }
    for instruction in absent {
        assert!(!ptx.contains(instruction), "{instruction} in:\n{ptx}");
    }
}

#[test]
fn only_the_loop_with_fast_math_approximates() {
    let (fast, exact): (Vec<_>, Vec<_>) =
        ptx_of("with_and_without").into_iter().partition(|ptx| ptx.contains("_fast_math("));
    let approximate = ["sin.approx", "rsqrt.approx", "ex2.approx", "lg2.approx", "div.approx"];
    assert_has(&fast[0], &approximate, &["div.rn", "sqrt.rn"]);
    assert_has(&fast[0], &["fma.rn.f32"], &[]);
    assert_has(&exact[0], &["div.rn", "sqrt.rn"], &[".approx", "mul.f32", "add.f32"]);
}

#[test]
fn atomics_are_single_instructions_within_the_device() {
    assert_has(&ptx_of("atomics")[0], &[".add.f32", ".add.f64", ".max.s64"], &[".sys", ".cas.b32"]);
}

#[test]
fn a_team_shuffles_and_keeps_its_shares_in_registers() {
    let all = ptx_of("sparse_product");
    let teams = all.iter().find(|ptx| ptx.contains("_teams_")).unwrap();
    assert_has(teams, &["shfl.sync.down", "ld.global.nc"], &[".local"]);
}

#[test]
fn the_numbers_in_clauses_decide_who_adds_what() {
    Run::tests("loops::orders_of_summation", Virtual(1, "on")).succeed();
}
