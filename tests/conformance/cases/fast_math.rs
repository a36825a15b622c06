//! `fast_math` keeps to its documented bounds, and to the loop that asks for it.

use conform::conform;

use crate::numbers;

/// Each function's result, and the error that the manual allows it beside the host's own.
type Results = Vec<[(f32, f32); 12]>;

fn within_bounds(annotated: fn() -> Results, plain: fn() -> Results) {
    for (at, ((a, _), (b, bound))) in
        annotated().concat().into_iter().zip(plain().concat()).enumerate()
    {
        let allowed = bound + b.abs() * f32::EPSILON;
        assert!((a - b).abs() <= allowed, "function {} of input {}: {a} and {b}", at % 12, at / 12);
    }
}

#[conform(within_bounds)]
fn approximations_are_close() -> Results {
    let x: Vec<f32> = numbers(300).into_iter().map(|x: f32| (x + 0.5) / 320.0).collect();
    let mut out = vec![[(0.0, 0.0); 12]; x.len() - 1];
    #[acc::parallel(fast_math)]
    for i in 0..out.len() {
        let (a, b) = (x[i], x[i + 1].abs());
        let ulps = |value: f32, count: f32| (value, value.abs() * count * f32::EPSILON);
        let logarithm = |value: f32| (value, ulps(value, 3.0).1.max(3.6e-7));
        out[i] = [
            (a.sin(), 3.6e-7),
            (a.cos(), 4.2e-7),
            ((a / 4.0).tan(), 2e-6),
            ulps(a.exp(), 2.0 + 1.173 * a.abs()),
            ulps(a.exp2(), 2.0),
            logarithm(b.ln()),
            logarithm(b.log2()),
            logarithm(b.log10()),
            ulps(b.powf(a), 100.0),
            ulps(a / b, 2.0),
            ulps(b.sqrt(), 1.0),
            ulps(a / b.sqrt(), 3.0),
        ];
    }
    out
}

/// Poison would let LLVM drop the tests, and the clamp on the index.
#[conform]
fn nan_and_infinity_stay_ordinary_values() -> Vec<(bool, bool, u8)> {
    let (x, table) = ([f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1.0], [5u8, 6, 7, 8]);
    let mut out = vec![(false, false, 0); x.len()];
    #[acc::parallel(fast_math)]
    for i in 0..x.len() {
        let y = x[i] * x[i] + 1.0;
        out[i] = (y.is_nan(), y.is_infinite(), table[(y as usize).min(3)]);
    }
    out
}

fn shared_helper(a: f32, b: f32) -> f32 {
    (a * b + a) / b.abs().sqrt()
}

#[conform]
fn a_loop_that_shares_a_function_with_one_stays_exact() -> Vec<f32> {
    let x: Vec<f32> = numbers(200).into_iter().map(|x: f32| (x + 0.5) / 77.0).collect();
    let mut out = vec![0.0; x.len() - 1];
    #[acc::parallel(fast_math)]
    for i in 0..out.len() {
        out[i] = shared_helper(x[i], x[i + 1]);
    }
    #[acc::parallel]
    for i in 0..out.len() {
        out[i] = shared_helper(x[i], x[i + 1]);
    }
    out
}

/// Their bodies need each operation rounded as written.
#[test]
#[jacc::acc::offload]
fn other_functions_keep_their_accuracy() {
    let x: Vec<f64> = numbers(200).into_iter().map(|x: f64| x / 7.0).collect();
    let mut out = vec![[0.0; 3]; x.len()];
    #[acc::parallel(fast_math)]
    for i in 0..x.len() {
        out[i] = [x[i].sin(), x[i].exp(), x[i] % 0.3];
    }
    for (x, out) in x.into_iter().zip(out) {
        for (a, b) in out.into_iter().zip([x.sin(), x.exp(), x % 0.3]) {
            assert!(a.to_bits().abs_diff(b.to_bits()) <= 3, "{x}: {a} and {b}");
        }
    }
}
