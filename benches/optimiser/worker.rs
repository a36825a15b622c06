//! A process that holds one workload at a time, and runs it when asked.
//!
//! A request is a line on its standard input. All but `load` get a line in reply.

use std::cell::RefCell;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use crate::options::Result;
use crate::process::this_program_on;
use crate::race::{Answer, Contender, wait_for_jacc};
use crate::workload::{Program, Workload};

/// Set for a worker.
const WORKER: &str = "OPTIMISER_BENCH_WORKER";

pub fn is_this_process() -> bool {
    std::env::var_os(WORKER).is_some()
}

/// Answers requests until there are no more.
pub fn serve(workloads: &[Workload]) -> Result {
    let mut program: Option<Box<dyn Program>> = None;
    for request in std::io::stdin().lines() {
        match (&request?.split(' ').collect::<Vec<_>>()[..], &mut program) {
            (["devices"], _) => println!("{}", jacc::devices().join(", ")),
            (["load", position, seed], program) => {
                // There may not be room for both.
                *program = None;
                fastrand::seed(seed.parse()?);
                *program = Some(workloads[position.parse::<usize>()?].set_up());
            }
            (["time", steps], Some(program)) => {
                let (steps, started) = (steps.parse()?, Instant::now());
                program.advance(steps);
                wait_for_jacc();
                println!("{}", started.elapsed().as_nanos());
            }
            (["digests"], Some(program)) => {
                let digests: Vec<_> = program.digests().iter().map(u64::to_string).collect();
                println!("{}", digests.join(" "));
            }
            (request, _) => return Err(format!("a worker cannot {request:?}").into()),
        }
    }
    Ok(())
}

/// The other end of a worker's pipes.
pub struct Worker {
    process: RefCell<Child>,
}

impl Worker {
    /// Starts one with these values of `JACC_DEVICES` and `JACC_OPT`.
    pub fn start(devices: &str, effort: &str) -> Result<Self> {
        let mut command = this_program_on(devices)?;
        command.envs([(WORKER, "1"), ("JACC_OPT", effort)]);
        Ok(Worker { process: command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?.into() })
    }

    pub fn devices(&self) -> String {
        self.ask("devices")
    }

    /// Sets up the workload at this position among those chosen, with the data that `seed` gives.
    pub fn load(&self, position: usize, seed: u64) {
        self.tell(&format!("load {position} {seed}"));
    }

    fn tell(&self, request: &str) {
        let mut process = self.process.borrow_mut();
        let input = process.stdin.as_mut().expect("it is piped");
        writeln!(input, "{request}").expect("the worker should be running");
    }

    fn ask(&self, request: &str) -> String {
        self.tell(request);
        let mut process = self.process.borrow_mut();
        // There is only one line to read, so the buffer takes no more.
        let reply = BufReader::new(process.stdout.as_mut().expect("it is piped")).lines().next();
        reply.and_then(std::io::Result::ok).expect("the worker should be running")
    }
}

impl Contender for Worker {
    fn step(&mut self) {
        self.time(1);
    }

    fn answer(&self) -> Answer {
        let reply = self.ask("digests");
        let digests = reply.split(' ').map(|digest| digest.parse().expect("it is a number"));
        Answer { elements: digests.collect(), ..Answer::default() }
    }

    /// The steps are one time loop, by the worker's own clock.
    fn time(&mut self, steps: u32) -> Duration {
        Duration::from_nanos(self.ask(&format!("time {steps}")).parse().expect("it is a number"))
    }
}

impl Drop for Worker {
    /// Waiting closes the worker's input, which ends it.
    fn drop(&mut self) {
        _ = self.process.get_mut().wait();
    }
}
