//! The loop that fills copies and merges them.

use jacc_kernels::Element;
use jacc_kernels::reduction::{AnyOperator, Merge, merge_kernel};

use crate::analysis::shape::{
    Access, ArrayShape, Bounds, Condition, Effect, Expr, IntegerType, Leaf, LoopShape, Operator,
    Role,
};
use crate::data::Operand;
use crate::erased::AnyKernel;
use crate::site::LoopSite;

/// Hands the kernel of a pass to a function that launches it.
type WithKernel = fn(Merge<()>, &mut dyn FnMut(&dyn AnyKernel));

/// What is particular to the type and the operator of one array's copies.
#[derive(Clone, Copy)]
pub struct Merger {
    pub(super) cell_size: usize,
    /// Whether several threads can use one copy.
    pub(super) atomic: bool,
    /// Whether a copy starts from the operator's identity, and not from the array.
    pub(super) has_identity: bool,
    with_kernel: WithKernel,
    /// Exchanges `*cell` for `*carry`, and then folds it into that.
    pub(super) carry_past: unsafe fn(cell: *mut u8, carry: *mut u8),
}

impl Merger {
    pub fn new<Op: AnyOperator, T: Element>(atomic: bool) -> Self {
        Merger {
            cell_size: size_of::<T>(),
            atomic,
            has_identity: Op::applies_to::<T>() && !Op::IDEMPOTENT,
            with_kernel: |Merge { target, source, offset, sources, keeps, identity }, run| {
                // SAFETY: only a primitive has an identity, and zero bytes are one.
                let identity = identity.map(|()| Op::seed_any(unsafe { std::mem::zeroed() }));
                run(&merge_kernel::<Op, T>(Merge {
                    target,
                    source,
                    offset,
                    sources,
                    keeps,
                    identity,
                }));
            },
            // SAFETY: the caller vouches for a `T` at each.
            carry_past: |cell, carry| unsafe {
                let (cell, carry) = (cell.cast::<T>(), carry.cast::<T>());
                *carry = Op::apply_any(*carry, cell.replace(*carry));
            },
        }
    }
}

/// One pass over copies, to be launched.
#[derive(Clone)]
pub struct Pass<'a> {
    pub(super) merger: Merger,
    /// How many groups, copies in each, and cells in each.
    pub(super) counts: [usize; 3],
    pub(super) merge: Merge<()>,
    pub operands: [Operand<'a>; 2],
}

impl Pass<'_> {
    /// Calls `launch` with the loop, its leaves and its kernel.
    pub fn launch(&self, mut launch: impl FnMut(&'static LoopSite, &[Leaf], &dyn AnyKernel)) {
        static SITE: LoopSite = LoopSite::new("the copies of an array", &MERGE);
        let Merge { target, source, offset, sources, keeps, .. } = self.merge;
        let leaves =
            [&self.counts[..], &target, &source, &[offset, sources, keeps.into()]].concat();
        let leaves: Vec<_> =
            leaves.into_iter().map(|leaf| Some((leaf as i128, IntegerType::INDEX))).collect();
        (self.merger.with_kernel)(self.merge, &mut |kernel| launch(&SITE, &leaves, kernel));
    }
}

/// `first + Σ leaf · variable`.
macro_rules! affine {
    ($first:expr) => { $first };
    ($first:expr, $leaf:literal * $depth:literal $($rest:tt)*) => {
        Expr::Binary(
            Operator::Add,
            &affine!($first $($rest)*),
            &Expr::Binary(Operator::Mul, &Expr::Leaf($leaf), &Expr::Variable($depth)),
        )
    };
}

const fn up_to(leaf: usize) -> Bounds {
    Bounds { start: Expr::Literal(0), end: Expr::Leaf(leaf), inclusive: false }
}

const TARGET: &[Expr] = &[affine!(Expr::Variable(2), 3 * 0, 4 * 1)];

/// What [`merge_kernel`] does, with the leaves of [`Pass::launch`].
const MERGE: LoopShape = LoopShape {
    levels: &[up_to(0), up_to(1), up_to(2)],
    arrays: &[
        ArrayShape { name: "target", role: Role::Divided },
        ArrayShape { name: "sources", role: Role::Divided },
    ],
    views: &[0, 1],
    accesses: &[
        Access { effect: Effect::Overwrite, index: TARGET, ..Access::READ },
        Access {
            index: TARGET,
            guard: Condition::Equal(Expr::Leaf(10), Expr::Literal(1)),
            ..Access::READ
        },
        Access {
            view: 1,
            index: &[affine!(
                Expr::Binary(Operator::Add, &Expr::Leaf(8), &Expr::Variable(2)),
                5 * 0,
                6 * 1,
                7 * 3
            )],
            guard: Condition::ForEach(3, up_to(9)),
            ..Access::READ
        },
    ],
    ..LoopShape::EMPTY
};
