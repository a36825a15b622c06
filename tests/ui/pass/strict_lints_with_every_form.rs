//! The plain code raises none of these lints, so the annotated code must not.
#![forbid(unsafe_code)]
#![deny(
    warnings,
    missing_docs,
    unused,
    unused_qualifications,
    unused_results,
    trivial_casts,
    trivial_numeric_casts,
    unreachable_pub,
    let_underscore_drop,
    rust_2018_idioms,
    clippy::all,
    clippy::pedantic,
    clippy::nursery
)]

use jacc::acc;

#[derive(Clone, Copy)]
struct Counter(u32);

impl Counter {
    const fn step(&mut self) {
        self.0 += 1;
    }

    const fn doubled(self) -> u32 {
        2 * self.0
    }
}

fn total(values: &[u32]) -> u32 {
    values.iter().sum()
}

const fn either(left: u32, right: u32) -> u32 {
    left | right
}

#[acc::parallel]
fn iterators(out: &mut [u32], input: &[u32]) {
    for (out, input) in out.iter_mut().zip(input) {
        *out += input;
    }
    for (position, row) in out.chunks_mut(3).enumerate().skip(1) {
        for cell in row {
            *cell += u32::from(position > 1);
        }
    }
    for (out, window) in out[1..].iter_mut().zip(input.windows(2)).rev() {
        *out += window[0] + window[1];
    }
    for (out, &input) in out.iter_mut().zip(input).filter(|(_, input)| **input > 1) {
        *out += input;
    }
    for out in out {
        *out /= 2;
    }
}

#[acc::parallel]
fn sum_of_squares(input: &[u32]) -> u32 {
    input.iter().map(|value| value * value).sum()
}

#[acc::parallel]
fn chains(out: &mut [u32], input: &[u32]) -> (Vec<u32>, usize, u32) {
    out.iter_mut().zip(input).for_each(|(out, input)| *out ^= input);
    let doubled = input.iter().map(|value| 2 * value).collect();
    let odd = input.iter().filter(|value| *value % 2 == 1).count();
    (doubled, odd, input.iter().product::<u32>().min(9))
}

#[acc::parallel]
fn slices(out: &mut [u32], input: &[u32], grid: &mut [[u32; 2]], width: usize) {
    let at = |row: usize, column: usize| row * width + column;
    for row in 0..out.len() / width {
        let own = &mut out[row * width..(row + 1) * width];
        own[0] = total(&input[row..=row + 1]) + total(input) + input[at(row, 1)];
    }
    for row in 0..grid.len() {
        grid[row][row % 2] = input[row];
    }
}

#[acc::parallel]
fn methods(counters: &mut [Counter], out: &mut [u32], start: Counter) {
    for counter in counters.iter_mut() {
        counter.step();
    }
    for (out, counter) in out.iter_mut().zip(counters.iter()) {
        *out = counter.0 + counter.doubled() + start.doubled();
    }
}

#[acc::offload]
fn accumulations(bins: &mut [u32; 4], out: &mut [u32], input: &[u32]) -> (u32, u32) {
    let (mut mask, mut so_far) = (0, 0);
    #[acc::parallel(reduction(either: mask))]
    for &value in input {
        bins[value as usize % 4] += 1;
        mask = either(mask, value);
    }
    #[acc::parallel]
    for &value in input {
        #[acc::atomic]
        bins[value as usize % 2] += value;
    }
    #[acc::parallel(scan(+: so_far))]
    for (out, value) in out.iter_mut().zip(input) {
        so_far += value;
        *out = so_far;
    }
    (mask, so_far)
}

#[acc::data(copy(out))]
fn directives(out: &mut [u32], scale: u32) -> u32 {
    let (mut scratch, mut last) = ([0; 2], 0);
    #[acc::parallel(private(scratch, last), firstprivate(scale), if(scale > 1))]
    for out in out.iter_mut() {
        scratch[0] = *out;
        scratch[1] = scale;
        last = scratch[0] * scratch[1];
        *out = last;
    }
    #[acc::serial]
    {
        out[0] = out[1] + out[2];
        last += out[0];
    }
    #[acc::kernels]
    for position in 1..out.len() {
        out[position] += out[position - 1];
    }
    last
}

fn main() {
    let (mut out, input) = ([0; 4], [1, 2, 3, 4]);
    iterators(&mut out, &input);
    assert_eq!(sum_of_squares(&input), 30);
    assert_eq!(chains(&mut out, &input), (vec![2, 4, 6, 8], 2, 9));
    slices(&mut out, &input, &mut [[0; 2]; 3], 2);
    methods(&mut [Counter(0); 4], &mut out, Counter(1));
    assert_eq!(accumulations(&mut [0; 4], &mut out, &input), (7, 10));
    assert_eq!(directives(&mut out, 2), 38);
}
