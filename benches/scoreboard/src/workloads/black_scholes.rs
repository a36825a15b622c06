//! The prices of European options, in `f32`: a logarithm, a root and three exponentials for each.

use std::f32::consts::TAU;

use jacc::acc::{self, Array};
use rayon::prelude::*;

use crate::answer::Tolerance;
use crate::buffer::Buffer;
use crate::contender::{self, repeat};
use crate::random;
use crate::row::Work;
use crate::section::Group;
use crate::workload::Workload;

const RATE: f32 = 0.02;
const VOLATILITY: f32 = 0.3;

/// The prices of calls and of puts, and then the spot prices, the strikes and the years.
type Book = [Array<f32>; 5];

pub const BLACK_SCHOLES: Workload = Workload {
    name: "black-scholes",
    group: Group::Kernels,
    sizes: [&[8192], &[400_009], &[8_000_009], &[1 << 25]],
    arrays: |sizes| {
        let ranges = [0.0..1.0, 0.0..1.0, 5.0..30.0, 1.0..100.0, 0.25..10.0];
        ranges.map(|range| random::values(sizes[0], range, |value| value as f32).into()).into()
    },
    results: &[0, 1],
    // Each library has its own `exp` and `ln`.
    tolerance: Tolerance::within(1e-5),
    relaxed_tolerance: Tolerance::within(1e-4),
    work: |problem| Work::of(problem.sizes[0], "Goption/s"),
    jacc: |problem| {
        contender::jacc(
            problem.to_arrays(),
            |book, steps| repeat(steps, || price_all(book)),
            results,
        )
    },
    rayon: |problem, steps| {
        let [calls, puts, spots, strikes, years] = problem.slices::<f32, 5>();
        repeat(steps, || {
            (&mut *calls, &mut *puts, &*spots, &*strikes, &*years).into_par_iter().for_each(
                |(call, put, &spot, &strike, &years)| (*call, *put) = price(spot, strike, years),
            );
        })
    },
    source: "black_scholes",
    entry: "black_scholes",
    fast_math: false,
};

pub const FAST: Workload = Workload {
    name: "black-scholes fast_math",
    jacc: |problem| {
        contender::jacc(
            problem.to_arrays(),
            |book, steps| repeat(steps, || price_all_fast(book)),
            results,
        )
    },
    fast_math: true,
    ..BLACK_SCHOLES
};

fn results([calls, puts, ..]: &Book) -> Vec<Buffer> {
    vec![Buffer::copy_of(calls), Buffer::copy_of(puts)]
}

#[acc::parallel]
fn price_all([calls, puts, spots, strikes, years]: &mut Book) {
    for i in 0..calls.len() {
        let (call, put) = price(spots[i], strikes[i], years[i]);
        calls[i] = call;
        puts[i] = put;
    }
}

#[acc::parallel(fast_math)]
fn price_all_fast([calls, puts, spots, strikes, years]: &mut Book) {
    for i in 0..calls.len() {
        let (call, put) = price(spots[i], strikes[i], years[i]);
        calls[i] = call;
        puts[i] = put;
    }
}

/// Of a call and of a put.
fn price(spot: f32, strike: f32, years: f32) -> (f32, f32) {
    let deviation = VOLATILITY * years.sqrt();
    let d1 = ((spot / strike).ln() + (RATE + 0.5 * VOLATILITY * VOLATILITY) * years) / deviation;
    let (n1, n2) = (normal_below(d1), normal_below(d1 - deviation));
    let discounted = strike * (-RATE * years).exp();
    (spot * n1 - discounted * n2, discounted * (1.0 - n2) - spot * (1.0 - n1))
}

/// The cumulative normal distribution, by formula 26.2.17 of Abramowitz and Stegun.
fn normal_below(x: f32) -> f32 {
    let t = 1.0 / (1.0 + 0.231_641_9 * x.abs());
    let series = t
        * (0.319_381_54
            + t * (-0.356_563_78 + t * (1.781_477_9 + t * (-1.821_255_9 + t * 1.330_274_5))));
    let tail = TAU.sqrt().recip() * (-0.5 * x * x).exp() * series;
    if x > 0.0 { 1.0 - tail } else { tail }
}
