//! Indices that are one of a few known ones.
#![allow(clippy::needless_late_init, reason = "late assignments are the subject")]

use conform::conform;

use crate::numbers;

#[conform]
fn tuples_out_of_branches() -> Vec<i32> {
    let (flux, q, mut out) = (numbers::<i32>(90), numbers::<i32>(91), vec![0; 90]);
    #[acc::parallel]
    for j in 2..89 {
        let (donor, upwind) = if flux[j] > 0 { (j - 1, j - 2) } else { (j, (j + 1).min(88)) };
        let (far, _) = match flux[j] % 3 {
            0 => (j + 2, 0),
            j @ 1 => (j as usize, 1),
            2.. => (j - 2, 2),
            _ => continue,
        };
        out[j] = q[donor] - 2 * q[upwind] + 3 * q[far];
    }
    out
}

#[conform]
fn variables_that_branches_assign() -> Vec<i32> {
    macro_rules! set {
        ($variable:ident, $value:expr) => {
            $variable = $value
        };
    }
    let (flux, q, mut out) = (numbers::<i32>(90), numbers::<i32>(91), vec![0; 90]);
    let (r, s) = (numbers::<i32>(92), numbers::<i32>(93));
    #[acc::parallel]
    for j in 2..89 {
        let (donor, upwind, hidden, shadowed);
        if flux[j] > 0 {
            donor = j - 1;
            upwind = donor - 1;
        } else {
            (donor, upwind) = (j, j + 1);
        }
        if flux[j] > 0 {
            set!(hidden, 90 - j);
        } else {
            hidden = j;
        }
        {
            shadowed = 90 - j;
            let shadowed;
            shadowed = j;
            out[j] = s[shadowed];
        }
        out[j] += q[donor] - 2 * q[upwind] + r[hidden] + s[shadowed];
    }
    out
}

#[conform]
fn wrapping_steps_and_clamps() -> (Vec<i32>, [u32; 5]) {
    let (x, y, mut out) = (numbers::<i32>(70), numbers::<i32>(74), vec![0; 70]);
    let (mut counts, back) = ([0; 5], -1isize);
    #[acc::parallel]
    for i in 0..70usize {
        let left = i.wrapping_sub(1);
        let other = i.wrapping_add_signed(if x[i] > 0 { back } else { 1 });
        let shift = ((x[i] / 300) as i64).clamp(-2, 2);
        out[i] = y[(i as i64 + 2 + shift) as usize];
        if left < 70 && other < 70 {
            out[i] += x[left] - x[other];
        }
        counts[(shift + 2) as usize] += 1;
    }
    (out, counts)
}

#[conform]
fn items_and_elements_of_lists() -> Vec<i32> {
    let (x, mut out, n) = (numbers::<i32>(90), vec![0; 99], 9);
    #[acc::parallel]
    for c in n..90 - n {
        let (strides, mut changed) = ([1, n], [0, 1]);
        changed[1] = n;
        let mut sum = x[c - strides[1]] - x[c - changed[1]] / 2;
        for k in [c, c + n] {
            sum += x[k];
        }
        for step in [1, -2, 0] {
            sum -= x[(c as isize + step) as usize];
        }
        for axis in 0..2 {
            sum += 3 * x[c + strides[axis]];
        }
        if strides[1..] == [n][..] {
            out[c + strides[1]] = sum;
        }
    }
    out
}
