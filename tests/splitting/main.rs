//! Where the iterations of each kind of affine loop run, and what that moves and holds.
//!
//! Each test reads the report of one of the `programs`, which it runs in a process of its own.
#![allow(
    clippy::needless_range_loop,
    clippy::manual_memcpy,
    reason = "index loops are the subject"
)]

mod programs;

use test_support::Backend::{Devices, Virtual};
use test_support::{Backend, Run};

const N: usize = 240;
const ROW: u64 = 8 * N as u64;
const INNER_ROW: u64 = ROW - 16;
const GRID: u64 = ROW * N as u64;
const FOUR: [Backend; 2] = [Devices("sim:4"), Virtual(4, "on")];

fn run(program: &str, backend: Backend, steps: u64) -> Run {
    Run::tests(&format!("programs::{program}"), backend).env("STEPS", steps.to_string())
}

/// What a step costs once the arrays have settled.
struct Step {
    bytes: u64,
    copies: u64,
    /// In the whole run.
    peak: u64,
}

#[track_caller]
fn step_of(run: impl Fn(u64) -> Run) -> Step {
    let [short, long] = [4, 6].map(|steps| run(steps).succeed());
    let each = |name| (long.count(name) - short.count(name)) / 2;
    assert_eq!(each("host_to_device_bytes") + each("device_to_host_bytes"), 0);
    Step {
        bytes: each("device_to_device_bytes"),
        copies: each("copies"),
        peak: long.by_device("peak_bytes").into_iter().max().unwrap(),
    }
}

#[track_caller]
fn step(program: &str, backend: Backend) -> Step {
    step_of(|steps| run(program, backend, steps))
}

#[test]
fn loops_over_nearly_the_same_range_share_one_layout() {
    for devices in ["sim:2", "sim:3", "sim:4", "sim:8"] {
        assert_eq!(step("staggered_lines", Devices(devices)).bytes, 0, "{devices}");
    }
}

#[test]
fn a_loop_over_a_wall_runs_where_the_wall_lives() {
    for backend in FOUR {
        let Step { bytes, copies, peak, .. } = step("walls", backend);
        assert_eq!((bytes, copies), (6 * INNER_ROW, 6));
        assert!(peak <= 2 * GRID / 4 * 5 / 4, "{peak}");
    }
}

#[test]
fn each_device_runs_only_the_statements_that_write_its_elements() {
    for backend in FOUR {
        assert_eq!(step("opposite_walls_in_one_loop", backend).bytes, 6 * INNER_ROW);
        assert_eq!(step("two_outputs_that_run_opposite_ways", backend).bytes, 0);
    }
}

#[test]
fn a_flat_loop_keeps_to_the_rows_of_a_stencil() {
    assert_eq!(step("residuals_and_a_flat_copy", Devices("sim:4")).bytes, 6 * (INNER_ROW - 24));
}

#[test]
fn many_devices_take_blocks_of_a_square() {
    for (backend, devices, cuts) in [(Virtual(8, "on"), 8, 3 + 1), (Devices("sim:16"), 16, 3 + 3)] {
        let Step { bytes, peak, .. } = step("jacobi", backend);
        assert_eq!(bytes, 2 * cuts * INNER_ROW);
        assert!(peak <= 2 * GRID / devices * 5 / 4, "{peak}");
    }
}

#[test]
fn blocks_give_way_to_slabs_if_some_loop_needs_those() {
    assert_eq!(step("a_sum_after_each_stencil", Devices("sim:8")).bytes, 2 * 7 * INNER_ROW);
}

#[test]
fn a_periodic_stencil_holds_and_moves_only_the_wrapped_halo() {
    for backend in FOUR {
        let Step { bytes, peak, .. } = step("periodic", backend);
        assert_eq!(bytes, 8 * ROW);
        assert!(peak <= 2 * GRID / 4 * 5 / 4, "{peak}");
    }
}

#[test]
fn a_change_of_direction_is_one_strided_copy_for_each_pair_of_devices() {
    for backend in FOUR {
        let Step { bytes, copies, peak, .. } = step("sweeps_both_ways", backend);
        assert!((2 * GRID * 3 / 4 - 2 * ROW..=2 * GRID * 3 / 4).contains(&bytes), "{bytes}");
        assert_eq!(copies, 2 * 4 * 4);
        assert!(peak <= 2 * GRID / 4 * 5 / 4, "{peak}");
    }
}

#[test]
fn a_loop_that_can_run_either_way_leaves_the_columns_where_they_are() {
    for (program, grids) in [("sweeps_down_only", 1), ("transposes", 2)] {
        for backend in FOUR {
            let Step { bytes, peak, .. } = step(program, backend);
            assert_eq!(bytes, 0, "{program}");
            assert!(peak <= grids * GRID / 4 * 5 / 4, "{program}: {peak}");
        }
    }
}

#[test]
fn the_shares_of_a_triangle_are_equal_work() {
    // Under a condition, each pair is an iteration, and those in the triangle make two accesses more.
    for (program, row, idle) in [
        ("triangle_by_its_bounds", 1, 0.0),
        ("triangle_of_arithmetic", 1, 0.0),
        ("triangle_by_a_condition", N, 1.0),
    ] {
        let (shares, mut end) =
            (run(program, Devices("sim:4"), 1).succeed().by_device("iterations"), 0.0);
        for (device, iterations) in shares.into_iter().enumerate() {
            end += iterations as f64 / (row * N) as f64;
            let work = (idle * end + end * end) / (idle + 1.0);
            assert!(
                (work - (device + 1) as f64 / 4.0).abs() < 0.03,
                "{program}: {device} ends at {end}"
            );
        }
    }
}

#[test]
fn a_faster_device_gets_a_larger_share() {
    let unequal =
        |steps| run("jacobi", Devices("sim:3"), steps).env("JACC_SIM_BANDWIDTH", "1e12, 3E12");
    let rows = [47, 144, 47];
    assert_eq!(
        unequal(1).succeed().by_device("iterations"),
        rows.map(|rows| rows * (N as u64 - 2))
    );
    assert_eq!(step_of(unequal).bytes, 4 * INNER_ROW);
}

#[test]
fn edges_that_run_apart_move_the_same_halos_and_wait_for_them() {
    // At this rate a share takes a millisecond, which is long enough to be cut in pieces.
    let bandwidth = 2 * GRID / 4 * 1000;
    for program in ["jacobi", "residuals_and_a_flat_copy", "periodic"] {
        let slow = |backend, name| {
            step_of(|steps| run(program, backend, steps).env(name, bandwidth.to_string()))
        };
        let overlapped = slow(Devices("sim:4"), "JACC_SIM_BANDWIDTH");
        assert_eq!(overlapped.bytes, step(program, Devices("sim:4")).bytes);
        assert_eq!(overlapped.bytes, slow(Virtual(4, "on"), "VIRTUAL_GPU_BANDWIDTH").bytes);
    }
    let planted = |seed: u32| {
        let run =
            run("jacobi", Virtual(4, "on"), 4).env("VIRTUAL_GPU_BANDWIDTH", bandwidth.to_string());
        run.env("VIRTUAL_GPU_PLANT", "missing-wait")
            .env("VIRTUAL_GPU_SEED", seed.to_string())
            .finish()
    };
    assert!((0..5).any(|seed| !planted(seed).success));
}

#[test]
fn a_problem_of_three_and_a_half_memories_runs_on_four() {
    let capped = |backend, steps| {
        run("seven_grids", backend, steps).env("JACC_SIM_MEMORY", (2 * GRID).to_string())
    };
    let Step { bytes, peak, .. } = step_of(|steps| capped(Devices("sim:4"), steps));
    assert_eq!(bytes, 6 * INNER_ROW);
    assert!(peak <= 2 * GRID);
    capped(Devices("sim:3"), 1).fail().says("do not fit");
}
