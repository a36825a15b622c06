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
    (in_bounds || code.failures.iter().all(|failure| !failure.analysed)).then_some(form)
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
    // rustc's code raises the panic. With the host's math functions, it may find that there is none.
    let mut fail = |point: &[i64]| {
        let alone = std::array::from_fn(|level| Extent::single(point[level]));
        // SAFETY: the caller vouches for the views.
        total.combine(unsafe { tile::run(kernel, &alone, views, worker) });
    };
    // SAFETY: these are the kernel's parameters, and results for each lane.
    unsafe {
        rows(form, (&raw const parameters).cast(), lanes.as_mut_ptr().cast(), space, &mut fail)
    };
    lanes.iter().for_each(|&lane| total.combine(lane));
    total
}

/// Calls `fail` for each iteration that the form leaves undone.
unsafe fn rows(
    form: &Lockstep,
    parameters: *const u8,
    results: *mut u8,
    space: &[Extent],
    fail: &mut dyn FnMut(&[i64]),
) {
    let (inner, mut point) = (space.len() - 1, [0; 3]);
    point.iter_mut().zip(space).for_each(|(first, extent)| *first = extent.start);
    loop {
        let Extent { start, end } = space[inner];
        point[inner] = start;
        while point[inner] < end {
            let ([x, y, z], count) = (point, end - point[inner]);
            // SAFETY: the caller vouches for the arguments, and `find` has checked the rest.
            point[inner] += unsafe { (form.row)(parameters, results, x, y, z, count) };
            if point[inner] < end {
                fail(&point);
                point[inner] += 1;
            }
        }
        if !tile::advance(&mut point[..inner], space) {
            return;
        }
    }
}
