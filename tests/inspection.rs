//! How many bytes irregular loops move and hold, and how often their inspectors run.
//!
//! Each test reads the report of one of the `programs`, which it runs in a process of its own.
#![allow(clippy::needless_range_loop, reason = "index loops are the subject")]

use test_support::Backend::{Devices, Virtual};
use test_support::{Backend, Outcome, Run};

const N: usize = 1024;
const STEPS: usize = 5;
/// That of a vector of `N` numbers or indices.
const VECTOR: u64 = 8 * N as u64;
const BACKENDS: [Backend; 2] = [Devices("sim:4"), Virtual(4, "on")];

mod programs {
    use jacc::acc::{self, Array};

    use super::{N, STEPS};

    struct Matrix {
        starts: Array<usize>,
        columns: Array<usize>,
        values: Array<u64>,
    }

    impl Matrix {
        fn of_ones<R: Iterator<Item = usize>>(row: impl Fn(usize) -> R) -> Self {
            let (mut starts, mut columns) = (vec![0], Vec::new());
            for i in 0..N {
                columns.extend(row(i));
                starts.push(columns.len());
            }
            let values = vec![1; columns.len()].into();
            Matrix { starts: starts.into(), columns: columns.into(), values }
        }

        /// Five entries in each row but the first and last two.
        fn banded() -> Self {
            Matrix::of_ones(|i| i.saturating_sub(2)..N.min(i + 3))
        }

        #[acc::parallel]
        fn times(&self, factor: u64, x: &Array<u64>, y: &mut Array<u64>) {
            for i in 0..N {
                let mut sum = 0;
                for k in self.starts[i]..self.starts[i + 1] {
                    sum += self.values[k] * x[self.columns[k]];
                }
                y[i] = factor * sum;
            }
        }

        #[acc::parallel]
        fn times_by_chain(&self, factor: u64, x: &Array<u64>, y: &mut Array<u64>) {
            for i in 0..N {
                let entries = self.starts[i]..self.starts[i + 1];
                y[i] = factor * entries.map(|k| self.values[k] * x[self.columns[k]]).sum::<u64>();
            }
        }

        #[acc::parallel]
        fn times_by_slices(&self, factor: u64, x: &Array<u64>, y: &mut Array<u64>) {
            for (y, row) in y.iter_mut().zip(self.starts.windows(2)) {
                let (columns, values) =
                    (&self.columns[row[0]..row[1]], &self.values[row[0]..row[1]]);
                *y = factor * columns.iter().zip(values).map(|(&j, a)| a * x[j]).sum::<u64>();
            }
        }
    }

    fn powers(times: fn(&Matrix, u64, &Array<u64>, &mut Array<u64>)) {
        let (matrix, mut x, mut y) = (Matrix::banded(), vec![1; N].into(), vec![0; N].into());
        for factor in 1..=STEPS as u64 {
            times(&matrix, factor, &x, &mut y);
            std::mem::swap(&mut x, &mut y);
        }
        assert_eq!(x.into_vec()[N / 2], 120 * 5u64.pow(STEPS as u32));
    }

    #[test]
    #[ignore = "run by another test"]
    fn band_by_indices() {
        powers(Matrix::times);
    }

    #[test]
    #[ignore = "run by another test"]
    fn band_by_chain() {
        powers(Matrix::times_by_chain);
    }

    #[test]
    #[ignore = "run by another test"]
    fn band_by_slices() {
        powers(Matrix::times_by_slices);
    }

    #[test]
    #[ignore = "run by another test"]
    #[acc::offload]
    fn diagonal() {
        let (Matrix { starts, columns, values }, mut diagonal) = (Matrix::banded(), vec![0; N]);
        #[acc::parallel]
        for i in 0..N {
            for k in starts[i]..starts[i + 1] {
                if columns[k] == i {
                    diagonal[i] = values[k];
                    break;
                }
            }
        }
        assert_eq!(diagonal, [1; N]);
    }

    #[test]
    #[ignore = "run by another test"]
    fn triangle() {
        let (matrix, mut y) = (Matrix::of_ones(|i| 0..i / 8), vec![0; N].into());
        matrix.times(1, &vec![1; N].into(), &mut y);
        assert!(y.iter().enumerate().all(|(i, &sum)| sum == i as u64 / 8));
    }

    #[test]
    #[ignore = "run by another test"]
    #[acc::offload]
    fn periodic_table() {
        const OFFSETS: [isize; 2] = [-1, 1];
        let (mut u, mut v) = (Array::from(vec![1u64; N]), Array::from(vec![0; N]));
        for _ in 0..STEPS {
            #[acc::parallel]
            for i in 0..N {
                let mut sum = 0;
                for offset in OFFSETS {
                    sum += u[(i as isize + offset).rem_euclid(N as isize) as usize];
                }
                v[i] = sum;
            }
            std::mem::swap(&mut u, &mut v);
        }
        assert_eq!(u.into_vec(), vec![1 << STEPS; N]);
    }

    #[test]
    #[ignore = "run by another test"]
    #[acc::offload]
    fn matrix_by_columns() {
        const WIDTH: usize = 16;
        let columns = Array::from_iter((0..WIDTH * N).map(|entry| entry % N));
        let (x, mut y) = (Array::from(vec![1u64; N]), Array::from(vec![0; N]));
        #[acc::parallel]
        for i in 0..N {
            let mut sum = 0;
            for k in 0..WIDTH {
                sum += x[columns[k * N + i]];
            }
            y[i] = sum;
        }
        assert_eq!(y.into_vec(), [WIDTH as u64; N]);
    }

    #[test]
    #[ignore = "run by another test"]
    #[acc::offload]
    fn upwind() {
        let (mut u, mut v) = (Array::from(vec![1u64; N]), Array::from(vec![1; N]));
        for _ in 0..STEPS {
            #[acc::parallel]
            for i in 2..N - 2 {
                let (donor, upwind) = if u[i] % 2 == 1 { (i - 1, i - 2) } else { (i + 1, i + 2) };
                v[i] = u[donor] * u[upwind];
            }
            std::mem::swap(&mut u, &mut v);
        }
        assert_eq!(u.into_vec(), vec![1; N]);
    }

    /// Moves `x[i]` to `y[to(i)]`, and adds up another array on the way.
    #[acc::offload]
    fn permute(to: impl Fn(usize) -> usize) {
        let (x, weights) = (Array::from(Vec::from_iter(0..N)), Array::from(vec![1u64; N]));
        let (to, mut y) = (Array::from(Vec::from_iter((0..N).map(to))), Array::from(vec![0; N]));
        for _ in 0..STEPS {
            let mut total = 0;
            #[acc::parallel]
            for i in 0..N {
                y[to[i]] = x[i];
                total += weights[i];
            }
            assert_eq!(total, N as u64);
        }
        assert!(y.iter().enumerate().all(|(at, &from)| to[from] == at));
    }

    #[test]
    #[ignore = "run by another test"]
    fn near_permutation() {
        permute(|i| i ^ 5);
    }

    #[test]
    #[ignore = "run by another test"]
    fn far_permutation() {
        permute(|i| i * 77 % N);
    }

    #[test]
    #[ignore = "run by another test"]
    #[acc::offload]
    fn duplicates() {
        let to = Array::from(vec![0, 1, 2, 3, 4, 5, 6, 0]);
        let mut y = vec![0.0; 7];
        #[acc::parallel]
        for i in 0..8 {
            y[to[i]] += 1.0 + i as f64;
        }
        assert_eq!(y, [9.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
    }

    #[test]
    #[ignore = "run by another test"]
    #[acc::offload]
    fn mesh() {
        let cells = Array::from(Vec::from_iter((0..N).map(|i| [i, i ^ 1, i ^ 8])));
        let (mut u, mut v) = (Array::from(vec![1u64; N]), Array::from(vec![0; N]));
        for _ in 0..STEPS {
            #[acc::parallel]
            for i in 0..N {
                let [a, b, c] = cells[i].map(|node| u[node]);
                v[i] = a * b * c * cells[i].iter().map(|&node| u[node]).sum::<u64>() / 3;
            }
            std::mem::swap(&mut u, &mut v);
        }
        assert_eq!(u.into_vec(), [1; N]);
    }

    /// A grid of 32 by 32, with a border of ones.
    #[test]
    #[ignore = "run by another test"]
    #[acc::offload]
    fn red_and_black() {
        let (mut u, n) = (Array::from(vec![1u64; N]), 32);
        for step in 0..STEPS {
            let colour = step % 2;
            #[acc::parallel]
            for i in 1..n - 1 {
                for j in (1 + (i + colour) % 2..n - 1).step_by(2) {
                    u[i * n + j] = u[(i - 1) * n + j] * u[(i + 1) * n + j];
                }
            }
        }
        assert_eq!(u.into_vec(), [1; N]);
    }

    #[derive(Clone, Copy)]
    struct Layout {
        width: usize,
    }

    #[acc::offload]
    impl Layout {
        fn at(self, x: usize, y: usize) -> usize {
            y * self.width + x
        }

        #[acc::parallel]
        fn add_rows(self, u: &[u64], v: &mut [u64]) {
            for y in 1..N / self.width - 1 {
                for x in 0..self.width {
                    let (c, strides) = (self.at(x, y), [1, self.width]);
                    v[c] = u[c - strides[1]];
                    for k in [c, c + self.width] {
                        v[c] += u[k];
                    }
                }
            }
        }
    }

    #[test]
    #[ignore = "run by another test"]
    fn lists() {
        let mut v = [0; N];
        Layout { width: 32 }.add_rows(&[1; N], &mut v);
        assert_eq!(v[32..N - 32], [3; N - 64]);
    }

    #[test]
    #[ignore = "run by another test"]
    #[acc::offload]
    fn outer_list() {
        let (u, mut v, strides) = (Array::from(vec![1u64; N]), Array::from(vec![0; N]), [1, 32]);
        for _ in 0..STEPS {
            #[acc::parallel]
            for c in 0..N - 32 {
                v[c] += u[c + strides[1]];
            }
        }
        assert_eq!(v[..N - 32], [STEPS as u64; N - 32]);
    }

    #[test]
    #[ignore = "run by another test"]
    #[acc::offload]
    fn table() {
        let (squares, mut x) = (Vec::from_iter((0..16).map(|i| i * i)), vec![3usize; N]);
        #[acc::parallel]
        for i in 0..N {
            x[i] = squares[x[i]];
        }
        assert_eq!(x, [9; N]);
    }
}

fn run(program: &str, backend: Backend) -> Outcome {
    Run::tests(&format!("programs::{program}"), backend).succeed()
}

/// To the devices, between them, and back.
fn moved(outcome: &Outcome) -> [u64; 3] {
    ["host_to_device", "device_to_device", "device_to_host"]
        .map(|way| outcome.count(&format!("{way}_bytes")))
}

fn peak_bytes(outcome: &Outcome) -> u64 {
    let devices = outcome.report["devices"].as_array().unwrap();
    devices.iter().map(|device| device["peak_bytes"].as_u64().unwrap()).max().unwrap()
}

#[test]
fn a_sparse_matrix_is_shared_out_and_inspected_once() {
    let matrix = VECTOR + 8 + 2 * (5 * VECTOR - 6 * 8);
    // Each of three boundaries has one row start on both sides, and two elements of `x` on each.
    let (starts, halos) = (3 * 8, 3 * 4 * 8);
    for program in ["band_by_indices", "band_by_chain", "band_by_slices"] {
        for backend in BACKENDS {
            let outcome = run(program, backend);
            let expected = [matrix + starts + VECTOR + halos, (STEPS as u64 - 1) * halos, VECTOR];
            assert_eq!(moved(&outcome), expected, "{program}");
            assert!(peak_bytes(&outcome) <= (matrix + 2 * VECTOR) / 4 * 5 / 4, "{program}");
            assert_eq!(outcome.count("kernel_launches"), 4 * (2 + STEPS as u64), "{program}");
        }
    }
}

#[test]
fn so_is_one_whose_rows_are_searched() {
    let matrix = VECTOR + 8 + 2 * (5 * VECTOR - 6 * 8);
    for backend in BACKENDS {
        assert_eq!(moved(&run("diagonal", backend)), [matrix + 3 * 8 + VECTOR, 0, VECTOR]);
    }
}

#[test]
fn one_device_and_the_cpu_inspect_no_gather() {
    for backend in [Devices("sim:1"), Devices("cpu")] {
        assert_eq!(run("band_by_indices", backend).count("kernel_launches"), STEPS as u64);
    }
}

#[test]
fn uneven_rows_are_shared_by_their_entries() {
    let matrix = 2 * 8 * (0..N as u64).map(|i| i / 8).sum::<u64>();
    for backend in BACKENDS {
        // With a quarter of the rows, the last device would have 44% of the entries.
        assert!(peak_bytes(&run("triangle", backend)) <= matrix / 4 * 5 / 4);
    }
}

#[test]
fn offsets_from_a_table_exchange_only_the_wrapped_halo() {
    for backend in BACKENDS {
        let outcome = run("periodic_table", backend);
        assert_eq!(moved(&outcome), [VECTOR + 8 * 8, 8 * 8 * (STEPS as u64 - 1), VECTOR]);
        assert_eq!(outcome.count("kernel_launches"), 4 * (1 + STEPS as u64));
    }
}

#[test]
fn interleaved_and_wrapped_parts_are_packed() {
    for backend in BACKENDS {
        assert!(peak_bytes(&run("matrix_by_columns", backend)) <= 18 * VECTOR / 4 * 5 / 4);
        assert!(peak_bytes(&run("periodic_table", backend)) < 2 * VECTOR * 3 / 4);
    }
}

#[test]
fn a_mesh_is_shared_out_when_its_nodes_are_mapped() {
    for backend in BACKENDS {
        assert_eq!(moved(&run("mesh", backend)), [4 * VECTOR, 0, VECTOR]);
    }
}

#[test]
fn a_choice_among_known_offsets_needs_no_inspector() {
    let outcome = run("upwind", Devices("sim:4"));
    assert_eq!(outcome.count("device_to_device_bytes"), 3 * 4 * 8 * (STEPS as u64 - 1));
    assert_eq!(outcome.count("kernel_launches"), 4 * STEPS as u64);
}

#[test]
fn a_small_table_needs_none_either() {
    let outcome = run("table", Devices("sim:4"));
    assert_eq!(moved(&outcome), [VECTOR + 4 * 16 * 8, 0, VECTOR]);
    assert_eq!(outcome.count("kernel_launches"), 4);
}

#[test]
fn nor_does_a_list_in_the_body_or_a_method_that_takes_self_by_value() {
    let outcome = run("lists", Devices("sim:4"));
    assert_eq!(outcome.count("kernel_launches"), 4);
    assert!(peak_bytes(&outcome) < 2 * VECTOR / 3);
}

#[test]
fn a_small_array_needs_no_region_to_be_inspected_once() {
    let outcome = run("outer_list", Devices("sim:4"));
    assert_eq!(outcome.count("kernel_launches"), 4 * (1 + STEPS as u64));
}

#[test]
fn a_red_and_black_sweep_exchanges_only_rows() {
    for backend in BACKENDS {
        let outcome = run("red_and_black", backend);
        // Each of three boundaries has a row of at most 30 cells on each side.
        let halos = 6 * 30 * 8 * (STEPS as u64 - 1);
        assert!((1..=halos).contains(&outcome.count("device_to_device_bytes")));
        // Each colour is inspected once: two splits of the 30 rows, and two passes of claims.
        assert_eq!(outcome.count("kernel_launches"), 4 * (2 * 4 + STEPS as u64));
    }
}

#[test]
fn the_dump_has_the_derived_kernels() {
    let directory = tempfile::tempdir().unwrap();
    let run = Run::tests("programs::far_permutation", Devices("cpu"));
    run.env("JACC_DUMP", directory.path()).succeed();
    // The loop, what gathers its sum, a stage and the filter.
    assert_eq!(directory.path().read_dir().unwrap().count(), 4);
}

#[test]
fn a_permutation_within_blocks_splits_the_iterations() {
    for backend in BACKENDS {
        let outcome = run("near_permutation", backend);
        assert_eq!(moved(&outcome), [4 * VECTOR, 0, VECTOR]);
        // The windows, and then two passes of claims.
        assert_eq!(outcome.count("kernel_launches"), 4 * (3 + STEPS as u64));
    }
}

#[test]
fn any_other_permutation_is_filtered() {
    for backend in BACKENDS {
        // Each device reads all of `to` and `x`, but only its share of `weights` and of `y`. The
        // others have `to` already, from finding their windows.
        assert_eq!(
            moved(&run("far_permutation", backend)),
            [(1 + 4 + 1 + 1) * VECTOR, 3 * VECTOR, VECTOR]
        );
    }
}

#[test]
fn duplicates_are_named_with_their_remedy() {
    for backend in [Devices("sim:4"), Virtual(2, "on")] {
        let outcome = Run::tests("programs::duplicates", backend).env("JACC_STRICT", "0").succeed();
        outcome.says("runs in order on the host: an iteration uses elements of `y` that another");
        outcome.says("`reduction(+: y)`");
    }
}
