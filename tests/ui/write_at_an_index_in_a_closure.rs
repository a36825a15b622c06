use jacc::acc;

#[acc::parallel]
fn run(a: &mut [f64], order: &[Option<usize>]) {
    for i in 0..order.len() {
        order[i].inspect(|&to| a[to] = 0.0);
    }
}

fn main() {}
