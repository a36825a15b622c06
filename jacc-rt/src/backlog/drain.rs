//! Runs the waiting loops by the optimiser's schedule, and leaves those that are to stay.

use super::homes::Homes;
use super::schedules::Scheduled;
use super::{Held, Loops, Tag, Waiting};
use crate::adapt::Placement;
use crate::backend::{DeviceError, Job, Outcome};
use crate::engine::{Engine, Meter};
use crate::erased::{AnyKernel, Results};
use crate::optimise::{Fate, Schedule, Single, Step};
use crate::recycled::List;
use crate::report::{Note, Rule};
use crate::runtime::{Runtime, runtime};

/// So many launches in a row may be worth replaying.
const SERIES: usize = 3;

pub enum Failure {
    Driver(String),
    /// Under `JACC_STRICT`, a loop has had to run on the CPU. All have run.
    Strict(String),
}

/// The results of the last loop, if they are read.
pub type Drained = Result<Option<Results>, Failure>;

#[track_caller]
pub fn raise(drained: Drained) -> Option<Results> {
    match drained {
        Ok(results) => results,
        Err(Failure::Driver(fault)) => panic!("jacc: {fault}"),
        Err(Failure::Strict(message)) => panic!("{message}"),
    }
}

/// A schedule that is being carried out.
pub struct Drain<'a> {
    pub runtime: &'static Runtime,
    pub waiting: &'a [Waiting],
    /// By number.
    pub arrays: &'a [&'a Held],
    pub homes: &'a mut Homes,
    pub results: Option<Results>,
    /// The loops that have run without storing anything.
    pub spare: List<usize>,
    pub complaint: Option<String>,
}

impl Loops {
    /// Runs the first `due` loops. `fate` is for the arrays that are about to be used or let go.
    pub(super) fn drain(&mut self, due: usize, fate: impl Fn(&Tag) -> Option<Fate>) -> Drained {
        let (runtime, waiting) = (runtime(), std::mem::take(&mut self.waiting));
        (self.spares, self.has_timed) = (0, false);
        self.steps.clear();
        let Scheduled { schedule, arrays, is_known, may_improve } =
            self.schedules.find(&waiting, due, fate, runtime.setting);
        let (homes, spare) = (&mut self.homes, schedule.spare[..].into());
        let mut drain = Drain {
            runtime,
            waiting: &waiting,
            arrays: &arrays,
            homes,
            results: None,
            spare,
            complaint: None,
        };
        drain.take_note(&schedule);
        drain.carry_out(&schedule).map_err(Failure::Driver)?;
        let on_devices = schedule.steps.iter().filter(|it| drain.is_on_devices(it));
        let may_gain_later = is_known && (may_improve || on_devices.count() >= SERIES);
        let first = waiting.iter().find(|it| !it.traits.is_spare);
        self.is_patient =
            first.is_none_or(|it| it.site.patience.record(may_gain_later || schedule.gains()));
        let Drain { results, spare, complaint, .. } = drain;
        self.waiting.reserve(waiting.len());
        for (number, mut it) in waiting.into_iter().enumerate() {
            if number >= due {
                self.append(it);
            } else if spare.contains(&number) {
                (it.traits.is_spare, it.decision.class) = (true, None);
                it.decision.choice.is_timed = false;
                self.waiting.push(it);
                self.spares += 1;
            }
        }
        complaint.map_or(Ok(results), |message| Err(Failure::Strict(message)))
    }
}

impl<'a> Drain<'a> {
    fn carry_out(&mut self, schedule: &Schedule) -> Result<(), String> {
        let Some(mut session) = self.runtime.session() else {
            schedule.steps.iter().for_each(|step| self.on_cpu(step));
            return Ok(());
        };
        session.latest_loop =
            schedule.steps.first().map_or(session.latest_loop, |it| self.first(it).site.location);
        let mut done = 0;
        let attempt = session.attempt(|engine| {
            engine.begin_series();
            for step in &schedule.steps {
                self.with_engine(engine, step)?;
                done += 1;
            }
            engine.end_series()
        });
        if let Some(engine) = session.books().filter(|_| attempt.is_err()) {
            let ran: Vec<_> =
                schedule.steps[..done].iter().flat_map(Step::members).map(|it| it.number).collect();
            let is_lost = |number: &usize| !ran.contains(number) || self.spare.contains(number);
            let lost =
                (0..self.waiting.len()).filter(is_lost).flat_map(|it| self.waiting[it].arrays());
            lost.filter(|it| it.written).for_each(|it| engine.lose(it.tag.id));
        }
        let is_replayed = attempt?.expect("a loop that lacks room runs on the CPU");
        let on_devices = schedule.steps.iter().filter(|it| is_replayed && self.is_on_devices(it));
        on_devices
            .flat_map(Step::members)
            .for_each(|it| self.note(it.number, Note::Fired(Rule::Replayed)));
        Ok(())
    }

    fn with_engine(&mut self, engine: &mut Engine, step: &Step) -> Result<(), DeviceError> {
        let members = step.members().iter().map(|it| &self.waiting[it.number]);
        let is_timed = members.clone().any(|it| it.decision.choice.is_timed);
        engine.meter = Meter { kernels: is_timed.then_some(0.0), ..Meter::default() };
        match self.first(step).traits.placement {
            Placement::Cpu => {
                self.runtime.counters.cpu_launches.add(1);
                self.beside_devices(engine, step)?;
            }
            Placement::Devices(devices) => self.on_devices(engine, step, devices)?,
        }
        let share = std::mem::take(&mut engine.meter).shared_by(step.members().len());
        members.for_each(|it| self.runtime.learn(it.site, it.decision, share));
        Ok(())
    }

    fn take_note(&self, schedule: &Schedule) {
        schedule.notes.iter().for_each(|&(number, note)| self.note(number, note));
        let dead = schedule.dead.iter().filter(|&&it| !self.waiting[it].traits.is_spare);
        dead.for_each(|&number| self.note(number, Note::Fired(Rule::Dead)));
    }

    /// Keeps a job's results, if they are for the host.
    pub fn has_run(&mut self, job: &Job, outcome: Outcome, results: &Results) {
        assert!(outcome.is_ok(), "a loop that waits cannot panic");
        if job.is_for_host() {
            self.results = Some(*results);
        }
    }

    pub fn note(&self, number: usize, note: Note) {
        self.runtime.counters.note(self.waiting[number].site.location, note);
    }

    pub fn first(&self, step: &Step) -> &'a Waiting {
        &self.waiting[step.members()[0].number]
    }

    fn is_on_devices(&self, step: &Step) -> bool {
        self.first(step).traits.placement != Placement::Cpu
    }

    pub fn kernels(&self, members: &[Single]) -> List<&'a dyn AnyKernel> {
        members.iter().map(|it| &*self.waiting[it.number].kernel).collect()
    }
}
