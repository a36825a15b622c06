//! The size of the modelled device: a compute capability 9.0 part with four multiprocessors.

pub const WARP_SIZE: usize = 32;
pub const THREADS_PER_BLOCK: u32 = 1024;
pub const BLOCK: [u32; 3] = [1024, 1024, 64];
pub const GRID: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
pub const SHARED_BYTES: usize = 48 << 10;
pub const LOCAL_BYTES: usize = 512 << 10;
pub const PITCH: usize = i32::MAX as usize;

/// The most bytes of parameters that a kernel may have under a version of PTX.
pub fn parameter_bytes(version: (u32, u32)) -> usize {
    if version >= (8, 1) { 32_764 } else { 4096 }
}

/// The value of a `CUdevice_attribute`, for a memory that passes `bandwidth` bytes a second.
pub fn attribute(attribute: u32, bandwidth: u64) -> Option<i32> {
    let bus_bytes = bandwidth / 2000 / i32::MAX as u64 + 1;
    Some(match attribute {
        1 => THREADS_PER_BLOCK as i32,
        2..=4 => BLOCK[attribute as usize - 2] as i32,
        5..=7 => GRID[attribute as usize - 5] as i32,
        8 => SHARED_BYTES as i32,
        10 => WARP_SIZE as i32,
        11 => PITCH as i32,
        16 => 4,                                     // MULTIPROCESSOR_COUNT
        36 => (bandwidth / 2000 / bus_bytes) as i32, // MEMORY_CLOCK_RATE
        37 => 8 * bus_bytes as i32,                  // GLOBAL_MEMORY_BUS_WIDTH
        39 => 2048,                                  // MAX_THREADS_PER_MULTIPROCESSOR
        41 => 1,                                     // UNIFIED_ADDRESSING
        75 => 9,                                     // COMPUTE_CAPABILITY_MAJOR
        76 => 0,                                     // COMPUTE_CAPABILITY_MINOR
        106 => 32,                                   // MAX_BLOCKS_PER_MULTIPROCESSOR
        _ => return None,
    })
}
