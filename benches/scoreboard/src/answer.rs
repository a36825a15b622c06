//! What a contender has computed, and whether two agree.

use rayon::prelude::*;

use crate::buffer::Buffer;

pub struct Answer {
    pub arrays: Vec<Buffer>,
    /// What the last step returned, or zero.
    pub scalar: f64,
}

/// How far two answers may differ.
#[derive(Clone, Copy)]
pub struct Tolerance {
    /// For a float in an array, as a part of the array's largest. Zero demands the same bits.
    pub elements: f64,
    /// The part of an array's elements that may differ by more. Integers have no other leeway.
    pub outliers: f64,
    /// The layers of ghost points around square arrays, if those are not compared.
    pub margin: usize,
    /// As a part of the scalar.
    pub scalar: f64,
}

impl Tolerance {
    pub const SAME_BITS: Self = Tolerance { elements: 0.0, outliers: 0.0, margin: 0, scalar: 0.0 };

    /// The same bits in the arrays, beside a sum that depends on the order of its terms.
    pub const fn for_sum(scalar: f64) -> Self {
        Tolerance { scalar, ..Self::SAME_BITS }
    }

    pub const fn within(part: f64) -> Self {
        Tolerance { elements: part, scalar: part, ..Self::SAME_BITS }
    }
}

impl Answer {
    /// Says how the two differ, if they do. An infinity or a NaN, which would hide a difference, is one.
    pub fn compare(&self, other: &Answer, tolerance: Tolerance) -> Result<(), String> {
        assert_eq!(self.arrays.len(), other.arrays.len());
        for (position, pair) in self.arrays.iter().zip(&other.arrays).enumerate() {
            match pair {
                (Buffer::F32(a), Buffer::F32(b)) => compare_floats(a, b, tolerance),
                (Buffer::F64(a), Buffer::F64(b)) => compare_floats(a, b, tolerance),
                (Buffer::U8(a), Buffer::U8(b)) => compare_by(a, b, tolerance, |a, b| a == b),
                (Buffer::U32(a), Buffer::U32(b)) => compare_by(a, b, tolerance, |a, b| a == b),
                (Buffer::U64(a), Buffer::U64(b)) => compare_by(a, b, tolerance, |a, b| a == b),
                _ => Err("the types differ".into()),
            }
            .map_err(|difference| format!("in result {position}, {difference}"))?;
        }
        let (a, b) = (self.scalar, other.scalar);
        let is_close = a.is_finite() && (a - b).abs() <= tolerance.scalar * a.abs();
        if is_close { Ok(()) } else { Err(format!("the scalars are {a:e} and {b:e}")) }
    }
}

fn compare_floats<T>(a: &[T], b: &[T], tolerance: Tolerance) -> Result<(), String>
where
    T: Copy + Sync + std::fmt::Debug + Into<f64>,
{
    let largest = a.par_iter().map(|&a| a.into().abs()).reduce(|| 0.0, f64::max);
    let bound = tolerance.elements * largest;
    compare_by(a, b, tolerance, |a, b| {
        let (a, b): (f64, f64) = (a.into(), b.into());
        a.is_finite() && (a.to_bits() == b.to_bits() || (a - b).abs() < bound)
    })
}

fn compare_by<T: Copy + Sync + std::fmt::Debug>(
    a: &[T],
    b: &[T],
    tolerance: Tolerance,
    agree: impl Fn(T, T) -> bool + Sync,
) -> Result<(), String> {
    if a.len() != b.len() {
        return Err(format!("the lengths are {} and {}", a.len(), b.len()));
    }
    let (side, margin) = (a.len().isqrt(), tolerance.margin);
    let is_ghost =
        |at: usize| [at / side, at % side].iter().any(|x| !(margin..side - margin).contains(x));
    let differ = |&at: &usize| !agree(a[at], b[at]) && !(margin > 0 && is_ghost(at));
    let count = (0..a.len()).into_par_iter().filter(differ).count();
    if count as f64 <= tolerance.outliers * a.len() as f64 {
        return Ok(());
    }
    let at = (0..a.len()).find(differ).expect("some differ");
    Err(format!("{count} of {} differ: element {at} is {:?} and {:?}", a.len(), a[at], b[at]))
}
