use jacc::acc;

#[derive(Clone, Copy)]
struct Counter(u32);

impl Counter {
    fn count(&mut self) -> u32 {
        self.0 += 1;
        self.0
    }
}

#[acc::parallel]
fn run(counters: &mut [Counter], out: &mut [u32]) {
    for i in 0..out.len() {
        out[i] = counters[i].count();
    }
}

fn main() {}
