//! What a program asks of the engine between loops: prefetches, and memory shared with other code.

use std::sync::Arc;

use super::{Allocation, ArrayId, Engine};
use crate::backend::DeviceError;
use crate::backend::cuda::Cuda;
use crate::model::Timeline;
use crate::plan::{Buffer, Window, likely_shares, plan_upload};
use crate::sets::{Frame, IndexSet, Span, overlap};

impl Engine {
    /// The back end, if it is that of the GPUs.
    pub fn cuda(&mut self) -> Option<&mut Cuda> {
        self.devices.as_cuda()
    }

    /// Blocks until all queued work is done.
    pub fn synchronize(&mut self) -> Result<(), DeviceError> {
        self.timeline.iter_mut().for_each(Timeline::synchronize);
        self.devices.synchronize()
    }

    /// Makes `part` current on the host, where the program may then hold references to it.
    pub fn prefetch(&mut self, id: ArrayId, part: Span) -> Result<(), DeviceError> {
        let part = overlap(&part, &self.whole(id));
        if !part.is_empty() {
            self.download_part(id, part)?;
        }
        let resident = self.resident(id);
        resident.visits = resident.visits.max(1);
        Ok(())
    }

    /// Lets a loop on the host use the `touched` elements, and change those that it `writes`.
    pub fn serve_host(
        &mut self,
        id: ArrayId,
        touched: &IndexSet,
        writes: &IndexSet,
    ) -> Result<(), DeviceError> {
        self.download_set(id, touched)?;
        let state = &self.residents[&id].coherence;
        let held =
            state.windows.iter().map(|window| state.bytes(&window.current.intersection(writes)));
        held.for_each(|bytes| self.meter.host.add(bytes));
        let resident = self.resident(id);
        resident.visits = resident.visits.max(1);
        let writes = writes.intersection(&resident.coherence.own);
        Arc::make_mut(&mut resident.coherence).record_write(None, &writes);
        Ok(())
    }

    /// Spreads over the devices what only the host has of `part`.
    pub fn upload(&mut self, id: ArrayId, part: Span) -> Result<(), DeviceError> {
        let part = overlap(&part, &self.whole(id));
        self.deliver(id, &likely_shares(&self.residents[&id].coherence, &part, self.machine))
    }

    /// Makes all of an array, which must not be empty, current in one buffer on `device`.
    pub fn collect(&mut self, id: ArrayId, device: usize) -> Result<(), DeviceError> {
        if self.residents[&id].coherence.whole_window(device).is_some() {
            return Ok(());
        }
        let mut shares = vec![IndexSet::default(); device + 1];
        shares[device] = self.whole(id).into();
        match self.deliver(id, &shares) {
            Err(DeviceError::OutOfMemory) => {
                let ids: Vec<_> = self.residents.keys().copied().collect();
                ids.into_iter().try_for_each(|id| self.evict(id))?;
                self.deliver(id, &shares)
            }
            outcome => outcome,
        }
    }

    /// The address of an array collected on `device`, which holds until [`unpin`](Self::unpin).
    /// If other code `writes` there, no other copy is current.
    pub fn pin(&mut self, id: ArrayId, device: usize, writes: bool) -> *mut u8 {
        let state = &self.residents[&id].coherence;
        let is_only_there =
            state.whole_window(device).is_some_and(|it| state.is_current_only_in(Some(it)));
        if writes && !is_only_there {
            let whole = self.whole(id);
            let state = Arc::make_mut(&mut self.resident(id).coherence);
            let window = state.windows_on(device).find(|(_, it)| it.frame == whole.clone().into());
            let (window, _) = window.expect("the array has been collected");
            state.record_write(Some(window), &whole.into());
        }
        let allocation = self.whole_allocation(id, device);
        allocation.pins += 1;
        allocation.address
    }

    /// Undoes one [`pin`](Self::pin).
    pub fn unpin(&mut self, id: ArrayId, device: usize) {
        self.whole_allocation(id, device).pins -= 1;
    }

    /// Says that a newly admitted array's only current copy is other code's buffer on `device`.
    ///
    /// # Safety
    ///
    /// `address` must hold the array's `bytes` until the array is forgotten and the devices are idle.
    pub unsafe fn adopt(&mut self, id: ArrayId, device: usize, address: *mut u8, bytes: usize) {
        let frame = Frame::from(self.whole(id));
        self.counters.devices[device].allocated(bytes);
        let resident = self.resident(id);
        let window = Window { device, frame: frame.clone(), current: IndexSet::default() };
        Arc::make_mut(&mut resident.coherence).windows.push(window);
        resident.allocations.push(Allocation { device, frame, address, bytes, pins: 0 });
        self.pin(id, device, true);
    }

    fn deliver(&mut self, id: ArrayId, shares: &[IndexSet]) -> Result<(), DeviceError> {
        let (commands, after) = plan_upload(&self.residents[&id].coherence, shares, self.machine);
        self.allocate_for(&commands, &[id])?;
        self.carry_out(&commands, &[id], None)?;
        self.resident(id).coherence = Arc::new(after);
        Ok(())
    }

    fn whole(&self, id: ArrayId) -> Span {
        0..self.residents[&id].coherence.len
    }

    fn whole_allocation(&mut self, id: ArrayId, device: usize) -> &mut Allocation {
        let buffer = Buffer { array: 0, device, frame: self.whole(id).into() };
        let resident = self.resident(id);
        let position = resident.position_of(&buffer);
        &mut resident.allocations[position]
    }
}
