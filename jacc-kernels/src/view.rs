//! How a loop body reaches array elements.

use core::marker::PhantomData;

use crate::marker;
use crate::team::Role;

/// A type that can be moved between host and devices as bytes.
#[diagnostic::on_unimplemented(
    message = "an array of `{Self}` cannot go to a device",
    label = "the elements must be `Copy`, `Send` and `Sync`",
    note = "for nested `Vec`s, use one flat `Vec` indexed by `row * width + column`"
)]
pub trait Element: Copy + Send + Sync {}

#[diagnostic::do_not_recommend]
impl<T: Copy + Send + Sync> Element for T {}

/// Carries the type of an element or of a loop variable into the body.
#[derive(Clone, Copy)]
pub struct TypeOf<T>(pub PhantomData<fn(T) -> T>);

impl<T> TypeOf<T> {
    /// The type of the variable that walks `range`, which is not evaluated.
    #[inline(always)]
    pub fn variable<R: Iterator<Item = T>>(_range: impl FnOnce() -> R) -> Self {
        TypeOf(PhantomData)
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

/// The arrays of a running loop.
///
/// `CHECKED` is false for an access that the launch has proved to be in bounds.
#[derive(Clone, Copy)]
pub struct Views<'a> {
    pub(crate) role: Role,
    table: *const RawView,
    on_device: bool,
    borrow: PhantomData<&'a RawView>,
}

// SAFETY: it is a `&[RawView]` without the length, and only its own thread follows the role's pointer.
unsafe impl Sync for Views<'_> {}

impl<'a> Views<'a> {
    /// # Safety
    ///
    /// The body that gets these views must name only views in `table`, with their true element
    /// types. Each element that it reaches must be valid for `'a`, and no other iteration may
    /// write it, or read it if this one writes it.
    #[inline(always)]
    pub unsafe fn new(table: &'a [RawView], on_device: bool) -> Self {
        let role = if on_device { Role::Alone } else { Role::Cpu };
        Views { role, table: table.as_ptr(), on_device, borrow: PhantomData }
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

    /// An element of an array that the loop never writes.
    #[inline(always)]
    #[track_caller]
    pub fn constant<const CHECKED: bool, T>(
        self,
        view: usize,
        _: TypeOf<T>,
        index: usize,
    ) -> &'a T {
        // SAFETY: `new`'s caller vouches for the element.
        unsafe { &*self.element::<CHECKED, true, T>(view, index) }
    }

    /// An element, to read, of an array that the loop writes.
    #[inline(always)]
    #[track_caller]
    pub fn read<const CHECKED: bool, T>(self, view: usize, _: TypeOf<T>, index: usize) -> &'a T {
        // SAFETY: `new`'s caller vouches for the element.
        unsafe { &*self.element::<CHECKED, false, T>(view, index) }
    }

    /// An element, to write.
    #[inline(always)]
    #[track_caller]
    pub fn write<const CHECKED: bool, T>(
        self,
        view: usize,
        _: TypeOf<T>,
        index: usize,
    ) -> &'a mut T {
        // SAFETY: `new`'s caller vouches for the element. Within the iteration, the borrow checker
        // has passed the same accesses in the plain copy of the loop.
        unsafe { &mut *self.element::<CHECKED, false, T>(view, index) }
    }

    #[inline(always)]
    #[track_caller]
    fn element<const CHECKED: bool, const READ_ONLY: bool, T>(
        self,
        view: usize,
        index: usize,
    ) -> *mut T {
        // SAFETY: `new`'s caller vouches that `view` is in the table.
        let RawView { origin, len } = unsafe { *self.table.wrapping_add(view) };
        if CHECKED && index >= len {
            marker::out_of_bounds(index, len);
        }
        let origin = match (self.on_device, READ_ONLY) {
            (false, _) => origin,
            (true, false) => marker::view(origin),
            (true, true) => marker::read_only_view(origin),
        };
        origin.cast::<T>().wrapping_add(index)
    }
}
