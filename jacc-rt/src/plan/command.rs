//! What plans are made of.
//!
//! Commands name buffers and ranges, never addresses, and `sim` and `cuda` run the same ones. Each
//! queue runs in order; only [`Command::Wait`] orders one queue after another.

use jacc_kernels::Extent;

use crate::sets::{Frame, Strided};

/// A device's room for part of one of the plan's arrays.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Buffer {
    pub array: usize,
    pub device: usize,
    pub frame: Frame,
}

/// One end of a copy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    Host { array: usize },
    Device(Buffer),
}

/// One of a device's two queues.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Queue {
    pub device: usize,
    pub lane: Lane,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    /// For kernels. At the end of each plan, it has waited for the other.
    Main,
    /// For copies that arrive while a kernel runs.
    Side,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Command {
    Allocate(Buffer),
    Free(Buffer),
    /// It runs on the receiving device, unless that is the host.
    Copy {
        from: Place,
        to: Place,
        part: Strided,
        lane: Lane,
    },
    /// Marks the point that a queue has reached.
    Signal(Queue),
    /// Holds a queue until `on` has reached its latest signal.
    Wait {
        queue: Queue,
        on: Queue,
    },
    Launch(Launch),
}

/// Runs one [task](super::Task).
#[derive(Debug, PartialEq, Eq)]
pub struct Launch {
    pub device: usize,
    /// Its number among the device's tasks, which says where its results go.
    pub slot: usize,
    pub kernel: usize,
    pub skipped_parts: u32,
    pub space: Vec<Extent>,
    /// A view that it never uses has no buffer.
    pub views: Vec<Option<Buffer>>,
    /// What it reads and writes of the device's memory.
    pub bytes: u64,
}

impl Place {
    pub fn device(&self) -> Option<usize> {
        match self {
            Place::Host { .. } => None,
            Place::Device(buffer) => Some(buffer.device),
        }
    }

    pub fn array(&self) -> usize {
        let (Place::Host { array } | Place::Device(Buffer { array, .. })) = self;
        *array
    }
}

impl Queue {
    pub fn main(device: usize) -> Self {
        Queue { device, lane: Lane::Main }
    }

    /// Its position in a list of all queues.
    pub fn number(self) -> usize {
        2 * self.device + self.lane as usize
    }
}

impl Command {
    /// The queue that the command runs on.
    pub fn queue(&self) -> Queue {
        match self {
            Command::Allocate(Buffer { device, .. })
            | Command::Free(Buffer { device, .. })
            | Command::Launch(Launch { device, .. }) => Queue::main(*device),
            Command::Copy { from, to, lane, .. } => {
                let device = to.device().or(from.device()).expect("a copy has a device at one end");
                Queue { device, lane: *lane }
            }
            Command::Signal(queue) | Command::Wait { queue, .. } => *queue,
        }
    }
}
