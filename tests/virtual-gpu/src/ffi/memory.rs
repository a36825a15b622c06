//! Entry points that allocate, fill and free memory.

use super::{Out, call, check_flags, query};
use crate::error::ensure;
use crate::{Handle, Status};

const POINTER_CONTEXT: u32 = 1;
const HOST_PORTABLE: u32 = 1;
const HOST_WRITE_COMBINED: u32 = 4;

#[unsafe(no_mangle)]
pub extern "C" fn cuMemAlloc_v2(out: Out<u64>, size: usize) -> Status {
    query("cuMemAlloc", out, |driver| driver.allocate(size))
}

#[unsafe(no_mangle)]
pub extern "C" fn cuMemFree_v2(address: u64) -> Status {
    call("cuMemFree", |driver| driver.free(address))
}

#[unsafe(no_mangle)]
pub extern "C" fn cuMemAllocHost_v2(out: Out<*mut u8>, size: usize) -> Status {
    query("cuMemAllocHost", out, |driver| driver.allocate_pinned(size))
}

#[unsafe(no_mangle)]
pub extern "C" fn cuMemHostAlloc(out: Out<*mut u8>, size: usize, flags: u32) -> Status {
    query("cuMemHostAlloc", out, |driver| {
        check_flags(flags, HOST_PORTABLE | HOST_WRITE_COMBINED)?;
        driver.allocate_pinned(size)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuMemFreeHost(start: *mut u8) -> Status {
    call("cuMemFreeHost", |driver| driver.free_pinned(start))
}

#[unsafe(no_mangle)]
pub extern "C" fn cuMemsetD8Async(address: u64, value: u8, len: usize, stream: Handle) -> Status {
    call("cuMemsetD8Async", |driver| driver.fill(address, value, len, stream))
}

/// Like the real one, it does not wait.
#[unsafe(no_mangle)]
pub extern "C" fn cuMemsetD8_v2(address: u64, value: u8, len: usize) -> Status {
    call("cuMemsetD8", |driver| driver.fill(address, value, len, Handle::NULL))
}

#[unsafe(no_mangle)]
pub extern "C" fn cuPointerGetAttribute(out: Out<Handle>, attribute: u32, address: u64) -> Status {
    query("cuPointerGetAttribute", out, |driver| {
        ensure!(attribute == POINTER_CONTEXT, "attribute {attribute} is not modelled");
        driver.context_of(address)
    })
}
