use jacc::acc;

#[acc::parallel]
fn run(a: &[u32], mut text: String) -> String {
    for i in 0..a.len() {
        text += if a[i] > 0 { "+" } else { "-" };
    }
    text
}

fn main() {}
