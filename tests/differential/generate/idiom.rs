//! Parallel statements other than nests of ranges: over iterators, rows and nested arrays.

use super::chain::{Chain, Item, Slice};
use super::index::Axis;
use super::{Generator, NUMBERS};
use crate::ast::*;

/// A parallel statement, with its own host code around it.
#[derive(Default)]
pub struct Idiom {
    pub before: Vec<Stmt>,
    pub clauses: Vec<Clause>,
    pub parallel: Vec<Stmt>,
    pub after: Vec<Stmt>,
}

impl Generator {
    pub fn idiom(&mut self) -> Stmt {
        self.parallel_statement(|this, written| match (this.roll(16), written.first()) {
            (0 | 1, Some(&array)) => this.rows(array),
            (2, Some(&array)) => this.computed_indices(array),
            (3, _) => this.nested_array(),
            (4 | 5, _) => this.chain_with_a_value(written),
            (6, _) => this.histogram(written),
            (7, _) => this.atomics(written),
            (8 | 9, _) => this.scan(written),
            (10, _) => this.private_array(written),
            _ => {
                let chain = this.outer_chain(written);
                let body = this.use_items(&chain.items);
                Idiom { parallel: vec![this.loop_over(&chain, body)], ..Idiom::default() }
            }
        })
    }

    /// `idiom` is given the arrays to write.
    pub fn parallel_statement(&mut self, idiom: impl FnOnce(&mut Self, &[usize]) -> Idiom) -> Stmt {
        let Idiom { before, clauses, parallel, after } = self.scoped(|this| {
            let written = this.choose_changes();
            idiom(this, &written)
        });
        let attribute = match self.one_in(6) {
            true => Attribute::Kernels,
            false => Attribute::Parallel(clauses),
        };
        let body = [before, vec![Stmt::Line(attribute.to_string())], parallel, after].concat();
        Stmt::Idiom { needs: std::mem::take(&mut self.needs), body }
    }

    /// Chooses the scalars to reduce, and gives the arrays to write.
    fn choose_changes(&mut self) -> Vec<usize> {
        let mut written = self.some_of(self.writable_arrays(), 1);
        written.truncate(self.pick(&[1, 1, 2]).min(self.arrays.len() - 1));
        self.scope.readable.retain(|array| !written.contains(array));
        let mut reduced = self.some_of(0..self.scalars.len(), 3);
        reduced.retain(|&at| self.scalars[at].reduction.is_some());
        self.scope.values.retain(|(name, _)| reduced.iter().all(|&at| *name != Name::Scalar(at)));
        self.scope.reductions = reduced;
        written
    }

    /// A chain over the arrays that are `written`, and some others.
    pub fn outer_chain(&mut self, written: &[usize]) -> Chain {
        let len = self.parameter(Parameter::Size);
        let mut arrays = written.to_vec();
        arrays.extend((0..self.pick(&[0, 1, 1, 2])).map(|_| self.readable_array()));
        let slice = |array| self.slice_of(array, written.contains(&array), len.clone());
        let slices = arrays.into_iter().map(slice).collect();
        self.chain(slices)
    }

    pub fn loop_over(&mut self, Chain { text, pattern, .. }: &Chain, body: Vec<Stmt>) -> Stmt {
        let (head, tail) = match self.roll(3) {
            0 => (format!("{text}.for_each(|{pattern}| {{"), "});"),
            _ => (format!("for {pattern} in {text} {{"), "}"),
        };
        Stmt::Enclosed { head, body, tail: tail.to_owned() }
    }

    /// A chain that ends in `sum`, `count` or `collect`.
    fn chain_with_a_value(&mut self, written: &[usize]) -> Idiom {
        let (chain, result) = (self.outer_chain(written), Name::Local(self.local()));
        let (mut body, ty) = (self.use_items(&chain.items), self.pick(&NUMBERS));
        let (value, end) = match self.roll(6) {
            0 => (self.blend(Type::U8).cast(Type::I64), "sum::<i64>()"),
            1 => (self.blend(Type::U8).cast(Type::F64), "filter(|x| *x > 99.0).sum::<f64>()"),
            2 => (self.test_of_items(), "filter(|&x| x).count()"),
            _ => (self.blend(ty), "collect::<Vec<_>>()"),
        };
        let value = self.bind(value, &mut body);
        body.push(Stmt::Line(value.to_string()));
        let head = format!("let {result} = {}.map(|{}| {{", chain.text, chain.pattern);
        Idiom {
            parallel: vec![Stmt::Enclosed { head, body, tail: format!("}}).{end};") }],
            after: vec![Stmt::Record(result.into())],
            ..Idiom::default()
        }
    }

    /// A loop whose iterations each take a part of the array. The parts may overlap.
    fn rows(&mut self, array: usize) -> Idiom {
        let (count, width, pitch) = self.matrix(array);
        let nest = self.counting(count, |this, i| {
            let (name, start) = (Name::Array(array), i.clone() * pitch.clone());
            let part = match this.roll(3) {
                0 => format!("{name}[{start}..][..{width}]"),
                1 => format!("{name}[{start}..{}]", start.clone() + width),
                _ => format!("{name}[{start}..{}]", (i + 1) * pitch),
            };
            let mut body = Vec::new();
            let text = this.bind(Expr::Text(format!("&mut {part}")), &mut body).to_string();
            let row = Slice { text, element: this.arrays[array].element, mutable: true };
            body.extend(this.use_items(&[Item::Piece(row)]));
            body
        });
        Idiom { parallel: vec![nest], ..Idiom::default() }
    }

    /// A nest that gets its indices from a closure.
    fn computed_indices(&mut self, array: usize) -> Idiom {
        let ((count, width, pitch), at) = (self.matrix(array), Name::Local(self.local()));
        let (definition, last_argument) = match self.roll(4) {
            0 => (format!("let {at} = |i: usize, j: usize| i * {pitch} + j;"), String::new()),
            1 => (format!("let {at} = move |i, j| j + i * {pitch};"), String::new()),
            2 => (format!("let {at} = |j: usize, i: usize, n| j * n + i;"), format!(", {pitch}")),
            _ => (
                format!(
                    "let {at} = |i: usize, j: usize| -> usize {{ let k = i * {pitch}; k + j }};"
                ),
                String::new(),
            ),
        };
        let nest = self.counting(count, |this, i| {
            vec![this.counting(width, |this, j| {
                let text = format!("{}[{at}({i}, {j}{last_argument})]", Name::Array(array));
                let element = this.arrays[array].element;
                this.use_items(&[Item::Element { text, element, mutable: true }])
            })]
        });
        Idiom { before: vec![Stmt::Line(definition)], parallel: vec![nest], ..Idiom::default() }
    }

    /// The number of rows, their width, and a name for their pitch, all of which `array` has room for.
    fn matrix(&mut self, array: usize) -> (Expr, Expr, Expr) {
        let (count, width) = (self.parameter(Parameter::Size), self.parameter(Parameter::Divisor));
        let pitch = if self.one_in(4) { self.parameter(Parameter::Pitch) } else { width.clone() };
        self.needs.push((array, count.clone() * pitch.clone() + width.clone()));
        (count, width, pitch)
    }

    /// A `Vec<[T; N]>`, which is walked by rows, by columns or with iterators.
    fn nested_array(&mut self) -> Idiom {
        let (ty, width) = (self.pick(&NUMBERS), Type::Usize.literal(self.pick(&[1, 2, 5, 17])));
        let (count, element) = (self.parameter(Parameter::Size), Element::Primitive(ty));
        let mut before = Vec::new();
        let grid = self.declare(format!("vec![[3{ty}; {width}]; {count}]"), &mut before);
        let cell = |this: &mut Self, i: &Expr, j: &Expr| {
            let text = format!("{grid}[{i}][{j}]");
            this.use_items(&[Item::Element { text, element, mutable: true }])
        };
        let nest = match self.roll(3) {
            0 => self.counting(count, |this, i| {
                vec![this.counting(width, |this, j| cell(this, &i, &j))]
            }),
            1 => self.counting(width, |this, j| {
                vec![this.counting(count, |this, i| cell(this, &i, &j))]
            }),
            _ => {
                let ((i, number), row) = (self.counter(Type::Usize), Name::Local(self.local()));
                let slice = Slice { text: row.to_string(), element, mutable: true };
                let body = self.use_items(&[number, Item::Piece(slice)]);
                let head = format!("for ({i}, {row}) in {grid}.iter_mut().enumerate() {{");
                Stmt::Enclosed { head, body, tail: "}".to_owned() }
            }
        };
        let after = vec![Stmt::Record(grid.into())];
        Idiom { before, parallel: vec![nest], after, ..Idiom::default() }
    }

    /// `for … in 0..count`, whose variable goes into every [blend](Self::blend).
    pub fn counting(
        &mut self,
        count: Expr,
        body: impl FnOnce(&mut Self, Expr) -> Vec<Stmt>,
    ) -> Stmt {
        let (variable, range) = (self.local(), Range::new(0, count.clone()));
        let name = Name::Local(variable);
        let body = self.along(Axis { position: name.into(), extent: count }, |this| {
            this.scope.blended.push((name, Type::Usize));
            body(this, name.into())
        });
        Stmt::For(Loop { attribute: None, parallel: false, variable, range, body })
    }

    /// Adds a `let mut` of `value` to `block`, and returns its variable.
    pub fn declare(&mut self, value: String, block: &mut Vec<Stmt>) -> Name {
        let local = self.local();
        block.push(Stmt::Let { local, mutable: true, value: Expr::Text(value) });
        Name::Local(local)
    }
}
