//! Affine functions of the loop variables, and the boxes of iterations that they range over.

use std::ops::RangeInclusive;

use jacc_kernels::Extent;

use super::shape::{IntegerType, MAX_DEPTH};
use crate::sets::{IndexSet, Step};

/// Coordinates and lengths stay below this, so that sums of a few cannot overflow an `i64`.
pub const LIMIT: i128 = 1 << 60;

/// A box of iterations.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    /// The values of each loop variable, by depth; `None` where they are unknown.
    pub extents: [Option<Extent>; MAX_DEPTH],
    /// The type of each loop variable; `None` where only literals decide it.
    pub types: [Option<IntegerType>; MAX_DEPTH],
    /// Whether every point of the box is really reached.
    pub exact: bool,
}

impl Region {
    /// The one iteration of no loops.
    pub const POINT: Self =
        Region { extents: [None; MAX_DEPTH], types: [None; MAX_DEPTH], exact: true };

    pub fn inexact(self) -> Self {
        Region { exact: false, ..self }
    }

    /// The same, with these values for the outermost variables.
    pub fn over(mut self, space: &[Extent]) -> Self {
        for (extent, &part) in self.extents.iter_mut().zip(space) {
            *extent = Some(part);
        }
        self
    }

    /// The least and greatest value of a variable that is known.
    pub fn limits(&self, depth: usize) -> (i128, i128) {
        let extent = self.extents[depth].expect("a form only uses known variables");
        (extent.start.into(), i128::from(extent.end) - 1)
    }

    /// The part where a known variable lies in `values`, unless that is empty.
    pub fn restricted(mut self, depth: usize, values: RangeInclusive<i128>) -> Option<Self> {
        let (low, high) = self.limits(depth);
        let (low, high) = (low.max(*values.start()), high.min(*values.end()));
        (low <= high).then(|| {
            self.extents[depth] = Some(Extent { start: low as i64, end: high as i64 + 1 });
            self
        })
    }
}

/// A term that takes some of the values `0, stride, …, most * stride`.
#[derive(Clone, Copy, Debug)]
pub struct Spread {
    pub stride: i128,
    pub most: i128,
}

/// `constant + Σ slope · variable + Σ spread`, over all integers. Overflow gives `None`.
#[derive(Clone, Debug, Default)]
pub struct Form {
    pub constant: i128,
    pub slopes: [i128; MAX_DEPTH],
    pub spreads: Vec<Spread>,
}

impl Form {
    pub fn constant(constant: i128) -> Self {
        Form { constant, ..Form::default() }
    }

    pub fn variable(depth: usize) -> Self {
        let mut form = Form::default();
        form.slopes[depth] = 1;
        form
    }

    /// Some value from `low` to `high`.
    pub fn between(low: i128, high: i128) -> Option<Self> {
        let most = high.checked_sub(low)?;
        let spreads = if most > 0 { vec![Spread { stride: 1, most }] } else { Vec::new() };
        Some(Form { spreads, ..Form::constant(low) })
    }

    pub fn plus(mut self, other: &Form) -> Option<Self> {
        self.constant = self.constant.checked_add(other.constant)?;
        for (slope, other) in self.slopes.iter_mut().zip(other.slopes) {
            *slope = slope.checked_add(other)?;
        }
        self.spreads.extend(&other.spreads);
        Some(self)
    }

    pub fn minus(self, other: &Form) -> Option<Self> {
        self.plus(&other.clone().times(-1)?)
    }

    pub fn times(mut self, factor: i128) -> Option<Self> {
        let strides = self.spreads.iter_mut().map(|spread| &mut spread.stride);
        for term in self.slopes.iter_mut().chain(strides).chain([&mut self.constant]) {
            *term = term.checked_mul(factor)?;
        }
        Some(self)
    }

    /// The variables that the form uses, with their slopes.
    pub fn terms(&self) -> impl Iterator<Item = (usize, i128)> {
        self.slopes.into_iter().enumerate().filter(|&(_, slope)| slope != 0)
    }

    /// Those of them that have several values in `region`.
    pub fn varying_terms(&self, region: &Region) -> impl Iterator<Item = (usize, i128)> {
        self.terms().filter(|&(depth, _)| region.limits(depth).0 < region.limits(depth).1)
    }

    /// The least and greatest value over `region`.
    pub fn limits(&self, region: &Region) -> Option<(i128, i128)> {
        let terms = self.terms().map(|(depth, slope)| (slope, region.limits(depth)));
        let spreads = self.spreads.iter().map(|spread| (spread.stride, (0, spread.most)));
        terms.chain(spreads).try_fold(
            (self.constant, self.constant),
            |(low, high), (slope, ends)| {
                let (a, b) = (slope.checked_mul(ends.0)?, slope.checked_mul(ends.1)?);
                Some((low.checked_add(a.min(b))?, high.checked_add(a.max(b))?))
            },
        )
    }

    /// The value, if there is only one over `region`.
    pub fn single_value(&self, region: &Region) -> Option<i128> {
        self.limits(region).and_then(|(low, high)| (low == high).then_some(low))
    }

    /// The values over `region`, which must lie within [`LIMIT`].
    pub fn values(&self, region: &Region) -> IndexSet {
        let (low, _) = self.limits(region).expect("the values are within the limit");
        IndexSet::lattice(low as i64, self.steps(region).collect())
    }

    /// The ways in which it rises from its least value over `region`, where it is within [`LIMIT`].
    pub fn steps(&self, region: &Region) -> impl Iterator<Item = Step> {
        let terms = self.terms().map(|(depth, stride)| {
            let (first, last) = region.limits(depth);
            Spread { stride, most: last - first }
        });
        terms
            .chain(self.spreads.iter().copied())
            .filter(|spread| spread.stride != 0 && spread.most > 0)
            .map(|Spread { stride, most }| Step {
                stride: stride.abs() as i64,
                count: most as i64 + 1,
            })
    }
}
