//! The command line.

use std::path::PathBuf;

use clap::{Parser, ValueEnum};

use crate::peers::Peer;
use crate::section::{Device, Group, Section};
use crate::workload::Class;
use crate::workloads;

/// Times jacc beside its peers, and checks every answer.
#[derive(Parser)]
#[command(bin_name = "cargo bench -p scoreboard --")]
pub struct Options {
    /// Workloads, parts of the names of rows, or `kernels`, `programs`, `interfaces` or `overheads`.
    /// Any of `small`, `medium` and `large` narrows those to a size.
    filters: Vec<String>,
    /// Only the CPU's rows.
    #[arg(long)]
    cpu: bool,
    /// Only the first GPU's rows.
    #[arg(long)]
    gpu: bool,
    /// Fewer and shorter batches. On a GPU, only the large sizes and no interfaces, unless a
    /// filter names them.
    #[arg(long)]
    pub quick: bool,
    /// Only compares the answers, after two steps.
    #[arg(long)]
    pub check: bool,
    /// The peers to run, in place of the device's own. JAX and OpenACC can run on the CPU too.
    #[arg(long, value_delimiter = ',', num_args = 0..=1, require_equals = true)]
    peers: Option<Vec<Peer>>,
    /// Where to write the results, in place of `scoreboard.json` in the target directory.
    #[arg(long)]
    pub json: Option<PathBuf>,
    /// Prints each workload, with the stem of its sources under `peers/`.
    #[arg(long)]
    pub list: bool,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

impl Options {
    pub fn devices(&self) -> impl Iterator<Item = Device> {
        let cpu = (self.cpu || !self.gpu).then_some(Device::Cpu);
        cpu.into_iter().chain((self.gpu || !self.cpu).then_some(Device::Gpu))
    }

    pub fn peers(&self, device: Device) -> Vec<Peer> {
        let chosen = self.peers.as_deref().unwrap_or(Peer::usual_on(device));
        chosen.iter().copied().filter(|peer| peer.can_run_on(device)).collect()
    }

    pub fn classes(&self, section: Section) -> Vec<Class> {
        let all = Class::value_variants();
        let named: Vec<_> =
            all.iter().copied().filter(|class| self.filters.contains(&class.to_string())).collect();
        if !named.is_empty() {
            named
        } else if self.quick && section.device == Device::Gpu && section.group != Group::Overheads {
            vec![Class::Large]
        } else {
            all.to_vec()
        }
    }

    /// The filters that are not classes.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.filters.iter().map(String::as_str).filter(|word| Class::from_str(word, false).is_err())
    }

    pub fn leaves_out(&self, section: Section) -> bool {
        let is_default = self.quick && self.names().next().is_none();
        is_default && section == Section { device: Device::Gpu, group: Group::Interfaces }
    }

    pub fn chooses(&self, group: Group, name: &str) -> bool {
        self.names().next().is_none() || self.names().any(|filter| matches(filter, group, name))
    }
}

pub fn matches(filter: &str, group: Group, name: &str) -> bool {
    match Group::from_str(filter, false) {
        Ok(named) => named == group,
        Err(_) if workloads::ALL.iter().any(|workload| workload.name == filter) => name == filter,
        Err(_) => name.contains(filter),
    }
}
