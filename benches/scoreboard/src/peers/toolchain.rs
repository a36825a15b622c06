//! Compiles the C and the CUDA C++ under `peers/` into shared libraries.

use std::path::{Path, PathBuf};
use std::process::Command;

use libloading::Library;

/// The sources that are run with OpenACC too.
const FOR_OPENACC: [&str; 5] = ["stream", "black_scholes", "jacobi", "himeno", "fdtd"];

#[derive(Clone, Copy, PartialEq)]
pub enum Toolchain {
    OpenMp,
    OpenAcc,
    Cuda,
}

/// What one library is built from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unit {
    pub stem: &'static str,
    /// Whether nvcc may fuse a multiplication with an addition, as it does by default.
    pub contracts: bool,
}

impl Unit {
    pub const fn exact(stem: &'static str) -> Self {
        Unit { stem, contracts: false }
    }
}

impl Toolchain {
    fn compiler(self) -> &'static str {
        if self == Toolchain::Cuda { "nvcc" } else { "gcc" }
    }

    /// Holds its `loops.h`, its `runtime`, and the workloads that are written for it alone.
    fn directory(self) -> &'static str {
        match self {
            Toolchain::OpenMp => "openmp",
            Toolchain::OpenAcc => "openacc",
            Toolchain::Cuda => "cuda",
        }
    }

    /// A file, since `scripts/sass-report` needs nvcc's too.
    fn flags(self) -> impl Iterator<Item = &'static str> {
        let file = super::SOURCES.get_file(format!("{}/flags", self.directory()));
        file.and_then(|file| file.contents_utf8()).expect("each has one").split_whitespace()
    }

    pub fn description(self) -> String {
        let output = Command::new(self.compiler()).arg("--version").output();
        let text = output.map(|output| output.stdout).unwrap_or_default();
        let text = String::from_utf8_lossy(&text);
        let version = text.lines().find(|line| line.contains("release")).or(text.lines().next());
        let flags: Vec<_> = self.flags().collect();
        format!("{} {}", version.unwrap_or(self.compiler()), flags.join(" "))
    }

    pub fn builds(self, unit: Unit) -> bool {
        let is_listed = self != Toolchain::OpenAcc || FOR_OPENACC.contains(&unit.stem);
        is_listed && (self == Toolchain::Cuda || !unit.contracts)
    }

    /// Its own version of a source, or else the one that all share.
    fn source(self, sources: &Path, stem: &str) -> PathBuf {
        let extension = if self == Toolchain::Cuda { "cu" } else { "c" };
        let own = PathBuf::from(format!("{}/{stem}.{extension}", self.directory()));
        if sources.join(&own).exists() { own } else { format!("common/{stem}.c").into() }
    }

    /// Compiles and loads it. A library is never unloaded, since its threads may outlive it.
    pub fn build(self, sources: &Path, unit: Unit) -> Result<&'static Library, String> {
        let (compiler, source) = (self.compiler(), self.source(sources, unit.stem));
        let library =
            sources.join(format!("{}-{}-{}.so", self.directory(), unit.stem, unit.contracts));
        let mut command = Command::new(compiler);
        command.current_dir(sources).arg(&source);
        command.args(self.flags().filter(|&flag| !(unit.contracts && flag == "-fmad=false")));
        match self {
            Toolchain::Cuda => command.args(["-x", "cu", "-arch=native", "-Xcompiler=-fPIC"]),
            Toolchain::OpenMp | Toolchain::OpenAcc => command.args(["-fPIC", "-lm"]),
        };
        command.args(["-shared", "-Icommon", "-I", self.directory(), "-o"]).arg(&library);
        let output =
            command.output().map_err(|error| format!("{compiler} does not start: {error}"))?;
        if !output.status.success() {
            let errors = String::from_utf8_lossy(&output.stderr);
            return Err(format!("{compiler} fails on {}: {}", source.display(), errors.trim_end()));
        }
        // SAFETY: it was just built from our sources, and only its compiler's runtime runs on loading.
        let loaded = unsafe { Library::new(&library) };
        Ok(Box::leak(Box::new(loaded.map_err(|error| format!("{compiler}'s library: {error:?}"))?)))
    }
}
