//! Reads at indices that come from data, whose windows an inspector finds.
#![allow(clippy::while_immutable_condition, reason = "a loop that never ends by itself is a case")]

use std::cell::Cell;

use conform::conform;
use jacc::acc::{self, Array};
use test_support::same_panic;

use crate::numbers;

/// A sparse matrix, whose row `i` has `lengths(i)` entries near its diagonal.
fn matrix(rows: usize, lengths: impl Fn(usize) -> usize) -> (Vec<usize>, Vec<u32>, Vec<i64>) {
    let (mut starts, mut columns) = (vec![0], Vec::new());
    for row in 0..rows {
        columns.extend((0..lengths(row)).map(|k| ((row + k % 5).saturating_sub(2) % rows) as u32));
        starts.push(columns.len());
    }
    let values = numbers(columns.len());
    (starts, columns, values)
}

/// For each of `len` elements, an index at most `reach` away.
fn nearby(len: usize, reach: usize) -> Vec<usize> {
    let mut rng = fastrand::Rng::with_seed(reach as u64);
    (0..len).map(|i| rng.usize(i.saturating_sub(reach)..len.min(i + reach + 1))).collect()
}

#[conform]
fn sparse_products_with_even_empty_and_uneven_rows() -> Vec<(Vec<i64>, i64)> {
    let shapes: [fn(usize) -> usize; 5] =
        [|_| 3, |_| 0, |row| row % 3, |row| if row < 6 { 90 } else { 1 }, |row| 400 * (row / 59)];
    let (x, mut products) = (numbers::<i64>(60), Vec::new());
    for lengths in shapes {
        let ((starts, columns, values), mut y, mut dot) = (matrix(60, lengths), vec![7; 60], 0);
        #[acc::parallel]
        for row in 0..60 {
            let mut sum = 0;
            for k in starts[row]..starts[row + 1] {
                sum += values[k] * x[columns[k] as usize];
            }
            y[row] = sum;
            dot += sum * x[row];
        }
        products.push((y, dot));
    }
    products
}

#[conform]
fn other_ways_to_spell_a_sparse_product() -> [Vec<i64>; 5] {
    let ((starts, columns, values), x) = (matrix(50, |row| row % 7), numbers::<i64>(50));
    let [mut a, mut b, mut c, mut d, mut e] = [(); 5].map(|()| vec![0; 50]);
    #[acc::parallel]
    for (y, row) in a.iter_mut().zip(starts.windows(2)) {
        for (&column, value) in columns[row[0]..row[1]].iter().zip(&values[row[0]..row[1]]) {
            *y += value * x[column as usize];
        }
    }
    #[acc::parallel]
    for row in (0..50).rev() {
        let mut k = starts[row];
        while k < starts[row + 1] {
            b[row] += values[k] * x[columns[k] as usize];
            k += 1;
        }
    }
    #[acc::parallel]
    for row in 0..50 {
        c[row] = (starts[row]..starts[row + 1]).map(|k| values[k] * x[columns[k] as usize]).sum();
    }
    #[acc::parallel]
    for row in 0..50 {
        let entries = starts[row]..starts[row + 1];
        let pairs = columns[entries.clone()].iter().zip(&values[entries]);
        d[row] = pairs.map(|(&column, value)| value * x[column as usize]).sum::<i64>();
    }
    #[acc::parallel]
    for row in 0..50 {
        let mut sum = 0;
        #[acc::parallel(vector(8), reduction(+: sum))]
        for k in starts[row]..starts[row + 1] {
            sum += values[k] * x[columns[k] as usize];
        }
        e[row] = sum;
    }
    [a, b, c, d, e]
}

#[conform]
fn banded_random_and_chained_gathers() -> Vec<Vec<i32>> {
    let (x, mut all) = (numbers::<i32>(200), Vec::new());
    for reach in [0, 3, 200] {
        let (near, next, mut y) = (nearby(200, reach), nearby(200, reach + 1), vec![0; 200]);
        #[acc::parallel]
        for i in 0..200 {
            y[i] = x[near[i]] - 2 * x[next[near[i]]] + 3 * x[near[next[near[i]]]];
        }
        all.push(y);
    }
    all
}

#[conform]
fn a_chain_of_unknown_length() -> Vec<i32> {
    let (x, mut y) = (numbers::<i32>(90), vec![0; 90]);
    let next: Vec<usize> = (0..90).map(|i| i * 2 / 3).collect();
    #[acc::parallel]
    for i in 0..90 {
        let mut j = i;
        while j != 0 {
            y[i] += x[j];
            j = next[j];
        }
    }
    y
}

#[conform]
fn periodic_offsets_from_a_table() -> Vec<i64> {
    const STEPS: [(i32, i32); 4] = [(0, 1), (1, 0), (0, -1), (-2, 1)];
    let (rows, columns) = (24, 5);
    let (mut u, mut v) = (numbers::<i64>(120), vec![0; 120]);
    #[acc::data(copy(u, v))]
    for _ in 0..3 {
        #[acc::parallel]
        for i in 0..rows {
            for j in 0..columns {
                let mut sum = 0;
                for (down, right) in STEPS {
                    let row = (i + down).rem_euclid(rows);
                    sum += u[(row * columns + (j + right).rem_euclid(columns)) as usize];
                }
                v[(i * columns + j) as usize] = sum;
            }
        }
        std::mem::swap(&mut u, &mut v);
    }
    u
}

#[conform]
fn offsets_that_the_devices_change_each_step() -> (Vec<i32>, Vec<f64>) {
    let (mut q, mut next) = (numbers::<i32>(120), vec![0; 120]);
    let mut speed: Vec<f64> = numbers::<f64>(120).iter().map(|v| v / 999.0).collect();
    #[acc::data(copy(q, next, speed))]
    for _ in 0..5 {
        #[acc::parallel]
        for i in 0..120usize {
            let from = (i as f64 - speed[i]).floor().clamp(0.0, 119.0) as usize;
            next[i] = q[from] + 1;
            speed[i] *= -2.5;
        }
        std::mem::swap(&mut q, &mut next);
    }
    (q, speed)
}

#[conform]
fn indices_that_change_between_launches() -> Vec<Vec<i32>> {
    let (x, mut y, mut all) = (numbers::<i32>(100), vec![0; 100], Vec::new());
    let (mut from, mut other, mut shift) = (nearby(100, 1), nearby(100, 40), 0);
    #[acc::data(copy(x, y, from, other))]
    for step in 0..12 {
        match step {
            2 => from[1] = 99,
            4 => from.reverse(),
            5 => std::mem::swap(&mut from, &mut other),
            7 =>
            {
                #[acc::parallel]
                for i in 0..100 {
                    from[i] = i / 2;
                }
            }
            9 => shift = 50,
            10 => from = vec![3; 100],
            _ => {}
        }
        #[acc::parallel]
        for i in 0..100 {
            y[i] = x[from[i] + shift] + step;
        }
        all.push(y.clone());
    }
    all
}

#[conform]
fn an_index_that_the_iteration_has_just_written() -> (Vec<usize>, Vec<i32>) {
    let (x, mut from, mut y) = (numbers::<i32>(80), nearby(80, 1), vec![0; 80]);
    #[acc::parallel]
    for i in 0..80 {
        from[i] = 79 - from[i];
        y[i] = x[from[i]];
    }
    #[acc::parallel]
    for i in 0..80 {
        for _ in 0..2 {
            y[i] += x[from[i]];
            from[i] = 79 - from[i];
        }
    }
    (from, y)
}

#[conform]
fn gathers_beside_reductions_and_histograms() -> (i64, i32, bool, [u32; 7], (i32, usize)) {
    fn first_least(a: (i32, usize), b: (i32, usize)) -> (i32, usize) {
        if b.0 < a.0 { b } else { a }
    }
    let (x, near, mut counts) = (numbers::<i32>(150), nearby(150, 4), [0; 7]);
    let (mut sum, mut most, mut all, mut least) = (0, i32::MIN, true, (i32::MAX, 0));
    #[acc::parallel(reduction(first_least: least))]
    for i in 0..150 {
        sum += if i % 2 == 0 { x[near[i]].into() } else { 0i64 };
        most = most.max(x[near[i]]);
        least = first_least(least, (x[near[i]] / 100, i));
    }
    #[acc::parallel]
    for i in 0..150 {
        counts[x[near[i]].rem_euclid(7) as usize] += 1;
    }
    #[acc::parallel]
    for i in 0..150 {
        all = all && x[near[i] + 10] != x[near[3] + 10];
        if x[near[i]] - 5 > most {
            most = x[near[i]] - 5;
        }
    }
    (sum, most, all, counts, least)
}

#[conform]
fn whole_rows_and_fields_of_elements() -> Vec<i32> {
    #[derive(Clone, Copy)]
    struct Node {
        neighbour: usize,
        old: i32,
        new: i32,
    }
    let (near, x) = (nearby(60, 2), numbers::<i32>(60));
    let rows: Vec<_> = x.iter().map(|&x| [x, 2 * x, 3]).collect();
    let mut nodes: Vec<_> =
        (0..60).map(|i| Node { neighbour: near[i], old: x[i], new: 0 }).collect();
    #[acc::parallel]
    for i in 0..60 {
        let other = nodes[i].neighbour;
        nodes[i].new = nodes[other].old + rows[other][i % 3] + rows[near[i]].iter().sum::<i32>();
    }
    nodes.iter().map(|node| node.new).collect()
}

/// Each case sums this over `i` in `0..100`. The index would stay near `i` if anything were left out.
macro_rules! sliced {
    ($($(#[$compare:ident])? $name:ident: |$x:ident, $near:ident, $i:ident| $term:expr;)*) => {$(
        #[conform($($compare)?)]
        fn $name() -> Vec<i32> {
            let ($x, $near, mut y) = (numbers::<i32>(100), nearby(100, 1), vec![0; 100]);
            #[acc::parallel]
            for $i in 0..100usize {
                let term: i32 = $term;
                y[$i] = term;
            }
            y
        }
    )*};
}

fn mirror(index: &mut usize) -> i32 {
    *index = 99 - *index;
    1
}

fn mirror_cell(index: &Cell<usize>) -> i32 {
    index.set(99 - index.get());
    1
}

#[derive(Clone, Copy)]
struct Cursor(usize);

impl Cursor {
    fn flip(&mut self) -> i32 {
        mirror(&mut self.0)
    }
}

fn stop() -> ! {
    panic!("stopped")
}

macro_rules! mirrored {
    ($index:expr) => {
        99 - $index
    };
}

macro_rules! leave_if {
    ($condition:expr) => {
        if $condition { break } else { 0 }
    };
}

sliced! {
    changed_by_a_call: |x, near, i| { let mut j = near[i]; let one = mirror(&mut j); one + x[j] };
    changed_in_an_earlier_operand: |x, near, i| { let mut j = near[i]; mirror(&mut j) + x[j] };
    changed_in_a_later_operand: |x, near, i| { let mut j = near[i]; x[j] + { j = 99 - j; 1 } + x[j] };
    changed_by_a_method: |x, near, i| { let mut j = Cursor(near[i]); let _ = j.flip(); x[j.0] };
    changed_through_a_reference: |x, near, i| { let mut j = near[i]; let r = &mut j; *r = 99 - *r; x[j] };
    changed_through_a_reborrow: |x, near, i| { let j = &mut near[i].min(99); mirror(j); x[*j] };
    changed_by_a_pattern: |x, near, i| { let mut j = (near[i],); let (ref mut r,) = j; mirror(r); x[j.0] };
    changed_by_destructuring: |x, near, i| { let (mut j, k) = (near[i], 0); let _ = j; [j, _] = [99 - i, k]; x[j] };
    changed_in_a_closure: |x, near, i| { let mut j = near[i]; [0].into_iter().for_each(|_| j = 99 - j); x[j] };
    changed_in_a_cell: |x, near, i| { let j = Cell::new(near[i]); mirror_cell(&j); x[j.get()] };
    changed_through_an_alias_of_a_cell: |x, near, i| { let j = Cell::new(near[i]); let r = (&j, 0); let k = r; mirror_cell(k.0) + x[r.0.get()] };
    changed_in_a_local_array: |x, near, i| { let mut j = [near[i]; 2]; j[i % 2] = 99 - i; x[j[0]] };
    changed_in_a_sum_that_stops: |x, near, i| { let mut j = near[i]; let _: Option<i32> = (0..2).map(|_| { j = 99 - j; x[j].checked_div(0) }).sum(); x[j] };
    out_of_a_sum: |x, near, i| x[(0..3).map(|k| near[near[i]] + k).sum::<usize>() % 100];
    within_a_fold: |x, near, i| (0..3usize).map(|k: usize| { let mut j = near[i]; j += k; x[j % 100] }).fold(x[near[i]], i32::max);
    up_to_a_value_that_it_reads: |x, near, i| { let mut s = 0; for k in near[i]..near[i] + 900 { if k == 100 || x[k] > 0 { break } s += x[k] } s };
    over_a_signed_range: |x, near, i| { let mut s = 0; for k in near[i] as i32 - 3..near[i] as i32 { if k >= 0 { s += x[k as usize] } } s };
    over_a_range_that_is_walked_too: |x, near, i| { let mut j = 0; for k in near[i]..100 { j = k; if near[k] > i { break } let _ = x[k]; } x[j] };
    with_an_attribute: |x, near, i| { let mut s = 0; if i > 3 { s += x[near[i]]; #[allow(unused_variables)] for k in 0..2 { s += 1 } } s };
    beside_a_unit_variant: |x, near, i| { const SAME: std::cmp::Ordering = std::cmp::Ordering::Equal; match near[i].cmp(&i) { SAME => SAME as i32, _ => x[near[i]] } };
    beside_an_arm_that_panics: |x, near, i| match near[i] { 0..100 => x[near[i]], _ => unreachable!() };
    in_branches_that_are_coerced: |x, near, i| { let (a, b) = ([1], [1, 2]); let c: &[i32] = if i > 4 { let _ = x[near[i]]; &a } else { &b }; c.iter().sum() };
    before_a_jump_that_it_decides: |x, near, i| { let Some(v @ 0..500) = x[near[i]].checked_abs() else { continue }; v };
    in_a_chain_of_lets: |x, near, i| if let Some(j) = near[i].checked_sub(3) && x[j] > 0 { 1 } else { 0 };
    shadowed: |x, near, i| { let j = near[i]; let k = x[j]; let j = 99 - j; k + x[j] };
    of_a_type_that_dropped_code_decides: |x, near, i| { let all = !0; let _narrow: u8 = all; x[(near[i] + all as usize) % 100] };
    of_a_type_that_an_operand_decides: |x, near, i| u8::min({ let all = !0; let _ = x[(near[i] + all as usize) % 100]; all }, 9).into();
    from_a_macro: |x, near, i| x[mirrored!(near[i])];
    after_a_hidden_jump: |x, near, i| { let mut j = near[i]; for _ in 0..2 { j = 99 - j; let _ = leave_if!(i % 2 == 0); } x[j] };
    assigned_late: |x, near, i| { let j; if near[i] < 100 { j = 99 - near[i] } else { stop() } x[j] };
    out_of_a_match: |x, near, i| match near[i].checked_sub(50) { Some(j) if j > 3 => x[j], Some(_) => x[near[i]], None => 0 };
    out_of_a_let_else: |x, near, i| 'found: { let Some(j) = near[i].checked_sub(50) else { break 'found 0 }; x[j] };
    out_of_a_loop: |x, near, i| { let mut j = near[i]; x[loop { j += 7; if j % 5 == 0 { break j % 100 } }] };
    behind_a_short_circuit: |x, near, i| i32::from(near[i] < 90 && x[near[i] + 10] > 0 || near[i] > 9 && x[near[i] - 10] > 0);
    behind_its_own_value: |x, near, i| if x[near[i]] > 0 { x[99 - near[i]] } else { x[near[i]] };
    between_jumps: |x, near, i| { let mut s = 0; 'rows: for a in 0..4 { for b in 0..4 { if a == b { continue }; if near[i] + 4 * a + b > 99 { break 'rows } s += x[near[i] + 4 * a + b]; if s > 900 { continue 'rows } } } s };
    #[same_panic]
    past_the_end: |x, near, i| x[near[i].min(98) + 2 * usize::from(i == 99) + usize::from(i == 99) * (98 - near[i].min(98))];
    #[same_panic]
    after_an_assertion: |x, near, i| { assert!(i != 60, "sixty"); x[near[i] * 60usize.abs_diff(i) / 60usize.abs_diff(i)] };
    #[same_panic]
    in_a_loop_that_only_an_assertion_ends: |x, near, i| { let (mut s, mut steps) = (0, 0); while i == 7 { steps += 1; assert!(steps < 9, "stuck"); s += x[near[i]]; } s };
}

#[conform]
fn instances_of_a_generic_function_with_one_array_of_indices() -> Vec<Vec<i32>> {
    #[acc::parallel]
    fn gather<const FLIP: usize>(from: &Array<usize>, x: &[i32], y: &mut [i32]) {
        for i in 0..64 {
            y[i] = x[from[i] ^ FLIP];
        }
    }
    let (from, x) = (Array::from(nearby(64, 2)), numbers(64));
    let mut all = vec![vec![0; 64]; 2];
    gather::<0>(&from, &x, &mut all[0]);
    gather::<63>(&from, &x, &mut all[1]);
    all
}

#[conform]
fn a_small_array_of_offsets_that_changes() -> Vec<i32> {
    let (x, mut y, mut offsets) = (numbers::<i32>(100), vec![0; 50], [0, 1]);
    for far in [1, 1, 50, 2] {
        offsets[1] = far;
        #[acc::parallel]
        for i in 0..50 {
            y[i] += x[i + offsets[0]] - x[i + offsets[1]];
        }
    }
    y
}

#[conform]
fn nested_branches_whose_values_are_coerced() -> Vec<i32> {
    fn total(terms: &[i32]) -> i32 {
        terms.iter().sum()
    }
    let (x, from, mut y) = (numbers::<i32>(64), nearby(64, 3), vec![0; 64]);
    #[acc::parallel]
    for i in 0..64 {
        let (two, three) = ([1, 2], [3, 4, 5]);
        y[i] = total(if x[from[i]] > 0 {
            &two
        } else if i > 3 && x[from[i - 1]] > 0 {
            &three
        } else {
            match i % 3 {
                0 => &[],
                _ => &[7],
            }
        });
    }
    y
}

#[conform]
fn maps_of_arrays_options_and_their_iterators() -> Vec<f64> {
    #[derive(Clone, Copy)]
    struct Face {
        nodes: [u32; 3],
        twin: Option<usize>,
    }
    const STEPS: [usize; 2] = [0, 2];
    let (x, near, mut y) = (numbers::<f64>(70), nearby(64, 3), vec![0.0; 64]);
    let face = |(i, &j)| Face {
        nodes: [i, j, j + 4].map(|it: usize| it as u32),
        twin: (j > i).then_some(j),
    };
    let faces: Vec<_> = near.iter().enumerate().map(face).collect();
    #[acc::parallel]
    for (y, face) in y.iter_mut().zip(&faces) {
        let [a, b, c] = face.nodes.map(|node| x[node as usize]);
        let twin = face.twin.map(|twin| x[near[twin]]).unwrap_or(0.5).abs();
        let nodes = face.nodes.iter().rev();
        let most = nodes.map(|&node| x[node as usize + 1] as i32).max().unwrap();
        let sum: f64 = STEPS.iter().map(|step| x[face.nodes[1] as usize + step]).sum();
        let [far, _] = [1, 2].map(|k| near[face.nodes[k] as usize % 64]);
        *y = a - b * c + twin + f64::from(most) + sum + x[far];
    }
    y
}

#[conform]
fn maps_that_only_look_like_those() -> Vec<i32> {
    #[derive(Clone, Copy)]
    struct Mirrored(usize);
    impl Mirrored {
        fn iter(self) -> Self {
            self
        }

        fn map(self, mut function: impl FnMut(usize) -> i32) -> std::iter::Once<i32> {
            std::iter::once(function(63 - self.0))
        }
    }
    impl IntoIterator for Mirrored {
        type Item = usize;
        type IntoIter = std::iter::Once<usize>;

        fn into_iter(self) -> Self::IntoIter {
            std::iter::once(self.0)
        }
    }
    let (x, from, mut y) = (numbers::<i32>(64), Vec::from_iter((0..64).map(Mirrored)), vec![0; 64]);
    #[acc::parallel]
    for i in 0..64 {
        y[i] = from[i].map(|j| x[j]).sum();
    }
    #[acc::parallel]
    for i in 0..64 {
        y[i] += 2 * from[i].iter().map(|j| x[j]).sum::<i32>();
    }
    y
}
