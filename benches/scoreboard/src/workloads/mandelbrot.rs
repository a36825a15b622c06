//! The Mandelbrot example, whose rows take very different times.

#[path = "../../../../examples/mandelbrot/fractal.rs"]
mod example;

use example::{View, render};
use jacc::acc::Array;
use rayon::prelude::*;

use crate::answer::Tolerance;
use crate::buffer::Buffer;
use crate::contender::{self, repeat};
use crate::random;
use crate::row::Work;
use crate::section::Group;
use crate::workload::Workload;

type Pixel = [u8; 3];

pub const MANDELBROT: Workload = Workload {
    name: "mandelbrot",
    group: Group::Kernels,
    sizes: [&[48, 64], &[225, 301], &[600, 801], &[3072, 4096]],
    arrays: |sizes| {
        vec![random::values(sizes[0] * sizes[1] * 3, 0.0..256.0, |level| level as u8).into()]
    },
    results: &[0],
    tolerance: Tolerance::SAME_BITS,
    // Near the edge of the set, the last place decides when a point escapes.
    relaxed_tolerance: Tolerance { outliers: 0.005, ..Tolerance::SAME_BITS },
    work: |problem| Work::of(problem.sizes.iter().product(), "Gpixel/s"),
    jacc: |problem| {
        let picture: (View, Array<Pixel>) =
            (View::new(problem.sizes[1]), problem.arrays[0].to_array());
        contender::jacc(
            picture,
            |(view, pixels), steps| repeat(steps, || render(*view, pixels)),
            |(_, pixels)| vec![Buffer::copy_of(pixels.as_flattened())],
        )
    },
    rayon: |problem, steps| {
        let (view, [pixels]) = (View::new(problem.sizes[1]), problem.slices::<Pixel, 1>());
        repeat(steps, || {
            pixels.par_chunks_mut(view.width).enumerate().for_each(|(y, row)| {
                row.iter_mut().enumerate().for_each(|(x, pixel)| *pixel = view.colour(x, y));
            });
        })
    },
    source: "mandelbrot",
    entry: "mandelbrot",
    fast_math: false,
};
