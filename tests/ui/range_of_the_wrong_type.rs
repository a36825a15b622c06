use jacc::acc;

#[acc::data(create(a[..n]))]
fn run(a: &mut [f64], n: i32) {
    a[0] = n.into();
}

fn main() {}
