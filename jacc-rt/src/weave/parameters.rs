//! The first argument of a woven kernel: facts of the task, and then what it reads of each member's.

use std::ops::Range;

use super::affine::AXES;
use super::body::{Body, Step};
use super::value::Root;
use super::{Bytes, Refusal};
use crate::ptx::MAX_PARAMETER_BYTES;

/// That of the argument. A member's bytes keep theirs up to this.
pub const ALIGN: usize = 16;

/// A number in 8 bytes.
#[derive(Clone, Copy)]
pub enum Fact {
    /// The task's box along an axis.
    Start(usize),
    End(usize),
    /// Where the first thread's lanes start, at or before the box.
    FirstColumn,
    /// How many a stencil's threads march over.
    Rows,
    /// That of a view.
    Origin(usize),
}

impl Fact {
    pub fn offset(self) -> usize {
        8 * match self {
            Fact::Start(axis) => axis,
            Fact::End(axis) => AXES + axis,
            Fact::FirstColumn => 2 * AXES,
            Fact::Rows => 2 * AXES + 1,
            Fact::Origin(view) => 2 * AXES + 2 + view,
        }
    }
}

pub struct Layout {
    views: usize,
    /// By member, the bytes that are passed, and where they start.
    parts: Vec<(Range<usize>, usize)>,
    /// The same for the last member's seed, which is as aligned as its partial results.
    seed: (Range<usize>, usize),
    pub size: usize,
}

impl Layout {
    /// `ending` belongs to the last of `bodies`, whose seed is then passed too.
    pub fn new(views: usize, bodies: &[Body], ending: Option<&Body>) -> Result<Self, Refusal> {
        let (mut parts, mut size) = (Vec::new(), Fact::Origin(views).offset());
        for body in bodies {
            let (code, ending) = (body.form.code, ending.filter(|it| it.member == body.member));
            let read = |step: &Step| match step {
                Step::Parameter(.., bytes) => Some(bytes.clone()),
                Step::Set(_, Root::Parameters, _) => Some(0..code.parameter_size),
                _ => None,
            };
            let steps = body.steps.iter().chain(ending.iter().flat_map(|it| &it.steps));
            let hull = steps.filter_map(read);
            let hull =
                hull.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or_default();
            let start = size + hull.start.wrapping_sub(size) % ALIGN;
            size = start + hull.len();
            parts.push((hull, start));
        }
        let carried = bodies
            .iter()
            .chain(ending)
            .flat_map(Body::accesses)
            .filter(|it| it.root == Root::Carried);
        let seed_size = carried.filter_map(|it| Some(it.offset?.constant + it.bytes())).max();
        let first = ending.map_or(0, |it| it.form.code.seed_offset);
        let seed = (first..first + seed_size.unwrap_or(0) as usize, size.next_multiple_of(ALIGN));
        let size = (seed.1 + seed.0.len()).next_multiple_of(ALIGN);
        // Two pointers follow it.
        (size + 16 <= MAX_PARAMETER_BYTES)
            .then_some(Layout { views, parts, seed, size })
            .ok_or("the loops capture too much for one kernel")
    }

    /// Where a byte of a member's is.
    pub fn offset(&self, member: usize, own: i64) -> i64 {
        let (hull, start) = &self.parts[member];
        own - hull.start as i64 + *start as i64
    }

    /// Where a byte of the seed is.
    pub fn seed_offset(&self, own: i64) -> i64 {
        own + self.seed.1 as i64
    }

    pub fn fill(
        &self,
        facts: impl Iterator<Item = (Fact, i64)>,
        origins: &[i64],
        members: &[Bytes],
    ) -> Bytes {
        let mut bytes = Bytes::default();
        bytes.resize(self.size, 0);
        let origins = (0..self.views).map(|view| (Fact::Origin(view), origins[view]));
        for (fact, value) in facts.chain(origins) {
            bytes[fact.offset()..][..8].copy_from_slice(&value.to_le_bytes());
        }
        for ((hull, start), own) in
            self.parts.iter().zip(members).chain([&self.seed].into_iter().zip(members.last()))
        {
            bytes[*start..][..hull.len()].copy_from_slice(&own[hull.clone()]);
        }
        bytes
    }
}
