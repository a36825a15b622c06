use jacc::acc;

#[acc::parallel]
fn run(a: &[u32], mut name: String) -> String {
    for i in 0..a.len() {
        name = a[i].to_string();
    }
    name
}

fn main() {}
