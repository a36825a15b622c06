//! Runs `peers/jax_peer/worker.py`. A request and its reply are lines of JSON, and arrays go by file.

use std::cell::RefCell;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::rc::Rc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Entrant, Missing};
use crate::Result;
use crate::answer::Answer;
use crate::buffer::Buffer;
use crate::contender::Contender;
use crate::section::Device;
use crate::workload::{Problem, Workload};

pub struct Jax {
    worker: Rc<Worker>,
    description: String,
}

struct Worker {
    process: RefCell<Child>,
    directory: PathBuf,
}

impl Worker {
    fn ask<T: DeserializeOwned>(&self, request: Value) -> Result<T> {
        let mut process = self.process.borrow_mut();
        writeln!(process.stdin.as_mut().expect("it is piped"), "{request}")?;
        // There is only one line to read, so the buffer takes no more.
        let reply = BufReader::new(process.stdout.as_mut().expect("it is piped")).lines().next();
        Ok(serde_json::from_str(&reply.ok_or("JAX's worker has stopped")??)?)
    }

    fn file(&self, position: usize) -> PathBuf {
        self.directory.join(format!("array-{position}"))
    }
}

impl Drop for Worker {
    /// Waiting closes the worker's input, which ends it.
    fn drop(&mut self) {
        _ = self.process.get_mut().wait();
    }
}

impl Jax {
    pub fn start(device: Device, sources: &Path) -> std::result::Result<Self, Missing> {
        let process = Command::new("python3")
            .arg(sources.join("jax_peer/worker.py"))
            .env("JAX_PLATFORMS", if device == Device::Gpu { "cuda" } else { "cpu" })
            // By default it takes most of the GPU's memory, which the other contenders need too.
            .env("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|error| Missing(format!("python3 does not start: {error}")))?;
        let worker = Rc::new(Worker { process: process.into(), directory: sources.into() });
        let greeting: std::result::Result<String, String> = worker
            .ask(json!({ "request": "start" }))
            .map_err(|error| Missing(error.to_string()))?;
        Ok(Jax { worker, description: greeting.map_err(Missing)? })
    }
}

impl Entrant for Jax {
    fn description(&self) -> String {
        self.description.clone()
    }

    fn enter(&self, workload: &Workload, problem: &Problem) -> Result<Option<Box<dyn Contender>>> {
        if workload.fast_math {
            return Ok(None);
        }
        let mut files = Vec::new();
        for (position, array) in problem.arrays.iter().enumerate() {
            std::fs::write(self.worker.file(position), array.view::<u8>())?;
            files.push((self.worker.file(position), array.dtype()));
        }
        let (entry, sizes) = (workload.entry, problem.sizes);
        self.worker.ask::<()>(
            json!({ "request": "load", "entry": entry, "sizes": sizes, "files": files }),
        )?;
        let results = workload.results.iter().map(|&at| (at, problem.arrays[at].blank()));
        Ok(Some(Box::new(Run { worker: self.worker.clone(), results: results.collect() })))
    }
}

struct Run {
    worker: Rc<Worker>,
    /// The position of each array that is compared, and its like.
    results: Vec<(usize, Buffer)>,
}

impl Run {
    fn fetch(&self, position: usize, like: &Buffer) -> Result<Buffer> {
        let (file, mut array) = (self.worker.file(position), like.blank());
        self.worker.ask::<()>(json!({ "request": "save", "position": position, "file": file }))?;
        std::fs::File::open(&file)?.read_exact(array.view_mut())?;
        std::fs::remove_file(file)?;
        Ok(array)
    }
}

impl Contender for Run {
    fn launch(&mut self, steps: usize) {
        self.time(steps);
    }

    /// By the worker's own clock.
    fn time(&mut self, steps: usize) -> Duration {
        let seconds = self.worker.ask(json!({ "request": "time", "steps": steps }));
        Duration::from_secs_f64(seconds.expect("JAX should run"))
    }

    fn answer(&mut self) -> Answer {
        let arrays = self.results.iter().map(|(position, like)| self.fetch(*position, like));
        Answer {
            arrays: arrays.collect::<Result<_>>().expect("JAX should save its arrays"),
            scalar: self.worker.ask(json!({ "request": "scalar" })).expect("it should be finite"),
        }
    }
}
