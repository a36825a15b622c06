use jacc::acc;

#[acc::parallel]
fn run(bins: &mut [std::num::Wrapping<u32>], cells: &[usize]) {
    for i in 0..cells.len() {
        #[acc::atomic]
        bins[cells[i]] += std::num::Wrapping(1);
    }
}

fn main() {}
