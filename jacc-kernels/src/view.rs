//! Where a running loop finds its arrays. [`indexer`](crate::indexer) finds their elements.

use core::marker::PhantomData;
use core::ops::{Range, RangeInclusive};

use crate::marker;
use crate::team::Role;
use crate::window::Window;

/// A type that can be moved between host and devices as bytes.
#[diagnostic::on_unimplemented(
    message = "an array of `{Self}` cannot go to a device",
    label = "the elements must be `Copy`, `Send` and `Sync`"
)]
pub trait Element: Copy + Send + Sync {}

#[diagnostic::do_not_recommend]
impl<T: Copy + Send + Sync> Element for T {}

/// A range, of whatever type, so that one that is no iterator causes no error here.
pub trait Counted {
    /// The type of its bounds.
    type Variable;
}

impl<T> Counted for Range<T> {
    type Variable = T;
}

impl<T> Counted for RangeInclusive<T> {
    type Variable = T;
}

/// Carries a type into the body.
pub struct TypeOf<T: ?Sized>(PhantomData<fn(&T) -> &T>);

impl<T: ?Sized> Clone for TypeOf<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for TypeOf<T> {}

impl<T: ?Sized> TypeOf<T> {
    /// Whichever type rustc infers.
    pub const INFERRED: Self = TypeOf(PhantomData);

    /// The type of a value.
    #[inline(always)]
    pub fn of(_: &T) -> Self {
        Self::INFERRED
    }
}

impl<T> TypeOf<T> {
    /// `None`, for code that only tells rustc the type.
    #[inline(always)]
    pub fn none(self) -> Option<T> {
        None
    }

    /// The type of the variable that walks `range`, which is not evaluated.
    #[inline(always)]
    pub fn variable<R: Counted<Variable = T>>(_range: impl FnOnce() -> R) -> Self {
        Self::INFERRED
    }

    /// The type of a cell.
    #[inline(always)]
    pub fn behind(_cell: *mut T) -> Self {
        Self::INFERRED
    }

    /// Gives `cell` back, and takes its type.
    #[inline(always)]
    pub fn at(self, cell: *mut T) -> *mut T {
        cell
    }

    /// The type of a field, which is not evaluated.
    #[inline(always)]
    pub fn field<F>(self, _field: impl FnOnce(&T) -> *const F) -> TypeOf<F> {
        TypeOf::INFERRED
    }
}

/// Where one group of accesses finds its array.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct RawView {
    /// The address that element 0 would have. A device may hold only a later part of the array.
    pub origin: *mut u8,
    /// The length of the whole array.
    pub len: usize,
}

// SAFETY: a view is only dereferenced through `Views`, whose maker vouches that iterations on
// different threads touch different elements wherever one of them writes.
unsafe impl Sync for RawView {}

/// What differs between the threads, or the passes, of one launch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Worker {
    /// Which copy it uses of each array that has several.
    pub copy: usize,
    /// How many unused elements follow each copy.
    pub gap: usize,
    /// Whether other threads use the same copy at the same time.
    pub contended: bool,
    /// Whether this is the first pass of a scan, which only adds up.
    pub summing: bool,
    /// Whether even the innermost loop's iterations may run in any order.
    pub unordered: bool,
    /// Whether the launch has proved every access that it analyses to be in bounds.
    pub in_bounds: bool,
}

/// The arrays of a running loop.
#[derive(Clone, Copy)]
pub struct Views<'a> {
    pub(crate) role: Role,
    table: *const RawView,
    pub(crate) on_device: bool,
    pub(crate) worker: Worker,
    pub(crate) skipped_parts: u32,
    /// False where each window is known to be a whole array.
    pub(crate) has_windows: bool,
    borrow: PhantomData<&'a RawView>,
}

// SAFETY: it is a `&[RawView]` without the length, and only its own thread follows the role's pointer.
unsafe impl Sync for Views<'_> {}

/// One array, about to be accessed.
pub struct View<'a> {
    pub(crate) origin: *mut u8,
    pub(crate) len: usize,
    /// How many elements lie before this thread's copy.
    pub(crate) skipped: usize,
    /// False if the launch has proved the access to be in bounds.
    pub(crate) checked: bool,
    /// Set if an inspector has found the elements that the device holds.
    pub(crate) window: Option<Window>,
    borrow: PhantomData<&'a RawView>,
}

impl<'a> Views<'a> {
    /// # Safety
    ///
    /// The body that gets these views must name only views in `table`, with their true element
    /// types. Each element that it reaches must be valid for `'a`, and no other iteration may
    /// write it, or read it if this one writes it, unless both do so atomically.
    #[inline(always)]
    pub unsafe fn new(table: &'a [RawView], on_device: bool, worker: Worker) -> Self {
        let role = if on_device { Role::Alone } else { Role::Cpu };
        Views {
            role,
            table: table.as_ptr(),
            on_device,
            worker,
            skipped_parts: 0,
            has_windows: true,
            borrow: PhantomData,
        }
    }

    /// Gives `copy` back. On a device, it tells the device pass what the user calls it.
    #[inline(always)]
    pub fn named<'c, T>(self, copy: &'c T, name: &'static str) -> &'c T {
        if !self.on_device {
            return copy;
        }
        // SAFETY: the marker returns its first argument.
        unsafe {
            &*marker::capture(core::ptr::from_ref(copy).cast(), name.as_ptr(), name.len()).cast()
        }
    }

    /// Whether this is a GPU.
    #[inline(always)]
    pub fn on_device(self) -> bool {
        self.on_device
    }

    /// Whether the body is to run its statement of this number, which another device may run instead.
    #[inline(always)]
    pub fn runs(self, part: usize) -> bool {
        self.skipped_parts.wrapping_shr(part as u32) & 1 == 0
    }

    /// See [`Worker::summing`].
    #[inline(always)]
    pub fn summing(self) -> bool {
        self.worker.summing
    }

    /// An array that the loop never writes.
    #[inline(always)]
    pub fn constant(self, view: usize, checked: bool) -> View<'a> {
        let view = self.unmarked(view, checked);
        let origin = if self.on_device { marker::read_only_view(view.origin) } else { view.origin };
        View { origin, ..view }
    }

    /// An array that the loop writes.
    #[inline(always)]
    pub fn shared(self, view: usize, checked: bool) -> View<'a> {
        let view = self.unmarked(view, checked);
        let origin = if self.on_device { marker::view(view.origin) } else { view.origin };
        View { origin, ..view }
    }

    /// This thread's copy of an array that has several.
    #[inline(always)]
    pub fn copy(self, view: usize, checked: bool) -> View<'a> {
        let view = self.shared(view, checked);
        View {
            skipped: self.worker.copy.wrapping_mul(view.len.wrapping_add(self.worker.gap)),
            ..view
        }
    }

    #[inline(always)]
    pub(crate) fn unmarked(self, view: usize, checked: bool) -> View<'a> {
        // SAFETY: `new`'s caller vouches that `view` is in the table.
        let RawView { origin, len } = unsafe { *self.table.wrapping_add(view) };
        View { origin, len, skipped: 0, checked, window: None, borrow: PhantomData }
    }
}

impl View<'_> {
    /// The address of this thread's element 0.
    #[inline(always)]
    pub(crate) fn first<T>(&self) -> *mut T {
        self.origin.cast::<T>().wrapping_add(self.skipped)
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn check(&self, index: usize, len: usize) {
        if let Some(window) = self.window {
            window.check(index);
        } else if self.checked && index >= len {
            marker::out_of_bounds(index, len);
        }
    }
}
