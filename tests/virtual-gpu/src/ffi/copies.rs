//! Entry points that copy memory.

use super::{call, non_null};
use crate::error::{ensure, violation};
use crate::memory::is_device_address;
use crate::{Endpoint, Handle, Place, Result, Status, Transfer};

/// The fields that say which memory one end of a pitched copy is in.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Location {
    /// A `CUmemorytype`.
    pub memory_type: u32,
    pub host: u64,
    pub device: u64,
    pub array: u64,
}

/// The `src` or the `dst` fields of [`Copy2D`].
#[derive(Clone, Copy)]
#[repr(C)]
pub struct End2D {
    pub x_bytes: usize,
    pub y: usize,
    pub location: Location,
    pub pitch: usize,
}

/// `CUDA_MEMCPY2D`.
#[repr(C)]
pub struct Copy2D {
    pub from: End2D,
    pub to: End2D,
    pub width: usize,
    pub rows: usize,
}

/// The `src` or the `dst` fields of [`Copy3DPeer`].
#[repr(C)]
pub struct End3D {
    pub x_bytes: usize,
    pub y: usize,
    pub z: usize,
    pub level_of_detail: usize,
    pub location: Location,
    pub context: Handle,
    pub pitch: usize,
    pub rows_per_slice: usize,
}

/// `CUDA_MEMCPY3D_PEER`.
#[repr(C)]
pub struct Copy3DPeer {
    pub from: End3D,
    pub to: End3D,
    pub width: usize,
    pub rows: usize,
    pub slices: usize,
}

impl End2D {
    fn endpoint(&self, width: usize) -> Result<Endpoint> {
        let Self { x_bytes, y, location, pitch } = *self;
        let (place, base) = match location.memory_type {
            1 => (Place::Host, location.host),
            2 => (Place::Device, location.device),
            4 if is_device_address(location.device) => (Place::Device, location.device),
            4 => (Place::Host, location.device),
            other => return Err(violation!("memory type {other} is not modelled")),
        };
        ensure!(
            x_bytes + width <= pitch,
            "a row of {width} bytes from byte {x_bytes} overruns the pitch of {pitch}"
        );
        Ok(Endpoint {
            place,
            address: base + (y * pitch + x_bytes) as u64,
            row_pitch: pitch,
            slice_pitch: 0,
        })
    }
}

impl End3D {
    fn endpoint(&self, width: usize, rows: usize) -> Result<Endpoint> {
        let Self { x_bytes, y, z, location, pitch, rows_per_slice, .. } = *self;
        ensure!(self.level_of_detail == 0, "the level of detail is not zero");
        ensure!(
            y + rows <= rows_per_slice,
            "{rows} rows from row {y} overrun the height of {rows_per_slice}"
        );
        let flat = End2D { x_bytes, y: z * rows_per_slice + y, location, pitch }.endpoint(width)?;
        let place =
            if flat.place == Place::Host { Place::Host } else { Place::Context(self.context) };
        Ok(Endpoint { place, slice_pitch: pitch * rows_per_slice, ..flat })
    }
}

/// Defines entry points that queue a [`Transfer`] on the stream that is their last argument.
macro_rules! copies {
    ($($symbol:ident($($argument:ident: $ty:ty),*) => $transfer:expr;)*) => {$(
        /// # Safety
        ///
        /// Any host memory that the copy names must stay valid until the copy has run.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $symbol($($argument: $ty,)* stream: Handle) -> Status {
            call(stringify!($symbol).trim_end_matches("_v2"), |driver| {
                let transfer = $transfer;
                // SAFETY: the caller makes the promise that `copy` asks for.
                unsafe { driver.copy(transfer, stream) }
            })
        }
    )*};
}

copies! {
    cuMemcpyHtoDAsync_v2(to: u64, from: u64, len: usize) =>
        Transfer::linear((Place::Device, to), (Place::Host, from), len);
    cuMemcpyDtoHAsync_v2(to: u64, from: u64, len: usize) =>
        Transfer::linear((Place::Host, to), (Place::Device, from), len);
    cuMemcpyDtoDAsync_v2(to: u64, from: u64, len: usize) =>
        Transfer::linear((Place::Device, to), (Place::Device, from), len);
    cuMemcpyPeerAsync(to: u64, to_context: Handle, from: u64, from_context: Handle, len: usize) =>
        Transfer::linear((Place::Context(to_context), to), (Place::Context(from_context), from), len);
    cuMemcpy2DAsync_v2(copy: Option<&Copy2D>) => non_null(copy)?.transfer()?;
    cuMemcpy3DPeerAsync(copy: Option<&Copy3DPeer>) => non_null(copy)?.transfer()?;
}

/// Defines entry points that copy on the default stream, and wait for that.
macro_rules! blocking_copies {
    ($($symbol:ident: $from:ident -> $to:ident;)*) => {$(
        /// # Safety
        ///
        /// The host's end must have `len` bytes.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $symbol(to: u64, from: u64, len: usize) -> Status {
            call(stringify!($symbol).trim_end_matches("_v2"), |driver| {
                let transfer = Transfer::linear((Place::$to, to), (Place::$from, from), len);
                // SAFETY: the caller vouches for the host's memory, and the copy has run on return.
                unsafe { driver.copy(transfer, Handle::NULL) }?;
                driver.synchronize_stream(Handle::NULL)
            })
        }
    )*};
}

blocking_copies! {
    cuMemcpyHtoD_v2: Host -> Device;
    cuMemcpyDtoH_v2: Device -> Host;
}

impl Copy2D {
    fn transfer(&self) -> Result<Transfer> {
        let Self { width, rows, .. } = *self;
        Ok(Transfer {
            to: self.to.endpoint(width)?,
            from: self.from.endpoint(width)?,
            width,
            rows,
            slices: 1,
        })
    }
}

impl Copy3DPeer {
    fn transfer(&self) -> Result<Transfer> {
        let Self { width, rows, slices, .. } = *self;
        let (to, from) = (self.to.endpoint(width, rows)?, self.from.endpoint(width, rows)?);
        Ok(Transfer { to, from, width, rows, slices })
    }
}
