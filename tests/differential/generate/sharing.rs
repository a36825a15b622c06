//! Loops whose iterations all change the same variable or array, yet give the same bits in any order.

use super::Generator;
use super::chain::{Item, Slice};
use super::idiom::Idiom;
use crate::ast::Operator::*;
use crate::ast::*;

const INTEGERS: [Type; 4] = [Type::U8, Type::I16, Type::U32, Type::I64];

impl Generator {
    pub fn histogram(&mut self, written: &[usize]) -> Idiom {
        self.folding_into_bins(written, |_, update| vec![update])
    }

    pub fn atomics(&mut self, written: &[usize]) -> Idiom {
        if self.one_in(3) {
            return self.tickets(written);
        }
        self.folding_into_bins(written, |this, update| {
            let atomic = vec![Stmt::Line(Attribute::Atomic.to_string()), update];
            match this.one_in(3) {
                true => vec![Stmt::If(this.test_of_items(), atomic, Vec::new())],
                false => atomic,
            }
        })
    }

    /// The bins are one of the `written` arrays if its type will do, so that regions hold them too.
    fn folding_into_bins(
        &mut self,
        written: &[usize],
        wrap: impl FnOnce(&mut Self, Stmt) -> Vec<Stmt>,
    ) -> Idiom {
        let (mut idiom, kind) =
            (Idiom::default(), self.pick(&[Parameter::Divisor, Parameter::Size]));
        let count = self.parameter(kind) + 1;
        let (bins, ty, written) = match written.first().map(|&at| self.arrays[at].element) {
            Some(Element::Primitive(ty)) if !ty.is_float() => {
                self.needs.push((written[0], count.clone()));
                (Name::Array(written[0]), ty, &written[1..])
            }
            _ => {
                let ty = self.pick(&INTEGERS);
                let bins = self.declare(format!("vec![5{ty}; {count}]"), &mut idiom.before);
                idiom.after.push(Stmt::Record(bins.into()));
                (bins, ty, written)
            }
        };
        let chain = self.outer_chain(written);
        let mut body = self.use_items(&chain.items);
        let bin = self.blend(Type::U32).with(Xor, 5).cast(Type::Usize) % count;
        let bin = Expr::Text(format!("{bins}[{}]", self.bind(bin, &mut body)));
        let value = self.blend(ty);
        let update = match self.pick(&[Add, Add, Xor, Or, And, Min, Max, WrappingAdd]) {
            // Narrower bins would overflow, and a fold loses that panic.
            Add if ty == Type::I64 => Stmt::Assign(bin, Some(Add), value % 1000),
            operator @ (Xor | Or | And) => Stmt::Assign(bin, Some(operator), value),
            operator => {
                let operator = if operator == Add { WrappingAdd } else { operator };
                Stmt::Assign(bin.clone(), None, bin.with(operator, value))
            }
        };
        body.extend(wrap(self, update));
        idiom.parallel.push(self.loop_over(&chain, body));
        idiom
    }

    /// Each iteration captures a number of its own. Only the set of them is compared.
    fn tickets(&mut self, written: &[usize]) -> Idiom {
        let (mut before, ty) = (Vec::new(), self.pick(&[Type::U32, Type::I64]));
        let next = self.declare(format!("7{ty}"), &mut before);
        let (chain, tickets) = (self.outer_chain(written), Name::Local(self.local()));
        let mut body = self.use_items(&chain.items);
        let capture = match self.roll(2) {
            0 => format!("let ticket = {{ {next} += 2; {next} }};"),
            _ => format!("let ticket = {{ let old = {next}; {next} = {next} + 1; old }};"),
        };
        body.extend([Attribute::Atomic.to_string(), capture, "ticket".to_owned()].map(Stmt::Line));
        let head = format!("let mut {tickets}: Vec<_> = {}.map(|{}| {{", chain.text, chain.pattern);
        let parallel = vec![Stmt::Enclosed { head, body, tail: "}).collect();".to_owned() }];
        let mut after = vec![Stmt::Line(format!("{tickets}.sort();"))];
        after.extend([tickets, next].map(|name| Stmt::Record(name.into())));
        Idiom { before, parallel, after, ..Idiom::default() }
    }

    /// The items are written from the running value, before its update or after.
    pub fn scan(&mut self, written: &[usize]) -> Idiom {
        let (mut before, ty) = (Vec::new(), self.pick(&[Type::U32, Type::I64]));
        let running = self.declare(format!("9{ty}"), &mut before);
        let (chain, operator) = (self.outer_chain(written), self.pick(&[Add, Add, Xor, Max]));
        // A method of a mutable piece might change it, so the term could not use its result.
        let mut sources = chain.items.clone();
        sources.retain(|item| !matches!(item, Item::Piece(Slice { mutable: true, .. })));
        let mut body = self.read_items(&sources);
        let term = self.blend(Type::U8).cast(ty);
        let term = self.bind(term, &mut body).into();
        let mut update = match operator {
            Max => Stmt::Assign(running.into(), None, Expr::from(running).with(Max, term)),
            _ => Stmt::Assign(running.into(), Some(operator), term),
        };
        if self.one_in(4) {
            let test = self.test_of_items();
            update = Stmt::when(self.bind(test, &mut body).into(), update);
        }
        self.scope.blended.push((running, ty));
        self.scope.reductions.clear();
        let mut rest = self.write_items(&chain.items);
        rest.insert(self.rng.usize(..=rest.len()), update);
        body.extend(rest);
        Idiom {
            before,
            clauses: vec![Clause::Scan(operator, running)],
            parallel: vec![self.loop_over(&chain, body)],
            after: vec![Stmt::Record(running.into())],
        }
    }

    /// Each iteration fills a scratch array and reads it back. Some leave gaps, and must fall back.
    pub fn private_array(&mut self, written: &[usize]) -> Idiom {
        let (mut before, len) = (Vec::new(), self.parameter(Parameter::Divisor));
        let scratch = self.declare(format!("vec![4i64; {len}]"), &mut before);
        let at = |index: Expr| Expr::Text(format!("{scratch}[{index}]"));
        let chain = self.outer_chain(written);
        let mut body = self.read_items(&chain.items);
        let element = Element::Primitive(Type::I64);
        match self.roll(5) {
            0 => body.push(Stmt::Expr(Expr::from(scratch).method("fill", [self.blend(Type::I64)]))),
            1 => {
                body.push(Stmt::Assign(at(0.into()), None, self.blend(Type::I64)));
                body.push(self.counting(len.clone() - 1, |this, j| {
                    let next = at(j.clone()).with(WrappingAdd, this.blend(Type::I64));
                    vec![Stmt::Assign(at(j + 1), None, next)]
                }));
            }
            2 => {
                let whole = Slice { text: scratch.to_string(), element, mutable: true };
                let reductions = std::mem::take(&mut self.scope.reductions);
                body.push(self.inner_chain(whole));
                self.scope.reductions = reductions;
            }
            _ => body.push(self.counting(len.clone(), |this, j| {
                vec![Stmt::Assign(at(j), None, this.blend(Type::I64))]
            })),
        }
        let index = match self.roll(2) {
            0 => len - 1,
            _ => self.blend(Type::U8).cast(Type::Usize) % len,
        };
        let index = self.bind(index, &mut body).into();
        let value = self.bind(at(index), &mut body);
        self.scope.blended.push((value, Type::I64));
        body.extend(self.write_items(&chain.items));
        Idiom {
            before,
            clauses: vec![Clause::Private(scratch)],
            parallel: vec![self.loop_over(&chain, body)],
            after: vec![Stmt::Record(scratch.into())],
        }
    }
}
