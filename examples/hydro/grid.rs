//! A staggered grid on the unit square: where the points of each field lie, and how they are stored.

use jacc::acc::Array;

/// The layers of points beyond each wall. It is also the first x and y within the walls.
pub const GHOSTS: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum Axis {
    X,
    Y,
}

impl Axis {
    pub const BOTH: [Axis; 2] = [Axis::X, Axis::Y];

    pub fn other(self) -> Axis {
        match self {
            Axis::X => Axis::Y,
            Axis::Y => Axis::X,
        }
    }
}

/// `n` by `n` cells. A cell has the x and y of its lowest corner, as have the faces that meet there.
#[derive(Clone, Copy)]
pub struct Grid {
    pub n: usize,
}

impl Grid {
    pub fn spacing(self) -> f64 {
        1.0 / self.n as f64
    }

    pub fn cell_volume(self) -> f64 {
        self.spacing().powi(2)
    }

    pub fn cells(self) -> Layout {
        self.layout([false, false])
    }

    /// The corners of the cells.
    pub fn nodes(self) -> Layout {
        self.layout([true, true])
    }

    /// The faces that a flow along `axis` crosses.
    pub fn faces(self, axis: Axis) -> Layout {
        self.layout([axis == Axis::X, axis == Axis::Y])
    }

    fn layout(self, on_walls: [bool; 2]) -> Layout {
        let [x_end, y_end] = on_walls.map(|extra| GHOSTS + self.n + usize::from(extra));
        Layout { x_end, y_end, width: x_end + GHOSTS, on_walls }
    }
}

/// The points of a field, in rows of `width`. Those of `GHOSTS..x_end` by `GHOSTS..y_end` are real.
#[derive(Clone, Copy)]
pub struct Layout {
    pub x_end: usize,
    pub y_end: usize,
    pub width: usize,
    on_walls: [bool; 2],
}

impl Layout {
    /// How far apart neighbours along `axis` are in memory.
    pub fn stride(self, axis: Axis) -> usize {
        [1, self.width][axis as usize]
    }

    /// The number of points along `axis`, ghosts included.
    pub fn extent(self, axis: Axis) -> usize {
        [self.x_end, self.y_end][axis as usize] + GHOSTS
    }

    /// Whether the first and last real points along `axis` lie on the walls, or half a cell within.
    pub fn on_walls(self, axis: Axis) -> bool {
        self.on_walls[axis as usize]
    }

    /// A field with `value(x, y)` at each point.
    pub fn field(self, value: impl Fn(usize, usize) -> f64) -> Array<f64> {
        let points = 0..self.width * self.extent(Axis::Y);
        points.map(|at| value(at % self.width, at / self.width)).collect::<Vec<_>>().into()
    }

    pub fn zeros(self) -> Array<f64> {
        self.field(|_, _| 0.0)
    }
}
