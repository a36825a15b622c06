//! Time loops on grids of `N` by `N`, each compared with its plain self.

use std::fmt::Debug;
use std::mem::swap;

use conform::conform;

use crate::N;

fn steps() -> usize {
    std::env::var("STEPS").map_or(2, |steps| steps.parse().unwrap())
}

fn numbers(len: usize) -> Vec<f64> {
    (0..len).map(|cell| (cell * 7919 % 1009) as f64).collect()
}

#[conform]
fn staggered_lines() -> impl Debug {
    let n = N + 1;
    let (mut cells, mut nodes) = (numbers(n), numbers(n + 1));
    #[acc::data(copy(cells, nodes))]
    for _ in 0..steps() {
        #[acc::parallel]
        for i in 0..n + 1 {
            nodes[i] *= 0.5;
        }
        #[acc::parallel]
        for i in 1..n - 1 {
            cells[i] += nodes[i];
        }
        #[acc::parallel]
        for i in 0..n {
            nodes[i] -= cells[i];
        }
        #[acc::parallel]
        for i in n / 8..n / 3 {
            cells[i] += 1.0;
        }
    }
    (cells, nodes)
}

#[conform]
fn walls() -> impl Debug {
    let (n, mut u, mut v, mut flux) = (N, numbers(N * N), numbers(N * N), 0.0);
    #[acc::data(copy(u, v))]
    for _ in 0..steps() {
        #[acc::parallel]
        for j in 0..n {
            u[j] = u[n + j];
        }
        #[acc::parallel]
        for j in 0..n {
            u[(n - 1) * n + j] = 1.0;
        }
        #[acc::parallel]
        for i in 0..n {
            u[i * n] = u[i * n + 1];
            u[i * n + n - 1] = -u[i * n + n - 2];
        }
        #[acc::parallel]
        for j in 0..n {
            flux += u[(n - 2) * n + j].round();
        }
        #[acc::parallel]
        for i in 1..n - 1 {
            for j in 1..n - 1 {
                let c = i * n + j;
                v[c] = 0.25 * (u[c - n] + u[c + n] + u[c - 1] + u[c + 1]);
            }
        }
        swap(&mut u, &mut v);
    }
    (u, v, flux)
}

#[conform]
fn opposite_walls_in_one_loop() -> impl Debug {
    let (n, mut u, mut v) = (N, numbers(N * N), numbers(N * N));
    #[acc::data(copy(u, v))]
    for _ in 0..steps() {
        #[acc::parallel]
        for i in 1..n - 1 {
            for j in 1..n - 1 {
                let c = i * n + j;
                v[c] = 0.25 * (u[c - n] + u[c + n] + u[c - 1] + u[c + 1]);
            }
        }
        #[acc::parallel]
        for k in 1..n - 1 {
            let last = n - 1;
            v[k] = v[n + k];
            v[last * n + k] = -v[(last - 1) * n + k];
            if k % 2 == 0 {
                u[last * n + k] += 1.0;
            }
        }
        swap(&mut u, &mut v);
    }
    (u, v)
}

#[conform]
fn two_outputs_that_run_opposite_ways() -> impl Debug {
    let (n, mut up, mut down) = (N * N, numbers(N * N), numbers(N * N));
    #[acc::data(copy(up, down))]
    for _ in 0..steps() {
        #[acc::parallel]
        for i in 0..n {
            up[i] -= down[i];
        }
        #[acc::parallel]
        for i in 0..n {
            up[i] += i as f64;
            down[n - 1 - i] *= 0.5;
        }
    }
    (up, down)
}

#[conform]
fn jacobi() -> impl Debug {
    let (n, mut u, mut v) = (N, numbers(N * N), numbers(N * N));
    #[acc::data(copy(u, v))]
    for _ in 0..steps() {
        #[acc::parallel]
        for i in 1..n - 1 {
            for j in 1..n - 1 {
                let c = i * n + j;
                v[c] = 0.25 * (u[c - n] + u[c + n] + u[c - 1] + u[c + 1]);
            }
        }
        swap(&mut u, &mut v);
    }
    (u, v)
}

#[conform]
fn a_sum_after_each_stencil() -> impl Debug {
    let (n, mut u, mut v, mut sum) = (N, numbers(N * N), numbers(N * N), 0.0);
    #[acc::data(copy(u, v))]
    for _ in 0..steps() {
        #[acc::parallel]
        for i in 1..n - 1 {
            for j in 1..n - 1 {
                let c = i * n + j;
                v[c] = (0.25 * (u[c - n] + u[c + n] + u[c - 1] + u[c + 1])).round();
            }
        }
        swap(&mut u, &mut v);
        #[acc::parallel]
        for c in 0..n * n {
            sum += u[c];
        }
    }
    (u, sum)
}

#[conform]
fn residuals_and_a_flat_copy() -> impl Debug {
    let (n, mut u, mut v, mut residual) = (N - 3, numbers(N * N), numbers(N * N), 0.0);
    u.truncate(n * n);
    v.truncate(n * n);
    #[acc::data(copy(u, v))]
    for _ in 0..steps() {
        #[acc::parallel]
        for i in 1..n - 1 {
            for j in 1..n - 1 {
                let c = i * n + j;
                v[c] = (0.25 * (u[c - n] + u[c + n] + u[c - 1] + u[c + 1])).round();
                residual += v[c] - u[c];
            }
        }
        #[acc::parallel]
        for c in 0..n * n {
            u[c] = v[c];
        }
    }
    (u, residual)
}

#[conform]
fn periodic() -> impl Debug {
    let (n, mut u, mut v) = (N, numbers(N * N), numbers(N * N));
    #[acc::data(copy(u, v))]
    for _ in 0..steps() {
        #[acc::parallel]
        for i in 0..n {
            for j in 0..n {
                let (up, down) = ((i + n - 1) % n, (i + 1) % n);
                let (left, right) = ((j + n - 1) % n, (j + 1) % n);
                v[i * n + j] = u[up * n + j] - u[down * n + j] + u[i * n + left] - u[i * n + right];
            }
        }
        swap(&mut u, &mut v);
    }
    (u, v)
}

#[conform]
fn sweeps_both_ways() -> impl Debug {
    let (n, mut u) = (N, numbers(N * N));
    #[acc::data(copy(u))]
    for _ in 0..steps() {
        #[acc::parallel]
        for i in 0..n {
            for j in 1..n {
                u[i * n + j] -= 0.5 * u[i * n + j - 1];
            }
        }
        #[acc::parallel]
        for j in 0..n {
            for i in 1..n {
                u[i * n + j] -= 0.5 * u[(i - 1) * n + j];
            }
        }
    }
    u
}

#[conform]
fn sweeps_down_only() -> impl Debug {
    let (n, mut u, mut largest) = (N, numbers(N * N), 0f64);
    #[acc::data(copy(u))]
    for _ in 0..steps() {
        #[acc::parallel]
        for j in 0..n {
            for i in 1..n {
                u[i * n + j] -= 0.5 * u[(i - 1) * n + j];
            }
        }
        #[acc::parallel]
        for i in 0..n {
            for j in 0..n {
                u[i * n + j] += 1.0;
                largest = largest.max(u[i * n + j]);
            }
        }
    }
    (u, largest)
}

#[conform]
fn transposes() -> impl Debug {
    let (n, mut u, mut v) = (N, numbers(N * N), numbers(N * N));
    #[acc::data(copy(u, v))]
    for _ in 0..steps() {
        #[acc::parallel]
        for i in 0..n {
            for j in 0..n {
                v[j * n + i] = u[i * n + j] + 1.0;
            }
        }
        #[acc::parallel]
        for i in 0..n {
            for j in 0..n {
                u[i * n + j] = 0.5 * v[j * n + i];
            }
        }
    }
    (u, v)
}

#[conform]
fn triangle_by_its_bounds() -> impl Debug {
    let (x, mut y) = (numbers(N), numbers(N));
    #[acc::parallel]
    for i in 0..N {
        for j in 0..i {
            y[i] += x[j];
        }
    }
    y
}

#[conform]
fn triangle_of_arithmetic() -> impl Debug {
    let mut y = vec![0; N];
    #[acc::parallel]
    for i in 0..N {
        let mut divisors = 0;
        for j in 1..=i {
            divisors += u32::from(i % j == 0);
        }
        y[i] = divisors;
    }
    y
}

#[conform]
fn triangle_by_a_condition() -> impl Debug {
    let (x, mut y) = (numbers(N), numbers(N));
    #[acc::parallel]
    for i in 0..N {
        for j in 0..N {
            if j < i {
                y[i] += x[j];
            }
        }
    }
    y
}

#[conform]
fn seven_grids() -> impl Debug {
    let [mut u, mut v, a, b, c, d, e] = [(); 7].map(|()| vec![0.0; N * N]);
    #[acc::data(copy(u, v), copyin(a, b, c, d, e))]
    {
        #[acc::parallel]
        for at in 0..N * N {
            (u[at], v[at]) = (at as f64 + a[at], b[at]);
        }
        #[acc::seq]
        for _ in 0..steps() {
            #[acc::parallel]
            for i in 1..N - 1 {
                for j in 1..N - 1 {
                    let at = i * N + j;
                    let known = a[at] + b[at] + c[at] + d[at] + e[at];
                    v[at] = 0.25 * (u[at - N] + u[at + N] + u[at - 1] + u[at + 1]) + known;
                }
            }
            swap(&mut u, &mut v);
        }
    }
    (u, v)
}
