//! What one GPU thread does.
//!
//! Thread numbering, shuffles and barriers are not here. The device pass wraps `thread` in a
//! skeleton written in LLVM IR, because rustc may duplicate a barrier into divergent branches.

use core::hint::select_unpredictable;

use crate::indexer::Elements;
use crate::reduction::Partial;
use crate::{Body, Done, Extent, Kernel, Point, RawView, Site, Views, Worker};

/// The first argument of a kernel on a GPU.
#[repr(C)]
pub struct Parameters<K, const DEPTH: usize, const VIEWS: usize> {
    /// The iterations that this device runs.
    pub space: [Extent; DEPTH],
    /// The arrays, in this device's memory.
    pub views: [RawView; VIEWS],
    /// How the threads divide things among them.
    pub sharing: Sharing,
    /// The body and its captures.
    pub kernel: K,
}

/// How the threads of one launch on a GPU divide its iterations and copies.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Sharing {
    /// How many consecutive iterations must stay on one thread, in an ordered kernel.
    pub run: i64,
    /// One less than the number of copies, which is a power of two.
    pub copy_mask: u32,
    /// See [`Worker::summing`].
    pub summing: bool,
}

impl Sharing {
    /// That of a kernel with no copies, whose iterations are all independent.
    pub const NONE: Self = Sharing { run: 1, copy_mask: 0, summing: false };
}

/// Describes the form of a kernel whose entry calls `$thread`. As a function, it would leave a call
/// of the marker whose arguments are not constants.
macro_rules! describe_form {
    ($thread:ident, for_teams = $for_teams:literal, point = $point:expr) => {
        let key = Kernel::<S, F, R, DEPTH, VIEWS>::key();
        $crate::marker::kernel(
            if $for_teams { !key } else { key },
            S::LOCATION.as_ptr(),
            S::LOCATION.len(),
            size_of::<Parameters<Kernel<S, F, R, DEPTH, VIEWS>, DEPTH, VIEWS>>(),
            align_of::<Parameters<Kernel<S, F, R, DEPTH, VIEWS>, DEPTH, VIEWS>>(),
            size_of::<R>(),
            $thread::<S, F, R, DEPTH, VIEWS> as *const (),
            $crate::entry::combine::<R> as *const (),
            S::FAST_MATH,
            $for_teams,
            S::TENTATIVE,
            $point,
            core::mem::offset_of!(
                Parameters<Kernel<S, F, R, DEPTH, VIEWS>, DEPTH, VIEWS>,
                kernel.seed
            ),
            if S::LOCKSTEP { DEPTH - S::CROSSWISE as usize } else { 0 },
        );
    };
}
pub(crate) use describe_form;

/// Shows a kernel to the device pass, which looks for this function. Nothing calls it.
// Without `#[inline]`, rustc would reuse an upstream crate's instantiation, unseen by the pass.
#[inline]
pub fn describe<S: Site, F: Body<R, DEPTH>, R: Partial, const DEPTH: usize, const VIEWS: usize>() {
    let point = if const {
        let is_special = S::ORDERED || S::TEAMS || S::AUXILIARY;
        !is_special && S::WINDOWS.is_empty() && DEPTH <= 3
    } && !R::is_ordered()
    {
        point::<S, F, R, DEPTH, VIEWS> as *const ()
    } else {
        core::ptr::null()
    };
    describe_form!(thread, for_teams = false, point = point);
}

/// Runs the one iteration whose variables are the first `DEPTH` of these three. The runtime writes
/// kernels of its own around the code of this.
#[inline]
unsafe extern "C" fn point<
    S: Site,
    F: Body<R, DEPTH>,
    R: Partial,
    const DEPTH: usize,
    const VIEWS: usize,
>(
    parameters: &Parameters<Kernel<S, F, R, DEPTH, VIEWS>, DEPTH, VIEWS>,
    partial: &mut R,
    first: i64,
    second: i64,
    third: i64,
) {
    let worker = Worker { contended: true, ..Worker::default() };
    // SAFETY: the runtime fills in the views, and launches only what it has proved independent.
    let views = unsafe { Views::new(&parameters.views, true, worker) };
    let mut point = [0; DEPTH];
    point[DEPTH.min(3) - 1] = third;
    point[DEPTH.min(2) - 1] = second;
    point[0] = first;
    (parameters.kernel.body)(Point(point), views, partial);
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
    let Parameters { space, views, sharing, kernel } = parameters;
    // Counted from the end, so that the last iteration of an ordered kernel uses copy 0.
    let later_threads = (width.wrapping_mul(height).wrapping_mul(depth).wrapping_sub(1))
        .wrapping_sub(z.wrapping_mul(height).wrapping_add(y).wrapping_mul(width).wrapping_add(x));
    let copy = (later_threads as u32 & sharing.copy_mask) as usize;
    let worker = Worker { copy, contended: true, summing: sharing.summing, ..Worker::default() };
    // SAFETY: the runtime fills in the views, and launches only what it has proved independent.
    let views = unsafe { Views::new(views, true, worker) };
    let mut partial = kernel.seed;
    if Kernel::<S, F, R, DEPTH, VIEWS>::is_ordered() {
        if S::ORDERED {
            partial.enter(views);
        }
        for_each_consecutive(space, sharing.run, x, width, |point| {
            (kernel.body)(point, views, &mut partial);
        });
        if S::ORDERED {
            partial.leave(views);
        }
        // SAFETY: the skeleton passes room for an `R`.
        return unsafe { result.write(partial) };
    }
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

/// Visits the consecutive points of `space` that fall to `thread` of `threads`, in whole `run`s.
#[inline(always)]
fn for_each_consecutive<const DEPTH: usize>(
    space: &[Extent; DEPTH],
    run: i64,
    thread: i64,
    threads: i64,
    mut visit: impl FnMut(Point<DEPTH>),
) {
    let points = space.iter().fold(1i64, |points, extent| points.wrapping_mul(extent.count()));
    let (runs, threads) = (points as u64 / (run as u64).max(1), (threads as u64).max(1));
    // The last threads take the extra ones, so the very last is never idle.
    let (each, first_with_extra) = (runs / threads, threads.wrapping_sub(runs % threads));
    let start = |thread: u64| {
        let runs = thread.wrapping_mul(each).wrapping_add(thread.saturating_sub(first_with_extra));
        (runs as i64).wrapping_mul(run)
    };
    let (first, end) = (start(thread as u64), start((thread as u64).wrapping_add(1)));
    let mut point = unflatten::<DEPTH>(space, first);
    for _ in first..end {
        visit(Point(point));
        let mut carry = true;
        for level in (0..DEPTH).rev() {
            let next = point[level].wrapping_add(carry.into());
            carry = level > 0 && next == space[level].end;
            point[level] = select_unpredictable(carry, space[level].start, next);
        }
    }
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
        const AUXILIARY: bool = true;
    }
    Kernel::<Gather, _, R, 1, 1>::new(seed, |Point([block]), views, total| {
        total.combine(*Elements::NEW.element(views.constant(0, false), block as usize).read());
        Done
    })
}
