//! Lloyd's algorithm: label each point with its nearest centre, and move each centre to its mean.

use jacc::acc;

pub const DIMENSIONS: usize = 4;

pub type Point = [f64; DIMENSIONS];

pub struct Clustering {
    pub centres: Vec<Point>,
    pub sizes: Vec<u64>,
    pub labels: Vec<usize>,
    pub rounds: usize,
}

/// Improves `centres` until no point changes its label, or for `max_rounds`.
#[acc::data(copyin(points), copy(labels))]
pub fn cluster(points: &[Point], mut centres: Vec<Point>, max_rounds: usize) -> Clustering {
    let mut labels = vec![usize::MAX; points.len()];
    let mut rounds = 0;
    loop {
        let mut sums = vec![[0.0; DIMENSIONS]; centres.len()];
        let mut sizes = vec![0u64; centres.len()];
        let mut changed = 0usize;
        #[acc::parallel(reduction(+: sums, sizes))]
        for (point, label) in points.iter().zip(&mut labels) {
            let nearest = nearest(point, &centres);
            if *label != nearest {
                *label = nearest;
                changed += 1;
            }
            sizes[nearest] += 1;
            for d in 0..DIMENSIONS {
                sums[nearest][d] += point[d];
            }
        }

        for ((centre, sum), &size) in centres.iter_mut().zip(&sums).zip(&sizes) {
            if size > 0 {
                *centre = sum.map(|total| total / size as f64);
            }
        }
        rounds += 1;
        if changed == 0 || rounds == max_rounds {
            return Clustering { centres, sizes, labels, rounds };
        }
    }
}

fn nearest(point: &Point, centres: &[Point]) -> usize {
    let (mut nearest, mut least) = (0, f64::INFINITY);
    for (index, centre) in centres.iter().enumerate() {
        let distance = distance_squared(point, centre);
        if distance < least {
            (nearest, least) = (index, distance);
        }
    }
    nearest
}

pub fn distance_squared(a: &Point, b: &Point) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}
