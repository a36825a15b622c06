//! The scalars of a time loop whose values are still on a device: results of reductions, and
//! arithmetic on those.
//!
//! The macro numbers the variables, and [settles](Late::settle) each before the host reads it.

mod arithmetic;

use std::cell::RefCell;
use std::sync::Arc;

pub use arithmetic::Arithmetic;
use arithmetic::{Formula, Width};
use jacc_kernels::formula::{self, MAX_INPUTS, MAX_STEPS, Real, Step};

use crate::analysis::shape::{Access, ArrayShape, Bounds, Effect, Expr, LoopShape, Role};
use crate::data::{Operand, Scalar, Slot, read};
use crate::launch::on_first_device;
use crate::recycled::List;
use crate::site::LoopSite;

/// Those of one run of a time loop.
#[derive(Default)]
pub struct Late {
    /// By variable, its value, unless it has that itself.
    pending: RefCell<Vec<Option<Formula>>>,
    /// They are used again, since dropping one would have the waiting loops run.
    slots: RefCell<Vec<(Arc<Slot>, Width)>>,
    /// By alignment, those of the empty scalars.
    empty: RefCell<Vec<(Arc<Slot>, usize)>>,
}

/// Where a launch may leave the result of its one reduction.
#[derive(Clone, Copy)]
pub struct Sink<'a> {
    late: &'a Late,
    variable: usize,
    width: Width,
    /// The variable's value, and what folds the result into that.
    start: Step,
    fold: Step,
}

impl Late {
    /// Whether the host lacks any value.
    #[inline]
    pub fn is_pending(&self) -> bool {
        self.pending.borrow().iter().any(Option::is_some)
    }

    /// That of a variable, which holds `value` unless it is pending.
    pub fn term<T>(&self, variable: usize, value: &T) -> Arithmetic {
        self.formula(variable).map_or_else(|| Arithmetic::known(value), |it| Arithmetic(Some(it)))
    }

    /// Takes note of an assignment. With no term, the variable has its value.
    pub fn assign(&self, variable: usize, term: Option<Arithmetic>) {
        let (mut pending, formula) = (
            self.pending.borrow_mut(),
            term.and_then(|it| it.0).filter(|it| !it.inputs.is_empty()),
        );
        if formula.is_some() && pending.len() <= variable {
            pending.resize(variable + 1, None);
        }
        if let Some(own) = pending.get_mut(variable) {
            *own = formula;
        }
    }

    /// Gives a variable its value, which may wait for a device.
    #[inline]
    #[track_caller]
    pub fn settle<T>(&self, variable: usize, value: &mut T) {
        let Some(formula) = self.pending.borrow_mut().get_mut(variable).and_then(Option::take)
        else {
            return;
        };
        let (width, address) = (formula.width_for::<T>(), std::ptr::from_mut(value));
        // SAFETY: that is the variable's type, and the formula's.
        unsafe {
            match width {
                Width::Single => *address.cast() = on_host::<f32>(&formula),
                Width::Double => *address.cast() = on_host::<f64>(&formula),
            }
        }
    }

    /// For a loop that reduces a settled variable, which holds `value`, by `fold`.
    pub fn sink<T>(&self, variable: usize, value: &T, fold: Step) -> Option<Sink<'_>> {
        let Formula { width, steps, .. } = Arithmetic::known(value).0?;
        Some(Sink { late: self, variable, width: width?, start: steps[0], fold })
    }

    /// What a loop is to read for a variable, which holds `_value` unless it is pending.
    #[inline]
    #[track_caller]
    pub fn scalar<T>(&self, variable: usize, _value: &T) -> Scalar<T> {
        let Some(formula) = self.formula(variable) else { return self.empty() };
        let width = formula.width_for::<T>();
        let slot = match &formula.steps[..] {
            [_] => formula.inputs[0].clone(),
            // SAFETY: that is the formula's type.
            _ if width == Width::Single => unsafe { on_device::<f32>(&formula, self.spare(width)) },
            // SAFETY: the same.
            _ => unsafe { on_device::<f64>(&formula, self.spare(width)) },
        };
        self.assign(variable, Some(Arithmetic::input(slot.clone(), width)));
        // SAFETY: the slot is for the formula's type, which is the variable's.
        unsafe { Scalar::new(slot) }
    }

    fn formula(&self, variable: usize) -> Option<Formula> {
        self.pending.borrow().get(variable)?.clone()
    }

    /// A slot that no variable needs.
    fn spare(&self, width: Width) -> Arc<Slot> {
        slot_for(&mut self.slots.borrow_mut(), width, |slot| Arc::strong_count(slot) == 1)
    }

    fn empty<T>(&self) -> Scalar<T> {
        Scalar::empty(slot_for(&mut self.empty.borrow_mut(), align_of::<T>(), |_| true))
    }
}

fn slot_for<K: PartialEq>(
    slots: &mut Vec<(Arc<Slot>, K)>,
    kind: K,
    is_free: fn(&Arc<Slot>) -> bool,
) -> Arc<Slot> {
    let free = slots.iter().position(|(slot, own)| *own == kind && is_free(slot));
    let position = free.unwrap_or_else(|| {
        slots.push((Arc::default(), kind));
        slots.len() - 1
    });
    slots[position].0.clone()
}

impl Sink<'_> {
    /// The size of the result.
    pub(crate) fn bytes(self) -> usize {
        if self.width == Width::Single { size_of::<f32>() } else { size_of::<f64>() }
    }

    /// Makes the variable pending. `launch` must see to it that the array gets the result.
    pub(crate) fn fill(self, launch: impl FnOnce(Operand)) {
        let Sink { late, variable, width, start, fold } = self;
        let slot = late.spare(width);
        // SAFETY: the slot is for that type, and nothing else has it.
        unsafe {
            match width {
                Width::Single => launch(Scalar::<f32>::new(slot.clone()).written()),
                Width::Double => launch(Scalar::<f64>::new(slot.clone()).written()),
            }
        }
        let start = Arithmetic(Some(Formula {
            width: Some(width),
            steps: List::from_iter([start]),
            inputs: List::default(),
        }));
        late.assign(variable, Some(start.binary(fold, Arithmetic::input(slot, width))));
    }
}

impl Formula {
    /// Its width, which must be that of `T`.
    fn width_for<T>(&self) -> Width {
        self.width
            .filter(|&width| Some(width) == Width::of::<T>())
            .expect("arithmetic on one kind of float gives that")
    }

    /// Its inputs, with repeats to fill their number up.
    ///
    /// # Safety
    ///
    /// `T` must be its type.
    unsafe fn scalars<T>(&self) -> [Scalar<T>; MAX_INPUTS] {
        // SAFETY: each input has the formula's type.
        std::array::from_fn(|input| unsafe {
            Scalar::new(self.inputs[input % self.inputs.len()].clone())
        })
    }
}

/// # Safety
///
/// `T` must be the formula's type.
#[track_caller]
unsafe fn on_host<T: Real>(formula: &Formula) -> T {
    // SAFETY: the caller makes the same promise.
    formula::evaluate(&formula.steps, unsafe { formula.scalars::<T>() }.map(|it| it[0]))
}

/// Launches a kernel that leaves the formula's value in `slot`, which it gives back.
///
/// # Safety
///
/// `T` must be the type of both, and nothing else may have the slot.
#[inline]
#[track_caller]
unsafe fn on_device<T: Real>(formula: &Formula, slot: Arc<Slot>) -> Arc<Slot> {
    static SITE: LoopSite = LoopSite::new("arithmetic on the results of reductions", &SHAPE);
    let mut steps = [Step::Nothing; MAX_STEPS];
    steps[..formula.steps.len()].copy_from_slice(&formula.steps);
    // SAFETY: the caller vouches for the types and the slot, and the shape is the kernel's.
    unsafe {
        let (inputs, output) = (formula.scalars::<T>(), Scalar::<T>::new(slot.clone()));
        let [a, b, c, d] = inputs.each_ref().map(|it| read(it).0);
        on_first_device(&SITE, &[a, b, c, d, output.written()], &formula::kernel::<T>(steps));
    }
    slot
}

const fn cell(view: usize, effect: Effect) -> Access {
    Access { view, effect, index: &[Expr::Variable(0)], ..Access::READ }
}

const SCALAR: ArrayShape = ArrayShape { name: "a scalar", role: Role::Divided };

/// What [`formula::kernel`] does.
const SHAPE: LoopShape = LoopShape {
    levels: &[Bounds { start: Expr::Literal(0), end: Expr::Leaf(0), inclusive: false }],
    arrays: &[SCALAR; MAX_INPUTS + 1],
    views: &[0, 1, 2, 3, 4],
    accesses: &[
        cell(0, Effect::Read),
        cell(1, Effect::Read),
        cell(2, Effect::Read),
        cell(3, Effect::Read),
        cell(4, Effect::Overwrite),
    ],
    ..LoopShape::EMPTY
};
