//! The right-hand side: zero, but for ten charges of each sign.

use super::random::Random;

const SEED: u64 = 314_159_265;
const OF_EACH_SIGN: usize = 10;

pub struct Charge {
    /// Counted from 0, with the slowest axis first.
    pub cell: [usize; 3],
    pub value: f64,
}

/// Each of the `n`³ cells draws a number. The least get -1, and the greatest get 1.
pub fn charges(n: usize) -> Vec<Charge> {
    let mut random = Random::after(SEED, 0);
    let mut extremes: Vec<(f64, usize)> = Vec::new();
    for at in 0..n.pow(3) {
        let drawn = random.uniform();
        extremes.insert(extremes.partition_point(|&(other, _)| other < drawn), (drawn, at));
        if extremes.len() > 2 * OF_EACH_SIGN {
            extremes.remove(OF_EACH_SIGN);
        }
    }
    let charge = |(rank, (_, at))| Charge {
        cell: [at / (n * n), at / n % n, at % n],
        value: if rank < OF_EACH_SIGN { -1.0 } else { 1.0 },
    };
    extremes.into_iter().enumerate().map(charge).collect()
}
