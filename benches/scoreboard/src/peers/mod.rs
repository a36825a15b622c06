//! What jacc is measured against.

mod jax;
mod native;
mod rayon;
mod toolchain;

use clap::ValueEnum;
pub use native::{Native, Run};
use strum::Display;
use tempfile::TempDir;
pub use toolchain::Toolchain;

use crate::Result;
use crate::contender::Contender;
use crate::section::{Device, Message};
use crate::timing::Rival;
use crate::workload::{Problem, Workload};

/// The peers' sources are part of the program, so that it runs on a machine that has only it.
static SOURCES: include_dir::Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/peers");

#[derive(Clone, Copy, PartialEq, Display, ValueEnum)]
#[value(rename_all = "lower")]
pub enum Peer {
    #[strum(to_string = "rayon")]
    Rayon,
    #[strum(to_string = "OpenMP")]
    OpenMp,
    #[strum(to_string = "CUDA")]
    Cuda,
    #[strum(to_string = "JAX")]
    Jax,
    #[strum(to_string = "OpenACC")]
    OpenAcc,
}

/// A peer that is ready to run.
trait Entrant {
    /// Its version, and how it is built.
    fn description(&self) -> String;

    /// Sets it up with a copy of the problem, unless it has no version of the workload.
    fn enter(&self, workload: &Workload, problem: &Problem) -> Result<Option<Box<dyn Contender>>>;
}

/// Why a peer cannot run on this machine. That is no error.
pub struct Missing(String);

impl Missing {
    pub fn report(self, peer: Peer) {
        Message::Skip(format!("{peer} is skipped: {}", self.0)).send();
    }
}

impl Peer {
    pub fn usual_on(device: Device) -> &'static [Peer] {
        match device {
            Device::Cpu => &[Peer::Rayon, Peer::OpenMp],
            Device::Gpu => &[Peer::Cuda, Peer::Jax, Peer::OpenAcc],
        }
    }

    pub fn can_run_on(self, device: Device) -> bool {
        Peer::usual_on(device).contains(&self) || matches!(self, Peer::Jax | Peer::OpenAcc)
    }
}

/// Those of some peers that this machine has.
pub struct Field {
    entrants: Vec<(Peer, Box<dyn Entrant>)>,
    _sources: TempDir,
}

impl Field {
    /// Builds or starts each peer, and reports those that are missing.
    pub fn prepare(peers: &[Peer], device: Device, workloads: &[&Workload]) -> Result<Self> {
        fn boxed(entrant: impl Entrant + 'static) -> Box<dyn Entrant> {
            Box::new(entrant)
        }
        let sources = extract_sources()?;
        let build = |toolchain| -> Result<_> {
            Ok(Native::build(toolchain, device, sources.path(), workloads)?.map(boxed))
        };
        let mut entrants = Vec::new();
        for &peer in peers {
            let entrant = match peer {
                Peer::Rayon => Ok(boxed(rayon::Rayon)),
                Peer::OpenMp => build(Toolchain::OpenMp)?,
                Peer::Cuda => build(Toolchain::Cuda)?,
                Peer::OpenAcc => build(Toolchain::OpenAcc)?,
                Peer::Jax => jax::Jax::start(device, sources.path()).map(boxed),
            };
            match entrant {
                Ok(entrant) => entrants.push((peer, entrant)),
                Err(missing) => missing.report(peer),
            }
        }
        Ok(Field { entrants, _sources: sources })
    }

    pub fn descriptions(&self) -> impl Iterator<Item = (String, String)> {
        self.entrants.iter().map(|(peer, entrant)| (peer.to_string(), entrant.description()))
    }

    pub fn rivals(&self, workload: &Workload, problem: &Problem) -> Result<Vec<Rival>> {
        let mut rivals = Vec::new();
        for (peer, entrant) in &self.entrants {
            // GCC leaves the driver free to fuse the operations that it offloads.
            let keeps_pace = !workload.fast_math && !matches!(peer, Peer::Jax | Peer::OpenAcc);
            let tolerance =
                if keeps_pace { workload.tolerance } else { workload.relaxed_tolerance };
            if let Some(contender) = entrant.enter(workload, problem)? {
                rivals.push(Rival { name: peer.to_string(), contender, tolerance, keeps_pace });
            }
        }
        Ok(rivals)
    }
}

pub fn extract_sources() -> Result<TempDir> {
    let directory = tempfile::tempdir()?;
    SOURCES.extract(&directory)?;
    Ok(directory)
}
