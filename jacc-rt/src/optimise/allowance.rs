//! Keeps the time that the optimiser takes to a small part of that of the loops.

use super::{LARGE_BYTES, Program};
use crate::adapt::Placement;
use crate::machine::Rates;

/// About how long the optimiser takes for each loop, in seconds.
const SECONDS_PER_LOOP: f64 = 100e-6;
/// What it may take before any loop has run, and what it may save up.
const FIRST_SECONDS: f64 = 2e-3;
const MOST_SECONDS: f64 = 0.1;
/// The part of the time of unoptimised loops that it may take. Beside devices, the host has time to spare.
const CPU_SHARE: f64 = 0.05;
const DEVICE_SHARE: f64 = 0.5;
/// What the CPU is taken to move in a second.
const CPU_BANDWIDTH: f64 = 30e9;

/// In modelled seconds, so that each run of a program is optimised alike.
pub struct Allowance(f64);

impl Default for Allowance {
    fn default() -> Self {
        Allowance(FIRST_SECONDS)
    }
}

impl Allowance {
    /// Whether to optimise loops that would otherwise run as written.
    pub fn grants(&mut self, program: &Program) -> bool {
        let earned = |number: usize| match program.loops[number].traits.placement {
            Placement::Cpu => CPU_SHARE * program.bytes(number) / CPU_BANDWIDTH,
            Placement::Devices(_) => {
                DEVICE_SHARE
                    * (program.bytes(number) / program.setting.device_bandwidth
                        + Rates::NOMINAL.launch)
            }
        };
        self.0 = (self.0 + (0..program.due).map(earned).sum::<f64>()).min(MOST_SECONDS);
        let cost = program.due as f64 * SECONDS_PER_LOOP;
        let may_spare_memory =
            program.arrays.iter().any(|it| it.may_go() && it.bytes(it.words as i64) >= LARGE_BYTES);
        // That is worth a debt, though not a growing one.
        let is_granted =
            program.setting.has_time || self.0 >= if may_spare_memory { 0.0 } else { cost };
        self.0 -= if is_granted { cost } else { 0.0 };
        is_granted
    }
}
