//! Turns `map`, `filter` and the calls that end a chain into the statements of a `for` loop.

use proc_macro2::{Ident, Span};
use syn::spanned::Spanned;
use syn::{Expr, ExprForLoop, ExprMethodCall, Pat, Stmt, parse_quote, parse_quote_spanned};

use super::build;
use super::inline::without_returns;
use crate::syntax::intrinsic::{self, Intrinsic};
use crate::syntax::{Name, assigned, block_of, contains, free_names, unparenthesized};

/// A chain that ends in `for_each`, `sum`, `product`, `count` or `collect`, as a loop.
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

/// Whether `expr` ends a chain in one of those ways.
pub fn is_terminal(expr: &Expr) -> bool {
    matches!(expr, Expr::MethodCall(call) if matches!(
        (&*call.method.to_string(), call.args.len()),
        ("for_each", 1) | ("sum" | "product" | "count" | "collect", 0)
    ))
}

/// `call` must be [a terminal](is_terminal).
pub fn terminal(call: &ExprMethodCall) -> syn::Result<Terminal> {
    let (span, method) = (call.method.span(), call.method.to_string());
    let (source, stages) = split(&call.receiver);
    stages
        .iter()
        .copied()
        .chain([call])
        .flat_map(|stage| &stage.args)
        .try_for_each(refuse_moved_variables)?;
    let (item, mut body, last) = run(&stages);
    let total = build::fresh("total");
    let located = Ident::new(&total.to_string(), total.span().located_at(span));
    let (mut before, mut value, mut collected) = (Vec::new(), Some(build::name(&total)), None);
    let declared = |start: Expr| {
        let ty = call.turbofish.iter().flat_map(|list| list.args.first());
        parse_quote!(let mut #total #(: #ty)* = #start;)
    };
    match &*method {
        "for_each" => {
            body.extend(statements(applied(&call.args[0], build::name(&last))));
            value = None;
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
            value = Some(
                parse_quote_spanned!(span=> ::core::iter::IntoIterator::into_iter(#total).collect #turbofish()),
            );
            let at = Ident::new(&room.to_string(), room.span().located_at(span));
            let stored = Intrinsic::Collected.call(span, [build::name(&last)]);
            let store = build::statement(build::assign(parse_quote!(#at[#position]), stored));
            collected = Some(Collected { items: total, room, position, store });
        }
        _ => {
            before.push(declared(intrinsic::call(&format!("empty_{method}"), None, span, [])));
            let step = if method == "sum" { Intrinsic::Sum } else { Intrinsic::Product };
            let step = step.call(span, [build::name(&total), build::name(&last)]);
            body.push(build::statement(build::assign(build::name(&located), step)));
        }
    }
    let nest = build::for_loop(
        Span::mixed_site().located_at(span),
        build::binding(&item),
        source.clone(),
        body,
    );
    Ok(Terminal { before, nest, value, collected })
}

/// A statement `chain.for_each(…)` as a loop.
pub fn for_each(expr: &Expr) -> Option<ExprForLoop> {
    let Expr::MethodCall(call) = expr else { return None };
    let nest = (is_terminal(expr) && call.method == "for_each").then(|| terminal(call).ok())??.nest;
    Some(ExprForLoop { attrs: call.attrs.clone(), ..nest })
}

/// The loop with the `map`s and `filter`s that end its header in its body, if there are any.
pub fn moved_into_body(nest: &ExprForLoop) -> Option<ExprForLoop> {
    let (source, stages) = split(&nest.expr);
    stages
        .iter()
        .flat_map(|stage| &stage.args)
        .try_for_each(refuse_moved_variables)
        .ok()
        .filter(|()| !stages.is_empty())?;
    let (item, mut body, last) = run(&stages);
    body.push(build::let_(*nest.pat.clone(), build::name(&last)));
    let mut staged = nest.clone();
    (*staged.pat, *staged.expr) = (build::binding(&item), source.clone());
    staged.body.stmts.splice(..0, body);
    Some(staged)
}

fn split(mut chain: &Expr) -> (&Expr, Vec<&ExprMethodCall>) {
    let mut stages = Vec::new();
    while let Expr::MethodCall(call) = unparenthesized(chain)
        && (call.method == "map" || call.method == "filter")
        && call.args.len() == 1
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

/// A `move` closure changes its own copy of a variable, and a loop's body would change the original.
fn refuse_moved_variables(function: &Expr) -> syn::Result<()> {
    let Expr::Closure(closure @ syn::ExprClosure { capture: Some(keyword), .. }) =
        unparenthesized(function)
    else {
        return Ok(());
    };
    let free = free_names(closure.inputs.iter().collect::<Vec<&Pat>>(), &closure.body);
    let changes_a_copy =
        |expr: &Expr| assigned(expr).and_then(Name::of).is_some_and(|name| free.contains(&name));
    match contains(&closure.body, changes_a_copy) {
        true => Err(syn::Error::new(
            keyword.span,
            "this closure changes its own copy of a variable, which all items share; remove `move`",
        )),
        false => Ok(()),
    }
}
