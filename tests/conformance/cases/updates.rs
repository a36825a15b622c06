//! Ranges in clauses, `update`, `async` and `wait`, none of which changes a result.

use std::fmt::Debug;

use conform::conform;
use jacc::acc::{self, Array};
use test_support::panic_message;

use crate::numbers;

#[conform]
fn a_range_that_says_too_little_loses_nothing() -> impl Debug {
    let (mut a, b, n) = (numbers::<i64>(60), numbers::<i64>(61), 10usize);
    #[acc::parallel(copy(a[..n], a[a.len() - n..]), copyin(b[n..=a.len()]))]
    for i in 0..a.len() {
        a[i] += b[i + 1] * n as i64;
    }
    a
}

#[conform]
fn what_lies_outside_a_created_range_is_written_back() -> impl Debug {
    let (mut a, mut b, mut c) = (numbers::<i64>(90), numbers::<i64>(90), numbers::<i64>(90));
    let (lo, hi) = (20, 70);
    #[acc::parallel(create(a[lo..hi], b, c[..0]), copyout(b[..lo]))]
    for i in 0..90 {
        a[i] += 1;
        b[i] += 2;
        c[i] += 3;
    }
    (a[..lo].to_vec(), a[hi..].to_vec(), b[..lo].to_vec(), c)
}

#[conform]
fn a_created_range_survives_swaps_and_growth() -> impl Debug {
    #[acc::data(create(u[..10], v[20..]))]
    fn swapped<'a>(mut u: &'a mut [i64], mut v: &'a mut [i64]) {
        std::mem::swap(&mut u, &mut v);
        #[acc::parallel]
        for i in 0..30 {
            (u[i], v[i]) = (v[i] + 1, u[i] - 1);
        }
    }
    let (mut u, mut v, mut grown) = (numbers(30), numbers(31), numbers::<i64>(5));
    swapped(&mut u, &mut v);
    #[acc::data(create(grown[2..]))]
    {
        grown.extend(numbers::<i64>(20));
        #[acc::parallel]
        for i in 0..grown.len() {
            grown[i] = i as i64;
        }
    }
    (u[10..].to_vec(), v[..20].to_vec(), grown[..2].to_vec(), grown[5..].to_vec())
}

#[test]
#[acc::offload]
fn a_range_out_of_bounds_is_named() {
    let opened = |lo: usize, hi: usize| {
        let a = [0u8; 10];
        #[acc::data(copyin(a[lo..hi]))]
        {}
    };
    let updated = || {
        let a = [0u8; 10];
        #[acc::update(host(a[..=10]))]
        {}
    };
    opened(10, 10);
    assert_eq!(
        panic_message(|| opened(2, 11)),
        "jacc: `a[lo..hi]` in this clause is out of bounds: the range is 2..11, and the length is 10"
    );
    assert!(panic_message(|| opened(5, 4)).contains("the range is 5..4"));
    assert!(panic_message(updated).contains("the range is ..=10"));
}

#[conform]
fn an_update_in_the_wrong_direction_loses_nothing() -> impl Debug {
    let (mut a, mut b, mut seen) = (numbers::<i64>(200), numbers::<i64>(200), Vec::new());
    #[acc::data(copy(a, b))]
    for step in 1..6 {
        #[acc::update(device(a[..step * 30], b))]
        #[acc::parallel]
        for i in 1..a.len() - 1 {
            a[i] += b[i - 1] - b[i + 1];
        }
        #[acc::update(device(a), self(a[50..60]))]
        seen.extend((45..65).step_by(step).map(|k| a[k]));
        a[55] = 1;
        b[step * 33] = a[56];
        #[acc::update(host(a[..70], b), device(b[step * 33..]))]
        let first = a[55];
        #[acc::parallel]
        for i in 0..b.len() {
            b[i] += first + a[i] % 7;
        }
    }
    (a, b, seen)
}

#[conform]
fn a_prefetch_goes_out_of_date_with_the_next_loop() -> impl Debug {
    let (mut a, mut seen) = (Array::from(numbers::<i64>(64)), Vec::new());
    for _ in 0..3 {
        #[acc::parallel]
        for i in 0..a.len() {
            a[i] += 1;
        }
        seen.push(a[3]);
        #[acc::update(host(a[..8]))]
        seen.push(a[4]);
    }
    seen
}

#[conform]
fn updates_and_waits_stand_on_any_statement() -> impl Debug {
    #[acc::data(copy(a))]
    fn run(a: &mut [i64], plain: &[i64], owned: &Array<i64>) -> Option<i64> {
        #[acc::update(device(a, plain, owned), host(plain[..1]))]
        {}
        let mut rounds = 0;
        loop {
            #[acc::wait]
            #[acc::parallel]
            for i in 0..a.len() {
                a[i] += plain[i] * owned[i];
            }
            #[acc::update(host(a[..1]))]
            a[0] += 1;
            #[acc::update(host(a[1..2]))]
            assert_ne!(a[1], i64::MAX);
            #[acc::wait]
            a.first()?;
            #[cfg(any())]
            #[acc::update(host(a[..1000]))]
            {}
            rounds += 1;
            if rounds == 3 {
                #[acc::wait]
                break;
            } else if a.len() == rounds {
                #[acc::update(host(a))]
                return None;
            }
        }
        #[acc::update(host(a))]
        Some(a[2])
    }
    let mut a = numbers(17);
    (run(&mut a, &numbers(18), &numbers(19).into()), a)
}

#[conform]
fn queues_change_nothing_and_are_not_evaluated() -> impl Debug {
    let (mut a, mut b, mut queues) = (numbers::<i64>(50), vec![0; 50], 0u8..3);
    let mut sum = 0;
    #[acc::data(copy(a, b), async(queues.next().unwrap()))]
    {
        #[acc::parallel(async(1))]
        for i in 0..a.len() {
            a[i] += 1;
        }
        #[acc::parallel(async(2))]
        for i in 0..a.len() {
            b[i] = a[a.len() - 1 - i];
        }
        #[acc::update(host(b), async, wait(1, a.len()))]
        #[acc::parallel(async, wait, reduction(+: sum))]
        for i in 0..b.len() {
            sum += b[i];
        }
        #[acc::wait(1, 2)]
        {}
    }
    (a, b, sum, queues.next())
}
