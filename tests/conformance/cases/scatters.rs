//! Writes at indices that only an inspector can tell apart.

use conform::conform;
use jacc::acc;
use test_support::same_panic;

use crate::numbers;

/// A permutation of `0..len` that keeps to blocks of this size.
fn shuffled(len: usize, block: usize) -> Vec<usize> {
    let (mut order, mut rng) = (Vec::from_iter(0..len), fastrand::Rng::with_seed(block as u64));
    order.chunks_mut(block).for_each(|block| rng.shuffle(block));
    order
}

#[conform]
fn permutations_near_and_far() -> Vec<(Vec<i32>, Vec<i32>, i32)> {
    let (x, mut all) = (numbers::<i32>(96), Vec::new());
    for block in [1, 4, 7, 96] {
        let (to, mut y, mut twice, mut sum) = (shuffled(96, block), vec![5; 100], vec![0; 96], 0);
        #[acc::data(copy(to, y))]
        for _ in 0..2 {
            #[acc::parallel]
            for i in 0..96 {
                twice[i] += 2 * x[i];
                if x[i] > -500 {
                    y[to[i] + 2] = x[i] + 1;
                }
                sum += x[i];
            }
        }
        all.push((y, twice, sum));
    }
    all
}

#[conform]
fn a_bit_reversal_into_another_array_and_in_place() -> (Vec<f32>, Vec<f32>) {
    let (mut x, mut y) = (numbers::<f32>(128), vec![0.0; 128]);
    #[acc::parallel]
    for i in 0..128usize {
        y[i.reverse_bits() >> (usize::BITS - 7)] = x[i];
    }
    #[acc::parallel]
    for i in 0..128usize {
        let j = i.reverse_bits() >> (usize::BITS - 7);
        if i < j {
            x.swap(i, j);
        }
    }
    (x, y)
}

#[conform]
fn remainders_and_quotients() -> (Vec<i64>, Vec<i64>) {
    let (mut x, mut y) = (numbers::<i64>(64), vec![0; 64]);
    for shift in [0, 1, 33] {
        #[acc::parallel]
        for i in 0..64 {
            y[(i + shift) % 64] = x[i];
        }
    }
    for half in [1, 4, 32] {
        #[acc::parallel]
        for k in 0..32 {
            let low = k / half * 2 * half + k % half;
            (x[low], x[low + half]) = (x[low] + x[low + half], x[low] - x[low + half]);
        }
    }
    (x, y)
}

#[conform]
fn rows_of_a_sparse_matrix_scaled_in_place() -> (Vec<f64>, Vec<usize>) {
    let starts: Vec<usize> = (0..=40).map(|row| row * row / 8).collect();
    let (mut values, mut rows) = (numbers::<f64>(200), vec![0; 200]);
    #[acc::parallel]
    for row in 0..40 {
        for k in starts[row]..starts[row + 1] {
            values[k] = values[k] * 2.0 - row as f64;
        }
        rows[starts[row]..starts[row + 1]].fill(row);
    }
    (values, rows)
}

#[conform]
fn two_arrays_fields_rows_and_gathered_values() -> (Vec<(i32, i32)>, Vec<[i32; 2]>, usize) {
    let (x, near, far) = (numbers::<i32>(80), shuffled(80, 3), shuffled(80, 80));
    let (mut pairs, mut rows, mut last) = (vec![(1, 2); 80], vec![[3, 4]; 80], 0);
    #[acc::parallel]
    for i in 0..80 {
        last = near[i];
        let to = far[near[i]];
        if x[i] % 5 == 0 {
            continue;
        }
        pairs[to].1 = x[far[i]];
        pairs[to].0 -= x[i];
        rows[near[i]][i % 2] = i as i32;
    }
    (pairs, rows, last)
}

#[conform]
fn iterations_that_all_read_one_element() -> Vec<i32> {
    let (to, mut y) = (shuffled(70, 70), numbers::<i32>(71));
    #[acc::parallel]
    for i in 0..70 {
        y[to[i]] = y[to[i]].wrapping_mul(y[70]) - y[70];
    }
    y
}

#[conform]
fn a_scatter_beside_a_histogram() -> (Vec<i32>, [u32; 3]) {
    let (x, mut y, mut counts) = (numbers::<i32>(96), vec![0; 96], [0; 3]);
    for to in [shuffled(96, 4), shuffled(96, 96)] {
        #[acc::parallel]
        for i in 0..96 {
            y[to[i]] = x[i].abs();
            counts[i32::rem_euclid(x[i], 3) as usize] += 1;
        }
    }
    (y, counts)
}

#[conform]
fn floats_that_are_added_to_elements_of_their_own() -> Vec<f32> {
    let (x, to) = (numbers::<f32>(96), shuffled(96, 96));
    let mut y: Vec<f32> = numbers(97);
    #[acc::parallel]
    for i in 0..96 {
        y[to[i]] += x[i] / 3.0;
    }
    y
}

#[conform]
fn permutations_that_are_vouched_for() -> Vec<Vec<i32>> {
    let (x, mut all) = (numbers::<i32>(96), Vec::new());
    for block in [4, 96] {
        let (to, mut y) = (shuffled(96, block), vec![0; 96]);
        #[acc::parallel(unsafe(independent), collapse(2))]
        for i in 0..8 {
            for j in 0..12 {
                y[to[i * 12 + j]] = x[i * 12 + j];
            }
        }
        all.push(y);
    }
    all
}

#[conform(same_panic)]
fn a_scatter_past_the_end() -> Vec<i32> {
    let (mut to, mut y) = (shuffled(50, 50), vec![0; 50]);
    to[31] = 57;
    #[acc::parallel]
    for i in 0..50 {
        y[to[i]] = i32::from(1u8);
    }
    y
}

#[conform(same_panic)]
fn a_panic_in_what_is_scattered() -> Vec<usize> {
    let (to, mut y) = (shuffled(50, 50), vec![0; 50]);
    #[acc::parallel]
    for i in 0..50 {
        y[to[i]] = 100 / usize::abs_diff(i, 20);
    }
    y
}

#[conform]
fn instances_of_a_generic_function_with_closures_of_no_size() -> Vec<Vec<usize>> {
    #[acc::parallel]
    fn scatter(to: impl Fn(usize) -> usize + Copy + Sync, y: &mut [usize]) {
        for i in 0..64 {
            y[to(i)] = i;
        }
    }
    let mut all = vec![vec![0; 64]; 2];
    scatter(|i| i, &mut all[0]);
    scatter(|i| 63 - i, &mut all[1]);
    all
}

#[conform]
fn red_and_black_by_steps_and_by_a_condition() -> Vec<f64> {
    let (mut u, n) = (numbers::<f64>(14 * 14), 14);
    #[acc::data(copy(u))]
    for colour in [0, 1, 0] {
        #[acc::parallel]
        for i in 1..n - 1 {
            for j in (1 + (i + colour) % 2..n - 1).step_by(2) {
                let c = i * n + j;
                u[c] = 0.25 * (u[c - n] + u[c + n] + u[c - 1] + u[c + 1]);
            }
        }
        #[acc::parallel]
        for i in 1..n - 1 {
            for j in 1..n - 1 {
                if (i + j) & 1 == colour {
                    u[i * n + j] += u[(i - 1) * n + j] - u[(i + 1) * n + j];
                }
            }
        }
    }
    u
}

#[conform]
fn colours_of_a_graph_whose_neighbours_are_gathered() -> Vec<i32> {
    let (order, mut u) = (shuffled(40, 5), numbers::<i32>(80));
    #[acc::data(copy(order, u))]
    for colour in [0, 1, 0] {
        #[acc::parallel]
        for k in 0..40 {
            let (own, other) = (2 * order[k] + colour, 2 * order[order[39 - k]] + 1 - colour);
            u[own] = u[own] / 2 + u[other] - u[own ^ 1];
        }
    }
    u
}
