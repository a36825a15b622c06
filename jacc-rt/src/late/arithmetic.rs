//! An expression over floats, of which some are still on a device.

use std::sync::Arc;

use jacc_kernels::formula::{MAX_INPUTS, MAX_STEPS, Step};

use crate::data::Slot;
use crate::recycled::List;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Width {
    Single,
    Double,
}

#[derive(Clone)]
pub struct Formula {
    /// `None` if it only has literals with no suffix.
    pub width: Option<Width>,
    pub steps: List<Step>,
    pub inputs: List<Arc<Slot>>,
}

/// What the macro makes of an expression. It is opaque if it has other types than one kind of float,
/// or is too long.
pub struct Arithmetic(pub(super) Option<Formula>);

impl Width {
    pub fn of<T: ?Sized>() -> Option<Self> {
        let is = |other| typeid::of::<T>() == other;
        let single = is(typeid::of::<f32>()).then_some(Width::Single);
        single.or(is(typeid::of::<f64>()).then_some(Width::Double))
    }
}

impl Arithmetic {
    /// A value that the host has.
    pub fn known<T: ?Sized>(value: &T) -> Self {
        let address = std::ptr::from_ref(value);
        let formula = |width| {
            // SAFETY: that is its type.
            let step = unsafe {
                match width {
                    Width::Single => Step::Constant(0.0, *address.cast()),
                    Width::Double => Step::Constant(*address.cast(), 0.0),
                }
            };
            Formula { width: Some(width), steps: List::from_iter([step]), inputs: List::default() }
        };
        Arithmetic(Width::of::<T>().map(formula))
    }

    /// One whose type follows from the rest.
    pub fn literal(wide: f64, narrow: f32) -> Self {
        Arithmetic(Some(Formula {
            width: None,
            steps: List::from_iter([Step::Constant(wide, narrow)]),
            inputs: List::default(),
        }))
    }

    pub(super) fn input(slot: Arc<Slot>, width: Width) -> Self {
        Arithmetic(Some(Formula {
            width: Some(width),
            steps: List::from_iter([Step::Input(0)]),
            inputs: List::from_iter([slot]),
        }))
    }

    /// Whether the host must work it out.
    pub fn is_opaque(&self) -> bool {
        self.0.is_none()
    }

    /// Applies an operation with one operand.
    pub fn unary(self, step: Step) -> Self {
        Arithmetic(self.0.and_then(|formula| formula.then(step)))
    }

    /// Applies one with two.
    pub fn binary(self, step: Step, right: Arithmetic) -> Self {
        let joined = |(mut left, right): (Formula, Formula)| {
            left.width.zip(right.width).is_none_or(|(a, b)| a == b).then_some(())?;
            left.width = left.width.or(right.width);
            let moved = |&step: &Step| match step {
                Step::Input(input) => Step::Input(left.inputs.len() + input),
                step => step,
            };
            left.steps.extend(right.steps.iter().map(moved));
            left.inputs.extend(right.inputs);
            left.then(step)
        };
        Arithmetic(self.0.zip(right.0).and_then(joined))
    }
}

impl Formula {
    fn then(mut self, step: Step) -> Option<Self> {
        self.steps.push(step);
        (self.steps.len() <= MAX_STEPS && self.inputs.len() <= MAX_INPUTS).then_some(self)
    }
}
