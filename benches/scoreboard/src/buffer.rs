//! An array whose type of element is known only at run time.

use bytemuck::Pod;
use jacc::acc::Array;

#[derive(Clone)]
pub enum Buffer {
    F32(Vec<f32>),
    F64(Vec<f64>),
    U8(Vec<u8>),
    U32(Vec<u32>),
    U64(Vec<u64>),
}

macro_rules! from_vec {
    ($($variant:ident: $element:ty),*) => {$(
        impl From<Vec<$element>> for Buffer {
            fn from(elements: Vec<$element>) -> Self {
                Buffer::$variant(elements)
            }
        }
    )*};
}

from_vec!(F32: f32, F64: f64, U8: u8, U32: u32, U64: u64);

macro_rules! with_elements {
    ($buffer:expr, |$elements:ident| $body:expr) => {
        match $buffer {
            Buffer::F32($elements) => $body,
            Buffer::F64($elements) => $body,
            Buffer::U8($elements) => $body,
            Buffer::U32($elements) => $body,
            Buffer::U64($elements) => $body,
        }
    };
}

impl Buffer {
    pub fn copy_of<T: Clone>(elements: &[T]) -> Self
    where
        Self: From<Vec<T>>,
    {
        elements.to_vec().into()
    }

    /// Its memory, as its own elements, as groups of them, or as bytes.
    pub fn view<T: Pod>(&self) -> &[T] {
        with_elements!(self, |elements| bytemuck::cast_slice(elements))
    }

    pub fn view_mut<T: Pod>(&mut self) -> &mut [T] {
        with_elements!(self, |elements| bytemuck::cast_slice_mut(elements))
    }

    /// Zeros of the same type and length.
    pub fn blank(&self) -> Self {
        with_elements!(self, |elements| like(elements).into())
    }

    /// NumPy's name for its elements.
    pub fn dtype(&self) -> &'static str {
        match self {
            Buffer::F32(_) => "float32",
            Buffer::F64(_) => "float64",
            Buffer::U8(_) => "uint8",
            Buffer::U32(_) => "uint32",
            Buffer::U64(_) => "uint64",
        }
    }

    pub fn to_array<T: Pod>(&self) -> Array<T> {
        self.view().to_vec().into()
    }
}

fn like<T: Pod>(elements: &[T]) -> Vec<T> {
    vec![T::zeroed(); elements.len()]
}
