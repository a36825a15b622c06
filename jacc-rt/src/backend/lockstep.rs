//! Runs a box of iterations on one CPU thread, with a kernel's [lockstep form](Lockstep).
//!
//! Its math functions are jacc's own, and it groups a reduction in its own way. So whether it is
//! used depends only on the loop, its bounds and the processor.

use jacc_kernels::reduction::Partial;
use jacc_kernels::{Body, Extent, Kernel, Parameters, RawView, Sharing, Site, Worker};

use super::tile;
use crate::device_code::{self, Lockstep};

/// No form has more.
pub const MAX_LANES: usize = 32;

/// That of the kernel with this key, if it has one that this launch can use.
#[inline]
pub fn form<S: Site>(key: u64, worker: Worker) -> Option<&'static Lockstep> {
    if const { S::LOCKSTEP } && worker.unordered { find(key, worker.in_bounds) } else { None }
}

fn find(key: u64, in_bounds: bool) -> Option<&'static Lockstep> {
    let code = device_code::get(key)?;
    let form = code.lockstep.as_ref().filter(|_| tile::has_wide_vectors())?;
    code.can_skip_checks(in_bounds).then_some(form)
}

/// How many iterations of a single loop its kernel runs at once, at most.
pub fn lanes(key: u64) -> i64 {
    find(key, true).map_or(1, |form| form.lanes as i64)
}

/// Runs the iterations, and returns their results.
///
/// # Safety
///
/// `form` must come from [`form`], and `views` be as [`jacc_kernels::Views::new`] requires.
pub unsafe fn run<
    S: Site,
    F: Body<R, DEPTH>,
    R: Partial,
    const DEPTH: usize,
    const VIEWS: usize,
>(
    form: &Lockstep,
    kernel: &Kernel<S, F, R, DEPTH, VIEWS>,
    space: &[Extent; DEPTH],
    views: &[RawView; VIEWS],
    worker: Worker,
) -> R {
    let parameters = Parameters {
        space: *space,
        views: *views,
        sharing: Sharing::NONE,
        kernel: Kernel::<S, F, R, DEPTH, VIEWS>::new(kernel.seed, kernel.body),
    };
    let (mut total, mut room) = (kernel.seed, [kernel.seed; MAX_LANES]);
    let lanes = &mut room[..form.lanes];
    let (inner, mut point) = (DEPTH - 1 - usize::from(S::CROSSWISE), space.map(|it| it.start));
    loop {
        let ([x, y, z], count) =
            ([0, 1, 2].map(|it| point[it % DEPTH]), space[inner].end - point[inner]);
        // SAFETY: these are the kernel's parameters, and results for each lane. `find` has checked the rest.
        let done = unsafe {
            (form.row)((&raw const parameters).cast(), lanes.as_mut_ptr().cast(), x, y, z, count)
        };
        if done < count {
            point[inner] += done;
            // rustc's code raises the panic. With the host's math functions, it may find none.
            // SAFETY: the caller vouches for the views.
            total.combine(unsafe { tile::run(kernel, &point.map(Extent::single), views, worker) });
            point[inner] += 1;
            continue;
        }
        point[inner] = space[inner].start;
        let mut outer = (0..DEPTH).rev().filter(|&level| level != inner);
        let has_moved =
            outer.any(|level| tile::advance(&mut point[level..=level], &space[level..=level]));
        if !has_moved {
            lanes.iter().for_each(|&lane| total.combine(lane));
            return total;
        }
    }
}
