//! Runs a peer that is a set of shared libraries: one for its memory, and one for each source.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{CStr, c_char, c_void};
use std::path::Path;

use libloading::Library;
use rayon::prelude::*;

use super::toolchain::{Toolchain, Unit};
use super::{Entrant, Missing};
use crate::Result;
use crate::answer::Answer;
use crate::buffer::Buffer;
use crate::contender::Contender;
use crate::section::Device;
use crate::workload::{Problem, Workload};

/// What `WORKLOAD` defines in `common/peer.h`.
type Entry = unsafe extern "C" fn(*const *mut c_void, *const usize, usize) -> f64;

/// The functions of `common/runtime.h`. Each ends the process if it fails.
#[derive(Clone, Copy)]
struct Runtime {
    obstacle: extern "C" fn(bool) -> *const c_char,
    allocate: extern "C" fn(usize) -> *mut c_void,
    free: unsafe extern "C" fn(*mut c_void),
    upload: unsafe extern "C" fn(*mut c_void, *const u8, usize),
    download: unsafe extern "C" fn(*mut u8, *const c_void, usize),
    wait: extern "C" fn(),
}

pub struct Native {
    toolchain: Toolchain,
    runtime: Runtime,
    libraries: BTreeMap<Unit, &'static Library>,
}

impl Runtime {
    fn load(library: &'static Library) -> Result<Self> {
        // SAFETY: `runtime.h` declares each with the type of its field.
        unsafe {
            Ok(Runtime {
                obstacle: *library.get("peer_obstacle")?,
                allocate: *library.get("peer_allocate")?,
                free: *library.get("peer_free")?,
                upload: *library.get("peer_upload")?,
                download: *library.get("peer_download")?,
                wait: *library.get("peer_wait")?,
            })
        }
    }

    fn obstacle(&self, device: Device) -> Option<String> {
        let text = (self.obstacle)(device == Device::Gpu);
        // SAFETY: one that is not null is a static C string.
        (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned())
    }
}

fn unit(workload: &Workload) -> Unit {
    Unit { stem: workload.source, contracts: workload.fast_math }
}

impl Native {
    /// A toolchain is missing if it cannot build and start its runtime. Any later failure is ours.
    pub fn build(
        toolchain: Toolchain,
        device: Device,
        sources: &Path,
        workloads: &[&Workload],
    ) -> Result<std::result::Result<Self, Missing>> {
        let runtime = match toolchain.build(sources, Unit::exact("runtime")) {
            Ok(library) => Runtime::load(library)?,
            Err(error) => return Ok(Err(Missing(error.lines().take(1).collect()))),
        };
        if let Some(obstacle) = runtime.obstacle(device) {
            return Ok(Err(Missing(obstacle)));
        }
        let units: BTreeSet<_> = workloads.iter().map(|workload| unit(workload)).collect();
        let units = units.into_par_iter().filter(|&unit| toolchain.builds(unit));
        let libraries = units.map(|unit| Ok((unit, toolchain.build(sources, unit)?)));
        Ok(Ok(Native { toolchain, runtime, libraries: libraries.collect::<Result<_>>()? }))
    }

    /// Copies the problem into the peer's memory, unless it has no version of the workload.
    pub fn load(&self, workload: &Workload, problem: &Problem) -> Result<Option<Run>> {
        let Some(library) = self.libraries.get(&unit(workload)) else { return Ok(None) };
        // SAFETY: a workload's entry is defined by `WORKLOAD`.
        let entry = *unsafe { library.get::<Entry>(workload.entry) }?;
        let allocate = |array: &Buffer| (self.runtime.allocate)(array.view::<u8>().len());
        let mut run = Run {
            runtime: self.runtime,
            entry,
            sizes: problem.sizes,
            addresses: problem.arrays.iter().map(allocate).collect(),
            likes: problem.arrays.iter().map(Buffer::blank).collect(),
            results: workload.results,
            scalar: 0.0,
        };
        problem.arrays.iter().enumerate().for_each(|(position, array)| run.upload(position, array));
        Ok(Some(run))
    }
}

impl Entrant for Native {
    fn description(&self) -> String {
        self.toolchain.description()
    }

    fn enter(&self, workload: &Workload, problem: &Problem) -> Result<Option<Box<dyn Contender>>> {
        Ok(self.load(workload, problem)?.map(|run| Box::new(run) as _))
    }
}

pub struct Run {
    runtime: Runtime,
    entry: Entry,
    sizes: &'static [usize],
    /// Of the arrays, in the peer's memory.
    addresses: Vec<*mut c_void>,
    /// Their types and lengths. Zeros that are never touched take no memory.
    likes: Vec<Buffer>,
    results: &'static [usize],
    scalar: f64,
}

impl Run {
    pub fn upload(&mut self, position: usize, array: &Buffer) {
        let bytes = array.view::<u8>();
        assert_eq!(bytes.len(), self.likes[position].view::<u8>().len());
        // SAFETY: both sides have this many bytes, as just checked.
        unsafe { (self.runtime.upload)(self.addresses[position], bytes.as_ptr(), bytes.len()) }
    }

    pub fn download(&self, position: usize, array: &mut Buffer) {
        let bytes = array.view_mut::<u8>();
        assert_eq!(bytes.len(), self.likes[position].view::<u8>().len());
        // SAFETY: both sides have this many bytes, as just checked.
        unsafe {
            (self.runtime.download)(bytes.as_mut_ptr(), self.addresses[position], bytes.len())
        }
    }
}

impl Contender for Run {
    fn launch(&mut self, steps: usize) {
        // SAFETY: these are separate copies of the arrays that the entry's workload made for these sizes.
        self.scalar = unsafe { (self.entry)(self.addresses.as_ptr(), self.sizes.as_ptr(), steps) };
    }

    fn wait(&mut self) {
        (self.runtime.wait)();
    }

    fn answer(&mut self) -> Answer {
        let download = |&position: &usize| {
            let mut array = self.likes[position].blank();
            self.download(position, &mut array);
            array
        };
        Answer { arrays: self.results.iter().map(download).collect(), scalar: self.scalar }
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        for &address in &self.addresses {
            // SAFETY: `load` allocated it, and every batch has been waited for.
            unsafe { (self.runtime.free)(address) }
        }
    }
}
