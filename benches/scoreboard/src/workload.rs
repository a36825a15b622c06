//! The description of a workload, from which every contender is set up.

use bytemuck::Pod;
use clap::ValueEnum;
use jacc::acc::Array;
use serde::{Deserialize, Serialize};
use strum::Display;

use crate::answer::Tolerance;
use crate::buffer::Buffer;
use crate::contender::Contender;
use crate::row::Work;
use crate::section::{Device, Group};

#[derive(Clone, Copy, PartialEq, Display, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Class {
    /// Within a core's own caches, or over in about a millisecond.
    Small,
    /// Within the shared cache.
    Medium,
    /// Far beyond the caches or, if arithmetic is what takes the time, long-running.
    Large,
}

pub struct Workload {
    pub name: &'static str,
    pub group: Group,
    /// The small, the medium and the large one, and the large one of a GPU.
    pub sizes: [&'static [usize]; 4],
    /// Draws the arrays for a size.
    pub arrays: fn(&[usize]) -> Vec<Buffer>,
    /// The positions of those that are compared.
    pub results: &'static [usize],
    /// For a peer that has jacc's rules of arithmetic.
    pub tolerance: Tolerance,
    /// For one that may fuse and reorder operations.
    pub relaxed_tolerance: Tolerance,
    pub work: fn(&Problem) -> Work,
    pub jacc: fn(&Problem) -> Box<dyn Contender>,
    /// Runs so many steps, and returns the last one's scalar.
    pub rayon: fn(&mut Problem, usize) -> f64,
    /// The stem of its files under `peers/`.
    pub source: &'static str,
    /// The function there that does what `rayon` does.
    pub entry: &'static str,
    /// Whether jacc has the clause `fast_math`, and nvcc may fuse too. On the CPU that changes nothing.
    pub fast_math: bool,
}

impl Workload {
    pub fn problem(&self, device: Device, class: Class) -> Problem {
        let is_for_gpu = device == Device::Gpu && class == Class::Large;
        let sizes = self.sizes[class as usize + usize::from(is_for_gpu)];
        Problem { sizes, arrays: (self.arrays)(sizes) }
    }
}

/// The data from which every contender starts.
#[derive(Clone)]
pub struct Problem {
    pub sizes: &'static [usize],
    pub arrays: Vec<Buffer>,
}

impl Problem {
    pub fn sizes<const N: usize>(&self) -> [usize; N] {
        self.sizes.try_into().expect("it has this many sizes")
    }

    /// Copies of the first arrays, for jacc.
    pub fn to_arrays<T: Pod, const N: usize>(&self) -> [Array<T>; N] {
        std::array::from_fn(|position| self.arrays[position].to_array())
    }

    pub fn buffers<const N: usize>(&mut self) -> &mut [Buffer; N] {
        self.arrays.as_mut_array().expect("it has this many arrays")
    }

    /// All the arrays, which have one type.
    pub fn slices<T: Pod, const N: usize>(&mut self) -> [&mut [T]; N] {
        self.buffers().each_mut().map(Buffer::view_mut)
    }
}
