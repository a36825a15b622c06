use jacc::acc;

#[acc::parallel]
fn run(map: &std::collections::HashMap<u32, u32>) -> u32 {
    let mut sum = 0;
    for (_, value) in map.iter() {
        sum += value;
    }
    sum
}

fn main() {}
