//! Launches and transfers, against CUDA's runtime.

use std::time::{Duration, Instant};

use jacc::acc;

use super::Probe;
use crate::answer::{Answer, Tolerance};
use crate::buffer::Buffer;
use crate::contender::{self, Contender, repeat};
use crate::peers::{Native, Peer, Run, Toolchain, extract_sources};
use crate::row::Work;
use crate::section::{Device, Group, Message};
use crate::timing::{BASELINE, Pace, Rival, race};
use crate::workload::{Class, Problem, Workload};
use crate::workloads::stream::COPY;
use crate::{Result, random};

const FIRST_LAUNCH: &str = "first launch";
pub const NAMES: [&str; 4] = [LAUNCH.name, ROUND_TRIP.name, BANDWIDTH.name, FIRST_LAUNCH];

/// So few launches fit in the driver's queue, and none waits for the device.
const BURST: usize = 256;

const LAUNCH: Workload = Workload {
    name: "host time of a launch",
    sizes: [&[100]; 4],
    arrays: |sizes| vec![random::vector(sizes[0]).into()],
    results: &[0],
    work: |problem| Work::bytes(2 * problem.sizes[0] * size_of::<f64>()),
    jacc: |problem| {
        let advance = |x: &mut acc::Array<f64>, steps| repeat(steps, || increment(x));
        contender::jacc(problem.arrays[0].to_array(), advance, |x| vec![Buffer::copy_of(x)])
    },
    source: "overheads",
    entry: "increment",
    ..BANDWIDTH
};

const ROUND_TRIP: Workload = Workload {
    name: "a Vec there and back",
    sizes: [&[16_384], &[1_000_003], &[1 << 25], &[1 << 25]],
    jacc: |problem| {
        let advance = |x: &mut Buffer, steps| repeat(steps, || increment(x.view_mut::<f64>()));
        contender::jacc(problem.arrays[0].clone(), advance, |x| vec![x.clone()])
    },
    ..LAUNCH
};

/// BabelStream's copy, against `cudaMemcpy` within the device.
const BANDWIDTH: Workload = Workload {
    name: "device bandwidth",
    group: Group::Overheads,
    source: "overheads",
    entry: "copy_within",
    ..COPY
};

#[acc::parallel(present(x))]
fn increment(x: &mut [f64]) {
    for i in 0..x.len() {
        x[i] += 1.0;
    }
}

pub fn measure(is_chosen: impl Fn(&str, Class) -> bool, pace: Pace) -> Result {
    let sources = extract_sources()?;
    let cuda = Native::build(Toolchain::Cuda, Device::Gpu, sources.path(), &[&LAUNCH])?;
    let cuda = cuda.map_err(|missing| missing.report(Peer::Cuda)).ok();
    let baseline =
        "a CUDA launch, `cudaMemcpy` of pageable and of device memory, and creating the context";
    Message::start([(BASELINE.into(), baseline.into())]);

    for (workload, class, Timed { jacc, baseline }) in ROWS {
        if !is_chosen(workload.name, class) {
            continue;
        }
        let problem = workload.problem(Device::Gpu, class);
        let run = cuda.as_ref().map(|cuda| cuda.load(workload, &problem)).transpose()?.flatten();
        let mut rival = run.map(|run| Rival::baseline(baseline(run, &problem), workload.tolerance));
        let times = race(&mut *jacc((workload.jacc)(&problem)), rival.as_mut_slice(), pace);
        Message::result(
            workload.name,
            class,
            problem.sizes,
            Some((workload.work)(&problem)),
            times,
        );
    }
    if is_chosen(FIRST_LAUNCH, Class::Small) {
        let context = Rival::baseline(Box::new(Probe::Context), Tolerance::SAME_BITS);
        let times = race(&mut Probe::FirstLoop, &mut [context], pace);
        Message::result(FIRST_LAUNCH, Class::Small, &[100], None, times);
    }
    Ok(())
}

const ROWS: [(&Workload, Class, Timed); 5] = [
    (&LAUNCH, Class::Small, Timed::ON_THE_HOST),
    (&ROUND_TRIP, Class::Small, Timed::WITH_TRANSFERS),
    (&ROUND_TRIP, Class::Medium, Timed::WITH_TRANSFERS),
    (&ROUND_TRIP, Class::Large, Timed::WITH_TRANSFERS),
    (&BANDWIDTH, Class::Large, Timed::AS_USUAL),
];

/// What the clock takes in, for each of the two.
struct Timed {
    jacc: fn(Box<dyn Contender>) -> Box<dyn Contender>,
    baseline: fn(Run, &Problem) -> Box<dyn Contender>,
}

impl Timed {
    const AS_USUAL: Self = Timed { jacc: |jacc| jacc, baseline: |run, _| Box::new(run) };
    const ON_THE_HOST: Self = Timed {
        jacc: |jacc| Box::new(HostTime(jacc)),
        baseline: |run, _| Box::new(HostTime(Box::new(run))),
    };
    const WITH_TRANSFERS: Self = Timed {
        baseline: |run, problem| Box::new(RoundTrip(run, problem.arrays[0].clone())),
        ..Self::AS_USUAL
    };
}

/// Counts only the time until the launches return.
struct HostTime(Box<dyn Contender>);

impl Contender for HostTime {
    fn launch(&mut self, steps: usize) {
        self.time(steps);
    }

    fn answer(&mut self) -> Answer {
        self.0.answer()
    }

    fn time(&mut self, steps: usize) -> Duration {
        let burst = |done| {
            let started = Instant::now();
            self.0.launch(BURST.min(steps - done));
            let time = started.elapsed();
            self.0.wait();
            time
        };
        (0..steps).step_by(BURST).map(burst).sum()
    }
}

/// Copies its array to the device before each step, and back after it.
struct RoundTrip(Run, Buffer);

impl Contender for RoundTrip {
    fn launch(&mut self, steps: usize) {
        let RoundTrip(run, array) = self;
        for _ in 0..steps {
            run.upload(0, array);
            run.launch(1);
            run.download(0, array);
        }
    }

    fn answer(&mut self) -> Answer {
        Answer { arrays: vec![self.1.clone()], scalar: 0.0 }
    }
}
