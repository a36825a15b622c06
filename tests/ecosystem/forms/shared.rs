//! Loops whose iterations share something, each beside the same loop with no attribute.

use jacc::acc::{self, Array};

use super::{Form, values};
use crate::race::{Answer, Contender};

struct Run {
    keys: Array<u32>,
    out: Array<u64>,
    run: fn(&Array<u32>, &mut Array<u64>),
}

impl Contender for Run {
    fn step(&mut self) {
        (self.run)(&self.keys, &mut self.out);
    }

    fn answer(&self) -> Answer {
        Answer { elements: self.out.to_vec(), sum: 0.0 }
    }
}

macro_rules! beside_plain {
    ($($name:literal, $len:expr, $attribute:meta, |$keys:ident, $out:ident| $body:block)*) => {
        &[$([
            beside_plain!(@form "no attribute", $len, |keys, out| {
                let ($keys, $out) = (&keys[..], &mut out[..]);
                $body
            }),
            beside_plain!(@form $name, $len, {
                #[$attribute]
                fn run($keys: &Array<u32>, $out: &mut Array<u64>) $body
                run
            }),
        ]),*]
    };
    (@form $name:literal, $len:expr, $run:expr) => {
        Form {
            name: $name,
            with_rows: |rows| {
                let keys: Array<u32> = values(rows).into_iter().map(|value| (value * 1e9) as u32).collect();
                Box::new(Run { out: vec![0; $len(keys.len())].into(), keys, run: $run })
            },
        }
    };
}

pub const SHARED: &[[Form; 2]] = beside_plain! {
    "histogram, 256 bins", |_| 256, acc::parallel, |keys, out| {
        for &key in keys {
            out[key as usize % 256] += 1;
        }
    }
    "histogram, a bin an item", |len| len, acc::parallel, |keys, out| {
        for &key in keys {
            out[(key as usize * keys.len()) >> 30] += 1;
        }
    }
    "scan", |len| len, acc::parallel(scan(+: sum)), |keys, out| {
        let mut sum = 0;
        for (out, &key) in out.iter_mut().zip(keys) {
            sum += u64::from(key);
            *out = sum;
        }
    }
};
