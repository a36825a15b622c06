//! A kernel without its types, so that the runtime is compiled once and not once per loop.

use std::alloc::Allocator;
use std::mem::MaybeUninit;

use jacc_kernels::reduction::Partial;
use jacc_kernels::{
    Body, Extent, Kernel, Parameters, RawView, Sharing, Site, Worker, swap_last_two,
};

use crate::backend::{lockstep, tile};
use crate::recycled::{List, Recycler};

/// Room for the results of any loop's reductions.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Results(pub [MaybeUninit<u8>; 512]);

impl Results {
    pub const UNSET: Self = Results([MaybeUninit::uninit(); 512]);

    pub fn set<R: Partial>(&mut self, value: R) {
        const {
            assert!(
                size_of::<R>() <= size_of::<Results>() && align_of::<R>() <= align_of::<Results>(),
                "the outer variables that one parallel loop assigns may take at most 512 bytes"
            );
        }
        // SAFETY: the assertion above shows that an `R` fits.
        unsafe { self.0.as_mut_ptr().cast::<R>().write(value) }
    }

    /// # Safety
    ///
    /// There must be room for so many `bytes` at `address`.
    pub unsafe fn write_to(&self, address: *mut u8, bytes: usize) {
        // SAFETY: the caller vouches for the room.
        unsafe { address.copy_from_nonoverlapping(self.0[..bytes].as_ptr().cast(), bytes) }
    }

    /// # Safety
    ///
    /// There must be so many `bytes` at `address`.
    pub unsafe fn read_from(&mut self, address: *const u8, bytes: usize) {
        // SAFETY: the caller vouches for them.
        unsafe { address.copy_to_nonoverlapping(self.0[..bytes].as_mut_ptr().cast(), bytes) }
    }

    /// # Safety
    ///
    /// The bytes must be those of an `R`.
    pub unsafe fn get<R: Partial>(&self) -> R {
        // SAFETY: the caller vouches for the bytes.
        unsafe { self.0.as_ptr().cast::<R>().read() }
    }
}

/// What the back ends need of a kernel.
pub trait AnyKernel: Sync {
    /// Finds its code.
    fn key(&self) -> u64;

    /// Finds the code of its form for [teams](jacc_kernels::team), if it has that.
    fn team_key(&self) -> Option<u64>;

    /// Finds the code of its form that [skips parts](Kernel::without), if it has that.
    fn parted_key(&self) -> Option<u64>;

    /// See [`Site::BATCH`].
    fn batch(&self) -> u32;

    /// See [`Site::CROSSWISE`].
    fn is_crosswise(&self) -> bool;

    /// See [`Kernel::is_ordered`].
    fn is_ordered(&self) -> bool;

    /// See [`Partial::is_exact`].
    fn is_exact(&self) -> bool;

    /// The size of its results.
    fn result_size(&self) -> usize;

    /// The bytes of its captures.
    fn captures(&self) -> &[MaybeUninit<u8>];

    /// A copy that outlives its captures' borrows.
    ///
    /// # Safety
    ///
    /// Its body must follow no reference among them.
    unsafe fn boxed(&self) -> Box<dyn AnyKernel, Recycler>;

    /// Runs the iterations in `space` in order, on this thread.
    ///
    /// # Safety
    ///
    /// `views` must be as [`jacc_kernels::Views::new`] requires.
    unsafe fn run(
        &self,
        space: &[Extent],
        views: &[RawView],
        worker: Worker,
        skipped_parts: u32,
        results: &mut Results,
    );

    /// Folds `other` into `results`.
    ///
    /// # Safety
    ///
    /// Both must be results of this kernel.
    unsafe fn combine(&self, results: &mut Results, other: &Results);

    /// The code's key and first argument, for a launch on a GPU.
    fn arguments(
        &self,
        space: &[Extent],
        views: &[RawView],
        sharing: Sharing,
        skipped_parts: u32,
    ) -> Arguments;

    /// The same, for the kernel that combines `count` results at `partials`. `None` if there are none.
    fn gather_arguments(&self, partials: *mut u8, count: usize) -> Option<Arguments>;
}

/// Those of each of a kernel's forms.
pub fn keys(kernel: &dyn AnyKernel) -> impl Iterator<Item = u64> + use<> {
    [Some(kernel.key()), kernel.team_key(), kernel.parted_key()].into_iter().flatten()
}

/// A kernel's key and the bytes of its `Parameters`.
pub struct Arguments {
    pub key: u64,
    pub bytes: List<MaybeUninit<u8>>,
}

impl Arguments {
    /// It is not generic, so that no loop has a copy of it.
    #[inline(never)]
    fn new(key: u64, bytes: &[MaybeUninit<u8>]) -> Self {
        Arguments { key, bytes: bytes.into() }
    }
}

impl<S: Site, F: Body<R, DEPTH>, R: Partial, const DEPTH: usize, const VIEWS: usize> AnyKernel
    for Kernel<S, F, R, DEPTH, VIEWS>
{
    fn key(&self) -> u64 {
        Self::key()
    }

    fn team_key(&self) -> Option<u64> {
        let key = jacc_kernels::team::key::<S, F, R, DEPTH, VIEWS>();
        key.filter(|&key| crate::device_code::find(key).is_ok())
    }

    fn parted_key(&self) -> Option<u64> {
        fn key_of<S: Site, F, R: Partial, const DEPTH: usize, const VIEWS: usize>(
            _: Kernel<S, F, R, DEPTH, VIEWS>,
        ) -> u64 {
            Kernel::<S, F, R, DEPTH, VIEWS>::key()
        }
        S::PARTS.then(|| key_of(self.without(0)))
    }

    fn batch(&self) -> u32 {
        S::BATCH
    }

    fn is_crosswise(&self) -> bool {
        S::CROSSWISE
    }

    fn is_ordered(&self) -> bool {
        Self::is_ordered()
    }

    fn is_exact(&self) -> bool {
        R::is_exact()
    }

    fn result_size(&self) -> usize {
        size_of::<R>()
    }

    fn captures(&self) -> &[MaybeUninit<u8>] {
        bytes_of(std::slice::from_ref(&self.body))
    }

    unsafe fn boxed(&self) -> Box<dyn AnyKernel, Recycler> {
        let copy: Box<dyn AnyKernel + '_, _> =
            Box::new_in(Self::new(self.seed, self.body), Recycler);
        // SAFETY: only the lifetime changes, and the caller vouches that nothing relies on that.
        unsafe { std::mem::transmute(copy) }
    }

    unsafe fn run(
        &self,
        space: &[Extent],
        views: &[RawView],
        worker: Worker,
        skipped_parts: u32,
        results: &mut Results,
    ) {
        let views: &[RawView; VIEWS] = views.try_into().expect("one for each view");
        let space = space.try_into().expect("one extent for each level");
        // SAFETY: the caller vouches for the views.
        results.set(unsafe {
            if const { S::PARTS } && skipped_parts != 0 {
                tile::run(&self.without(skipped_parts), space, views, worker)
            } else if const { !S::WINDOWS.is_empty() } {
                match self.without_windows(views) {
                    Some(kernel) => tile::run(&kernel, space, views, worker),
                    None => tile::run(self, space, views, worker),
                }
            } else if let Some(form) = lockstep::form::<S>(Self::key(), worker) {
                lockstep::run(form, self, space, views, worker)
            } else if const { S::CROSSWISE } && worker.unordered {
                let mut swapped = *space;
                swap_last_two(&mut swapped);
                tile::run(&self.crosswise(), &swapped, views, worker)
            } else {
                tile::run(self, space, views, worker)
            }
        });
    }

    unsafe fn combine(&self, results: &mut Results, other: &Results) {
        // SAFETY: the caller vouches for both.
        let (mut total, other) = unsafe { (results.get::<R>(), other.get::<R>()) };
        total.combine(other);
        results.set(total);
    }

    fn arguments(
        &self,
        space: &[Extent],
        views: &[RawView],
        sharing: Sharing,
        skipped_parts: u32,
    ) -> Arguments {
        if const { S::PARTS } && skipped_parts != 0 {
            return arguments(&self.without(skipped_parts), space, views, sharing);
        }
        arguments(self, space, views, sharing)
    }

    fn gather_arguments(&self, partials: *mut u8, count: usize) -> Option<Arguments> {
        if const { size_of::<R>() == 0 } {
            return None;
        }
        let space = [Extent { start: 0, end: count as i64 }];
        Some(arguments(
            &jacc_kernels::gather_kernel(self.seed),
            &space,
            &[RawView { origin: partials, len: count }],
            Sharing::NONE,
        ))
    }
}

fn arguments<S: Site, F: Body<R, DEPTH>, R: Partial, const DEPTH: usize, const VIEWS: usize>(
    kernel: &Kernel<S, F, R, DEPTH, VIEWS>,
    space: &[Extent],
    views: &[RawView],
    sharing: Sharing,
) -> Arguments {
    // Mentioning it makes rustc instantiate it, which is how the device pass comes to see it.
    std::hint::black_box(jacc_kernels::describe::<S, F, R, DEPTH, VIEWS> as fn());
    let parameters = Parameters::<_, DEPTH, VIEWS> {
        space: space.try_into().expect("one extent for each level"),
        views: views.try_into().expect("one for each view"),
        sharing,
        kernel: Kernel::<S, F, R, DEPTH, VIEWS>::new(kernel.seed, kernel.body),
    };
    Arguments::new(
        Kernel::<S, F, R, DEPTH, VIEWS>::key(),
        bytes_of(std::slice::from_ref(&parameters)),
    )
}

pub fn bytes_of<T>(values: &[T]) -> &[MaybeUninit<u8>] {
    // SAFETY: any bytes, padding too, can be read as `MaybeUninit`.
    unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }
}

/// Appends bytes so that they can be compared. Padding gives whatever the memory holds.
pub fn append_frozen(to: &mut Vec<u8, impl Allocator>, bytes: &[MaybeUninit<u8>]) {
    // To the compiler, unknown foreign code fills the bytes, and so initialises them.
    let copy = std::hint::black_box(libc::memcpy as unsafe extern "C" fn(_, _, _) -> _);
    let start = to.len();
    to.resize(start + bytes.len(), 0);
    // SAFETY: both have that length.
    unsafe { copy(to[start..].as_mut_ptr().cast(), bytes.as_ptr().cast(), bytes.len()) };
}
