//! Closures, calls and names that would change their meaning if they were inlined carelessly.

use conform::conform;
use jacc::acc;

use crate::numbers;

#[derive(Clone, Copy, Debug)]
struct Generator(u64);

impl Generator {
    fn draw(&mut self) -> u64 {
        self.0 = self.0 * 5 % 1009;
        self.0
    }
}

#[conform]
fn the_map_of_an_array_runs_at_once() -> Vec<i64> {
    let (weights, mut out) = ([1, 2, 3], numbers::<i64>(8));
    #[acc::parallel]
    for i in 0..8 {
        for x in weights.map(|weight: i64| weight * out[i]) {
            out[i] += x;
        }
    }
    out
}

fn plus(k: usize) -> impl Fn(usize) -> usize {
    move |x| x + k
}

#[conform]
fn closures_keep_the_copies_that_they_took() -> Vec<u64> {
    let mut out = vec![0; 8];
    #[acc::parallel]
    for i in 0..8 {
        let (mut k, mut other, mut generator) = (i, 100, Generator(i as u64 + 1));
        for x in (0..3).map(plus(k)) {
            k += x;
        }
        for x in (0..3).map(move |j| j + k) {
            k += x;
        }
        let shifted = move |x: usize| x + k;
        std::mem::swap(&mut k, &mut other);
        for x in (0..3).map(move |_| generator.draw()) {
            out[i] += x;
        }
        out[i] += generator.draw() + (shifted(1) + k) as u64;
    }
    out
}

#[conform]
fn a_copy_goes_stale_through_a_pattern() -> Vec<usize> {
    let mut out = vec![0; 8];
    #[acc::parallel]
    for i in 0..8 {
        let mut pair = (i, 1);
        let shifted = move |x: usize| x + pair.0;
        let (ref mut first, step) = pair;
        *first += 100 * step;
        out[i] = shifted(1) + pair.0;
    }
    out
}

#[conform]
fn a_serial_block_draws_from_an_outer_generator() -> (Generator, Vec<u64>) {
    let (mut generator, mut out) = (Generator(3), vec![0; 9]);
    #[acc::serial]
    for x in out.iter_mut() {
        *x = generator.draw();
    }
    (generator, out)
}

#[derive(Copy)]
struct Counted(i64);

#[expect(clippy::non_canonical_clone_impl, reason = "that is the case")]
impl Clone for Counted {
    fn clone(&self) -> Self {
        Counted(self.0 + 1)
    }
}

#[conform]
fn cloned_calls_clone() -> i64 {
    let (values, mut sum) = ([Counted(1), Counted(2)], 0);
    #[acc::parallel]
    for value in values.iter().cloned() {
        sum += value.0;
    }
    sum
}

#[conform]
fn an_argument_is_coerced_to_a_slice() -> Vec<usize> {
    fn bytes(values: &[i64]) -> usize {
        size_of_val(values)
    }
    let (values, mut out) = (numbers::<i64>(5), vec![0; 9]);
    #[acc::parallel]
    for size in out.iter_mut() {
        *size = bytes(&values);
    }
    out
}

const N: usize = 4;

#[conform]
fn an_inner_constant_hides_an_outer_one() -> Vec<[usize; N]> {
    let (shifted, mut rows) = (|i: usize| i + N, vec![[1; N]; 9]);
    {
        const N: usize = 2;
        #[acc::parallel]
        for row in rows.iter_mut() {
            for x in row.iter_mut() {
                *x += shifted(N);
            }
        }
    }
    rows
}

#[derive(Clone, Copy)]
struct Weights {
    all: [i64; 4],
    used: usize,
}

impl Weights {
    fn iter(&self) -> impl Iterator<Item = &i64> {
        self.all[..self.used].iter()
    }
}

#[conform]
fn a_value_with_an_iter_of_its_own() -> Vec<i64> {
    let weights = Weights { all: [1, 2, 3, 4], used: 3 };
    let mut out = numbers::<i64>(8);
    #[acc::parallel]
    for i in 0..8 {
        for weight in weights.iter() {
            out[i] += weight;
        }
    }
    out
}

mod elsewhere {
    #[derive(Clone, Copy)]
    pub struct Shift {
        pub by: usize,
    }

    impl Shift {
        pub fn at(&self, i: usize) -> usize {
            7 * i + self.by
        }
    }

    impl super::namesakes::Rank<3> {
        pub fn at(&self, i: usize) -> usize {
            7 * i + self.0
        }
    }
}

#[acc::offload]
mod namesakes {
    use jacc::acc;

    pub struct Shift {
        pub by: usize,
    }

    impl Shift {
        pub fn at(&self, i: usize) -> usize {
            i + self.by
        }
    }

    #[acc::parallel]
    pub fn with_an_import(out: &mut [usize]) {
        use super::elsewhere::Shift;
        let shift = Shift { by: 1 };
        for i in 0..out.len() {
            out[i] += shift.at(i);
        }
    }

    #[derive(Clone, Copy)]
    pub struct Rank<const D: usize>(pub usize);

    impl Rank<2> {
        pub fn at(&self, i: usize) -> usize {
            i + self.0
        }

        #[acc::parallel]
        pub fn with_other_arguments(&self, other: Rank<3>, out: &mut [usize]) {
            for i in 0..out.len() {
                out[i] += 100 * other.at(i) + 10_000 * self.at(i);
            }
        }
    }
}

#[test]
fn a_method_is_not_taken_for_its_namesake() {
    let mut out = [0; 3];
    namesakes::with_an_import(&mut out);
    namesakes::Rank::<2>(1).with_other_arguments(namesakes::Rank(1), &mut out);
    assert_eq!(out, [10_101, 20_808, 31_515]);
    assert_eq!(namesakes::Shift { by: 1 }.at(2), 3);
}
