//! Remembers how a loop shared out part of an array, so that later loops can do the same.

use super::split::{Cut, Split};
use crate::analysis::{Nest, Patch};
use crate::sets::{Span, Step, overlap, span_len};

/// Enough for the levels of a multigrid, and bounded for loops that never repeat.
const MAX_ZONES: usize = 32;

/// A loop that touches less than this part of a zone works on a face of it, or on a corner.
pub const MINOR: i64 = 4;

/// Says which device each element of a patch belongs to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Zone {
    span: Span,
    /// How many words the loop touched.
    pub size: i64,
    /// The length of a row or plane, if the loop told those apart.
    slab: Option<i64>,
    axes: Vec<Axis>,
}

/// A [`Cut`], as it falls on the array.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Axis {
    /// Whether indices are [mirrored](Patch::mirrored), so that the parts ascend.
    mirrored: bool,
    /// For a cut through each of many rows, their period and the start of one.
    rows: Option<(i64, i64)>,
    /// Where each part but the first starts: in the array, or in a row.
    starts: Vec<i64>,
}

impl Zone {
    /// `None` if devices share elements of the patch, because it does not move with a loop that is cut.
    fn new(patch: &Patch, split: &Split) -> Option<Self> {
        let axes =
            split.cuts.iter().map(|cut| Axis::new(patch, split, cut)).collect::<Option<_>>()?;
        let outer = split.space.iter().zip(&patch.strides).filter(|(extent, _)| extent.count() > 1);
        let mut strides: Vec<_> = outer.map(|(_, stride)| stride.abs()).collect();
        strides.extend(patch.inner.iter().map(|step| step.stride));
        strides.retain(|&stride| stride > 0);
        let slab = strides.iter().copied().max().filter(|_| strides.len() > 1);
        Some(Zone { span: patch.span.clone(), size: patch.size, slab, axes })
    }

    /// Its span, with the ghost cells that the loop may have left out.
    fn reach(&self) -> Span {
        let margin = (2 * self.slab.unwrap_or(1)).max(span_len(&self.span) / 16);
        self.span.start - margin..self.span.end + margin
    }

    /// The split that runs each iteration where its part of `patch` belongs.
    pub fn split(&self, patch: &Patch, nest: &Nest) -> Split {
        let cuts = self.axes.iter().map(|axis| axis.cut(patch, nest)).collect();
        Split { space: nest.space.clone(), cuts }
    }
}

/// The zone that the patch lies in.
pub fn find<'a>(zones: &'a [Zone], patch: &Patch) -> Option<&'a Zone> {
    let around = zones.iter().filter(|zone| overlap(&zone.reach(), &patch.span) == patch.span);
    // Where they do not overlap, this is less for those further away.
    around.max_by_key(|zone| {
        zone.span.end.min(patch.span.end) - zone.span.start.max(patch.span.start)
    })
}

/// Whether the patch is most of a zone that is cut in blocks, and the split shares it out otherwise.
pub fn breaks_blocks(zones: &[Zone], patch: &Patch, nest: &Nest, split: &Split) -> bool {
    find(zones, patch).is_some_and(|zone| {
        zone.axes.len() > 1
            && split.cuts.len() == 1
            && patch.size > zone.size / 2
            && split.distance(&zone.split(patch, nest)) > 0.25
    })
}

/// Records how a loop has shared out a patch, unless the zones say that well enough already.
pub fn record(zones: &mut Vec<Zone>, patch: &Patch, nest: &Nest, split: &Split) {
    let Some(new) = Zone::new(patch, split) else { return };
    let reach = new.reach();
    let is_replaced = |zone: &Zone| {
        !overlap(&zone.span, &new.span).is_empty()
            || (zone.size <= new.size / MINOR / MINOR && overlap(&zone.span, &reach) == zone.span)
    };
    let replaced: i64 = zones.iter().filter(|zone| is_replaced(zone)).map(|zone| zone.size).sum();
    let replaces = match find(zones, patch) {
        Some(zone) if new.size <= zone.size / MINOR => false,
        Some(zone) if zone.size > new.size / MINOR => {
            let has_moved = split.distance(&zone.split(patch, nest)) > 0.01 + 2.0 * split.grain();
            // A flat loop may have cut in the middle of a row.
            (patch.written && has_moved)
                || (!has_moved && zone.slab.is_none() && new.slab.is_some())
        }
        _ if patch.written => new.size > replaced / MINOR,
        _ => replaced <= new.size / MINOR,
    };
    if replaces {
        zones.retain(|zone| !is_replaced(zone));
        zones.push(new);
        zones.drain(..zones.len().saturating_sub(MAX_ZONES));
    }
}

impl Axis {
    fn new(patch: &Patch, split: &Split, cut: &Cut) -> Option<Self> {
        let mirrored = (patch.strides[cut.level] < 0) != cut.backwards;
        let patch = if mirrored { &patch.mirrored() } else { patch };
        let (stride, count) = (patch.strides[cut.level].abs(), split.space[cut.level].count());
        let inner_bounds = &cut.bounds[1..cut.bounds.len() - 1];
        if stride == 0 && inner_bounds.iter().any(|&bound| 0 < bound && bound < count) {
            return None;
        }
        let (mut low, mut others) = (patch.first, patch.inner.clone());
        for (level, (extent, &stride)) in split.space.iter().zip(&patch.strides).enumerate() {
            low += (stride * (extent.count() - 1)).min(0);
            if level != cut.level && extent.count() > 1 {
                others.push(Step { stride: stride.abs(), count: extent.count() });
            }
        }
        let (outer, inner): (Vec<_>, Vec<_>) =
            others.into_iter().partition(|step| stride > 0 && step.stride / count >= stride);
        let slice = 1 + inner.iter().map(|step| step.stride * (step.count - 1)).sum::<i64>();
        let first = start_of_slab(low, slice, stride.max(1));
        let rows = outer
            .iter()
            .map(|step| step.stride)
            .min()
            .map(|period| (period, start_of_slab(low, stride * (count - 1) + slice, period)));
        // Ghost cells go with the first and last parts that have iterations.
        let start = |&bound: &i64| match bound {
            0 => i64::MIN / 2,
            _ if bound == count => i64::MAX / 2,
            _ => first + bound * stride - rows.map_or(0, |(_, origin)| origin),
        };
        Some(Axis { mirrored, rows, starts: inner_bounds.iter().map(start).collect() })
    }

    fn cut(&self, patch: &Patch, nest: &Nest) -> Cut {
        let patch = if self.mirrored { &patch.mirrored() } else { patch };
        let pace = |level: usize| match self.rows {
            Some((period, _)) => patch.strides[level] % period,
            None => patch.strides[level],
        };
        let last = |level: usize| nest.space[level].count() - 1;
        let levels = (0..nest.independent_levels).rev();
        let level = levels.max_by_key(|&level| pace(level).abs() * last(level)).unwrap_or(0);
        let outer = (0..nest.space.len()).map(|level| patch.strides[level] * (last(level) / 2));
        let inner = patch.inner.iter().map(|step| step.stride * ((step.count - 1) / 2));
        let middle = patch.first + outer.chain(inner).sum::<i64>();
        let middle =
            self.rows.map_or(middle, |(period, origin)| (middle - origin).rem_euclid(period));
        let (pace, count) = (pace(level), last(level) + 1);
        let lowest = middle - pace * (last(level) / 2) + (pace * last(level)).min(0);
        let before = |&start: &i64| match pace {
            0 => count * i64::from(lowest < start),
            _ => (-(lowest - start).div_euclid(pace.abs())).clamp(0, count),
        };
        let bounds = [0].into_iter().chain(self.starts.iter().map(before)).chain([count]).collect();
        Cut { level, bounds, backwards: pace < 0 }
    }
}

/// Guesses where the slab begins in which a loop touches `touched` words from `low`.
fn start_of_slab(low: i64, touched: i64, slab: i64) -> i64 {
    // A stencil reaches several, and belongs to the one in the middle.
    let extra = (touched - 1) / slab;
    let (low, untouched) = (low + extra / 2 * slab, (1 + extra) * slab - touched);
    match low.rem_euclid(slab) {
        offset if offset <= untouched => low - offset,
        _ => low - untouched / 2,
    }
}
