//! One kernel, as its description in the bitcode gives it.

use std::path::Path;

use super::constants;
use super::llvm::{Linkage, Module, Value};
use super::panics::Failure;

const MARKER: &str = "jacc_kernels::marker::kernel";
const SHARE_MARKER: &str = "jacc_kernels::marker::share";

pub struct Kernel {
    pub key: u64,
    /// `file:line:column`.
    pub location: String,
    /// The name of the PTX entry.
    pub entry: String,
    pub parameter_size: u64,
    pub parameter_align: u64,
    pub result_size: u64,
    pub fast_math: bool,
    /// See `jacc_rt::KernelCode` for these three.
    pub portable: bool,
    pub instructions: usize,
    pub loops: usize,
    /// Whether it has a function whose body here may differ from the host's in the last places.
    pub calls_math: bool,
    /// Whether it is simply left out if a GPU cannot run it.
    pub tentative: bool,
    /// The names of its two functions in the module, and the path that the first had in Rust.
    pub thread: String,
    pub combine: String,
    pub thread_path: String,
    pub failures: Vec<Failure>,
    /// Set in the form of a kernel that is run by teams.
    pub share: Option<Share>,
    /// The name of the function that runs one iteration, while it is to have a [point form](super::point).
    pub point: Option<String>,
    /// Where in its parameters the results that a thread starts from are.
    pub seed_offset: u64,
    /// The level along which its iterations can run in [lockstep](super::lockstep).
    pub lockstep_level: Option<usize>,
}

impl Kernel {
    /// The names of the functions that its entry calls. Other kernels may share them.
    pub fn functions(&self) -> impl Iterator<Item = &String> {
        [&self.thread, &self.combine]
            .into_iter()
            .chain(self.share.as_ref().map(|share| &share.combine))
    }

    /// The names of the functions into which its body is inlined.
    pub fn bodies(&self) -> impl Iterator<Item = &String> {
        [&self.thread].into_iter().chain(&self.point)
    }

    /// The name of the entry of its point form.
    pub fn point_entry(&self) -> Option<String> {
        self.point.as_ref().map(|_| format!("jacc_point_{:016x}", self.key))
    }
}

/// What the lanes of a team exchange.
pub struct Share {
    pub size: u64,
    /// The name of the function that combines two.
    pub combine: String,
}

/// Reads the optimised descriptions, and keeps their functions in place of them.
pub fn take_descriptions(module: Module) -> Result<Vec<Kernel>, String> {
    let markers = module.functions().into_iter().filter(|function| function.path() == MARKER);
    let mut kernels: Vec<Kernel> = Vec::new();
    for call in markers.flat_map(Value::users) {
        let arguments = call.operands();
        let kernel = read(&arguments).ok_or("a kernel's description did not fold to constants")?;
        // Several codegen units may each have a copy.
        if kernels.iter().all(|known| known.key != kernel.key) {
            let (thread, combine) = (arguments[6], arguments[7]);
            let for_teams = arguments[9].as_integer() != Some(0);
            let share = for_teams.then(|| take_share(thread, kernel.key)).flatten();
            // Teams would have nothing to share, so the runtime uses the kernel's other form.
            if for_teams && share.is_none() {
                continue;
            }
            keep(thread, &kernel.thread);
            let point = Some(arguments[11]).filter(|point| point.is_function());
            let point = point.map(|point| keep(point, &format!("jacc.point.{:x}", kernel.key)));
            kernels.push(Kernel {
                combine: keep(combine, &kernel.combine),
                share,
                point,
                ..kernel
            });
        }
    }
    module
        .functions()
        .into_iter()
        .filter(|function| function.name().starts_with("jacc.description."))
        .for_each(Value::delete);
    kernels.sort_by(|a, b| a.entry.cmp(&b.entry));
    Ok(kernels)
}

/// Keeps a function from being dropped. Returns its name: `name`, unless another kernel has named it.
fn keep(function: Value, name: &str) -> String {
    if !function.name().starts_with("jacc.") {
        function.rename(name);
    }
    function.set_linkage(Linkage::External);
    function.name()
}

/// Reads and removes the calls that describe a team's share.
fn take_share(thread: Value, key: u64) -> Option<Share> {
    let mut calls = thread.instructions();
    calls.retain(|call| call.callee().is_some_and(|callee| callee.path() == SHARE_MARKER));
    let arguments = calls.first()?.operands();
    let size = arguments[0].as_integer()?;
    calls.into_iter().for_each(Value::erase);
    Some(Share { size, combine: keep(arguments[1], &format!("jacc.share.{key:x}")) })
}

fn read(arguments: &[Value]) -> Option<Kernel> {
    let &[
        key,
        site,
        site_len,
        parameter_size,
        parameter_align,
        result_size,
        thread,
        _,
        fast_math,
        for_teams,
        tentative,
        _,
        seed_offset,
        lockstep_depth,
        ..,
    ] = arguments
    else {
        return None;
    };
    let (key, location) = (key.as_integer()?, constants::string(site, site_len.as_integer()?)?);
    let mut parts = location.rsplitn(3, ':').skip(1);
    let place = parts.next().zip(parts.next()).map_or("gather".to_owned(), |(line, file)| {
        let file = Path::new(file).file_stem().unwrap_or_default().to_string_lossy();
        format!("{}_{line}", file.replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
    });
    let form = if for_teams.as_integer()? != 0 { "teams_" } else { "" };
    let fast_math = fast_math.as_integer()? != 0;
    Some(Kernel {
        key,
        location,
        entry: format!(
            "jacc_{place}_{form}{key:016x}{}",
            if fast_math { "_fast_math" } else { "" }
        ),
        fast_math,
        tentative: tentative.as_integer()? != 0,
        parameter_size: parameter_size.as_integer()?,
        parameter_align: parameter_align.as_integer()?,
        result_size: result_size.as_integer()?,
        thread: format!("jacc.thread.{key:x}"),
        combine: format!("jacc.combine.{key:x}"),
        thread_path: thread.path(),
        portable: false,
        calls_math: false,
        instructions: 0,
        loops: 0,
        failures: Vec::new(),
        share: None,
        point: None,
        seed_offset: seed_offset.as_integer()?,
        lockstep_level: (lockstep_depth.as_integer()? as usize).checked_sub(1),
    })
}
