//! How much work some iterations are.

use jacc_kernels::Extent;

use super::form::Region;
use super::shape::{Condition, Effect};
use super::{Instance, Nest};

/// At how many points uneven work is sampled.
const SAMPLES: i64 = 64;

/// How a nest's work is spread along one of its loops.
pub struct Profile {
    /// Ascending numbers of iterations from the first, each with the work in those. Between two,
    /// work is even.
    knots: Vec<(i64, f64)>,
}

pub struct Load {
    /// See [`Instance::work`].
    pub work: f64,
    /// By array, about how many words it reads and writes.
    pub words: Vec<f64>,
}

fn volume(region: Region) -> f64 {
    region.extents.iter().flatten().map(|extent| extent.count() as f64).product()
}

impl Instance {
    /// How many iterations, inner iterations and accesses there are in `space`, as far as the
    /// bounds and conditions show.
    pub fn work(&self, nest: &Nest, space: &[Extent]) -> f64 {
        let region = nest.region.over(space);
        let guards =
            self.shape.accesses.iter().map(|access| &access.guard).chain(self.shape.inner_loops);
        volume(region) + guards.map(|guard| self.times(guard, region)).sum::<f64>()
    }

    /// A rough measure of the whole nest, which takes no sets to find.
    pub fn load(&self, nest: &Nest) -> Load {
        let mut most = vec![[0f64; 2]; self.layouts.len()];
        for access in self.shape.accesses.iter().filter(|access| !access.bounds_only) {
            let (array, times) = (self.array_of(access), self.times(&access.guard, nest.region));
            let layout = &self.layouts[array];
            let cells =
                if access.index.is_empty() { f64::MAX } else { times }.min(layout.cells() as f64);
            let ways = [access.effect != Effect::Overwrite, access.effect != Effect::Read];
            for (most, _) in most[array].iter_mut().zip(ways).filter(|(_, applies)| *applies) {
                *most = most.max(cells * layout.cell_words() as f64);
            }
        }
        Load {
            work: self.work(nest, &nest.space),
            words: most.iter().map(|[read, written]| read + written).collect(),
        }
    }

    fn times(&self, guard: &Condition, region: Region) -> f64 {
        self.evaluator().satisfying(guard, true, region).into_iter().map(volume).sum()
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
