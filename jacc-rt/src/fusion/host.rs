//! Runs a box of a recipe with the host's code: on the CPU, and on simulated devices.

use std::cell::Cell;

use jacc_kernels::{Extent, RawView, Worker};

use super::boxes::{self, corner, for_each_row, for_each_tile};
use super::{Field, Fused, Lattice, Manner, Member};
use crate::analysis::shape::MAX_DEPTH;
use crate::erased::{AnyKernel, Results};
use crate::memory::{BUFFER_ALIGN, Memory, NOWHERE};
use crate::recycled::List;

/// What one member leaves of this many points is still in a core's cache for the next, and they
/// dwarf the cost of a call.
const STRIP_POINTS: i64 = 4096;

/// A thread keeps a room of up to this size for its next box.
const KEPT_BYTES: usize = 1 << 20;

thread_local! {
    /// By field, where its private cells are.
    static ROOMS: Cell<Vec<Option<Memory>>> = const { Cell::new(Vec::new()) };
}

/// Runs the points of `block`. It leaves `results` only if they are read.
///
/// # Safety
///
/// `views` must be the recipe's, with all that those points use, and no other thread may write that.
pub unsafe fn run(
    fused: Fused,
    block: &[Extent],
    views: &[RawView],
    worker: Worker,
    results: &mut Results,
) {
    let recipe = fused.recipe;
    let input = |field: &Field| field.input.map_or(NOWHERE, |view| views[view]);
    let (mut fields, mut own): (List<_>, _) =
        (recipe.fields.iter().map(input).collect(), List::default());
    let mut rooms = ROOMS.try_with(Cell::take).unwrap_or_default();
    rooms.resize_with(rooms.len().max(fields.len()), || None);
    let mut run_strip = |strip: &[Extent]| {
        for ((field, view), room) in recipe.fields.iter().zip(fields.iter_mut()).zip(&mut rooms) {
            let Some(lattice) = &field.lattice else { continue };
            let Some(cells) =
                boxes::overlap(&boxes::widened(strip, &lattice.margin), &lattice.held)
            else {
                continue;
            };
            *view = private(lattice, &cells, room);
            // SAFETY: the caller vouches for the input, and the room is for these cells.
            field.input.inspect(|&input| unsafe { copy(lattice, &cells, views[input], *view) });
        }
        for (member, kernel) in recipe.members.iter().zip(fused.kernels) {
            own.clear();
            own.extend(member.views(&fields));
            let reach = strip.iter().zip(&member.margin).map(boxes::widen);
            // SAFETY: each field now has what the members use of it in their margins.
            unsafe { run_member(member, *kernel, reach, &own, worker, results) };
        }
        for (field, view) in recipe.fields.iter().zip(&fields) {
            let Some((lattice, output)) = field.lattice.as_ref().zip(field.output) else {
                continue;
            };
            // SAFETY: the caller vouches for the output, and the room holds the strip's cells.
            boxes::overlap(strip, &lattice.written)
                .inspect(|it| unsafe { copy(lattice, it, *view, views[output]) });
        }
    };
    // A reduction's bits depend on how it is cut.
    if recipe.manner == Manner::Stencil || fused.reducing.is_some() {
        run_strip(block);
    } else {
        let side = |axis: usize| Some((STRIP_POINTS / Extent::volume(&block[axis + 1..])).max(1));
        for_each_tile(block, side, run_strip);
    }
    rooms.iter_mut().for_each(|room| _ = room.take_if(|it| it.len() > KEPT_BYTES));
    _ = ROOMS.try_with(|kept| kept.set(rooms));
}

impl Member {
    /// Its own views, given those of the fields.
    pub fn views<'a>(&'a self, fields: &'a [RawView]) -> impl Iterator<Item = RawView> + 'a {
        self.fields.iter().map(|field| field.map_or(NOWHERE, |field| fields[field]))
    }
}

/// Runs the points of `block` that are in the member's domain.
///
/// # Safety
///
/// `views` must have all that they use, which no other thread may write.
pub unsafe fn run_member(
    member: &Member,
    kernel: &dyn AnyKernel,
    block: impl Iterator<Item = Extent>,
    views: &[RawView],
    worker: Worker,
    results: &mut Results,
) {
    let [points, space] = &mut [[Extent::default(); MAX_DEPTH]; 2];
    let (points, space) = (&mut points[..member.domain.len()], &mut space[..member.space.len()]);
    for ((own, wanted), all) in points.iter_mut().zip(block).zip(&member.domain) {
        let Some(common) = boxes::common((&wanted, all)) else { return };
        *own = common;
    }
    let locate = |points: &[Extent], space: &mut [Extent]| {
        for (level, values) in space.iter_mut().enumerate() {
            values.start = member.variable(level, corner(points));
            values.end = member.variable(level, points.iter().map(|it| it.end - 1)) + 1;
        }
    };
    // SAFETY: the caller vouches for the views.
    let mut run = |space: &[Extent]| unsafe { kernel.run(space, views, worker, 0, results) };
    locate(points, space);
    if Extent::volume(space) == Extent::volume(points) {
        return run(space);
    }
    // A single loop runs through whole rows, and these are not.
    for_each_row(points, |row| {
        locate(row, space);
        run(space);
    });
}

/// A view through which `cells` lie in `room`, which grows if need be.
fn private(lattice: &Lattice, cells: &[Extent], room: &mut Option<Memory>) -> RawView {
    let span = lattice.span(cells);
    // Element 0 stays as aligned as any element needs.
    let start = span.start - span.start.rem_euclid(BUFFER_ALIGN as i64);
    let bytes = (span.end - start) as usize;
    let origin = Memory::at_least(room, bytes).address().wrapping_offset(-start as isize);
    // The launch has proved each index to be in bounds.
    RawView { origin, len: isize::MAX as usize }
}

unsafe fn copy(lattice: &Lattice, cells: &[Extent], from: RawView, to: RawView) {
    for_each_row(cells, |row| {
        let span = lattice.span(row);
        let [from, to] = [from, to].map(|view| view.origin.wrapping_offset(span.start as isize));
        // SAFETY: the caller vouches for both ends.
        unsafe { to.copy_from_nonoverlapping(from, (span.end - span.start) as usize) }
    });
}
