//! Carries out plans: owns the devices, and the buffers and coherence state of each array on them.

mod requests;

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::without_provenance_mut;
use std::sync::Arc;

use jacc_kernels::RawView;

use crate::backend::{BUFFER_ALIGN, DeviceError, Devices, Job, KernelPanic, Origin, Outcome};
use crate::plan::{Buffer, Coherence, Command, Place, Plan, plan_download};
use crate::report::Counters;
use crate::sets::{IndexSet, Span, span_len};

/// Names an array for as long as its owner lives. Addresses get reused; these do not.
pub type ArrayId = u64;

/// An array's memory on the host.
///
/// The engine and the planner count in words as large as the elements' alignment, so that loops
/// can agree on an array whether they see it as rows or as the cells in those.
#[derive(Clone, Copy)]
pub struct HostArray {
    pub address: *mut u8,
    pub words: usize,
    pub word_size: usize,
}

/// What a kernel is told of a view, besides its buffer.
#[derive(Clone, Copy)]
pub struct ViewFacts {
    pub len: usize,
    /// How far each device's copies lie from those of the one before, in bytes.
    pub device_stride: usize,
}

struct Resident {
    /// Stays valid and writable for as long as a device has elements that the host lacks.
    host: HostArray,
    coherence: Arc<Coherence>,
    allocations: Vec<Allocation>,
    /// How often the host has come for single elements since the last launch.
    visits: usize,
}

struct Allocation {
    device: usize,
    window: Span,
    address: *mut u8,
    bytes: usize,
    /// How many users outside jacc have the address. While any has, it is neither evicted nor freed.
    pins: usize,
}

pub struct Engine {
    devices: Box<dyn Devices>,
    counters: &'static Counters,
    residents: HashMap<ArrayId, Resident>,
}

// SAFETY: a resident's host memory is only touched on behalf of its owner, or to deliver elements
// that the host lacks and so holds no reference to. Elements are `Send`.
unsafe impl Send for Engine {}

impl Engine {
    pub fn new(devices: Box<dyn Devices>, counters: &'static Counters) -> Self {
        Engine { devices, counters, residents: HashMap::new() }
    }

    pub fn devices(&self) -> &dyn Devices {
        &*self.devices
    }

    /// Takes note of an array whose only current copy is at `host`. Keeps its buffers if they fit.
    /// Only its `own` words are ever touched.
    pub fn admit(&mut self, id: ArrayId, host: HostArray, own: IndexSet) {
        let mut coherence = Coherence::on_host(own, self.counters.devices.len());
        if self.residents.get(&id).is_some_and(|resident| resident.host.words != host.words) {
            self.forget(id);
        }
        let allocations = self.residents.remove(&id).map_or(Vec::new(), |resident| {
            for (replica, old) in coherence.replicas.iter_mut().zip(&resident.coherence.replicas) {
                replica.windows = old.windows.clone();
            }
            resident.allocations
        });
        self.residents
            .insert(id, Resident { host, coherence: Arc::new(coherence), allocations, visits: 0 });
    }

    /// Says where an admitted array's host memory is now.
    pub fn relocate(&mut self, id: ArrayId, address: *mut u8) {
        if let Some(resident) = self.residents.get_mut(&id) {
            resident.host.address = address;
        }
    }

    /// Drops an array's device copies.
    pub fn forget(&mut self, id: ArrayId) {
        for allocation in
            self.residents.remove(&id).into_iter().flat_map(|resident| resident.allocations)
        {
            self.release(allocation);
        }
    }

    pub fn host_is_current(&self, id: ArrayId) -> bool {
        self.residents[&id].coherence.host_is_current()
    }

    /// Brings all of an array up to date on the host.
    pub fn download(&mut self, id: ArrayId) -> Result<(), DeviceError> {
        self.download_part(id, 0..self.residents[&id].coherence.len)
    }

    fn download_part(&mut self, id: ArrayId, part: Span) -> Result<(), DeviceError> {
        let resident = &self.residents[&id];
        if resident.coherence.host.contains_all(&part) {
            return Ok(());
        }
        // After a visit, the program may hold references to the elements that the host has.
        let (commands, coherence) = plan_download(&resident.coherence, part, resident.visits == 0);
        commands.iter().try_for_each(|command| self.execute(command, &[id], None))?;
        self.resident(id).coherence = Arc::new(coherence);
        Ok(())
    }

    /// Lets the host use a few elements, without moving the rest. Declines, with `false`, once
    /// such visits have cost as much as moving everything would.
    pub fn visit(&mut self, id: ArrayId, part: Span, writes: bool) -> Result<bool, DeviceError> {
        const BYTES_PER_ROUND_TRIP: usize = 256 * 1024;
        const LEAST_VISITS: usize = 8;
        let resident = self.resident(id);
        resident.visits += 1;
        if resident.visits
            > LEAST_VISITS.max(resident.host.words * resident.host.word_size / BYTES_PER_ROUND_TRIP)
        {
            return Ok(false);
        }
        self.download_part(id, part.clone())?;
        if writes {
            Arc::make_mut(&mut self.resident(id).coherence).record_write(None, &part.into());
        }
        Ok(true)
    }

    /// Runs a loop on the admitted `arrays`, making room for it if need be.
    ///
    /// # Safety
    ///
    /// `plan` must give a plan for this job's loop, in which `arrays` have their types and lengths.
    pub unsafe fn run(
        &mut self,
        job: &Job,
        arrays: &[ArrayId],
        views: &[ViewFacts],
        plan: impl Fn(&[Arc<Coherence>]) -> Arc<Plan>,
    ) -> Result<Outcome, DeviceError> {
        let attempt = |engine: &mut Self| {
            let before: Vec<_> =
                arrays.iter().map(|id| engine.residents[id].coherence.clone()).collect();
            let plan = plan(&before);
            engine.allocate_for(&plan.commands, arrays).map(|()| plan)
        };
        let mut planned = attempt(self);
        // First evict the arrays that the loop does not use, then those that it does.
        for own in [false, true] {
            if matches!(planned, Err(DeviceError::OutOfMemory)) {
                let ids: Vec<_> = self
                    .residents
                    .keys()
                    .copied()
                    .filter(|id| arrays.contains(id) == own)
                    .collect();
                ids.into_iter().try_for_each(|id| self.evict(id))?;
                planned = attempt(self);
            }
        }
        let plan = planned?;
        for command in self.devices.schedule(&plan.commands) {
            self.execute(command, arrays, Some((job, views)))?;
        }
        let outcome = self.gather(job, &plan)?;
        for ((&id, after), unfetched) in arrays.iter().zip(&plan.after).zip(&plan.unfetched) {
            let resident = self.resident(id);
            resident.coherence = after.clone();
            resident.visits = 0;
            if outcome.is_err() {
                // What the host has there may be old, but it is valid, and the devices' may not be.
                Arc::make_mut(&mut resident.coherence).record_write(None, unfetched);
            }
        }
        Ok(outcome)
    }

    /// Combines the devices' results in order, or picks the first panic.
    fn gather(&mut self, job: &Job, plan: &Plan) -> Result<Outcome, DeviceError> {
        let mut total = None;
        for launch in
            plan.commands.iter().filter(|command| matches!(command, Command::Launch { .. }))
        {
            total = Some(match (total, self.devices.finish(launch.queue(), job)?) {
                (None, outcome) => outcome,
                (Some(Err(panic)), _) | (_, Err(panic)) => Err(panic),
                (Some(Ok(mut total)), Ok(results)) => {
                    // SAFETY: both are results of this kernel.
                    let combine = || unsafe { job.kernel.combine(&mut total, &results) };
                    // The operator may be the user's, and a panic here would poison the engine.
                    catch_unwind(AssertUnwindSafe(combine))
                        .map(|()| total)
                        .map_err(KernelPanic::Caught)
                }
            });
        }
        Ok(total.expect("a nest has at least one iteration"))
    }

    /// Makes all of a plan's allocations or none, so that running out of memory changes nothing.
    fn allocate_for(
        &mut self,
        commands: &[Command],
        arrays: &[ArrayId],
    ) -> Result<(), DeviceError> {
        let mut made = Vec::new();
        for command in commands {
            let Command::Allocate(Buffer { array, device, window }) = command else { continue };
            let bytes = span_len(window) as usize * self.residents[&arrays[*array]].host.word_size;
            match self.devices.allocate(*device, bytes) {
                Ok(address) => {
                    self.counters.devices[*device].allocated(bytes);
                    made.push((
                        arrays[*array],
                        Allocation {
                            device: *device,
                            window: window.clone(),
                            address,
                            bytes,
                            pins: 0,
                        },
                    ));
                }
                Err(error) => {
                    made.into_iter().for_each(|(_, allocation)| self.release(allocation));
                    return Err(error);
                }
            }
        }
        for (id, allocation) in made {
            self.resident(id).allocations.push(allocation);
        }
        Ok(())
    }

    fn evict(&mut self, id: ArrayId) -> Result<(), DeviceError> {
        if self.residents[&id].allocations.iter().any(|allocation| allocation.pins > 0) {
            return Ok(());
        }
        self.download(id)?;
        let resident = &self.residents[&id];
        let (host, own) = (resident.host, resident.coherence.own.clone());
        self.forget(id);
        self.admit(id, host, own);
        Ok(())
    }

    fn execute(
        &mut self,
        command: &Command,
        arrays: &[ArrayId],
        launch: Option<(&Job, &[ViewFacts])>,
    ) -> Result<(), DeviceError> {
        match command {
            Command::Allocate(_) => Ok(()),
            Command::Free(buffer) => {
                let resident = self.resident(arrays[buffer.array]);
                let allocation = resident.allocations.swap_remove(resident.position_of(buffer));
                self.release(allocation);
                Ok(())
            }
            Command::Copy { from, to, part } => {
                let ((from, word_size), (to, _)) =
                    (self.origin(from, arrays), self.origin(to, arrays));
                let bytes = part.count() as usize * word_size;
                match (from.device, to.device) {
                    _ if bytes == 0 => return Ok(()),
                    (None, _) => self.counters.host_to_device_bytes.add(bytes),
                    (_, None) => self.counters.device_to_host_bytes.add(bytes),
                    (from, to) if from != to => self.counters.device_to_device_bytes.add(bytes),
                    _ => {}
                }
                // SAFETY: a plan copies within the windows that it names, and orders each copy
                // after what writes its source. It writes the host only where the host is stale.
                part.rows(word_size)
                    .try_for_each(|rows| unsafe { self.devices.copy(from, to, rows) })
            }
            Command::Signal { device } => self.devices.signal(*device),
            Command::Wait { device, on } => self.devices.wait(*device, *on),
            Command::Launch { device, space, views } => {
                let (job, facts) = launch.expect("only a loop's plan has launches");
                let view = |(buffer, facts): (&Option<Buffer>, &ViewFacts)| {
                    let origin = buffer
                        .as_ref()
                        .map(|buffer| self.residents[&arrays[buffer.array]].origin_of(buffer));
                    // With no buffer, it may still give empty slices and elements of no size.
                    let origin = origin.unwrap_or(without_provenance_mut(BUFFER_ALIGN));
                    RawView {
                        origin: origin.wrapping_add(device * facts.device_stride),
                        len: facts.len,
                    }
                };
                let views: Vec<_> = views.iter().zip(facts).map(view).collect();
                self.counters.devices[*device].kernel_launches.add(1);
                // SAFETY: the plan has put each view's reach in its buffer, with current values.
                unsafe { self.devices.launch(*device, job, space, &views) }
            }
        }
    }

    /// Where a place's element 0 is, and the size of an element.
    fn origin(&self, place: &Place, arrays: &[ArrayId]) -> (Origin, usize) {
        let (Place::Host { array } | Place::Device(Buffer { array, .. })) = place;
        let resident = &self.residents[&arrays[*array]];
        let origin = match place {
            Place::Host { .. } => Origin { device: None, address: resident.host.address },
            Place::Device(buffer) => {
                Origin { device: Some(buffer.device), address: resident.origin_of(buffer) }
            }
        };
        (origin, resident.host.word_size)
    }

    fn release(&mut self, Allocation { device, address, bytes, pins, .. }: Allocation) {
        self.counters.devices[device].freed(bytes);
        if pins > 0 {
            return;
        }
        // SAFETY: `allocate_for` made it, and plans hold a device's queue until others have read from it.
        unsafe { self.devices.free(device, address, bytes) }
    }

    fn resident(&mut self, id: ArrayId) -> &mut Resident {
        self.residents.get_mut(&id).expect("the array has been admitted")
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        let ids: Vec<_> = self.residents.keys().copied().collect();
        ids.into_iter().for_each(|id| self.forget(id));
    }
}

impl Resident {
    fn position_of(&self, buffer: &Buffer) -> usize {
        let is_it = |allocation: &Allocation| {
            allocation.device == buffer.device && allocation.window == buffer.window
        };
        self.allocations.iter().position(is_it).expect("a plan names only buffers that exist")
    }

    fn origin_of(&self, buffer: &Buffer) -> *mut u8 {
        let address = self.allocations[self.position_of(buffer)].address;
        address.wrapping_sub(buffer.window.start as usize * self.host.word_size)
    }
}
