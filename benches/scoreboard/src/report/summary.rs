//! Sums up jacc's ratios to each peer.

use serde::Serialize;

use super::Sheet;
use crate::section::{Device, Group};
use crate::table::Table;

#[derive(Serialize)]
pub struct Summary {
    device: Device,
    peer: String,
    rows: usize,
    /// Geometric means of the rows' median ratios.
    all: Option<f64>,
    kernels: Option<f64>,
    programs: Option<f64>,
    worst_row: String,
    worst_ratio: f64,
}

struct Score<'a> {
    device: Device,
    peer: &'a str,
    group: Group,
    row: String,
    ratio: f64,
}

/// One for each device and peer, over the kernels and the programs.
pub fn of(sheets: &[Sheet]) -> Vec<Summary> {
    let mut scores = Vec::new();
    for Sheet { section, rows, .. } in sheets {
        let (device, group) = (section.device, section.group);
        for row in rows.iter().filter(|_| matches!(group, Group::Kernels | Group::Programs)) {
            for (peer, theirs) in &row.times.peers {
                let (ratio, row) =
                    (row.times.ratio(theirs).median, format!("{} {}", row.name, row.class));
                scores.push(Score { device, peer, group, row, ratio });
            }
        }
    }
    scores.sort_by_key(|score| (score.device as u8, score.peer));
    scores.chunk_by(|a, b| (a.device, a.peer) == (b.device, b.peer)).map(summarise).collect()
}

fn summarise(scores: &[Score]) -> Summary {
    let mean = |group: Option<Group>| {
        let chosen = scores.iter().filter(|score| group.is_none_or(|group| group == score.group));
        let logs: Vec<_> = chosen.map(|score| score.ratio.ln()).collect();
        (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp())
    };
    let worst = scores.iter().min_by(|a, b| a.ratio.total_cmp(&b.ratio)).expect("a chunk has one");
    Summary {
        device: worst.device,
        peer: worst.peer.into(),
        rows: scores.len(),
        all: mean(None),
        kernels: mean(Some(Group::Kernels)),
        programs: mean(Some(Group::Programs)),
        worst_row: worst.row.clone(),
        worst_ratio: worst.ratio,
    }
}

pub fn print(summaries: &[Summary]) {
    if summaries.is_empty() {
        return;
    }
    println!("\n## Geometric means of the ratios\n");
    let table = Table::start([
        ("device", 6),
        ("over", 7),
        ("rows", 4),
        ("all", 6),
        ("kernels", 7),
        ("programs", 8),
        ("worst row", 38),
    ]);
    let mean = |mean: Option<f64>| mean.map(|mean| format!("{mean:.2}")).unwrap_or_default();
    for summary in summaries {
        table.print_row([
            summary.device.to_string(),
            summary.peer.clone(),
            summary.rows.to_string(),
            mean(summary.all),
            mean(summary.kernels),
            mean(summary.programs),
            format!("{}: {:.2}", summary.worst_row, summary.worst_ratio),
        ]);
    }
}
