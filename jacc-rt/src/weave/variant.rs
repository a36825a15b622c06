//! What a woven kernel assumes of one task's grid and buffers.

use super::affine::{AXES, Affine, Point, along};
use super::tuning::VECTOR_BYTES;
use crate::recycled::List;

/// The points of a row that a thread runs together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lanes {
    /// Neighbours. The first one's column leaves `phase` when it is divided by `count`.
    Adjacent { count: i64, phase: i64 },
    /// Those that it would run one after another, in a grid that is `step` threads wide.
    Strided { count: i64, step: i64 },
}

impl Lanes {
    /// It suits a grid of any width.
    pub const ONE: Self = Lanes::Strided { count: 1, step: 0 };

    pub fn count(self) -> i64 {
        let (Lanes::Adjacent { count, .. } | Lanes::Strided { count, .. }) = self;
        count
    }

    /// How far apart the first lanes of neighbouring threads are.
    pub fn grain(self) -> i64 {
        if let Lanes::Adjacent { count, .. } = self { count } else { 1 }
    }

    /// The last column up to `column` at which a thread's lanes can start.
    pub fn start_for(self, column: i64) -> i64 {
        let Lanes::Adjacent { count, phase } = self else { return column };
        column - (column - phase).rem_euclid(count)
    }

    /// How far a lane is from the first.
    pub fn shift(self, lane: i64) -> Point {
        along(AXES - 1, lane * if let Lanes::Strided { step, .. } = self { step } else { 1 })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variant {
    pub lanes: Lanes,
    /// By view, how far its origin is past a multiple of [`VECTOR_BYTES`]. Empty if that may vary.
    pub(super) misalignments: List<i64>,
}

impl Variant {
    pub fn new(lanes: Lanes, origins: &[i64]) -> Self {
        Variant {
            lanes,
            misalignments: origins.iter().map(|it| it.rem_euclid(VECTOR_BYTES)).collect(),
        }
    }

    /// One that assumes nothing of the buffers.
    pub fn unaligned(lanes: Lanes) -> Self {
        Variant { lanes, misalignments: List::default() }
    }

    /// The one of `count` adjacent lanes in which most of these accesses are aligned.
    pub(super) fn best_aligned(count: i64, origins: &[i64], accesses: &[(usize, Affine)]) -> Self {
        let each = (0..count).map(|phase| Variant::new(Lanes::Adjacent { count, phase }, origins));
        let best =
            each.min_by_key(|it| accesses.iter().filter(|access| !it.aligns_lanes(access)).count());
        best.expect("there is a lane")
    }

    /// Whether the lanes of an access together start at a boundary that suits their size.
    pub(super) fn aligns_lanes(&self, &(view, offset): &(usize, Affine)) -> bool {
        let bytes = offset.slopes[AXES - 1].wrapping_mul(self.lanes.count());
        bytes > 0 && self.aligns(view, offset, (1 << bytes.trailing_zeros()).min(VECTOR_BYTES))
    }

    /// Whether an address is a multiple of `bytes` for each thread's first lane.
    pub(super) fn aligns(&self, view: usize, offset: Affine, bytes: i64) -> bool {
        let Some(origin) = self.misalignments.get(view) else { return false };
        let mut slopes = offset.slopes;
        slopes[AXES - 1] = slopes[AXES - 1].wrapping_mul(self.lanes.grain());
        let first = offset.at(along(AXES - 1, self.lanes.start_for(0))).wrapping_add(*origin);
        slopes.into_iter().chain([first]).all(|term| term % bytes == 0)
    }
}
