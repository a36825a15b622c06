//! What a loop's tuning clauses ask for. No value of theirs can make a result wrong.

/// A tuning clause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names are the clauses'")]
pub enum Clause {
    Gang,
    Worker,
    Vector,
    NumGangs,
    NumWorkers,
    VectorLength,
    Tile,
}

/// One clause, or one size of a `tile`.
#[derive(Clone, Copy, Debug)]
pub struct Hint {
    /// Which clause.
    pub clause: Clause,
    /// The collapsed loop that it is about. The one after the last is the loop that teams share.
    pub level: usize,
    /// Its number, or 0 to leave that to the runtime.
    pub size: u32,
}

/// Evaluates the number in a clause, which must change nothing: the plain loop does not evaluate it.
pub fn size(number: impl Fn() -> i128) -> u32 {
    number().clamp(0, u32::MAX.into()) as u32
}

/// The hints of one launch.
#[derive(Clone, Copy, Default)]
pub(crate) struct Hints<'a>(pub &'a [Hint]);

impl Hints<'_> {
    /// The number of the clause at `level`, if that loop has the clause. It may be 0.
    pub fn at(self, clause: Clause, level: usize) -> Option<u32> {
        self.0
            .iter()
            .find(|hint| hint.clause == clause && hint.level == level)
            .map(|hint| hint.size)
    }

    /// The innermost number that the clause has on any of the first `levels` loops.
    pub fn size(self, clause: Clause, levels: usize) -> Option<u32> {
        (0..levels).rev().find_map(|level| self.at(clause, level).filter(|&size| size > 0))
    }
}
