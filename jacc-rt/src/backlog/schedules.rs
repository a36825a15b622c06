//! Shows waiting loops to the optimiser, and remembers its answers.

use std::sync::Arc;

use foldhash::HashMap;

use super::{Held, Tag, Waiting};
use crate::analysis::Summary;
use crate::engine::ArrayId;
use crate::optimise::{self, Allowance, Array, Fate, Loop, Program, Schedule, Setting, Traits};
use crate::recycled::List;

/// More than a program with a fixed time step has, and a bound for one that never repeats.
const REMEMBERED: usize = 256;

#[derive(Default)]
pub struct Schedules {
    known: HashMap<Signature, Known>,
    allowance: Allowance,
    /// Room for those of the arrays, while they are being found.
    numbers: HashMap<ArrayId, u32>,
}

struct Known {
    schedule: Arc<Schedule>,
    /// They run as written until they have run for long enough.
    is_optimised: bool,
    /// They keep their addresses from being reused.
    _summaries: Vec<Arc<Summary>>,
}

/// All that a schedule depends on.
#[derive(PartialEq, Eq, Hash)]
struct Signature {
    /// Each one's summary by address, and its kernel's key.
    loops: List<(usize, u64, Traits)>,
    /// The numbers of all their arrays, one loop after another.
    operands: List<Option<u32>>,
    arrays: List<Array>,
    due: usize,
}

pub struct Scheduled<'a> {
    pub schedule: Arc<Schedule>,
    /// By number.
    pub arrays: List<&'a Held>,
    /// Whether these loops have come before.
    pub is_known: bool,
    /// Whether they have yet to be optimised, and that may well gain something.
    pub may_improve: bool,
}

impl Schedules {
    pub fn find<'a>(
        &mut self,
        waiting: &'a [Waiting],
        due: usize,
        fate: impl Fn(&Tag) -> Option<Fate>,
        setting: Setting,
    ) -> Scheduled<'a> {
        let (mut arrays, numbers) = (List::default(), &mut self.numbers);
        numbers.clear();
        let mut number = |held: &'a Held| {
            *numbers.entry(held.tag.id).or_insert_with(|| {
                arrays.push(held);
                arrays.len() as u32 - 1
            })
        };
        let operands = waiting
            .iter()
            .flat_map(|it| &it.operands)
            .map(|it| it.as_ref().map(&mut number))
            .collect();
        let array = |Held { tag, host, has_gaps, element, .. }: &Held| Array {
            words: host.words,
            word_size: host.word_size,
            element: *element,
            is_fixed: *has_gaps || tag.is_visited(),
            fate: fate(tag).unwrap_or(tag.scratch().map_or(Fate::Unknown, |_| Fate::Scratch)),
        };
        let identity = |it: &Waiting| (Arc::as_ptr(&it.summary).addr(), it.kernel.key(), it.traits);
        let signature = Signature {
            loops: waiting.iter().map(identity).collect(),
            operands,
            arrays: arrays.iter().copied().map(array).collect(),
            due,
        };
        let known = self.known.get(&signature);
        let is_known = known.is_some();
        if let Some(Known { schedule, is_optimised: true, .. }) = known {
            let schedule = schedule.clone();
            return Scheduled { schedule, arrays, is_known: true, may_improve: false };
        }
        let mut operands = signature.operands.iter().map(|number| number.map(|it| it as usize));
        let shown = |it: &'a Waiting| Loop {
            summary: &it.summary,
            arrays: operands.by_ref().take(it.operands.len()).collect(),
            traits: it.traits,
            key: it.kernel.key(),
            instructions: it.instructions,
        };
        let loops = waiting.iter().map(shown).collect();
        let program = Program { arrays: signature.arrays.clone(), loops, due, setting };
        let is_optimised = self.allowance.grants(&program);
        let may_improve = !is_optimised && optimise::is_promising(&program);
        let schedule = match known {
            Some(known) if !is_optimised => known.schedule.clone(),
            _ => {
                let make = if is_optimised { optimise::optimise } else { optimise::as_written };
                self.remember(signature, waiting, make(&program), is_optimised)
            }
        };
        Scheduled { schedule, arrays, is_known, may_improve }
    }

    fn remember(
        &mut self,
        signature: Signature,
        waiting: &[Waiting],
        schedule: Schedule,
        is_optimised: bool,
    ) -> Arc<Schedule> {
        if self.known.len() == REMEMBERED {
            self.known.clear();
        }
        let (schedule, _summaries) =
            (Arc::new(schedule), waiting.iter().map(|it| it.summary.clone()).collect());
        self.known
            .insert(signature, Known { schedule: schedule.clone(), is_optimised, _summaries });
        schedule
    }
}
