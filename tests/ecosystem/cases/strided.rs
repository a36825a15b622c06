use conform::conform;
use ndarray::{Array1, Array2, Array3, ArrayView2, ArrayViewMut2, ShapeBuilder, s};
use test_support::same_panic;

fn grid(rows: usize, columns: usize) -> Array2<f64> {
    Array2::from_shape_fn((rows, columns), |(i, j)| (i * 100 + j * j) as f64)
}

/// `Debug` leaves out the middle of a large array.
fn all<T: Copy, D: ndarray::Dimension>(array: &ndarray::Array<T, D>) -> Vec<T> {
    array.iter().copied().collect()
}

#[conform]
fn a_stencil_in_a_region() -> Vec<f64> {
    let (mut u, mut next) = (grid(20, 17), Array2::zeros((20, 17).f()));
    #[acc::data(copy(u, next))]
    for _ in 0..3 {
        #[acc::parallel]
        for i in 1..u.nrows() - 1 {
            for j in 1..u.ncols() - 1 {
                next[[i, j]] = u[[i - 1, j]] + u[(i + 1, j)] - u[[i, j + 1]];
            }
        }
        std::mem::swap(&mut u, &mut next);
        u[[2, 3]] += u[(4, u.dim().1 - 2)];
    }
    all(&u)
}

#[conform]
fn every_third_column() -> Vec<f64> {
    let mut whole = grid(40, 30);
    let mut view = whole.slice_mut(s![.., 1..;3]);
    #[acc::parallel]
    for i in 0..40 {
        for j in 0..view.shape()[1] {
            view[[i, j]] *= 2.0;
        }
    }
    all(&whole)
}

#[conform]
fn views_that_interleave_run_backwards_or_repeat() -> Vec<f64> {
    let (mut whole, row) = (grid(12, 20), Array1::from_iter((0..10).map(f64::from)));
    let (mut even, odd): (ArrayViewMut2<f64>, ArrayViewMut2<f64>) =
        whole.multi_slice_mut((s![.., ..;2], s![..;-1, 1..;2]));
    let repeated: ArrayView2<f64> = row.broadcast((12, 10)).unwrap();
    let transposed = odd.t();
    #[acc::parallel]
    for i in 0..12 {
        for j in 0..10 {
            even[[i, j]] += transposed[[j, i]] * repeated[[i, j]] + odd[[(i * j) % 12, j]];
        }
    }
    all(&whole)
}

#[conform]
fn one_axis_and_three() -> (Vec<f64>, Vec<i32>, Vec<u32>, f64) {
    let (mut matrix, mut cube, mut counts) =
        (grid(30, 4), Array3::<i32>::zeros((5, 9, 11)), Array2::<u32>::zeros((3, 4)));
    let (mut column, mut sum) = (matrix.column_mut(2), 0.0);
    #[acc::parallel]
    for (i, cell) in column.iter_mut().enumerate() {
        *cell -= i as f64;
    }
    #[acc::parallel]
    for i in 0..column.len() {
        sum += column[i];
        counts[[i % 3, i * i % 4]] += 1;
    }
    #[acc::parallel]
    for k in 0..11 {
        for j in 0..9 {
            for i in 0..5 {
                cube[[i, j, k]] = (i * 1000 + j * 30 + k) as i32;
            }
        }
    }
    (all(&matrix), all(&cube), all(&counts), sum)
}

#[conform(same_panic)]
fn a_column_past_the_end_that_is_still_in_memory() {
    let mut u = grid(10, 10);
    #[acc::parallel]
    for i in 0..9 {
        u[[i, 10]] = 0.0;
    }
}

#[conform]
fn iterators_over_several_axes() -> (Vec<f64>, f64) {
    let (mut a, b, mut sum) = (grid(13, 9), grid(9, 13), 0.0);
    let (transposed, backwards) = (b.t(), b.slice(s![..;-1, ..;-1]));
    #[acc::parallel]
    for (i, (a, b)) in a.iter_mut().zip(transposed.iter()).enumerate() {
        *a += b * i as f64;
    }
    #[acc::parallel]
    for (a, b) in a.iter().zip(&backwards).skip(5) {
        sum += a * b;
    }
    (all(&a), sum)
}

#[conform]
fn gathers_and_scatters_in_views() -> (Vec<f64>, Vec<f64>) {
    let (source, mut target, mut sums) = (grid(24, 6), grid(48, 6), vec![0.0; 24]);
    let (from, line) = (source.slice(s![..;-1, ..]), source.slice(s![..;-1, 2]));
    let starts: Vec<usize> = (0..=24).map(|i| i * i / 24).collect();
    for step in [1, 7] {
        let (to, mut view) =
            (Vec::from_iter((0..24).map(|i| i * step % 24)), target.slice_mut(s![..;2, ..]));
        #[acc::parallel]
        for i in 0..24 {
            view[[to[i], 3]] = from[(to[i] / 2, 1)];
            for k in starts[i]..starts[i + 1] {
                sums[i] += line[k];
            }
        }
    }
    (all(&target), sums)
}
