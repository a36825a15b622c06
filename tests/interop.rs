//! `host_data` and `deviceptr`, with the driver's own calls in the place of another library.
//!
//! `examples/cust_interop.rs` does the same through `cust`, which these tests must do without.
#![allow(clippy::needless_range_loop, reason = "index loops are the subject")]

use test_support::Backend::{Devices, Virtual};
use test_support::{Outcome, Run};

const N: usize = 3000;
const BYTES: u64 = 4 * N as u64;

mod driver {
    use std::ffi::c_void;
    use std::sync::LazyLock;

    use jacc::interop::{DeviceMemory, DeviceMemoryMut};
    use libloading::Library;

    // SAFETY: loading the driver runs only its own initialisers.
    static DRIVER: LazyLock<Library> =
        LazyLock::new(|| unsafe { Library::new("libcuda.so") }.unwrap());

    macro_rules! call {
        ($name:ident($($argument:expr => $type:ty),*)) => {{
            let function = DRIVER.get::<unsafe extern "C" fn($($type),*) -> u32>(stringify!($name));
            assert_eq!(function.unwrap()($($argument),*), 0, stringify!($name));
        }};
    }

    pub const DEFAULT_STREAM: *mut c_void = std::ptr::null_mut();

    /// Makes a GPU's primary context current on this thread, for good.
    pub fn enter(ordinal: i32) {
        let mut context = 0;
        // SAFETY: the signatures are those of `cuda.h`.
        unsafe {
            call!(cuInit(0 => u32));
            call!(cuDevicePrimaryCtxRetain(&mut context => &mut usize, ordinal => i32));
            call!(cuCtxSetCurrent(context => usize));
        }
    }

    /// Queues a copy within the GPU, which stands for a kernel.
    ///
    /// # Safety
    ///
    /// Both ends must have `len` elements until it has run.
    pub unsafe fn copy(to: *mut u32, from: *const u32, len: usize, stream: *mut c_void) {
        // SAFETY: the caller vouches for both ends.
        unsafe {
            call!(cuMemcpyDtoDAsync_v2(
                to => *mut u32, from => *const u32, 4 * len => usize, stream => *mut c_void
            ))
        }
    }

    pub struct Buffer(*mut [u32]);

    impl Buffer {
        /// Zeros, which are still only queued on return.
        pub fn zeroed(len: usize) -> Self {
            let mut address = std::ptr::null_mut();
            // SAFETY: the signatures are those of `cuda.h`, and the fill stays in the allocation.
            unsafe {
                call!(cuMemAlloc_v2(&mut address => &mut *mut u32, 4 * len + 4 => usize));
                call!(cuMemsetD8_v2(address => *mut u32, 0 => u8, 4 * len => usize));
            }
            Buffer(std::ptr::slice_from_raw_parts_mut(address, len))
        }

        pub fn download(&self) -> Vec<u32> {
            let mut host = vec![0; self.0.len()];
            let (to, from, bytes) = (host.as_mut_ptr(), self.0.cast(), 4 * host.len());
            // SAFETY: both ends have this many bytes.
            unsafe { call!(cuMemcpyDtoH_v2(to => *mut u32, from => *mut u32, bytes => usize)) };
            host
        }
    }

    impl Drop for Buffer {
        fn drop(&mut self) {
            // SAFETY: the memory is this buffer's own.
            unsafe { call!(cuMemFree_v2(self.0.cast() => *mut u32)) }
        }
    }

    // SAFETY: it is the only owner of initialised memory from the driver.
    unsafe impl DeviceMemory for Buffer {
        type Item = u32;

        fn device_memory(&self) -> *mut [u32] {
            self.0
        }
    }

    // SAFETY: the same.
    unsafe impl DeviceMemoryMut for Buffer {}
}

mod programs {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use jacc::acc::{self, Array};

    use super::N;
    use super::driver::{self, Buffer, DEFAULT_STREAM};

    #[acc::parallel(present(a))]
    fn count_up(a: &mut [u32]) {
        for i in 0..a.len() {
            a[i] = i as u32;
        }
    }

    #[acc::parallel(present(a))]
    fn counts_up(a: &[u32]) -> bool {
        let mut all = true;
        for i in 0..a.len() {
            all &= a[i] == i as u32;
        }
        all
    }

    #[acc::data(present(from, to))]
    fn copy_on_gpu(from: &[u32], to: &mut [u32], stream: *mut std::ffi::c_void) {
        #[acc::host_data(use_device(from, to))]
        // SAFETY: the callers' arrays are equally long.
        unsafe {
            driver::copy(to.as_mut_ptr(), from.as_ptr(), from.len(), stream);
        }
    }

    #[test]
    #[ignore = "run by another test"]
    #[acc::offload]
    fn lent_between_loops() {
        driver::enter(0);
        let (mut x, mut y) = (Array::from(vec![0; N]), Array::from(vec![0; N]));
        for stream in [jacc::interop::shared_gpu().unwrap().stream, DEFAULT_STREAM] {
            #[acc::parallel]
            for i in 0..N {
                (x[i], y[i]) = (7, 7);
            }
            count_up(&mut x);
            copy_on_gpu(&x, &mut y, stream);
            assert!(counts_up(&y));
        }
    }

    #[test]
    #[ignore = "run by another test"]
    #[acc::offload]
    fn lent_outside_a_region() {
        struct Pair {
            from: Vec<u32>,
            to: Vec<u32>,
        }
        let mut pair = Pair { from: vec![3; N], to: vec![4; N] };
        let nothing: [u32; 0] = [];
        #[acc::host_data(use_device(pair.from, pair.to, nothing))]
        {
            assert!(nothing.is_empty());
            driver::enter(0);
            // SAFETY: both are longer than this.
            unsafe { driver::copy(pair.to.as_mut_ptr(), pair.from.as_ptr(), 10, DEFAULT_STREAM) };
        }
        assert_eq!(pair.to, [vec![3; 10], vec![4; N - 10]].concat());
    }

    /// The loop needs the memory that the lent arrays have, and must not get it.
    #[test]
    #[ignore = "run by another test"]
    #[acc::offload]
    fn lent_while_memory_runs_out() {
        driver::enter(0);
        let (x, mut y, mut large) = (vec![3; 100 * N], vec![4; 100 * N], vec![0; 150 * N]);
        #[acc::host_data(use_device(x, y))]
        {
            count_up(&mut large);
            // SAFETY: they are equally long.
            unsafe { driver::copy(y.as_mut_ptr(), x.as_ptr(), x.len(), DEFAULT_STREAM) };
        }
        assert_eq!(x, y);
    }

    #[acc::parallel(deviceptr(x, y))]
    fn add_neighbours(x: &Buffer, y: &mut Buffer) {
        for i in 1..x.len().saturating_sub(1) {
            y[i] += x[i - 1] + x[i + 1];
        }
    }

    #[test]
    #[ignore = "run by another test"]
    #[acc::offload]
    fn borrowed_by_loops() {
        driver::enter(0);
        let (mut x, mut y) = (Buffer::zeroed(N), Buffer::zeroed(N));
        #[acc::data(deviceptr(x))]
        {
            count_up(acc::resident!(x));
        }
        add_neighbours(&x, &mut y);
        add_neighbours(&Buffer::zeroed(0), &mut Buffer::zeroed(0));
        drop(x);
        assert!(y.download()[..N - 1].iter().zip(0..).all(|(&sum, i)| sum == 2 * i));
    }

    #[test]
    #[ignore = "run by another test"]
    #[acc::offload]
    fn borrowed_by_the_host_and_a_panic() {
        driver::enter(0);
        let mut x = Buffer::zeroed(N);
        let region = AssertUnwindSafe(|| {
            #[acc::data(deviceptr(x))]
            {
                count_up(acc::resident!(x));
                x[0] = x[N - 1];
                x.reverse();
                panic!("in the region");
            }
        });
        catch_unwind(region).unwrap_err();
        let expected = (1..N as u32).rev().chain([N as u32 - 1]);
        assert_eq!(x.download(), expected.collect::<Vec<_>>());
    }
}

fn on(program: &str, devices: &str) -> Run {
    Run::tests(program, Virtual(3, "on")).env("JACC_DEVICES", devices)
}

fn traffic(outcome: &Outcome) -> [u64; 3] {
    ["host_to_device_bytes", "device_to_host_bytes", "device_to_device_bytes"]
        .map(|key| outcome.count(key))
}

/// A missing wait shows under some orders of the streams, and not under all.
#[test]
fn on_one_gpu_nothing_is_copied_and_the_streams_stay_in_order() {
    for seed in 0..12 {
        for program in ["programs::lent_between_loops", "programs::borrowed_by_loops"] {
            let outcome = on(program, "cuda:0").env("VIRTUAL_GPU_SEED", seed.to_string()).succeed();
            assert_eq!(traffic(&outcome), [0, 0, 0]);
        }
    }
}

#[test]
fn on_several_gpus_the_shares_move_between_them_and_not_through_the_host() {
    for (devices, seed) in ["cuda", "cuda:0,0,1"].into_iter().flat_map(|it| [(it, "1"), (it, "2")])
    {
        for program in ["programs::lent_between_loops", "programs::borrowed_by_loops"] {
            let outcome = on(program, devices).env("VIRTUAL_GPU_SEED", seed).succeed();
            assert!(matches!(traffic(&outcome), [0, 0, (1..)]));
        }
    }
}

#[test]
fn outside_a_region_arrays_go_to_the_gpu_and_the_written_one_comes_back() {
    let outcome = on("programs::lent_outside_a_region", "cuda").succeed();
    assert_eq!(traffic(&outcome), [2 * BYTES, BYTES, 0]);
}

#[test]
fn a_lent_array_is_not_evicted() {
    let run = |bytes: u64| {
        on("programs::lent_while_memory_runs_out", "cuda:0")
            .env("JACC_STRICT", "0")
            .env("VIRTUAL_GPU_MEMORY", bytes.to_string())
    };
    run(300 * BYTES).succeed().says("its arrays do not fit");
    run(150 * BYTES).fail().says("`use_device(y)` needs the whole array on one GPU");
}

#[test]
fn without_a_gpu_there_is_no_address_to_lend() {
    for devices in ["cpu", "sim:2"] {
        Run::tests("programs::lent_outside_a_region", Devices(devices))
            .fail()
            .says("`use_device(pair.from)` needs a GPU's address, but there is no GPU to share");
    }
}

#[test]
fn a_buffer_works_wherever_loops_run() {
    for devices in ["cuda:0", "cuda:2,0", "cuda:1", "sim:3", "cpu"] {
        on("programs::borrowed_by", devices).succeed();
    }
    let outcome = on("programs::borrowed_by_loops", "cpu").succeed();
    assert_eq!(traffic(&outcome), [2 * BYTES, 3 * BYTES, 0]);
}
