//! A program of loops that are each to have a lockstep form, but for `row_by_row` and `transpose`.

use std::panic::catch_unwind;

use harness::numbers;
use jacc::acc;

/// A module with the annotated function as `annotated`, and without its attribute as `plain`.
macro_rules! both {
    ($(fn $name:ident $parameters:tt $(-> $result:ty)? $body:block)*) => {$(
        mod $name {
            use super::*;
            #[acc::parallel]
            pub fn annotated $parameters $(-> $result)? $body
            pub fn plain $parameters $(-> $result)? $body
        }
    )*};
}

both! {
    fn product(a: &[f32], b: &[f32], c: &mut [f32], n: usize) {
        for i in 0..n {
            for j in 0..n {
                for k in 0..n {
                    c[i * n + j] += a[i * n + k] * b[k * n + j];
                }
            }
        }
    }

    // LLVM vectorises its innermost loop, which is better.
    fn row_by_row(a: &[f32], b: &[f32], c: &mut [f32], n: usize) {
        for i in 0..n {
            for k in 0..n {
                for j in 0..n {
                    c[i * n + j] += a[i * n + k] * b[k * n + j];
                }
            }
        }
    }

    fn pairs(p: &mut [(f64, f64)]) {
        for i in 0..p.len() {
            for j in 0..p.len() {
                p[i].1 += 1.0 / (1.0 + (p[i].0 - p[j].0).abs()).sqrt();
            }
        }
    }

    // Only a single iteration may read what it writes in this way.
    fn own_sum(x: &mut [f64], passes: usize) {
        for i in 0..x.len() {
            for _ in 0..passes {
                x[i] += x[0].sqrt();
            }
        }
    }

    fn neighbours(a: &[f32], b: &[f32], c: &mut [f32], n: usize) {
        for i in 0..n {
            for j in 0..n {
                let upwind = if b[i * n + j] > 0.0 { i.saturating_sub(1) } else { (i + 1) % n };
                c[i * n + j] = a[i * n + (j + n - 1) % n] - a[upwind * n + j] * b[i * n + j];
            }
        }
    }

    fn by_columns(a: &[f32], b: &[f32], c: &mut [f32], n: usize) {
        for i in 0..n {
            for j in 0..n {
                c[j * n + i] = a[j * n + (i + 1).min(n - 1)] + b[j * n + i];
            }
        }
    }

    fn transpose(a: &[f32], b: &[f32], c: &mut [f32], n: usize) {
        for i in 0..n {
            for j in 0..n {
                c[j * n + i] += a[i * n + j] - b[j];
            }
        }
    }

    // With masks, its strided elements would gain nothing.
    fn unless_solid(cells: &mut [[f64; 3]], solid: &[bool]) {
        for i in 0..cells.len() {
            if !solid[i] {
                let [a, b, c] = cells[i];
                let (p, q) = (a * b + c * c - a, a * c - b * b + c);
                let (r, s) = (p * p - q * a + b * q, p * q + q * q * c - p * a);
                let (t, u) = (r * r - s * p + q * s, r * s + s * s * a - r * b);
                cells[i] = [t * u + p * r - q * s, t * t - u * a + r, u * u * b - t * c + s];
            }
        }
    }

    fn spelling(x: &[f64], y: &mut [f64]) {
        for i in 0..x.len() {
            y[i] = x[i].ln().exp().sqrt() * letter(i);
        }
    }

    fn waves(x: &[f64], y: &mut [f64], z: &mut [f64]) {
        for i in 0..x.len() {
            y[i] = x[i].sin();
            z[i] = (3.0 * x[i]).cos();
        }
    }

    fn largest(x: &[f64]) -> (f64, f64) {
        let (mut most, mut sum) = (0.0f64, 0.0);
        for i in 0..x.len() {
            most = most.max(x[i].exp());
            sum += x[i].exp();
        }
        (most, sum)
    }

    fn logarithms(x: &[f64], y: &mut [f64]) {
        for i in 0..x.len() {
            assert!(x[i] > 0.0, "{} has no logarithm", x[i]);
            y[i] = x[i].ln();
        }
    }
}

/// The table is text in the assembly.
fn letter(position: usize) -> f64 {
    static TEXT: [u8; 16] = *b"a #.Lb\"\\\n{} ;.L0";
    TEXT[position % 16].into()
}

fn are_close(a: &[f64], b: &[f64]) -> bool {
    a.iter().zip(b).all(|(a, b)| a.to_bits().abs_diff(b.to_bits()) <= 3)
}

fn main() {
    for n in [1, 7, 32, 75, 300] {
        let [a, b] = [1, 2].map(|seed| numbers::<f32>(n * n, seed));
        let versions =
            [product::plain, product::annotated, row_by_row::plain, row_by_row::annotated];
        let result = |run: fn(&[f32], &[f32], &mut [f32], usize)| {
            let mut c = a.clone();
            run(&a, &b, &mut c, n);
            c
        };
        let products = versions.map(result);
        assert!(products.iter().all(|it| *it == products[0]));

        for versions in [
            [neighbours::plain, neighbours::annotated],
            [by_columns::plain, by_columns::annotated],
            [transpose::plain, transpose::annotated],
        ] {
            let [plain, annotated] = versions.map(result);
            assert_eq!(plain, annotated);
        }

        let solid = Vec::from_iter((0..n).map(|i| i % 19 == 7 || (40..60).contains(&i)));
        let [plain, annotated] = [unless_solid::plain, unless_solid::annotated].map(|run| {
            let mut cells = numbers::<f64>(3 * n, 6);
            run(cells.as_chunks_mut().0, &solid);
            cells
        });
        assert_eq!(plain, annotated);

        let mut bodies =
            [(); 2].map(|()| Vec::from_iter(numbers(n, 3).into_iter().map(|x| (x, 0.5))));
        pairs::annotated(&mut bodies[0]);
        pairs::plain(&mut bodies[1]);
        assert_eq!(bodies[0], bodies[1]);
    }

    let mut texts = [[0.0; 40]; 2];
    spelling::annotated(&[1.0; 40], &mut texts[0]);
    spelling::plain(&[1.0; 40], &mut texts[1]);
    assert_eq!(texts[0], texts[1]);

    let mut sums = [[2.0]; 2];
    own_sum::annotated(&mut sums[0], 9);
    own_sum::plain(&mut sums[1], 9);
    assert_eq!(sums[0], sums[1]);

    // A huge angle has its neighbours run singly. Wherever a value stands, its result is the same.
    let mut x = numbers::<f64>(301, 4);
    x[100] = 1e22;
    let run = |waves: fn(&[f64], &mut [f64], &mut [f64]), x: &[f64]| {
        let (mut y, mut z) = (x.to_vec(), x.to_vec());
        waves(x, &mut y, &mut z);
        [y, z]
    };
    let all = run(waves::annotated, &x);
    assert!(are_close(&all.concat(), &run(waves::plain, &x).concat()));
    for (i, &one) in x.iter().enumerate() {
        assert_eq!(run(waves::annotated, &[one]), [[all[0][i]], [all[1][i]]]);
    }

    let x = numbers::<f64>(50_001, 5);
    let [ours, again, plain] =
        [largest::annotated, largest::annotated, largest::plain].map(|it| it(&x));
    assert!(ours == again && are_close(&[ours.0], &[plain.0]) && (ours.1 - plain.1).abs() < 1e-8);

    for bad in [0, 13, 99] {
        let mut x = [2.0; 100];
        x[bad] = -1.5;
        for logarithms in [logarithms::annotated, logarithms::plain] {
            let panic = catch_unwind(|| logarithms(&x, &mut [0.0; 100])).unwrap_err();
            assert_eq!(panic.downcast_ref::<String>().unwrap(), "-1.5 has no logarithm");
        }
    }
    assert_eq!(harness::forms(), 10);
}
