//! Entry points for devices and contexts.

use std::ffi::c_char;

use super::{Out, call, check_flags, query, write_text};
use crate::error::violation;
use crate::{Handle, Status, limits};

/// CUDA 13.0.
const DRIVER_VERSION: i32 = 13_000;

#[unsafe(no_mangle)]
pub extern "C" fn cuInit(flags: u32) -> Status {
    call("cuInit", |driver| check_flags(flags, 0).and_then(|()| driver.init()))
}

#[unsafe(no_mangle)]
pub extern "C" fn cuDriverGetVersion(out: Out<i32>) -> Status {
    query("cuDriverGetVersion", out, |_| Ok(DRIVER_VERSION))
}

#[unsafe(no_mangle)]
pub extern "C" fn cuDeviceGetCount(out: Out<i32>) -> Status {
    query("cuDeviceGetCount", out, |driver| driver.device_count().map(i32::from))
}

#[unsafe(no_mangle)]
pub extern "C" fn cuDeviceGet(out: Out<i32>, ordinal: i32) -> Status {
    query("cuDeviceGet", out, |driver| driver.device(ordinal).map(|_| ordinal))
}

/// # Safety
///
/// `buffer` must have `capacity` writable bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuDeviceGetName(
    buffer: *mut c_char,
    capacity: i32,
    device: i32,
) -> Status {
    call("cuDeviceGetName", |driver| {
        driver.device(device)?;
        // SAFETY: the caller vouches for the buffer.
        unsafe { write_text("Virtual GPU", buffer, capacity.try_into().unwrap_or(0)) };
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuDeviceGetAttribute(out: Out<i32>, attribute: u32, device: i32) -> Status {
    query("cuDeviceGetAttribute", out, |driver| {
        driver.device(device)?;
        limits::attribute(attribute, driver.bandwidth())
            .ok_or_else(|| violation!("attribute {attribute} is not modelled"))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuDeviceTotalMem_v2(out: Out<usize>, device: i32) -> Status {
    query("cuDeviceTotalMem", out, |driver| driver.device(device).map(|_| driver.total_memory()))
}

#[unsafe(no_mangle)]
pub extern "C" fn cuDeviceCanAccessPeer(out: Out<i32>, device: i32, peer: i32) -> Status {
    query("cuDeviceCanAccessPeer", out, |driver| {
        Ok(driver.can_access_peer(driver.device(device)?, driver.device(peer)?).into())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuDevicePrimaryCtxRetain(out: Out<Handle>, device: i32) -> Status {
    query("cuDevicePrimaryCtxRetain", out, |driver| {
        Ok(driver.retain_context(driver.device(device)?))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuDevicePrimaryCtxRelease_v2(device: i32) -> Status {
    call("cuDevicePrimaryCtxRelease", |driver| driver.release_context(driver.device(device)?))
}

#[unsafe(no_mangle)]
pub extern "C" fn cuDevicePrimaryCtxSetFlags_v2(device: i32, flags: u32) -> Status {
    call("cuDevicePrimaryCtxSetFlags", |driver| {
        driver.device(device).and_then(|_| check_flags(flags, 0))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuCtxSetCurrent(context: Handle) -> Status {
    call("cuCtxSetCurrent", |driver| driver.set_context(context))
}

#[unsafe(no_mangle)]
pub extern "C" fn cuCtxGetCurrent(out: Out<Handle>) -> Status {
    query("cuCtxGetCurrent", out, |driver| driver.current_context())
}

#[unsafe(no_mangle)]
pub extern "C" fn cuCtxPushCurrent_v2(context: Handle) -> Status {
    call("cuCtxPushCurrent", |driver| driver.push_context(context))
}

#[unsafe(no_mangle)]
pub extern "C" fn cuCtxPopCurrent_v2(optional_out: Out<Handle>) -> Status {
    call("cuCtxPopCurrent", |driver| {
        let context = driver.pop_context()?;
        if let Some(out) = optional_out {
            out.write(context);
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuCtxSynchronize() -> Status {
    call("cuCtxSynchronize", |driver| driver.synchronize_context())
}

#[unsafe(no_mangle)]
pub extern "C" fn cuCtxEnablePeerAccess(peer: Handle, flags: u32) -> Status {
    call("cuCtxEnablePeerAccess", |driver| {
        check_flags(flags, 0).and_then(|()| driver.enable_peer_access(peer))
    })
}
