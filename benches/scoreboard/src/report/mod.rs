//! Prints the rows as they arrive, and in the end a summary and the JSON.

mod json;
mod summary;

use std::path::{Path, PathBuf};

use crate::Result;
use crate::row::Row;
use crate::section::{Group, Message, Section};
use crate::table::{self, Table};

/// The rows of a section.
struct Sheet {
    section: Section,
    /// Names and descriptions, with jacc first.
    contenders: Vec<(String, String)>,
    table: Table,
    rows: Vec<Row>,
}

#[derive(Default)]
pub struct Report {
    sheets: Vec<Sheet>,
    skips: Vec<String>,
    failures: Vec<String>,
    /// Whether the times mean nothing, and are left out.
    only_check: bool,
}

impl Report {
    pub fn start(only_check: bool) -> Self {
        if !only_check {
            println!(
                "A time is the median for a step, ± half the interquartile range. A ratio is jacc's speed\n\
             over the peer's, with its quartiles. A row is printed only if the answers agree."
            );
        }
        Report { only_check, ..Report::default() }
    }

    pub fn skip(&mut self, reason: String) {
        if !self.skips.contains(&reason) {
            println!("\n{reason}");
            self.skips.push(reason);
        }
    }

    pub fn receive(&mut self, section: Section, message: Message) {
        match message {
            Message::Start { .. } if self.only_check => {
                println!("{} {}", section.device, section.group)
            }
            Message::Row(Row { name, size, times, .. }) if self.only_check => {
                let peers: Vec<_> = times.peers.into_iter().map(|(peer, _)| peer).collect();
                match peers.is_empty() {
                    true => println!("    {name} {size} runs, but has no peer to agree with"),
                    false => println!("    {name} {size} agrees with {}", peers.join(", ")),
                }
            }
            Message::Start { contenders } => self.sheets.push(Sheet::start(section, contenders)),
            Message::Row(row) => self.sheets.last_mut().expect("a section has started").add(row),
            Message::Skip(reason) => self.skip(reason),
            Message::Failure(failure) => {
                println!("FAILED: {failure}");
                self.failures.push(failure);
            }
        }
    }

    pub fn finish(self, path: Option<&Path>) -> Result {
        if !self.only_check {
            self.sum_up(path)?;
        }
        if self.failures.is_empty() { Ok(()) } else { Err(self.failures.join("\n").into()) }
    }

    fn sum_up(&self, path: Option<&Path>) -> Result {
        let summaries = summary::of(&self.sheets);
        summary::print(&summaries);
        let path = path.map_or_else(default_path, Path::to_owned);
        std::fs::write(&path, format!("{:#}\n", json::of(self, &summaries)))
            .map_err(|error| format!("{}: {error}", path.display()))?;
        println!("\nThe results are in {}", path.display());
        Ok(())
    }
}

/// In the target directory or, on a machine that lacks it, the current one.
fn default_path() -> PathBuf {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().filter(|target| target.is_dir());
    target.unwrap_or(Path::new("")).join("scoreboard.json")
}

impl Sheet {
    fn start(section: Section, contenders: Vec<(String, String)>) -> Self {
        println!("\n## {} {}\n", section.device, section.group);
        contenders.iter().for_each(|(name, description)| println!("- {name}: {description}"));
        println!();

        let name_width = match section.group {
            Group::Kernels | Group::Programs => 24,
            Group::Interfaces | Group::Overheads => 32,
        };
        let ours =
            [("workload", name_width), ("class", 6), ("size", 11), ("jacc, µs", 15), ("rate", 17)];
        let mut columns = ours.map(|(title, width)| (title.to_owned(), width)).to_vec();
        for (peer, _) in &contenders[1..] {
            columns.extend([(format!("{peer}, µs"), 12), (format!("over {peer}"), 20)]);
        }
        if section.group == Group::Overheads {
            columns.push(("ns more".into(), 11));
        }
        Sheet { section, contenders, table: Table::start(columns), rows: Vec::new() }
    }

    fn peers(&self) -> impl Iterator<Item = &str> {
        self.contenders[1..].iter().map(|(name, _)| name.as_str())
    }

    fn add(&mut self, row: Row) {
        let Row { name, class, size, work, times } = &row;
        let ours = times.jacc.spread();
        let rate = work
            .as_ref()
            .map(|work| format!("{} {}", table::figure(work.rate(ours.median)), work.unit));
        let mut cells = vec![
            name.clone(),
            class.to_string(),
            size.clone(),
            table::time(&ours),
            rate.unwrap_or_default(),
        ];
        for peer in self.peers() {
            cells.extend(times.of(peer).map_or_else(Default::default, |theirs| {
                [table::figure(theirs.spread().median * 1e6), table::ratio(&times.ratio(theirs))]
            }));
        }
        if self.section.group == Group::Overheads {
            let excess = times.peers.first().map(|(_, theirs)| times.excess(theirs).median);
            cells.push(excess.map(|seconds| format!("{:.0}", seconds * 1e9)).unwrap_or_default());
        }
        self.table.print_row(cells);
        self.rows.push(row);
    }
}
