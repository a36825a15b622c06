//! The attributes of jacc. They are documented in the `jacc` crate, which re-exports them.
//!
//! `syntax` parses, `normalise` turns a loop into one over plain indices, `analysis` works out what
//! that does, `expand` writes the host code, and `device` compiles the crate's kernels to PTX,
//! and some for the CPU's vectors.

mod analysis;
mod device;
mod expand;
#[expect(clippy::large_enum_variant, reason = "they hold syntax, and few exist at once")]
mod normalise;
mod syntax;

use proc_macro::TokenStream;

#[proc_macro_attribute]
pub fn parallel(clauses: TokenStream, item: TokenStream) -> TokenStream {
    expand::item("parallel", clauses.into(), item.into()).into()
}

#[proc_macro_attribute]
pub fn kernels(clauses: TokenStream, item: TokenStream) -> TokenStream {
    expand::item("kernels", clauses.into(), item.into()).into()
}

#[proc_macro_attribute]
pub fn serial(clauses: TokenStream, item: TokenStream) -> TokenStream {
    expand::item("serial", clauses.into(), item.into()).into()
}

#[proc_macro_attribute]
pub fn atomic(clauses: TokenStream, item: TokenStream) -> TokenStream {
    expand::item("atomic", clauses.into(), item.into()).into()
}

#[proc_macro_attribute]
pub fn data(clauses: TokenStream, item: TokenStream) -> TokenStream {
    expand::item("data", clauses.into(), item.into()).into()
}

#[proc_macro_attribute]
pub fn offload(clauses: TokenStream, item: TokenStream) -> TokenStream {
    expand::item("offload", clauses.into(), item.into()).into()
}

#[proc_macro_attribute]
pub fn seq(clauses: TokenStream, item: TokenStream) -> TokenStream {
    expand::item("seq", clauses.into(), item.into()).into()
}

#[proc_macro_attribute]
pub fn update(clauses: TokenStream, item: TokenStream) -> TokenStream {
    expand::item("update", clauses.into(), item.into()).into()
}

#[proc_macro_attribute]
pub fn wait(clauses: TokenStream, item: TokenStream) -> TokenStream {
    expand::item("wait", clauses.into(), item.into()).into()
}

#[proc_macro_attribute]
pub fn host_data(clauses: TokenStream, item: TokenStream) -> TokenStream {
    expand::item("host_data", clauses.into(), item.into()).into()
}

#[proc_macro]
pub fn device_code(location: TokenStream) -> TokenStream {
    device::expand(syn::parse_macro_input!(location)).into()
}
