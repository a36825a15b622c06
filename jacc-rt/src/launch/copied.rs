//! Runs a loop whose threads work on [copies](crate::copies) of some arrays.

use std::cell::RefCell;

use super::{Attempt, Launch};
use crate::analysis::Verdict;
use crate::analysis::shape::Role;
use crate::backend::Job;
use crate::copies::{self, CopySet, Pass, Workers};
use crate::erased::Results;
use crate::hints::Hints;
use crate::site::Analysis;

impl Launch<'_> {
    #[track_caller]
    fn workers(&self) -> Workers {
        let threads = self
            .runtime
            .session()
            .and_then(|mut session| Some(session.books()?.devices().threads()));
        Workers::Devices(self.devices, threads.unwrap_or(1..=1))
    }

    #[inline(never)]
    #[track_caller]
    pub(super) unsafe fn with_copies(
        &self,
        analysis: &Analysis,
        job: Job,
        on_devices: bool,
    ) -> Attempt {
        let workers = if on_devices { self.workers() } else { Workers::Cpu };
        let (copies, groups) = copies::choose(self.operands, job.nest, job.open_ended, workers)
            .ok_or("it reduces into a view that has gaps")?;
        let mut job = Job { copies, ..job };
        job.offer(self.hints);
        if groups == 0 {
            // SAFETY: the caller vouches for the shape.
            return unsafe { self.start(analysis, &job, &[], on_devices) };
        }
        let mut sets = Vec::new();
        for (array, operand) in self.operands.iter().enumerate() {
            let Some(merger) = operand.merger else { continue };
            let set = CopySet::new(operand, merger, job.copies, groups);
            sets.push((array, set.ok_or("the copies of its arrays do not fit in memory")?));
        }
        let (mut operands, mut blocks) = (self.operands.to_vec(), vec![None; self.operands.len()]);
        for (array, set) in &sets {
            self.merge(set.fill(&self.operands[*array]), on_devices)?;
            operands[*array] = set.operand(&self.operands[*array]);
            blocks[*array] = Some(set.block_words() as i64);
        }
        let role = |array: usize| self.site.shape.arrays[array].role;
        let scanned = || sets.iter().filter(|(array, _)| role(*array) == Role::Scanned);
        let launch = Launch { operands: &operands, ..*self };
        // SAFETY: the caller vouches for the shape, and each thread has the copy that it needs.
        let start = |summing| unsafe {
            launch.start(analysis, &Job { summing, ..job }, &blocks, on_devices)
        };
        if scanned().next().is_some() {
            if let Err(panic) = start(true)? {
                return Ok(Err(panic));
            }
            // SAFETY: each set was made for its operand, and has been filled.
            scanned().for_each(|(array, set)| unsafe { set.carry(&self.operands[*array]) });
        }
        let outcome = start(false)?;
        for (array, set) in sets.iter().filter(|_| outcome.is_ok()) {
            for pass in set.finish(&self.operands[*array], role(*array)) {
                // The loop has run, so it is too late to give up.
                if self.merge(pass.clone(), on_devices).is_err() {
                    self.merge(pass, false).expect("the CPU takes any loop");
                }
            }
        }
        Ok(outcome)
    }

    #[track_caller]
    fn merge(&self, pass: Pass, on_devices: bool) -> Result<(), String> {
        for operand in pass.operands.iter().filter(|_| !on_devices) {
            operand.residency.inspect(|residency| residency.reclaim(operand.written));
        }
        let (mut attempt, results) = (Ok(()), &RefCell::new(Results::UNSET));
        pass.launch(|site, leaves, kernel| {
            let launch = Launch {
                site,
                operands: &pass.operands,
                kernel,
                hints: Hints(&[]),
                arranged: None,
                results,
                ..*self
            };
            let analysis = site.analyse(leaves, launch.operands, false);
            let nest = match &analysis.verdict {
                Verdict::Empty => return,
                Verdict::Parallel(nest) => nest,
                verdict => unreachable!("copies are apart and in bounds, yet {verdict:?}"),
            };
            // SAFETY: a pass comes with the shape of its kernel.
            attempt = unsafe { launch.attempt(&analysis, nest, on_devices) }.map(drop);
        });
        attempt
    }
}
