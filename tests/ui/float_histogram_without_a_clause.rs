use jacc::acc;

type Mass = f64;

#[acc::parallel]
fn run(bins: &mut [Mass], cells: &[usize], masses: &[Mass]) {
    for i in 0..cells.len() {
        bins[cells[i]] += masses[i];
    }
}

fn main() {}
