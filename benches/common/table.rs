//! Prints results as a Markdown table.

use crate::race::Spread;

/// The widths of the columns.
pub struct Table(Vec<usize>);

impl Table {
    /// Prints the header, from each column's title and width.
    pub fn start(columns: impl IntoIterator<Item = (impl Into<String>, usize)>) -> Self {
        let (titles, widths): (Vec<_>, _) = columns.into_iter().unzip();
        let table = Table(widths);
        table.print_row(titles.into_iter().map(Into::into));
        table.print_row(table.0.iter().map(|width| "-".repeat(width - 1) + ":"));
        table
    }

    pub fn print_row(&self, cells: impl IntoIterator<Item = String>) {
        let padded = cells.into_iter().zip(&self.0).map(|(cell, width)| format!("{cell:>width$}"));
        println!("| {} |", padded.collect::<Vec<_>>().join(" | "));
    }
}

/// With three significant digits, or more before the point.
pub fn figure(value: f64) -> String {
    let decimals = (2.0 - value.log10().floor()).clamp(0.0, 6.0) as usize;
    format!("{value:.decimals$}")
}

/// The median in microseconds, ± half the interquartile range.
pub fn time(Spread { low, median, high }: &Spread) -> String {
    format!("{} ±{:2.0}%", figure(median * 1e6), (high - low) / 2.0 / median * 100.0)
}

/// The median, and the quartiles.
pub fn ratio(Spread { low, median, high }: &Spread) -> String {
    format!("{median:.2} ({low:.2}–{high:.2})")
}
