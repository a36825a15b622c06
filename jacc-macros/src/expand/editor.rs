//! Decides when an editor is better served by the plain code.
//!
//! Generated code has the user's spans, so "go to definition" would offer all of it. rust-analyzer's
//! spans also hide the hygiene that `syntax::Name` reads. Errors still come from `cargo check`.

use proc_macro2::TokenStream;

use crate::syntax::helpers::mentions;

/// Whether this is rust-analyzer, and `tokens` have no clause that changes the type of a name.
pub fn wants_plain(tokens: TokenStream) -> bool {
    let is_editor = std::env::current_exe().is_ok_and(|program| {
        program.file_name().is_some_and(|name| name.to_string_lossy().starts_with("rust-analyzer"))
    });
    is_editor && !mentions(tokens, &|name| name == "use_device" || name == "deviceptr")
}
