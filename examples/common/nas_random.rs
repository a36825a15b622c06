//! The random numbers of the NAS benchmarks: x ← 5¹³·x mod 2⁴⁶.

const MULTIPLIER: u64 = 5u64.pow(13);
const MODULUS: u64 = 1 << 46;

pub struct Random(u64);

impl Random {
    /// The sequence from `seed` without its first `skipped` numbers, reached in logarithmic time.
    pub fn after(seed: u64, mut skipped: u64) -> Self {
        let (mut state, mut power) = (seed, MULTIPLIER);
        while skipped > 0 {
            if skipped % 2 == 1 {
                state = multiply(state, power);
            }
            power = multiply(power, power);
            skipped /= 2;
        }
        Random(state)
    }

    /// The next number, between 0 and 1.
    pub fn uniform(&mut self) -> f64 {
        self.0 = multiply(self.0, MULTIPLIER);
        self.0 as f64 / MODULUS as f64
    }
}

/// The modulus divides 2⁶⁴, so wrapping loses nothing.
fn multiply(a: u64, b: u64) -> u64 {
    a.wrapping_mul(b) % MODULUS
}
