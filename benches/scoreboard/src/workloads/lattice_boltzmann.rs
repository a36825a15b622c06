//! The lattice Boltzmann example, with scattered obstacles. A step is two of its steps: from one
//! array into the other, and back.

#[expect(dead_code, reason = "its own time loop copies the lattice to the device in each call")]
#[path = "../../../../examples/lattice_boltzmann/lattice.rs"]
mod example;

use example::{Cell, Fluid, equilibrium, step};
use jacc::acc::Array;
use rayon::prelude::*;

use super::rows::{line, rows};
use crate::answer::Tolerance;
use crate::buffer::Buffer;
use crate::contender::{self, repeat};
use crate::random;
use crate::row::Work;
use crate::section::Group;
use crate::workload::Workload;

const FLUID: Fluid = Fluid { viscosity: 0.05, force: 1e-6 };

/// The part of the cells that is solid, beside the walls.
const OBSTACLES: f64 = 0.01;

pub const LATTICE_BOLTZMANN: Workload = Workload {
    name: "lattice boltzmann",
    group: Group::Programs,
    sizes: [&[48, 64], &[201, 403], &[1001, 1536], &[1025, 4096]],
    arrays: |sizes| {
        let (len, width) = (sizes[0] * sizes[1], sizes[1]);
        let cell = |x: f64| equilibrium(1.0 + 0.1 * x, [x, 0.5 * x]);
        let cells = random::values(len, -0.05..0.05, cell).into_flattened();
        let mut solid = random::values(len, 0.0..1.0, |draw| u8::from(draw < OBSTACLES));
        solid[..width].fill(1);
        solid[len - width..].fill(1);
        vec![cells.clone().into(), cells.into(), solid.into()]
    },
    results: &[0],
    tolerance: Tolerance::SAME_BITS,
    relaxed_tolerance: Tolerance::within(1e-12),
    work: |problem| Work::of(2 * problem.sizes[0] * problem.sizes[1], "Gcell/s"),
    jacc: |problem| {
        let solid: Array<bool> =
            problem.arrays[2].view::<u8>().iter().map(|&solid| solid != 0).collect();
        let [height, width] = problem.sizes();
        contender::jacc(
            (problem.to_arrays::<Cell, 2>(), solid, [width, height]),
            |([cells, next], solid, size), steps| {
                repeat(2 * steps, || {
                    step(FLUID, *size, solid, cells, next);
                    std::mem::swap(cells, next);
                })
            },
            |([cells, _], ..)| vec![Buffer::copy_of(cells.as_flattened())],
        )
    },
    rayon: |problem, steps| {
        let (size, [cells, next, solid]) = (problem.sizes(), problem.buffers());
        repeat(2 * steps, || {
            step_with_rayon(FLUID, size, solid.view(), cells.view(), next.view_mut());
            std::mem::swap(cells, next);
        })
    },
    source: "lattice_boltzmann",
    entry: "lattice_boltzmann",
    fast_math: false,
};

fn step_with_rayon(
    fluid: Fluid,
    [height, width]: [usize; 2],
    solid: &[u8],
    cells: &[Cell],
    next: &mut [Cell],
) {
    rows(next, width, 1..height - 1).for_each(|(y, next)| {
        let starts = [y + 1, y, y - 1].map(|y| y * width);
        let solid = starts.map(|start| line(solid, start, width));
        let cells = starts.map(|start| line(cells, start, width));
        for x in (0..width).filter(|&x| solid[1][x] == 0) {
            let columns =
                [if x + 1 == width { 0 } else { x + 1 }, x, if x == 0 { width - 1 } else { x - 1 }];
            let mut arrived = [0.0; 9];
            for row in 0..3 {
                for (column, from) in columns.into_iter().enumerate() {
                    let q = 3 * row + column;
                    arrived[q] = if solid[row][from] == 0 {
                        cells[row][from][q]
                    } else {
                        cells[1][x][8 - q]
                    };
                }
            }
            next[x] = fluid.collide(arrived);
        }
    });
}
