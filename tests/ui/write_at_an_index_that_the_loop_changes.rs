use jacc::acc;

#[acc::parallel]
fn run(a: &mut [usize], order: &mut [usize]) {
    for i in 0..order.len() {
        order[i] /= 2;
        a[order[i]] = i;
    }
}

fn main() {}
