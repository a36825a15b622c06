//! Parts of arrays, whole arrays and nested arrays in a loop's body.

use conform::conform;
use test_support::same_panic;

use crate::numbers;

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn accumulate(row: &mut [f64]) {
    (1..row.len()).for_each(|j| row[j] += row[j - 1]);
}

#[conform]
fn rows_handed_to_helpers() -> (Vec<f64>, Vec<f64>) {
    let (n, x, mut matrix, mut y) =
        (17, numbers::<f64>(17), numbers::<f64>(23 * 17), vec![0.0; 23]);
    #[acc::parallel]
    for i in 0..23 {
        accumulate(&mut matrix[i * n..(i + 1) * n]);
        y[i] = dot(&matrix[i * n..][..n], &x) + dot(&x[..0], &x[n..]);
    }
    (matrix, y)
}

#[conform]
fn rows_kept_in_variables() -> Vec<i32> {
    let (n, u, mut next) = (14, numbers::<i32>(14 * 14), vec![0; 14 * 14]);
    #[acc::parallel]
    for i in 1..n - 1 {
        let (above, below) = (&u[(i - 1) * n..i * n], &u[(i + 1) * n..(i + 2) * n]);
        let row = &mut next[i * n..(i + 1) * n];
        for j in 1..row.len() - 1 {
            row[j] = above[j] + below[j] + above[1..][j] - below.get(j + 3).copied().unwrap_or(7);
        }
    }
    next
}

#[conform]
fn methods_that_change_a_row() -> Vec<i16> {
    let (x, mut a) = (numbers::<i16>(6), numbers::<i16>(30 * 12));
    #[acc::parallel]
    for i in 0..30 {
        a[i * 12..i * 12 + 3].fill(i as i16);
        a[i * 12 + 3..=i * 12 + 8].copy_from_slice(&x);
        a[i * 12..(i + 1) * 12].reverse();
    }
    a
}

#[conform]
fn rows_of_a_sparse_matrix() -> Vec<f64> {
    let starts: Vec<usize> = (0..41).map(|i| i * i / 8).collect();
    let (values, x) = (numbers::<f64>(200), numbers::<f64>(50));
    let columns: Vec<u32> = (0..200).map(|k| k * 7 % 50).collect();
    #[acc::parallel]
    let y = starts
        .windows(2)
        .map(|w| {
            let entries = values[w[0]..w[1]].iter().zip(&columns[w[0]..w[1]]);
            entries.map(|(value, &column)| value * x[column as usize]).sum()
        })
        .collect();
    y
}

#[conform]
fn whole_arrays_for_reading() -> Vec<f64> {
    struct Table {
        knots: Box<[f64]>,
        weights: [f64; 3],
    }
    let table =
        Table { knots: (0..40).map(|k| f64::from(k * k)).collect(), weights: [1.0, 2.0, 4.0] };
    let (mut scale, mut out) = (numbers::<f64>(9), vec![0.0; 60]);
    #[acc::data(copy(scale))]
    for _ in 0..2 {
        #[acc::parallel]
        for s in &mut scale {
            *s += 1.0;
        }
        #[acc::parallel]
        for i in 0..60 {
            let below = table.knots.partition_point(|&knot| knot < i as f64 * 9.0);
            out[i] += below as f64
                + dot(&table.weights, &scale)
                + scale.iter().sum::<f64>()
                + scale[i % 9];
        }
    }
    out
}

#[conform]
fn unchecked_indices() -> Vec<i32> {
    let (x, mut y) = (numbers::<i32>(70), vec![0; 69]);
    #[acc::parallel]
    for i in 0..69 {
        // SAFETY: `x` is one longer than the loop, and `y` is as long.
        unsafe { *y.get_unchecked_mut(i) = x.get_unchecked(i + 1) - *x.get_unchecked(i) };
    }
    y
}

#[conform]
fn nested_arrays_in_any_order() -> (Vec<[f32; 20]>, [[[i16; 12]; 10]; 9], Vec<[u8; 3]>) {
    let mut grid = vec![[0.0f32; 20]; 18];
    let mut cube = [[[0i16; 12]; 10]; 9];
    let mut pixels = vec![[1u8, 2, 3]; 50];
    #[acc::data(copy(grid))]
    {
        #[acc::parallel]
        for i in 0..18 {
            for j in 0..grid[i].len() {
                grid[i][j] = (i * 100 + j) as f32;
            }
        }
        #[acc::parallel]
        for j in 0..20 {
            for i in 1..18 {
                grid[i][j] += grid[i - 1][j];
            }
        }
        grid[3][4] = -1.0;
        #[acc::parallel]
        for (i, row) in grid.iter_mut().enumerate() {
            for (j, cell) in row.iter_mut().enumerate().skip(1) {
                *cell -= (i * j) as f32;
            }
        }
        #[acc::parallel]
        for i in 0..9 {
            grid[2 * i] = grid[2 * i + 1];
        }
    }
    #[acc::parallel]
    for k in 0..12 {
        for i in 0..9 {
            for j in 1..10 {
                cube[i][j][k] = (i * 200 + j * 12 + k) as i16;
            }
        }
    }
    #[acc::parallel]
    for i in 0..50 {
        pixels[i][i % 3] += pixels[i][0];
    }
    (grid, cube, pixels)
}

#[conform(same_panic)]
fn a_row_index_out_of_bounds() {
    let (mut grid, width) = (vec![[0; 20]; 18], 21);
    #[acc::parallel]
    for i in 0..1 {
        for j in 0..width {
            grid[i][j] = 1;
        }
    }
}

#[conform(same_panic)]
fn a_slice_from_data_out_of_bounds() {
    let (x, ends, mut y) = (numbers::<f64>(10), vec![3, 4, 12, 5], vec![0.0; 4]);
    #[acc::parallel]
    for i in 0..4 {
        y[i] = dot(&x[2..ends[i]], &x);
    }
}

#[conform(same_panic)]
fn a_slice_from_data_that_runs_backwards() {
    let (x, ends, mut y) = (numbers::<f64>(10), vec![3, 4, 1, 5], vec![0.0; 4]);
    #[acc::parallel]
    for i in 0..4 {
        y[i] = dot(&x[2..ends[i]], &x);
    }
}

#[conform(same_panic)]
fn an_index_within_the_array_but_past_the_row() {
    let (mut a, picks) = (numbers::<i32>(40), vec![0, 1, 2, 5, 3, 0, 0, 0]);
    #[acc::parallel]
    for i in 0..8 {
        let row = &mut a[i * 5..(i + 1) * 5];
        row[picks[i]] = 0;
    }
}

#[conform(same_panic)]
fn a_reference_out_of_bounds_that_is_never_used() {
    let (a, mut sum) = (numbers::<i32>(9), 0);
    #[acc::parallel]
    for i in 0..10 {
        let item = &a[i];
        if i < 5 {
            sum += item;
        }
    }
    assert_eq!(sum, 0);
}

#[conform]
fn ranges_kept_in_variables() -> (Vec<f64>, Vec<f64>) {
    let (starts, columns) = (vec![0, 2, 3, 5], vec![0usize, 1, 2, 0, 2]);
    let (values, mut x, mut y) = (numbers::<f64>(5), numbers::<f64>(36), vec![0.0; 3]);
    #[acc::parallel]
    for i in 0..6 {
        let row = i * 6..(i + 1) * 6;
        for x in &mut x[row] {
            *x += i as f64;
        }
    }
    #[acc::parallel]
    for (y, ends) in y.iter_mut().zip(starts.windows(2)) {
        let row = ends[0]..ends[1];
        *y = columns[row.clone()].iter().zip(&values[row]).map(|(&j, a)| a * x[j]).sum::<f64>();
    }
    (x, y)
}

#[conform]
fn a_boxed_grid_and_a_mutable_pattern() -> Box<[[Option<usize>; 4]; 5]> {
    let mut grid = Box::new([[Some(1), None, Some(2), Some(3)]; 5]);
    #[acc::parallel]
    for i in 0..5 {
        for j in 0..4 {
            if let Some(ref mut cell) = grid[i][j] {
                *cell += i * j;
            }
        }
    }
    grid
}
