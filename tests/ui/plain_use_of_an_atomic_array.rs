use jacc::acc;

#[acc::parallel]
fn run(bins: &mut [u32], cells: &[usize], seen: &mut [u32]) {
    for i in 0..cells.len() {
        #[acc::atomic]
        bins[cells[i]] += 1;
        seen[i] = bins[0];
    }
}

fn main() {}
