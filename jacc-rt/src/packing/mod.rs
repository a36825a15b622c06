//! Lets a kernel use a [packed](crate::sets::Packing) buffer.
//!
//! A kernel computes the address that an element would have if the rows lay as far apart as on the
//! host. Its packed form then takes off one gap for each row before that address. The row is a
//! quotient, which need not be exact: no access comes near the middle of a gap.

mod ptx;

pub use ptx::packed_form;

use crate::sets::{Frame, span_len};

/// An access this many bytes from another's address shares that one's row.
const NEAR: i64 = 32;

/// A packed buffer, in bytes.
#[derive(Clone, Copy, PartialEq)]
pub struct Packed {
    pub address: *mut u8,
    pub period: usize,
    pub width: usize,
    pub rows: usize,
}

/// What a kernel's packed form is told of a view. An address is in the row
/// `((address >> shift) - base) * reciprocal >> 32`, in 32-bit arithmetic.
#[derive(Clone, Copy, Default)]
#[repr(C, align(16))]
pub struct Fold {
    base: u32,
    reciprocal: u32,
    shift: u32,
    /// Negative.
    gap: i32,
}

/// Whether a [`Fold`] finds the right row for all of the frame.
pub fn suits(frame: &Frame, word_size: usize) -> bool {
    let Some(packing) = frame.packing else { return true };
    let [gap, period, len] =
        [packing.gap(), packing.period, span_len(&frame.span) + packing.period]
            .map(|words| words as u128 * word_size as u128);
    // Half of the gap is there for errors: `NEAR`, an eighth from the shift, and one from the reciprocal.
    (4 * NEAR as u128..1 << 31).contains(&gap) && len.saturating_mul(period) <= (gap * gap) << 26
}

impl Packed {
    /// `None` if the frame of the buffer at `address` is not packed.
    pub fn new(address: *mut u8, frame: &Frame, word_size: usize) -> Option<Self> {
        let packing = frame.packing?;
        let [period, width] =
            [packing.period, packing.width].map(|words| words as usize * word_size);
        Some(Packed { address, period, width, rows: (frame.len() / packing.width) as usize })
    }

    pub fn fold(self) -> Fold {
        let gap = self.period - self.width;
        let shift = (gap / 8).ilog2();
        Fold {
            base: (self.address.addr().wrapping_sub(gap / 2) >> shift) as u32,
            reciprocal: (((1 << (32 + shift)) + self.period as u64 / 2) / self.period as u64)
                as u32,
            shift,
            gap: -(gap as i32),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sets::Packing;

    #[test]
    fn a_fold_finds_the_row_of_any_frame_that_suits() {
        let mut rng = fastrand::Rng::with_seed(7);
        let mut suited = 0;
        for _ in 0..50_000 {
            let mut size = |bits: i64| 1 + (rng.i64(0..1 << bits) >> rng.i64(0..bits));
            let (width, gap, rows) = (size(30), size(32), size(26));
            let period = width + gap;
            let frame = Frame {
                span: 0..(rows - 1) * period + width,
                packing: Some(Packing { period, width }),
            };
            if !suits(&frame, 1) {
                continue;
            }
            let address = rng.i64(1 << 40..1 << 47);
            let packed = Packed::new(std::ptr::without_provenance_mut(address as usize), &frame, 1);
            let Fold { base, reciprocal, shift, .. } = packed.unwrap().fold();
            for row in [0, rng.i64(0..rows), rows - 1] {
                for column in [-NEAR, width - 1 + NEAR] {
                    let scaled =
                        (((address + row * period + column) >> shift) as u32).wrapping_sub(base);
                    assert_eq!(
                        (u64::from(scaled) * u64::from(reciprocal)) >> 32,
                        row as u64,
                        "{frame:?}"
                    );
                }
            }
            suited += 1;
        }
        assert!(suited > 10_000);
    }
}
