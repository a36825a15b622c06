//! The members of a recipe, traced for some values of their captures.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;
use std::sync::Arc;

use jacc_kernels::Extent;

use super::affine::{self, AXES, Affine, Domain, padded};
use super::body::{Access, Body};
use super::form::{Form, PARAMETERS};
use super::parameters::{ALIGN, Layout};
use super::trace::{Given, Stage, trace};
use super::value::Root;
use super::{Bytes, Refusal};
use crate::device_code::KernelCode;
use crate::fusion::{Field, Recipe};

/// It ends the name of an entry that may approximate.
const FAST_MATH: &str = "_fast_math";

/// One member, apart from the geometry.
pub struct Source<'a> {
    pub code: &'static KernelCode,
    pub parameters: &'a [u8],
    /// By byte, whether it may not be relied on. It is empty if all may.
    pub varies: &'a [bool],
}

/// Marks the bytes in which two sets of parameters differ.
pub fn note_changes(varies: &mut [bool], a: &[u8], b: &[u8]) {
    varies.iter_mut().zip(a.iter().zip(b)).for_each(|(varies, (a, b))| *varies |= a != b);
}

pub struct Ensemble {
    pub recipe: Arc<Recipe>,
    pub space: Domain,
    /// By member.
    pub bodies: Vec<Body>,
    /// What combines a block's results, if the last member's are read.
    pub ending: Option<Body>,
    pub layout: Layout,
    /// The member, the place and the value of each parameter that has become a constant.
    baked: Vec<(usize, Range<usize>, Vec<u8>)>,
}

/// A whole PTX module.
pub struct Module {
    pub entry: String,
    pub ptx: String,
}

impl Ensemble {
    pub fn new(recipe: &Arc<Recipe>, sources: &[Source], reduces: bool) -> Result<Self, Refusal> {
        if recipe.space.len() > AXES {
            return Err("the nests are too deep");
        }
        let (mut bodies, mut ending, mut baked) = (Vec::new(), None, Vec::new());
        for (number, (member, source)) in recipe.members.iter().zip(sources).enumerate() {
            let variable = |level: usize| Affine {
                slopes: padded(&member.steps[level], 0),
                constant: member.variable(level, recipe.space.iter().map(|side| side.start)),
            };
            let given = Given {
                form: Form::of(source.code)?,
                member: number,
                domain: affine::domain(&member.domain, &recipe.space),
                variables: (0..member.space.len()).map(variable).collect(),
                fields: &member.fields,
                parameters: source.parameters,
                varies: source.varies,
            };
            let mut own = Vec::new();
            if reduces && number + 1 == sources.len() {
                bodies.push(trace(&given, Stage::Iterate, &mut own)?);
                ending = Some(trace(&given, Stage::End, &mut own)?);
            } else {
                bodies.push(trace(&given, Stage::Unread, &mut own)?);
            }
            own.sort_by_key(|bytes| (bytes.start, bytes.end));
            own.dedup();
            baked.extend(
                own.into_iter().map(|at| (number, at.clone(), source.parameters[at].to_vec())),
            );
        }
        if bodies.iter().chain(&ending).any(|body| body.takes_address(Root::Carried)) {
            return Err("a loop's partial results do not stay in registers");
        }
        let views = recipe.fields.iter().flat_map(|field| field.input.max(field.output));
        let layout = Layout::new(views.max().map_or(0, |last| last + 1), &bodies, ending.as_ref())?;
        let space = affine::domain(&recipe.space, &recipe.space);
        Ok(Ensemble { recipe: recipe.clone(), space, bodies, ending, layout, baked })
    }

    /// Whether the members' parameters have the values that it relies on.
    pub fn fits(&self, members: &[Bytes]) -> bool {
        self.baked.iter().all(|(member, at, value)| members[*member][at.clone()] == *value)
    }

    /// The recipe's axes.
    pub fn axes(&self) -> Range<usize> {
        AXES - self.recipe.space.len()..AXES
    }

    pub fn is_written(&self, field: usize) -> bool {
        let field = &self.recipe.fields[field];
        field.output.is_some() || field.lattice.is_some()
    }

    /// Whether a member runs at most points, unlike one that sets a wall.
    pub fn is_major(&self, body: &Body) -> bool {
        Extent::volume(&body.domain) > Extent::volume(&self.space) / 2
    }

    /// The field of an address that is in one.
    pub fn field(&self, root: Root) -> &Field {
        let Root::Field(field) = root else { unreachable!("only a field has pieces") };
        &self.recipe.fields[field]
    }

    /// The view of a field that is used in place.
    pub fn view(&self, root: Root) -> Option<usize> {
        let Root::Field(field) = root else { return None };
        Some(self.recipe.fields[field].input.expect("a field with no view stays in registers"))
    }

    /// Those of all members, in order.
    pub fn accesses(&self) -> impl Iterator<Item = (&Body, &Access)> + Clone {
        self.bodies.iter().flat_map(|body| body.accesses().map(move |access| (body, access)))
    }

    /// Whether some member reaches a field in a way that only memory allows.
    pub fn takes_address(&self, field: usize) -> bool {
        self.bodies.iter().any(|body| body.takes_address(Root::Field(field)))
    }

    /// Wraps the statements of a kernel. `directives` precede them.
    pub fn module(&self, kind: &str, directives: &str, statements: &str) -> Module {
        let forms: BTreeMap<_, _> =
            self.bodies.iter().map(|it| (it.form.code.key, it.form)).collect();
        let constants: String = forms.values().map(|form| form.constants).collect();
        let variables = forms.values().flat_map(|form| &form.variables);
        let variables: String = variables.map(|line| format!("\t{line}\n")).collect();
        let approximates = forms.values().any(|form| form.code.entry.ends_with(FAST_MATH));
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(statements);
        let entry = format!("jacc_{kind}_{hash:016x}{}", if approximates { FAST_MATH } else { "" });
        let (header, size) = (self.bodies[0].form.header, self.layout.size);
        let [parameters, results, failure, ..] = PARAMETERS;
        let ptx = format!(
            "{header}{constants}.visible .entry {entry}(\n\
             \t.param .align {ALIGN} .b8 {parameters}[{size}],\n\
             \t.param .u64 {results},\n\
             \t.param .u64 {failure}\n\
             )\n{directives}{{\n{variables}{statements}\tret;\n}}\n"
        );
        Module { entry, ptx }
    }
}
