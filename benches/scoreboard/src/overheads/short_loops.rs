//! Loops of 100 iterations on the CPU, against the same with no attribute.

use std::hint::black_box;

use jacc::acc::{self, Array};

use crate::answer::Tolerance;
use crate::buffer::Buffer;
use crate::contender::{self, Contender, last_of, repeat};
use crate::section::Message;
use crate::timing::{BASELINE, Pace, Rival, race};
use crate::workload::Class;
use crate::{Result, random};

const LEN: usize = 100;

type Vectors = [Vec<f64>; 2];

pub struct ShortLoop {
    pub name: &'static str,
    jacc: fn(Vectors) -> Box<dyn Contender>,
    plain: fn(Vectors) -> Box<dyn Contender>,
}

pub const LOOPS: [ShortLoop; 3] = [
    ShortLoop {
        name: "100 iterations, slices",
        jacc: |xy| on_vectors(xy, |[x, y], steps| repeat(steps, || add(black_box(x), y))),
        plain: plain_additions,
    },
    ShortLoop {
        name: "100 iterations, Array",
        jacc: |xy| {
            let advance =
                |[x, y]: &mut [Array<f64>; 2], steps| repeat(steps, || add_arrays(black_box(x), y));
            contender::jacc(xy.map(Array::from), advance, |[_, y]| vec![Buffer::copy_of(y)])
        },
        plain: plain_additions,
    },
    ShortLoop {
        name: "100 iterations, sum",
        jacc: |xy| on_vectors(xy, |[x, _], steps| last_of(steps, || sum(black_box(x)))),
        plain: |xy| on_vectors(xy, |[x, _], steps| last_of(steps, || black_box(&*x).iter().sum())),
    },
];

pub fn measure(is_chosen: impl Fn(&str, Class) -> bool, pace: Pace) -> Result {
    Message::start([(BASELINE.into(), "the loop with no attribute".into())]);
    for ShortLoop { name, jacc, plain } in
        LOOPS.iter().filter(|short| is_chosen(short.name, Class::Small))
    {
        let vectors = [LEN; 2].map(random::vector);
        let plain = Rival::baseline(plain(vectors.clone()), Tolerance::for_sum(1e-13));
        let times = race(&mut *jacc(vectors), &mut [plain], pace);
        Message::result(name, Class::Small, &[LEN], None, times);
    }
    Ok(())
}

fn on_vectors(vectors: Vectors, advance: fn(&mut Vectors, usize) -> f64) -> Box<dyn Contender> {
    contender::jacc(vectors, advance, |[_, y]| vec![Buffer::copy_of(y)])
}

fn plain_additions(vectors: Vectors) -> Box<dyn Contender> {
    on_vectors(vectors, |[x, y], steps| {
        repeat(steps, || y.iter_mut().zip(black_box(&*x)).for_each(|(y, x)| *y += x))
    })
}

#[acc::parallel]
fn add(x: &[f64], y: &mut [f64]) {
    for i in 0..x.len() {
        y[i] += x[i];
    }
}

#[acc::parallel]
fn add_arrays(x: &Array<f64>, y: &mut Array<f64>) {
    for i in 0..x.len() {
        y[i] += x[i];
    }
}

#[acc::parallel]
fn sum(x: &[f64]) -> f64 {
    let mut sum = 0.0;
    for i in 0..x.len() {
        sum += x[i];
    }
    sum
}
