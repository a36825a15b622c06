//! Recognises `acc::resident!(a)`, which passes a region's array to a function as it lies.

use syn::{Expr, Macro};

use super::{Place, macros, unparenthesized};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

/// A call of the macro on a whole variable or field.
pub struct Resident<'a> {
    pub mac: &'a Macro,
    pub array: Place,
    /// Known if the argument is `&a` or `&mut a`.
    pub access: Option<Access>,
}

impl<'a> Resident<'a> {
    pub fn of(expr: &'a Expr) -> Option<Self> {
        let Expr::Call(call) = expr else { return None };
        let mac = macros::opened(call).filter(|_| call.args.len() == 1)?;
        let path: Vec<_> = mac.path.segments.iter().map(|part| part.ident.to_string()).collect();
        if !["jacc", "acc", "resident"].map(String::from).ends_with(&path) {
            return None;
        }
        let (array, access) = match unparenthesized(&call.args[0]) {
            Expr::Reference(borrow) if borrow.mutability.is_some() => {
                (&*borrow.expr, Some(Access::Write))
            }
            Expr::Reference(borrow) => (&*borrow.expr, Some(Access::Read)),
            array => (array, None),
        };
        Some(Resident { mac, array: Place::of(array)?, access })
    }
}
