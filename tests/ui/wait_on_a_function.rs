use jacc::acc;

#[acc::wait]
fn run() {}

fn main() {}
