//! Annotated loops and a kernel launched through `cust` work on the same arrays, on one stream.
//!
//! `JACC_REPORT=1 cargo run --release --features cust --example cust_interop` shows that jacc
//! copies no element to or from the host, and on one GPU none at all.
#![allow(clippy::needless_range_loop, reason = "index loops are the subject")]

use std::error::Error;

use cust::prelude::*;
use jacc::acc;

const N: usize = 10_000;
const THREADS: u32 = 256;

/// `y[i] += x[i] * x[i]`.
const ADD_SQUARES: &str = "
.version 7.1
.target sm_70
.address_size 64

.visible .entry add_squares(.param .u64 x, .param .u64 y, .param .u64 len)
{
    .reg .pred %p<1>;
    .reg .b32 %r<4>;
    .reg .b64 %rd<7>;

    mov.u32 %r0, %ctaid.x;
    mov.u32 %r1, %ntid.x;
    mov.u32 %r2, %tid.x;
    mad.lo.u32 %r3, %r0, %r1, %r2;
    cvt.u64.u32 %rd0, %r3;
    ld.param.u64 %rd1, [len];
    setp.ge.u64 %p0, %rd0, %rd1;
    @%p0 bra DONE;

    ld.param.u64 %rd2, [x];
    ld.param.u64 %rd3, [y];
    mad.lo.u64 %rd2, %rd0, 8, %rd2;
    mad.lo.u64 %rd3, %rd0, 8, %rd3;
    ld.u64 %rd4, [%rd2];
    ld.u64 %rd5, [%rd3];
    mad.lo.u64 %rd6, %rd4, %rd4, %rd5;
    st.u64 [%rd3], %rd6;
DONE:
    ret;
}
";

/// jacc's arrays go to a cust kernel, between two loops.
#[acc::data(create(x, y))]
fn lend_to_cust(add_squares: &Function, stream: &Stream) -> cust::error::CudaResult<u64> {
    let (mut x, mut y) = (vec![0u64; N], vec![0u64; N]);
    #[acc::parallel]
    for i in 0..N {
        x[i] = i as u64;
        y[i] = 1;
    }
    #[acc::host_data(use_device(x, y))]
    // SAFETY: the kernel takes two arrays of `u64` and their length, and writes only the second.
    unsafe {
        let (from, to, len) = (x.as_device_ptr(), y.as_mut_device_ptr(), y.len());
        launch!(add_squares<<<blocks(len), THREADS, 0, stream>>>(from, to, len))?;
    }
    let mut sum = 0;
    #[acc::parallel]
    for i in 0..N {
        sum += y[i];
    }
    Ok(sum)
}

#[acc::parallel(deviceptr(x))]
fn count_up(x: &mut DeviceBuffer<u64>) {
    for i in 0..x.len() {
        x[i] = i as u64;
    }
}

#[acc::parallel(deviceptr(x, y))]
fn add_differences(x: &DeviceBuffer<u64>, y: &mut DeviceBuffer<u64>) {
    for i in 1..x.len() {
        y[i] += x[i] - x[i - 1];
    }
}

/// cust's buffers go to two loops, around a cust kernel.
fn borrow_from_cust(add_squares: &Function, stream: &Stream) -> cust::error::CudaResult<Vec<u64>> {
    let (mut x, mut y) = (DeviceBuffer::zeroed(N)?, DeviceBuffer::zeroed(N)?);
    count_up(&mut x);
    let (from, to) = (x.as_device_ptr(), y.as_device_ptr());
    // SAFETY: as above. The next loop comes after the kernel, and ends before the buffers do.
    unsafe { launch!(add_squares<<<blocks(N), THREADS, 0, stream>>>(from, to, N)) }?;
    add_differences(&x, &mut y);
    y.as_host_vec()
}

fn blocks(len: usize) -> u32 {
    (len as u32).div_ceil(THREADS)
}

fn main() -> Result<(), Box<dyn Error>> {
    let _context = jacc::interop::cust::context()?;
    let module = Module::from_ptx(ADD_SQUARES, &[])?;
    let add_squares = module.get_function("add_squares")?;
    let own = Stream::new(StreamFlags::DEFAULT, None)?;

    let squares = (0..N as u64).map(|i| i * i);
    let expected: Vec<_> = squares.clone().map(|square| square + square.min(1)).collect();
    // jacc's stream needs no switch between streams, but any of cust's is kept in order too.
    for stream in [jacc::interop::cust::stream()?, &own] {
        assert_eq!(lend_to_cust(&add_squares, stream)?, squares.clone().sum::<u64>() + N as u64);
        assert_eq!(borrow_from_cust(&add_squares, stream)?, expected);
    }
    println!("cust and jacc shared arrays on {}", jacc::devices().join(", "));
    Ok(())
}
