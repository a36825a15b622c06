//! The D2Q9 lattice Boltzmann method, with BGK collisions, in a channel whose ends are joined.

use indicatif::ProgressBar;
use jacc::acc;

/// How much fluid moves in each direction. Directions `q` and `8 - q` are opposite.
pub type Cell = [f64; 9];

const CX: [isize; 9] = [-1, 0, 1, -1, 0, 1, -1, 0, 1];
const CY: [isize; 9] = [-1, -1, -1, 0, 0, 0, 1, 1, 1];
const WEIGHTS: Cell = {
    let (rest, straight, diagonal) = (4.0 / 9.0, 1.0 / 9.0, 1.0 / 36.0);
    [diagonal, straight, diagonal, straight, rest, straight, diagonal, straight, diagonal]
};

#[derive(Clone, Copy)]
pub struct Fluid {
    pub viscosity: f64,
    /// What drives it along the channel, in place of a fall in pressure.
    pub force: f64,
}

impl Fluid {
    // Where rustc's own code runs the loop, LLVM would leave this a call.
    #[inline(always)]
    pub fn collide(&self, cell: Cell) -> Cell {
        let rate = 1.0 / (3.0 * self.viscosity + 0.5);
        let target = equilibrium(density(&cell), velocity(&cell));
        std::array::from_fn(|q| {
            let push = 3.0 * WEIGHTS[q] * CX[q] as f64 * self.force;
            cell[q] + rate * (target[q] - cell[q]) + push
        })
    }
}

/// Cells in rows of `width`. The first and the last row are solid.
pub struct Lattice {
    pub width: usize,
    pub height: usize,
    pub solid: Vec<bool>,
    pub cells: Vec<Cell>,
}

impl Lattice {
    #[acc::data(copy(self.cells), copyin(self.solid), create(next))]
    pub fn advance(&mut self, fluid: Fluid, steps: usize, progress: &ProgressBar) {
        let size = [self.width, self.height];
        let mut next = self.cells.clone();
        for _ in 0..steps {
            step(
                fluid,
                size,
                acc::resident!(self.solid),
                acc::resident!(self.cells),
                acc::resident!(next),
            );
            std::mem::swap(&mut self.cells, &mut next);
            progress.inc(1);
        }
    }

    pub fn mass(&self) -> f64 {
        self.cells.iter().map(density).sum()
    }
}

/// Streams and collides once, from `cells` into `next`.
#[acc::parallel(present(solid, cells, next))]
pub fn step(
    fluid: Fluid,
    [width, height]: [usize; 2],
    solid: &[bool],
    cells: &[Cell],
    next: &mut [Cell],
) {
    for y in 1..height - 1 {
        for x in 0..width {
            let here = y * width + x;
            if solid[here] {
                continue;
            }
            let mut arrived = [0.0; 9];
            // Offsets read from `CX` and `CY` could be anything, and would cost each device
            // the whole lattice. With these, it fetches one row from each neighbour.
            for row in 0..3 {
                for column in 0..3 {
                    let q = 3 * row + column;
                    let from = (y + 1 - row) * width + (x + width + 1 - column) % width;
                    // What set out towards a solid cell bounces back.
                    arrived[q] = if solid[from] { cells[here][8 - q] } else { cells[from][q] };
                }
            }
            next[here] = fluid.collide(arrived);
        }
    }
}

fn density(cell: &Cell) -> f64 {
    cell.iter().sum()
}

pub fn velocity(cell: &Cell) -> [f64; 2] {
    let momentum = |c: [isize; 9]| (0..9).map(|q| cell[q] * c[q] as f64).sum::<f64>();
    [momentum(CX) / density(cell), momentum(CY) / density(cell)]
}

pub fn equilibrium(density: f64, [ux, uy]: [f64; 2]) -> Cell {
    std::array::from_fn(|q| {
        let along = CX[q] as f64 * ux + CY[q] as f64 * uy;
        WEIGHTS[q] * density * (1.0 + 3.0 * along + 4.5 * along * along - 1.5 * (ux * ux + uy * uy))
    })
}
