//! Time loops of the usual kinds. Each calls `begin` with the number of each of its `steps`.

use std::hint::black_box;

use jacc::acc::{self, Array};

const SIDE: usize = 8;
const N: usize = SIDE * SIDE;

pub type Program = fn(steps: usize, begin: fn(usize));

pub const ALL: [(&str, Program); 7] = [
    ("one loop", one_loop),
    ("a reduction", reduction),
    ("many arrays", many_arrays),
    ("a chain", chain),
    ("a stencil and a swap", stencil_and_swap),
    ("a stencil and a copy", stencil_and_copy),
    ("a solver", solver),
];

fn arrays<const COUNT: usize>() -> [Array<f64>; COUNT] {
    std::array::from_fn(|_| vec![1.0; N].into())
}

#[acc::offload]
fn one_loop(steps: usize, begin: fn(usize)) {
    let [x, mut y] = arrays();
    for step in 0..steps {
        begin(step);
        let a = step as f64;
        #[acc::parallel]
        for i in 0..N {
            y[i] += a * x[i];
        }
    }
}

#[acc::offload]
fn reduction(steps: usize, begin: fn(usize)) {
    let [x, y] = arrays();
    for step in 0..steps {
        begin(step);
        let mut dot = 0.0;
        #[acc::parallel]
        for i in 0..N {
            dot += x[i] * y[i];
        }
        black_box(dot);
    }
}

#[acc::offload]
fn many_arrays(steps: usize, begin: fn(usize)) {
    let [a, b, c, d, e, f, g, h, j, k, l, m, n, mut sum] = arrays();
    for step in 0..steps {
        begin(step);
        #[acc::parallel]
        for i in 0..N {
            sum[i] += a[i] + b[i] + c[i] + d[i] + e[i] + f[i] + g[i];
            sum[i] -= h[i] + j[i] + k[i] + l[i] + m[i] + n[i];
        }
    }
}

#[acc::offload]
fn chain(steps: usize, begin: fn(usize)) {
    let [x, mut a, mut b] = arrays();
    for step in 0..steps {
        begin(step);
        let (shift, mut sum) = (step as f64, 0.0);
        #[acc::parallel]
        for i in 0..N {
            a[i] = x[i] + shift;
        }
        #[acc::parallel]
        for i in 0..N {
            b[i] = 2.0 * a[i];
        }
        #[acc::parallel]
        for i in 0..N {
            sum += b[i];
        }
        black_box(sum);
    }
}

#[acc::offload]
fn stencil_and_swap(steps: usize, begin: fn(usize)) {
    let (mut u, mut next) = (vec![1.0; N], vec![1.0; N]);
    #[acc::data(copy(u, next))]
    for step in 0..steps {
        begin(step);
        #[acc::parallel]
        for i in 1..SIDE - 1 {
            for j in 1..SIDE - 1 {
                let c = i * SIDE + j;
                next[c] = 0.25 * (u[c - SIDE] + u[c + SIDE] + u[c - 1] + u[c + 1]);
            }
        }
        std::mem::swap(&mut u, &mut next);
    }
}

#[acc::offload]
fn stencil_and_copy(steps: usize, begin: fn(usize)) {
    let (mut u, mut next) = (vec![1.0; N], vec![1.0; N]);
    #[acc::data(copy(u), create(next))]
    for step in 0..steps {
        begin(step);
        #[acc::parallel]
        for i in 1..SIDE - 1 {
            for j in 1..SIDE - 1 {
                let c = i * SIDE + j;
                next[c] = 0.25 * (u[c - SIDE] + u[c + SIDE] + u[c - 1] + u[c + 1]);
            }
        }
        #[acc::parallel]
        for i in 1..SIDE - 1 {
            for j in 1..SIDE - 1 {
                u[i * SIDE + j] = next[i * SIDE + j];
            }
        }
    }
}

/// Its scalars stay on the device.
#[acc::offload]
fn solver(steps: usize, begin: fn(usize)) {
    let [p, mut x] = arrays();
    for step in 0..steps {
        begin(step);
        let mut norm = 0.0f64;
        #[acc::parallel]
        for i in 0..N {
            norm += x[i] * x[i];
        }
        let scale = 1.0 / norm.sqrt();
        #[acc::parallel]
        for i in 0..N {
            x[i] = scale * x[i] + p[i];
        }
    }
}
