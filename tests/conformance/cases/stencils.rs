//! Time loops that exchange halos.

use std::fmt::Debug;
use std::mem;

use conform::conform;
use jacc::acc;

use crate::numbers;

#[conform]
fn relaxation_until_it_converges() -> impl Debug {
    #[acc::data(copy(u), create(next))]
    fn relax(u: &mut [f64], next: &mut [f64], n: usize) -> usize {
        let mut steps = 0;
        loop {
            let mut change = 0.0f64;
            #[acc::parallel(reduction(max: change))]
            for i in 1..n - 1 {
                for j in 1..n - 1 {
                    let c = i * n + j;
                    next[c] = 0.25 * (u[c - n] + u[c + n] + u[c - 1] + u[c + 1]);
                    change = change.max((next[c] - u[c]).abs());
                }
            }
            #[acc::parallel]
            for i in 1..n - 1 {
                for j in 1..n - 1 {
                    u[i * n + j] = next[i * n + j];
                }
            }
            steps += 1;
            if change < 20.0 {
                return steps;
            }
        }
    }
    let mut u = numbers(18 * 18);
    (relax(&mut u, &mut [0.0; 18 * 18], 18), u)
}

#[conform]
fn diffusion_in_three_dimensions_with_a_swap() -> Vec<f32> {
    let (nx, ny, nz) = (13, 9, 31);
    let mut u = numbers::<f32>(nx * ny * nz);
    let mut v = u.clone();
    #[acc::data(copy(u), create(v))]
    for _ in 0..7 {
        #[acc::parallel]
        for i in 1..nx - 1 {
            for j in 1..ny - 1 {
                for k in 1..nz - 1 {
                    let c = (i * ny + j) * nz + k;
                    v[c] = (u[c - ny * nz]
                        + u[c + ny * nz]
                        + u[c - nz]
                        + u[c + nz]
                        + u[c - 1]
                        + u[c + 1])
                        / 6.0;
                }
            }
        }
        mem::swap(&mut u, &mut v);
    }
    u
}

#[conform]
fn periodic_clamped_and_chosen_neighbours() -> Vec<i64> {
    let (n, m) = (17, 10);
    let (mut u, mut v) = (numbers::<i64>(n * m), vec![0; n * m]);
    #[acc::data(copy(u, v))]
    for _ in 0..4 {
        #[acc::parallel]
        for i in 0..n {
            let (up, down) = ((i + n - 1) % n, if i == n - 1 { 0 } else { i + 1 });
            for j in 0..m {
                let (left, right) = (j.saturating_sub(1), (j + 2).min(m - 1));
                v[i * m + j] = u[up * m + left] - u[down * m + right] + u[i.clamp(3, 9) * m + j];
            }
        }
        (u, v) = (v, u);
    }
    u
}

#[conform]
fn sweeps_along_rows_and_then_along_columns() -> Vec<i64> {
    let (n, m, mut a) = (14, 19, numbers::<i64>(14 * 19));
    #[acc::data(copy(a))]
    for _ in 0..3 {
        #[acc::parallel]
        for i in 0..n {
            for j in 1..m {
                a[i * m + j] -= a[i * m + j - 1] / 2;
            }
        }
        #[acc::parallel]
        for j in 0..m {
            for i in 1..n {
                a[i * m + j] += a[(i - 1) * m + j] / 3;
            }
        }
    }
    a
}

#[conform]
fn red_and_black_points_of_one_array() -> Vec<f64> {
    let (half, mut u) = (30, numbers::<f64>(62));
    #[acc::data(copy(u))]
    for step in 0..6 {
        let colour = step % 2;
        #[acc::parallel]
        for k in 0..half {
            let i = 2 * k + 1 + colour;
            u[i] = 0.5 * (u[i - 1] + u[i + 1]);
        }
    }
    u
}

#[conform]
fn levels_of_a_multigrid_in_one_array() -> Vec<f32> {
    let mut grids = numbers::<f32>(255);
    let mut fine_copy = vec![0.0; 128];
    #[acc::data(copy(grids, fine_copy))]
    {
        let (mut fine, mut len) = (0, 128);
        while len > 1 {
            let coarse = fine + len;
            #[acc::parallel]
            for i in 0..len / 2 {
                grids[coarse + i] = grids[fine + 2 * i] + grids[fine + 2 * i + 1];
            }
            (fine, len) = (coarse, len / 2);
        }
        #[acc::parallel]
        for i in 0..128 {
            fine_copy[i] = grids[128 + i / 2] + grids[192 + (i >> 2)];
        }
    }
    [grids, fine_copy].concat()
}

#[conform]
fn a_flat_loop_over_rows_and_columns() -> Vec<i32> {
    let (n, a, mut b) = (13, numbers::<i32>(169), vec![0; 169]);
    #[acc::parallel]
    for c in 0..n * n {
        let (i, j) = (c / n, c % n);
        b[c] = if i > 0 && j + 1 < n { a[c - n] + a[j * n + i] + a[c + 1] } else { 0 };
    }
    b
}

#[conform]
fn a_wavefront_that_fills_one_row_a_step() -> Vec<i64> {
    let (n, mut rows) = (40, numbers::<i64>(40 * 25));
    #[acc::data(copy(rows))]
    for t in 1..25 {
        #[acc::parallel]
        for j in 1..n - 1 {
            rows[t * n + j] = rows[(t - 1) * n + j - 1] - rows[(t - 1) * n + j + 1];
        }
    }
    rows
}

#[conform]
fn walls_whose_statements_depend_on_each_other() -> impl Debug {
    let n = 24;
    let (mut u, last) = (numbers::<i64>(n * n), (n - 1) * n);
    #[acc::data(copy(u))]
    for _ in 0..2 {
        #[acc::parallel]
        for cell in 0..n * n {
            u[cell] += 1;
        }
        #[acc::parallel]
        for j in 0..n {
            u[j] += 3;
            u[last + j] -= u[j];
        }
        #[acc::parallel]
        for j in 0..n {
            let top = u[j];
            u[j] = u[n + j];
            u[last + j] = top;
        }
        #[acc::parallel]
        for j in 0..n {
            u[j] -= 1;
            if u[n + j] > 0 {
                continue;
            }
            u[last + j] = 7;
        }
        #[acc::parallel]
        for j in 0..n {
            for layer in 0..2 {
                u[layer * n + j] += u[(3 - layer) * n + j];
                u[last - layer * n + j] -= u[last - (3 - layer) * n + j];
            }
        }
    }
    u
}
