//! The results, for other programs.

use serde_json::{Map, Value, json};

use super::summary::Summary;
use super::{Report, Sheet};
use crate::race::Spread;
use crate::row::{Row, Samples};

pub fn of(report: &Report, summaries: &[Summary]) -> Value {
    json!({
        "sections": report.sheets.iter().map(section).collect::<Value>(),
        "summaries": summaries,
        "skips": report.skips,
        "failures": report.failures,
    })
}

fn section(Sheet { section, contenders, rows, .. }: &Sheet) -> Value {
    json!({
        "device": section.device,
        "group": section.group,
        "contenders": contenders.iter().cloned().collect::<Value>(),
        "rows": rows.iter().map(row).collect::<Value>(),
    })
}

fn row(Row { name, class, size, work, times }: &Row) -> Value {
    let timing = |samples: &Samples| {
        let rate = work.as_ref().map(|work| work.rate(samples.spread().median));
        json!({ "seconds": quartiles(samples.spread()), "rate": rate, "samples": samples })
    };
    let peers = times.peers.iter().map(|(peer, samples)| {
        let mut entry = timing(samples);
        entry["ratio"] = quartiles(times.ratio(samples));
        (peer.clone(), entry)
    });
    json!({
        "name": name,
        "class": class,
        "size": size,
        "steps": times.steps,
        "unit": work.as_ref().map(|work| &work.unit),
        "jacc": timing(&times.jacc),
        "peers": peers.collect::<Map<_, _>>(),
    })
}

fn quartiles(Spread { low, median, high }: Spread) -> Value {
    json!({ "low": low, "median": median, "high": high })
}
