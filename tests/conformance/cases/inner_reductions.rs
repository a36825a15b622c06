//! Reductions in an inner loop, which a team of threads or several accumulators share.

use std::ops::{Add, AddAssign, Mul};

use conform::conform;
use test_support::same_panic;

use crate::numbers;

const COLUMNS: usize = 50;

/// The starts and the columns of a sparse matrix whose rows are empty, short and long.
fn sparse() -> (Vec<usize>, Vec<usize>) {
    let mut start = vec![0];
    for len in [3, 0, 32, 33, 1, 700, 64, 5, 0, 31, 257, 16, 17] {
        start.push(start[start.len() - 1] + len);
    }
    let columns = (0..start[start.len() - 1]).map(|k| k * 7 % COLUMNS).collect();
    (start, columns)
}

#[conform]
fn sparse_product_with_teams_of_any_size() -> Vec<(u32, Vec<f64>)> {
    let ((start, c), x) = (sparse(), numbers::<f64>(COLUMNS));
    let (v, mut all) = (numbers::<f64>(c.len()), Vec::new());
    for lanes in [0, 1, 2, 7, 32, 33, 96, 100_000] {
        let mut y = numbers::<f64>(start.len() - 1);
        #[acc::parallel(num_gangs(lanes % 3))]
        for i in 0..y.len() {
            let mut s = y[i];
            #[acc::parallel(vector(lanes), reduction(+: s))]
            for k in start[i]..start[i + 1] {
                s += v[k] * x[c[k]];
            }
            y[i] = 2.0 * s;
        }
        all.push((lanes, y));
    }
    all
}

type Statistics = (i8, u128, f32, f64, i32, u16, u16, bool, bool);

#[conform]
fn every_operator_at_once_across_a_block() -> Vec<Statistics> {
    let (x, n) = (numbers::<i32>(5 * 300), 300);
    let mut out = vec![Statistics::default(); 5];
    #[acc::parallel]
    for i in 0..5 {
        let (mut sum, mut product, mut low, mut high) = (1i8, 3u128, f32::NAN, -5e9);
        let (mut odd, mut all, mut any, mut small, mut large) = (77, u16::MAX, 0, true, false);
        #[acc::parallel(worker)]
        for k in 1..=n - 1 {
            let value = x[i * n + k];
            sum = sum.wrapping_add(value as i8);
            product = product.wrapping_mul(value as u128 | 1);
            low = low.min(value as f32);
            if f64::from(value) > high {
                high = f64::from(value);
            }
            odd ^= value;
            all &= value as u16 | 0x0F0F;
            any |= value as u16 & 0x33;
            small &= value < 995;
            if value > 995 {
                large = true;
            }
        }
        out[i] = (sum, product, low, high, odd, all, any, small, large);
    }
    out
}

#[conform]
fn shares_may_overflow_where_the_total_does_not() -> Vec<(u32, i32, i32)> {
    let x: Vec<i32> = (0..256).map(|k| if k % 2 == 0 { i32::MAX } else { -i32::MAX }).collect();
    let mut out = vec![(0, 0, 0); 3];
    #[acc::parallel]
    for i in 0..3 {
        let (mut left, mut sum, mut product) = (1000u32, 0, 0);
        #[acc::parallel(vector)]
        for k in i * 2..256 {
            let by_reference = &x[k];
            left = left - 3 + 1;
            sum += by_reference;
            product *= 1000;
        }
        out[i] = (left, sum, product);
    }
    out
}

#[conform]
fn the_outer_loop_counts_its_own_reductions_once() -> (Vec<i64>, i64, i64, i64) {
    let (x, n) = (numbers::<i64>(70 * 45), 45);
    let (mut y, mut visits, mut largest, mut last) = (vec![0; 70], 0, i64::MIN, 0);
    #[acc::parallel(num_gangs(2))]
    for i in 0..70 {
        visits += 1;
        last = x[i];
        if i % 5 == 1 {
            continue;
        }
        let mut s = last;
        #[acc::parallel(vector, reduction(+: s))]
        'terms: for k in 0..n {
            for skip in [3, 9] {
                if k == skip {
                    continue 'terms;
                }
            }
            s -= x[i * n + k];
        }
        largest = largest.max(s);
        y[i] = s;
    }
    (y, visits, largest, last)
}

#[conform]
fn a_matrix_product_in_a_collapsed_nest() -> Vec<f32> {
    let (n, a) = (19, numbers::<f32>(19 * 19).iter().map(|x| x % 30.0).collect::<Vec<_>>());
    let mut c = vec![0.0; n * n];
    #[acc::parallel]
    for i in 0..n {
        let row = i * n;
        for j in 1..n {
            let mut s = 0.0;
            #[acc::parallel(vector_length(4))]
            for k in 0..n {
                s += a[row + k] * a[k * n + j];
            }
            c[row + j] = s;
        }
    }
    c
}

#[conform]
fn a_collapsed_loop_that_turns_out_to_be_in_order() -> Vec<i64> {
    let (n, back, mut c) = (20, 1, numbers::<i64>(400));
    #[acc::parallel]
    for i in 0..n {
        for j in back..n {
            let mut s = c[i * n + j - back];
            #[acc::parallel(vector)]
            for k in -20..20 {
                s += k;
            }
            c[i * n + j] = s;
        }
    }
    c
}

/// Its `+` is not commutative.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Trail(u64);

impl Add for Trail {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Trail(self.0.wrapping_mul(31).wrapping_add(other.0))
    }
}

impl AddAssign for Trail {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Mul for Trail {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Trail(self.0 ^ other.0 << 7)
    }
}

#[jacc::acc::parallel]
fn squares<T>(x: &[T], n: usize, y: &mut [(T, T)])
where
    T: Copy + Send + Sync + Default + AddAssign + Add<Output = T> + Mul<Output = T>,
{
    for i in 0..y.len() {
        let (mut forwards, mut backwards) = (T::default(), T::default());
        #[acc::parallel(vector, reduction(+: forwards, backwards))]
        for k in 0..n {
            forwards += x[i * n + k] * x[i * n + k];
            backwards = x[i * n + k] + backwards;
        }
        y[i] = (forwards, backwards);
    }
}

#[test]
fn in_a_generic_function_other_types_than_primitives_stay_in_order() {
    fn check<T>(x: Vec<T>)
    where
        T: Copy + Send + Sync + Default + AddAssign + Add<Output = T> + Mul<Output = T>,
        T: PartialEq + std::fmt::Debug,
    {
        let mut y = vec![Default::default(); 4];
        squares(&x, 100, &mut y);
        let fold = |(f, b): (T, T), &x: &T| (f + x * x, x + b);
        assert!(
            y.into_iter().eq(x.chunks(100).map(|row| row.iter().fold(Default::default(), fold)))
        );
    }
    check(numbers::<f64>(400));
    check(numbers::<i32>(400));
    check((0..400).map(Trail).collect());
}

/// The fractions make any change of order show.
#[conform]
fn shapes_that_cannot_be_shared_stay_in_order() -> (Vec<[f64; 5]>, Vec<f64>, u32) {
    let (n, x) = (60, numbers::<f64>(60).iter().map(|x| x / 7.0).collect::<Vec<_>>());
    let (mut out, mut written, mut steps) = (vec![[0.0; 5]; 4], vec![0.0; 4 * n], 0);
    #[acc::parallel]
    for i in 0..4 {
        let (mut a, mut b, mut c, mut d, mut e, mut running) = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0);
        #[acc::parallel(vector, reduction(+: a))]
        for k in 0..n {
            if k == 40 + i {
                break;
            }
            a += x[k];
        }
        #[acc::parallel(vector, reduction(+: b))]
        for k in 0..n {
            b += x[k];
            written[i * n + k] = x[k];
        }
        #[acc::parallel(vector)]
        for k in 0..n {
            running += x[k];
            c += running;
        }
        #[acc::parallel(vector, reduction(+: d, steps))]
        for k in 0..n {
            d += x[k];
            steps += 1;
        }
        #[acc::parallel]
        for k in 0..n {
            e += x[k];
        }
        out[i] = [a, b, c, d, e];
    }
    (out, written, steps)
}

#[conform]
fn a_macro_may_hide_a_jump() -> Vec<usize> {
    macro_rules! stop_if {
        ($condition:expr) => {
            if $condition {
                break;
            }
        };
    }
    let mut out = vec![0; 3];
    #[acc::parallel]
    for i in 0..3 {
        let mut s = 0;
        #[acc::parallel(vector, reduction(+: s))]
        for k in 0..100 {
            stop_if!(k == 40 + i);
            s += k;
        }
        out[i] = s;
    }
    out
}

#[conform]
fn a_short_circuit_skips_what_would_panic() -> Vec<bool> {
    let (x, mut out) = (numbers::<i32>(50), vec![true; 3]);
    #[acc::parallel]
    for i in 0..3 {
        let mut ok = true;
        #[acc::parallel(vector, reduction(&&: ok))]
        for k in 0..100 {
            ok = ok && k < 20 + i && (k != 5 || x[k] > 1000) && x[k * 2] != 0;
        }
        out[i] = ok;
    }
    out
}

#[conform]
fn loops_after_a_write_under_a_condition_or_in_another() -> Vec<i64> {
    let (x, mut y) = (numbers::<i64>(40 * 40), vec![0; 2 * 9]);
    #[acc::parallel]
    for i in 0..9 {
        let mut s = 0;
        if i % 2 == 0 {
            #[acc::parallel(vector)]
            for k in 0..40 {
                s += x[k + i];
            }
        }
        #[acc::parallel(worker, reduction(+: s))]
        for j in 0..40 {
            #[acc::parallel(vector, reduction(+: s))]
            for k in 0..j {
                s += x[j * 40 + k];
            }
        }
        y[2 * i] += s;
        #[acc::parallel(vector)]
        for k in 0..40 {
            s += x[k] * y[2 * i];
        }
        y[2 * i + 1] = s;
    }
    y
}

#[conform(same_panic)]
fn a_panic_in_one_lane_ends_the_iteration() -> Vec<i32> {
    let ((start, mut c), mut y) = (sparse(), vec![0; 13]);
    c[400] = 77;
    let x = [1; COLUMNS];
    #[acc::parallel]
    for i in 0..y.len() {
        let mut s = 0;
        #[acc::parallel(worker, reduction(+: s))]
        for k in start[i]..start[i + 1] {
            s += x[c[k]];
        }
        // With a share missing, this would never end.
        while s != (start[i + 1] - start[i]) as i32 {
            s = (s + 2000) % 2000;
        }
        y[i] = s;
    }
    y
}
