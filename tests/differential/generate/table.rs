//! The passes of a solver that take their indices from tables, and the changes to those tables.

use super::Generator;
use super::chain::Item;
use super::grid::{Layout, Walk, nested, position};
use crate::ast::*;

/// An array of indices, which the solver declares before its region.
#[derive(Clone)]
pub struct Table {
    pub name: Name,
    pub declaration: Stmt,
    /// If it starts as a permutation, its length. Its entries stay below that.
    order_of: Option<String>,
}

impl Generator {
    pub fn gather(&mut self, written: &[usize]) -> Stmt {
        let (walks, source) = (self.cells_or_lines(), self.readable_array());
        let mut items = vec![self.permuted_cell(source, &walks, false)];
        items.extend(written.iter().map(|&array| self.own_cell(array, &walks, true)));
        nested(&walks, self.update(&walks, &items))
    }

    /// Some have duplicates, and must fall back.
    pub fn scatter(&mut self, written: &[usize]) -> Stmt {
        let (walks, source) = (self.cells_or_lines(), self.readable_array());
        let mut items = Vec::new();
        for (array, is_permuted) in [(source, self.one_in(4)), (written[0], true)]
            .into_iter()
            .chain(written.get(1).map(|&array| (array, self.one_in(2))))
        {
            items.push(match is_permuted {
                true => self.permuted_cell(array, &walks, array != source),
                false => self.own_cell(array, &walks, array != source),
            });
        }
        nested(&walks, self.update(&walks, &items))
    }

    /// The product of a sparse matrix and a vector. A second array gets a value for each entry.
    pub fn sparse_rows(&mut self, written: &[usize]) -> Stmt {
        let (len, flat) = (self.cell_count(), Layout::flat(self.cell_count()));
        let rows = len.clone() / self.parameter(Parameter::Divisor);
        let starts = format!("row_starts({rows}, {len}, {})", self.roll(4));
        let (starts, rows) = (self.declare_table(starts, None), self.whole_walks(vec![rows]));
        let (mut body, row) = (Vec::new(), rows[0].variable);
        let sum = self.declare("0i64".to_owned(), &mut body);
        body.push(self.scoped(|this| {
            let mut entries = this.whole_walks(vec![len]);
            let [start, end] = ["", " + 1"].map(|next| format!("{starts}[{row}{next}]"));
            entries[0].range = Range::new(Expr::Text(start), Expr::Text(end));
            let [matrix, vector] = [(); 2].map(|()| this.readable_array());
            let mut items = vec![this.own_cell(matrix, &entries, false)];
            items.push(this.permuted_cell(vector, &entries, false));
            items.extend(written.get(1).map(|&array| this.own_cell(array, &entries, true)));
            this.scope.reductions.clear();
            let mut body = this.update(&entries, &items);
            let total = Expr::from(sum).with(Operator::WrappingAdd, this.blend(Type::I64));
            body.push(Stmt::Assign(sum.into(), None, total));
            nested(&entries, body)
        }));
        self.scope.blended.push((sum, Type::I64));
        let (source, row) = (self.readable_array(), position(&rows));
        let items = [source, written[0]].map(|at| self.cell_in(&flat, at, &row, at != source));
        body.extend(self.update(&rows, &items));
        nested(&rows, body)
    }

    /// The host or a loop changes a permutation, mostly into another.
    pub fn change_of_a_table(&mut self) -> Stmt {
        let orders = self.tables.iter().filter_map(|it| Some((it.name, it.order_of.clone()?)));
        let (table, len) = self.pick(&Vec::from_iter(orders));
        let other = self.orders_of(&len).into_iter().find(|&other| other != table);
        let update = match (self.roll(9), other) {
            (0, _) => return Stmt::Line(format!("{table}.reverse();")),
            (1, _) => return Stmt::Line(format!("{table}.swap(0, ({len}) / 2);")),
            (2, _) => return Stmt::Line(format!("{table}[1] = {table}[({len}) - 1];")),
            (3 | 4, Some(other)) => format!("{table}[i] = {other}[{table}[i]];"),
            (5 | 6, Some(other)) => format!("{table}[{other}[i]] = i;"),
            (3 | 5 | 7, _) => format!("{table}[i] = ({len}) - 1 - {table}[i];"),
            _ => format!("{table}[i] = ({table}[i] + ({len}) / 3) % ({len});"),
        };
        let lines = [
            Attribute::Parallel(Vec::new()).to_string(),
            format!("for i in 0..{len} {{ {update} }}"),
        ];
        Stmt::Idiom { needs: Vec::new(), body: lines.map(Stmt::Line).into() }
    }

    /// One loop over all the cells, or one along each axis.
    fn cells_or_lines(&mut self) -> Vec<Walk> {
        let sides = if self.one_in(2) { self.sides.clone() } else { vec![self.cell_count()] };
        self.whole_walks(sides)
    }

    fn cell_count(&self) -> Expr {
        self.sides.iter().cloned().reduce(|a, b| a * b).expect("a grid has an axis")
    }

    fn own_cell(&mut self, array: usize, walks: &[Walk], mutable: bool) -> Item {
        self.cell_or_element(array, &position(walks), mutable)
    }

    /// Its position along one axis goes through a table, or through two.
    fn permuted_cell(&mut self, array: usize, walks: &[Walk], mutable: bool) -> Item {
        let (mut position, axis) = (position(walks), self.rng.usize(..walks.len()));
        for _ in 0..self.pick(&[1, 1, 1, 2]) {
            let table = self.order_of(&walks[axis].side);
            position[axis] = Expr::Text(format!("{table}[{}]", position[axis]));
        }
        if self.one_in(5) {
            position[axis] = position[axis].clone() / 2;
        }
        self.cell_or_element(array, &position, mutable)
    }

    fn cell_or_element(&mut self, array: usize, position: &[Expr], mutable: bool) -> Item {
        match position {
            [_] => self.cell_in(&Layout::flat(self.cell_count()), array, position, mutable),
            _ => self.cell(array, position, mutable),
        }
    }

    /// A permutation of `0..len`, often one that the program already has.
    fn order_of(&mut self, len: &Expr) -> Name {
        self.some_of(self.orders_of(&len.to_string()), 2).pop().unwrap_or_else(|| {
            let block = match self.one_in(4) {
                true => len.clone(),
                false => self.parameter(Parameter::Distance) + 1,
            };
            let (turn, seed) = (self.pick(&[0, 0, 1, 2]), self.roll(100));
            let order = format!("permutation({len}, {block}, {turn}, {seed})");
            self.declare_table(order, Some(len.to_string()))
        })
    }

    fn orders_of(&self, len: &str) -> Vec<Name> {
        let alike = self.tables.iter().filter(|table| table.order_of.as_deref() == Some(len));
        alike.map(|table| table.name).collect()
    }

    fn declare_table(&mut self, entries: String, order_of: Option<String>) -> Name {
        let (container, mut block) = (self.pick(&["Vec", "Vec", "acc::Array"]), Vec::new());
        let name = self.declare(format!("{container}::from({entries})"), &mut block);
        self.tables.push(Table { name, declaration: block.remove(0), order_of });
        name
    }
}
