//! The part of each compiled program that is not generated.

use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};

type Maze<F> = fn(&[F], &mut [F], &mut [F], usize, F) -> u32;

/// Numbers from −1 to 1 with no pattern.
pub fn numbers<F: From<f32>>(len: usize, seed: u32) -> Vec<F> {
    let next = |it: &u32| Some(it.wrapping_mul(747_796_405).wrapping_add(2_891_336_453));
    let states = std::iter::successors(Some(seed), next).skip(2);
    states.map(|it| F::from((it >> 8) as f32 / 8_388_608.0 - 1.0)).take(len).collect()
}

/// Both must give the same bits, but for which NaN, or else both panic.
pub fn compare<F: From<f32> + Debug>(seed: u64, annotated: Maze<F>, plain: Maze<F>) {
    for (n, p) in [(1, 3), (7, 2), (16, 0), (33, 1), (64, 4), (203, 5), (1000, 6)] {
        let outcome = |maze: Maze<F>| {
            let [x, mut y, mut z] = [(2 * n + 9, 1), (n, 2), (n, 3)].map(|it| numbers(it.0, it.1));
            let q = F::from(if p % 3 == 0 { -0.3 } else { 0.6 });
            let total = catch_unwind(AssertUnwindSafe(|| maze(&x, &mut y, &mut z, p, q))).ok();
            total.map(|total| format!("{total} {y:?} {z:?}"))
        };
        assert!(outcome(annotated) == outcome(plain), "seed {seed} differs for n = {n}, p = {p}");
    }
}

/// How many of the program's kernels have a lockstep form.
pub fn forms() -> usize {
    let kernels = jacc::__private::JACC_DEVICE_CODE.iter().flatten().copied().flatten();
    kernels.filter(|kernel| kernel.lockstep.is_some()).count()
}
