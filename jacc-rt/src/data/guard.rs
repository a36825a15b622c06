//! What a data region holds for each array that it names.
//!
//! A guard borrows the user's binding, and the macro turns each use on the host into a use of the
//! guard. Its `Deref` target is the binding's own type, so rustc tells reads from writes.

use std::mem;
use std::num::NonZeroU64;
use std::ops::{Deref, DerefMut, Index, IndexMut};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::container::{self, HostIndex, Indexer, sealed::Sealed};
use super::present::Lender;
use super::{Container, ContainerMut, Residency, Section};
use crate::backlog::Need;
use crate::runtime::runtime;
use crate::sets::{Span, overlap};

/// Keeps the array behind the reference `B` on the devices.
///
/// `acc::resident!` lets the program borrow a guard. No two that are open together have the same
/// `N`, so that it cannot exchange them.
pub struct ArrayInRegion<B: Container, const N: usize> {
    /// Unused if the array has a residency of its own, or the caller's.
    residency: Residency,
    lender: Option<Lender>,
    binding: B,
    /// What of the binding's contents does not matter after the region.
    scratch_of_binding: Span,
    /// The same for the memory, which a swap may have moved to another binding.
    scratch_of_memory: Span,
    /// Set under `create`.
    region: Option<Region>,
}

/// Names guards that are dropped one right after another.
#[derive(Clone, Copy)]
pub struct Region(NonZeroU64);

impl Region {
    /// One that no other guard has.
    pub fn unique() -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Region(NonZeroU64::MIN.saturating_add(COUNT.fetch_add(1, Relaxed)))
    }
}

/// The guard of an array that the region may change.
type Exclusive<'a, C, const N: usize> = ArrayInRegion<&'a mut C, N>;

impl<B: Container, const N: usize> ArrayInRegion<B, N> {
    /// Guards a binding.
    ///
    /// # Safety
    ///
    /// The guard must be dropped before the borrow ends.
    pub unsafe fn new(binding: B) -> Self {
        // SAFETY: the caller makes the same promise.
        unsafe { ArrayInRegion::with_lender(binding, None) }
    }

    /// Guards a slice that [`borrow`](super::borrow) gave along with `lender`.
    ///
    /// # Safety
    ///
    /// As for [`new`](Self::new).
    pub unsafe fn with_lender(binding: B, lender: Option<Lender>) -> Self {
        let residency = Residency::default();
        ArrayInRegion {
            residency,
            lender,
            binding,
            scratch_of_binding: 0..0,
            scratch_of_memory: 0..0,
            region: None,
        }
    }

    /// `create`: says that a section need not be written back.
    pub fn discard(&mut self, Section(scratch): Section, region: Region) {
        (self.scratch_of_binding, self.scratch_of_memory) = (scratch.clone(), scratch);
        self.region = Some(region);
        self.mark_scratch();
    }

    fn scratch(&self) -> Span {
        overlap(&self.scratch_of_binding, &self.scratch_of_memory)
    }

    /// Lets waiting loops know whether all of the array is scratch.
    fn mark_scratch(&self) {
        self.residency
            .set_scratch(self.region.filter(|_| self.scratch() == Section::ALL.0).map(|it| it.0));
    }

    /// Ends the region for an array that is still to be used, whatever its clause.
    #[track_caller]
    pub fn close(self) {
        self.reclaim(true);
    }

    #[inline]
    #[track_caller]
    fn reclaim(&self, writes: bool) {
        self.residency.reclaim(writes);
        if let Some(lender) = &self.lender {
            lender.reclaim(self.binding.__jacc_memory(), writes);
        }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.__jacc_indexer().count(self.__jacc_memory().len())
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

impl<B: Container, const N: usize> Drop for ArrayInRegion<B, N> {
    fn drop(&mut self) {
        let scratch = self.scratch();
        if scratch.is_empty() {
            return self.residency.reclaim(false);
        }
        self.residency.prefetch(0..scratch.start);
        self.residency.prefetch(scratch.end..Section::ALL.0.end);
    }
}

/// The program's `exchange(&mut a, &mut b)`. If that is `mem::swap`, the arrays stay on the devices.
pub fn swap<C: Container, const M: usize, const N: usize>(
    exchange: impl FnOnce(&mut C, &mut C),
    a: &mut Exclusive<C, M>,
    b: &mut Exclusive<C, N>,
) {
    if !is_mem_swap::<C, _>(&exchange) {
        return exchange(a, b);
    }
    if C::BORROWED {
        mem::swap(&mut a.scratch_of_memory, &mut b.scratch_of_memory);
    }
    swap_residencies(a, b, is_inline::<C>(a.binding), exchange);
}

/// The same, for `exchange(a, b)` of two bindings that are references.
pub fn swap_referents<C: Container, const M: usize, const N: usize>(
    exchange: impl FnOnce(&mut C, &mut C),
    a: &mut Exclusive<&mut C, M>,
    b: &mut Exclusive<&mut C, N>,
) {
    if !is_mem_swap::<C, _>(&exchange) || C::BORROWED {
        return exchange(a, b);
    }
    swap_residencies(a, b, is_inline::<C>(a.binding), |a, b| exchange(a, b));
}

/// Whether the elements lie within the container itself, as those of a fixed array do.
fn is_inline<C: Container>(array: &C) -> bool {
    array.__jacc_memory().addr().wrapping_sub(std::ptr::from_ref(array).addr()) < size_of::<C>()
}

fn is_mem_swap<C, F>(function: &F) -> bool {
    fn type_of<T>(_: &T) -> std::any::TypeId {
        typeid::of::<T>()
    }
    type_of(function) == type_of(&mem::swap::<C>)
}

fn swap_residencies<A: Container, B: Container, const M: usize, const N: usize>(
    a: &mut Exclusive<A, M>,
    b: &mut Exclusive<B, N>,
    moves_its_elements: bool,
    swap_contents: impl FnOnce(&mut A, &mut B),
) {
    if moves_its_elements {
        [&a.residency, &b.residency].iter().for_each(|it| it.settle(Need::Change));
    }
    // Another thread's loop may be evicting them.
    let mut session =
        a.residency.id_in_use().or(b.residency.id_in_use()).and_then(|_| runtime().session());
    swap_contents(a.binding, b.binding);
    mem::swap(&mut a.residency, &mut b.residency);
    mem::swap(&mut a.lender, &mut b.lender);
    a.mark_scratch();
    b.mark_scratch();
    let Some(engine) = session.as_mut().and_then(|session| session.books()) else { return };
    for (residency, address) in
        [(&a.residency, a.__jacc_memory().cast::<u8>()), (&b.residency, b.__jacc_memory().cast())]
    {
        residency.id_in_use().inspect(|&id| engine.relocate(id, address.cast_mut()));
    }
}

impl<B: Container + Deref, const N: usize> Deref for ArrayInRegion<B, N> {
    type Target = B::Target;

    #[inline]
    #[track_caller]
    fn deref(&self) -> &B::Target {
        self.reclaim(false);
        &self.binding
    }
}

impl<C: Container + ?Sized, const N: usize> DerefMut for Exclusive<'_, C, N> {
    #[inline]
    #[track_caller]
    fn deref_mut(&mut self) -> &mut C {
        self.reclaim(true);
        // The program may now put other memory in the binding, such as its caller's.
        if C::BORROWED && !self.scratch_of_memory.is_empty() {
            self.scratch_of_memory = 0..0;
            self.mark_scratch();
        }
        self.binding
    }
}

impl<B: Container<Indexer: HostIndex<B::Item, I>>, I: Clone, const N: usize> Index<I>
    for ArrayInRegion<B, N>
{
    type Output = container::Selected<B, I>;

    #[inline]
    #[track_caller]
    fn index(&self, index: I) -> &Self::Output {
        container::index(self, index)
    }
}

impl<B: ContainerMut<Indexer: HostIndex<B::Item, I>>, I: Clone, const N: usize> IndexMut<I>
    for ArrayInRegion<B, N>
{
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, index: I) -> &mut Self::Output {
        container::index_mut(self, index)
    }
}

impl<B: Container, const N: usize> Sealed for ArrayInRegion<B, N> {}

#[diagnostic::do_not_recommend]
impl<B: Container, const N: usize> Container for ArrayInRegion<B, N> {
    type Item = B::Item;
    type Indexer = B::Indexer;

    fn __jacc_indexer(&self) -> B::Indexer {
        self.binding.__jacc_indexer()
    }

    fn __jacc_memory(&self) -> *const [B::Item] {
        self.binding.__jacc_memory()
    }

    #[inline]
    fn __jacc_residency(&self) -> Option<&Residency> {
        let lent = || self.lender.as_ref()?.residency_of(self.binding.__jacc_memory());
        self.binding.__jacc_residency().or_else(lent).or(Some(&self.residency))
    }
}

#[diagnostic::do_not_recommend]
impl<B: ContainerMut, const N: usize> ContainerMut for ArrayInRegion<B, N> {
    fn __jacc_memory_mut(&mut self) -> *mut [B::Item] {
        self.binding.__jacc_memory_mut()
    }
}
