//! No tuning clause changes a result, whatever its number.

use conform::conform;

use crate::numbers;

const SIZES: [i64; 9] = [i64::MIN, -1, 0, 1, 7, 32, 96, 1024, 100_000];

#[conform]
fn any_numbers_on_one_loop() -> Vec<(usize, Vec<i32>, i32)> {
    let (x, mut all) = (numbers::<i32>(1500), Vec::new());
    for at in 0..SIZES.len() {
        let (mut y, mut sum) = (x.clone(), 0);
        #[acc::parallel(gang, vector_length(SIZES[at]), num_gangs(SIZES[(at + 3) % 9]), num_workers(at % 3))]
        for i in 0..x.len() {
            y[i] += 2 * x[i];
            sum += x[i];
        }
        all.push((at, y, sum));
    }
    all
}

#[conform]
fn levels_of_a_nest() -> Vec<(usize, Vec<i32>)> {
    let (x, mut all) = (numbers::<i32>(5 * 9 * 41), Vec::new());
    for at in 0..SIZES.len() {
        let mut y = x.clone();
        #[acc::parallel(gang(at))]
        for i in 0..5 {
            #[acc::parallel(worker)]
            for j in 0..9 {
                #[acc::parallel(vector(SIZES[at]))]
                for k in 0..41 {
                    y[(i * 9 + j) * 41 + k] += x[(k * 9 + j) * 5 + i];
                }
            }
        }
        #[acc::parallel(vector(SIZES[at]))]
        for i in 0..45 {
            #[acc::parallel(gang, num_gangs(3))]
            for j in 0..41 {
                y[i * 41 + j] *= 3;
            }
        }
        all.push((at, y));
    }
    all
}

#[conform]
fn tiles_of_any_size() -> Vec<(usize, Vec<i32>, i32, i32)> {
    let (rows, columns, mut all) = (37, 50, Vec::new());
    let x = numbers::<i32>(rows * columns);
    for at in 0..SIZES.len() {
        let (mut y, mut sum, mut last) = (x.clone(), 0, 0);
        #[acc::parallel(tile(SIZES[at], SIZES[(at + 2) % 9]))]
        for i in 0..rows {
            for j in 0..columns {
                last = x[i * columns + j];
                y[j * rows + i] -= last;
                sum += last;
            }
        }
        all.push((at, y, sum, last));
    }
    all
}

#[conform]
fn a_tile_may_name_more_loops_than_are_collapsed() -> Vec<i32> {
    let mut x = numbers::<i32>(400);
    #[acc::parallel(tile(*, 4, *))]
    for i in 0..20 {
        for j in 0..i {
            x[i] += j as i32;
        }
    }
    x
}

#[conform]
fn a_loop_whose_iterations_depend_on_each_other_stays_in_order() -> Vec<i32> {
    let (mut x, n, back) = (numbers::<i32>(40 * 40), 40, 1);
    #[acc::parallel(tile(8, 8))]
    for i in 0..n {
        #[acc::parallel(vector(64))]
        for j in back..n {
            x[i * n + j] += x[i * n + j - back];
        }
    }
    x
}

#[conform]
fn a_number_may_use_an_array_of_a_region() -> Vec<i32> {
    let mut x = numbers::<i32>(300);
    #[acc::data(copy(x))]
    {
        #[acc::parallel(num_gangs(x.len() / 100), vector_length(x[0]))]
        for i in 0..x.len() {
            x[i] += 1;
        }
    }
    x
}
