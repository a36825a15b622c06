//! Chains of iterators, and the patterns that take their items.

use super::Generator;
use crate::ast::*;

/// The text of a slice, a row or a whole array.
#[derive(Clone)]
pub struct Slice {
    pub text: String,
    pub element: Element,
    pub mutable: bool,
}

/// What one name in a pattern stands for.
#[derive(Clone)]
pub enum Item {
    /// The text of a place.
    Element { text: String, element: Element, mutable: bool },
    /// A window or a chunk, which is never empty.
    Piece(Slice),
}

pub struct Chain {
    pub text: String,
    pub pattern: String,
    pub items: Vec<Item>,
    /// Whether it knows its length and has a back end.
    reversible: bool,
}

impl Generator {
    /// Zips all the slices, and perhaps a range, with adapters at any point.
    pub fn chain(&mut self, slices: Vec<Slice>) -> Chain {
        let mut chains: Vec<_> = slices.iter().map(|slice| self.slice_source(slice)).collect();
        if chains.is_empty() || self.one_in(5) {
            chains.push(self.range_source(chains.is_empty()));
        }
        self.rng.shuffle(&mut chains);
        let first = chains.pop().expect("there is a source");
        let first = self.adapted(first);
        chains.into_iter().fold(first, |left, right| {
            let right = self.adapted(right);
            self.adapted(Chain {
                text: format!("{}.zip({})", left.text, right.text),
                pattern: format!("({}, {})", left.pattern, right.pattern),
                items: [left.items, right.items].concat(),
                reversible: left.reversible && right.reversible,
            })
        })
    }

    /// All or part of an array, which is to have at least `len` elements in that part.
    pub fn slice_of(&mut self, array: usize, mutable: bool, len: Expr) -> Slice {
        let (name, start) = (Name::Array(array), self.parameter(Parameter::Offset));
        let end = start.clone() + len.clone();
        let text = match self.roll(10) {
            0 => format!("{name}[{start}..]"),
            1 => format!("{name}[..{len}]"),
            2 => format!("{name}[{start}..{end}]"),
            3 => format!("{name}[{start}..][..{len}]"),
            4 => format!("{name}[1..={len}]"),
            _ => name.to_string(),
        };
        self.needs.push((array, end + 1));
        Slice { text, element: self.arrays[array].element, mutable }
    }

    fn slice_source(&mut self, &Slice { ref text, element, mutable }: &Slice) -> Chain {
        let (name, suffix) = (Name::Local(self.local()), if mutable { "_mut" } else { "" });
        let by_reference = Item::Element { text: format!("(*{name})"), element, mutable };
        let by_value = Item::Element { text: name.to_string(), element, mutable };
        let piece = Item::Piece(Slice { text: name.to_string(), element, mutable });
        // The macro cannot follow writes to chunks of an inner loop's chunks.
        let can_cut = !(mutable && self.scope.is_in_inner_chain);
        let (method, prefix, item) = match self.roll(12) {
            0 | 1 if can_cut => (format!("chunks{suffix}({})", self.width()), "", piece),
            2 if can_cut => (format!("chunks_exact{suffix}({})", self.width()), "", piece),
            3 | 4 if !mutable => (format!("windows({})", self.width()), "", piece),
            5 | 6 if !mutable => ("iter().copied()".to_owned(), "", by_value),
            7 | 8 if !mutable => ("iter()".to_owned(), "&", by_value),
            _ => (format!("iter{suffix}()"), "", by_reference),
        };
        let (text, pattern) = (format!("{text}.{method}"), format!("{prefix}{name}"));
        Chain { text, pattern, items: vec![item], reversible: true }
    }

    fn range_source(&mut self, must_end: bool) -> Chain {
        let ty = self.pick(&[Type::Usize, Type::Usize, Type::I32, Type::U32, Type::I16]);
        let [start, end] = [Parameter::Offset, Parameter::Size]
            .map(|kind| self.parameter(kind).convert(Type::Usize, ty));
        let (text, reversible) = match self.roll(5) {
            0 if !must_end => (format!("({start}..)"), false),
            1 => (format!("({start}..={end})"), ty == Type::I16),
            2 if ty.is_signed() => (format!("(-3..{end})"), true),
            _ => (format!("({start}..{end})"), true),
        };
        let (pattern, item) = self.counter(ty);
        Chain { text, pattern, items: vec![item], reversible }
    }

    fn adapted(&mut self, mut chain: Chain) -> Chain {
        while self.one_in(3) {
            let adapter = match self.roll(9) {
                0..3 if chain.reversible => "rev()".to_owned(),
                3 => format!("skip({})", self.parameter(Parameter::Offset)),
                4 => format!("take({})", self.parameter(Parameter::Size)),
                5 => format!("step_by({})", self.width()),
                _ => {
                    let (name, item) = self.counter(Type::Usize);
                    chain.pattern = format!("({name}, {})", chain.pattern);
                    chain.items.push(item);
                    "enumerate()".to_owned()
                }
            };
            chain.text += &format!(".{adapter}");
        }
        chain
    }

    /// A new name for a number, and its item.
    pub fn counter(&mut self, ty: Type) -> (String, Item) {
        let (text, element) = (Name::Local(self.local()).to_string(), Element::Primitive(ty));
        (text.clone(), Item::Element { text, element, mutable: false })
    }

    /// The size of a piece or a step. Now and then it is 0, which panics.
    fn width(&mut self) -> Expr {
        match self.roll(16) {
            0 => self.parameter(Parameter::Pitch),
            1..7 => self.rng.i64(1..5).into(),
            _ => self.parameter(Parameter::Divisor),
        }
    }
}
