//! The shape of a periodic grid.

/// The points along each axis, each a power of two. Neighbours along x are neighbours in memory.
#[derive(Clone, Copy)]
pub struct Grid {
    pub nx: usize,
    pub ny: usize,
    pub nz: usize,
}

#[derive(Clone, Copy)]
pub struct Axis {
    pub len: usize,
    /// The distance in memory between neighbours.
    pub stride: usize,
}

impl Grid {
    pub fn points(self) -> usize {
        self.nx * self.ny * self.nz
    }

    /// x, y and z.
    pub fn axes(self) -> [Axis; 3] {
        let Grid { nx, ny, nz } = self;
        [(nx, 1), (ny, nx), (nz, nx * ny)].map(|(len, stride)| Axis { len, stride })
    }
}
