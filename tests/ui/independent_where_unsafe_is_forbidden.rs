use jacc::acc;

#[forbid(unsafe_code)]
#[acc::parallel(unsafe(independent))]
fn run(a: &mut [usize], order: &[usize]) {
    for i in 0..order.len() {
        a[order[i]] = i;
    }
}

fn main() {}
