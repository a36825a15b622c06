//! `deviceptr(d)`: lets loops index memory that other code has allocated on a GPU.
//!
//! The buffer becomes one device's copy of an [`Array`], so other devices and the host get at its
//! elements in the usual way. If no device shares its context, the array is a copy of it instead.

use std::marker::PhantomData;

use jacc_kernels::Element;

use crate::backend::cuda::Foreign;
use crate::data::{Array, ContainerMut, read};
use crate::runtime::{runtime, with_engine};

/// A buffer on a GPU, which the `deviceptr` clause can name.
///
/// With the `cust` feature, `cust::memory::DeviceBuffer` is one.
///
/// # Safety
///
/// - The memory must come from the CUDA driver, and hold valid elements.
/// - While the value is borrowed, the memory must stay allocated, and nothing else may write it,
///   except work that is already queued on the default stream or on a blocking one.
/// - Bytes that are all zero must be a valid `Item`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a buffer on a GPU",
    label = "`deviceptr` takes a `cust::memory::DeviceBuffer` of `Zeroable` elements, with jacc's `cust` feature",
    note = "for an array on the host, use `copy` or `present`"
)]
pub unsafe trait DeviceMemory {
    jacc_kernels::demandable!();

    /// What it holds.
    type Item;

    /// Its address on the GPU, and its length.
    fn device_memory(&self) -> *mut [Self::Item];
}

/// A buffer on a GPU that loops can write.
///
/// # Safety
///
/// While the value is borrowed mutably, nothing else may read the memory either, with the same
/// exception.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a buffer on a GPU that can be written",
    label = "`deviceptr` takes a `cust::memory::DeviceBuffer` of `Zeroable` elements, with jacc's `cust` feature",
    note = "for an array on the host, use `copy` or `present`"
)]
pub unsafe trait DeviceMemoryMut: DeviceMemory {
    jacc_kernels::demandable!();
}

macro_rules! references {
    ($($type:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        // SAFETY: borrowing the reference borrows the buffer.
        unsafe impl<D: DeviceMemory + ?Sized> DeviceMemory for $type {
            type Item = D::Item;

            fn device_memory(&self) -> *mut [D::Item] {
                (**self).device_memory()
            }
        }
    )*};
}
references!(&D, &mut D);

#[diagnostic::do_not_recommend]
// SAFETY: borrowing the reference mutably borrows the buffer mutably.
unsafe impl<D: DeviceMemoryMut + ?Sized> DeviceMemoryMut for &mut D {}

/// Stands for a buffer during a region. Dropping it leaves every write in the buffer.
pub struct Adopted<'a, T: Element> {
    array: Array<T>,
    /// `None` for a buffer with no bytes.
    buffer: Option<Foreign>,
    /// The device that works in the buffer itself.
    device: Option<usize>,
    writable: bool,
    borrow: PhantomData<&'a ()>,
}

impl<'a, T: Element> Adopted<'a, T> {
    /// Adopts a buffer for reading.
    ///
    /// # Safety
    ///
    /// The result must be dropped before the borrow ends, and its array must not be written.
    #[track_caller]
    pub unsafe fn shared(buffer: &'a (impl DeviceMemory<Item = T> + ?Sized)) -> Self {
        // SAFETY: the buffer is borrowed.
        unsafe { Adopted::new(buffer.device_memory(), false) }
    }

    /// Adopts a buffer for writing too.
    ///
    /// # Safety
    ///
    /// The result must be dropped before the borrow ends.
    #[track_caller]
    pub unsafe fn mutable(buffer: &'a mut (impl DeviceMemoryMut<Item = T> + ?Sized)) -> Self {
        // SAFETY: the buffer is borrowed mutably.
        unsafe { Adopted::new(buffer.device_memory(), true) }
    }

    /// The array that stands for the buffer. It must not be replaced.
    pub fn array(&mut self) -> &mut Array<T> {
        &mut self.array
    }

    /// `memory` must be that of a [`DeviceMemory`], borrowed for `'a`, and mutably if `writable`.
    #[track_caller]
    unsafe fn new(memory: *mut [T], writable: bool) -> Self {
        // SAFETY: `DeviceMemory` promises that zeros are valid elements.
        let mut array = Array::from(unsafe { zeros::<T>(memory.len()) });
        let (address, bytes) = (memory.cast::<u8>(), size_of_val(&*array));
        let buffer = (bytes > 0).then(|| expect(Foreign::find(address, bytes)));
        runtime().share_gpus();
        let device = buffer.as_ref().and_then(|buffer| {
            with_engine(|engine| {
                let Some(cuda) = engine.cuda() else { return Ok(None) };
                let Some(device) = cuda.owner_of(buffer) else { return Ok(None) };
                cuda.take_over(device)?;
                let (operand, _) = array.__jacc_write();
                // SAFETY: the `Array` stands between the program and its memory, and dropping this
                // waits for the devices and forgets the array while the buffer is still borrowed.
                unsafe {
                    let id = operand.lend(engine, None);
                    engine.adopt(id, device, address, bytes);
                }
                Ok(Some(device))
            })?
        });
        if let (Some(buffer), None) = (&buffer, device) {
            // SAFETY: the array is as large as the buffer, which holds valid elements.
            expect(unsafe { buffer.read(array.as_mut_ptr().cast()) });
            runtime().counters.device_to_host_bytes.add(bytes);
        }
        Adopted { array, buffer, device, writable, borrow: PhantomData }
    }
}

impl<T: Element> Drop for Adopted<'_, T> {
    fn drop(&mut self) {
        match (&self.buffer, self.device) {
            (Some(_), Some(device)) => {
                let (operand, _) = read(&self.array);
                with_engine(|engine| {
                    if self.writable {
                        // SAFETY: the host's memory is not written.
                        let id = unsafe { operand.lend(engine, None) };
                        engine.collect(id, device)?;
                    }
                    // The program may free the buffer next.
                    engine.synchronize()
                });
            }
            (Some(buffer), None) if self.writable => {
                runtime().counters.host_to_device_bytes.add(size_of_val(&*self.array));
                // SAFETY: the array is as large as the buffer, which is borrowed mutably.
                let written = unsafe { buffer.write(self.array.as_ptr().cast()) };
                if !std::thread::panicking() {
                    expect(written);
                }
            }
            _ => {}
        }
    }
}

#[track_caller]
fn expect<T>(result: Result<T, impl std::fmt::Display>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("jacc: the buffer of a `deviceptr` clause cannot be used: {error}"),
    }
}

/// Elements of zero bytes, which must be valid. Their pages take no memory until they are used.
unsafe fn zeros<T>(len: usize) -> Vec<T> {
    let layout = std::alloc::Layout::array::<T>(len).expect("the buffer fits in the address space");
    // SAFETY: the layout is that of a `Vec` of this capacity, and the caller vouches for zeros.
    unsafe {
        let start = match layout.size() {
            0 => std::ptr::dangling_mut(),
            _ => std::alloc::alloc_zeroed(layout).cast::<T>(),
        };
        if start.is_null() {
            std::alloc::handle_alloc_error(layout);
        }
        Vec::from_raw_parts(start, len, len)
    }
}
