//! Runs a loop in the place that [`adapt`](crate::adapt) chooses.

use std::cell::Cell;
use std::time::Instant;

use super::Launch;
use crate::adapt::{Decision, Demand, Estimator, Placement, Sensitivity};
use crate::analysis::Nest;
use crate::backend::{DeviceError, Outcome, cpu};
use crate::data::Operand;
use crate::device_code;
use crate::engine::{Engine, Meter};
use crate::machine::Machine;
use crate::runtime::with_engine;
use crate::site::Analysis;

/// The CPU makes this many accesses in less time than it takes to start a kernel.
const TINY: i64 = 8 * 1024;
/// A CPU thread is about as fast as this many of a GPU's.
const LANES_PER_THREAD: f64 = 64.0;
/// What an iteration is taken to hide, if it has inner loops, or else math functions.
const OPEN_ENDED_WORK: f64 = 1000.0;
const MATH_WORK: f64 = 100.0;
/// A CPU's vector units run about this many instructions in the time of one unit of work.
const INSTRUCTIONS_PER_WORK: f64 = 16.0;
/// By how much that guess may be too low, for a body with no loop.
const MOST_PER_GUESS: f64 = 32.0;
/// A loop that takes the CPU less than this many seconds does not think about its place each time.
const SHORT: f64 = 50e-6;
/// An array this small moves whole, as quickly as a part would.
const SMALL_BYTES: usize = 64 << 10;

impl Launch<'_> {
    /// Chooses the devices that pay, if any.
    #[track_caller]
    pub(super) fn decide(&self, machine: &Machine, analysis: &Analysis, nest: &Nest) -> Decision {
        let shape = self.site.shape;
        let accesses = nest.iterations().saturating_mul(shape.accesses.len().max(1) as i64);
        let is_tiny = accesses <= TINY && !shape.open_ended;
        // All else that the place depends on is in the analysis.
        let variant = || {
            let passing =
                self.operands.iter().map(|operand| u64::from(operand.residency.is_none()));
            passing.fold(self.kernel.key(), |tag, bit| tag.rotate_left(1) ^ bit)
        };
        if !self.operands.iter().any(is_lent) && (is_tiny || analysis.habit.holds(variant())) {
            return Placement::Cpu.into();
        }
        // If it has no code, it says so as it falls back.
        let Some(code) = device_code::get(self.kernel.key()) else {
            return Placement::Devices(self.devices).into();
        };
        let has_copies = self.operands.iter().any(|operand| operand.merger.is_some());
        let sensitivity =
            match (self.kernel.is_exact() && !has_copies, code.portable && !shape.reduces_inside) {
                (true, true) => Sensitivity::Nothing,
                (true, false) => Sensitivity::ToKind,
                (false, _) => Sensitivity::ToNumber,
            };
        let demand = self.demand(analysis, nest, code);
        let nominal = Estimator::nominal(demand, machine, *cpu::THREADS as f64);
        let decision @ Decision { choice, .. } = match is_tiny
            && sensitivity != Sensitivity::Nothing
        {
            // It has the CPU's bits wherever its arrays are.
            true => Placement::Cpu.into(),
            false => {
                self.site.experience.choose(nominal, sensitivity, || self.runtime.measured_rates())
            }
        };

        let is_short = || nominal.kernel(Placement::Cpu, demand.work + demand.hidden_work) < SHORT;
        if choice.placement == Placement::Cpu && !choice.is_timed && is_short() {
            analysis.habit.renew(variant());
        }
        decision
    }

    /// As [`at_once`](Self::at_once), on the CPU of a machine with devices.
    #[track_caller]
    pub(super) unsafe fn beside_devices(
        &self,
        analysis: &Analysis,
        nest: &Nest,
        decision: Decision,
    ) -> Result<Option<Outcome>, String> {
        self.runtime.counters.cpu_launches.add(1);
        let meter = self.bring_to_host(analysis, nest);
        let start = decision.choice.is_timed.then(Instant::now);
        // SAFETY: the caller vouches for the shape.
        let outcome = unsafe { self.inspect_and_attempt(analysis, nest, false) };
        let kernels = start.map(|start| start.elapsed().as_secs_f64());
        self.learn(decision, &outcome, Meter { kernels, ..meter });
        outcome
    }

    /// The same, on the first `devices`.
    #[inline(never)]
    #[track_caller]
    pub(super) unsafe fn on_chosen_devices(
        &self,
        analysis: &Analysis,
        nest: &Nest,
        decision: Decision,
        devices: usize,
    ) -> Result<Option<Outcome>, String> {
        let meter = Cell::new(Meter {
            kernels: decision.choice.is_timed.then_some(0.0),
            ..Meter::default()
        });
        let launch = Launch { devices, meter: Some(&meter), ..*self };
        // SAFETY: the caller vouches for the shape.
        let outcome = unsafe { launch.on_devices_or_cpu(analysis, nest) };
        self.learn(decision, &outcome, meter.get());
        outcome
    }

    fn learn(&self, decision: Decision, outcome: &Result<Option<Outcome>, String>, meter: Meter) {
        // A loop that was handed back has not run yet, so its time is unknown.
        if let Ok(Some(_)) = outcome {
            self.runtime.learn(self.site, decision, meter);
        }
    }

    fn demand(&self, analysis: &Analysis, nest: &Nest, code: &device_code::KernelCode) -> Demand {
        let load = analysis.load.get_or_init(|| analysis.instance.load(nest));
        let (mut bytes, mut passing) = (0.0, 0.0);
        for (operand, words) in self.operands.iter().zip(&load.words) {
            let own = words * operand.host.word_size as f64;
            bytes += own;
            passing += if operand.residency.is_none() { own } else { 0.0 };
        }
        let iterations =
            nest.space[..nest.independent_levels].iter().map(|it| it.count() as f64).product();
        // The entry has a loop of its own, and another for the end of a batch.
        let batch = self.kernel.batch() as usize;
        let is_straight = code.loops <= batch.min(2);
        // With few iterations, the CPU cannot be far behind however long they are.
        let is_wide = iterations > LANES_PER_THREAD * *cpu::THREADS as f64;
        let arithmetic = code.instructions as f64 / batch as f64 / INSTRUCTIONS_PER_WORK;
        let each = match self.site.shape.open_ended && !is_straight && is_wide {
            true => OPEN_ENDED_WORK,
            false => arithmetic + if code.portable { 0.0 } else { MATH_WORK },
        };
        let hidden_work = (each * nest.iterations() as f64 - load.work).max(0.0);
        let most_hidden_work = if is_straight {
            MOST_PER_GUESS * each * nest.iterations() as f64
        } else {
            f64::INFINITY
        };
        let waits = self.kernel.result_size() > 0 || code.can_fail(nest.in_bounds);
        Demand { iterations, work: load.work, hidden_work, most_hidden_work, bytes, passing, waits }
    }

    /// Lets the CPU use what the loop touches. It leaves the rest of a large array on the devices.
    #[track_caller]
    fn bring_to_host(&self, analysis: &Analysis, nest: &Nest) -> Meter {
        if !self.operands.iter().any(is_lent) {
            return Meter::default();
        }
        let footprint = analysis.instance.footprint(nest, &nest.space, false);
        let mut wholes = Vec::new();
        let serve = |engine: &mut Engine| -> Result<Meter, DeviceError> {
            engine.meter = Meter::default();
            let uses = self.operands.iter().zip(footprint.needs.iter().zip(&footprint.writes));
            for (operand, (needs, writes)) in uses.filter(|(operand, _)| is_lent(operand)) {
                let mut touched = needs.union(writes);
                let is_small = operand.bytes() <= SMALL_BYTES || operand.merger.is_some();
                if is_small || 2 * touched.count() >= operand.host.words as i64 {
                    touched = operand.own_words();
                    wholes.push(operand);
                }
                // SAFETY: a guard or an `Array` stands between the program and the memory.
                let id = unsafe { operand.lend(engine, None) };
                engine.serve_host(id, &touched, writes)?;
            }
            Ok(engine.meter)
        };
        let meter = with_engine(serve).expect("the host has room for its own arrays");
        for operand in wholes {
            operand.residency.inspect(|residency| residency.reclaim(operand.written));
        }
        meter
    }
}

/// Whether the engine must know of the CPU's use of the array.
fn is_lent(operand: &Operand) -> bool {
    operand.residency.is_some_and(|residency| residency.stands_in_way(operand.written))
}
