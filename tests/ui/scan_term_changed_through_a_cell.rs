use jacc::acc;

#[acc::parallel(scan(+: sum))]
fn run(a: &mut [i64], mut sum: i64) {
    for i in 0..a.len() {
        let term = std::cell::Cell::new(1);
        a[i] = sum;
        let _old = term.replace(5);
        sum += term.get();
    }
}

fn main() {}
