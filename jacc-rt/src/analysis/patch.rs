//! The parts of its arrays that a loop moves through, and how it moves through each.

use jacc_kernels::Extent;

use super::form::LIMIT;
use super::shape::{Effect, Role};
use super::touch::Touch;
use super::{Instance, Nest};
use crate::sets::{Span, Step, hull, span_len};

/// A write, or the one at the centre of some reads that overlap. It counts in words.
#[derive(Clone, Debug)]
pub struct Patch {
    pub array: usize,
    pub written: bool,
    /// What it and the accesses that overlap it reach.
    pub span: Span,
    /// How many words it reaches.
    pub size: i64,
    /// The least index of the nest's first iteration.
    pub first: i64,
    /// How far that moves with a step of each collapsed loop.
    pub strides: Vec<i64>,
    /// How it moves within an iteration. The strides are positive.
    pub inner: Vec<Step>,
}

impl Patch {
    /// The same, with `-1 - index` for each index.
    pub fn mirrored(&self) -> Self {
        let reach: i64 = self.inner.iter().map(|step| step.stride * (step.count - 1)).sum();
        Patch {
            span: -self.span.end..-self.span.start,
            first: -1 - self.first - reach,
            strides: self.strides.iter().map(|stride| -stride).collect(),
            ..self.clone()
        }
    }
}

impl Instance {
    /// The written patches, and then the others.
    pub fn patches(&self, nest: &Nest) -> Vec<Patch> {
        let mut single = Vec::new();
        for access in self.shape.accesses.iter().filter(|access| !access.bounds_only) {
            let (array, written) = (self.array_of(access), access.effect != Effect::Read);
            if self.shape.arrays[array].role == Role::Divided {
                let touches = self.touches(access, nest.region).into_iter();
                single.extend(touches.filter_map(|touch| self.patch(nest, array, written, &touch)));
            }
        }
        single.sort_by_key(|patch| (patch.array, patch.span.start));
        let mut groups: Vec<(Span, Vec<Patch>)> = Vec::new();
        for patch in single {
            match groups.last_mut() {
                Some((span, group))
                    if group[0].array == patch.array && patch.span.start < span.end =>
                {
                    *span = hull(span, &patch.span);
                    group.push(patch);
                }
                _ => groups.push((patch.span.clone(), vec![patch])),
            }
        }
        let central = |(span, mut group): (Span, Vec<Patch>)| {
            let written = group.iter().any(|patch| patch.written);
            group.retain(|patch| patch.written == written);
            let largest = group.iter().map(|patch| patch.size).max().unwrap_or(0);
            group.retain(|patch| patch.size > largest / 2);
            // Each write has a home of its own, such as each of two opposite walls.
            group.dedup_by_key(|patch| patch.first);
            let chosen = if written { group } else { vec![self.centre(nest, group)] };
            chosen.into_iter().map(move |patch| Patch { span: span.clone(), ..patch })
        };
        let mut patches: Vec<_> = groups.into_iter().flat_map(central).collect();
        patches.sort_by_key(|patch| !patch.written);
        patches
    }

    /// The one of some overlapping patches that stands for them all.
    fn centre(&self, nest: &Nest, mut group: Vec<Patch>) -> Patch {
        group.sort_by_key(|patch| patch.first);
        let (low, high) = (&group[(group.len() - 1) / 2], &group[group.len() / 2]);
        // A stencil need not read its own centre.
        let apart = high.first - low.first;
        let step =
            low.strides.iter().map(|stride| stride.abs()).filter(|&stride| stride <= apart).max();
        if apart == 0 || step.is_some_and(|step| apart == 2 * step) {
            return Patch { first: low.first + apart / 2, ..low.clone() };
        }
        // On a staggered grid, the cells, faces and nodes of one row and column stay together.
        let place = |first: i64, strides: &[i64]| {
            let row = strides.iter().map(|stride| stride.abs()).fold(1, i64::max);
            (first.div_euclid(row), first.rem_euclid(row))
        };
        let (row, column) = nest.anchor.as_ref().map_or((0, 0), |it| place(it.first, &it.strides));
        let distance = |patch: &Patch| {
            let own = place(patch.first, &patch.strides);
            (own.0.abs_diff(row), (own.1 / self.layouts[patch.array].cell_words()).abs_diff(column))
        };
        group.into_iter().min_by_key(distance).expect("a group has a patch")
    }

    /// `None` for a touch that says nothing of where an iteration should run.
    fn patch(&self, nest: &Nest, array: usize, written: bool, touch: &Touch) -> Option<Patch> {
        let (layout, depth) = (&self.layouts[array], nest.space.len());
        let (form, _) = touch.known()?;
        let (words, cell) = (touch.words(layout), layout.cell_words());
        let stands_still = form.slopes[..depth].iter().all(|&slope| slope == 0);
        if words.is_empty() || (stands_still && nest.iterations() > 1) {
            return None;
        }
        let (low, high) = form.limits(&touch.region.over(&nest.space))?;
        let steepest = form.slopes.iter().map(|slope| slope.abs()).max()?;
        if low.abs().max(high.abs()).max(steepest) > LIMIT / i128::from(cell) {
            return None;
        }
        let corner: Vec<_> = nest
            .space
            .iter()
            .map(|&Extent { start, .. }| Extent { start, end: start + 1 })
            .collect();
        let corner = touch.region.over(&corner);
        let inner = form.steps(&corner).map(|step| Step { stride: step.stride * cell, ..step });
        Some(Patch {
            array,
            written,
            span: words.hull(),
            size: words.count(),
            first: form.limits(&corner)?.0 as i64 * cell,
            strides: form.slopes[..depth].iter().map(|&slope| slope as i64 * cell).collect(),
            inner: inner.chain((cell > 1).then_some(Step { stride: 1, count: cell })).collect(),
        })
    }

    /// Where to cut `space` at `level` so that no access jumps to a far part of its array, as a
    /// periodic one does at the end.
    pub fn seams(&self, nest: &Nest, space: &[Extent], level: usize) -> Vec<i64> {
        let mut seams = Vec::new();
        for access in self.shape.accesses.iter().filter(|access| !access.bounds_only) {
            let touches = self.touches(access, nest.region.over(space));
            if touches.len() < 2 {
                continue;
            }
            let layout = &self.layouts[self.array_of(access)];
            let spans = touches.iter().map(|touch| touch.words(layout).hull());
            let spans: Vec<_> = spans.filter(|span| !span.is_empty()).collect();
            let apart: i64 = spans.iter().map(span_len).sum();
            let together = spans.into_iter().reduce(|a, b| hull(&a, &b)).unwrap_or_default();
            if span_len(&together) > apart + apart / 2 {
                let extents = touches.iter().filter_map(|touch| touch.region.extents[level]);
                seams.extend(extents.flat_map(|extent| [extent.start, extent.end]));
            }
        }
        seams.retain(|&seam| space[level].start < seam && seam < space[level].end);
        seams.sort();
        seams.dedup();
        seams
    }
}
