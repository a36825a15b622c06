//! Which indices a buffer has room for, and where in it they lie.

use super::{IndexSet, Rows, Span, Step, span_len};

/// The indices in `span`, or with a packing only the first few of each row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    /// With a packing, it starts with a row, and may reach past the array's ends.
    pub span: Span,
    pub packing: Option<Packing>,
}

/// Rows that are `period` apart in the array, and `width` apart in the buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Packing {
    pub period: i64,
    pub width: i64,
}

impl Packing {
    /// What is left out of each row.
    pub fn gap(self) -> i64 {
        self.period - self.width
    }
}

impl From<Span> for Frame {
    fn from(span: Span) -> Self {
        Frame { span, packing: None }
    }
}

impl Frame {
    /// The smallest packed frame that holds `set`, if it has a period.
    pub fn packed_around(set: &IndexSet) -> Option<Self> {
        let mut periods: Vec<_> =
            set.boxes().into_iter().flat_map(|part| part.steps).map(|step| step.stride).collect();
        // Two runs, such as a share and the halo that wraps around, are two rows.
        if let [(first, _), (second, _)] = &set.spans().take(3).collect::<Vec<_>>()[..] {
            periods.push(second.start - first.start);
        }
        periods.sort();
        periods.dedup();
        let frames = periods.into_iter().filter_map(|period| Self::with_period(set, period));
        frames.min_by_key(Frame::len)
    }

    /// The smallest frame that holds `set` in rows of this period, unless those have no gap.
    pub fn with_period(set: &IndexSet, period: i64) -> Option<Self> {
        let mut columns = IndexSet::default();
        for part in set.boxes() {
            let reach = part.steps.iter().map(|step| step.stride % period * (step.count - 1));
            let start = part.start.rem_euclid(period);
            let end = start + period.min(part.width + reach.sum::<i64>());
            columns =
                columns.union(&(start..end.min(period)).into()).union(&(0..end - period).into());
        }
        let runs: Vec<Span> = columns.spans().map(|(span, _)| span).collect();
        let before = |run: usize| match run {
            0 => runs[runs.len() - 1].end - period,
            _ => runs[run - 1].end,
        };
        let gaps =
            runs.iter().enumerate().map(|(run, span)| (span.start - before(run), span.start));
        let (gap, first_column) = gaps.max().filter(|&(gap, _)| gap > 0)?;
        let row_of = |index: i64| index - (index - first_column).rem_euclid(period);
        let (hull, width) = (set.hull(), period - gap);
        Some(Frame {
            span: row_of(hull.start)..row_of(hull.end - 1) + width,
            packing: Some(Packing { period, width }),
        })
    }

    /// How many indices it has room for.
    pub fn len(&self) -> i64 {
        self.position(self.span.end)
    }

    pub fn members(&self) -> IndexSet {
        let Some(Packing { period, width }) = self.packing else { return self.span.clone().into() };
        let rows = Step { stride: period, count: span_len(&self.span) / period + 1 };
        IndexSet::lattice(self.span.start, vec![Step { stride: 1, count: width }, rows])
    }

    /// The part of `set` that it has room for.
    pub fn share_of(&self, set: &IndexSet) -> IndexSet {
        match self.packing {
            None => set.clipped(&self.span),
            Some(_) => set.intersection(&self.members()),
        }
    }

    /// How many members lie before the member `index`.
    fn position(&self, index: i64) -> i64 {
        let distance = index - self.span.start;
        distance - self.packing.map_or(0, |packing| distance / packing.period * packing.gap())
    }

    /// How far apart in the buffer any two members are that lie `stride` apart, unless that varies.
    pub fn distance(&self, stride: i64) -> Option<i64> {
        let Some(Packing { period, width }) = self.packing else { return Some(stride) };
        (stride % period == 0).then_some(stride / period * width)
    }

    /// Where in the buffer some rows of members lie, unless they are unevenly spaced there.
    pub fn locate(&self, rows: Rows) -> Option<Rows> {
        let at = |row: usize| self.position((rows.start + row * rows.pitch) as i64) as usize;
        let last = rows.count - 1;
        let pitch = if last == 0 { rows.width } else { at(1) - at(0) };
        // A step passes one of two numbers of gaps, so the sum shows whether all pass the same.
        (at(last) - at(0) == last * pitch).then_some(Rows { start: at(0), pitch, ..rows })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listed(set: &IndexSet) -> Vec<i64> {
        set.hull().filter(|&index| set.contains_all(&(index..index + 1))).collect()
    }

    #[test]
    fn columns_that_wrap_around_take_no_more_room_than_others() {
        let columns = |first, count| {
            IndexSet::lattice(
                first,
                vec![Step { stride: 1, count }, Step { stride: 100, count: 9 }],
            )
        };
        let frame = Frame::packed_around(&columns(0, 26).union(&columns(99, 1))).unwrap();
        assert_eq!(frame.packing, Some(Packing { period: 100, width: 27 }));
        assert_eq!(frame.span.start, -1);
    }

    #[test]
    fn a_frame_holds_its_set_and_locates_rows_by_their_rank() {
        let mut rng = fastrand::Rng::with_seed(6);
        let mut packed = 0;
        for _ in 0..3000 {
            let mut step = |most| Step { stride: rng.i64(1..most), count: rng.i64(1..6) };
            let steps = vec![step(3), step(12), step(90)];
            let set = IndexSet::lattice(rng.i64(0..50), steps);
            let Some(frame) = Frame::packed_around(&set) else { continue };
            let members = listed(&frame.members());
            assert_eq!(frame.len(), members.len() as i64);
            assert_eq!(listed(&frame.share_of(&set)), listed(&set));
            for rows in set.boxes().iter().flat_map(|part| part.rows()) {
                let Some(located) = frame.locate(rows) else { continue };
                for (row, place) in rows.singly().zip(located.singly()) {
                    let held = &members[place.start..][..place.width];
                    assert!(
                        held.iter().copied().eq(row.start as i64..(row.start + row.width) as i64)
                    );
                }
                packed += 1;
            }
        }
        assert!(packed > 1000);
    }
}
