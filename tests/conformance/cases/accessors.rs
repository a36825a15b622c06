//! Structs that give their array out through `Index` or a getter.

use jacc::acc;

#[acc::offload]
mod matrices {
    use std::ops::{Index, IndexMut};

    use jacc::acc;

    pub struct Pairs<T> {
        pub cells: Vec<T>,
        pub side: usize,
    }

    impl<T> Index<(usize, usize)> for Pairs<T> {
        type Output = T;

        fn index(&self, (i, j): (usize, usize)) -> &T {
            &self.cells[i * self.side + j]
        }
    }

    impl<T> IndexMut<(usize, usize)> for Pairs<T> {
        fn index_mut(&mut self, (i, j): (usize, usize)) -> &mut T {
            &mut self.cells[i * self.side + j]
        }
    }

    impl<T: Copy + Send + Sync> Pairs<T> {
        #[acc::data(copy(self.cells))]
        #[acc::parallel]
        pub fn transpose(&mut self, other: &Pairs<T>) {
            for i in 0..self.side {
                for j in 0..self.side {
                    self[(i, j)] = other[(j, i)];
                }
            }
        }
    }

    pub struct Rows {
        pub cells: Vec<i64>,
        pub width: usize,
    }

    impl Index<usize> for Rows {
        type Output = [i64];

        fn index(&self, row: usize) -> &[i64] {
            &self.cells[row * self.width..(row + 1) * self.width]
        }
    }

    impl IndexMut<usize> for Rows {
        fn index_mut(&mut self, row: usize) -> &mut [i64] {
            &mut self.cells[row * self.width..(row + 1) * self.width]
        }
    }

    impl Rows {
        fn cells(&self) -> &[i64] {
            &self.cells
        }

        fn cells_mut(&mut self) -> &mut [i64] {
            &mut self.cells
        }
    }

    #[acc::parallel]
    pub fn add_next_row_and_all(to: &mut Rows, from: &Rows, height: usize) {
        for i in 0..height - 1 {
            for j in 0..to.width {
                to[i][j] += from[i + 1][j];
            }
        }
        for (i, (to, cell)) in to.cells_mut().iter_mut().zip(from.cells()).enumerate() {
            *to += 10 * cell + 100 * from.cells()[i];
        }
    }
}

#[test]
fn a_pair_of_indices() {
    let from = matrices::Pairs { cells: (1..=9).collect(), side: 3 };
    let mut to = matrices::Pairs { cells: vec![0; 9], side: 3 };
    to.transpose(&from);
    assert_eq!(to.cells, [1, 4, 7, 2, 5, 8, 3, 6, 9]);
}

#[test]
fn rows_and_getters() {
    let from = matrices::Rows { cells: (1..=6).collect(), width: 2 };
    let mut to = matrices::Rows { cells: vec![0; 6], width: 2 };
    matrices::add_next_row_and_all(&mut to, &from, 3);
    assert_eq!(to.cells, [113, 224, 335, 446, 550, 660]);
}
