//! What the optimiser is given: loops in the program's order, over numbered arrays.

use std::any::TypeId;

use crate::adapt::Placement;
use crate::analysis::{Effects, Summary, Use};
use crate::backend::Devices;
use crate::recycled::List;
use crate::settings::Effort;

/// A GPU copies fewer bytes than this in the time that it takes to copy the rim around them.
const LEAST_EXCHANGED_BYTES: f64 = 16e6;

pub struct Program<'a> {
    pub arrays: List<Array>,
    pub loops: List<Loop<'a>>,
    /// How many of the loops are to run now. The others only show what is coming.
    pub due: usize,
    pub setting: Setting,
}

/// What the rules need to know of the process.
#[derive(Clone, Copy)]
pub struct Setting {
    /// Whether to make every legal rewrite, however little it gains.
    pub eager: bool,
    /// Whether the time that the optimiser takes does not matter.
    pub has_time: bool,
    /// Whether arrays can trade their memory on the host.
    pub host_exchanges: bool,
    /// How many bytes a copy between two arrays must have for an exchange to be quicker on devices.
    pub least_exchanged_bytes: f64,
    /// That of the smallest device.
    pub device_memory: usize,
    /// That of the first device, in bytes a second.
    pub device_bandwidth: f64,
}

impl Setting {
    pub fn new(effort: Effort, devices: Option<&dyn Devices>) -> Self {
        let specifications = devices.map_or(Vec::new(), Devices::specifications);
        let is_real = devices.is_some_and(|it| !it.is_simulated());
        Setting {
            eager: effort == Effort::Eager,
            has_time: effort == Effort::Eager || devices.is_some_and(Devices::is_simulated),
            host_exchanges: devices.is_none(),
            least_exchanged_bytes: if is_real { LEAST_EXCHANGED_BYTES } else { 0.0 },
            device_memory: specifications.iter().map(|it| it.memory).min().unwrap_or(0),
            device_bandwidth: specifications.first().map_or(0.0, |it| it.bandwidth),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Array {
    pub words: usize,
    pub word_size: usize,
    /// The type of its elements.
    pub element: TypeId,
    /// Whether only the words that loops use may be touched. Other arrays may lie between its
    /// elements, or the host may hold references to some.
    pub is_fixed: bool,
    pub fate: Fate,
}

/// What becomes of an array after the loops.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fate {
    Unknown,
    /// It is under `create`, so it is likely to be overwritten or discarded before it is read.
    Scratch,
    /// The host or another loop is about to use it. No loop that uses it may stay behind.
    Wanted,
    /// The same, but nothing will read it.
    Discarded,
}

pub struct Loop<'a> {
    pub summary: &'a Summary,
    /// By array of its own, the number in the program.
    pub arrays: List<Option<usize>>,
    pub traits: Traits,
    /// The kernel's key, and its length.
    pub key: u64,
    pub instructions: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Traits {
    pub placement: Placement,
    /// Whether its results are read: by the host if it is the last loop, or else through an array.
    pub reduces: bool,
    /// Whether it has run once without storing anything, and stays in case its array is read.
    pub is_spare: bool,
    /// Whether the user has said how its iterations fall to threads.
    pub is_tuned: bool,
    /// Whether it is little more than its loads and stores.
    pub is_cheap: bool,
}

impl Loop<'_> {
    /// Each of its arrays, with what it does to that. One that it only reads may come twice.
    pub fn effects(&self) -> impl Iterator<Item = (usize, &Effects)> + Clone {
        let all = self.arrays.iter().zip(&self.summary.effects);
        all.filter_map(|(array, effects)| Some(((*array)?, effects)))
    }

    /// Each of its uses, with the array's number in the program.
    pub fn uses(&self) -> impl Iterator<Item = (usize, &Use)> + Clone {
        self.summary.uses.iter().filter_map(|it| Some((self.arrays[it.array]?, it)))
    }

    pub fn written(&self) -> impl Iterator<Item = usize> + Clone {
        self.effects().filter(|(_, it)| !it.writes.is_empty()).map(|(array, _)| array)
    }

    pub fn mentions(&self, array: usize) -> bool {
        self.arrays.contains(&Some(array))
    }

    pub fn shares_an_array_with(&self, other: &Loop) -> bool {
        self.arrays.iter().flatten().any(|&array| other.mentions(array))
    }

    /// Whether the two must stay in order.
    pub fn conflicts_with(&self, other: &Loop) -> bool {
        self.effects().any(|(array, own)| {
            other.effects().any(|(theirs, effects)| theirs == array && own.conflict(effects))
        })
    }

    /// The source and the destination, if it is a [copy](Summary::copies).
    pub fn copies(&self) -> Option<[usize; 2]> {
        let [from, to] = self.summary.copies?;
        Some([self.arrays[from]?, self.arrays[to]?])
    }
}

impl Program<'_> {
    /// What the loop reads from memory and writes there, when it runs alone.
    pub fn bytes(&self, number: usize) -> f64 {
        let bytes = |(array, it): (usize, &Effects)| {
            self.arrays[array].bytes(it.reads.count() + it.writes.count())
        };
        self.loops[number].effects().map(bytes).sum()
    }

    /// The arrays of some loops, each once.
    pub fn arrays_of(&self, loops: &[usize]) -> Vec<usize> {
        let mut arrays = Vec::new();
        for &array in loops.iter().flat_map(|&number| self.loops[number].arrays.iter().flatten()) {
            if !arrays.contains(&array) {
                arrays.push(array);
            }
        }
        arrays
    }

    /// What some loops do to an array when they run in turn. Reads of what they are sure to have
    /// written do not count.
    pub fn effects(&self, loops: &[usize], array: usize) -> Effects {
        let mut all = Effects::default();
        let each = loops.iter().flat_map(|&number| self.loops[number].effects());
        for (_, own) in each.filter(|(used, _)| *used == array) {
            all.reads = all.reads.union(&own.reads.difference(&all.overwrites));
            all.writes = all.writes.union(&own.writes);
            all.overwrites = all.overwrites.union(&own.overwrites);
        }
        all
    }
}

impl Array {
    /// Whether its values are to be dropped, and so may need no storing.
    pub fn may_go(&self) -> bool {
        matches!(self.fate, Fate::Scratch | Fate::Discarded)
    }

    pub fn bytes(&self, words: i64) -> f64 {
        words as f64 * self.word_size as f64
    }
}
