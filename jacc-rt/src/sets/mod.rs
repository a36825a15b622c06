//! Sets of array indices, whose size in memory does not grow with the arrays.

mod frame;
mod index_set;
mod rectangles;
mod strided;

pub use frame::{Frame, Packing};
pub use index_set::IndexSet;
pub use rectangles::fewest_boxes;
pub use strided::{Rows, Step, Strided};

/// A run of consecutive indices.
pub type Span = std::ops::Range<i64>;

/// How many indices a span holds.
pub fn span_len(span: &Span) -> i64 {
    (span.end - span.start).max(0)
}

/// The indices in both spans. It may be empty.
pub fn overlap(a: &Span, b: &Span) -> Span {
    a.start.max(b.start)..a.end.min(b.end)
}

/// The shortest span that holds both spans.
pub fn hull(a: &Span, b: &Span) -> Span {
    a.start.min(b.start)..a.end.max(b.end)
}

/// The greatest common divisor of two numbers that are not negative.
pub fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a } else { gcd(b, a % b) }
}
