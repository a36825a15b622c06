//! Numbers, conditions and stores. `depth` limits how many operators deep they go.

use super::{Generator, NUMBERS};
use crate::ast::Operator::*;
use crate::ast::*;

impl Generator {
    /// Only operations that are exact on every device: a float's `min` may give either zero.
    pub fn number(&mut self, ty: Type, depth: usize) -> Expr {
        let Some(depth) = depth.checked_sub(1) else {
            let (value, own) = self.leaf();
            return value.convert(own, ty);
        };
        let left = self.number(ty, depth);
        let operator = match self.roll(40) {
            0..8 => return left,
            8..11 => return self.condition(0).select(left, self.number(ty, depth)),
            11..16 if !self.scope.axes.is_empty() => {
                let (exists, neighbour, own) = self.load_neighbour();
                return exists.select(neighbour.convert(own, ty), left);
            }
            16 if ty.is_float() => return left.method("abs", []).method("sqrt", []),
            _ if ty.is_float() => self.pick(&[Add, Add, Sub, Sub, Mul, Div]),
            // These may panic.
            17 => self.pick(&[Add, Sub, Div, Rem]),
            _ => {
                self.pick(&[WrappingAdd, WrappingAdd, WrappingSub, WrappingMul, Xor, Xor, Min, Max])
            }
        };
        left.with(operator, self.number(ty, depth))
    }

    fn leaf(&mut self) -> (Expr, Type) {
        let scope = self.scope.clone();
        match self.roll(10) {
            0 | 1 if !scope.values.is_empty() => {
                // The latest, mostly, so that what is declared gets used.
                let latest = scope.values[scope.values.len() - 1];
                let (name, ty) = if self.one_in(3) { self.pick(&scope.values) } else { latest };
                (name.into(), ty)
            }
            2 if !scope.axes.is_empty() => (self.pick(&scope.axes).position, Type::Usize),
            3 | 4 if !scope.targets.is_empty() => {
                let target = self.pick(&scope.targets);
                let index = self.target_index(&target);
                self.part(target.array, index)
            }
            _ => self.load(),
        }
    }

    /// A read of an element that no other iteration writes.
    pub fn load(&mut self) -> (Expr, Type) {
        if !self.scope.cells.is_empty() {
            let (cell, element) = self.pick(&self.scope.cells.clone());
            return self.part_of(&cell, element);
        }
        let array = self.readable_array();
        let index = self.read_index(array);
        self.part(array, index)
    }

    /// A condition, a read that is in bounds only under it, and the type of that.
    fn load_neighbour(&mut self) -> (Expr, Expr, Type) {
        let (array, (index, exists)) = (self.readable_array(), self.neighbour());
        let (value, ty) = self.part(array, index);
        (exists, value, ty)
    }

    pub fn readable_array(&mut self) -> usize {
        self.pick(&self.scope.readable.clone())
    }

    /// A primitive element, or one field of a compound one.
    fn part(&mut self, array: usize, index: Expr) -> (Expr, Type) {
        let (part, ty) = self.pick(&self.arrays[array].element.parts());
        (Expr::Element(array, index.into(), part), ty)
    }

    /// A whole element for `array`, with each of its parts made by `part`.
    pub fn element(&mut self, array: usize, part: impl Fn(&mut Self, Type) -> Expr) -> Expr {
        let element = self.arrays[array].element;
        let mut parts: Vec<_> = element.parts().into_iter().map(|(_, ty)| part(self, ty)).collect();
        match element {
            Element::Primitive(_) => parts.remove(0),
            Element::Pair => Expr::Call("pair", parts),
            Element::Triple => Expr::Call("triple", parts),
        }
    }

    pub fn store(&mut self, array: usize, index: Expr) -> Stmt {
        if self.one_in(3) {
            let element = self.element(array, |this, ty| this.number(ty, 0));
            return Stmt::Assign(Expr::Element(array, index.into(), ""), None, element);
        }
        let (place, ty) = self.part(array, index);
        let operators = if ty.is_float() { [Add, Sub, Mul] } else { [Xor, Xor, Or] };
        let operator = self.one_in(3).then(|| self.pick(&operators));
        let depth = self.pick(&[1, 1, 2]);
        Stmt::Assign(place, operator, self.number(ty, depth))
    }

    pub fn condition(&mut self, depth: usize) -> Expr {
        let in_loop = !self.scope.axes.is_empty();
        match self.roll(12) {
            0..3 if depth > 0 => {
                let (left, operator) = (self.condition(depth - 1), self.pick(&[AndAlso, OrElse]));
                let both = left.with(operator, self.condition(depth - 1));
                if self.one_in(4) { Expr::Not(both.into()) } else { both }
            }
            3 if in_loop => {
                let (exists, neighbour, ty) = self.load_neighbour();
                let test = neighbour.with(Greater, ty.literal(20));
                match self.one_in(2) {
                    true => exists.with(AndAlso, test),
                    false => Expr::Not(exists.into()).with(OrElse, test),
                }
            }
            4 => self.parameter(Parameter::Flag),
            5 | 6 => {
                let ty = self.pick(&NUMBERS);
                self.number(ty, 0).with(self.pick(&[Less, AtLeast]), self.number(ty, 0))
            }
            7.. if in_loop => self.condition_on_loops(),
            _ => self.small_datum().with(self.pick(&[Less, Unequal]), 3),
        }
    }

    fn condition_on_loops(&mut self) -> Expr {
        let axes = self.scope.axes.clone();
        let (axis, other) = (self.pick(&axes), self.pick(&axes));
        let (left, right) = match self.roll(7) {
            0 => (axis.position % 2, 1.into()),
            1 => (axis.position + 1, axis.extent),
            2 => (axis.position, other.position),
            3 => (axis.position + other.position, self.parameter(Parameter::Size)),
            4 => (axis.position, Expr::length_of(self.rng.usize(..self.arrays.len()))),
            5 => (axis.position, self.parameter(Parameter::Offset)),
            _ => (axis.position, self.rng.i64(0..4).into()),
        };
        left.with(self.pick(&[Less, Less, Greater, AtLeast, Equal, Unequal]), right)
    }
}
