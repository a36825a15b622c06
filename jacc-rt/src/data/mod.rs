//! Arrays that stay on the devices: the owned [`Array`], and the [`Guard`] of a data region.

mod array;
mod container;
mod guard;
mod present;
mod residency;
mod section;
mod update;

pub use array::Array;
pub use container::{Container, ContainerMut, Operand, exactly, read};
pub use guard::{Guard, swap, swap_referents};
pub use present::{PassMutable, PassShared, Present, PresentMut, borrow, borrow_mut};
pub use residency::Residency;
pub use section::Section;
pub use update::{queue, update_device, update_host, wait};
