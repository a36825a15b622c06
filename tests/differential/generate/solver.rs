//! A program that makes many passes over the same grids, step after step, while they stay on the devices.

use super::Generator;
use super::grid::Layout;
use super::host::MUTABLE_HOLDERS;
use super::idiom::Idiom;
use crate::ast::*;
use crate::print::joined;

impl Generator {
    /// The function's attribute and its body.
    pub fn solver(&mut self) -> (Attribute, Vec<Stmt>) {
        self.declare_grids();
        for _ in 0..self.roll(3) {
            let scalar = self.scalar();
            // A sum over whole grids is too long to be exact in `f32`.
            let ty = if scalar.ty == Type::F32 { Type::F64 } else { scalar.ty };
            self.declare_scalar(Scalar { ty, ..scalar });
        }

        let (variable, steps) = (self.local(), self.parameter(Parameter::Steps));
        let mut step = Vec::new();
        for at in 0..self.rng.usize(3..8) {
            // The first pass lays the arrays out, and only a stencil makes that blocks.
            let kind = if at == 0 && self.one_in(2) { u32::MAX } else { self.roll(20) };
            step.push(self.parallel_statement(|this, written| this.pass(kind, written)));
            if self.one_in(4) {
                let statement = match self.tables.is_empty() || self.one_in(3) {
                    true => self.host_statement(),
                    false => self.change_of_a_table(),
                };
                let is_odd = (Expr::from(Name::Local(variable)) % 2).with(Operator::Equal, 1);
                step.push(if self.one_in(2) { Stmt::when(is_odd, statement) } else { statement });
            }
        }

        let tables = std::mem::take(&mut self.tables);
        let mut held = Vec::from_iter((0..self.arrays.len()).map(Name::Array));
        held.extend(tables.iter().map(|table| table.name));
        held.retain(|&name| name == Name::Array(0) || !self.one_in(12));
        let mut body = Vec::from_iter(tables.into_iter().map(|table| table.declaration));
        body.push(Stmt::Line(format!("#[acc::data(copy({}))]", joined(held, ", "))));
        let range = Range::new(0, steps);
        body.push(Stmt::For(Loop {
            attribute: None,
            parallel: false,
            variable,
            range,
            body: step,
        }));
        body.extend(self.final_records());
        (Attribute::Offload, body)
    }

    fn declare_grids(&mut self) {
        for _ in 0..self.pick(&[1, 2, 2, 2, 2, 2, 3, 3]) {
            self.sides.push(Name::Parameter(self.parameters.len()).into());
            self.parameters.push(Parameter::Side);
        }
        if self.one_in(3) {
            let side = self.sides[0].clone();
            self.sides.iter_mut().take(2).for_each(|other| *other = side.clone());
        }
        let is_staggered = self.one_in(2);
        for at in 0..self.rng.usize(2..5) {
            // Only rows of many bytes are packed.
            let element =
                if self.one_in(3) { Element::Primitive(Type::I64) } else { self.element_type() };
            let array = Array { element, holder: self.pick(&MUTABLE_HOLDERS), scratch: false };
            let array = if at == 0 || self.one_in(4) { array } else { self.arrays[at - 1] };
            let sides = self.sides.clone();
            let spare = sides.iter().map(|_| i64::from(is_staggered && self.one_in(2))).collect();
            self.arrays.push(array);
            self.layouts.push(Layout { origin: None, sides, spare });
            self.scope.readable.push(at);
        }
    }

    fn pass(&mut self, kind: u32, written: &[usize]) -> Idiom {
        let has_lines = self.sides.len() > 1;
        let nest = match kind {
            0..3 if has_lines => self.sweep(written),
            3..6 if has_lines => self.faces(written),
            6 | 7 if has_lines => self.transposition(written),
            8 => self.restriction(written[0]),
            9 => self.prolongation(written[0]),
            10 => self.sparse_rows(written),
            11 => self.gather(written),
            12..15 => self.scatter(written),
            _ => self.stencil(written),
        };
        Idiom { parallel: vec![nest], ..Idiom::default() }
    }
}
