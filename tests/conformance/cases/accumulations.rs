//! Histograms, atomics, scans, and reductions of arrays and of the user's own types.

use std::ops::{Add, AddAssign, Mul};

use conform::conform;
use jacc::acc;

use crate::numbers;

#[conform]
fn integer_histograms() -> (Vec<u32>, [i64; 7], Vec<u8>, Vec<[usize; 3]>, Vec<bool>) {
    let x = numbers::<i32>(3000);
    let (mut counts, mut largest, mut small) = (vec![5u32; 40], [-5i64; 7], vec![0u8; 900]);
    let (mut pairs, mut seen) = (vec![[0usize; 3]; 10], vec![false; 1000]);
    #[acc::data(copy(counts))]
    for _ in 0..2 {
        #[acc::parallel]
        for (i, &x) in x.iter().enumerate() {
            let bin = x.unsigned_abs() as usize;
            counts[bin % 40] += 1;
            largest[bin % 7] = largest[bin % 7].max(x.into());
            small[i / 4] += 1;
            pairs[bin % 10][i % 3] += 2;
            seen[bin] = true;
        }
    }
    (counts, largest, small, pairs, seen)
}

#[conform]
fn a_histogram_of_many_items_and_few_bins() -> [u64; 3] {
    let mut counts = [0; 3];
    #[acc::parallel]
    for i in 0..70_000usize {
        counts[i * i % 3] += i as u64;
        counts[1] -= 0;
    }
    counts
}

#[conform]
fn arrays_in_a_reduction_clause() -> ([f64; 5], Vec<f32>, Vec<[f64; 2]>) {
    let (x, n) = (numbers::<f64>(40 * 13), 13);
    let (mut bins, mut columns, mut least) = ([0.5; 5], vec![1.0f32; n], vec![[0.0f64; 2]; 4]);
    #[acc::parallel(reduction(+: bins, columns), reduction(min: least))]
    for i in 0..40 {
        for j in 0..n {
            let value = x[i * n + j];
            bins[value.abs() as usize % 5] -= value;
            columns[j] += value as f32;
            least[i % 4][j % 2] = least[i % 4][j % 2].min(value);
        }
    }
    (bins, columns, least)
}

#[conform]
fn atomic_updates() -> (Vec<f64>, Vec<f32>, Vec<i32>, Vec<u64>, u32) {
    let x = numbers::<i32>(500);
    let (mut sums, mut most, mut mixed, mut doubled) =
        (vec![1.0; 9], vec![0.0f32; 9], vec![0; 9], vec![1; 50]);
    let mut count = 0;
    #[acc::parallel]
    for (i, &x) in x.iter().enumerate() {
        let bin = x.unsigned_abs() as usize % 9;
        #[acc::atomic]
        sums[bin] += f64::from(x);
        #[acc::atomic(update)]
        if x as f32 > most[bin] {
            most[bin] = x as f32;
        }
        #[acc::atomic]
        mixed[bin] -= x;
        #[acc::atomic]
        mixed[i % 9] *= 1;
        #[acc::atomic]
        doubled[i % 50] <<= 1;
        #[acc::atomic]
        count += 1;
    }
    (sums, most, mixed, doubled, count)
}

#[conform]
fn atomic_updates_of_fields() -> Vec<(u16, f64)> {
    let mut cells = vec![(0, 0.0); 6];
    #[acc::parallel]
    for i in 0..300 {
        #[acc::atomic]
        cells[i % 6].0 += 1;
        #[acc::atomic]
        cells[i % 5].1 += i as f64;
    }
    cells
}

#[conform]
fn captures_give_each_iteration_its_own_slot() -> (Vec<i32>, usize, Vec<u32>, Vec<i64>) {
    let (x, mut kept, mut count) = (numbers::<i32>(400), vec![0; 400], 0);
    #[acc::parallel]
    for &x in &x {
        if x > 0 {
            let slot;
            #[acc::atomic(capture)]
            {
                slot = count;
                count += 1;
            }
            #[acc::atomic(write)]
            kept[slot] = x;
        }
    }
    let (mut filled, mut tickets, mut level) = ([0u32; 4], vec![0; 400], [0.0]);
    let mut levels = vec![0; 400];
    #[acc::parallel]
    for i in 0..400 {
        #[acc::atomic]
        let ticket = {
            filled[i % 4] += 1;
            filled[i % 4]
        };
        tickets[i] = ticket;
        #[acc::atomic]
        {
            level[0] -= 0.5f64;
            levels[i] = (level[0] * 2.0) as i64;
        }
    }
    kept.sort();
    tickets.sort();
    levels.sort();
    (kept, count, tickets, levels)
}

#[derive(Clone, Copy, Debug)]
struct Vector(f64, f64);

impl AddAssign for Vector {
    fn add_assign(&mut self, other: Self) {
        *self = Vector(self.0 + other.0, self.1 + other.1);
    }
}

#[derive(Clone, Copy, Debug)]
struct Affine(u32, u32);

impl Mul for Affine {
    type Output = Self;
    fn mul(self, next: Self) -> Self {
        Affine(self.0.wrapping_mul(next.0), self.1.wrapping_mul(next.0).wrapping_add(next.1))
    }
}

#[derive(Clone, Copy, Debug)]
struct Bounds {
    low: i32,
    high: i32,
}

impl Bounds {
    fn include(&mut self, other: &Bounds) {
        (self.low, self.high) = (self.low.min(other.low), self.high.max(other.high));
    }
}

#[conform]
fn the_users_own_operators() -> (Vector, Bounds, (i32, usize), [u8; 2]) {
    fn either(a: [u8; 2], b: [u8; 2]) -> [u8; 2] {
        [a[0] | b[0], a[1] ^ b[1]]
    }
    let x = numbers::<i32>(700);
    let (mut sum, mut bounds) = (Vector(1.0, 2.0), Bounds { low: 0, high: 0 });
    let (mut least, mut bits) = ((i32::MAX, 0), [0; 2]);
    #[acc::parallel(reduction(+: sum), reduction(Bounds::include: bounds), reduction(min: least), reduction(either: bits))]
    for (i, &x) in x.iter().enumerate() {
        if x > 900 {
            sum += Vector(x.into(), 1.0);
        }
        bounds.include(&Bounds { low: x, high: x });
        least = least.min((x / 100, i));
        bits = either(bits, [x as u8 & 5, i as u8]);
    }
    (sum, bounds, least, bits)
}

#[conform]
fn operators_that_do_not_commute_keep_their_order() -> (Affine, (f32, usize), (f32, usize)) {
    fn first_least(a: (f32, usize), b: (f32, usize)) -> (f32, usize) {
        if b.0 < a.0 { b } else { a }
    }
    let (x, n) = (numbers::<f32>(200 * 200), 200);
    let (mut map, mut least, mut most) = (Affine(3, 1), (f32::MAX, 0), (f32::MIN, 0));
    #[acc::parallel(reduction(*: map), reduction(first_least: least), reduction(max: most))]
    for i in 0..n {
        for j in 0..n {
            let (value, at) = ((x[j * n + i] / 500.0).trunc(), i * n + j);
            map = map * Affine(2 * at as u32 + 1, j as u32);
            least = first_least(least, (value, at));
            if (value, at) > most {
                most = (value, at);
            }
        }
    }
    (map, least, most)
}

#[conform]
fn reductions_of_type_parameters() -> (f32, i64, f64, Vec<u16>) {
    #[acc::parallel]
    fn dot<T: Copy + Send + Sync + Default + PartialOrd + AddAssign + Mul<Output = T>>(
        x: &[T],
    ) -> T {
        let (mut sum, mut most) = (T::default(), x[0]);
        for &x in x {
            sum += x * x;
            if x > most {
                most = x;
            }
        }
        sum += most;
        sum
    }
    #[acc::parallel(reduction(+: sum))]
    fn total<T: Copy + Send + Sync + Add<Output = T>, const N: usize>(
        mut sum: T,
        rows: &[[T; N]],
    ) -> T {
        for row in rows {
            for j in 0..N {
                sum = sum + row[j];
            }
        }
        sum
    }
    #[acc::parallel]
    fn tally<T: Copy + Send + Sync + AddAssign>(bins: &mut [T], one: T) {
        for i in 0..500 {
            bins[i * i % 7] += one;
        }
    }
    let mut bins = vec![0; 7];
    tally(&mut bins, 1);
    (dot(&numbers::<f32>(9)), dot(&numbers::<i64>(999)), total(0.5, &[[1.0, 2.0, 4.0]; 77]), bins)
}

#[conform]
fn scans_inclusive_and_exclusive() -> Vec<(Vec<i64>, Vec<i64>, i64, f32)> {
    let mut all = Vec::new();
    for len in [0, 1, 5, 1000, 40_000] {
        let (mut a, mut starts) = (numbers::<i64>(len), vec![0; len]);
        let (mut sum, mut offset, mut most) = (7, 0, -2000.0f32);
        #[acc::parallel(scan(+: sum))]
        for a in &mut a {
            sum += *a;
            *a = sum;
        }
        #[acc::parallel(scan(+: offset), scan(max: most))]
        for i in (0..len).rev() {
            let size = a[i] % 10;
            starts[i] = offset + most as i64;
            offset += size;
            most = most.max((a[i] % 1000) as f32);
        }
        all.push((a, starts, sum + offset, most));
    }
    all
}

#[conform]
fn a_scan_that_packs_what_it_keeps() -> (Vec<i32>, usize) {
    let (x, mut kept, mut count) = (numbers::<i32>(2000), vec![0; 2000], 0);
    #[acc::parallel(scan(+: count), unsafe(independent))]
    for &x in &x {
        if x % 3 == 0 {
            kept[count] = x;
            count += 1;
        }
    }
    (kept, count)
}
