//! Maxwell's equations on a plane, in `f64`.

#[path = "../../../common/maxwell.rs"]
mod maxwell;

use rayon::prelude::*;

use super::rows::{line, rows};
use crate::answer::Tolerance;
use crate::buffer::Buffer;
use crate::contender::{self, repeat};
use crate::random;
use crate::row::Work;
use crate::section::Group;
use crate::timing::MAX_STEPS;
use crate::workload::Workload;

pub const FDTD: Workload = Workload {
    name: "fdtd",
    group: Group::Programs,
    sizes: [&[128, 128], &[601, 803], &[3001, 4096], &[4001, 8192]],
    arrays: |sizes| {
        let fields = [sizes[0] * sizes[1]; 3].map(random::vector);
        fields
            .into_iter()
            .chain([random::values(MAX_STEPS, -1.0..1.0, |x| x)])
            .map(Buffer::from)
            .collect()
    },
    results: &[0, 1, 2],
    tolerance: Tolerance::SAME_BITS,
    relaxed_tolerance: Tolerance::within(1e-12),
    work: |problem| Work::of(problem.sizes.iter().product(), "Gcell/s"),
    jacc: |problem| {
        contender::jacc(
            (problem.to_arrays(), problem.arrays[3].to_array(), problem.sizes()),
            |(fields, source, size), steps| {
                repeat(1, || maxwell::propagate(fields, source, *size, steps))
            },
            |(fields, ..)| fields.iter().map(|field| Buffer::copy_of(field)).collect(),
        )
    },
    rayon: |problem, steps| {
        let (size, [ex, ey, hz, source]) = (problem.sizes(), problem.slices());
        source[..steps].iter().for_each(|&edge| step_with_rayon(ex, ey, hz, edge, size));
        0.0
    },
    source: "fdtd",
    entry: "fdtd",
    fast_math: false,
};

fn step_with_rayon(
    ex: &mut [f64],
    ey: &mut [f64],
    hz: &mut [f64],
    edge: f64,
    [nx, ny]: [usize; 2],
) {
    let pull = |e: &mut [f64], here: usize, behind: usize| {
        let (here, behind) = (line(hz, here, e.len()), line(hz, behind, e.len()));
        for j in 0..e.len() {
            e[j] -= 0.5 * (here[j] - behind[j]);
        }
    };
    ey[..ny].fill(edge);
    rows(ey, ny, 1..nx).for_each(|(i, ey)| pull(ey, i * ny, (i - 1) * ny));
    rows(ex, ny, 0..nx).for_each(|(i, ex)| pull(&mut ex[1..], i * ny + 1, i * ny));
    rows(hz, ny, 0..nx - 1).for_each(|(i, hz)| {
        let (len, c) = (ny - 1, i * ny);
        let (hz, left, right) = (&mut hz[..len], line(ex, c, len), line(ex, c + 1, len));
        let (near, far) = (line(ey, c, len), line(ey, c + ny, len));
        for j in 0..len {
            hz[j] -= 0.7 * (right[j] - left[j] + far[j] - near[j]);
        }
    });
}
