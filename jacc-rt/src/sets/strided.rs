//! One strided box: the unit that a copy moves.

use crate::recycled::List;

/// `count` repeats, `stride` apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Step {
    pub stride: i64,
    pub count: i64,
}

/// A run of `width` indices from `start`, repeated by each of `steps`. No two repeats overlap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Strided {
    pub start: i64,
    pub width: i64,
    pub steps: Vec<Step>,
}

/// A box with one stride, which a device copies in one call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rows {
    pub start: usize,
    pub width: usize,
    pub pitch: usize,
    pub count: usize,
}

impl Strided {
    /// How many indices the box holds.
    pub fn count(&self) -> i64 {
        self.width * self.steps.iter().map(|step| step.count).product::<i64>()
    }

    /// The box as the fewest `Rows` of a first slice, and that slice's repeats. It has several only
    /// if the slice has several rows.
    pub fn sliced(&self) -> (impl Iterator<Item = Rows> + use<>, Step) {
        let mut steps = List::from(&self.steps[..]);
        steps.sort_unstable();
        let slices = if steps.len() > 1 { steps.pop() } else { None };
        (self.rows_of(steps), slices.unwrap_or(Step { stride: 0, count: 1 }))
    }

    /// The box as the fewest `Rows`.
    pub fn rows(&self) -> impl Iterator<Item = Rows> + use<> {
        self.rows_of(self.steps[..].into())
    }

    fn rows_of(&self, mut steps: List<Step>) -> impl Iterator<Item = Rows> + use<> {
        steps.sort_unstable_by_key(|step| (step.count, step.stride));
        let longest = steps.pop().unwrap_or(Step { stride: self.width, count: 1 });
        let (start, width) = (self.start, self.width);
        let repeats: i64 = steps.iter().map(|step| step.count).product();
        (0..repeats).map(move |mut repeat| {
            let mut start = start;
            for step in &steps {
                start += repeat % step.count * step.stride;
                repeat /= step.count;
            }
            Rows {
                start: start as usize,
                width: width as usize,
                pitch: longest.stride as usize,
                count: longest.count as usize,
            }
        })
    }
}

impl Rows {
    /// Each row by itself.
    pub fn singly(self) -> impl Iterator<Item = Rows> {
        (0..self.count).map(move |row| Rows {
            start: self.start + row * self.pitch,
            pitch: self.width,
            count: 1,
            ..self
        })
    }
}
