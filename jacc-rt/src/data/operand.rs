//! An array that a loop uses, borrowed for the launch.

use std::any::TypeId;
use std::ptr::null_mut;
use std::sync::Arc;

use jacc_kernels::reduction::{Accumulator, AnyOperator, Given};
use jacc_kernels::{Element, atomic::AtomicOperator};

use super::container::Indexer;
use super::{Container, Residency};
use crate::analysis::{Layout, MAX_ROWS};
use crate::backlog::{Backlog, Held, Need};
use crate::copies::Merger;
use crate::engine::{ArrayId, Engine, HostArray};
use crate::memory::BUFFER_ALIGN;
use crate::sets::IndexSet;

/// An array that a loop uses, borrowed for the launch.
#[derive(Clone)]
pub struct Operand<'a> {
    pub(crate) host: HostArray,
    pub(crate) layout: Layout,
    pub(crate) element: TypeId,
    pub(crate) residency: Option<&'a Residency>,
    pub(crate) written: bool,
    /// Set if threads may work on copies of it.
    pub(crate) merger: Option<Merger>,
}

impl<'a> Operand<'a> {
    #[inline]
    pub(super) fn of<C: Container + ?Sized>(
        array: &'a C,
        memory: *mut [C::Item],
        written: bool,
    ) -> (Self, C::Indexer) {
        let word_size = const {
            let align = align_of::<C::Item>();
            assert!(align <= BUFFER_ALIGN, "an element may be aligned to at most 256 bytes");
            align
        };
        let (element_words, indexer) = (size_of::<C::Item>() / word_size, array.__jacc_indexer());
        let operand = Operand {
            host: HostArray {
                address: memory.cast(),
                words: memory.len() * element_words,
                word_size,
            },
            layout: Layout { axes: indexer.axes(), ..Layout::flat(memory.len(), element_words) },
            element: typeid::of::<C::Item>(),
            residency: array.__jacc_residency(),
            written,
            merger: None,
        };
        (operand, indexer)
    }

    /// Holds the place of a value that turned out to be no array, or of one that the launch adds.
    pub fn absent() -> Self {
        Operand {
            host: HostArray { address: null_mut(), words: 0, word_size: 1 },
            layout: Layout { is_array: false, ..Layout::flat(0, 0) },
            element: TypeId::of::<()>(),
            residency: None,
            written: false,
            merger: None,
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.host.words * self.host.word_size
    }

    /// Hands the array to the engine, under its own residency or else `passing`.
    ///
    /// # Safety
    ///
    /// As for [`Residency::lend`].
    pub(crate) unsafe fn lend(&self, engine: &mut Engine, passing: Option<&Residency>) -> ArrayId {
        let residency = self.residency.or(passing).expect("the array has a residency");
        // SAFETY: the caller makes the same promise.
        unsafe { residency.lend(engine, self.host, || self.own_words(), self.written) }
    }

    /// The same, for a loop that is to wait in `backlog`.
    ///
    /// # Safety
    ///
    /// As for [`Residency::enlist`].
    #[track_caller]
    pub(crate) unsafe fn enlist(
        &self,
        backlog: &Arc<Backlog>,
        passing: Option<&Residency>,
    ) -> Held {
        let residency = self.residency.or(passing).expect("the array has a residency");
        let Operand { host, element, written, .. } = *self;
        // SAFETY: the caller makes the same promise.
        let tag = unsafe { residency.enlist(backlog, host, || self.own_words(), written) };
        Held {
            tag,
            host,
            len: self.layout.len,
            element,
            has_gaps: self.layout.own_words().is_some(),
            written,
        }
    }

    /// Runs the waiting loops that stand in the way of this use.
    #[inline]
    #[track_caller]
    pub(crate) fn settle(&self) {
        if let Some(residency) = self.residency {
            residency.settle(Need::of(self.written));
        }
    }

    /// The words of its memory that belong to it.
    pub(crate) fn own_words(&self) -> IndexSet {
        self.layout.own_words().unwrap_or_else(|| (0..self.host.words as i64).into())
    }

    /// Leaves the array out, unless it is `needed`.
    pub fn only_if(&mut self, needed: bool) {
        if !needed {
            *self = Operand::absent();
        }
    }

    /// Says how long the fixed arrays in an element are, outermost first.
    pub fn has_rows(&mut self, counts: &[usize]) {
        let counts = counts.iter().take_while(|&&count| count > 0).take(MAX_ROWS);
        self.layout.rows.iter_mut().zip(counts).for_each(|(row, &count)| *row = count);
    }

    /// Says whether the fields that the loop names are the cells' own.
    pub fn has_plain_fields(&mut self, plain: bool) {
        self.layout.plain_fields = plain;
    }

    /// Says how the loop folds values into the array.
    pub fn is_accumulated<Op: AnyOperator + AtomicOperator, T: Element, const REORDERS: bool>(
        &mut self,
        _: Accumulator<Op, T, REORDERS>,
    ) {
        self.merger = Some(Merger::new::<Op, T>(Accumulator::<Op, T, REORDERS>::is_atomic()));
    }

    /// Says that each iteration has the array to itself.
    pub fn is_private<T: Element>(&mut self, _: jacc_kernels::TypeOf<T>) {
        self.merger = Some(Merger::new::<Given, T>(false));
    }

    /// The variable of a scan, as an array of one element.
    pub fn scanned<Op: AnyOperator, T: Element>(variable: &'a mut T) -> Self {
        let (operand, _) = super::ContainerMut::__jacc_write(std::slice::from_mut(variable));
        Operand { merger: Some(Merger::new::<Op, T>(false)), ..operand }
    }
}
