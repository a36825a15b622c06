//! Writes the code that launches one parallel loop, or runs its plain copy if the launch declines.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ExprForLoop;
use syn::spanned::Spanned;

use super::function::Host;
use super::kernel::{self, names};
use super::tuning::Tuning;
use super::{bounds, hidden, inspector, operands, private, private_at, shape};
use crate::analysis::ir::Role;
use crate::analysis::{Capture, Leaf, ParallelLoop, Reduction, ReductionKind};
use crate::normalise::Pins;
use crate::syntax::Place;
use crate::syntax::directive::{LoopClauses, Manner};

/// The code around one loop's kernel, as it is being written.
pub struct Code<'a> {
    pub analysed: &'a ParallelLoop,
    pub clauses: &'a LoopClauses,
    pub pins: &'a Pins,
    pub host: &'a Host<'a>,
    /// What comes before the kernel, and what comes once rustc has seen its types.
    pub before: TokenStream,
    pub after: TokenStream,
    /// Expressions that may each give a reason to decline the launch.
    pub refusals: Vec<TokenStream>,
}

/// The two halves of a launch.
pub struct Launch {
    /// An expression that gives the results, or `None` if the plain loop must run.
    pub start: TokenStream,
    /// A pattern for the results, and the statements that hand them to the outer variables.
    pub results: TokenStream,
    pub finish: TokenStream,
}

/// The variable that must hold the loop's range.
pub fn range() -> Ident {
    hidden("__range")
}

impl Code<'_> {
    /// `nest` must be the very loop that was analysed.
    pub fn launch(
        mut self,
        nest: &mut ExprForLoop,
        Tuning { constants, hints }: Tuning,
        reader: syn::Expr,
    ) -> Launch {
        let (private, analysed, at_for) = (private(), self.analysed, nest.for_token.span);
        let location =
            format!("{}:{}:{}", at_for.file(), at_for.start().line, at_for.start().column + 1);
        let location = syn::LitStr::new(&location, at_for);
        let [leaves, lock, hint_values, refusal] =
            ["__leaves", "__lock", "__hints", "__refusal"].map(hidden);

        let (shape, range, header) =
            (shape::describe(analysed, self.clauses), range(), nest.expr.span());
        (0..analysed.facts.captures.len()).for_each(|number| self.copy_capture(number));
        let leaf_values = shape
            .leaves
            .iter()
            .map(|&(leaf, essential)| leaf_value(analysed, leaf, essential, &range, header));
        self.before.extend(quote!(let #leaves = [#(#leaf_values),*];));
        let finish = self.scalars();
        (0..analysed.facts.arrays.len()).for_each(|array| self.borrow(array));

        let (results, variable_type) = (kernel::results(analysed), names::variable_type());
        // A macro declared in the function could capture a stale copy of these. Borrowed, it cannot.
        let locked = analysed.scalars.places().filter(|place| {
            analysed.facts.has_foreign_macro && !analysed.facts.arrays.contains(place)
        });
        let windows = inspector::windows(analysed);
        let (derived, slices) = inspector::slices(&self, nest, &location);
        let (kernel, closure) = (names::kernel(), kernel::closure(&self, nest));
        let (parallel_loop, counted) =
            (names::parallel_loop(), kernel::variable_type(&quote!(#range.clone()), header));
        let (depth, views, constant) =
            (analysed.levels.len() + 1, analysed.views.len(), &shape.constant);
        let operands = (0..analysed.facts.arrays.len()).map(operands::name);
        let claims = (0..analysed.irregular.as_ref().map_or(0, |it| it.claim_arrays))
            .map(|_| quote!(#private::ArrayOperand::absent()));
        let launch = quote_spanned!(at_for=>
            ::jacc::__private::launch(&__JACC_LOOP, &#leaves, &[#(#operands,)* #(#claims),*], &#kernel, #slices, #refusal, &#hint_values, #reader)
        );
        let (batch, backwards, tentative) =
            (analysed.batch(), analysed.backward_levels(), self.is_tentative());
        let ordered = (0..analysed.facts.arrays.len())
            .any(|array| matches!(analysed.role(array), Role::Private | Role::Scanned));
        let lockstep =
            (0..analysed.facts.arrays.len()).all(|array| analysed.role(array) == Role::Divided);
        let crosswise = analysed.is_crosswise();
        let has_parts = !analysed.parts.is_empty();
        // It lets `forbid(unsafe_code)` see the user's promise.
        let promise = self.clauses.independent.map(|span| quote_spanned!(span=> unsafe {}));
        let Code { before, after, refusals, .. } = self;
        let start = quote!({
            use #private::choices::*;
            #private::device_code!(#location);
            static __JACC_LOOP: #private::LoopSite = #private::LoopSite::new(#location, #constant);
            struct __JaccSite;
            impl #private::Site for __JaccSite {
                const LOCATION: &'static str = #location;
                const BATCH: u32 = #batch;
                const BACKWARDS: u32 = #backwards;
                const ORDERED: bool = #ordered;
                const LOCKSTEP: bool = #lockstep;
                const CROSSWISE: bool = #crosswise;
                const TENTATIVE: bool = #tentative;
                const WINDOWS: &[(usize, usize)] = #windows;
                const PARTS: bool = #has_parts;
                #constants
            }
            #promise
            let #hint_values = #hints;
            let #variable_type = #counted;
            let #parallel_loop = #private::TypeOf::INFERRED;
            #before
            let #lock = (#(&mut #locked,)*);
            let #kernel = #private::Kernel::<__JaccSite, _, _, #depth, #views>::new(#results, #closure);
            #derived
            ::core::mem::drop(#lock);
            let _: #private::TypeOf<#private::read_only::ParallelLoop> = #parallel_loop;
            #after
            let #refusal = ::core::option::Option::None #(.or(#refusals))*;
            // SAFETY: the shape and the closure's accesses come from one walk of the body.
            unsafe { #launch }
        });
        Launch { start, results, finish }
    }

    pub fn is_tentative(&self) -> bool {
        self.clauses.manner == Manner::Kernels
    }

    /// Whether a type that does not fit is a compile error. If not, the launch declines.
    pub fn knows_types(&self) -> bool {
        !self.is_tentative() && !self.host.helpers.is_generic
    }

    /// The place as the host must spell it here. Only `whole` brings a region's array back.
    pub fn on_host(&self, place: &Place, whole: bool) -> TokenStream {
        match self.host.guard_of(place) {
            Some(guard) if !whole => guard.itself(place.span()),
            Some(guard) if guard.exclusive => guard.contents(place.span()),
            _ => place.to_token_stream(),
        }
    }

    /// Has rustc, or else the launch, check that what `stand_in` stands for can go to a device.
    /// `bound` is the trait that the error names if it cannot.
    pub fn require_usable(&mut self, stand_in: &Ident, bound: &str, span: Span) {
        if self.is_tentative() {
            return self.refusals.push(probe(&stand_in.to_token_stream(), "__jacc_refusal", span));
        }
        let private = private();
        let gate = bounds::gate(bound, &quote!(#private::StandIn::refused(&#stand_in)), span);
        let items =
            bounds::demand("UsableAsElement", &quote!(#private::StandIn::items(&#stand_in)), span);
        self.before.extend(quote!(let #stand_in = #gate.pass(#stand_in); #items;));
    }

    fn copy_capture(&mut self, number: usize) {
        let facts = &self.analysed.facts;
        let (Capture { place, length }, name) = (&facts.captures[number], names::capture(number));
        let is_stale = self.host.guard_of(place).is_some_and(|guard| guard.exclusive);
        let (method, whole) = match length {
            true => ("__jacc_length", false),
            false if facts.maybe_slices.contains(&number) => ("__jacc_whole", !is_stale),
            false => ("__jacc_value", true),
        };
        let copy = probe(&self.on_host(place, whole), method, place.span());
        self.before.extend(quote!(let #name = #copy;));
        // An array that is measured has its error where it is indexed.
        if !length || !facts.arrays.contains(place) || self.is_tentative() {
            self.require_usable(&name, "UsableAsValue", place.span());
        }
    }

    /// Sets up the results, and gives the code that hands them to the outer variables.
    fn scalars(&mut self) -> TokenStream {
        let (scalars, mut finishes) = (&self.analysed.scalars, TokenStream::new());
        let mut results = (0..).map(names::result);
        for (reduction, result) in scalars.reductions.iter().zip(&mut results) {
            let (place, span) = (&reduction.place, reduction.place.span());
            let bound = if self.is_primitive(reduction) { "Primitive" } else { "UsableAsResult" };
            let (open, variable) = (hidden("__gate"), hidden("__variable"));
            let gate = bounds::gate(bound, &bounds::type_of(place, span), span);
            let seed = self.seed(reduction, &variable);
            self.before.extend(quote! {
                let #open = #gate;
                let #variable = #open.pass(&#place);
                let #result = #open.pass(#seed);
            });
            if !matches!(reduction.kind, ReductionKind::Scan) {
                finishes.extend(quote!(#result.finish(&mut #place);));
            }
        }
        for (name, result) in scalars.privates.iter().zip(results) {
            let (private, variable, value) = (private(), &name.ident, hidden("__value"));
            let finish = quote!(if let ::core::option::Option::Some(#value) = #result.finish() { #variable = #value; });
            let ty = hidden("__type");
            let gate = bounds::gate("UsableAsResult", &ty, variable.span());
            self.before.extend(quote! {
                // Neither assignment does anything but tell rustc a type.
                let #ty = #private::TypeOf::INFERRED;
                if let ::core::option::Option::Some(#value) = #ty.none() { #variable = #value; }
                // SAFETY: rustc checks that the body assigns the variable's stand-in before each use.
                let #result = #gate.pass(unsafe { #private::Last::unassigned() });
                #finish
            });
            finishes.extend(quote!(#[allow(unused_assignments)] #finish));
        }
        finishes
    }

    /// Whether rustc checks that the reduction's variable is a primitive.
    pub fn is_primitive(&self, reduction: &Reduction) -> bool {
        self.knows_types()
            && matches!(reduction.kind, ReductionKind::Inferred | ReductionKind::Scan)
    }

    /// What each thread's share of a reduction starts from. `variable` is a reference to its place.
    fn seed(
        &self,
        Reduction { operator, place, kind }: &Reduction,
        variable: &Ident,
    ) -> TokenStream {
        let span = place.span();
        let (private, operator) = (private_at(span), format_ident!("{operator:?}", span = span));
        let subject =
            quote_spanned!(span=> (#private::TypeOf::<#private::#operator>::INFERRED, #variable));
        let primitive = match self.knows_types() {
            true => quote_spanned!(span=> #private::seed::<#private::#operator, _>(#variable)),
            false => probe(&subject, "__jacc_generic_seed", span),
        };
        match kind {
            ReductionKind::Inferred => primitive,
            ReductionKind::Listed(combiner) => {
                quote_spanned!(span=> (&&#private::Probe(&#subject)).__jacc_seed(#combiner))
            }
            ReductionKind::Chain(combiner) => {
                quote_spanned!(span=> #private::Custom::<#private::#operator, _, _>::seed(#variable, #combiner))
            }
            ReductionKind::Scan => {
                let view = self.analysed.whole_view(place);
                quote!(#private::Running::<_, _, #view>(#primitive))
            }
        }
    }
}

/// Asks for whichever `method` suits the value's type. See `jacc_rt::capture`.
pub fn probe(value: &TokenStream, method: &str, span: Span) -> TokenStream {
    let (private, method) = (private_at(span), Ident::new(method, span));
    quote_spanned!(span=> (&&&&&#private::Probe(&#value)).#method())
}

fn leaf_value(
    analysed: &ParallelLoop,
    leaf: usize,
    essential: bool,
    range: &Ident,
    header: Span,
) -> TokenStream {
    /// Captures are read from their copies, so the launch and the kernel see the same value.
    fn value(
        analysed: &ParallelLoop,
        leaf: &Leaf,
        range: &Ident,
        header: Span,
    ) -> (TokenStream, Span) {
        match leaf {
            Leaf::Start | Leaf::End => {
                let bound = if *leaf == Leaf::Start { quote!(start) } else { quote!(end) };
                (
                    if analysed.inclusive {
                        quote!(*#range.#bound())
                    } else {
                        quote!(#range.#bound)
                    },
                    header,
                )
            }
            Leaf::Captured(capture) => {
                let number = analysed.facts.captures.iter().position(|known| known == capture);
                let number = number.expect("the body captures each leaf");
                let (copy, span) =
                    (names::capture(number), analysed.facts.captures[number].place.span());
                (quote!(#copy.get()), span)
            }
            Leaf::Constant { path, length: false } => (path.to_token_stream(), path.span()),
            Leaf::Constant { path, length: true } => {
                let copy = probe(&path.to_token_stream(), "__jacc_length", path.span());
                (quote!(#copy.get()), path.span())
            }
            Leaf::Cast(inner, ty) => {
                let ((inner, span), len, ty) = (
                    value(analysed, inner, range, header),
                    inner.is_length().then(|| quote!(.len())),
                    format_ident!("{ty}"),
                );
                (quote!((#inner #len as #ty)), span)
            }
        }
    }
    let leaf = &analysed.facts.leaves[leaf];
    let (value, span) = value(analysed, leaf, range, header);
    let private = private_at(span);
    // The loop's variable has the type of its bounds, and is checked already.
    let essential = essential && !matches!(leaf, Leaf::Start | Leaf::End);
    match (essential, leaf.is_length()) {
        (true, false) => quote_spanned!(span=> #private::Integer::to_leaf(&(#value))),
        (true, true) => {
            quote_spanned!(span=> #private::Integer::to_leaf(&#private::Length::len(#value)))
        }
        (false, false) => probe(&value, "__jacc_leaf", span),
        (false, true) => probe(&value, "__jacc_length_leaf", span),
    }
}
