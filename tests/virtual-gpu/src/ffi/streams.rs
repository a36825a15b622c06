//! Entry points for streams and events.

use super::{Out, call, check_flags, query};
use crate::{Handle, Status};

const STREAM_NON_BLOCKING: u32 = 1;
const EVENT_BLOCKING_SYNC: u32 = 1;
const EVENT_DISABLE_TIMING: u32 = 2;

#[unsafe(no_mangle)]
pub extern "C" fn cuStreamCreate(out: Out<Handle>, flags: u32) -> Status {
    query("cuStreamCreate", out, |driver| {
        check_flags(flags, STREAM_NON_BLOCKING)?;
        driver.create_stream(flags != STREAM_NON_BLOCKING)
    })
}

/// A priority is only a hint.
#[unsafe(no_mangle)]
pub extern "C" fn cuStreamCreateWithPriority(out: Out<Handle>, flags: u32, _: i32) -> Status {
    cuStreamCreate(out, flags)
}

#[unsafe(no_mangle)]
pub extern "C" fn cuStreamSynchronize(stream: Handle) -> Status {
    call("cuStreamSynchronize", |driver| driver.synchronize_stream(stream))
}

#[unsafe(no_mangle)]
pub extern "C" fn cuStreamWaitEvent(stream: Handle, event: Handle, flags: u32) -> Status {
    call("cuStreamWaitEvent", |driver| {
        check_flags(flags, 0).and_then(|()| driver.wait_for_event(stream, event))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuStreamDestroy_v2(stream: Handle) -> Status {
    call("cuStreamDestroy", |driver| driver.destroy_stream(stream))
}

#[unsafe(no_mangle)]
pub extern "C" fn cuEventCreate(out: Out<Handle>, flags: u32) -> Status {
    query("cuEventCreate", out, |driver| {
        check_flags(flags, EVENT_BLOCKING_SYNC | EVENT_DISABLE_TIMING)?;
        driver.create_event()
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cuEventRecord(event: Handle, stream: Handle) -> Status {
    call("cuEventRecord", |driver| driver.record_event(event, stream))
}

#[unsafe(no_mangle)]
pub extern "C" fn cuEventSynchronize(event: Handle) -> Status {
    call("cuEventSynchronize", |driver| driver.synchronize_event(event))
}

#[unsafe(no_mangle)]
pub extern "C" fn cuEventDestroy_v2(event: Handle) -> Status {
    call("cuEventDestroy", |driver| driver.destroy_event(event))
}
