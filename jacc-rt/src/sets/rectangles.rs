//! Joins the pieces of a rectangle, so that it takes one copy.
//!
//! Set operations cut rows where a pattern starts or ends, which need not be where a row does.

use std::collections::BTreeMap;

use super::{Frame, IndexSet, Span, Step, Strided};

/// The set as few disjoint boxes.
pub fn fewest_boxes(set: &IndexSet) -> Vec<Strided> {
    let boxes = set.boxes();
    let joined = (boxes.len() > 1).then(|| Frame::packed_around(set)).flatten();
    let joined = joined.and_then(|frame| join(&boxes, frame.span.start, frame.packing?.period));
    joined.filter(|joined| joined.len() < boxes.len()).unwrap_or(boxes)
}

/// `None` unless each box is a rectangle in rows of this period, of which one starts at `origin`.
fn join(boxes: &[Strided], origin: i64, period: i64) -> Option<Vec<Strided>> {
    let rectangle = |Strided { start, width, steps }: &Strided| {
        let (row, column) = ((start - origin) / period, (start - origin) % period);
        let rows = match steps[..] {
            [] => 1,
            [Step { stride, count }] if stride == period => count,
            _ => return None,
        };
        Some((row..row + rows, column..column + width))
    };
    let rectangles: Vec<(Span, Span)> = boxes.iter().map(rectangle).collect::<Option<_>>()?;
    let mut edges: Vec<_> =
        rectangles.iter().flat_map(|(rows, _)| [rows.start, rows.end]).collect();
    edges.sort();
    edges.dedup();
    // By its columns, the first row of each rectangle that has not ended yet.
    let (mut open, mut joined) = (BTreeMap::new(), Vec::new());
    for row in edges {
        let here = rectangles.iter().filter(|(rows, _)| rows.contains(&row));
        let columns =
            here.fold(IndexSet::default(), |all, (_, columns)| all.union(&columns.clone().into()));
        let runs = columns.spans().map(|(run, _)| (run.start, run.end));
        let continued = runs.map(|run| (run, open.remove(&run).unwrap_or(row))).collect();
        for ((left, right), first) in std::mem::replace(&mut open, continued) {
            let steps = Vec::from_iter(
                (row - first > 1).then_some(Step { stride: period, count: row - first }),
            );
            joined.push(Strided {
                start: origin + first * period + left,
                width: right - left,
                steps,
            });
        }
    }
    Some(joined)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rectangle(rows: Span, columns: Span) -> IndexSet {
        let step = |stride, span: &Span| Step { stride, count: span.end - span.start };
        IndexSet::lattice(rows.start * 50 + columns.start, vec![step(50, &rows), step(1, &columns)])
    }

    #[test]
    fn a_rectangle_from_pieces_is_one_box() {
        let pieces = [rectangle(3..40, 5..7), rectangle(3..20, 7..30), rectangle(20..40, 6..30)];
        let set = pieces.iter().fold(IndexSet::default(), |all, piece| all.union(piece));
        let whole = Strided { start: 155, width: 25, steps: vec![Step { stride: 50, count: 37 }] };
        assert_eq!(fewest_boxes(&set), [whole]);
    }

    #[test]
    fn the_boxes_are_the_set() {
        let mut rng = fastrand::Rng::with_seed(8);
        for _ in 0..2000 {
            let mut span = || {
                let start = rng.i64(0..30);
                start..start + rng.i64(1..20)
            };
            let [a, b, c] = [(); 3].map(|()| rectangle(span(), span()));
            let set = a.union(&b).difference(&c);
            let boxes = fewest_boxes(&set);
            assert_eq!(boxes.iter().map(Strided::count).sum::<i64>(), set.count());
            let left = boxes.into_iter().fold(set, |left, Strided { start, width, mut steps }| {
                steps.push(Step { stride: 1, count: width });
                left.difference(&IndexSet::lattice(start, steps))
            });
            assert!(left.is_empty());
        }
    }
}
