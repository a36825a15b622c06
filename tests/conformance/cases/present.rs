//! `present` and `acc::resident!`, by which a region crosses calls.

use std::borrow::Cow;
use std::cell::RefCell;
use std::fmt::Debug;
use std::ops::AddAssign;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::{Arc, Mutex};

use conform::conform;
use jacc::acc::{self, Array};

use crate::numbers;

#[conform]
fn a_parameter_takes_whatever_a_slice_takes() -> impl Debug {
    #[acc::parallel(present(x, y))]
    fn add(x: &[i64], y: &mut [i64]) {
        for i in 0..x.len().min(y.len()) {
            y[i] += x[i];
        }
    }
    fn twice(x: &[i64], y: &mut [i64]) {
        add(x, y);
        add(x, y);
    }
    let (x, mut vec, mut fixed) = (numbers::<i64>(40), numbers::<i64>(30), [1; 5]);
    let (mut boxed, mut array) = (numbers(9).into_boxed_slice(), Array::from(numbers(33)));
    add(&x, &mut vec);
    add(&[1, 2, 3], &mut fixed);
    add(&x[5..], &mut vec[..20]);
    add(&fixed, &mut boxed);
    add(&boxed, &mut array);
    add(&array, &mut vec);
    add(&Rc::<[i64]>::from(&x[..]), &mut array[3..9]);
    add(&Arc::new(x.clone()), &mut array);
    add(&Cow::from(&x), &mut fixed);
    add(&Mutex::new(x.clone()).lock().unwrap(), &mut RefCell::new(&mut vec).borrow_mut());
    add(&[], &mut []);
    twice(&x, &mut array);
    (vec, fixed, boxed, array)
}

#[conform]
fn a_region_crosses_two_calls_and_the_host_sees_every_step() -> impl Debug {
    #[acc::parallel(present(from, to))]
    fn smooth(from: &[i64], to: &mut [i64], n: usize) {
        for i in 1..n - 1 {
            to[i] = from[i - 1] - from[i + 1];
        }
        to[0] = from[n / 2] + to[to.len() - 2];
    }
    #[acc::data(present(u, v))]
    fn there_and_back(u: &mut [i64], v: &mut [i64]) -> String {
        let n = u.len();
        smooth(acc::resident!(u), acc::resident!(v), n);
        smooth(acc::resident!(v), acc::resident!(u), n);
        smooth(u, v, n);
        format!("{} {v:?}", u[3])
    }
    let (mut u, mut v, mut seen) = (numbers::<i64>(70), vec![0; 70], Vec::new());
    #[acc::data(copy(u, v))]
    for _ in 0..3 {
        seen.push(there_and_back(acc::resident!(u), acc::resident!(&mut v)));
        u.push(v[9]);
        v.push(0);
        smooth(acc::resident!(&u), acc::resident!(v), 50);
        std::mem::swap(&mut u, &mut v);
    }
    (u, v, seen)
}

#[conform]
fn host_code_in_the_callee_sees_a_current_slice() -> impl Debug {
    #[acc::parallel(present(a))]
    fn bump(a: &mut [i64]) {
        for i in 0..a.len() {
            a[i] += i as i64;
        }
    }
    #[acc::data(present(a))]
    fn look(a: &[i64]) -> (i64, i64, String, &[i64]) {
        let (element, copy) = (a[7], a);
        let mut sum = 0;
        for x in a {
            sum += x;
        }
        (element, sum + copy[1], format!("{a:?}"), &a[2..5])
    }
    #[acc::data(present(a))]
    fn sorted_tail(a: &mut [i64]) -> &mut [i64] {
        bump(acc::resident!(a));
        a.sort();
        bump(acc::resident!(a));
        &mut a[10..]
    }
    let mut a = Array::from(numbers::<i64>(25));
    bump(&mut a);
    let seen = format!("{:?}", look(&a));
    sorted_tail(&mut a)[0] = 5;
    bump(&mut a);
    (seen, a)
}

#[conform]
fn a_mutable_parameter_is_matched_and_iterated() -> impl Debug {
    #[acc::data(present(a))]
    fn run(a: &mut [i64]) {
        for _ in 0..2 {
            #[acc::parallel]
            for i in 0..a.len() {
                a[i] *= 3;
            }
            if let [first, ..] = a {
                *first += 1;
            }
            let [.., last] = a else { return };
            *last += 2;
            match a {
                [_, second, ..] => *second += 3,
                _ => return,
            }
        }
        for x in a {
            *x += 4;
        }
    }
    let mut a = Array::from(numbers::<i64>(10));
    run(&mut a);
    run(&mut a);
    a
}

#[conform]
fn parameters_are_swapped_and_narrowed() -> impl Debug {
    #[acc::data(present(u, v))]
    fn ping_pong<'a>(mut u: &'a mut [i64], mut v: &'a mut [i64], mut weights: &[i64]) {
        for step in 0..5 {
            #[acc::parallel]
            for i in 1..u.len().min(v.len()) {
                v[i] = u[i - 1] + u[i] + weights[0];
            }
            std::mem::swap(&mut u, &mut v);
            weights = &weights[1..];
            if step == 2 {
                u = &mut std::mem::take(&mut u)[3..];
            }
        }
    }
    #[acc::data(present(x))]
    fn sums_of_tails(mut x: &[i64]) -> i64 {
        let mut sum = 0;
        while !x.is_empty() {
            #[acc::parallel]
            for i in 0..x.len() {
                sum += x[i];
            }
            x = &x[x.len().min(9)..];
        }
        sum
    }
    let (mut u, mut v) = (Array::from(numbers::<i64>(30)), numbers::<i64>(31));
    ping_pong(&mut u, &mut v, &numbers(5));
    ping_pong(&mut v, &mut u, &numbers(6));
    (sums_of_tails(&u), u, v)
}

#[conform]
fn on_methods_generic_functions_traits_and_fields() -> impl Debug {
    #[acc::parallel(present(a))]
    fn shift<T: Copy + Send + Sync + AddAssign>(a: &mut [T], by: T) {
        for i in 0..a.len() {
            a[i] += by;
        }
    }
    trait Source {
        #[acc::data(present(out))]
        fn emit(&self, out: &mut [i32]);
    }
    struct Field {
        u: Vec<i32>,
        owned: Array<i32>,
    }
    impl Source for Field {
        #[acc::parallel(present(out, self.u))]
        fn emit(&self, out: &mut [i32]) {
            for i in 0..out.len() {
                out[i] += self.u[i];
            }
        }
    }
    impl Field {
        #[acc::data(present(self.u))]
        fn step(&mut self) {
            shift(acc::resident!(self.u), 2);
            shift(acc::resident!(self.owned), self.u[3]);
        }
    }
    let mut field = Field { u: numbers(20), owned: numbers(8).into() };
    let (mut out, mut floats) = (Array::from(vec![1; 20]), vec![0.5; 4]);
    field.step();
    field.emit(&mut out);
    shift::<i32>(&mut out, 1);
    #[acc::data(present(floats))]
    {
        shift(acc::resident!(floats), 1.0f32);
    }
    (field.u, field.owned, out, floats)
}

#[conform]
fn one_array_under_two_names_on_several_threads() -> impl Debug {
    #[acc::parallel(present(x, y))]
    fn dot(x: &[i64], y: &[i64], from: usize) -> i64 {
        let mut sum = x[from];
        for i in from..x.len() {
            sum += x[i] * y[y.len() - 1 - i];
        }
        sum
    }
    let mut a = numbers::<i64>(90);
    #[acc::data(copy(a))]
    {
        #[acc::parallel]
        for i in 0..a.len() {
            a[i] -= 3;
        }
        rayon::join(
            || dot(acc::resident!(&a), acc::resident!(&a), 0),
            || dot(acc::resident!(&a), &a, 40),
        )
    }
}

#[conform]
fn a_panic_in_the_callee_loses_nothing() -> impl Debug {
    #[acc::parallel(present(a))]
    fn double_and_fail(a: &mut [i64]) {
        for i in 0..a.len() {
            a[i] *= 2;
        }
        panic!("after the loop");
    }
    let (mut plain, mut array) = (numbers::<i64>(12), Array::from(numbers::<i64>(13)));
    catch_unwind(AssertUnwindSafe(|| double_and_fail(&mut plain))).unwrap_err();
    catch_unwind(AssertUnwindSafe(|| double_and_fail(&mut array))).unwrap_err();
    (plain, array)
}

#[test]
#[acc::offload]
fn the_length_can_be_read_beside_a_resident_array() {
    #[acc::parallel(present(a))]
    fn fill(a: &mut [usize], value: usize) {
        for i in 0..a.len() {
            a[i] = value;
        }
    }
    let mut a = vec![0; 6];
    #[acc::data(copy(a))]
    {
        fill(acc::resident!(a), a.len());
        fill(acc::resident!(a), a[2] + 1);
    }
    assert_eq!(a, [7; 6]);
}
