//! Turns `map`, `filter` and the calls that end a chain into the statements of a `for` loop.

use proc_macro2::{Ident, Span};
use syn::spanned::Spanned;
use syn::{Expr, ExprForLoop, ExprMethodCall, Pat, Stmt, parse_quote, parse_quote_spanned};

use super::build;
use super::inline::{declares_any, without_returns};
use crate::syntax::directive::LoopClauses;
use crate::syntax::intrinsic::{self, Intrinsic};
use crate::syntax::update::Update;
use crate::syntax::{Name, Place, block_of, free_names, might_change, sole_value, unparenthesized};

const FOLDS: &str = "a parallel `fold` takes a function such as `f64::max`, or a closure such as `|s, x| s + x * x`; \
                   for any other, write a `for` loop with a `reduction` clause";

/// A chain that ends in `for_each`, `fold`, `sum`, `product`, `count` or `collect`, as a loop.
pub struct Terminal {
    pub before: Vec<Stmt>,
    pub nest: ExprForLoop,
    /// The value of the whole chain, after the loop.
    pub value: Option<Expr>,
    pub collected: Option<Collected>,
}

/// How a launch fills the `Vec` that the loop of a [`Terminal`] pushes to.
pub struct Collected {
    pub items: Ident,
    /// The variables that the launch must provide: the room for all items, and the iteration's number.
    pub room: Ident,
    pub position: Ident,
    /// The loop's last statement, for the launch.
    pub store: Stmt,
}

/// Whether a variable may be declared `mut`, and so hold a value that can change.
pub type IsMutable<'a> = &'a dyn Fn(&Name) -> bool;

/// Whether `expr` ends a chain in one of those ways.
pub fn is_terminal(expr: &Expr) -> bool {
    matches!(expr, Expr::MethodCall(call) if matches!(
        (&*call.method.to_string(), call.args.len()),
        ("for_each", 1) | ("fold", 2) | ("sum" | "product" | "count" | "collect", 0)
    ))
}

/// `call` must be [a terminal](is_terminal).
pub fn terminal(call: &ExprMethodCall, is_mutable: IsMutable) -> syn::Result<Terminal> {
    let (span, method) = (call.method.span(), call.method.to_string());
    let (source, stages) = split(&call.receiver);
    let whole = Expr::MethodCall(call.clone());
    let functions = stages.iter().flat_map(|stage| &stage.args).chain(call.args.last());
    for function in functions {
        check_function(function, &whole, is_mutable)?;
    }
    let (item, mut body, last) = run(&stages);
    let total = build::fresh("total");
    let located = Ident::new(&total.to_string(), total.span().located_at(span));
    let (mut before, mut value, mut collected) = (Vec::new(), Some(build::name(&total)), None);
    let declared = |start: Expr| {
        let ty = call.turbofish.iter().flat_map(|list| list.args.first());
        parse_quote!(let mut #total #(: #ty)* = #start;)
    };
    let checked = |bound: &str, value: Expr| -> Expr {
        let bound = Ident::new(bound, span);
        parse_quote_spanned!(span=> ::jacc::__private::bounds::#bound::__jacc_checked(#value))
    };
    match &*method {
        "for_each" => {
            body.extend(statements(applied(&call.args[0], build::name(&last))));
            value = None;
        }
        "fold" => {
            let mut start = parse_quote!(mut #total);
            let step = folding(&call.args[1], &mut start, &total, &last, &mut body)?;
            let update = build::assign(build::name(&located), step);
            if Update::of(&update, &LoopClauses::default()).is_none() {
                return Err(syn::Error::new_spanned(&call.args[1], FOLDS));
            }
            before.push(build::let_(start, call.args[0].clone()));
            body.push(build::statement(update));
        }
        "count" => {
            before.push(parse_quote!(let mut #total = 0usize;));
            body.push(parse_quote!(#total += 1;));
        }
        "collect" => {
            if let Some(filter) = stages.iter().find(|stage| stage.method == "filter") {
                let message = "a parallel `collect` must know where each item goes, so it cannot `filter`; \
                               collect `Option`s, or number the items with a `scan` clause";
                return Err(syn::Error::new(filter.method.span(), message));
            }
            let (room, position) = (build::fresh("room"), build::fresh("position"));
            let turbofish = &call.turbofish;
            before.push(parse_quote!(let mut #total = ::std::vec::Vec::new();));
            body.push(parse_quote!(#total.push(#last);));
            value = Some(checked(
                "Collection",
                parse_quote_spanned!(span=> ::core::iter::IntoIterator::into_iter(#total).collect #turbofish()),
            ));
            let at = Ident::new(&room.to_string(), room.span().located_at(span));
            let stored = Intrinsic::Collected.call(span, [build::name(&last)]);
            let store = build::statement(build::assign(parse_quote!(#at[#position]), stored));
            collected = Some(Collected { items: total, room, position, store });
        }
        _ => {
            let (step, bound) = match &*method {
                "sum" => (Intrinsic::Sum, "Addable"),
                _ => (Intrinsic::Product, "Multipliable"),
            };
            before.push(declared(checked(
                bound,
                intrinsic::call(&format!("empty_{method}"), None, span, []),
            )));
            let step = step.call(span, [build::name(&total), build::name(&last)]);
            body.push(build::statement(build::assign(build::name(&located), step)));
        }
    }
    let mut nest = build::for_loop(
        Span::mixed_site().located_at(span),
        build::binding(&item),
        source.clone(),
        body,
    );
    if method == "fold" {
        nest.attrs.push(parse_quote!(#[allow(clippy::assign_op_pattern)]));
    }
    Ok(Terminal { before, nest, value, collected })
}

/// A statement `chain.for_each(…)` as a loop.
pub fn for_each(expr: &Expr, is_mutable: IsMutable) -> Option<ExprForLoop> {
    let Expr::MethodCall(call) = expr else { return None };
    let nest = (is_terminal(expr) && call.method == "for_each")
        .then(|| terminal(call, is_mutable).ok())??
        .nest;
    Some(ExprForLoop { attrs: call.attrs.clone(), ..nest })
}

/// The loop with the `map`s and `filter`s that end its header in its body, if there are any.
pub fn moved_into_body(
    nest: &ExprForLoop,
    is_mutable: IsMutable,
) -> syn::Result<Option<ExprForLoop>> {
    let (source, stages) = split(&nest.expr);
    if stages.is_empty() {
        return Ok(None);
    }
    let whole = Expr::ForLoop(nest.clone());
    for function in stages.iter().flat_map(|stage| &stage.args) {
        check_function(function, &whole, is_mutable)?;
    }
    let (item, mut body, last) = run(&stages);
    body.push(build::let_(*nest.pat.clone(), build::name(&last)));
    let mut staged = nest.clone();
    (*staged.pat, *staged.expr) = (build::binding(&item), source.clone());
    staged.body.stmts.splice(..0, body);
    Ok(Some(staged))
}

fn split(mut chain: &Expr) -> (&Expr, Vec<&ExprMethodCall>) {
    let mut stages = Vec::new();
    while let Expr::MethodCall(call) = unparenthesized(chain)
        && (call.method == "map" || call.method == "filter")
        && call.args.len() == 1
        // An array has a `map` too, which runs at once.
        && matches!(unparenthesized(&call.receiver), Expr::MethodCall(_) | Expr::Range(_) | Expr::Call(_))
    {
        stages.insert(0, call);
        chain = &call.receiver;
    }
    (unparenthesized(chain), stages)
}

/// The name of the source's item, the statements of the stages, and the name of their result.
fn run(stages: &[&ExprMethodCall]) -> (Ident, Vec<Stmt>, Ident) {
    let first = build::fresh("item");
    let (mut body, mut item) = (Vec::new(), first.clone());
    for stage in stages {
        let (next, function) = (build::fresh("item"), &stage.args[0]);
        if stage.method == "map" {
            body.push(build::let_(build::binding(&next), applied(function, build::name(&item))));
            item = next;
        } else {
            body.push(build::let_(build::binding(&next), applied(function, parse_quote!(&#item))));
            body.push(parse_quote!(if !#next { continue; }));
        }
    }
    (first, body, item)
}

/// `function(argument)`, with a closure's body in place of the call.
fn applied(function: &Expr, argument: Expr) -> Expr {
    match unparenthesized(function) {
        Expr::Closure(closure) if closure.inputs.len() == 1 => {
            if let Some(body) = without_returns(&closure.body, &closure.output) {
                let mut stmts = vec![build::let_(closure.inputs[0].clone(), argument)];
                match body {
                    Expr::Block(syn::ExprBlock { label: None, block, .. }) => {
                        stmts.extend(block.stmts)
                    }
                    value => stmts.push(Stmt::Expr(value, None)),
                }
                return block_of(stmts);
            }
        }
        Expr::Path(_) => return parse_quote_spanned!(function.span()=> #function(#argument)),
        _ => {}
    }
    intrinsic::call("apply", None, function.span(), [argument, function.clone()])
}

/// The statements of a block, so that a loop among them can be collapsed.
fn statements(expr: Expr) -> Vec<Stmt> {
    match expr {
        Expr::Block(block) => block.block.stmts,
        call => vec![build::statement(call)],
    }
}

/// One step of a `fold`, in a form that shows a reduction. `start` declares `total`.
fn folding(
    function: &Expr,
    start: &mut Pat,
    total: &Ident,
    item: &Ident,
    body: &mut Vec<Stmt>,
) -> syn::Result<Expr> {
    match unparenthesized(function) {
        Expr::Path(_) => Ok(parse_quote_spanned!(function.span()=> #function(#total, #item))),
        Expr::Closure(closure) if closure.inputs.len() == 2 => {
            let (running, mut step) = (&closure.inputs[0], unparenthesized(&closure.body).clone());
            if let Expr::Block(block) = &step {
                step = sole_value(&block.block).unwrap_or(&step).clone();
            }
            let running = match running {
                Pat::Type(typed) => {
                    *start = build::typed(start.clone(), *typed.ty.clone());
                    &typed.pat
                }
                plain => plain,
            };
            let Pat::Ident(binding) = running else {
                return Err(syn::Error::new_spanned(running, FOLDS));
            };
            let name = Name::new(&binding.ident);
            if declares_any(&step, std::slice::from_ref(&name)) {
                return Err(syn::Error::new_spanned(function, FOLDS));
            }
            build::replace(&mut step, |expr| {
                (Name::of(expr).as_ref() == Some(&name)).then(|| build::name(total))
            });
            body.push(build::let_(closure.inputs[1].clone(), build::name(item)));
            Ok(step)
        }
        _ => Err(syn::Error::new_spanned(function, FOLDS)),
    }
}

/// Checks that a stage's function is the same when it is evaluated anew for each item of `whole`.
fn check_function(function: &Expr, whole: &Expr, is_mutable: IsMutable) -> syn::Result<()> {
    let changed = |name: &Name| is_mutable(name) && might_change(whole, name);
    match unparenthesized(function) {
        Expr::Closure(closure) => {
            let free = free_names(&closure.inputs, &closure.body);
            match closure.capture.zip(free.into_iter().find(changed)) {
                Some((keyword, name)) => Err(stale_copy(keyword.span, &name)),
                None => Ok(()),
            }
        }
        Expr::Path(_) if !Name::of(function).is_some_and(|name| is_mutable(&name)) => Ok(()),
        Expr::Reference(reference) if Place::of(&reference.expr).is_some() => Ok(()),
        _ => Err(syn::Error::new_spanned(
            function,
            "in a parallel loop this must be a closure, or the name of a function; \
             keep it in a variable that is not `mut` before the loop",
        )),
    }
}

/// The error for a `move` closure whose copy of `name` may come to differ from the original.
pub fn stale_copy(keyword: Span, name: &Name) -> syn::Error {
    let message = format!(
        "this closure takes a copy of `{}`, and the loop may change one of the two; remove `move`",
        name.text()
    );
    syn::Error::new(keyword, message)
}
