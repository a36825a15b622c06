//! Builds the benchmark's matrix on the host: Σ wᵢ·vᵢ·vᵢᵀ + (rcond − shift)·I.
//!
//! Each vᵢ is sparse and random, with ½ at i. The weights wᵢ fall geometrically from 1 to rcond.

use std::collections::BTreeMap;
use std::iter::successors;

use super::random::Random;
use super::sparse::Matrix;

const SEED: u64 = 314_159_265;
const RCOND: f64 = 0.1;

type SparseVector = BTreeMap<usize, f64>;

/// `nonzer` is at most `n`.
pub fn matrix(n: usize, nonzer: usize, shift: f64) -> Matrix {
    // The benchmark discards the first number.
    let mut random = Random::after(SEED, 1);
    let mut vectors: Vec<_> = (0..n).map(|_| random_vector(&mut random, n, nonzer)).collect();
    for (i, vector) in vectors.iter_mut().enumerate() {
        vector.insert(i, 0.5);
    }

    // A row is a sum of multiples of the vectors that have an entry there.
    let ratio = RCOND.powf(1.0 / n as f64);
    let mut terms = vec![Vec::new(); n];
    for (vector, weight) in vectors.iter().zip(successors(Some(1.0), |w| Some(w * ratio))) {
        for (&row, value) in vector {
            terms[row].push((weight * value, vector));
        }
    }
    Matrix::from_rows(terms.into_iter().enumerate().map(|(row, terms)| {
        let mut sum = SparseVector::from([(row, RCOND - shift)]);
        for (factor, vector) in terms {
            for (&column, value) in vector {
                *sum.entry(column).or_default() += factor * value;
            }
        }
        sum
    }))
}

/// Draws a value and then a place, until it has `entries` different places below `n`.
fn random_vector(random: &mut Random, n: usize, entries: usize) -> SparseVector {
    let mut vector = SparseVector::new();
    while vector.len() < entries {
        let value = random.uniform();
        let place = (random.uniform() * n.next_power_of_two() as f64) as usize;
        if place < n {
            vector.entry(place).or_insert(value);
        }
    }
    vector
}
