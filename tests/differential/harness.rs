//! Compiled into each batch: fills the arrays, and compares a program with its plain self.
//!
//! It prints a line before each comparison and stops at the first that fails, so the last such
//! line names the culprit even if the process crashes.

use std::fmt::Debug;
use std::sync::Mutex;
use std::time::Duration;
use std::{iter, panic, process, thread};

/// Starts the line that gives the seed and the number of the input about to run.
pub const COMPARING: &str = "comparing ";
/// The line printed when both selves have panicked.
pub const BOTH_PANICKED: &str = "both panicked";
const TIME_LIMIT: Duration = Duration::from_secs(300);

static LAST_PANIC: Mutex<String> = Mutex::new(String::new());

/// An element with padding.
#[derive(Clone, Copy, Debug)]
pub struct Pair {
    pub tag: u8,
    pub weight: f64,
}

/// An element whose size is no power of two.
pub type Triple = [i16; 3];

pub fn pair(tag: u8, weight: f64) -> Pair {
    Pair { tag, weight }
}

pub fn triple(x: i16, y: i16, z: i16) -> Triple {
    [x, y, z]
}

pub trait Arbitrary {
    fn from_noise(noise: i64) -> Self;
}

macro_rules! arbitrary {
    ($($ty:ty),*: |$noise:ident| $value:expr) => {$(
        impl Arbitrary for $ty {
            fn from_noise($noise: i64) -> Self {
                $value
            }
        }
    )*};
}

arbitrary!(u8, i16, u32, i64: |noise| noise as Self);
arbitrary!(f32, f64: |noise| (noise % 1000) as Self / 7.0);
arbitrary!(Pair: |noise| pair(noise as u8, f64::from_noise(noise)));
arbitrary!(Triple: |noise| triple(noise as i16, (noise >> 3) as i16, (noise >> 7) as i16));

pub struct Input {
    pub parameters: &'static [i64],
    pub lens: &'static [usize],
}

impl Input {
    /// The elements of the array at `position`. They are of all magnitudes.
    pub fn array<T: Arbitrary>(&self, position: usize) -> Vec<T> {
        let states = noise(position + 31 * self.lens[position]).take(self.lens[position]);
        states.map(|state| T::from_noise(state >> (24 + (state >> 16 & 31)))).collect()
    }
}

fn noise(seed: usize) -> impl Iterator<Item = i64> {
    let next = |state: &i64| state.wrapping_mul(0x5851_F42D_4C95_7F2D).wrapping_add(0x9E37_79B9);
    iter::successors(Some(seed as i64), move |state| Some(next(state))).skip(1)
}

/// `0..len`, shuffled within blocks and then rotated by `turn`.
pub fn permutation(len: usize, block: usize, turn: usize, seed: usize) -> Vec<usize> {
    let mut order = Vec::from_iter(0..len);
    for (at, state) in (0..len).zip(noise(seed)) {
        order.swap(at, at - (state as usize >> 32) % (at % block + 1));
    }
    order.rotate_left(turn);
    order
}

/// Where the rows of a sparse matrix start. They are even, growing, ragged, or mostly empty.
pub fn row_starts(rows: usize, entries: usize, shape: usize) -> Vec<usize> {
    let weights = (0..rows).zip(noise(rows)).map(|(row, state)| {
        [1, row, state as usize >> 61, usize::from(row % 37 == 5 || row < 2)][shape]
    });
    let mut starts = vec![0];
    weights.for_each(|weight| starts.push(starts[starts.len() - 1] + weight));
    let total = starts[rows].max(1);
    starts.into_iter().map(|start| start * entries / total).collect()
}

/// Labelled values as text, which tells all floats apart except one NaN from another.
#[derive(Default, PartialEq)]
pub struct Results(Vec<(&'static str, String)>);

impl Results {
    pub fn record(&mut self, label: &'static str, value: &dyn Debug) {
        self.0.push((label, format!("{value:?}")));
    }

    fn first_difference(&self, plain: &Results) -> String {
        for ((label, own), (_, plain)) in self.0.iter().zip(&plain.0) {
            let mut pieces = own.split(", ").zip(plain.split(", ")).enumerate();
            if let Some((at, (own, plain))) = pieces.find(|(_, (own, plain))| own != plain) {
                return format!("`{label}` has {own} for {plain}, after {at} commas");
            }
        }
        "the number of results differs".to_owned()
    }
}

/// Silences panics, and ends the process if it hangs.
pub fn start() {
    panic::set_hook(Box::new(|panic| *LAST_PANIC.lock().unwrap() = panic.to_string()));
    thread::spawn(|| {
        thread::sleep(TIME_LIMIT);
        println!("it did not finish");
        process::abort();
    });
}

/// `run` runs the annotated program if its second argument is true, and else the plain one.
pub fn compare(seed: u64, inputs: &[Input], run: fn(&Input, bool, &mut Results)) {
    for (number, input) in inputs.iter().enumerate() {
        println!("{COMPARING}{seed} {number}");
        let [plain, annotated] = [false, true].map(|offload| {
            let results = panic::catch_unwind(|| {
                let mut results = Results::default();
                run(input, offload, &mut results);
                results
            });
            results.map_err(|_| LAST_PANIC.lock().unwrap().clone())
        });
        let complaint = match (plain, annotated) {
            (Ok(plain), Ok(annotated)) if plain == annotated => continue,
            (Ok(plain), Ok(annotated)) => annotated.first_difference(&plain),
            (Ok(_), Err(panic)) => format!("only the annotated program {panic}"),
            (Err(panic), Ok(_)) => format!("only the plain program {panic}"),
            // A fault in the runtime is no match for the program's own panic.
            (Err(_), Err(panic)) if panic.contains("jacc-rt/") || panic.contains("\njacc: ") => {
                format!("the runtime {panic}")
            }
            (Err(_), Err(_)) => {
                println!("{BOTH_PANICKED}");
                continue;
            }
        };
        println!("{complaint}");
        process::exit(1);
    }
}
