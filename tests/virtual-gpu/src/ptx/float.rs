//! What the floating-point instructions compute. Only those with one exact answer are here.

use super::Function;
use super::types::{Type, Word, function, with_type};

/// The function for a mnemonic, less its type.
pub fn operation(name: &str, ty: Type) -> Option<Function> {
    with_type!(T = ty, float => {
        const SIGN: u64 = 1 << (8 * size_of::<T>() - 1);
        match name {
            "add.rn" | "add" => function!(|a: T, b: T| a + b),
            "sub.rn" | "sub" => function!(|a: T, b: T| a - b),
            "mul.rn" | "mul" => function!(|a: T, b: T| a * b),
            "div.rn" => function!(|a: T, b: T| a / b),
            "fma.rn" | "mad.rn" => function!(|a: T, b: T, c: T| a.mul_add(b, c)),
            "sqrt.rn" => function!(|a: T| a.sqrt()),
            "rcp.rn" => function!(|a: T| a.recip()),
            "abs" => function!(|a: T| a.abs()),
            "neg" => function!(|a: T| -a),
            "copysign" => function!(|sign: u64, magnitude: u64| sign & SIGN | magnitude & !SIGN),
            // A NaN loses to a number, and -0 is less than +0.
            "min" => function!(|a: T, b: T| if b.is_nan() || !a.is_nan() && a.total_cmp(&b).is_le() { a } else { b }),
            "max" => function!(|a: T, b: T| if b.is_nan() || !a.is_nan() && a.total_cmp(&b).is_ge() { a } else { b }),
            "testp.finite" => function!(|a: T| a.is_finite()),
            "testp.infinite" => function!(|a: T| a.is_infinite()),
            "testp.number" => function!(|a: T| !a.is_nan()),
            "testp.notanumber" => function!(|a: T| a.is_nan()),
            "testp.normal" => function!(|a: T| a.is_normal() || a == 0.0),
            "testp.subnormal" => function!(|a: T| a.is_subnormal()),
            _ => comparison(name.strip_prefix("setp.")?, ty)?,
        }
    })
}

fn comparison(name: &str, ty: Type) -> Option<Function> {
    use std::cmp::Ordering::{Equal, Greater, Less};
    with_type!(T = ty, float => {
        macro_rules! holds {
            ($outcomes:pat) => {
                function!(|a: T, b: T| matches!(a.partial_cmp(&b), $outcomes))
            };
        }
        match name {
            "eq" => holds!(Some(Equal)),
            "ne" => holds!(Some(Less | Greater)),
            "lt" => holds!(Some(Less)),
            "le" => holds!(Some(Less | Equal)),
            "gt" => holds!(Some(Greater)),
            "ge" => holds!(Some(Greater | Equal)),
            "num" => holds!(Some(Less | Equal | Greater)),
            "equ" => holds!(None | Some(Equal)),
            "neu" => holds!(None | Some(Less | Greater)),
            "ltu" => holds!(None | Some(Less)),
            "leu" => holds!(None | Some(Less | Equal)),
            "gtu" => holds!(None | Some(Greater)),
            "geu" => holds!(None | Some(Greater | Equal)),
            "nan" => function!(|a: T, b: T| a.is_nan() || b.is_nan()),
            _ => return None,
        }
    })
}

/// Takes a subnormal number for zero.
pub fn flush(x: f32) -> f32 {
    if x.is_subnormal() { 0f32.copysign(x) } else { x }
}

/// The value that `atom` leaves in global memory, where single precision flushes subnormals.
pub fn atomic(name: &str, ty: Type) -> Option<Function> {
    match (name, ty) {
        ("add", Type::F32) => Some(function!(|a: f32, b: f32| flush(flush(a) + flush(b)))),
        ("add", Type::F64) => operation("add.rn", ty),
        _ => None,
    }
}
