//! How the indices of an array map to its memory.
//!
//! An array holds elements. If those are fixed arrays that the loop indexes further, the analysis
//! counts in their innermost cells; otherwise each element is one cell.

use jacc_kernels::indexer::even_stride;

use crate::sets::{IndexSet, Step};

/// How many indices are followed into an element. Deeper ones stay within a cell.
pub const MAX_ROWS: usize = 4;

/// What the analysis knows of one array of a launch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// False for a value that turned out to be no array, and is copied into the kernel.
    pub is_array: bool,
    /// How many elements its memory has room for.
    pub len: usize,
    /// The size of an element, in [words](crate::engine::HostArray).
    pub element_words: usize,
    /// Those of an `ndarray` array. Empty for a slice.
    pub axes: Vec<Axis>,
    /// The lengths of the fixed arrays in an element, outermost first, and then zeros.
    pub rows: [usize; MAX_ROWS],
    /// Whether the fields that the loop names lie in the cells, and not behind a `Deref`.
    pub plain_fields: bool,
}

/// What one index runs along.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axis {
    pub count: i128,
    pub stride: i128,
}

impl Layout {
    /// That of a slice.
    #[inline]
    pub fn flat(len: usize, element_words: usize) -> Self {
        let (axes, rows) = (Vec::new(), [0; MAX_ROWS]);
        Layout { is_array: true, len, element_words, axes, rows, plain_fields: false }
    }

    /// How many indices go into an element.
    pub fn row_depth(&self) -> usize {
        self.rows.iter().take_while(|&&count| count > 0).count()
    }

    fn cells_below(&self, depth: usize) -> i128 {
        let counts = self.rows[depth..self.row_depth()].iter();
        counts.fold(1i128, |cells, &count| cells.saturating_mul(count as i128))
    }

    /// How many cells its memory has room for.
    pub fn cells(&self) -> i128 {
        self.cells_below(0).saturating_mul(self.len as i128)
    }

    pub fn cell_words(&self) -> i64 {
        (self.element_words as i128 / self.cells_below(0)) as i64
    }

    /// The axes of the first index, with strides in cells.
    pub fn outer_axes(&self) -> Vec<Axis> {
        let flat = self.axes.is_empty().then_some(Axis { count: self.len as i128, stride: 1 });
        let in_cells = |axis: Axis| Axis { stride: axis.stride * self.cells_below(0), ..axis };
        self.axes.iter().copied().chain(flat).map(in_cells).collect()
    }

    /// The outer axes as one, in the order of `iter()`, if the elements are evenly spaced in it.
    pub fn merged_axis(&self) -> Option<Axis> {
        let axes = self.outer_axes();
        let stride =
            even_stride(axes.iter().map(|axis| (axis.count as usize, axis.stride as isize)))?;
        Some(Axis { count: axes.iter().map(|axis| axis.count).product(), stride: stride as i128 })
    }

    /// The axes within an element.
    pub fn row_axes(&self) -> impl Iterator<Item = Axis> {
        (0..self.row_depth()).map(|depth| Axis {
            count: self.rows[depth] as i128,
            stride: self.cells_below(depth + 1),
        })
    }

    /// The cell whose indices are all 0.
    pub fn first_cell(&self) -> i128 {
        let backwards = self.outer_axes().into_iter().filter(|axis| axis.stride < 0);
        backwards.map(|axis| -axis.stride * (axis.count - 1).max(0)).sum()
    }

    /// The words that belong to the array, unless that is all of them.
    pub fn own_words(&self) -> Option<IndexSet> {
        if self.axes.is_empty() || self.len == 0 {
            return None;
        }
        let moving = self.axes.iter().filter(|axis| axis.stride != 0 && axis.count > 1);
        let steps =
            moving.map(|axis| Step { stride: axis.stride.abs() as i64, count: axis.count as i64 });
        let elements = IndexSet::lattice(0, steps.collect());
        (elements.count() < self.len as i64).then(|| elements.scaled(self.element_words as i64))
    }
}
