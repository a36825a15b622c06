//! Points whose clusters are known.

use crate::lloyd::{DIMENSIONS, Point};

/// Blobs lie on a grid of unit spacing, with this many places along each axis.
const SIDE: usize = 4;
pub const MAX_CLUSTERS: usize = SIDE.pow(DIMENSIONS as u32);

/// How far a point may be from its blob's place, along each axis.
const SPREAD: f64 = 0.35;

/// How far a guess may be. With `SPREAD`, it is enough to mislabel points in the first rounds.
const GUESS_SPREAD: f64 = 0.3;

pub struct Blobs {
    pub points: Vec<Point>,
    /// The blob of each point.
    pub labels: Vec<usize>,
    /// A rough centre for each blob.
    pub guesses: Vec<Point>,
}

impl Blobs {
    pub fn new(points: usize, clusters: usize) -> Self {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut labels: Vec<_> = (0..points).map(|point| point % clusters).collect();
        rng.shuffle(&mut labels);
        let mut near = |blob: usize, spread: f64| -> Point {
            std::array::from_fn(|axis| {
                let place = blob / SIDE.pow(axis as u32) % SIDE;
                place as f64 + spread * (2.0 * rng.f64() - 1.0)
            })
        };
        let guesses = (0..clusters).map(|blob| near(blob, GUESS_SPREAD)).collect();
        let points = labels.iter().map(|&blob| near(blob, SPREAD)).collect();
        Blobs { points, labels, guesses }
    }

    /// The size and the mean of each blob.
    pub fn summaries(&self) -> Vec<(u64, Point)> {
        let mut summaries = vec![(0, Point::default()); self.guesses.len()];
        for (point, &blob) in self.points.iter().zip(&self.labels) {
            let (size, mean) = &mut summaries[blob];
            *size += 1;
            for (mean, value) in mean.iter_mut().zip(point) {
                *mean += (value - *mean) / *size as f64;
            }
        }
        summaries
    }
}
