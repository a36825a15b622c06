//! The host's values that indices are computed from.

use crate::analysis::shape::{IntegerType, Leaf};

/// A value whose operators are the primitive ones, so that the analysis can do them itself.
#[diagnostic::on_unimplemented(
    message = "a parallel loop cannot analyse an index that is computed from a `{Self}`",
    label = "this must be a primitive integer",
    note = "convert it in a `let` before the loop"
)]
pub trait Integer: sealed::Sealed {
    /// Its value and type.
    #[doc(hidden)]
    fn to_leaf(&self) -> Leaf;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! integers {
    ($($type:ty)*) => {$(
        integers!($type, |value| Some((i128::try_from(*value).ok()?, IntegerType { signed: <$type>::MIN != 0, bits: <$type>::BITS })));
    )*};
    ($type:ty, |$value:ident| $leaf:expr) => {
        impl sealed::Sealed for $type {}

        #[diagnostic::do_not_recommend]
        impl Integer for $type {
            #[inline]
            fn to_leaf(&self) -> Leaf {
                let $value = self;
                $leaf
            }
        }
    };
}

integers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
integers!(bool, |value| Some(((*value).into(), IntegerType { signed: false, bits: 1 })));

impl<T: Integer> sealed::Sealed for &T {}

#[diagnostic::do_not_recommend]
impl<T: Integer> Integer for &T {
    fn to_leaf(&self) -> Leaf {
        (**self).to_leaf()
    }
}
