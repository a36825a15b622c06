//! Counts of what the program has done, and the report at exit.

mod notes;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use notes::Notes;
pub use notes::{Note, Rule};

use crate::settings::ReportChoice;

#[derive(Default)]
pub struct Counter(AtomicU64);

impl Counter {
    pub fn add(&self, amount: usize) {
        self.0.fetch_add(amount as u64, Relaxed);
    }

    fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

#[derive(Default)]
pub struct DeviceCounters {
    pub name: String,
    pub kernel_launches: Counter,
    pub iterations: Counter,
    held_bytes: AtomicU64,
    peak_bytes: AtomicU64,
}

impl DeviceCounters {
    pub fn allocated(&self, bytes: usize) {
        let held = self.held_bytes.fetch_add(bytes as u64, Relaxed) + bytes as u64;
        self.peak_bytes.fetch_max(held, Relaxed);
    }

    pub fn freed(&self, bytes: usize) {
        self.held_bytes.fetch_sub(bytes as u64, Relaxed);
    }
}

/// Bytes are those of arrays alone.
#[derive(Default)]
pub struct Counters {
    pub devices: Vec<DeviceCounters>,
    pub host_fallbacks: Counter,
    pub cpu_launches: Counter,
    pub replayed_launches: Counter,
    pub specialised_launches: Counter,
    pub copies: Counter,
    pub host_to_device_bytes: Counter,
    pub device_to_host_bytes: Counter,
    pub device_to_device_bytes: Counter,
    /// Set if there is to be a report.
    notes: Option<Notes>,
}

impl Counters {
    pub fn new(device_names: Vec<String>, report: &ReportChoice) -> Self {
        let devices =
            device_names.into_iter().map(|name| DeviceCounters { name, ..Default::default() });
        let notes = (*report != ReportChoice::Off).then(Notes::default);
        Counters { devices: devices.collect(), notes, ..Default::default() }
    }

    pub fn takes_notes(&self) -> bool {
        self.notes.is_some()
    }

    /// Counts a launch of so many `iterations` on a machine that has only the CPU.
    #[inline]
    pub fn count_without_devices(&self, iterations: impl FnOnce() -> i64) {
        // Threads would fight over the counts, for nothing if there is no report.
        if self.takes_notes() {
            self.devices[0].kernel_launches.add(1);
            self.devices[0].iterations.add(iterations() as usize);
        }
    }

    /// Counts what the optimiser has done with a launch of the loop at `location`.
    pub fn note(&self, location: &'static str, note: Note) {
        self.notes.iter().for_each(|notes| notes.add(location, note));
    }

    pub fn report(&self, choice: &ReportChoice, modelled_seconds: Option<f64>) {
        match choice {
            ReportChoice::Off => {}
            ReportChoice::Table => eprint!("{}", self.table(modelled_seconds)),
            ReportChoice::Json(path) => {
                if let Err(error) =
                    std::fs::write(path, format!("{:#}\n", self.json(modelled_seconds)))
                {
                    eprint!(
                        "jacc: cannot write JACC_REPORT to {}: {error}\n{}",
                        path.display(),
                        self.table(modelled_seconds)
                    );
                }
            }
        }
    }

    fn totals(&self) -> [(&'static str, u64); 9] {
        [
            (
                "kernel_launches",
                self.devices.iter().map(|device| device.kernel_launches.get()).sum(),
            ),
            ("cpu_launches", self.cpu_launches.get()),
            ("replayed_launches", self.replayed_launches.get()),
            ("specialised_launches", self.specialised_launches.get()),
            ("host_fallbacks", self.host_fallbacks.get()),
            ("copies", self.copies.get()),
            ("host_to_device_bytes", self.host_to_device_bytes.get()),
            ("device_to_host_bytes", self.device_to_host_bytes.get()),
            ("device_to_device_bytes", self.device_to_device_bytes.get()),
        ]
    }

    fn json(&self, modelled_seconds: Option<f64>) -> serde_json::Value {
        let device = |device: &DeviceCounters| {
            serde_json::json!({
                "name": device.name,
                "kernel_launches": device.kernel_launches.get(),
                "iterations": device.iterations.get(),
                "peak_bytes": device.peak_bytes.load(Relaxed),
            })
        };
        let mut report: serde_json::Value = self.totals().into_iter().collect();
        report["devices"] = self.devices.iter().map(device).collect();
        report["loops"] = self.notes.iter().flat_map(Notes::json).collect();
        if let Some(seconds) = modelled_seconds {
            report["modelled_seconds"] = seconds.into();
        }
        report
    }

    fn table(&self, modelled_seconds: Option<f64>) -> String {
        let totals = self
            .totals()
            .map(|(name, count)| format!("  {:<24}{count:>16}\n", name.replace('_', " ")));
        let devices = self.devices.iter().map(|device| {
            let (launches, peak) = (device.kernel_launches.get(), device.peak_bytes.load(Relaxed));
            format!("  {launches:>8}{:>16}{peak:>16}  {}\n", device.iterations.get(), device.name)
        });
        let model = modelled_seconds
            .map(|seconds| format!("  {:<24}{seconds:>16.6}\n", "modelled seconds"));
        format!(
            "jacc report\n{}{}  launches      iterations      peak bytes  device\n{}{}",
            totals.concat(),
            model.unwrap_or_default(),
            devices.collect::<String>(),
            self.notes.iter().map(Notes::table).collect::<String>()
        )
    }
}
