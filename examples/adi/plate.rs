//! The Peaceman-Rachford method for the heat equation, on a square whose edges are held at zero.

use jacc::acc::{self, Array};

/// `n` by `n` inner points and the edges around them, in rows of `n + 2`.
pub struct Plate {
    lines: Lines,
    temperature: Array<f64>,
    /// The temperature after half a step.
    halfway: Array<f64>,
}

impl Plate {
    /// `ratio` is the diffusivity times half the time step, over the square of the spacing.
    pub fn new(n: usize, ratio: f64, temperature: impl Fn(usize, usize) -> f64) -> Self {
        let zeros = vec![0.0; (n + 2) * (n + 2)];
        let mut start = zeros.clone();
        for (x, y) in inner_points(n) {
            start[y * (n + 2) + x] = temperature(x, y);
        }
        Plate { lines: Lines::new(n, ratio), temperature: start.into(), halfway: zeros.into() }
    }

    /// Half a step that is implicit along the rows, and then half that is along the columns.
    pub fn step(&mut self) {
        let row = self.lines.n + 2;
        self.lines.solve(&self.temperature, &mut self.halfway, 1, row);
        self.lines.solve(&self.halfway, &mut self.temperature, row, 1);
    }

    /// The x, y and temperature of each inner point.
    pub fn temperatures(&self) -> impl Iterator<Item = (usize, usize, f64)> {
        let (n, temperature) = (self.lines.n, &self.temperature[..]);
        inner_points(n).map(move |(x, y)| (x, y, temperature[y * (n + 2) + x]))
    }
}

fn inner_points(n: usize) -> impl Iterator<Item = (usize, usize)> {
    (1..=n).flat_map(move |y| (1..=n).map(move |x| (x, y)))
}

/// The tridiagonal system of a row or a column: `1 + 2 * ratio` on the diagonal, and `-ratio` beside
/// it. All lines have the same one, so it is factorised once.
struct Lines {
    n: usize,
    ratio: f64,
    /// The reciprocal of the pivot at each point of a line, and zero at its first edge.
    inverse_pivots: Array<f64>,
}

impl Lines {
    fn new(n: usize, ratio: f64) -> Self {
        let mut inverse_pivots = vec![0.0; n + 1];
        for k in 1..=n {
            inverse_pivots[k] = 1.0 / (1.0 + 2.0 * ratio - ratio * ratio * inverse_pivots[k - 1]);
        }
        Lines { n, ratio, inverse_pivots: inverse_pivots.into() }
    }

    /// Diffuses `old` explicitly across the lines, and implicitly along each by Thomas's algorithm.
    /// The points of a line are `along` apart, and the lines are `across` apart.
    #[acc::parallel]
    fn solve(&self, old: &Array<f64>, new: &mut Array<f64>, along: usize, across: usize) {
        let Lines { n, ratio, ref inverse_pivots } = *self;
        for line in 1..=n {
            let mut previous = 0.0;
            for k in 1..=n {
                let at = line * across + k * along;
                let known = old[at] + ratio * (old[at - across] - 2.0 * old[at] + old[at + across]);
                previous = (known + ratio * previous) * inverse_pivots[k];
                new[at] = previous;
            }
            for k in (1..n).rev() {
                let at = line * across + k * along;
                new[at] += ratio * inverse_pivots[k] * new[at + along];
            }
        }
    }
}
