//! The device pass: compiles the calling crate's kernels to PTX, and some for the CPU's vectors, and
//! embeds them.
//!
//! Each parallel loop expands to a call of `device_code!`. The first that rustc reaches runs the
//! pass for the whole crate, and each reports the errors of its own loop.

mod atomics;
mod audit;
mod constants;
mod fast_math;
mod kernel;
mod link;
mod llvm;
mod lockstep;
mod lower;
mod math;
mod messages;
mod panics;
mod point;
mod pointers;
mod ptx;
mod replay;
mod skeleton;

use std::collections::BTreeMap;
use std::sync::OnceLock;

use kernel::Kernel;
use link::Linker;
use llvm::Session;
use lower::Lowered;
use panics::Failure;
use proc_macro2::TokenStream;
use quote::quote;
use replay::Invocation;
use syn::LitStr;

/// Why this crate's loops cannot run on a GPU, by location. A rustc process compiles one crate.
static REFUSALS: OnceLock<BTreeMap<String, String>> = OnceLock::new();

enum NoCode {
    /// There is no pass here, for this reason. The crate builds, and runs on the CPU.
    Unavailable(String),
    /// The second compile failed, as the first will if the program has an error.
    ReplayFailed(String),
    Broken(String),
}

/// Expands the `device_code!` of the loop at `location`, or one that the user wrote.
pub fn expand(location: Option<LitStr>) -> TokenStream {
    let mut code = TokenStream::new();
    let refusals = REFUSALS.get_or_init(|| {
        let mut refusals = BTreeMap::new();
        code = for_crate(&mut refusals);
        refusals
    });
    let own = location.and_then(|location| {
        Some(syn::Error::new(location.span(), refusals.get(&location.value())?))
    });
    code.extend(own.map(syn::Error::into_compile_error));
    code
}

fn for_crate(refusals: &mut BTreeMap<String, String>) -> TokenStream {
    if replay::is_replay() {
        // Only this compile needs the bodies of the math functions.
        return quote! {
            const _: () = {
                #[used]
                static MATH: ::jacc::__private::math::Bodies = ::jacc::__private::math::BODIES;
            };
        };
    }
    let Lowered { kernels, refused, lockstep } = match run() {
        Ok(lowered) => lowered,
        Err(NoCode::Unavailable(reason)) => return embed(quote!(Err(#reason))),
        Err(NoCode::ReplayFailed(complaint)) => {
            return fail_last(&format!(
                "jacc could not compile this crate for the GPU: {complaint}"
            ));
        }
        Err(NoCode::Broken(error)) => {
            let message = format!(
                "jacc could not turn this crate's loops into PTX, which is a bug in jacc: {error}"
            );
            return quote!(::core::compile_error!(#message););
        }
    };
    let Some((Kernel { location, .. }, reason)) = refused.first() else {
        let kernels = kernels.iter().map(|(kernel, ptx, point)| {
            kernel_code(kernel, ptx, point.as_deref(), lockstep.forms.get(&kernel.key))
        });
        let code = embed(quote!(Ok(&[#(#kernels),*])));
        let assembly = Some(&lockstep.assembly).filter(|it| !it.is_empty()).into_iter();
        return quote! {
            #code
            #(const _: () = {
                mod lockstep {
                    ::core::arch::global_asm!(#assembly, options(att_syntax, raw));
                }
            };)*
        };
    };
    // A loop of another crate has no `device_code!` here to report it.
    let code = fail_last(&format!(
        "the loop at {location}, as this crate uses it, cannot run on a GPU: {reason}"
    ));
    for (Kernel { location, .. }, reason) in refused {
        refusals.entry(location).or_insert(format!("this loop cannot run on a GPU: {reason}"));
    }
    code
}

fn run() -> Result<Lowered, NoCode> {
    let invocation = Invocation::current().map_err(NoCode::Unavailable)?;
    let session = Session::new().map_err(NoCode::Unavailable)?;
    let units = invocation.bitcode().map_err(NoCode::ReplayFailed)?;
    let linker = Linker::new(&session, &invocation, units).map_err(NoCode::Broken)?;
    let linker = linker
        .ok_or_else(|| NoCode::Unavailable("its target is not 64-bit and little-endian".into()))?;
    lower::lower(&invocation, linker).map_err(NoCode::Broken)
}

/// Only the linker leads to the code, so no kernel can differ between the two compiles by seeing it.
fn embed(code: TokenStream) -> TokenStream {
    quote! {
        const _: () = {
            use ::core::result::Result::{Err, Ok};
            use ::core::option::Option::{None, Some};
            use ::jacc::__private::{CrateCode, Failure, FloatStyle, KernelCode, Piece};
            #[::jacc::__private::linkme::distributed_slice(::jacc::__private::JACC_DEVICE_CODE)]
            #[linkme(crate = ::jacc::__private::linkme)]
            static CODE: CrateCode = #code;
        };
    }
}

fn kernel_code(
    Kernel {
        key, entry, parameter_size, portable, instructions, loops, failures, seed_offset, ..
    }: &Kernel,
    ptx: &str,
    point: Option<&str>,
    lockstep: Option<&lockstep::Form>,
) -> TokenStream {
    let [parameter_size, seed_offset] = [parameter_size, seed_offset].map(|&size| size as usize);
    let point = point.map_or(quote!(None), |point| quote!(Some(#point)));
    let lockstep = lockstep.map_or(quote!(None), |lockstep::Form { symbol, lanes }| {
        quote!({
            unsafe extern "C" {
                #[link_name = #symbol]
                fn row(_: *const u8, _: *mut u8, _: i64, _: i64, _: i64, _: i64) -> i64;
            }
            Some(::jacc::__private::Lockstep { lanes: #lanes, row })
        })
    });
    let failures = failures.iter().map(|Failure { id, message, location, analysed }| {
        quote!(Failure { id: #id, message: &[#(#message),*], location: #location, analysed: #analysed })
    });
    quote!(KernelCode {
        key: #key, entry: #entry, ptx: #ptx, parameter_size: #parameter_size, portable: #portable,
        instructions: #instructions, loops: #loops, failures: &[#(#failures),*],
        point: #point, seed_offset: #seed_offset, lockstep: #lockstep,
    })
}

/// An error that rustc raises only if it gets as far as generating code, and so has found no other.
fn fail_last(message: &str) -> TokenStream {
    quote! {
        const _: () = {
            fn fail<T>() {
                const { ::core::panic!("{}", #message) }
            }
            #[used]
            static FAIL: fn() = fail::<()>;
        };
    }
}
