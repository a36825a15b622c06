//! Owns the devices, and the buffers and coherence state of each array on them.

mod bound;
mod commands;
mod exchange;
mod loops;
mod meter;
mod requests;
mod series;

use std::sync::Arc;

pub use bound::{Bound, Lent};
use foldhash::HashMap;
pub use meter::Meter;

use crate::backend::{DeviceError, Devices};
use crate::machine::Machine;
use crate::model::Timeline;
use crate::plan::{Buffer, Coherence, Command, plan_download};
use crate::recent::Recent;
use crate::recycled::List;
use crate::report::Counters;
use crate::sets::{Frame, IndexSet, Span};

/// Why a loop cannot run on the devices, if they run out of memory.
pub const NO_ROOM: &str = "its arrays do not fit in the devices' memory";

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
pub struct ViewFacts {
    pub len: usize,
    /// By device, what stands for that, if the view only describes a [window](jacc_kernels::Window).
    pub lens: Option<Vec<usize>>,
    /// How far each device's copies lie from those of the one before, in bytes.
    pub device_stride: usize,
    /// Whether the kernel may write its array.
    pub written: bool,
}

struct Resident {
    /// Stays valid and writable for as long as a device has elements that the host lacks.
    host: HostArray,
    coherence: Arc<Coherence>,
    allocations: Vec<Allocation>,
    /// How often the host has come for single elements since the last launch.
    visits: usize,
    /// How often words have gone to the host so that it could exchange its buffers.
    rescues: u32,
}

struct Allocation {
    device: usize,
    frame: Frame,
    address: *mut u8,
    bytes: usize,
    /// How many users outside jacc have the address. While any has, it is neither evicted nor freed.
    pins: usize,
}

pub struct Engine {
    devices: Box<dyn Devices>,
    machine: &'static Machine,
    counters: &'static Counters,
    residents: HashMap<ArrayId, Resident>,
    /// By key, whether a kernel has a packed form.
    packs: HashMap<u64, bool>,
    /// By fingerprint, the seconds that fused kernels would have saved so far.
    credits: HashMap<u64, f64>,
    trades: Recent<exchange::KnownTrade>,
    /// That of simulated devices.
    timeline: Option<Timeline>,
    pub meter: Meter,
    /// Whether all loops so far could keep to the blocks that others chose.
    pub blocks_pay: bool,
}

// SAFETY: a resident's host memory is only touched on behalf of its owner, or to deliver elements
// that the host lacks and so holds no reference to. Elements are `Send`.
unsafe impl Send for Engine {}

impl Engine {
    pub fn new(devices: Box<dyn Devices>, counters: &'static Counters) -> Self {
        let machine = Box::leak(Box::new(Machine { devices: devices.specifications() }));
        let timeline = devices.is_simulated().then(|| Timeline::new(machine));
        Engine {
            devices,
            machine,
            counters,
            residents: HashMap::default(),
            packs: HashMap::default(),
            credits: HashMap::default(),
            trades: Recent::new(),
            meter: Meter::default(),
            blocks_pay: true,
            timeline,
        }
    }

    pub fn machine(&self) -> &'static Machine {
        self.machine
    }

    /// How long real devices would have taken so far, if these are simulated.
    pub fn modelled_seconds(&self) -> Option<f64> {
        self.timeline.as_ref().map(Timeline::end)
    }

    pub fn devices(&self) -> &dyn Devices {
        &*self.devices
    }

    /// Takes note of an array whose only current copy is at `host`. Keeps its buffers if they fit.
    /// Only its `own` words are ever touched.
    pub fn admit(&mut self, id: ArrayId, host: HostArray, own: IndexSet) {
        let mut coherence = Coherence::on_host(own, host.word_size);
        if self.residents.get(&id).is_some_and(|resident| resident.host.words != host.words) {
            self.forget(id);
        }
        let allocations = self.residents.remove(&id).map_or(Vec::new(), |resident| {
            coherence.inherit(&resident.coherence);
            resident.allocations
        });
        self.residents.insert(
            id,
            Resident { host, coherence: Arc::new(coherence), allocations, visits: 0, rescues: 0 },
        );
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

    pub fn states(&self, arrays: &[ArrayId]) -> List<Arc<Coherence>> {
        arrays.iter().map(|id| self.residents[id].coherence.clone()).collect()
    }

    pub fn host_is_current(&self, id: ArrayId) -> bool {
        self.residents[&id].coherence.host_is_current()
    }

    /// Brings all of an array up to date on the host.
    pub fn download(&mut self, id: ArrayId) -> Result<(), DeviceError> {
        self.download_part(id, 0..self.residents[&id].coherence.len)
    }

    fn download_part(&mut self, id: ArrayId, part: Span) -> Result<(), DeviceError> {
        match self.residents[&id].coherence.host.contains_all(&part) {
            true => Ok(()),
            false => self.download_set(id, &part.into()),
        }
    }

    fn download_set(&mut self, id: ArrayId, wanted: &IndexSet) -> Result<(), DeviceError> {
        let resident = &self.residents[&id];
        // After a visit, the program may hold references to the elements that the host has.
        let (commands, coherence) =
            plan_download(&resident.coherence, wanted, resident.visits == 0);
        self.carry_out(&commands, &[id], None)?;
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

    /// See [`Coherence::is_borrowed`].
    pub fn set_borrowed(&mut self, id: ArrayId, is_borrowed: bool) {
        let state = &mut self.resident(id).coherence;
        if state.is_borrowed != is_borrowed {
            Arc::make_mut(state).is_borrowed = is_borrowed;
        }
    }

    /// Makes all of a plan's allocations or none, so that running out of memory changes nothing.
    fn allocate_for(
        &mut self,
        commands: &[Command],
        arrays: &[ArrayId],
    ) -> Result<(), DeviceError> {
        let mut made = Vec::new();
        for command in commands {
            let Command::Allocate(Buffer { array, device, frame }) = command else { continue };
            let bytes = frame.len() as usize * self.residents[&arrays[*array]].host.word_size;
            match self.devices.allocate(*device, bytes) {
                Ok(address) => {
                    self.counters.devices[*device].allocated(bytes);
                    made.push((
                        arrays[*array],
                        Allocation {
                            device: *device,
                            frame: frame.clone(),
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
        let (host, before) = (resident.host, resident.coherence.clone());
        self.forget(id);
        self.admit(id, host, before.own.clone());
        let after = Arc::make_mut(&mut self.resident(id).coherence);
        (after.zones, after.is_borrowed) = (before.zones.clone(), before.is_borrowed);
        Ok(())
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
            allocation.device == buffer.device && allocation.frame == buffer.frame
        };
        self.allocations.iter().position(is_it).expect("a plan names only buffers that exist")
    }

    fn address_of(&self, buffer: &Buffer) -> *mut u8 {
        self.allocations[self.position_of(buffer)].address
    }
}
