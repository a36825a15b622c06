//! How long a launch should take in each place, before any has been timed.

use super::Placement;
use crate::machine::{Machine, Rates};

/// What one CPU thread does in a second: accesses with their arithmetic, and bytes from memory.
const THREAD_WORK: f64 = 4e9;
const THREAD_BYTES: f64 = 10e9;
/// More threads than this do not get more bytes.
const STREAMING_THREADS: f64 = 10.0;
/// The same for one thread of a GPU, and for a GPU for each byte of its bandwidth.
const LANE_WORK: f64 = 2e8;
const WORK_PER_BYTE: f64 = 4.0;

/// What a launch asks of whoever runs it.
#[derive(Clone, Copy, Debug)]
pub struct Demand {
    /// Those that can run at the same time.
    pub iterations: f64,
    /// See [`Instance::work`](crate::analysis::Instance::work).
    pub work: f64,
    /// A guess at the work that the analysis does not see, in calls and in other loops.
    pub hidden_work: f64,
    /// The most that it could be.
    pub most_hidden_work: f64,
    /// What it reads and writes.
    pub bytes: f64,
    /// The part of that in arrays that no region holds, which goes to the devices and back.
    pub passing: f64,
    /// Whether the host waits for the devices at its end.
    pub waits: bool,
}

#[derive(Clone, Copy)]
pub struct Estimator<'a> {
    pub demand: Demand,
    pub machine: &'a Machine,
    pub rates: Rates,
    pub cpu_threads: f64,
}

impl<'a> Estimator<'a> {
    pub fn nominal(demand: Demand, machine: &'a Machine, cpu_threads: f64) -> Self {
        Estimator { demand, machine, rates: Rates::NOMINAL, cpu_threads }
    }

    /// The CPU, and one, two, four and so on of the devices, and all.
    pub fn placements(&self) -> impl Iterator<Item = Placement> + use<> {
        let all = self.machine.devices.len();
        let some = (0..).map(|power| 1 << power).take_while(move |&count| count < all);
        [Placement::Cpu].into_iter().chain(some.chain([all]).map(Placement::Devices))
    }

    pub fn best(&self) -> Placement {
        let work = self.demand.work + self.demand.hidden_work;
        let seconds = |at| self.with_overheads(at, self.kernel(at, work)) + self.passing(at);
        self.placements()
            .min_by(|&a, &b| seconds(a).total_cmp(&seconds(b)))
            .expect("there is the CPU")
    }

    /// How long the iterations themselves take, if they are this much work.
    pub fn kernel(&self, placement: Placement, work: f64) -> f64 {
        let bandwidth = match placement {
            Placement::Cpu => THREAD_BYTES * self.cpu_threads.min(STREAMING_THREADS),
            Placement::Devices(count) => self.machine.bandwidth(count),
        };
        (self.demand.bytes / bandwidth).max(work / self.pace(placement))
    }

    /// The work that it does in a second.
    pub fn pace(&self, placement: Placement) -> f64 {
        let iterations = self.demand.iterations;
        match placement {
            Placement::Cpu => THREAD_WORK * self.cpu_threads.min(iterations),
            Placement::Devices(count) => {
                (WORK_PER_BYTE * self.machine.bandwidth(count)).min(LANE_WORK * iterations)
            }
        }
    }

    /// How long a launch takes whose iterations take `kernel` seconds, with no copies.
    pub fn with_overheads(&self, placement: Placement, kernel: f64) -> f64 {
        let Placement::Devices(count) = placement else { return kernel };
        let issuing = count as f64 * self.rates.launch;
        match self.demand.waits {
            true => 2.0 * issuing + kernel + self.rates.host.latency,
            false => issuing.max(kernel),
        }
    }

    /// How long the copies take that are sure to be needed.
    pub fn passing(&self, placement: Placement) -> f64 {
        match placement {
            Placement::Devices(count) if self.demand.passing > 0.0 => {
                self.rates.host.seconds(2 * count, self.demand.passing)
            }
            _ => 0.0,
        }
    }
}
