//! Loops whose dependence shows only at launch, and which so run in order on the host.

use conform::conform;
use jacc::acc;

use crate::numbers;

/// How many launches in this file fall back.
pub const FALLBACKS: u64 = 23;

#[conform]
fn a_distance_known_only_at_launch() -> Vec<i64> {
    let mut a = numbers::<i64>(100);
    // The first and the last are independent.
    for distance in [0, 3, 50] {
        #[acc::parallel]
        for i in 0..50 {
            a[i + distance] += a[i];
        }
    }
    a
}

#[conform]
fn rows_that_overlap() -> Vec<usize> {
    let (mut a, pitch) = (vec![0; 200], 9);
    #[acc::parallel]
    for i in 0..12 {
        for j in 0..12 {
            a[i * pitch + j] = i * 100 + j;
        }
    }
    a
}

#[conform]
fn a_stride_of_zero_inside_a_region() -> (Vec<i32>, i32) {
    let (mut a, stride, mut sum) = (numbers::<i32>(64), 0, 0);
    #[acc::data(copy(a))]
    for stride in [1, stride, 1] {
        #[acc::parallel]
        for i in 0..64 {
            a[i * stride] += 2;
            sum += a[i * stride];
        }
    }
    (a, sum)
}

#[conform]
fn a_reversal_in_place() -> Vec<f32> {
    let (mut a, n) = (numbers::<f32>(41), 41);
    #[acc::parallel]
    for i in 0..n {
        a[i] = a[n - 1 - i] * 2.0;
    }
    a
}

#[conform]
fn a_shared_element_behind_a_condition() -> Vec<i32> {
    let (x, mut found) = (numbers::<i32>(99), vec![0]);
    #[acc::parallel]
    for i in 0..x.len() {
        if x[i] > 0 {
            found[0] = x[i];
        }
    }
    found
}

#[conform]
fn an_index_that_wraps_in_a_narrow_type() -> Vec<u32> {
    let mut a = vec![0; 256];
    #[acc::parallel]
    for i in 0..300u32 {
        a[i as u8 as usize] = i;
    }
    a
}

#[conform]
fn bounds_too_large_to_count_in() -> u64 {
    let mut sum = 0u64;
    #[acc::parallel]
    for i in u64::MAX - 9..u64::MAX {
        sum ^= i;
    }
    sum
}

#[conform]
fn a_short_circuit_that_hides_a_bad_index_beside_a_write() -> (bool, Vec<usize>) {
    let (x, mut all, mut a) = (vec![1, 0, 1], true, vec![0; 300]);
    #[acc::parallel]
    for i in 0..300 {
        a[i] = i;
        all = all && x[i] > 0;
    }
    (all, a)
}

#[conform]
fn chunks_of_which_only_the_last_launch_is_independent() -> Vec<i32> {
    let (x, mut a, stride) = (numbers::<i32>(43), vec![0; 50], 0);
    #[acc::parallel]
    for (i, chunk) in x.chunks(4).enumerate().rev() {
        a[i * stride] = a[i * stride] / 2 + chunk[0];
    }
    a
}

#[conform]
fn a_private_array_that_carries_a_value() -> (Vec<i32>, [i32; 4]) {
    let (mut a, mut scratch) = (numbers::<i32>(40), [0; 4]);
    #[acc::parallel(private(scratch))]
    for i in 0..40 {
        scratch[0] = a[i];
        a[i] = scratch[0] + scratch[1];
        scratch[1] = i as i32;
    }
    (a, scratch)
}

#[conform]
fn a_private_array_that_some_iterations_leave_alone() -> (Vec<i32>, [i32; 4]) {
    let (mut a, mut scratch) = (numbers::<i32>(40), [0; 4]);
    #[acc::parallel(private(scratch))]
    for i in 0..40 {
        scratch[i % 4] = a[i];
        a[i] = 1;
    }
    (a, scratch)
}

#[conform]
fn fields_behind_a_deref() -> Vec<i32> {
    #[derive(Clone, Copy)]
    struct Both {
        a: i32,
        b: i32,
    }
    /// Writing `a` changes what `b` reads as.
    #[derive(Clone, Copy)]
    struct Mirror(Both, Both);
    impl std::ops::Deref for Mirror {
        type Target = Both;
        fn deref(&self) -> &Both {
            &self.0
        }
    }
    impl std::ops::DerefMut for Mirror {
        fn deref_mut(&mut self) -> &mut Both {
            self.0.b = self.1.a + 1;
            &mut self.1
        }
    }
    let mut cells = [Mirror(Both { a: 0, b: 0 }, Both { a: 0, b: 0 }); 30];
    #[acc::parallel]
    for i in 1..30 {
        cells[i].a = cells[i - 1].b + i as i32;
    }
    cells.iter().map(|cell| cell.1.a).collect()
}

#[conform]
fn a_type_parameter_that_is_no_primitive() -> std::time::Duration {
    #[acc::parallel]
    fn sum<T: Copy + Send + Sync + std::ops::AddAssign>(mut sum: T, terms: &[T]) -> T {
        for &term in terms {
            sum += term;
        }
        sum
    }
    sum(Default::default(), &[std::time::Duration::from_millis(700); 9])
}

/// A call makes the CPU inspect a loop, where it would otherwise just run it in order.
fn same(index: usize) -> usize {
    index
}

#[conform]
fn a_scatter_with_duplicates_near_and_far() -> Vec<Vec<usize>> {
    let mut all = Vec::new();
    // The last is independent.
    for (from, to) in [(40, 41), (2, 88), (5, 5)] {
        let (mut order, mut y) = (Vec::from_iter(0..90), vec![0; 90]);
        order[from] = to;
        #[acc::parallel]
        for i in 0..90 {
            y[same(order[i])] = i;
        }
        all.push(y);
    }
    all
}

#[conform]
fn a_scatter_that_gains_a_duplicate_inside_a_region() -> Vec<i32> {
    let (mut order, mut y) = (Vec::from_iter((0..60).rev()), numbers::<i32>(60));
    #[acc::data(copy(order, y))]
    for step in 0..6 {
        match step {
            2 => order[7] = 0,
            3 => order[7] = 52,
            5 =>
            {
                #[acc::parallel]
                for i in 0..60 {
                    order[i] /= 2;
                }
            }
            _ => {}
        }
        #[acc::parallel]
        for i in 0..60 {
            y[order[i]] = y[order[i]] / 2 + i as i32;
        }
    }
    y
}

#[conform]
fn a_gather_from_the_array_that_is_written() -> Vec<i32> {
    let mut a = numbers::<i32>(50);
    #[acc::parallel]
    for i in 0..50 {
        a[i] += a[same(i / 2)];
    }
    a
}

#[conform]
fn floats_that_are_added_to_one_element() -> Vec<f64> {
    let mut bins = vec![0.0; 4];
    #[acc::parallel]
    for i in 0..100 {
        bins[same(i % 4)] += 0.1 * i as f64;
    }
    bins
}

#[conform]
fn a_scatter_whose_index_is_in_a_cell() -> Vec<usize> {
    let mut y = vec![0; 30];
    #[acc::parallel]
    for i in 0..30 {
        let at = std::cell::Cell::new(i);
        at.set(i / 2);
        y[at.get()] = i;
    }
    y
}

#[conform]
fn a_read_of_what_a_distant_iteration_writes() -> Vec<i32> {
    let mut a = numbers::<i32>(180);
    // The last reads only odd elements, which none writes.
    for (reader, read) in [(1, 170), (88, 4), (1, 171)] {
        let mut from = Vec::from_iter((0..90).map(|i| 2 * i + 1));
        from[reader] = read;
        #[acc::parallel]
        for i in 0..90 {
            a[same(2 * i)] += a[from[i]];
        }
    }
    a
}

#[conform]
fn colours_that_touch() -> Vec<i32> {
    let mut a = numbers::<i32>(60);
    #[acc::parallel]
    for i in 1..60 {
        if i % 3 > 0 {
            a[i] += a[i - 1];
        }
    }
    a
}
