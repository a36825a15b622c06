//! Tells which primitive a type parameter is. Optimisation leaves nothing of the test.

/// Evaluates `$then` with `$alias` naming the primitive that `$T` is, or else `$otherwise`.
macro_rules! as_primitive {
    ($T:ident as $alias:ident => $then:expr, $otherwise:expr) => {
        as_primitive!($T as $alias => $then, $otherwise; u8 u16 u32 u64 usize i8 i16 i32 i64 isize bool f32 f64)
    };
    ($T:ident as $alias:ident => $then:expr, $otherwise:expr; $($type:ty)*) => {
        $(if const { size_of::<$T>() == size_of::<$type>() } && typeid::of::<$T>() == typeid::of::<$type>() {
            type $alias = $type;
            $then
        } else)* {
            $otherwise
        }
    };
}

pub(crate) use as_primitive;
