use jacc::acc;

#[acc::parallel]
fn run(mut sum: u32) -> u32 {
    for letter in 'a'..'z' {
        sum += u32::from(letter);
    }
    sum
}

fn main() {}
