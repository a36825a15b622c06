//! A panic in a loop reaches the caller with Rust's own message.

use std::panic::AssertUnwindSafe;

use conform::conform;
use jacc::acc;
use test_support::{panic_message, same_panic};

use crate::numbers;

/// Each case sums this over `i` in `0..100`, where `x[i]` is `i`, and exactly one iteration panics.
macro_rules! panics {
    ($($(#[$attribute:meta])* $name:ident: |$x:ident, $i:ident| $term:expr;)*) => {$(
        $(#[$attribute])*
        #[conform(same_panic)]
        fn $name() -> usize {
            let ($x, mut sum) = (Vec::from_iter(0..100usize), 0);
            #[acc::parallel]
            for $i in 0..100 {
                sum += $term;
            }
            sum
        }
    )*};
}

panics! {
    an_affine_index_out_of_bounds: |x, i| x[i + 1];
    an_index_from_data_out_of_bounds: |x, i| x[x[i] + 1];
    a_conditional_index_out_of_bounds: |x, i| if x[i] == 70 { x[i + 50] } else { 0 };
    a_local_array_out_of_bounds: |x, i| [1, 2][x[i] / 99 * 5];
    a_division_by_zero: |x, i| 100 / x[i];
    a_remainder_by_zero: |x, i| 100 % x[i];
    an_unwrap_of_none: |x, i| x[i].checked_sub(1).unwrap();
    an_expect_of_none: |x, i| x[i].checked_sub(1).expect("no predecessor");
    a_bare_assertion: |x, i| { assert!(x[i] != 40); 1 };
    an_assertion_with_values: |x, i| { assert!(x[i] != 40, "{i}: {} {:.2} {:?} {} {}", -(i as i16), i as f32 / 3.0, i as f64, i > 3, 'é'); 1 };
    an_unreachable_arm: |x, i| match x[i] { 0..99 => 1, _ => unreachable!() };
    a_plain_message: |x, i| if x[i] == 5 { panic!("five") } else { 0 };
    #[cfg(debug_assertions)]
    an_overflow: |x, i| x[i] - 1;
}

#[test]
fn after_a_panic_the_arrays_hold_valid_values_and_the_next_loop_runs() {
    #[acc::data(copy(earlier, flags))]
    fn run(x: &[i32], earlier: &mut [i32], flags: &mut [Option<bool>]) {
        #[acc::parallel]
        for i in 0..x.len() {
            earlier[i] = x[i] + 1;
        }
        #[acc::parallel]
        for i in 0..x.len() {
            flags[i] = Some(1000 / x[i] > 0);
        }
    }
    let (mut x, mut earlier, mut flags) = (numbers::<i32>(500), vec![0; 500], vec![None; 500]);
    x.iter_mut().for_each(|x| *x |= 1);
    x[130] = 0;
    assert!(
        panic_message(AssertUnwindSafe(|| run(&x, &mut earlier, &mut flags)))
            .starts_with("attempt to divide by zero")
    );
    assert!(earlier.iter().zip(&x).all(|(earlier, x)| *earlier == x + 1));
    // SAFETY: an `Option<bool>` is one initialised byte.
    let bytes = unsafe { std::slice::from_raw_parts(flags.as_ptr().cast::<u8>(), flags.len()) };
    assert!(bytes.iter().all(|&byte| byte <= 2));

    x[130] = 1;
    run(&x, &mut earlier, &mut flags);
    assert!(flags.iter().zip(&x).all(|(flag, x)| *flag == Some(*x > 0)));
}

fn checked_sum(a: u8, b: u8) -> u8 {
    a.checked_add(b).expect("the total fits")
}

/// No thread's own share overflows, so the panic comes from combining them.
#[conform(same_panic)]
fn in_the_operator_of_a_reduction() -> u8 {
    let mut total = 0;
    #[acc::parallel(reduction(checked_sum: total))]
    for i in 0..3000 {
        total = checked_sum(total, if i % 1000 == 0 { 100 } else { 0 });
    }
    total
}
