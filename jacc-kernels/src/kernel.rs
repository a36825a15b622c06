//! A loop body as a value, and the iterations that it is called for.

use core::hash::{Hash, Hasher};
use core::marker::PhantomData;

use crate::reduction::Partial;
use crate::{RawView, TypeOf, Views};

/// The values `start..end` of one loop variable.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Extent {
    /// The first value.
    pub start: i64,
    /// One past the last value.
    pub end: i64,
}

impl Extent {
    /// How many values there are.
    #[inline(always)]
    pub fn count(self) -> i64 {
        self.end.wrapping_sub(self.start).max(0)
    }

    /// Only this value.
    #[inline(always)]
    pub fn single(value: i64) -> Self {
        Extent { start: value, end: value + 1 }
    }

    /// How many points a box has.
    #[inline]
    pub fn volume(extents: &[Extent]) -> i64 {
        extents.iter().fold(1, |points, extent| points.saturating_mul(extent.count()))
    }
}

/// A primitive integer type.
#[diagnostic::on_unimplemented(
    message = "a parallel loop cannot count with `{Self}`",
    label = "this must be a range of primitive integers",
    note = "count with integers, and convert inside the loop"
)]
pub trait LoopVariable: Copy + Ord + sealed::Sealed {
    crate::demandable!();

    /// Converts a value that is known to fit.
    fn from_coordinate(coordinate: i64) -> Self;
    /// `self + steps`, which is known to fit.
    fn advanced(self, steps: usize) -> Self;
    /// The same, in a way that LLVM can rely on.
    ///
    /// # Safety
    ///
    /// Both `steps` and the sum must fit.
    unsafe fn just_after(self, steps: u8) -> Self;
    /// `|self - other|`, saturating.
    fn distance(self, other: Self) -> usize;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! loop_variables {
    ($($integer:ty)*) => {$(
        impl sealed::Sealed for $integer {}
        #[diagnostic::do_not_recommend]
        impl LoopVariable for $integer {
            #[inline(always)]
            fn from_coordinate(coordinate: i64) -> Self {
                coordinate as Self
            }

            #[inline(always)]
            fn advanced(self, steps: usize) -> Self {
                self.wrapping_add(steps as Self)
            }

            #[inline(always)]
            unsafe fn just_after(self, steps: u8) -> Self {
                // SAFETY: the caller vouches for the sum.
                unsafe { self.unchecked_add(steps as Self) }
            }

            #[inline(always)]
            fn distance(self, other: Self) -> usize {
                usize::try_from(self.abs_diff(other)).unwrap_or(usize::MAX)
            }
        }
    )*};
}
loop_variables!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

/// One iteration of a nest of `DEPTH` collapsed loops.
#[derive(Clone, Copy)]
pub struct Point<const DEPTH: usize>(pub [i64; DEPTH]);

impl<const DEPTH: usize> Point<DEPTH> {
    /// The variable of the loop at `level`.
    #[inline(always)]
    pub fn variable<T: LoopVariable>(self, level: usize, _: TypeOf<T>) -> T {
        T::from_coordinate(self.0[level])
    }
}

/// Turns what each level has into that of a [crosswise](Site::CROSSWISE) walk, or back.
#[inline(always)]
pub fn swap_last_two<T>(levels: &mut [T]) {
    if let [.., a, b] = levels {
        core::mem::swap(a, b);
    }
}

/// What a body returns. User code cannot name it, so a hidden `return` does not compile.
pub struct Done;

/// Runs one iteration, and folds its share of the reductions into `R`.
pub trait Body<R, const DEPTH: usize>:
    Fn(Point<DEPTH>, Views<'_>, &mut R) -> Done + Copy + Sync
{
}

impl<F, R, const DEPTH: usize> Body<R, DEPTH> for F where
    F: Fn(Point<DEPTH>, Views<'_>, &mut R) -> Done + Copy + Sync
{
}

/// A loop in the source.
pub trait Site {
    /// `file:line:column`.
    const LOCATION: &'static str;
    /// How many iterations a GPU thread runs with no test between them. A short body needs several
    /// to have enough loads in flight, and to pay for finding the thread's place.
    const BATCH: u32;
    /// Whether each thread must run consecutive iterations, whatever its results are.
    const ORDERED: bool = false;
    /// A bit for each level, from the outermost, that runs from the end of its arrays to their start.
    const BACKWARDS: u32 = 0;
    /// Whether it has no results, and writes neighbouring elements along its last level but one. The
    /// CPU then swaps the last two, if they are independent.
    const CROSSWISE: bool = false;
    /// Whether no two independent iterations update one cell, so that they can take turns step by step.
    const LOCKSTEP: bool = false;
    /// Whether a GPU may trade accuracy for speed.
    const FAST_MATH: bool = false;
    /// Whether the body has an inner loop for a [`team`](crate::team) to share.
    const TEAMS: bool = false;
    /// Whether the body has statements that it [may skip](Views::runs).
    const PARTS: bool = false;
    /// The arguments with which the body asks for each of its [windows](Views::window).
    const WINDOWS: &[(usize, usize)] = &[];
    /// Whether the build goes on if a GPU cannot run it.
    const TENTATIVE: bool = false;
    /// Whether it does jacc's own work beside a user's loop, and so is never fused or specialised.
    const AUXILIARY: bool = false;
}

/// The body of a nest of `DEPTH` loops, which uses `VIEWS` views.
pub struct Kernel<S, F, R, const DEPTH: usize, const VIEWS: usize> {
    /// What each thread's reductions start from.
    pub seed: R,
    /// One iteration.
    pub body: F,
    site: PhantomData<fn() -> S>,
}

impl<S: Site, F, R: Partial, const DEPTH: usize, const VIEWS: usize> Kernel<S, F, R, DEPTH, VIEWS> {
    /// Wraps a body.
    #[inline(always)]
    pub fn new(seed: R, body: F) -> Self
    where
        F: Fn(Point<DEPTH>, Views<'_>, &mut R) -> Done + Copy + Sync,
    {
        Kernel { seed, body, site: PhantomData }
    }

    /// Another kernel, which skips the parts of the body that have a bit in `skipped`.
    #[inline(always)]
    pub fn without(
        &self,
        skipped: u32,
    ) -> Kernel<S, impl Body<R, DEPTH> + use<S, F, R, DEPTH, VIEWS>, R, DEPTH, VIEWS>
    where
        F: Body<R, DEPTH>,
    {
        let body = self.body;
        Kernel::<S, _, R, DEPTH, VIEWS>::new(
            self.seed,
            #[inline(always)]
            move |point, mut views, results| {
                views.skipped_parts = skipped;
                body(point, views, results)
            },
        )
    }

    /// Another kernel, whose last two levels are swapped.
    #[inline(always)]
    pub fn crosswise(
        &self,
    ) -> Kernel<S, impl Body<R, DEPTH> + use<S, F, R, DEPTH, VIEWS>, R, DEPTH, VIEWS>
    where
        F: Body<R, DEPTH>,
    {
        let body = self.body;
        Kernel::<S, _, R, DEPTH, VIEWS>::new(
            self.seed,
            #[inline(always)]
            move |Point(mut point), views, results| {
                swap_last_two(&mut point);
                body(Point(point), views, results)
            },
        )
    }

    /// A quicker kernel, if each window that `views` describe is a whole array, as on the CPU.
    #[inline(always)]
    pub fn without_windows(
        &self,
        views: &[RawView; VIEWS],
    ) -> Option<Kernel<S, impl Body<R, DEPTH> + use<S, F, R, DEPTH, VIEWS>, R, DEPTH, VIEWS>>
    where
        F: Body<R, DEPTH>,
    {
        let is_whole = |&(view, first): &(usize, usize)| {
            [views[first].len, views[first + 1].len] == [views[view].len; 2]
        };
        let body = self.body;
        let kernel = Kernel::<S, _, R, DEPTH, VIEWS>::new(
            self.seed,
            #[inline(always)]
            move |point, mut views, results| {
                views.has_windows = false;
                body(point, views, results)
            },
        );
        S::WINDOWS.iter().all(is_whole).then_some(kernel)
    }

    /// Whether each thread must run consecutive iterations.
    #[inline(always)]
    pub fn is_ordered() -> bool {
        S::ORDERED || R::is_ordered()
    }

    /// Names this instantiation, the same way in the host build and in the device pass.
    #[inline(always)]
    pub fn key() -> u64 {
        let mut bits = TypeBits(0);
        typeid::of::<Self>().hash(&mut bits);
        bits.finish()
    }
}

/// Keeps the 64 bits that a `TypeId` hashes as.
struct TypeBits(u64);

impl Hasher for TypeBits {
    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.0 = self.0.rotate_left(8) ^ u64::from(byte);
        }
    }

    #[inline(always)]
    fn finish(&self) -> u64 {
        self.0
    }
}
