//! Finds the nests that make poor use of a CPU's caches if they run row by row.

use super::shape::Access;
use super::touch::Touch;

/// Cells this far apart are unlikely to share a cache line, or to be prefetched.
const FAR: i128 = 64;
/// Cells this near are likely to share one.
const NEAR: i128 = 4;

/// Why it pays to run the two innermost collapsed loops in tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reuse {
    /// An access walks down the columns of its array, so the next row uses the same cache lines.
    Lines,
    /// Each row reads the same part of an array, which a loop in the body walks through.
    Panels,
}

/// That of a nest of `depth` collapsed loops, which may be walked with its last two swapped.
pub(super) fn reuse(uses: &[(&Access, Touch)], depth: usize, is_crosswise: bool) -> Option<Reuse> {
    let of = |(_, touch): &(&Access, Touch)| {
        let (form, _) = touch.known()?;
        let (&[.., outer, inner], deeper) = form.slopes.split_at(depth) else { return None };
        let (outer, inner) = if is_crosswise { (inner, outer) } else { (outer, inner) };
        match (outer.abs(), inner.abs()) {
            (0, 1..) if deeper.iter().any(|it| it.abs() >= FAR) => Some(Reuse::Panels),
            (1..=NEAR, FAR..) => Some(Reuse::Lines),
            _ => None,
        }
    };
    uses.iter().filter_map(of).max()
}
