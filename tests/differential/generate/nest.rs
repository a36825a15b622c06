//! Parallel nests: their loops, and the statements in them.

use super::index::Axis;
use super::{Generator, NUMBERS};
use crate::ast::*;

const VARIABLE_TYPES: [Type; 8] =
    [Type::Usize, Type::Usize, Type::Usize, Type::Usize, Type::I32, Type::U32, Type::I64, Type::U8];

/// What a nest is to do.
struct Plan {
    depth: usize,
    /// Each array to write, and how many of the loops its index uses.
    written: Vec<(usize, usize)>,
    privates: Vec<usize>,
}

impl Generator {
    pub fn nest(&mut self) -> Loop {
        self.scoped(|this| {
            let plan = this.plan();
            this.collapsible =
                plan.written.iter().map(|&(_, levels)| levels).fold(plan.depth, usize::min);
            let mut nest = this.level(&plan);
            let listed = this.some_of(this.scope.reductions.clone(), 2).into_iter();
            let mut clauses: Vec<_> = listed
                .filter_map(|at| Some(Clause::Reduction(this.scalars[at].reduction?, at)))
                .collect();
            if plan.depth > 1 && this.one_in(3) {
                clauses.push(Clause::Collapse(this.pick(&[1, this.collapsible, this.collapsible])));
            }
            let is_implied = this.parallel_by_default && clauses.is_empty();
            nest.attribute = match clauses.is_empty() && this.one_in(8) {
                true => Some(Attribute::Kernels),
                false => (!is_implied).then_some(Attribute::Parallel(clauses)),
            };
            nest
        })
    }

    /// Chooses what the nest changes, and takes that out of what it may freely read.
    fn plan(&mut self) -> Plan {
        let depth = self.pick(&[1, 1, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 4]);
        let assigned = self.some_of(0..self.scalars.len(), 2);
        let count =
            if assigned.is_empty() { self.pick(&[1, 1, 2]) } else { self.pick(&[0, 1, 1, 2]) };
        let mut written = self.some_of(self.writable_arrays(), 1);
        written.truncate(count.min(self.arrays.len() - 1));
        self.scope.readable.retain(|array| !written.contains(array));
        self.scope.values.retain(|(name, _)| assigned.iter().all(|&at| *name != Name::Scalar(at)));
        let privates;
        (self.scope.reductions, privates) =
            assigned.into_iter().partition(|&at| self.scalars[at].reduction.is_some());
        let levels =
            |array| (array, if self.one_in(4) { self.rng.usize(1..=depth) } else { depth });
        Plan { depth, written: written.into_iter().map(levels).collect(), privates }
    }

    /// The next loop of the nest, with all that is inside it.
    fn level(&mut self, plan: &Plan) -> Loop {
        self.counted_loop(|this| {
            let (depth, mut body) = (this.scope.axes.len(), this.prologue());
            for &(array, _) in plan.written.iter().filter(|&&(_, levels)| levels == depth) {
                let target = this.target(array, &mut body);
                this.scope.targets.push(target);
            }
            if depth == plan.depth {
                this.innermost_body(plan, &mut body);
                return body;
            }
            if this.one_in(8) {
                this.collapsible = this.collapsible.min(depth);
                this.extra_statement(&mut body);
            }
            body.push(Stmt::For(this.level(plan)));
            if this.one_in(8) {
                this.collapsible = this.collapsible.min(depth);
                body.extend(this.effects().pop());
            }
            body
        })
    }

    /// A loop over a random range, whose axis is in scope for `body`.
    fn counted_loop(&mut self, body: impl FnOnce(&mut Self) -> Vec<Stmt>) -> Loop {
        let (variable, outer_loops) = (self.local(), self.scope.axes.len());
        let (mut range, axis) = self.range(variable);
        let mut attribute = None;
        if outer_loops > 0 && self.one_in(6) {
            self.collapsible = self.collapsible.min(outer_loops);
            match self.roll(4) {
                0 => range.order = Order::Reversed,
                1 => range.order = Order::EveryOther,
                _ => attribute = Some(Attribute::Seq),
            }
        }
        let body = self.along(axis, body);
        Loop { attribute, parallel: outer_loops == 0, variable, range, body }
    }

    /// A loop like that over a row of a sparse matrix.
    fn loop_bounded_by_data(&mut self, body: impl FnOnce(&mut Self) -> Vec<Stmt>) -> Loop {
        let (variable, range) = (self.local(), Range::new(0, self.small_datum()));
        let body = self.along(
            Axis { position: Name::Local(variable).into(), extent: DATA_RANGE.into() },
            body,
        );
        Loop { attribute: None, parallel: false, variable, range, body }
    }

    pub fn along(&mut self, axis: Axis, body: impl FnOnce(&mut Self) -> Vec<Stmt>) -> Vec<Stmt> {
        self.scoped(|this| {
            this.scope.axes.push(axis);
            body(this)
        })
    }

    fn range(&mut self, variable: usize) -> (Range, Axis) {
        let (ty, counter) = (self.pick(&VARIABLE_TYPES), Expr::from(Name::Local(variable)));
        let typed = |bound: Expr| bound.convert(Type::Usize, ty);
        let mut axis = Axis {
            position: counter.clone().convert(ty, Type::Usize),
            extent: self.parameter(Parameter::Size),
        };
        let mut range = Range::new(0, typed(axis.extent.clone()));
        match (self.roll(16), self.scope.axes.last().cloned()) {
            (0 | 1, _) => {
                range.inclusive = true;
                axis.extent = axis.extent + 1;
            }
            (2, _) => range.start = typed(self.parameter(Parameter::Offset)),
            (3, _) if ty.is_signed() => range = Range::new(1, range.end - 1),
            (3, _) => range = Range::new(1, range.end.with(Operator::SaturatingSub, 1)),
            (4 | 5, _) if ty.is_signed() => {
                range.start = (-2).into();
                axis = Axis { position: (counter + 2).cast(Type::Usize), extent: axis.extent + 2 };
            }
            (6, _) => {
                let count = self.pick(&[3, 4, 10]);
                range.end = if ty == Type::I32 { count.into() } else { ty.literal(count) };
                axis.extent = count.into();
            }
            (7, _) => {
                // Arithmetic in the variable's own type, which may be narrow enough to overflow.
                axis = Axis { position: (counter * 2).cast(Type::Usize), extent: axis.extent * 2 };
            }
            (8, _) => {
                let array = self.rng.usize(..self.arrays.len());
                range.end = typed(axis.extent.clone().with(Operator::Min, Expr::length_of(array)));
            }
            (9 | 10, Some(outer)) => {
                self.collapsible = self.collapsible.min(self.scope.axes.len());
                if self.one_in(2) {
                    range.start = typed(outer.position);
                } else {
                    range =
                        Range { inclusive: self.one_in(2), ..Range::new(0, typed(outer.position)) };
                    axis.extent = outer.extent;
                }
            }
            _ => {}
        }
        (range, axis)
    }

    /// `let`s that do not stop the next loop from being collapsed.
    fn prologue(&mut self) -> Vec<Stmt> {
        let (mut lets, level) = (Vec::new(), self.scope.axes.len() - 1);
        if self.one_in(4) {
            let position = self.scope.axes[level].position.clone();
            self.scope.axes[level].position = self.bind(position, &mut lets).into();
        }
        if self.one_in(6) {
            let (value, ty) = self.load();
            let name = self.bind(value, &mut lets);
            self.scope.values.push((name, ty));
        }
        lets
    }

    fn innermost_body(&mut self, plan: &Plan, body: &mut Vec<Stmt>) {
        while self.one_in(3) {
            self.extra_statement(body);
        }
        for &private in &plan.privates {
            let (name, ty) = (Name::Scalar(private), self.scalars[private].ty);
            body.push(Stmt::Assign(name.into(), None, self.number(ty, 1)));
            self.scope.values.push((name, ty));
        }
        for effect in self.effects() {
            body.push(match self.roll(8) {
                0 | 1 => Stmt::when(self.condition(1), effect),
                2 => {
                    Stmt::If(self.condition(1), vec![effect], Vec::from_iter(self.effects().pop()))
                }
                _ => effect,
            });
        }
        if self.one_in(4) {
            self.extra_statement(body);
            body.extend(self.effects().pop());
        }
    }

    /// A store to each target and a step of each reduction, in any order.
    fn effects(&mut self) -> Vec<Stmt> {
        let mut effects = Vec::new();
        for target in self.scope.targets.clone() {
            let index = self.target_index(&target);
            effects.push(self.store(target.array, index));
        }
        for scalar in self.scope.reductions.clone() {
            effects.push(self.reduction_step(scalar));
        }
        self.some_of(effects, 1)
    }

    fn extra_statement(&mut self, body: &mut Vec<Stmt>) {
        let (ty, outer_loops) = (self.pick(&NUMBERS), self.scope.axes.len() - 1);
        let name = match self.roll(6) {
            0 if outer_loops > 0 => {
                self.collapsible = self.collapsible.min(outer_loops);
                return body.push(Stmt::when(self.condition(1), Stmt::Break));
            }
            0..3 => return body.push(Stmt::when(self.condition(1), Stmt::Continue)),
            3 => {
                let value = self.number(ty, 1);
                self.bind(value, body)
            }
            _ => self.accumulation(ty, body),
        };
        self.scope.values.push((name, ty));
    }

    /// Adds a local variable to `body`, and a loop that folds values into it in order.
    fn accumulation(&mut self, ty: Type, body: &mut Vec<Stmt>) -> Name {
        let local = self.local();
        body.push(Stmt::Let { local, mutable: true, value: ty.literal(1) });
        let total = Expr::from(Name::Local(local));
        let add = if ty.is_float() { Operator::Add } else { Operator::WrappingAdd };
        let fold = |this: &mut Self| {
            let exit = this.one_in(3).then(|| Stmt::when(this.condition(0), Stmt::Break));
            let step = Stmt::Assign(total.clone(), None, total.with(add, this.number(ty, 1)));
            exit.into_iter().chain([step]).collect()
        };
        let inner =
            if self.one_in(4) { self.loop_bounded_by_data(fold) } else { self.counted_loop(fold) };
        body.push(Stmt::For(inner));
        Name::Local(local)
    }
}
