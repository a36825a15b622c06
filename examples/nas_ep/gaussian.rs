//! Turns pairs of uniform numbers into Gaussian ones, and tallies them.

use jacc::acc;

use super::random::Random;

pub const SEED: u64 = 271_828_183;

/// The pairs that one iteration draws, after it has jumped to its place in the sequence.
pub const BATCH: u64 = 256;

#[derive(Default)]
pub struct Tally {
    pub sum_x: f64,
    pub sum_y: f64,
    /// How many pairs have each whole part of max(|x|, |y|).
    pub counts: [u64; 10],
}

/// Tallies the first `pairs` of the sequence, which must be whole batches.
#[acc::parallel]
pub fn tally(pairs: u64) -> Tally {
    let mut tally = Tally::default();
    for batch in 0..pairs / BATCH {
        let mut random = Random::after(SEED, 2 * batch * BATCH);
        for _ in 0..BATCH {
            if let Some((x, y)) = gaussian_pair(&mut random) {
                tally.sum_x += x;
                tally.sum_y += y;
                tally.counts[annulus(x, y)] += 1;
            }
        }
    }
    tally
}

/// The same from one unbroken sequence, with no attributes.
pub fn plain_tally(pairs: u64) -> Tally {
    let (mut tally, mut random) = (Tally::default(), Random::after(SEED, 0));
    for (x, y) in (0..pairs).filter_map(|_| gaussian_pair(&mut random)) {
        tally.sum_x += x;
        tally.sum_y += y;
        tally.counts[annulus(x, y)] += 1;
    }
    tally
}

/// Marsaglia's polar method, which rejects a pair outside the unit circle.
pub fn gaussian_pair(random: &mut Random) -> Option<(f64, f64)> {
    let (x, y) = (2.0 * random.uniform() - 1.0, 2.0 * random.uniform() - 1.0);
    let t = x * x + y * y;
    (t <= 1.0).then(|| {
        let scale = (-2.0 * t.ln() / t).sqrt();
        (x * scale, y * scale)
    })
}

pub fn annulus(x: f64, y: f64) -> usize {
    x.abs().max(y.abs()) as usize
}
