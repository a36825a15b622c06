//! A reduction in an inner loop, into variables of the iteration around it.
//!
//! The loop's body is a closure from an index and the variables to their new values. The variables
//! have no trait bounds, so that generic functions compile. Unless all are primitives, the loop
//! runs in order.

mod indices;
mod operators;

use indices::Indices;
pub use indices::{closed, half_open};
use operators::Operators;
pub use operators::{add, multiply, subtract};

use crate::team::{Role, Share};
use crate::{LoopVariable, Views, marker};

/// A shorter loop would not pay for combining its accumulators.
const LEAST_ROUNDS: u64 = 2;

/// Runs the loop, and returns the variables. `None` means that the iteration must end here.
///
/// `Ops` and `V` are lists of the form `(a, (b, ()))`. `TEAM` is set for at most one loop of a
/// kernel, before which the iteration writes no array. The bounds of `body` keep it from changing
/// anything that it is not handed. On the CPU, neighbouring iterations reduce into so many
/// `ACCUMULATORS`, a power of two.
#[inline(always)]
#[must_use]
pub fn reduce<
    const TEAM: bool,
    const ACCUMULATORS: usize,
    Ops: Operators<V>,
    K: LoopVariable,
    V,
>(
    views: Views<'_>,
    Indices { first, count }: Indices<K>,
    mut variables: V,
    body: impl Fn(K, V) -> V + Sync,
) -> Option<V> {
    let mut done = 0;
    match (views.role, Ops::seeds(&variables)) {
        (Role::Share { lane, lanes, share }, seeds) if TEAM => {
            let (mut values, mut step) = (seeds?, lane);
            marker::share(size_of::<Share<V>>(), combine_shares::<Ops, V> as *const ());
            while step < count {
                values = body(first.advanced(step as usize), values);
                step = step.wrapping_add(lanes);
            }
            // SAFETY: the skeleton passes room of the size that the marker gave.
            unsafe { share.cast::<Share<V>>().write(Share { values, complete: 1 }) };
            return None;
        }
        (Role::Finish { share }, Some(_)) if TEAM => {
            // SAFETY: the lanes' shares, or zeros, were combined there, and all are primitives.
            let Share { values, complete } = unsafe { share.cast::<Share<V>>().read() };
            Ops::combine(&mut variables, &values);
            return (complete != 0).then_some(variables);
        }
        (Role::Cpu, Some(seeds)) if count >= LEAST_ROUNDS * ACCUMULATORS as u64 => {
            done = count - count % ACCUMULATORS as u64;
            // SAFETY: there are seeds only for primitives.
            let total =
                unsafe { interleaved::<ACCUMULATORS, Ops, K, V>(first, done, &seeds, &body) };
            Ops::combine(&mut variables, &total);
        }
        _ => {}
    }
    let mut index = first.advanced(done as usize);
    for _ in done..count {
        variables = body(index, variables);
        index = index.advanced(1);
    }
    Some(variables)
}

/// Reduces `count` iterations, a multiple of `ACCUMULATORS`, in a form that LLVM vectorises.
///
/// # Safety
///
/// `V` must consist of primitives.
#[inline(always)]
unsafe fn interleaved<const ACCUMULATORS: usize, Ops: Operators<V>, K: LoopVariable, V>(
    first: K,
    count: u64,
    seeds: &V,
    body: &impl Fn(K, V) -> V,
) -> V {
    // SAFETY: primitives can be copied.
    let copy = |values: &V| unsafe { core::ptr::read(values) };
    const { assert!(ACCUMULATORS.is_power_of_two() && ACCUMULATORS <= 64) };
    let mut accumulators: [V; ACCUMULATORS] = core::array::from_fn(|_| copy(seeds));
    let mut done = 0;
    while done < count {
        // The last comes first, so that its bounds checks settle those of the others.
        for (offset, values) in accumulators.iter_mut().enumerate().rev() {
            // SAFETY: it is one of the loop's indices, and there are few accumulators.
            let index = unsafe { first.advanced(done as usize).just_after(offset as u8) };
            *values = body(index, copy(values));
        }
        done += ACCUMULATORS as u64;
    }
    let mut rest = &mut accumulators[..];
    while rest.len() > 1 {
        let (low, high) = rest.split_at_mut(rest.len() / 2);
        low.iter_mut().zip(high).for_each(|(values, other)| Ops::combine(values, other));
        rest = low;
    }
    copy(&rest[0])
}

#[inline]
unsafe extern "C" fn combine_shares<Ops: Operators<V>, V>(
    own: *mut Share<V>,
    other: *const Share<V>,
) {
    // SAFETY: the skeleton passes two shares, which consist of primitives.
    unsafe {
        let (Share { mut values, complete }, Share { values: more, complete: also }) =
            (own.read(), other.read());
        Ops::combine(&mut values, &more);
        own.write(Share { values, complete: complete & also });
    }
}
