//! The CPU sends what a loop overwrites past its caches, through a buffer. `eager` does so at any size.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::prelude::*;

#[conform]
fn a_run_may_start_and_end_anywhere_in_a_line() -> impl Debug {
    let (x, mut all) = (numbers::<i16>(0, 4 * N), Vec::new());
    for (first, len) in (0..33).zip((0..).step_by(37)) {
        let (mut narrow, mut wide) = (vec![7u8; 5 * N], numbers::<i64>(1, 5 * N));
        #[acc::parallel]
        for i in 0..len {
            narrow[i + first] = x[i] as u8;
            wide[i + 2 * first + 1] = i64::from(x[i]) * 3;
        }
        all.push((narrow, wide));
    }
    all
}

#[conform]
fn elements_may_have_padding_and_straddle_lines() -> impl Debug {
    let x = numbers::<i16>(0, N);
    let (mut padded, mut odd) = (vec![(0.0f64, 0.0f64, 0u8); N], vec![[0u8; 7]; N]);
    let (mut line, mut long) = (vec![[0i64; 8]; N], vec![[0i64; 9]; N]);
    #[acc::parallel]
    for i in 1..N {
        padded[i] = (f64::from(x[i]), 0.5, i as u8);
        odd[i] = [x[i] as u8; 7];
        line[i] = [i64::from(x[i]); 8];
        long[i] = [i64::from(x[i - 1]); 9];
    }
    (padded, odd, line, long)
}

#[conform]
fn rows_leave_the_gaps_between_them_alone() -> impl Debug {
    let ([u, mut a, mut b], mut grid) = (vecs(COLUMNS * N), vec![[1i64; N]; COLUMNS]);
    #[acc::parallel]
    for row in 1..COLUMNS - 1 {
        for i in 2..N - 1 {
            a[row * N + i] = u[row * N + i - 1] + u[(row + 1) * N + i];
            b[(COLUMNS - 1 - row) * N + i] = u[row * N + i];
            grid[row][i - 1] = u[i];
        }
    }
    (a, b, grid)
}

#[conform]
fn a_loop_may_have_more_outputs_than_buffers() -> impl Debug {
    let [x, mut a, mut b, mut c, mut d, mut e, mut f] = arrays(N);
    #[acc::parallel]
    for i in 0..N {
        (a[i], b[i], c[i]) = (x[i], 2 * x[i], 3 * x[i]);
        (d[i], e[i], f[i]) = (4 * x[i], 5 * x[i], 6 * x[i]);
    }
    (a, b, c, d, e, f)
}

#[conform]
fn what_a_loop_may_skip_or_read_keeps_its_place() -> impl Debug {
    let [x, mut some, mut ends, mut late, mut even, mut read, mut backwards] = vecs(2 * N);
    let mut pairs = vec![(1i32, 2i32); N];
    #[acc::parallel]
    for i in 0..N {
        if x[i] > 0 {
            some[i] = 1;
        }
        if i > 3 {
            ends[i] = 2;
        }
        even[2 * i] = x[i];
        read[i] = read[i + N];
        backwards[N - i] = x[i];
        pairs[i].0 = x[i] as i32;
        if x[i] % 3 == 0 {
            continue;
        }
        late[i] = 3;
    }
    (some, ends, late, even, read, backwards, pairs)
}

#[conform]
fn after_a_panic_each_element_is_old_or_new() -> impl Debug {
    let (x, mut names) = (numbers::<i64>(0, N), vec![['a'; 3]; N]);
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        #[acc::parallel]
        for i in 0..N {
            assert!(x[i] != x[N / 2]);
            names[i] = ['é'; 3];
        }
    }));
    (outcome.is_err(), names.iter().all(|it| [['a'; 3], ['é'; 3]].contains(it)))
}
