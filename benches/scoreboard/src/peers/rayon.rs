//! The workloads' own versions for rayon, built as this program is.

use super::Entrant;
use crate::Result;
use crate::answer::Answer;
use crate::contender::Contender;
use crate::workload::{Problem, Workload};

pub struct Rayon;

impl Entrant for Rayon {
    fn description(&self) -> String {
        format!("{} threads", rayon::current_num_threads())
    }

    fn enter(&self, workload: &Workload, problem: &Problem) -> Result<Option<Box<dyn Contender>>> {
        let &Workload { rayon: advance, results, .. } = workload;
        Ok(Some(Box::new(Run { problem: problem.clone(), advance, results, scalar: 0.0 })))
    }
}

struct Run {
    problem: Problem,
    advance: fn(&mut Problem, usize) -> f64,
    results: &'static [usize],
    scalar: f64,
}

impl Contender for Run {
    fn launch(&mut self, steps: usize) {
        self.scalar = (self.advance)(&mut self.problem, steps);
    }

    fn answer(&mut self) -> Answer {
        let arrays = self.results.iter().map(|&position| self.problem.arrays[position].clone());
        Answer { arrays: arrays.collect(), scalar: self.scalar }
    }
}
