//! Writes PTX at run time, for fused loops and for sizes that keep recurring. It knows no driver.
//!
//! [`Families`] makes a [`Pattern`] for a recipe and some values of its captures, and a
//! [`Specialiser`] one for a single loop. That is where a recipe may be refused: each member's
//! [`form`] is [`trace`]d into a [`body`], and [`pointwise`] or [`stencil`] plans what stays in
//! registers. A pattern can then be written in any [`Variant`].

/// Adds an instruction to a [`Writer`](writer::Writer).
macro_rules! emit {
    ($out:expr, $($text:tt)*) => { $out.line(format_args!("\t{};", format_args!($($text)*))) };
}

/// The same, for an instruction whose first operand is a new register of this kind. Gives that.
macro_rules! compute {
    ($out:expr, $kind:expr, $mnemonic:literal, $($sources:tt)*) => {{
        let result = $out.register($kind);
        emit!($out, "{} {result}, {}", format_args!($mnemonic), format_args!($($sources)*));
        result
    }};
}

mod affine;
mod body;
mod ensemble;
mod family;
mod flow;
mod form;
mod parameters;
mod pattern;
mod pointwise;
mod slots;
mod specialising;
mod splice;
mod stencil;
mod trace;
mod transfer;
pub mod tuning;
mod value;
mod variant;
mod writer;

pub use ensemble::Module;
pub use family::Families;
pub use pattern::{Pattern, Plan, Task};
pub use pointwise::Pointwise;
pub use specialising::{Launched, Specialiser};
pub use stencil::suits;
pub use variant::{Lanes, Variant};

/// Why no kernel is woven. The report shows it.
pub type Refusal = &'static str;

/// A member's `Parameters`.
pub type Bytes = crate::recycled::List<u8>;
