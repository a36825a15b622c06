//! The `.approx.ftz.f32` instructions.
//!
//! The ISA bounds their errors and fixes no bits. Here the true result is rounded towards zero,
//! which is within those bounds, and often differs from what an exact instruction gives.

use super::Function;
use super::float::flush;
use super::types::{Word, function};

/// Only an entry whose name ends in this may approximate.
pub const ENTRY_SUFFIX: &str = "_fast_math";

/// The function for an operation's name, and its number of operands.
pub fn operation(name: &str) -> Option<(Function, usize)> {
    let unary = match name {
        "sin" => function!(|a: f32| narrow(widen(a).sin())),
        "cos" => function!(|a: f32| narrow(widen(a).cos())),
        "ex2" => function!(|a: f32| narrow(widen(a).exp2())),
        "lg2" => function!(|a: f32| narrow(widen(a).log2())),
        "sqrt" => function!(|a: f32| narrow(widen(a).sqrt())),
        "rsqrt" => function!(|a: f32| narrow(widen(a).sqrt().recip())),
        "rcp" => function!(|a: f32| narrow(widen(a).recip())),
        // The reciprocal of a divisor beyond 2¹²⁶ is flushed, as on hardware.
        "div" => {
            return Some((
                function!(|a: f32, b: f32| flush(flush(a) * flush(flush(b).recip()))),
                2,
            ));
        }
        _ => return None,
    };
    Some((unary, 1))
}

fn widen(operand: f32) -> f64 {
    flush(operand).into()
}

fn narrow(exact: f64) -> f32 {
    let nearest = exact as f32;
    let overshoots = nearest.is_finite() && f64::from(nearest).abs() > exact.abs();
    flush(f32::from_bits(nearest.to_bits() - u32::from(overshoots)))
}
