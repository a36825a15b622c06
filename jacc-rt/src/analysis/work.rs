//! How much work some iterations are.

use jacc_kernels::Extent;

use super::form::Region;
use super::shape::Condition;
use super::{Instance, Nest};

/// At how many points uneven work is sampled.
const SAMPLES: i64 = 64;

/// How a nest's work is spread along one of its loops.
pub struct Profile {
    /// Ascending numbers of iterations from the first, each with the work in those. Between two,
    /// work is even.
    knots: Vec<(i64, f64)>,
}

impl Instance {
    /// How many iterations, inner iterations and accesses there are in `space`, as far as the
    /// bounds and conditions show.
    pub fn work(&self, nest: &Nest, space: &[Extent]) -> f64 {
        let region = nest.region.over(space);
        let volume = |region: Region| -> f64 {
            region.extents.iter().flatten().map(|extent| extent.count() as f64).product()
        };
        let times = |guard: &Condition| -> f64 {
            self.evaluator().satisfying(guard, true, region).into_iter().map(volume).sum()
        };
        volume(region) + self.shape.accesses.iter().map(|access| times(&access.guard)).sum::<f64>()
    }

    pub fn profile(&self, nest: &Nest, level: usize) -> Profile {
        let Extent { start, end } = nest.space[level];
        let count = end - start;
        let part = |part: i64, parts: i64| {
            (i128::from(count) * i128::from(part) / i128::from(parts)) as i64
        };
        let work_at = |offset: i64| {
            let mut slice = nest.space.clone();
            slice[level] = Extent { start: start + offset, end: start + offset + 1 };
            self.work(nest, &slice)
        };
        let probes = [1, 4, 7].map(|eighths| work_at(part(eighths, 8)));
        if probes.iter().all(|probe| (probe / probes[0] - 1.0).abs() < 0.05) {
            return Profile { knots: vec![(0, 0.0), (count, count as f64)] };
        }
        let (mut knots, samples) = (vec![(0, 0.0)], SAMPLES.min(count));
        for sample in 1..=samples {
            let ((from, so_far), to) = (knots[knots.len() - 1], part(sample, samples));
            knots.push((to, so_far + work_at(from + (to - from) / 2) * (to - from) as f64));
        }
        Profile { knots }
    }
}

impl Profile {
    pub fn is_even(&self) -> bool {
        self.knots.len() == 2
    }

    /// The fraction of the work that lies in the first `count` iterations.
    pub fn fraction_in(&self, count: i64) -> f64 {
        let ((from, low), (to, high)) = self.piece(|&(knot, _)| knot < count);
        (low + (high - low) * (count - from) as f64 / (to - from) as f64) / self.total()
    }

    /// How many iterations hold this fraction of the work.
    pub fn count_with(&self, fraction: f64) -> i64 {
        let wanted = fraction * self.total();
        let ((from, low), (to, high)) = self.piece(|&(_, work)| work < wanted);
        (from + ((to - from) as f64 * (wanted - low) / (high - low)).round() as i64).min(to)
    }

    fn total(&self) -> f64 {
        self.knots[self.knots.len() - 1].1
    }

    fn piece(&self, is_before: impl Fn(&(i64, f64)) -> bool) -> ((i64, f64), (i64, f64)) {
        let end = self.knots.partition_point(is_before).clamp(1, self.knots.len() - 1);
        (self.knots[end - 1], self.knots[end])
    }
}
