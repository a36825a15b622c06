//! Runs a box of iterations on one CPU thread, in a form that LLVM vectorises.

use std::mem::MaybeUninit;

use jacc_kernels::reduction::{LANES, Partial};
use jacc_kernels::{Body, Extent, Kernel, Point, RawView, Site, Views, Worker};

/// With fewer iterations than this, filling and combining all the lanes would take most of the time.
const SHORT_TILE: i64 = 256;
const FEW_LANES: usize = 32;

/// Whether the processor has AVX2 and FMA.
#[inline]
pub fn has_wide_vectors() -> bool {
    cfg_select! {
        target_arch = "x86_64" => is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma"),
        _ => false,
    }
}

/// Runs the iterations, in order where that matters, and returns their results.
///
/// # Safety
///
/// `views` must be as [`Views::new`] requires.
#[inline(never)]
pub unsafe fn run<
    S: Site,
    F: Body<R, DEPTH>,
    R: Partial,
    const DEPTH: usize,
    const VIEWS: usize,
>(
    kernel: &Kernel<S, F, R, DEPTH, VIEWS>,
    space: &[Extent; DEPTH],
    views: &[RawView; VIEWS],
    worker: Worker,
) -> R {
    // LLVM never fuses a multiply with an add unasked, so both versions give the same bits.
    #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
    if has_wide_vectors() {
        #[target_feature(enable = "avx2,fma")]
        unsafe fn wide<
            S: Site,
            F: Body<R, DEPTH>,
            R: Partial,
            const DEPTH: usize,
            const VIEWS: usize,
        >(
            kernel: &Kernel<S, F, R, DEPTH, VIEWS>,
            space: &[Extent; DEPTH],
            views: &[RawView; VIEWS],
            worker: Worker,
        ) -> R {
            // SAFETY: the caller vouches for the views.
            unsafe { walk(kernel, space, views, worker) }
        }
        // SAFETY: the features were just detected, and the caller vouches for the views.
        return unsafe { wide(kernel, space, views, worker) };
    }
    // SAFETY: the caller vouches for the views.
    unsafe { walk(kernel, space, views, worker) }
}

#[inline(always)]
unsafe fn walk<S: Site, F: Body<R, DEPTH>, R: Partial, const DEPTH: usize, const VIEWS: usize>(
    kernel: &Kernel<S, F, R, DEPTH, VIEWS>,
    space: &[Extent; DEPTH],
    views: &[RawView; VIEWS],
    worker: Worker,
) -> R {
    // SAFETY: the caller vouches for the views.
    let views = unsafe { Views::new(views, false, worker) };
    let is_ordered = Kernel::<S, F, R, DEPTH, VIEWS>::is_ordered();
    // LLVM's checks for overlap send a nest that descends to its scalar loop.
    if const { S::BACKWARDS != 0 && size_of::<R>() == 0 } && worker.unordered && !is_ordered {
        return in_order(kernel, space, views, S::BACKWARDS);
    }
    if const { size_of::<R>() == 0 } || is_ordered {
        return in_order(kernel, space, views, 0);
    }
    let (row, mut point) = (space[DEPTH - 1], space.map(|extent| extent.start));
    let most = if Extent::volume(space) < SHORT_TILE { FEW_LANES } else { LANES };
    let mut lanes = Lanes::new(kernel.seed, most.min(row.count() as usize));
    loop {
        let mut first = row.start;
        while first < row.end {
            let count = lanes.len.min((row.end - first) as usize);
            for lane in 0..count {
                point[DEPTH - 1] = first + lane as i64;
                // SAFETY: the lane is below the length.
                unsafe {
                    lanes.update(
                        lane,
                        #[inline(always)]
                        |partial| (kernel.body)(Point(point), views, partial),
                    )
                };
            }
            first += count as i64;
        }
        if !advance(&mut point[..DEPTH - 1], space) {
            return lanes.total();
        }
    }
}

/// Runs the iterations one after another, but from the end of each level with a bit in `mirrored`.
#[inline(always)]
fn in_order<S: Site, F: Body<R, DEPTH>, R: Partial, const DEPTH: usize, const VIEWS: usize>(
    kernel: &Kernel<S, F, R, DEPTH, VIEWS>,
    space: &[Extent; DEPTH],
    views: Views,
    mirrored: u32,
) -> R {
    let (row, mut point) = (space[DEPTH - 1], space.map(|extent| extent.start));
    let mut partial = kernel.seed;
    partial.enter(views);
    loop {
        for value in row.start..row.end {
            point[DEPTH - 1] = value;
            let mut seen = point;
            for level in 0..if mirrored == 0 { 0 } else { DEPTH } {
                if mirrored >> level & 1 != 0 {
                    seen[level] = space[level].start + (space[level].end - 1 - point[level]);
                }
            }
            (kernel.body)(Point(seen), views, &mut partial);
        }
        if !advance(&mut point[..DEPTH - 1], space) {
            partial.leave(views);
            return partial;
        }
    }
}

/// Steps to the next row, if there is one.
#[inline(always)]
pub fn advance(outer: &mut [i64], space: &[Extent]) -> bool {
    for (coordinate, extent) in outer.iter_mut().zip(space).rev() {
        *coordinate += 1;
        if *coordinate < extent.end {
            return true;
        }
        *coordinate = extent.start;
    }
    false
}

/// Partial results, laid out by [`Partial::store`].
struct Lanes<R> {
    room: MaybeUninit<[R; LANES]>,
    len: usize,
}

impl<R: Partial> Lanes<R> {
    /// At least one lane, and at most `wanted`.
    #[inline(always)]
    fn new(seed: R, wanted: usize) -> Self {
        let mut lanes = Lanes { room: MaybeUninit::uninit(), len: wanted.clamp(1, LANES) };
        for lane in 0..lanes.len {
            // SAFETY: the room suits, and the lane is below `LANES`.
            unsafe { seed.store(lanes.room.as_mut_ptr().cast(), lane) };
        }
        lanes
    }

    /// # Safety
    ///
    /// `lane` must be below the length.
    #[inline(always)]
    unsafe fn update<T>(&mut self, lane: usize, change: impl FnOnce(&mut R) -> T) {
        // SAFETY: `new` has filled the lane.
        unsafe {
            let mut partial = R::load(self.room.as_ptr().cast(), lane);
            change(&mut partial);
            partial.store(self.room.as_mut_ptr().cast(), lane);
        }
    }

    /// Combines the lanes pairwise, and the last few in a register.
    fn total(&mut self) -> R {
        // SAFETY: each lane is below the length that `new` filled.
        unsafe {
            while self.len > 8 {
                let kept = self.len.div_ceil(2);
                for lane in kept..self.len {
                    let other = R::load(self.room.as_ptr().cast(), lane);
                    self.update(lane - kept, |partial| partial.combine(other));
                }
                self.len = kept;
            }
            let mut total = R::load(self.room.as_ptr().cast(), 0);
            (1..self.len).for_each(|lane| total.combine(R::load(self.room.as_ptr().cast(), lane)));
            total
        }
    }
}
