//! Writes the host code that borrows a loop's arrays, and asks rustc about their types.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;

use super::kernel::names;
use super::parallel::{Code, probe};
use super::{bounds, hidden, private, private_at};
use crate::analysis::ir::{Effect, Role};
use crate::analysis::{Access, MAX_ROWS};

pub fn name(array: usize) -> Ident {
    hidden(format!("__array{array}"))
}

impl Code<'_> {
    pub fn borrow(&mut self, array: usize) {
        let analysed = self.analysed;
        let (facts, role) = (&analysed.facts, analysed.role(array));
        let place = &facts.arrays[array];
        let (span, operand, indexer) = (place.span(), name(array), names::indexer(array));
        let (private, on_host) = (private_at(span), self.on_host(place, false));
        if role == Role::Scanned {
            let scan = analysed
                .scalars
                .reductions
                .iter()
                .find(|scan| scan.place == *place)
                .expect("it is scanned");
            let operator = format_ident!("{}", format!("{:?}", scan.operator));
            return self.before.extend(quote!(let #operand = #private::ArrayOperand::scanned::<#private::#operator, _>(&mut #place);));
        }
        let is_written = facts.is_written(array);
        if is_written && self.is_tentative() {
            let written = quote_spanned!(span=> #private::Written(#on_host.__jacc_reborrow()));
            self.before.extend(quote!(let (mut #operand, #indexer) = #written.__jacc_try_write();));
        } else if is_written {
            let ty = bounds::type_of(&quote!(*#operand), span);
            let gates = ["Container", "ContainerMut"].map(|bound| bounds::gate(bound, &ty, span));
            let reborrowed = quote_spanned!(span=> #on_host.__jacc_reborrow());
            self.before.extend(quote! {
                let #operand = #reborrowed;
                #(let #operand = #gates.pass(#operand);)*
                let (mut #operand, #indexer) = #operand.__jacc_write();
            });
        } else {
            let mut borrowed = probe(&on_host, "__jacc_read", span);
            if self.pins.arrays.contains(place) && !self.is_tentative() {
                let gate = bounds::gate("Container", &bounds::type_of(&on_host, span), span);
                borrowed = quote!(#gate.pass(#borrowed));
            }
            self.before.extend(quote!(let (mut #operand, #indexer) = #borrowed;));
        }
        if facts.accesses_to(array).all(|access| access.index.is_empty()) {
            let capture = facts
                .captures
                .iter()
                .position(|capture| capture.place == *place && !capture.length);
            let capture = names::capture(capture.expect("a whole slice is captured"));
            let is_slice = probe(&quote!(#capture), "__jacc_is_slice", span);
            return self.before.extend(quote!(#operand.only_if(#is_slice);));
        }
        self.require_usable(&indexer, "Container", span);

        let mut item = quote!(#indexer.item());
        let depth = facts.accesses_to(array).map(|access| access.rows.len()).max().unwrap_or(0);
        let rows: Vec<_> = (0..depth.min(MAX_ROWS)).map(|depth| names::row(array, depth)).collect();
        let mut items = vec![item.clone()];
        for row in &rows {
            let found = probe(&item, "__jacc_row", span);
            self.before.extend(quote!(let #row = #found;));
            item = quote!(#row.item());
            items.push(item.clone());
        }
        if depth > 0 {
            self.before.extend(quote!(#operand.has_rows(&[#(#rows.count()),*]);));
        }
        let separate = facts.accesses_to(array).filter(|access| access.separate_field);
        let mut tests = Vec::new();
        for read in separate {
            let writes = facts.uses_of(array).filter(|access| access.effect != Effect::Read);
            let common = writes.map(|write| {
                write.fields.iter().zip(&read.fields).take_while(|(a, b)| a == b).count()
            });
            tests.push(has_own_fields(&items, read, common.max().unwrap_or(0) + 1));
        }
        if !tests.is_empty() {
            self.before.extend(quote!(#operand.has_plain_fields(#(#tests)&&*);));
        }
        match role {
            Role::Private => self.before.extend(quote!(#operand.is_private(#indexer.item());)),
            Role::Accumulated => self.accumulate(array),
            Role::Atomic => self.atomic_cells(array, &items),
            Role::Divided | Role::Scanned => {}
        }
    }

    fn accumulate(&mut self, array: usize) {
        let facts = &self.analysed.facts;
        let first = facts.uses_of(array).next().expect("it is accumulated");
        let (span, accumulator, operand) =
            (first.source.span(), names::accumulator(array), name(array));
        let (private, reorders) = (private_at(span), first.is_atomic);
        let operator = format_ident!("{}", format!("{:?}", first.fold.expect("it only folds")));
        let is_listed = self.clauses.lists(&facts.arrays[array]);
        self.before.extend(quote!(let #accumulator = #private::Accumulator::<#private::#operator, _, #reorders>::NEW;));
        self.after.extend(quote!(#operand.is_accumulated(#accumulator);));
        self.refusals.push(quote!(#accumulator.refusal(#is_listed)));
        if self.knows_types() {
            let bound = if reorders || is_listed { "Word" } else { "Exact" };
            let demand = bounds::demand(bound, &quote!(#accumulator.cell()), span);
            self.after.extend(quote!(#demand;));
        }
    }

    fn atomic_cells(&mut self, array: usize, items: &[TokenStream]) {
        let accesses = self.analysed.facts.accesses.iter().enumerate();
        for (number, access) in
            accesses.filter(|(_, access)| access.array == array && access.is_use())
        {
            let (span, cell) = (access.source.span(), names::cell(number));
            let (private, own) =
                (private_at(span), has_own_fields(items, access, access.fields.len()));
            self.before.extend(quote!(let #cell = #private::TypeOf::INFERRED;));
            self.refusals.push(quote!(#private::atomic_refusal(#cell, #own)));
            if self.knows_types() {
                let demand = bounds::demand("Word", &cell, span);
                self.after.extend(quote!(#demand;));
            }
        }
    }
}

/// Whether none of an access's first `count` fields lies behind a `Deref`. `items` are the types of
/// an element and of the rows in it.
fn has_own_fields(items: &[TokenStream], access: &Access, count: usize) -> TokenStream {
    let (private, cell) = (private(), hidden("__cell"));
    let item = match items.get(access.rows.len()) {
        _ if count == 0 => return quote!(true),
        Some(item) if access.rows.is_empty() || count == 1 => item,
        _ => return quote!(false),
    };
    let tests = (0..count).map(|known| {
        let fields = &access.fields[..known];
        let ty = quote!(#private::TypeOf::field(#item, |#cell| &raw const (*#cell) #(.#fields)*));
        probe(&ty, "__jacc_has_own_fields", access.source.span())
    });
    quote!(#(#tests)&&*)
}
