//! What was measured of one workload at one size.

use serde::{Deserialize, Serialize};

use crate::race::Spread;
use crate::workload::Class;

#[derive(Serialize, Deserialize)]
pub struct Row {
    pub name: String,
    pub class: Class,
    pub size: String,
    pub work: Option<Work>,
    pub times: Times,
}

/// What one step does, by which its speed is usually given.
#[derive(Clone, Serialize, Deserialize)]
pub struct Work {
    pub amount: f64,
    /// Of a thousand million of those in a second.
    pub unit: String,
}

#[derive(Serialize, Deserialize)]
pub struct Times {
    /// In a batch.
    pub steps: usize,
    pub jacc: Samples,
    pub peers: Vec<(String, Samples)>,
}

/// The seconds that a step took, in each batch.
#[derive(Default, Serialize, Deserialize)]
pub struct Samples(pub Vec<f64>);

impl Work {
    pub fn bytes(amount: usize) -> Self {
        Work::of(amount, "GB/s")
    }

    pub fn flops(amount: usize) -> Self {
        Work::of(amount, "GFLOP/s")
    }

    pub fn of(amount: usize, unit: &str) -> Self {
        Work { amount: amount as f64, unit: unit.into() }
    }

    pub fn rate(&self, seconds: f64) -> f64 {
        self.amount / seconds / 1e9
    }
}

impl Samples {
    pub fn spread(&self) -> Spread {
        Spread::of(self.0.iter().copied())
    }
}

impl Times {
    pub fn of(&self, peer: &str) -> Option<&Samples> {
        self.peers.iter().find(|(name, _)| name == peer).map(|(_, samples)| samples)
    }

    /// jacc's speed over a peer's, in neighbouring batches.
    pub fn ratio(&self, peer: &Samples) -> Spread {
        Spread::of(self.jacc.0.iter().zip(&peer.0).map(|(jacc, peer)| peer / jacc))
    }

    /// The seconds that jacc takes beyond a peer's, in neighbouring batches.
    pub fn excess(&self, peer: &Samples) -> Spread {
        Spread::of(self.jacc.0.iter().zip(&peer.0).map(|(jacc, peer)| jacc - peer))
    }
}
