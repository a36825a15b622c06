//! Sharing arrays and a stream with other CUDA code, through [`host_data`](crate::acc::host_data)
//! and the `deviceptr` clause.

#[cfg(feature = "cust")]
pub use jacc_rt::interop::cust;
pub use jacc_rt::interop::{DeviceMemory, DeviceMemoryMut, DeviceSlice, SharedGpu, shared_gpu};
