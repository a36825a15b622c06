//! When commands would end on real devices: the critical path through the plans.
//!
//! It is a model. A kernel takes as long as its bytes need through the device's memory, and the
//! host's own code takes no time.

use crate::machine::{Machine, Rates};
use crate::plan::{Command, Launch, Queue};

const RATES: Rates = Rates::NOMINAL;
/// The host's time to record an event, to queue a wait or to find a queue idle, in seconds. It is assumed.
const EVENT: f64 = 0.5e-6;

/// All times are in seconds from the start.
pub struct Timeline {
    machine: &'static Machine,
    host: f64,
    /// By queue, when it is idle, and when it reaches its latest signal.
    idle: Vec<f64>,
    signalled: Vec<f64>,
    /// By device, when its link has sent all that it has been asked for.
    sent: Vec<f64>,
}

impl Timeline {
    pub fn new(machine: &'static Machine) -> Self {
        let zeros = |each| vec![0.0; each * machine.devices.len()];
        Timeline { machine, host: 0.0, idle: zeros(2), signalled: zeros(2), sent: zeros(1) }
    }

    /// When all that has been issued is over.
    pub fn end(&self) -> f64 {
        self.idle.iter().copied().fold(self.host, f64::max)
    }

    /// Lets the host wait for all queues.
    pub fn synchronize(&mut self) {
        self.host = self.end();
    }

    /// Lets the host read how a launch has ended on `devices`. One that `reduces` takes another kernel.
    pub fn gather(&mut self, devices: impl Iterator<Item = usize> + Clone, reduces: bool) {
        let combining = if reduces { RATES.launch } else { 0.0 };
        for idle in devices.clone().map(|device| Queue::main(device).number()) {
            self.host += combining + RATES.launch;
            self.idle[idle] = (self.idle[idle] + combining).max(self.host) + RATES.host.latency;
        }
        for device in devices {
            self.host = self.host.max(self.idle[Queue::main(device).number()]) + EVENT;
        }
    }

    /// `word_size` gives that of each of the plan's arrays.
    pub fn issue(&mut self, command: &Command, word_size: impl Fn(usize) -> usize) {
        let Queue { device, .. } = command.queue();
        let (queue, bandwidth) = (command.queue().number(), self.machine.devices[device].bandwidth);
        let mut start = |issuing: f64| {
            self.host += issuing;
            self.idle[queue].max(self.host)
        };
        self.idle[queue] = match command {
            Command::Allocate(_) | Command::Free(_) => return,
            Command::Signal(_) => {
                self.signalled[queue] = start(EVENT);
                return;
            }
            Command::Wait { on, .. } => start(EVENT).max(self.signalled[on.number()]),
            Command::Launch(Launch { bytes, .. }) => {
                start(RATES.launch) + RATES.launch.max(*bytes as f64 / bandwidth)
            }
            Command::Copy { from, to, part, .. } => {
                let (calls, bytes) =
                    (part.sliced().0.count(), part.count() as f64 * word_size(from.array()) as f64);
                match from.device().zip(to.device()) {
                    None => {
                        self.host = start(0.0) + RATES.host.seconds(calls, bytes);
                        self.host
                    }
                    Some((from, to)) if from == to => {
                        start(calls as f64 * RATES.launch)
                            + RATES.launch.max(2.0 * bytes / bandwidth)
                    }
                    Some((from, _)) => {
                        let start = start(calls as f64 * RATES.launch).max(self.sent[from]);
                        self.sent[from] = start + RATES.peer.seconds(0, bytes);
                        start + RATES.peer.seconds(calls, bytes)
                    }
                }
            }
        };
    }
}
