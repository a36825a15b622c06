use jacc::acc;

#[acc::parallel]
fn run(a: &mut [usize], order: &[usize]) {
    for i in 0..order.len() {
        a[order[i]] = i;
    }
}

fn main() {}
