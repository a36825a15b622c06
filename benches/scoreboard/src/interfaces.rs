//! Times each way to write a loop against the plain one: indices into `Array`s.

use crate::answer::{Answer, Tolerance};
use crate::contender::Contender;
use crate::forms::{DOTS, Form, SHARED, SLICES, STENCILS, WIDTH};
use crate::options::Options;
use crate::row::{Samples, Times};
use crate::section::{Group, Message, Section};
use crate::timing::{BASELINE, Pace, Rival, Verdict, race};
use crate::{Result, race as forms_race};

/// For each class.
const ROWS: [usize; 3] = [13, 211, 8_001];

/// Each row's name, its form, and the plain form.
fn pairs() -> impl Iterator<Item = (String, &'static Form, &'static Form)> {
    let stencils =
        [&SLICES].into_iter().chain(&STENCILS[1..]).map(|form| ("stencil", form, &STENCILS[0]));
    let dots = DOTS[1..].iter().map(|form| ("sum", form, &DOTS[0]));
    let shared = SHARED.iter().map(|[plain, form]| ("shared", form, plain));
    stencils
        .chain(dots)
        .chain(shared)
        .map(|(work, form, plain)| (format!("{work}: {}", form.name), form, plain))
}

pub fn names() -> Vec<String> {
    pairs().map(|(name, ..)| name).collect()
}

pub fn measure(section: Section, options: &Options) -> Result {
    let baseline = "jacc with indices into `Array`s or, for `shared`, the loop with no attribute";
    Message::start([(BASELINE.into(), baseline.into())]);
    for (name, form, plain) in pairs().filter(|(name, ..)| options.chooses(Group::Interfaces, name))
    {
        for class in options.classes(section) {
            let rows = ROWS[class as usize];
            let times = race_both_ways(form, plain, rows, Pace::new(section, options));
            Message::result(&name, class, &[rows, WIDTH], None, times);
        }
    }
    Ok(())
}

/// Where an array lies in memory changes a loop's speed, so the two take turns to allocate first.
/// A sample is the geometric mean of one from each race.
fn race_both_ways(form: &Form, plain: &Form, rows: usize, pace: Pace) -> Verdict {
    let race = |first: &Form, second: &Form| {
        let [mut first, second] = [first, second].map(|form| Spelling((form.with_rows)(rows)));
        race(&mut first, &mut [Rival::baseline(Box::new(second), Tolerance::for_sum(1e-11))], pace)
    };
    let (there, back) = (race(form, plain)?, race(plain, form)?);
    let mean = |a: &Samples, b: &Samples| {
        Samples(a.0.iter().zip(&b.0).map(|(a, b)| (a * b).sqrt()).collect())
    };
    Ok(Times {
        steps: there.steps,
        jacc: mean(&there.jacc, &back.peers[0].1),
        peers: vec![(BASELINE.into(), mean(&there.peers[0].1, &back.jacc))],
    })
}

struct Spelling(Box<dyn forms_race::Contender>);

impl Contender for Spelling {
    fn launch(&mut self, steps: usize) {
        (0..steps).for_each(|_| self.0.step());
    }

    fn wait(&mut self) {
        self.0.wait();
    }

    fn answer(&mut self) -> Answer {
        let forms_race::Answer { elements, sum } = self.0.answer();
        Answer { arrays: vec![elements.into()], scalar: sum }
    }
}
