//! What one GPU thread does.
//!
//! Thread numbering, shuffles and barriers are not here. The device pass wraps `thread` in a
//! skeleton written in LLVM IR, because rustc may duplicate a barrier into divergent branches.

use core::hint::select_unpredictable;
use core::marker::PhantomData;

use crate::reduction::Partial;
use crate::{Body, Done, Extent, Kernel, Point, RawView, Site, TypeOf, Views, marker};

/// The first argument of a kernel on a GPU.
#[repr(C)]
pub struct Parameters<K, const DEPTH: usize, const VIEWS: usize> {
    /// The iterations that this device runs.
    pub space: [Extent; DEPTH],
    /// The arrays, in this device's memory.
    pub views: [RawView; VIEWS],
    /// The body and its captures.
    pub kernel: K,
}

/// Shows a kernel to the device pass, which looks for this function. Nothing calls it.
// Without `#[inline]`, rustc would reuse an upstream crate's instantiation, unseen by the pass.
#[inline]
pub fn describe<S: Site, F: Body<R, DEPTH>, R: Partial, const DEPTH: usize, const VIEWS: usize>() {
    marker::kernel(
        Kernel::<S, F, R, DEPTH, VIEWS>::key(),
        S::LOCATION.as_ptr(),
        S::LOCATION.len(),
        size_of::<Parameters<Kernel<S, F, R, DEPTH, VIEWS>, DEPTH, VIEWS>>(),
        align_of::<Parameters<Kernel<S, F, R, DEPTH, VIEWS>, DEPTH, VIEWS>>(),
        size_of::<R>(),
        thread::<S, F, R, DEPTH, VIEWS> as *const (),
        combine::<R> as *const (),
        S::FAST_MATH,
        false,
    );
}

/// Runs the iterations of the thread at `(x, y, z)` in a grid of `width * height * depth` threads.
///
/// `x` walks the innermost loop, `y` the next, and `z` all the others. Along an axis with a single
/// thread, iterations run in order.
#[inline]
unsafe extern "C" fn thread<
    S: Site,
    F: Body<R, DEPTH>,
    R: Partial,
    const DEPTH: usize,
    const VIEWS: usize,
>(
    parameters: &Parameters<Kernel<S, F, R, DEPTH, VIEWS>, DEPTH, VIEWS>,
    result: *mut R,
    x: i64,
    y: i64,
    z: i64,
    width: i64,
    height: i64,
    depth: i64,
) {
    let Parameters { space, views, kernel } = parameters;
    // SAFETY: the runtime fills in the views, and launches only what it has proved independent.
    let views = unsafe { Views::new(views, true) };
    let mut partial = kernel.seed;
    let outer = &space[..DEPTH.saturating_sub(2)];
    let planes = outer.iter().fold(1i64, |planes, extent| planes.wrapping_mul(extent.count()));
    let row = space[DEPTH - 1];
    let column = if DEPTH > 1 { space[DEPTH - 2] } else { Extent { start: 0, end: 1 } };
    let (first_x, first_y) = (row.start.wrapping_add(x), column.start.wrapping_add(y));
    let (mut x, mut y, mut z) = (first_x, first_y, z);
    // One loop that counts like an odometer. Given a nest, LLVM keeps a pointer for each access at
    // each level, which costs registers, and a long set-up for the few iterations of one thread.
    let mut more = x < row.end && (DEPTH < 2 || y < column.end) && (DEPTH < 3 || z < planes);
    while more {
        let mut point = if DEPTH > 2 { unflatten(outer, z) } else { [0; DEPTH] };
        point[DEPTH.saturating_sub(2)] = y;
        let mut iterate = |x: &mut i64| {
            point[DEPTH - 1] = *x;
            (kernel.body)(Point(point), views, &mut partial);
            *x = x.wrapping_add(width);
        };
        if S::BATCH == 1 {
            iterate(&mut x);
        } else if x.wrapping_add(width.wrapping_mul(S::BATCH as i64 - 1)) < row.end {
            (0..S::BATCH).for_each(|_| iterate(&mut x));
        } else {
            while x < row.end {
                iterate(&mut x);
            }
        }

        more = x < row.end;
        if DEPTH > 1 {
            x = select_unpredictable(more, x, first_x);
            y = y.wrapping_add(select_unpredictable(more, 0, height));
            more = y < column.end;
        }
        if DEPTH > 2 {
            y = select_unpredictable(more, y, first_y);
            z = z.wrapping_add(select_unpredictable(more, 0, depth));
            more = z < planes;
        }
    }
    // SAFETY: the skeleton passes room for an `R`.
    unsafe { result.write(partial) }
}

/// The point whose leading coordinates are the `flat`-th in `outer`.
#[inline(always)]
pub(crate) fn unflatten<const DEPTH: usize>(outer: &[Extent], flat: i64) -> [i64; DEPTH] {
    let mut point = [0; DEPTH];
    let mut rest = flat as u64;
    for level in (1..outer.len()).rev() {
        let count = (outer[level].count() as u64).max(1);
        point[level] = outer[level].start.wrapping_add((rest % count) as i64);
        rest /= count;
    }
    point[0] = outer[0].start.wrapping_add(rest as i64);
    point
}

#[inline]
pub(crate) extern "C" fn combine<R: Partial>(partial: &mut R, other: &R) {
    partial.combine(*other);
}

/// The kernel that combines the partial results in its one view, which another kernel's blocks left.
#[inline]
pub fn gather_kernel<R: Partial>(
    seed: R,
) -> Kernel<impl Site + use<R>, impl Body<R, 1> + use<R>, R, 1, 1> {
    struct Gather;
    impl Site for Gather {
        const LOCATION: &'static str = "the end of a reduction";
        const BATCH: u32 = 4;
    }
    Kernel::<Gather, _, R, 1, 1>::new(seed, |Point([block]), views, total| {
        total.combine(*views.constant::<false, R>(0, TypeOf(PhantomData), block as usize));
        Done
    })
}
