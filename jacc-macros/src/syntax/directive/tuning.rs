//! The clauses that say how a loop is laid out on a device.

use proc_macro2::Ident;
use syn::Result;
use syn::parse::ParseStream;

pub const CLAUSES: &[&str] = &[];

#[derive(Clone, Default)]
pub struct Tuning {}

impl Tuning {
    /// Parses what follows `clause`, which is one of [`CLAUSES`].
    pub fn parse(&mut self, _clause: &Ident, _input: ParseStream) -> Result<()> {
        Ok(())
    }
}
