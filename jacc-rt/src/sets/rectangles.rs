//! Joins the pieces of a rectangle, so that it takes one copy.
//!
//! Set operations cut rows where a pattern starts or ends, which need not be where a row does.

use super::{Frame, IndexSet, Step, Strided};

/// The set as few disjoint boxes.
pub fn fewest_boxes(set: &IndexSet) -> Vec<Strided> {
    let boxes = stacked(set.boxes());
    let period = boxes.iter().flat_map(|part| &part.steps).map(|step| step.stride).max();
    let joined = period.filter(|_| boxes.len() > 1).and_then(|period| join(set, &boxes, period));
    joined.filter(|joined| joined.len() < boxes.len()).unwrap_or(boxes)
}

/// Makes one box of each series of alike and evenly spaced ones.
fn stacked(boxes: Vec<Strided>) -> Vec<Strided> {
    let mut series: Vec<(Strided, Step)> = Vec::new();
    for part in boxes {
        match series.last_mut() {
            Some((first, repeats))
                if (first.width, &first.steps) == (part.width, &part.steps)
                    && part.start > first.start
                    && (repeats.count == 1
                        || part.start == first.start + repeats.stride * repeats.count) =>
            {
                *repeats = Step {
                    stride: (part.start - first.start) / repeats.count,
                    count: repeats.count + 1,
                };
            }
            _ => series.push((part, Step { stride: 0, count: 1 })),
        }
    }
    series.into_iter().map(|(first, repeats)| repeated(first, repeats)).collect()
}

fn repeated(mut part: Strided, repeats: Step) -> Strided {
    part.steps.extend((repeats.count > 1).then_some(repeats));
    part
}

/// `None` unless each of the set's boxes is the same in each row of this period that it is in.
fn join(set: &IndexSet, boxes: &[Strided], period: i64) -> Option<Vec<Strided>> {
    let origin = Frame::with_period(set, period)?.span.start;
    let mut edges = Vec::new();
    for Strided { start, width, steps } in boxes {
        let (across, within): (Vec<&Step>, _) =
            steps.iter().partition(|step| step.stride == period);
        let reach = width + within.iter().map(|step| step.stride * (step.count - 1)).sum::<i64>();
        if (start - origin) % period + reach > period || across.len() > 1 {
            return None;
        }
        let row = (start - origin) / period;
        edges.extend([row, row + across.first().map_or(1, |step| step.count)]);
    }
    edges.sort();
    edges.dedup();
    // The boxes that have not ended yet, as they lie in row 0, each with its first row.
    let (mut open, mut joined) = (Vec::<(Strided, i64)>::new(), Vec::new());
    for row in edges {
        let parts =
            fewest_boxes(&set.clipped(&(origin + row * period..origin + (row + 1) * period)));
        let mut new: Vec<_> = parts
            .into_iter()
            .map(|part| Strided { start: part.start - row * period, ..part })
            .collect();
        for (part, first) in open.extract_if(.., |(part, _)| !new.contains(part)) {
            let part = Strided { start: part.start + first * period, ..part };
            joined.push(repeated(part, Step { stride: period, count: row - first }));
        }
        new.retain(|part| open.iter().all(|(known, _)| known != part));
        open.extend(new.into_iter().map(|part| (part, row)));
    }
    Some(joined)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sets::Span;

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
    fn a_block_from_overlapping_ones_is_one_box() {
        let block = |start| {
            IndexSet::lattice(
                start,
                [(1, 8), (10, 4), (100, 30)].map(|(stride, count)| Step { stride, count }).into(),
            )
        };
        let set = [111, 112, 121, 122]
            .map(block)
            .iter()
            .fold(IndexSet::default(), |all, it| all.union(it));
        assert_eq!(fewest_boxes(&set.clipped(&(500..2000))).len(), 1);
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
            let mut step = |most| Step { stride: rng.i64(1..most), count: rng.i64(1..6) };
            let lattice = IndexSet::lattice(0, vec![step(3), step(20), step(300)]);
            let set = a.union(&b).difference(&c);
            let set = if rng.bool() { set } else { lattice.difference(&set) };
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
