//! The functions and methods whose source is at hand, because they stand in the annotated item.

use std::rc::Rc;

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit::Visit;
use syn::{Attribute, Block, Generics, ImplItem, Item, ItemImpl, Signature, Stmt};

use super::variables::Kind;

/// Attributes that leave a function's meaning alone.
const HARMLESS: [&str; 7] = ["inline", "doc", "must_use", "allow", "expect", "cold", "warn"];

/// The names under which the methods of `Index` and `IndexMut` are kept.
pub const INDEX: &str = "__jacc_index";
pub const INDEX_MUT: &str = "__jacc_index_mut";

#[derive(Clone)]
pub struct Helper {
    /// The `impl` that it stands in.
    pub owner: Option<Rc<Owner>>,
    pub signature: Signature,
    pub block: Block,
    /// Whether it is declared in the function being expanded.
    is_nested: bool,
}

/// The head of an `impl`.
#[derive(PartialEq)]
pub struct Owner {
    pub name: Ident,
    pub arguments: syn::PathArguments,
    pub ty: syn::Type,
    /// The names of its type and const parameters.
    parameters: Vec<Ident>,
}

/// What one function can see.
#[derive(Clone, Default)]
pub struct Helpers {
    functions: Vec<Rc<Helper>>,
    structs: Vec<Rc<syn::ItemStruct>>,
    /// The `impl` that the function stands in.
    pub owner: Option<Rc<Owner>>,
    /// Names that mean something else in the function than around it.
    hiding: Vec<Ident>,
    /// The items of the function's inner blocks, whose names may mean two things in it. `None` if
    /// any name may.
    inner_items: Option<Vec<Ident>>,
    /// Whether the function has type parameters, its own or those of its `impl` or trait.
    pub is_generic: bool,
}

impl Owner {
    pub fn has_arguments(&self) -> bool {
        !self.arguments.is_none()
    }

    fn of(block: &ItemImpl) -> Option<Rc<Owner>> {
        let Kind::Named(name, arguments) = Kind::of_type(&block.self_ty) else { return None };
        let is_path = matches!(*block.self_ty, syn::Type::Path(_));
        is_path.then(|| {
            Owner {
                name,
                arguments: (*arguments).clone(),
                ty: *block.self_ty.clone(),
                parameters: parameters(&block.generics).collect(),
            }
            .into()
        })
    }
}

impl Helpers {
    /// Those among the items of one module.
    pub fn among(items: &[Item]) -> Self {
        let mut helpers = Helpers::default();
        for item in items {
            match item {
                Item::Fn(function) => {
                    helpers.add(None, &function.attrs, &function.sig, &function.block, false)
                }
                Item::Struct(definition) => helpers.structs.push(definition.clone().into()),
                Item::Impl(block) if are_harmless(&block.attrs) => {
                    let Some(owner) = Owner::of(block) else { continue };
                    let implemented =
                        block.trait_.as_ref().and_then(|(path, _)| path.segments.last());
                    for item in &block.items {
                        let ImplItem::Fn(method) = item else { continue };
                        let mut signature = method.sig.clone();
                        match implemented.map(|name| name.ident.to_string()).as_deref() {
                            None => {}
                            Some("Index") => {
                                signature.ident = Ident::new(INDEX, signature.ident.span())
                            }
                            Some("IndexMut") => {
                                signature.ident = Ident::new(INDEX_MUT, signature.ident.span())
                            }
                            // An inherent method that stands elsewhere may hide any other.
                            Some(_) => continue,
                        }
                        helpers.add(
                            Some(owner.clone()),
                            &method.attrs,
                            &signature,
                            &method.block,
                            false,
                        );
                    }
                }
                _ => {}
            }
        }
        helpers
    }

    fn add(
        &mut self,
        owner: Option<Rc<Owner>>,
        attributes: &[Attribute],
        signature: &Signature,
        block: &Block,
        is_nested: bool,
    ) {
        if are_harmless(attributes) {
            let (signature, block) = (signature.clone(), block.clone());
            self.functions.push(Helper { owner, signature, block, is_nested }.into());
        }
    }

    /// What the functions of an `impl` see.
    pub fn within_impl(&self, block: &ItemImpl) -> Self {
        Helpers { owner: Owner::of(block), ..self.with_generics(&block.generics) }
    }

    pub fn with_generics(&self, generics: &Generics) -> Self {
        let mut helpers = self.clone();
        helpers.is_generic |= generics.type_params().next().is_some();
        helpers.hiding.extend(parameters(generics));
        helpers
    }

    /// What the body of a function sees.
    pub fn within_function(&self, signature: &Signature, block: &Block) -> Self {
        struct Declared(Vec<Ident>, bool);
        impl Visit<'_> for Declared {
            fn visit_item(&mut self, item: &Item) {
                match item {
                    Item::Fn(syn::ItemFn { sig: Signature { ident, .. }, .. })
                    | Item::Const(syn::ItemConst { ident, .. })
                    | Item::Static(syn::ItemStatic { ident, .. })
                    | Item::Struct(syn::ItemStruct { ident, .. })
                    | Item::Enum(syn::ItemEnum { ident, .. })
                    | Item::Type(syn::ItemType { ident, .. }) => self.0.push(ident.clone()),
                    Item::Use(import) => syn::visit::visit_item_use(self, import),
                    Item::Impl(_) => {}
                    _ => self.1 = true,
                }
            }

            fn visit_use_name(&mut self, name: &syn::UseName) {
                self.0.push(name.ident.clone());
            }

            fn visit_use_rename(&mut self, name: &syn::UseRename) {
                self.0.push(name.rename.clone());
            }

            fn visit_use_glob(&mut self, _: &syn::UseGlob) {
                self.1 = true;
            }
        }
        let mut declared = Declared(Vec::new(), false);
        declared.visit_block(block);
        let Declared(names, hides_anything) = declared;
        let mut inner = Declared(Vec::new(), false);
        let statements = block.stmts.iter().filter(|statement| !matches!(statement, Stmt::Item(_)));
        statements.for_each(|statement| inner.visit_stmt(statement));
        let has_inner_glob = inner.1;

        let mut helpers = self.with_generics(&signature.generics);
        helpers.is_generic |=
            mentions(signature.inputs.to_token_stream(), &|ident| ident == "impl");
        helpers.functions.retain(|helper| {
            let name = helper.owner.as_ref().map_or(&helper.signature.ident, |owner| &owner.name);
            !hides_anything && !names.contains(name)
        });
        let is_unique = |name: &Ident| {
            !has_inner_glob && names.iter().filter(|other| *other == name).count() == 1
        };
        for statement in &block.stmts {
            match statement {
                Stmt::Item(Item::Fn(function)) if is_unique(&function.sig.ident) => {
                    helpers.add(None, &function.attrs, &function.sig, &function.block, true);
                }
                _ => {}
            }
        }
        // A nested function sees the function's own items as the function's outermost block does.
        let is_shared = |name: &Ident| {
            is_unique(name) && block.stmts.iter().any(|statement| {
            matches!(statement, Stmt::Item(item) if { let mut own = Declared(Vec::new(), false); own.visit_item(item); own.0.contains(name) })
        })
        };
        let inner = names.iter().filter(|name| !is_shared(name)).cloned();
        helpers.inner_items = (!has_inner_glob).then(|| inner.collect());
        helpers.structs.retain(|definition| {
            !hides_anything
                && !mentions(definition.to_token_stream(), &|ident| names.contains(ident))
        });
        let hiding = helpers.hiding.clone();
        helpers.functions.retain(|helper| {
            let same_impl = helper.owner.is_some() && helper.owner == self.owner;
            let is_hidden = |ident: &Ident| {
                (names.contains(ident) && !(helper.is_nested && is_shared(ident)))
                    || (hiding.contains(ident) && !(same_impl && self.hiding.contains(ident)))
            };
            let (signature, body) = (&helper.signature, &helper.block);
            let (inputs, output) = (&signature.inputs, &signature.output);
            !mentions(quote::quote!(#inputs #output #body), &is_hidden)
        });
        helpers
    }

    /// The function of this name, in the `impl` of the type `owner` if there is one.
    pub fn find(&self, owner: Option<&Ident>, name: &Ident) -> Option<Rc<Helper>> {
        let owner = match owner {
            Some(owner) => Some(self.resolve(owner)?),
            None => None,
        };
        let mut found = self.functions.iter().filter(|helper| {
            helper.signature.ident == *name && helper.owner.as_ref().map(|own| &own.name) == owner
        });
        let helper = found.next().filter(|_| found.next().is_none())?;
        Some(helper.clone())
    }

    /// Whether the code may mean something else in another block of the function.
    pub fn is_ambiguous(&self, code: &impl ToTokens) -> bool {
        mentions(code.to_token_stream(), &|ident| {
            self.inner_items.as_ref().is_none_or(|items| items.contains(ident))
        })
    }

    /// Whether some method of this name takes `&mut self`.
    pub fn borrows_mutably(&self, name: &Ident) -> bool {
        self.functions.iter().filter(|helper| helper.signature.ident == *name).any(|helper| {
            helper.signature.receiver().is_some_and(|receiver| {
                matches!(receiver.kind, syn::ReceiverKind::Reference(_, _, Some(_)))
            })
        })
    }

    /// What a struct's definition shows of one of its fields.
    pub fn field(&self, owner: &Ident, member: &syn::Member) -> Option<Kind> {
        let owner = self.resolve(owner)?;
        let definition = self.structs.iter().find(|definition| definition.ident == *owner)?;
        let (_, field) =
            definition.fields.members().zip(&definition.fields).find(|(own, _)| own == member)?;
        // Its parameters mean nothing here.
        let is_parameter =
            |ident: &Ident| parameters(&definition.generics).any(|own| own == *ident);
        Some(match Kind::of_type(&field.ty) {
            Kind::Named(name, _) if is_parameter(&name) => Kind::Unknown,
            Kind::Array { mut rows, of_floats } => {
                let is_foreign = |ident: &Ident| is_parameter(ident) || self.hiding.contains(ident);
                let foreign =
                    rows.iter().position(|len| mentions(len.to_token_stream(), &is_foreign));
                rows.truncate(foreign.unwrap_or(rows.len()));
                Kind::Array { rows, of_floats }
            }
            kind => kind,
        })
    }

    fn resolve<'a>(&'a self, name: &'a Ident) -> Option<&'a Ident> {
        if name == "Self" {
            self.owner.as_ref().map(|owner| &owner.name)
        } else {
            Some(name).filter(|name| !self.hiding.contains(name))
        }
    }
}

fn parameters(generics: &Generics) -> impl Iterator<Item = Ident> {
    let types = generics.type_params().map(|parameter| parameter.ident.clone());
    types.chain(generics.const_params().map(|parameter| parameter.ident.clone()))
}

fn are_harmless(attributes: &[Attribute]) -> bool {
    attributes.iter().all(|attribute| HARMLESS.iter().any(|name| attribute.path().is_ident(name)))
}

/// Whether an identifier among the tokens passes `test`.
pub fn mentions(tokens: TokenStream, test: &dyn Fn(&Ident) -> bool) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => test(&ident),
        TokenTree::Group(group) => mentions(group.stream(), test),
        _ => false,
    })
}
