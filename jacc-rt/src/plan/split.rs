//! Shares a nest's iterations among the devices.

use jacc_kernels::Extent;

use crate::analysis::Nest;

/// The block of an array of `len` elements that `device` is expected to work on.
pub fn home(len: i64, device: usize, devices: usize) -> std::ops::Range<i64> {
    let boundary = |device: usize| (i128::from(len) * device as i128 / devices as i128) as i64;
    boundary(device)..boundary(device + 1)
}

/// The level whose loop is cut: the one that takes the longest strides, so that blocks are compact.
pub fn split_level(nest: &Nest, devices: usize) -> usize {
    let levels = (0..if nest.ordered { 1 } else { nest.independent_levels }).rev();
    let rank = |&level: &usize| (nest.space[level].count().min(devices as i64), nest.stride(level));
    levels.max_by_key(rank).expect("a nest has an independent level")
}

/// Each device's iterations, or `None` where there are too few to go round. The last has some.
pub fn split(nest: &Nest, devices: usize) -> Vec<Option<Vec<Extent>>> {
    if !nest.divisible {
        return (1..=devices).map(|nth| (nth == devices).then(|| nest.space.clone())).collect();
    }
    let level = split_level(nest, devices);
    let Extent { start, end } = nest.space[level];
    let count = end - start;
    let leads = |stride: i64| stride > 0 || (stride < 0 && !nest.ordered);
    let anchor = nest.anchor.as_ref().filter(|anchor| leads(anchor.strides[level]));
    let backwards = anchor.is_some_and(|anchor| anchor.strides[level] < 0);
    // How many iterations go to the devices before `device`.
    let boundary = |device: usize| {
        let even = home(count, device, devices).start;
        let Some(anchor) = anchor.filter(|_| device > 0 && device < devices) else { return even };
        // Loops over `0..n` and `1..n - 1` should agree on who owns a row, so that neither moves it.
        let stride = nest.stride(level);
        let aligned = (home(anchor.len, device, devices).start - anchor.first + stride - 1)
            .div_euclid(stride);
        if (aligned - even).abs() <= (count / devices as i64 / 4).min(4) { aligned } else { even }
    };
    let share = |device| {
        let (from, to) = (boundary(device), boundary(device + 1));
        let mut space = nest.space.clone();
        space[level] = match backwards {
            false => Extent { start: start + from, end: start + to },
            true => Extent { start: end - to, end: end - from },
        };
        (from < to).then_some(space)
    };
    (0..devices).map(share).collect()
}
