//! The atomic operations under `#[acc::atomic]`, for each type and operator.
//!
//! Each iteration has its own element, so the result is certain. Small ones still share a word.

use jacc::__private::atomic::{self, AtomicOperator, Difference, Replace};
use jacc::__private::{And, Greatest, Least, Max, Min, Or, Product, Sum, Xor};
use jacc::acc;
use std::fmt::Debug;

/// Applies `Op` to each pair of the values, and compares with `expected`.
#[acc::offload]
fn check<Op: AtomicOperator, T: Copy + Send + Sync + Debug>(values: &[T], expected: fn(T, T) -> T) {
    let pairs = values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b)));
    let (before, operands): (Vec<T>, Vec<T>) = pairs.unzip();
    let (mut elements, mut old, mut loaded) = (before.clone(), operands.clone(), before.clone());
    #[acc::parallel]
    for i in 0..elements.len() {
        // SAFETY: the element is this iteration's own.
        unsafe {
            old[i] = atomic::fetch::<Op, T>(&raw mut elements[i], operands[i], true);
            loaded[i] = atomic::load(&raw mut elements[i]);
        }
    }
    let after: Vec<T> = before.iter().zip(&operands).map(|(&a, &b)| expected(a, b)).collect();
    assert_eq!(
        format!("{:?}", [old, elements, loaded]),
        format!("{:?}", [&before, &after, &after])
    );
}

macro_rules! integers {
    ($($module:ident: $type:ident),*) => {$(
        #[test]
        fn $module() {
            let values = [0, 1, 7, $type::MIN, $type::MAX, $type::MAX / 3, !5];
            check::<Sum, _>(&values, $type::wrapping_add);
            check::<Difference, _>(&values, $type::wrapping_sub);
            check::<Product, _>(&values, $type::wrapping_mul);
            check::<Min, _>(&values, $type::min);
            check::<Greatest, _>(&values, $type::max);
            check::<And, _>(&values, |a, b| a & b);
            check::<Or, _>(&values, |a, b| a | b);
            check::<Xor, _>(&values, |a, b| a ^ b);
            check::<Replace, _>(&values, |_, b| b);
        }
    )*};
}
integers!(bytes: u8, signed_half_words: i16, signed_words: i32, double_words: u64);

macro_rules! floats {
    ($($module:ident: $type:ident),*) => {$(
        #[test]
        fn $module() {
            let least = $type::MIN_POSITIVE;
            let tiny = [least / 4.0, least, least * -1.5, least * 67108864.0, least * -67108872.0];
            let values = [&tiny[..], &[-0.0, 1.5, -3.0, $type::INFINITY, $type::NAN]].concat();
            check::<Sum, _>(&values, |a, b| a + b);
            check::<Difference, _>(&values, |a, b| a - b);
            check::<Product, _>(&values, |a, b| a * b);
            check::<Max, _>(&values, $type::max);
            check::<Least, _>(&values, |a, b| if b < a { b } else { a });
            check::<Replace, _>(&values, |_, b| b);
        }
    )*};
}
floats!(single_floats_keep_subnormals: f32, double_floats: f64);

#[test]
fn flags() {
    check::<And, _>(&[false, true], |a, b| a & b);
    check::<Or, _>(&[false, true], |a, b| a | b);
    check::<Xor, _>(&[false, true], |a, b| a ^ b);
    check::<Replace, _>(&[false, true], |_, b| b);
}

#[test]
#[acc::offload]
fn any_function_of_the_old_value() {
    let mut a = [3i8, -4, 100, 0, 9];
    #[acc::parallel]
    for i in 0..a.len() {
        // SAFETY: the element is this iteration's own.
        unsafe { atomic::fetch_with(&raw mut a[i], |old| old.saturating_mul(2)) };
    }
    assert_eq!(a, [6, -8, 127, 0, 18]);
    assert!(atomic::is_atomic::<isize>() && !atomic::is_atomic::<u128>());
    assert!(!atomic::is_atomic::<char>() && !atomic::is_atomic::<[u8; 4]>());
}
