//! The time to a process's first result, against that of only creating the driver's context.

use std::ffi::{c_int, c_uint, c_void};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use jacc::acc;
use libloading::Library;
use strum::{Display, EnumString};

use crate::Result;
use crate::answer::Answer;
use crate::contender::Contender;

/// Holds the probe that a process is to run.
const PROBE: &str = "SCOREBOARD_PROBE";

/// What a fresh process does and times. A step is one such process.
#[derive(Clone, Copy, Display, EnumString)]
pub enum Probe {
    FirstLoop,
    Context,
}

impl Probe {
    pub fn of_this_process() -> Option<Self> {
        std::env::var(PROBE).ok()?.parse().ok()
    }

    /// Prints the nanoseconds that it took.
    pub fn run(self) -> Result {
        let time = match self {
            Probe::FirstLoop => first_loop(),
            Probe::Context => create_context()?,
        };
        println!("{}", time.as_nanos());
        Ok(())
    }

    fn run_in_child(self) -> Result<Duration> {
        let mut command = Command::new(std::env::current_exe()?);
        let output = command.env(PROBE, self.to_string()).stderr(Stdio::inherit()).output()?;
        Ok(Duration::from_nanos(str::from_utf8(&output.stdout)?.trim().parse()?))
    }
}

impl Contender for Probe {
    fn launch(&mut self, steps: usize) {
        self.time(steps);
    }

    /// A process checks its own.
    fn answer(&mut self) -> Answer {
        Answer { arrays: Vec::new(), scalar: 0.0 }
    }

    fn time(&mut self, steps: usize) -> Duration {
        (0..steps).map(|_| self.run_in_child().expect("the probe should print its time")).sum()
    }
}

#[acc::offload]
fn first_loop() -> Duration {
    let (mut squares, started) = (vec![0; 100], Instant::now());
    #[acc::parallel]
    for i in 0..squares.len() {
        squares[i] = i * i;
    }
    let time = started.elapsed();
    assert!(squares.into_iter().eq((0..100).map(|i| i * i)));
    time
}

fn create_context() -> Result<Duration> {
    let started = Instant::now();
    // SAFETY: this is NVIDIA's driver, and the types are those of `cuda.h`.
    unsafe {
        let driver = Library::new("libcuda.so").or_else(|_| Library::new("libcuda.so.1"))?;
        let start = driver.get::<extern "C" fn(c_uint) -> c_int>("cuInit")?;
        let retain = driver
            .get::<extern "C" fn(&mut *mut c_void, c_int) -> c_int>("cuDevicePrimaryCtxRetain")?;
        let statuses = [start(0), retain(&mut std::ptr::null_mut(), 0)];
        let time = started.elapsed();
        // The driver's threads are still running.
        std::mem::forget(driver);
        if statuses == [0; 2] {
            Ok(time)
        } else {
            Err(format!("the driver returns {statuses:?}").into())
        }
    }
}
