//! Reflecting walls: the ghost points of a field are mirror images of its real ones.

use jacc::acc::{self, Array};

use super::grid::{Axis, GHOSTS, Layout};

/// Whether a field changes its sign in a mirror, as a flow towards the mirror does.
#[derive(Clone, Copy)]
pub enum Parity {
    Even,
    Odd,
}

impl Parity {
    /// That of a vector's `component`, at the ends of `axis`.
    pub fn of(component: Axis, axis: Axis) -> Parity {
        if component == axis { Parity::Odd } else { Parity::Even }
    }

    /// That of the product with an odd field.
    pub fn opposite(self) -> Parity {
        match self {
            Parity::Even => Parity::Odd,
            Parity::Odd => Parity::Even,
        }
    }
}

/// Fills all the ghosts of a scalar field, corners included.
pub fn reflect_scalar(field: &mut Array<f64>, layout: Layout) {
    for axis in Axis::BOTH {
        reflect(field, layout, axis, Parity::Even);
    }
}

/// Fills the ghosts at both ends of `axis`.
pub fn reflect(field: &mut Array<f64>, layout: Layout, axis: Axis, parity: Parity) {
    let mirror = Mirror {
        lines: layout.extent(axis.other()),
        along: layout.stride(axis),
        across: layout.stride(axis.other()),
        sign: match parity {
            Parity::Even => 1.0,
            Parity::Odd => -1.0,
        },
    };
    // A point on a wall is its own image.
    let on_wall = usize::from(layout.on_walls(axis));
    let end = layout.extent(axis) - GHOSTS;
    mirror.copy(field, GHOSTS + on_wall, 0);
    mirror.copy(field, end - on_wall - GHOSTS, end);
}

/// The lines of points that run into a wall. Their points are `along` apart, and they `across`.
struct Mirror {
    lines: usize,
    along: usize,
    across: usize,
    sign: f64,
}

impl Mirror {
    /// In each line, copies `GHOSTS` points from `from` onwards to `to` onwards, in reverse order.
    #[acc::parallel]
    fn copy(&self, field: &mut Array<f64>, from: usize, to: usize) {
        let Mirror { lines, along, across, sign } = *self;
        for line in 0..lines {
            for layer in 0..GHOSTS {
                let original = field[line * across + (from + GHOSTS - 1 - layer) * along];
                field[line * across + (to + layer) * along] = sign * original;
            }
        }
    }
}
