use jacc::acc;

#[acc::parallel]
fn narrow_index(y: &mut [f64], x: &[f64], from: &[u32]) {
    for i in 0..y.len() {
        y[i] = x[from[i]];
    }
}

#[acc::parallel]
fn wrong_value(y: &mut [f64], x: &[f32], to: &[usize]) {
    for i in 0..to.len() {
        y[to[i]] = x[i] * 2.0;
    }
}

#[acc::parallel]
fn wrong_sum(y: &mut [f64], x: &[f32], from: &[usize]) {
    for i in 0..y.len() {
        let term: f64 = x[from[i]];
        y[i] = term.missing();
    }
}

#[acc::parallel]
fn narrow_store(y: &mut [f32], x: &[f32], to: &[u16]) {
    for i in 0..to.len() {
        y[to[i] + 1] = x[i];
    }
}

fn main() {}
