//! k-means clustering: `cargo run --release --example kmeans [points] [clusters]`.
//!
//! From rough guesses, it must find the label of every generated point, and the size and the mean
//! of every cluster.

mod blobs;
#[path = "../common/cli.rs"]
mod cli;
mod lloyd;

use std::process::ExitCode;
use std::time::Instant;

use blobs::{Blobs, MAX_CLUSTERS};
use cli::{Arguments, check, check_all};
use lloyd::{cluster, distance_squared};

const MAX_ROUNDS: usize = 100;

/// With fewer points, a cluster's mean may stray so far that it takes a neighbour's.
const LEAST_CLUSTER_SIZE: usize = 50;

fn main() -> ExitCode {
    cli::main("[points] [clusters]    (default: 4000000 32)", run)
}

fn run(mut arguments: Arguments) -> Result<(), String> {
    let points = arguments.number("points", 4_000_000, LEAST_CLUSTER_SIZE..=1 << 32)?;
    let most = MAX_CLUSTERS.min(points / LEAST_CLUSTER_SIZE);
    let clusters = arguments.number("clusters", most.min(32), 1..=most)?;
    arguments.finish()?;

    println!("{points} points in {clusters} clusters on {}", jacc::devices().join(", "));
    let blobs = Blobs::new(points, clusters);
    let started = Instant::now();
    let found = cluster(&blobs.points, blobs.guesses.clone(), MAX_ROUNDS);
    let seconds = started.elapsed().as_secs_f64();

    let mislabelled = found.labels.iter().zip(&blobs.labels).filter(|(a, b)| a != b).count();
    check("labels", mislabelled as f64, 0.0)?;
    let (sizes, means): (Vec<_>, Vec<_>) = blobs.summaries().into_iter().unzip();
    check_all("sizes", found.sizes.iter().zip(sizes).map(|(a, b)| a.abs_diff(b) as f64), 0.0)?;
    let distances = found.centres.iter().zip(&means).map(|(a, b)| distance_squared(a, b).sqrt());
    check_all("centres", distances, 1e-9)?;

    let (rounds, millions) = (found.rounds, (points * found.rounds) as f64 / 1e6);
    println!("{:.1} million points/s over {rounds} rounds, in {seconds:.3} s", millions / seconds);
    Ok(())
}
