//! The command line.

use std::path::PathBuf;

use clap::{Parser, ValueEnum};

use crate::peers::Peer;
use crate::section::{Device, Group};
use crate::workload::Class;

/// Times jacc beside its peers, and checks every answer.
#[derive(Parser)]
#[command(bin_name = "cargo bench -p scoreboard --")]
pub struct Options {
    /// Parts of the names of rows, or `kernels`, `programs`, `interfaces` or `overheads`. Any of
    /// `small`, `medium` and `large` narrows those to a size.
    filters: Vec<String>,
    /// Only the CPU's rows.
    #[arg(long)]
    cpu: bool,
    /// Only the first GPU's rows.
    #[arg(long)]
    gpu: bool,
    /// Fewer and shorter batches.
    #[arg(long)]
    pub quick: bool,
    /// Compares the answers after two steps, whose times mean little.
    #[arg(long)]
    pub check: bool,
    /// The peers to run, in place of the device's own. JAX and OpenACC can run on the CPU too.
    #[arg(long, value_delimiter = ',')]
    peers: Option<Vec<Peer>>,
    /// Where to write the results, in place of `scoreboard.json` in the target directory.
    #[arg(long)]
    pub json: Option<PathBuf>,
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

    pub fn classes(&self) -> Vec<Class> {
        let named = |class: &Class| self.filters.contains(&class.to_string());
        let all = Class::value_variants().iter().copied();
        if all.clone().any(|class| named(&class)) {
            all.filter(named).collect()
        } else {
            all.collect()
        }
    }

    /// The filters that are not classes.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.filters.iter().map(String::as_str).filter(|word| Class::from_str(word, false).is_err())
    }

    pub fn chooses(&self, group: Group, name: &str) -> bool {
        self.names().next().is_none() || self.names().any(|filter| matches(filter, group, name))
    }
}

pub fn matches(filter: &str, group: Group, name: &str) -> bool {
    Group::from_str(filter, false).map_or_else(|_| name.contains(filter), |named| named == group)
}
