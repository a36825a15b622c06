//! The passes of a solver that follow the lines of its grids.

use super::Generator;
use super::chain::Item;
use crate::ast::Operator::*;
use crate::ast::*;

/// Where an array keeps the cells of a grid, in row-major order.
#[derive(Clone)]
pub struct Layout {
    pub origin: Option<Expr>,
    pub sides: Vec<Expr>,
    /// By axis, how many more cells it has than the side says: one if it is staggered.
    pub spare: Vec<i64>,
}

/// A loop along one axis.
#[derive(Clone)]
pub struct Walk {
    pub variable: Name,
    pub range: Range,
    pub side: Expr,
    /// How many cells it leaves out at each end of the side. -1 is one more than the side has.
    margins: [i64; 2],
}

impl Layout {
    /// One long line.
    pub fn flat(len: Expr) -> Self {
        Layout { origin: None, sides: vec![len], spare: vec![0] }
    }

    fn extents(&self) -> impl Iterator<Item = Expr> {
        self.sides.iter().zip(&self.spare).map(|(side, &spare)| plus(side.clone(), spare))
    }

    fn after_origin(&self, index: Expr) -> Expr {
        self.origin.iter().fold(index, |index, origin| origin.clone() + index)
    }

    fn end(&self) -> Expr {
        self.after_origin(self.extents().reduce(|a, b| a * b).expect("a grid has an axis"))
    }

    fn index(&self, position: &[Expr]) -> Expr {
        let inner = self.extents().zip(position).skip(1);
        let step = |outer, (extent, inner): (Expr, &Expr)| outer * extent + inner.clone();
        self.after_origin(inner.fold(position[0].clone(), step))
    }

    /// A grid with half the sides, which follows this one in the array.
    fn coarser(&self) -> Self {
        let sides = self.sides.iter().map(|side| side.clone() / 2).collect();
        Layout { origin: Some(self.end()), sides, spare: self.spare.clone() }
    }
}

impl Generator {
    /// Each cell gets a blend of some that lie near it in other arrays.
    pub fn stencil(&mut self, written: &[usize]) -> Stmt {
        let mut walks = self.walks(written);
        let (centre, source) = (position(&walks), self.readable_array());
        let mut items = vec![self.neighbour_cell(source, &walks, &vec![0; walks.len()])];
        let (reach, is_star) = (self.pick(&[1, 1, 1, 2]), self.one_in(2));
        for (axis, shift) in (0..walks.len()).flat_map(|axis| [(axis, -reach), (axis, reach)]) {
            if is_star || self.one_in(3) {
                let across = if self.one_in(6) { self.pick(&[-1, 1]) } else { 0 };
                let mut shifts = vec![across; walks.len()];
                shifts[axis] = shift;
                let source = if self.one_in(6) { self.readable_array() } else { source };
                items.push(self.neighbour_cell(source, &walks, &shifts));
            }
        }
        if self.one_in(5) {
            items.push(self.upwind_cell(&walks));
        }
        items.extend(written.iter().map(|&array| self.cell(array, &centre, true)));
        if self.one_in(5) {
            self.rng.shuffle(&mut walks);
        }
        let mut body = self.update(&walks, &items);
        if let [outer, .., inner] = &mut walks[..] {
            let (i, j) = (Expr::from(outer.variable), Expr::from(inner.variable));
            let Range { start, end, .. } = &mut inner.range;
            match self.roll(16) {
                0 => *start = i + start.clone(),
                1 => *end = (i + 1).with(Min, end.clone()),
                2 => body = vec![Stmt::If(j.with(Less, i), body, Vec::new())],
                3 => body.insert(0, Stmt::when(j.with(Less, i), Stmt::Continue)),
                _ => {}
            }
        }
        nested(&walks, body)
    }

    /// The lines along one axis are independent, and each cell depends on the one before it.
    pub fn sweep(&mut self, written: &[usize]) -> Stmt {
        let (mut walks, source) = (self.walks(written), self.readable_array());
        let (axis, end) = (self.rng.usize(..walks.len()), self.rng.usize(..2));
        let mut margins = walks[axis].margins;
        margins[end] = margins[end].max(1);
        walks[axis] = self.walk(self.sides[axis].clone(), margins);
        walks[axis].range.order = [Order::Forward, Order::Reversed][end];

        let (centre, mut before) = (position(&walks), position(&walks));
        before[axis] = plus(centre[axis].clone(), [-1, 1][end]);
        let shifts: Vec<_> = walks.iter().map(|_| self.pick(&[-1, 0, 0, 0, 1])).collect();
        let mut items = vec![self.neighbour_cell(source, &walks, &shifts)];
        items.push(self.cell(written[0], &before, false));
        items.extend(written.iter().map(|&array| self.cell(array, &centre, true)));
        let along = walks.remove(axis);
        walks.insert(self.rng.usize(1..=walks.len()), along);
        nested(&walks, self.update(&walks, &items))
    }

    /// Sets one face or two opposite ones from the cells within, as a mirror or a torus would.
    pub fn faces(&mut self, written: &[usize]) -> Stmt {
        let mut walks = self.walks(written);
        let (axis, is_torus) = (self.rng.usize(..walks.len()), self.one_in(3));
        let (centre, side) = (position(&walks), walks.remove(axis).side);
        let at = |end: usize, depth: i64| {
            let mut position = centre.clone();
            position[axis] = if end == 0 { depth.into() } else { side.clone() - (1 + depth) };
            position
        };
        let mut items = Vec::new();
        for &end in self.pick(&[&[0][..], &[1], &[0, 1]]) {
            for &array in written {
                items.push(self.cell(array, &at(end ^ usize::from(is_torus), 1), false));
                items.push(self.cell(array, &at(end, 0), true));
            }
        }
        nested(&walks, self.update(&walks, &items))
    }

    /// The source or the target has its axes in another order.
    pub fn transposition(&mut self, written: &[usize]) -> Stmt {
        let (walks, source) = (self.whole_walks(self.sides.clone()), self.readable_array());
        let (turned, turn) = (self.pick(&[source, written[0]]), self.rng.usize(1..walks.len()));
        let cell = |array: usize| {
            let (mut layout, mut position) = (self.layouts[array].clone(), position(&walks));
            if array == turned {
                layout.sides.rotate_left(turn);
                position.rotate_left(turn);
            }
            self.cell_in(&layout, array, &position, array != source)
        };
        let items: Vec<_> = [source].iter().chain(written).copied().map(cell).collect();
        nested(&walks, self.update(&walks, &items))
    }

    /// From the array's grid to a coarser one in the same array, or from that to the next.
    pub fn restriction(&mut self, array: usize) -> Stmt {
        let (fine, coarse) = self.levels(array);
        let walks = self.whole_walks(coarse.sides.clone());
        let mut items = self.children(&fine, array, &walks, false);
        items.push(self.cell_in(&coarse, array, &position(&walks), true));
        nested(&walks, self.update(&walks, &items))
    }

    /// The other way, in a loop over either grid.
    pub fn prolongation(&mut self, array: usize) -> Stmt {
        let ((fine, coarse), scale) = (self.levels(array), self.pick(&[1, 1, 2]));
        let walks = self.whole_walks(coarse.sides.iter().map(|it| it.clone() * scale).collect());
        let centre = position(&walks);
        if scale == 1 {
            let mut items = vec![self.cell_in(&coarse, array, &centre, false)];
            items.extend(self.children(&fine, array, &walks, true));
            return nested(&walks, self.update(&walks, &items));
        }
        let parent = Vec::from_iter(centre.iter().map(|index| index.clone() / scale));
        let parent = self.cell_in(&coarse, array, &parent, false);
        let child = self.cell_in(&fine, array, &centre, true);
        // The quotients need an inspector, so there is no condition on what is read.
        nested(&walks, [self.read_items(&[parent]), self.stores(&[child])].concat())
    }

    fn levels(&mut self, array: usize) -> (Layout, Layout) {
        let finest = self.layouts[array].clone();
        let fine = if self.one_in(4) { finest.coarser() } else { finest };
        (fine.clone(), fine.coarser())
    }

    /// Some of the fine cells that make up a coarse one.
    fn children(
        &mut self,
        fine: &Layout,
        array: usize,
        walks: &[Walk],
        mutable: bool,
    ) -> Vec<Item> {
        let mut corners = self.some_of(0..1 << walks.len(), 1);
        corners.truncate(self.pick(&[2, 4]));
        let child = |corner: i64| {
            let axes = position(walks).into_iter().enumerate();
            let child: Vec<_> = axes.map(|(axis, at)| plus(at * 2, corner >> axis & 1)).collect();
            self.cell_in(fine, array, &child, mutable)
        };
        corners.into_iter().map(child).collect()
    }

    /// A loop along each axis, over cells that all the `written` arrays have.
    fn walks(&mut self, written: &[usize]) -> Vec<Walk> {
        let (sides, common) = (self.sides.clone(), self.pick(&[0, 0, 1, 1, 1, 2]));
        let walk = |(axis, side)| {
            let spare = written.iter().map(|&at| self.layouts[at].spare[axis]).fold(1, i64::min);
            let margins = match self.roll(6) {
                0 | 1 if spare > 0 => [0, -spare],
                0 => [self.rng.i64(0..3), self.rng.i64(0..3)],
                _ => [common; 2],
            };
            let mut walk = self.walk(side, margins);
            match self.roll(30) {
                0 => walk.range.order = Order::Reversed,
                1 => walk.range.order = Order::EveryOther,
                2 => walk.range.start = walk.side.clone() / 2 + walk.range.start,
                3 => walk.range.end = walk.range.end / 3,
                _ => {}
            }
            walk
        };
        sides.into_iter().enumerate().map(walk).collect()
    }

    pub fn whole_walks(&mut self, sides: Vec<Expr>) -> Vec<Walk> {
        sides.into_iter().map(|side| self.walk(side, [0, 0])).collect()
    }

    fn walk(&mut self, side: Expr, margins: [i64; 2]) -> Walk {
        let range = Range::new(margins[0], plus(side.clone(), -margins[1]));
        Walk { variable: Name::Local(self.local()), range, side, margins }
    }

    /// The cell at these `shifts`. Where it may lie outside the grid, it is wrapped or clamped.
    fn neighbour_cell(&mut self, array: usize, walks: &[Walk], shifts: &[i64]) -> Item {
        let axes = walks.iter().zip(shifts).zip(self.layouts[array].spare.clone());
        let position: Vec<_> =
            axes.map(|((walk, &shift), spare)| self.shifted(walk, shift, spare)).collect();
        self.cell(array, &position, false)
    }

    fn shifted(&mut self, walk: &Walk, shift: i64, spare: i64) -> Expr {
        let (at, side, [low, high]) = (Expr::from(walk.variable), walk.side.clone(), walk.margins);
        let moved = plus(at.clone(), shift);
        if (-low..=high + spare).contains(&shift) {
            return moved;
        }
        match (self.roll(4), shift < 0) {
            (0, true) => at.with(SaturatingSub, -shift),
            (0, false) => moved.with(Min, side - 1),
            (1, true) => at.clone().with(Less, -shift).select(plus(at + side, shift), moved),
            (1, false) => {
                moved.clone().with(Less, side.clone()).select(moved.clone(), moved - side)
            }
            (_, true) => plus(at + side.clone(), shift) % side,
            (_, false) => moved % side,
        }
    }

    /// A cell whose direction or distance along one axis comes from the data.
    fn upwind_cell(&mut self, walks: &[Walk]) -> Item {
        let (array, axis) = (self.readable_array(), self.rng.usize(..walks.len()));
        let mut position: Vec<_> = walks.iter().map(|walk| self.shifted(walk, 0, 0)).collect();
        let (walk, at) = (&walks[axis], position[axis].clone());
        position[axis] = match self.roll(3) {
            0 => (at + self.small_datum()).with(Min, walk.side.clone() - 1),
            1 => (at + self.small_datum()) % walk.side.clone(),
            _ => {
                let is_ahead = self.small_datum().with(Less, DATA_RANGE / 2);
                is_ahead.select(self.shifted(walk, 1, 0), self.shifted(walk, -1, 0))
            }
        };
        self.cell(array, &position, false)
    }

    pub fn cell(&mut self, array: usize, position: &[Expr], mutable: bool) -> Item {
        self.cell_in(&self.layouts[array].clone(), array, position, mutable)
    }

    /// If it is not `mutable`, any later [load](Self::load) may read it.
    pub fn cell_in(&mut self, layout: &Layout, array: usize, at: &[Expr], mutable: bool) -> Item {
        let text = format!("{}[{}]", Name::Array(array), layout.index(at));
        let element = self.arrays[array].element;
        self.needs.push((array, layout.end()));
        self.scope.cells.extend((!mutable).then(|| (text.clone(), element)));
        Item::Element { text, element, mutable }
    }

    /// A body that writes the mutable items from all of them. No condition depends on those that it
    /// writes, since an inspector could not follow that.
    pub fn update(&mut self, walks: &[Walk], items: &[Item]) -> Vec<Stmt> {
        let is_target = |item: &Item| matches!(item, Item::Element { mutable: true, .. });
        let (targets, sources): (Vec<_>, Vec<_>) = items.iter().cloned().partition(is_target);
        let variable = self.pick(walks).variable;
        self.scope.blended.push((variable, Type::Usize));
        if targets.len() > 1 && self.one_in(2) {
            return items.split_inclusive(is_target).flat_map(|it| self.lone_store(it)).collect();
        }
        let mut body = self.use_items(&sources);
        let test = self.one_in(5).then(|| self.test_of_items());
        body.extend(self.read_items(&targets));
        for store in self.stores(&targets) {
            body.push(test.iter().fold(store, |store, test| Stmt::when(test.clone(), store)));
        }
        body
    }

    /// A store to the last item from one of the others. It shares no variable with the rest of the
    /// body, so another device may run it.
    fn lone_store(&mut self, items: &[Item]) -> Vec<Stmt> {
        self.scoped(|this| {
            this.scope.cells.retain(|(cell, _)| {
                let is_it =
                    |item: &Item| matches!(item, Item::Element { text, .. } if text == cell);
                items.len() == 1 || items.iter().any(is_it)
            });
            this.stores(items)
        })
    }

    fn stores(&mut self, items: &[Item]) -> Vec<Stmt> {
        // To scatter `-=`, the macro must see floats in the array's declaration.
        let hides_floats = |array: &Array| array.element == Element::Pair;
        let only_assigns = !self.tables.is_empty() && self.arrays.iter().any(hides_floats);
        let store = |item: &Item| {
            let Item::Element { text, element, mutable: true } = item else { return None };
            Some(match self.store_at(text, *element) {
                Stmt::Assign(place, Some(Sub), value) if only_assigns => {
                    Stmt::Assign(place, None, value)
                }
                store => store,
            })
        };
        items.iter().filter_map(store).collect()
    }
}

pub fn position(walks: &[Walk]) -> Vec<Expr> {
    walks.iter().map(|walk| walk.variable.into()).collect()
}

/// The loops, outermost first, around `body`.
pub fn nested(walks: &[Walk], body: Vec<Stmt>) -> Stmt {
    let enclose = |body, Walk { variable, range, .. }: &Walk| {
        let head = format!("for {variable} in {range} {{");
        vec![Stmt::Enclosed { head, body, tail: "}".to_owned() }]
    };
    walks.iter().rev().fold(body, enclose).remove(0)
}

/// A sum that suits an unsigned `value`.
fn plus(value: Expr, term: i64) -> Expr {
    match term {
        0 => value,
        1.. => value + term,
        _ => value - -term,
    }
}
