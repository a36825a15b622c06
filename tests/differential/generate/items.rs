//! What the body of a loop does with the items of its chain.

use super::chain::{Item, Slice};
use super::{Generator, NUMBERS};
use crate::ast::Operator::*;
use crate::ast::*;

impl Generator {
    /// Reads the items, folds into the scalars that are being reduced, and writes the items.
    pub fn use_items(&mut self, items: &[Item]) -> Vec<Stmt> {
        let mut body = self.read_items(items);
        let reductions = self.scope.reductions.clone();
        body.extend(reductions.into_iter().map(|scalar| self.reduction_step(scalar)));
        body.extend(self.write_items(items));
        body
    }

    /// Keeps a number from each item in a variable, for [`blend`](Self::blend).
    pub fn read_items(&mut self, items: &[Item]) -> Vec<Stmt> {
        let mut body = Vec::new();
        for item in items {
            let (value, ty) = match item {
                // What is never read may be overwritten without being sent to the device.
                Item::Element { mutable: true, .. } | Item::Piece(Slice { mutable: true, .. })
                    if self.one_in(2) =>
                {
                    continue;
                }
                Item::Element { text, element, .. } => self.part_of(text, *element),
                Item::Piece(slice) => self.summary(slice),
            };
            let name = self.bind(value, &mut body);
            self.scope.values.push((name, ty));
            self.scope.blended.push((name, ty));
        }
        body
    }

    pub fn write_items(&mut self, items: &[Item]) -> Vec<Stmt> {
        let write = |item: &Item| {
            let store = match item {
                Item::Element { text, element: Element::Triple, mutable: true }
                    if self.one_in(2) =>
                {
                    let element = Element::Primitive(Type::I16);
                    self.write_piece(&Slice { text: text.clone(), element, mutable: true })
                }
                Item::Element { text, element, mutable: true } => self.store_at(text, *element),
                Item::Piece(slice) if slice.mutable => self.write_piece(slice),
                _ => return None,
            };
            Some(if self.one_in(6) { Stmt::when(self.test_of_items(), store) } else { store })
        };
        items.iter().filter_map(write).collect()
    }

    /// A number that depends on every item that has been read.
    pub fn blend(&mut self, ty: Type) -> Expr {
        let (start, operator) = (self.number(ty, 0), if ty.is_float() { Add } else { WrappingAdd });
        let values =
            self.scope.blended.iter().map(|&(name, own)| Expr::from(name).convert(own, ty));
        let sum = values.fold(start, |blend, value| blend.with(operator, value));
        // A mean, since a sum of sums would soon be infinite.
        if ty.is_float() { sum / ty.literal(1 + self.scope.blended.len() as i64) } else { sum }
    }

    pub fn test_of_items(&mut self) -> Expr {
        self.blend(Type::U8).with(And, 3).with(Unequal, 0)
    }

    pub fn store_at(&mut self, place: &str, element: Element) -> Stmt {
        let (place, ty) = self.part_of(place, element);
        let operator = self.one_in(3).then_some(if ty.is_float() { Sub } else { Xor });
        Stmt::Assign(place, operator, self.blend(ty))
    }

    pub fn part_of(&mut self, place: &str, element: Element) -> (Expr, Type) {
        let (part, ty) = self.pick(&element.parts());
        (Expr::Text(format!("{place}{part}")), ty)
    }

    fn summary(&mut self, slice: &Slice) -> (Expr, Type) {
        let Slice { text, element, .. } = slice;
        let ((part, own), ty) = (self.part_of("x", *element), self.pick(&NUMBERS));
        let (summary, ty) = match self.roll(6) {
            0 => (format!("{text}.len()"), Type::Usize),
            1 => (format!("{text}.iter().map(|&x| {part} as u8 as u32).sum::<u32>()"), Type::U32),
            2 => (format!("{text}.get(2).map_or(1{ty}, |&x| {part} as {ty})"), ty),
            3 => (
                format!("{text}.iter().rev().fold(0{own}, |s, &x| s / 2{own} + {part} / 2{own})"),
                own,
            ),
            _ => {
                let place = self.element_of(slice);
                return self.part_of(&place, *element);
            }
        };
        (Expr::Text(summary), ty)
    }

    fn element_of(&mut self, Slice { text, .. }: &Slice) -> String {
        match self.roll(12) {
            // It may be past the piece and yet within the array.
            0 => format!("{text}[1]"),
            1..5 => format!("{text}[{text}.len() - 1]"),
            5 | 6 => format!("{text}[..1][0]"),
            _ => format!("{text}[0]"),
        }
    }

    pub fn write_piece(&mut self, slice: &Slice) -> Stmt {
        let Slice { text, element, .. } = slice;
        match (self.roll(10), element) {
            (0, _) => Stmt::Line(format!("{text}.reverse();")),
            (1, _) => {
                let last = Name::Local(self.local());
                Stmt::Line(format!("let {last} = {text}.len() - 1; {text}.swap(0, {last});"))
            }
            (2, &Element::Primitive(ty)) => {
                Stmt::Expr(Expr::Text(format!("{text}[1..]")).method("fill", [self.blend(ty)]))
            }
            (5.., _) => self.inner_chain(slice.clone()),
            _ => {
                let place = self.element_of(slice);
                self.store_at(&place, *element)
            }
        }
    }

    /// A loop over the slice, perhaps beside an array that is only read.
    pub fn inner_chain(&mut self, slice: Slice) -> Stmt {
        let mut slices = vec![slice];
        if self.one_in(3) {
            let (array, len) = (self.readable_array(), self.parameter(Parameter::Divisor));
            slices.push(self.slice_of(array, false, len));
        }
        let chain = self.chain(slices);
        let body = self.scoped(|this| {
            this.scope.is_in_inner_chain = true;
            this.use_items(&chain.items)
        });
        self.loop_over(&chain, body)
    }
}
