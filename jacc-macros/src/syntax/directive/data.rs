//! The clauses that say which arrays stay on the devices.

use proc_macro2::Ident;
use syn::Result;
use syn::parse::ParseStream;

use super::{arguments, places};
use crate::syntax::Place;

pub const CLAUSES: &[&str] = &["copy", "copyin", "copyout", "create"];

pub struct DataClause {
    pub transfer: Transfer,
    pub array: Place,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transfer {
    Copy,
    CopyIn,
    CopyOut,
    Create,
}

/// Parses what follows `clause`, which is one of [`CLAUSES`].
pub fn parse(clause: &Ident, input: ParseStream) -> Result<Vec<DataClause>> {
    let transfer = match &*clause.to_string() {
        "copy" => Transfer::Copy,
        "copyin" => Transfer::CopyIn,
        "copyout" => Transfer::CopyOut,
        _ => Transfer::Create,
    };
    let arrays = arguments(clause, "a", input, |input| places(input, Place::of))?;
    Ok(arrays.into_iter().map(|array| DataClause { transfer, array }).collect())
}
