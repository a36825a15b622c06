//! The command line of a benchmark: `[--cpu | --gpu] [--quick] [FILTER…]`.

use std::error::Error;
use std::fmt::Display;
use std::process::ExitCode;

pub type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

pub struct Options<W> {
    /// Those whose names contain one of the filters, or all if there are none.
    pub workloads: Vec<W>,
    /// Fewer and shorter batches.
    pub quick: bool,
    cpu: bool,
    gpu: bool,
}

/// Runs a benchmark on those of `all` its workloads that the command line chooses.
pub fn main<W: Display>(all: Vec<W>, run: fn(Options<W>) -> Result) -> ExitCode {
    if cfg!(debug_assertions) {
        println!("Nothing is timed in a debug build: use `cargo bench`.");
    } else if let Err(error) = Options::parse(all).and_then(run) {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

impl<W: Display> Options<W> {
    fn parse(mut workloads: Vec<W>) -> Result<Self> {
        let (flags, filters): (Vec<_>, Vec<_>) =
            std::env::args().skip(1).partition(|argument| argument.starts_with('-'));
        let known = ["--bench", "--cpu", "--gpu", "--quick"];
        if let Some(flag) = flags.iter().find(|flag| !known.contains(&flag.as_str())) {
            return Err(format!("`{flag}` is none of --cpu, --gpu and --quick").into());
        }
        let [_, cpu, gpu, quick] = known.map(|name| flags.iter().any(|flag| flag == name));

        let matches = |workload: &W, filter: &String| workload.to_string().contains(filter);
        if let Some(filter) = filters.iter().find(|f| !workloads.iter().any(|w| matches(w, f))) {
            let names: Vec<_> = workloads.iter().map(W::to_string).collect();
            return Err(format!("`{filter}` matches none of: {}", names.join(", ")).into());
        }
        workloads.retain(|w| filters.is_empty() || filters.iter().any(|f| matches(w, f)));
        Ok(Options { workloads, quick, cpu: cpu || !gpu, gpu: gpu || !cpu })
    }

    /// Calls `measure` with each value of `JACC_DEVICES` to be measured, even if one fails.
    pub fn on_each_device(&self, measure: impl Fn(&str) -> Result) -> Result {
        let on_cpu = if self.cpu { measure("cpu") } else { Ok(()) };
        if self.gpu && jacc::gpus()?.iter().any(|gpu| gpu.supported) {
            measure("cuda")?;
        } else if self.gpu {
            println!("\nNo GPU rows: there is no usable GPU.");
        }
        on_cpu
    }
}
