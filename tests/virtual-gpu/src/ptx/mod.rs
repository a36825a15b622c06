//! From PTX text to [`Kernel`]s.
//!
//! Loading a module reads its variables and finds its entries. An entry is decoded when it is first
//! asked for, so a large module loads quickly and an unmodelled instruction stops only its kernel.

mod approximate;
mod convert;
mod decode;
mod entry;
mod float;
mod integer;
mod kernel;
mod lexer;
mod module;
mod registers;
mod types;
mod variable;

pub use kernel::{
    Access, Coherence, Function, GENERIC, Instruction, Kernel, Register, Shuffle, ShuffleMode,
    Space,
};
pub use module::Module;
