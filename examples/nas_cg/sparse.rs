//! A matrix in compressed sparse rows, which stays on the devices.

use jacc::acc::{self, Array};

pub struct Matrix {
    /// Row `i` has the entries from `starts[i]` up to `starts[i + 1]`.
    starts: Array<usize>,
    columns: Array<u32>,
    values: Array<f64>,
}

impl Matrix {
    /// Each row lists its columns, with their values.
    pub fn from_rows(rows: impl Iterator<Item: IntoIterator<Item = (usize, f64)>>) -> Self {
        let (mut starts, mut columns, mut values) = (vec![0], Vec::new(), Vec::new());
        for row in rows {
            for (column, value) in row {
                columns.push(u32::try_from(column).expect("a column fits in 32 bits"));
                values.push(value);
            }
            starts.push(values.len());
        }
        Matrix { starts: starts.into(), columns: columns.into(), values: values.into() }
    }

    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn entries(&self) -> usize {
        self.values.len()
    }

    /// The columns and values of a row, on the host.
    pub fn row(&self, i: usize) -> impl Iterator<Item = (usize, f64)> {
        (self.starts[i]..self.starts[i + 1]).map(|k| (self.columns[k] as usize, self.values[k]))
    }

    /// y = A·x.
    #[acc::parallel]
    pub fn multiply(&self, x: &Array<f64>, y: &mut Array<f64>) {
        for i in 0..y.len() {
            let mut sum = 0.0;
            #[acc::parallel(vector, reduction(+: sum))]
            for k in self.starts[i]..self.starts[i + 1] {
                sum += self.values[k] * x[self.columns[k] as usize];
            }
            y[i] = sum;
        }
    }
}
