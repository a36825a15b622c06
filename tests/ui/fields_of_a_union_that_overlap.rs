use jacc::acc;

#[derive(Clone, Copy)]
union Bits {
    signed: i64,
    unsigned: u64,
}

#[acc::parallel]
fn run(a: &mut [Bits]) {
    for i in 1..a.len() {
        a[i].signed = unsafe { a[i - 1].unsigned } as i64 + 1;
    }
}

fn main() {}
