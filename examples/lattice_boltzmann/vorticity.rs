//! Colours a flow by its spin: red one way, blue the other, and grey where it is solid.

use crate::lattice::{Lattice, velocity};

const SOLID: [u8; 3] = [70; 3];

/// One pixel for each cell. A vorticity of `strong` or more gets the full colour.
pub fn paint(lattice: &Lattice, strong: f64) -> Vec<[u8; 3]> {
    let width = lattice.width;
    let flow = |x: usize, y: usize| velocity(&lattice.cells[y * width + x % width]);
    let pixel = |at: usize| {
        if lattice.solid[at] {
            return SOLID;
        }
        let (x, y) = (at % width, at / width);
        let along = flow(x + 1, y)[1] - flow(x + width - 1, y)[1];
        let across = flow(x, y + 1)[0] - flow(x, y - 1)[0];
        let vorticity = (along - across) / 2.0;
        let pale = (255.0 * (1.0 - vorticity.abs() / strong)) as u8;
        if vorticity > 0.0 { [255, pale, pale] } else { [pale, pale, 255] }
    };
    (0..lattice.cells.len()).map(pixel).collect()
}
