mod slices;
pub use slices::Slices;
