//! The rows that one process measures, and what it tells its parent.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use strum::Display;

use crate::options::{self, Options};
use crate::process::this_program_on;
use crate::report::Report;
use crate::row::{Row, Work};
use crate::timing::Verdict;
use crate::workload::Class;
use crate::{Result, interfaces, overheads, workloads};

/// Holds a child's section, as JSON.
const CHILD: &str = "SCOREBOARD_SECTION";

#[derive(Clone, Copy, PartialEq, Display, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "UPPERCASE")]
pub enum Device {
    Cpu,
    Gpu,
}

#[derive(Clone, Copy, PartialEq, Display, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Group {
    /// One loop, over and over.
    Kernels,
    /// Time loops, with many steps in a call.
    Programs,
    /// Ways to write one loop.
    Interfaces,
    /// What jacc costs beyond the loop itself.
    Overheads,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Section {
    pub device: Device,
    pub group: Group,
}

/// A line of a child's output.
#[derive(Serialize, Deserialize)]
pub enum Message {
    /// Comes before any row. Each contender is a name and a description, with jacc first.
    Start {
        contenders: Vec<(String, String)>,
    },
    Row(Row),
    /// Something that cannot be measured here, and why.
    Skip(String),
    /// Answers that differ.
    Failure(String),
}

impl Message {
    pub fn send(&self) {
        println!("{}", serde_json::to_string(self).expect("it has no maps"));
    }

    /// Sends a row if the answers agree, and otherwise a failure.
    pub fn result(name: &str, class: Class, sizes: &[usize], work: Option<Work>, times: Verdict) {
        let size = sizes.iter().map(usize::to_string).collect::<Vec<_>>().join("x");
        match times {
            Ok(times) => Message::Row(Row { name: name.into(), class, size, work, times }),
            Err(difference) => Message::Failure(format!("{name} {size}: {difference}")),
        }
        .send();
    }

    /// Sends `Start`, with jacc and then these.
    pub fn start(peers: impl IntoIterator<Item = (String, String)>) {
        let jacc = ("jacc".to_owned(), jacc::devices().join(", "));
        Message::Start { contenders: [jacc].into_iter().chain(peers).collect() }.send();
    }
}

impl Section {
    pub fn of_this_process() -> Option<Self> {
        serde_json::from_str(&std::env::var(CHILD).ok()?).ok()
    }

    /// Those that have a row to measure. A filter that matches nothing is an error.
    pub fn chosen(options: &Options) -> Result<Vec<Self>> {
        let on =
            |device| Group::value_variants().iter().map(move |&group| Section { device, group });
        let mut sections: Vec<_> = options.devices().flat_map(on).collect();
        for filter in options.names() {
            let matches = |section: &Section| {
                section.names().iter().any(|name| options::matches(filter, section.group, name))
            };
            if !sections.iter().any(matches) {
                let mut names: Vec<_> =
                    sections.iter().flat_map(|section| section.names()).collect();
                names.sort();
                names.dedup();
                return Err(format!("`{filter}` matches none of: {}", names.join("; ")).into());
            }
        }
        sections.retain(|section| {
            section.names().iter().any(|name| options.chooses(section.group, name))
        });
        sections.retain(|&section| !options.leaves_out(section));
        Ok(sections)
    }

    fn names(self) -> Vec<String> {
        match self.group {
            Group::Kernels | Group::Programs => {
                workloads::of(self).map(|workload| workload.name.to_owned()).collect()
            }
            Group::Interfaces => interfaces::names(),
            Group::Overheads => overheads::names(self.device),
        }
    }

    /// Measures its rows in this process, and sends them to the parent.
    pub fn measure(self, options: &Options) -> Result {
        match self.group {
            Group::Kernels | Group::Programs => workloads::measure(self, options),
            Group::Interfaces => interfaces::measure(self, options),
            Group::Overheads => overheads::measure(self, options),
        }
    }

    pub fn run_in_child(self, report: &mut Report) -> Result {
        let devices = match self.device {
            Device::Cpu => "cpu",
            Device::Gpu => "cuda",
        };
        let effort = match (self.group, self.device) {
            (Group::Programs, _) | (Group::Overheads, Device::Cpu) => "on",
            // The optimiser would skip or fuse a lone loop that only repeats itself.
            _ => "single",
        };
        let mut child = this_program_on(devices)?
            .envs([(CHILD, serde_json::to_string(&self)?.as_str()), ("JACC_OPT", effort)])
            .stdout(Stdio::piped())
            .spawn()?;
        for line in BufReader::new(child.stdout.take().expect("it is piped")).lines() {
            let line = line?;
            match serde_json::from_str(&line) {
                Ok(message) => report.receive(self, message),
                // A library has printed something of its own.
                Err(_) => eprintln!("{line}"),
            }
        }
        let status = child.wait()?;
        if !status.success() {
            let failure = format!("the {} {} stopped ({status})", self.device, self.group);
            report.receive(self, Message::Failure(failure));
        }
        Ok(())
    }
}
