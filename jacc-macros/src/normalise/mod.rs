//! Rewrites a loop as people write it into one over a range, which indexes whole arrays.
//!
//! Iterators become counts and positions, references into arrays become the places that they refer
//! to, and calls whose source is at hand are inlined. The loop as written stays beside the result,
//! so rustc still checks its borrows. Nothing here decides whether a loop is parallel.

mod accessors;
mod atomic;
mod body;
pub mod build;
mod chain;
mod closures;
mod exclusive;
pub mod inline;
mod item;
mod scan;
mod slice;
pub mod stages;

use item::Item;
use proc_macro2::Ident;
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::visit_mut::VisitMut;
use syn::{Expr, ExprForLoop, Stmt, parse_quote};

use crate::syntax::directive::{LoopClauses, Manner};
use crate::syntax::helpers::Helpers;
use crate::syntax::variables::{Kind, Variables};
use crate::syntax::{Errors, Name, Place, contains, hidden, macros, might_change, unparenthesized};

/// What the code around a loop has declared.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub variables: &'a Variables,
    pub helpers: &'a Helpers,
}

/// A loop in normal form.
pub struct Normal {
    /// Host code that comes first, and evaluates whatever the header as written does.
    pub setup: Vec<Stmt>,
    pub nest: ExprForLoop,
    /// The header as written, with the results of `setup` for its arguments, if that differs.
    pub header: Option<Expr>,
    pub segments: Option<Segments>,
    pub pins: Pins,
}

/// How to cut a loop over `chunks` into launches. See `jacc_rt::segments`.
pub struct Segments {
    /// The variables that hold the lengths of a segment's chunks.
    pub lens: Vec<Ident>,
    /// A closure from an iteration to those lengths.
    pub closure: Expr,
}

/// Stand-ins for outer variables, which no name in the body can hide.
#[derive(Default)]
pub struct Pins {
    variables: Vec<Name>,
    /// The places that were taken for arrays because of how they are iterated.
    pub arrays: Vec<Place>,
}

impl Pins {
    const PREFIX: &str = "__jacc_outer";

    fn pin(&mut self, place: &Place) -> Expr {
        let number = crate::syntax::position_or_push(&mut self.variables, place.root.clone());
        let root = Ident::new(&format!("{}{number}", Pins::PREFIX), place.root.ident.span());
        let pinned = Place { root: Name::new(&root), ..place.clone() };
        parse_quote!(#pinned)
    }

    /// The variable that `name` stands in for.
    pub fn resolve(&self, name: &Name) -> Option<&Name> {
        self.variables.get(name.text().strip_prefix(Pins::PREFIX)?.parse::<usize>().ok()?)
    }
}

/// What a name that the body declares stands for.
#[derive(Clone)]
enum Meaning {
    Local {
        mutable: bool,
    },
    /// It is not declared after all: each use is replaced.
    Alias(Item),
    /// Its calls are inlined. The name is that of its signature.
    Closure(std::rc::Rc<syn::ExprClosure>, Ident),
}

struct Normaliser<'a> {
    around: Surroundings<'a>,
    clauses: &'a LoopClauses,
    /// The loop as written.
    original: &'a Expr,
    names: Vec<(Name, Meaning)>,
    /// Names that a macro may use where they cannot be replaced.
    in_macros: Vec<Name>,
    /// Statements that must come before what is being rewritten.
    pending: Vec<Stmt>,
    /// Whether that is the outermost header, which the host evaluates.
    on_host: bool,
    /// Host code for values that the body needs, each with the expression that it stands for.
    hoisted: Vec<(Ident, Expr)>,
    /// The short chunks of the outermost header: a variable for the length, and how to compute it.
    ragged: Vec<(Ident, Expr)>,
    /// Outer variables that are to be arrays of one element, and those found to need that.
    cells: Vec<(Place, Ident)>,
    wanted_cells: Vec<Place>,
    /// How many inlined calls are open.
    inlining: usize,
    pins: Pins,
    errors: Errors,
}

/// Normalises `nest`. `position` is to be the name of the iteration's number, if the body needs it.
pub fn normalise(
    nest: &ExprForLoop,
    around: Surroundings,
    clauses: &LoopClauses,
    position: Option<&Ident>,
) -> syn::Result<Normal> {
    let (normal, mut cells) = attempt(nest, around, clauses, position, Vec::new())?;
    if cells.is_empty() {
        return Ok(normal);
    }
    cells.sort_by_key(|cell| cell.fields.len());
    let mut named: Vec<(Place, Ident)> = Vec::new();
    for cell in cells {
        if !named.iter().any(|(other, _)| other.overlaps(&cell)) {
            // It is spelt like the variable, for the sake of error messages.
            let name = cell.to_string().replace('*', "").replace(['.', '#'], "_");
            named.push((cell, hidden(if name == "self" { "self_" } else { &name })));
        }
    }
    Ok(attempt(nest, around, clauses, position, named)?.0)
}

fn attempt(
    nest: &ExprForLoop,
    around: Surroundings,
    clauses: &LoopClauses,
    position: Option<&Ident>,
    cells: Vec<(Place, Ident)>,
) -> syn::Result<(Normal, Vec<Place>)> {
    let mut original = Expr::ForLoop(nest.clone());
    let getters = around.open_accessors(&mut original, |_| true);
    let original @ Expr::ForLoop(nest) = &original else { unreachable!("it stays a loop") };
    let mut normaliser = Normaliser {
        around,
        clauses,
        original,
        names: Vec::new(),
        in_macros: names_in_macros(original),
        pending: Vec::new(),
        on_host: true,
        hoisted: Vec::new(),
        ragged: Vec::new(),
        cells,
        wanted_cells: Vec::new(),
        inlining: 0,
        pins: Pins::default(),
        errors: Errors::default(),
    };
    getters.into_iter().for_each(|getter| drop(normaliser.hoist(getter)));
    let mut nest = nest.clone();
    let (mut header, mut segments, mut bindings) = (None, None, Vec::new());
    let mut setup = Vec::new();
    if position.is_some() || !is_plain_range(&nest.expr) {
        normaliser.check_chain(&nest.expr)?;
        let chain = normaliser.chain(&mut nest.expr);
        let position = position.cloned().unwrap_or_else(|| build::fresh("position"));
        let count = chain.count().ok_or_else(|| {
            syn::Error::new_spanned(
                &nest.expr,
                "a parallel loop needs an end; give the range one, or `take` a number of items",
            )
        })?;
        let item = normaliser.item_at(&chain, build::name(&position));
        setup = std::mem::take(&mut normaliser.pending);
        normaliser.on_host = false;
        normaliser.bind(std::mem::replace(&mut nest.pat, build::binding(&position)), item);
        bindings = std::mem::take(&mut normaliser.pending);
        header = Some(std::mem::replace(&mut *nest.expr, build::up_to(count)));
        let (lens, values): (Vec<_>, Vec<_>) =
            std::mem::take(&mut normaliser.ragged).into_iter().unzip();
        let closure = parse_quote!(|#position: usize| [#(#values),*]);
        segments = (!lens.is_empty()).then_some(Segments { lens, closure });
    } else {
        normaliser.on_host = false;
        normaliser.declare(&nest.pat);
    }
    normaliser.visit_block_mut(&mut nest.body);
    nest.body.stmts.splice(..0, bindings);
    if !clauses.scans.is_empty() {
        normaliser.split_for_scan(&mut nest.body);
    }

    let Normaliser { hoisted, cells, wanted_cells, pins, errors, .. } = normaliser;
    errors.into_result()?;
    setup
        .extend(hoisted.into_iter().map(|(name, value)| build::let_(build::binding(&name), value)));
    for (place, name) in cells {
        setup.push(syn::parse_quote_spanned!(place.span()=> let #name = ::core::slice::from_mut(&mut #place);));
    }
    Ok((Normal { setup, nest, header, segments, pins }, wanted_cells))
}

fn is_plain_range(header: &Expr) -> bool {
    matches!(
        unparenthesized(header),
        Expr::Range(syn::ExprRange { start: Some(_), end: Some(_), .. })
    )
}

fn names_in_macros(expr: &Expr) -> Vec<Name> {
    let (mut idents, mut opened) = (Vec::new(), Vec::new());
    contains(expr, |expr| {
        idents.extend(macros::interpolated(expr));
        match expr {
            Expr::Call(call) if macros::opened(call).and_then(macros::known).is_some() => {
                opened.push(&raw const *call.func);
            }
            Expr::Macro(_) | Expr::Verbatim(_) if !opened.contains(&(expr as *const Expr)) => {
                idents.extend(
                    macros::mentions(&expr.to_token_stream())
                        .into_iter()
                        .map(|mention| mention.ident),
                );
            }
            _ => {}
        }
        false
    });
    idents.iter().map(Name::new).collect()
}

impl Surroundings<'_> {
    /// What the declarations show of a place's type.
    pub fn kind_of(&self, place: &Place) -> Kind {
        let root = self.variables.get(&place.root).map(|variable| variable.kind.clone());
        let field = |kind, member| match kind {
            Kind::Named(owner, _) => self.helpers.field(&owner, member),
            _ => None,
        };
        root.and_then(|root| place.fields.iter().try_fold(root, field)).unwrap_or_default()
    }
}

impl Normaliser<'_> {
    fn meaning(&self, name: &Name) -> Option<&Meaning> {
        self.names.iter().rev().find(|(own, _)| own == name).map(|(_, meaning)| meaning)
    }

    /// Whether `name` is declared `mut`, in the body or outside it.
    fn is_mutable(&self, name: &Name) -> bool {
        match self.meaning(name) {
            Some(meaning) => matches!(meaning, Meaning::Local { mutable: true }),
            None => self.around.variables.is_mutable(name),
        }
    }

    /// Whether the loop may change the outer variable, so that a copy of it would go stale.
    fn changes_outer(&self, name: &Name) -> bool {
        self.meaning(name).is_none() && self.is_mutable(name) && might_change(self.original, name)
    }

    fn alias(&self, expr: &Expr) -> Option<&Item> {
        match self.meaning(&Name::of(expr)?)? {
            Meaning::Alias(item) => Some(item),
            _ => None,
        }
    }

    /// The outer place that `expr` is, perhaps through an alias.
    fn outer_place(&self, expr: &Expr) -> Option<Place> {
        self.resolved(Place::of(expr)?)
    }

    fn resolved(&self, mut place: Place) -> Option<Place> {
        match (self.meaning(&place.root), self.pins.resolve(&place.root)) {
            (Some(Meaning::Alias(Item::Outer { place: outer, borrowed, .. })), _) => {
                place.dereferenced &= borrowed.is_none();
                place.root = outer.root.clone();
                place.fields.splice(..0, outer.fields.iter().cloned());
            }
            (None, Some(root)) => place.root = root.clone(),
            (None, None) => drop(self.around.variables.get(&place.root)?),
            (Some(_), _) => return None,
        }
        Some(place)
    }

    /// Whether the place is declared as an array, or the loop uses it as one.
    fn is_known_array(&self, place: &Place) -> bool {
        let takes_a_slice = |expr: &Expr| matches!(expr, Expr::MethodCall(call) if call.method.to_string().ends_with("_from_slice") && Place::of(&call.receiver).as_ref() == Some(place));
        matches!(self.around.kind_of(place), Kind::Array { .. })
            || self.is_indexed(place, |_| true)
            || contains(self.original, takes_a_slice)
    }

    fn is_indexed(&self, place: &Place, by: impl Fn(&Expr) -> bool) -> bool {
        contains(
            self.original,
            |expr| matches!(expr, Expr::Index(element) if Place::of(&element.expr).as_ref() == Some(place) && by(&element.index)),
        )
    }

    fn is_serial(&self) -> bool {
        self.clauses.manner == Manner::Serial
    }

    /// Has the host evaluate `value` before the loop.
    fn hoist(&mut self, value: Expr) -> Ident {
        if let Some((name, _)) = self.hoisted.iter().find(|(_, known)| *known == value) {
            return name.clone();
        }
        let name = build::fresh("outside");
        self.hoisted.push((name.clone(), value));
        name
    }

    /// Runs `build`, and gives the statements that must come before what it has built.
    fn isolated<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> (Vec<Stmt>, T) {
        let outside = std::mem::take(&mut self.pending);
        let built = build(self);
        (std::mem::replace(&mut self.pending, outside), built)
    }

    /// Evaluates `value` now, and gives its name.
    fn keep(&mut self, value: Expr, ty: Option<syn::Type>) -> Expr {
        let name = build::fresh("value");
        let pattern = ty.into_iter().fold(build::binding(&name), build::typed);
        self.pending.push(build::let_(pattern, value));
        build::name(&name)
    }

    fn keep_usize(&mut self, value: Expr) -> Expr {
        self.keep(value, Some(parse_quote!(usize)))
    }

    /// Evaluates one of the user's expressions now, and leaves the result in its place.
    fn evaluate(&mut self, expr: &mut Expr, ty: Option<syn::Type>) -> Expr {
        if !self.on_host {
            self.visit_expr_mut(expr);
        }
        let span = expr.span();
        let name = self.keep(build::take(expr), ty);
        *expr = item::located(&name, proc_macro2::Span::mixed_site().located_at(span));
        name
    }

    fn is_constant(&self, expr: &Expr) -> bool {
        Name::of(expr).is_some_and(|name| {
            self.meaning(&name).is_none()
                && self.around.variables.get(&name).is_none()
                && !name.text().contains(char::is_lowercase)
        })
    }

    /// Like [`evaluate`](Self::evaluate), for a `usize`. A literal or a constant stays as it is, for the optimiser to see.
    fn evaluate_size(&mut self, expr: &mut Expr) -> Expr {
        match self.is_constant(expr) || crate::syntax::literal(expr).is_some() {
            true => expr.clone(),
            false => self.evaluate(expr, Some(parse_quote!(usize))),
        }
    }
}
