use jacc::acc;

#[acc::parallel]
fn run(bins: &mut [f64], cells: &[usize], masses: &[f64]) {
    for i in 0..cells.len() {
        bins[cells[i]] += masses[i];
    }
}

fn main() {}
