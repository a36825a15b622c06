//! Device bodies for the C math functions that Rust's float methods call and NVPTX lacks. The
//! CPU uses them in its vectors.
//!
//! Infinities, NaN, signed zeros and subnormal numbers behave as in C99's Annex F. Exception
//! flags and NaN payloads do not. The `f32` functions compute in `f32`, except to reduce an angle
//! of 65,536 or more.
//!
//! # Accuracy
//!
//! The greatest distance from the host's result, in units in the last place, for either type:
//!
//! | ulp | Functions |
//! | --- | --- |
//! | 0 | `fmod`, `powi` |
//! | 1 | `acos`, `atan`, `cbrt`, `exp`, `exp2`, `expm1`, `hypot`, `log`, `log1p`, `pow` |
//! | 2 | `sin`, `cos`, `asin`, `atan2`, `sinh`, `cosh`, `tanh`, `asinh`, `acosh`, `log2`, `log10` |
//! | 3 | `tan` |
//!
//! These are measured, not proved: on x86-64 against Rust 1.95 and glibc 2.36, with 30 to 80
//! million random arguments per function and type (`powi` has a smaller test of its own). The
//! tests read their bounds from this table.
//!
//! ```text
//! JACC_MATH_SAMPLES=10000000 cargo test --release -p jacc-kernels --test math -- --nocapture
//! ```
//!
//! # Rules for this module
//!
//! These bodies are linked into kernels as bitcode, and found by their names. So every function
//! is `#[inline]`, cannot panic and uses no `static`, and no private function has a C function's
//! name. The results rely on each operation rounding as written: a multiplication and an addition
//! must not be fused.

mod exponential;
mod float;
mod hyperbolic;
mod inverse_trig;
mod logarithm;
mod power;
mod remainder;
mod tables;
mod trig;
mod wide;

pub(crate) use float::Float;

/// Gives each generic body its two C names, and lists them in [`BODIES`].
macro_rules! bodies {
    ($(
        $double:ident, $single:ident = $body:path, ($($arg:ident $(: $type:ty)?),*), $doc:literal;
    )*) => {
        $(
            #[doc = $doc]
            #[inline]
            pub fn $double($($arg: type_or!($($type,)? f64)),*) -> f64 {
                $body($($arg),*)
            }

            #[doc = $doc]
            #[inline]
            pub fn $single($($arg: type_or!($($type,)? f32)),*) -> f32 {
                $body($($arg),*)
            }
        )*

        /// The type of [`BODIES`].
        pub struct Bodies {
            $(
                #[doc = $doc]
                pub $double: fn($(type_or!($($type,)? f64)),*) -> f64,
                #[doc = $doc]
                pub $single: fn($(type_or!($($type,)? f32)),*) -> f32,
            )*
        }

        /// Every function in this module. A crate that puts this in a static has their bitcode.
        pub const BODIES: Bodies = Bodies { $($double, $single,)* };
    };
}

/// The first of one or two types.
macro_rules! type_or {
    ($first:ty $(, $default:ty)?) => {
        $first
    };
}

bodies! {
    sin, sinf = trig::sine, (x), "The sine of `x` radians.";
    cos, cosf = trig::cosine, (x), "The cosine of `x` radians.";
    tan, tanf = trig::tangent, (x), "The tangent of `x` radians.";
    asin, asinf = inverse_trig::arcsine, (x), "The arcsine of `x`, from −π/2 to π/2.";
    acos, acosf = inverse_trig::arccosine, (x), "The arccosine of `x`, from 0 to π.";
    atan, atanf = inverse_trig::arctangent, (x), "The arctangent of `x`, from −π/2 to π/2.";
    atan2, atan2f = inverse_trig::arctangent2, (y, x), "The angle of (`x`, `y`), from −π to π.";
    sinh, sinhf = hyperbolic::sine, (x), "The hyperbolic sine of `x`.";
    cosh, coshf = hyperbolic::cosine, (x), "The hyperbolic cosine of `x`.";
    tanh, tanhf = hyperbolic::tangent, (x), "The hyperbolic tangent of `x`.";
    asinh, asinhf = hyperbolic::arcsine, (x), "The inverse hyperbolic sine of `x`.";
    acosh, acoshf = hyperbolic::arccosine, (x), "The inverse hyperbolic cosine of `x`.";
    exp, expf = exponential::natural, (x), "e to the power `x`.";
    exp2, exp2f = exponential::binary, (x), "2 to the power `x`.";
    expm1, expm1f = exponential::natural_minus_one, (x), "eˣ − 1, accurate near zero.";
    log, logf = logarithm::natural, (x), "The natural logarithm of `x`.";
    log2, log2f = logarithm::binary, (x), "The base-2 logarithm of `x`.";
    log10, log10f = logarithm::decimal, (x), "The base-10 logarithm of `x`.";
    log1p, log1pf = logarithm::natural_of_one_plus, (x), "ln(1 + `x`), accurate near zero.";
    pow, powf = power::real, (x, y), "`x` to the power `y`.";
    powi, powif = power::integer, (x, n: i32), "`x` to the power `n`, by repeated squaring.";
    cbrt, cbrtf = power::cube_root, (x), "The cube root of `x`.";
    hypot, hypotf = power::hypotenuse, (x, y), "√(`x`² + `y`²), with no early overflow.";
    fmod, fmodf = remainder::truncated, (x, y), "`x % y`.";
}
