//! The variables of the function being expanded, and what their declarations say of them.

use std::rc::Rc;

use syn::{Expr, ExprClosure, FnArg, Ident, Pat, PathArguments, ReceiverKind, Type};

use super::{Name, bindings, macros, unparenthesized};

/// Whether a variable's value lets what it holds be changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Holds {
    MutableReference,
    SharedReference,
    Owned,
    Unknown,
}

pub struct Variable {
    pub name: Name,
    /// Whether it is declared `mut`.
    pub mutable: bool,
    pub holds: Holds,
    pub kind: Kind,
}

/// What a declaration shows of a variable's type, behind any references.
#[derive(Clone, Default)]
pub enum Kind {
    #[default]
    Unknown,
    Array {
        /// The lengths of the fixed arrays that its elements are, outermost first.
        rows: Vec<Expr>,
        /// Whether the cells in those are plainly floats.
        of_floats: bool,
    },
    /// `a..b`.
    Range,
    Closure(Rc<ExprClosure>),
    /// Some other type of this name, with its generic arguments if they are shown.
    Named(Ident, Rc<PathArguments>),
}

impl Variable {
    /// Whether the function may change what it holds.
    pub fn may_change(&self) -> bool {
        match self.holds {
            Holds::SharedReference => false,
            Holds::MutableReference => true,
            Holds::Owned => self.mutable,
            Holds::Unknown => true,
        }
    }
}

impl Kind {
    pub fn of_type(ty: &Type) -> Kind {
        match ty {
            Type::Reference(syn::TypeReference { elem, .. })
            | Type::Group(syn::TypeGroup { elem, .. }) => Kind::of_type(elem),
            Type::Slice(syn::TypeSlice { elem, .. }) | Type::Array(syn::TypeArray { elem, .. }) => {
                Kind::array_of(elem)
            }
            Type::Path(syn::TypePath { path, .. }) => {
                let last = path.segments.last().expect("a path has a segment");
                let argument = match &last.arguments {
                    PathArguments::AngleBracketed(list) => list.args.first(),
                    _ => None,
                };
                match argument {
                    Some(syn::GenericArgument::Type(item)) if last.ident == "Vec" => {
                        Kind::array_of(item)
                    }
                    Some(_) if last.ident == "Range" => Kind::Range,
                    _ if path.segments.len() == 1 || is_jaccs_array(path) => {
                        Kind::Named(last.ident.clone(), last.arguments.clone().into())
                    }
                    _ => Kind::Unknown,
                }
            }
            _ => Kind::Unknown,
        }
    }

    fn array_of(item: &Type) -> Kind {
        Kind::Array { rows: rows(item), of_floats: Kind::of_type(item).has_floats() }
    }

    /// Whether it is plainly a float, or an array of them.
    pub fn has_floats(&self) -> bool {
        match self {
            Kind::Array { of_floats, .. } => *of_floats,
            Kind::Named(name, arguments) => match &**arguments {
                PathArguments::AngleBracketed(list) if name == "Array" || name == "Box" => {
                    matches!(list.args.first(), Some(syn::GenericArgument::Type(item)) if Kind::of_type(item).has_floats())
                }
                _ => name == "f32" || name == "f64",
            },
            _ => false,
        }
    }

    fn of_value(value: &Expr) -> Kind {
        match unparenthesized(value) {
            Expr::Reference(reference) => Kind::of_value(&reference.expr),
            Expr::Closure(closure) => Kind::Closure(closure.clone().into()),
            Expr::Range(syn::ExprRange {
                start: Some(_),
                limits: syn::RangeLimits::HalfOpen(_),
                end: Some(_),
                ..
            }) => Kind::Range,
            Expr::Struct(value) => value
                .path
                .get_ident()
                .map_or(Kind::Unknown, |name| Kind::Named(name.clone(), Rc::default())),
            Expr::Array(_) => Kind::Array { rows: Vec::new(), of_floats: false },
            Expr::Repeat(repeat) => {
                let inner = std::iter::successors(Some(&*repeat.expr), |row| match row {
                    Expr::Repeat(row) => Some(&row.expr),
                    _ => None,
                });
                let of_floats = matches!(inner.clone().last(), Some(Expr::Lit(cell)) if matches!(cell.lit, syn::Lit::Float(_)));
                let lens = inner.filter_map(|row| {
                    if let Expr::Repeat(row) = row { Some(*row.len.clone()) } else { None }
                });
                Kind::Array { rows: lens.collect(), of_floats }
            }
            Expr::Macro(syn::ExprMacro { mac: syn::Macro { path, tokens, .. }, .. })
                if path.is_ident("vec") =>
            {
                syn::parse2(quote::quote!([#tokens]))
                    .map_or(Kind::Unknown, |array| Kind::of_value(&array))
            }
            _ => Kind::Unknown,
        }
    }
}

fn rows(item: &Type) -> Vec<Expr> {
    match item {
        Type::Array(row) if !matches!(row.len, Expr::Infer(_)) => {
            [vec![row.len.clone()], rows(&row.elem)].concat()
        }
        _ => Vec::new(),
    }
}

/// Those in scope, innermost last.
#[derive(Default)]
pub struct Variables(pub Vec<Variable>);

impl Variables {
    /// The position of the variable that `name` means here.
    pub fn resolve(&self, name: &Name) -> Option<usize> {
        self.0.iter().rposition(|variable| variable.name == *name)
    }

    pub fn get(&self, name: &Name) -> Option<&Variable> {
        self.resolve(name).map(|position| &self.0[position])
    }

    /// Whether `name` is a variable that is declared `mut`.
    pub fn is_mutable(&self, name: &Name) -> bool {
        self.get(name).is_some_and(|variable| variable.mutable)
    }

    pub fn names(&self) -> Vec<Name> {
        self.0.iter().map(|variable| variable.name.clone()).collect()
    }

    pub fn declare_parameter(&mut self, parameter: &FnArg) {
        match parameter {
            FnArg::Typed(typed) => {
                self.declare_as(&typed.pat, of_type(&typed.ty), Kind::of_type(&typed.ty), false)
            }
            FnArg::Receiver(receiver) => {
                let holds = match &receiver.kind {
                    ReceiverKind::Reference(_, _, mutability) => reference(mutability.is_some()),
                    ReceiverKind::Typed(_, ty) => of_type(ty),
                    _ => Holds::Owned,
                };
                let name = Name::new(&syn::Ident::new("self", receiver.self_token.span));
                let kind = Kind::Named(Ident::new("Self", receiver.self_token.span), Rc::default());
                self.0.push(Variable { name, mutable: receiver.mutability.is_some(), holds, kind });
            }
        }
    }

    pub fn declare(&mut self, pattern: &Pat, value: Option<&Expr>) {
        self.declare_as(
            pattern,
            value.map_or(Holds::Unknown, of_value),
            value.map_or(Kind::Unknown, Kind::of_value),
            false,
        );
    }

    /// In a pattern that can fail, a capitalised name is most likely a constant or a variant.
    pub fn declare_refutable(&mut self, pattern: &Pat) {
        self.declare_as(pattern, Holds::Unknown, Kind::Unknown, true);
    }

    fn declare_as(&mut self, pattern: &Pat, holds: Holds, kind: Kind, refutable: bool) {
        if let Pat::Type(typed) = pattern {
            return self.declare_as(
                &typed.pat,
                of_type(&typed.ty),
                Kind::of_type(&typed.ty),
                refutable,
            );
        }
        for binding in bindings(pattern) {
            let name = Name::new(&binding.ident);
            if refutable
                && name.text().starts_with(char::is_uppercase)
                && self.resolve(&name).is_none()
            {
                continue;
            }
            let (mutable, holds) = match (binding.by_ref, pattern) {
                (Some(_), _) => (false, reference(binding.mutability.is_some())),
                (None, Pat::Ident(_)) => (binding.mutability.is_some(), holds),
                (None, _) => (binding.mutability.is_some(), Holds::Unknown),
            };
            let kind = if matches!(pattern, Pat::Ident(_)) { kind.clone() } else { Kind::Unknown };
            self.0.push(Variable { name, mutable, holds, kind });
        }
    }
}

fn reference(mutable: bool) -> Holds {
    if mutable { Holds::MutableReference } else { Holds::SharedReference }
}

fn is_jaccs_array(path: &syn::Path) -> bool {
    let mut names = path.segments.iter().rev().map(|segment| &segment.ident);
    names.next().is_some_and(|last| last == "Array")
        && names.next().is_some_and(|module| module == "acc")
}

fn of_type(ty: &Type) -> Holds {
    match ty {
        Type::Reference(ty) => reference(ty.mutability.is_some()),
        Type::Group(ty) => of_type(&ty.elem),
        Type::Path(_) | Type::Array(_) => Holds::Owned,
        _ => Holds::Unknown,
    }
}

fn of_value(value: &Expr) -> Holds {
    match unparenthesized(value) {
        Expr::Reference(value) => reference(value.mutability.is_some()),
        Expr::Call(call) if macros::opened(call).is_some() => Holds::Owned,
        Expr::MethodCall(call)
            if call.method == "collect" || call.method == "to_vec" || call.method == "clone" =>
        {
            Holds::Owned
        }
        Expr::Macro(_) | Expr::Array(_) | Expr::Repeat(_) | Expr::Struct(_) => Holds::Owned,
        _ => Holds::Unknown,
    }
}
