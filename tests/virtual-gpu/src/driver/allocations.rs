//! Allocating, filling and freeing memory.

use std::ops::Range;

use super::queues::Work;
use super::{Driver, Handle};
use crate::error::ensure;
use crate::memory::LARGEST_ALLOCATION;
use crate::{Result, Status};

fn nonzero(size: usize) -> Result<usize> {
    if size == 0 { Err(Status::InvalidValue.into()) } else { Ok(size) }
}

impl Driver {
    /// `cuMemAlloc`.
    pub fn allocate(&mut self, size: usize) -> Result<u64> {
        let device = self.current()?;
        let used: usize = self.allocations.on(device).map(|(_, size)| size).sum();
        if nonzero(size)? > LARGEST_ALLOCATION.min(self.settings.memory - used) {
            return Err(Status::OutOfMemory.into());
        }
        let address = self.memory.allocate(device, size);
        self.allocations.insert(Handle(address), device, size);
        Ok(address)
    }

    /// `cuMemFree`. The real one "may" wait for queued work, so this one does not.
    pub fn free(&mut self, address: u64) -> Result {
        let device = self.current()?;
        let size = self.allocations.remove(Handle(address), device)?;
        self.memory.free(address);
        self.check_unused(address..address + size as u64)
    }

    /// What the memory is said to pass, in bytes a second.
    pub fn bandwidth(&self) -> u64 {
        self.settings.bandwidth
    }

    /// `cuDeviceTotalMem`.
    pub fn total_memory(&self) -> usize {
        self.settings.memory
    }

    /// `cuPointerGetAttribute`, for the context whose allocation holds `address`.
    pub fn context_of(&self, address: u64) -> Result<Handle> {
        let holds =
            |(start, &size): (Handle, &usize)| (start.0..start.0 + size as u64).contains(&address);
        let owner = self.retained.keys().find(|&&device| self.allocations.on(device).any(holds));
        Ok(Handle::of_context(*owner.ok_or(Status::InvalidValue)?))
    }

    /// `cuMemAllocHost` and `cuMemHostAlloc`.
    pub fn allocate_pinned(&mut self, size: usize) -> Result<*mut u8> {
        let device = self.current()?;
        self.pinned.allocate(device, nonzero(size)?)
    }

    /// `cuMemFreeHost`.
    pub fn free_pinned(&mut self, start: *mut u8) -> Result {
        self.current()?;
        let addresses = self.pinned.free(start)?;
        self.check_unused(addresses)
    }

    /// Looks for queued copies and fills. A queued kernel is caught when it touches the memory.
    fn check_unused(&self, freed: Range<u64>) -> Result {
        let used = self.queues.work().any(|work| match work {
            Work::Copy(transfer) => {
                freed.contains(&transfer.from.address) || freed.contains(&transfer.to.address)
            }
            Work::Fill { address, .. } => freed.contains(address),
            Work::Launch(_) | Work::Wait(_) => false,
        });
        ensure!(!used, "the memory at {:#x} is freed while queued work uses it", freed.start);
        Ok(())
    }

    /// `cuMemsetD8Async`.
    pub fn fill(&mut self, address: u64, value: u8, len: usize, stream: Handle) -> Result {
        let queue = self.queue_of(stream)?;
        if len == 0 {
            return Ok(());
        }
        self.memory.resolve(queue.device, address, len)?;
        self.submit(queue, Work::Fill { address, value, len })
    }
}
