//! Moves the boundaries of a split until the devices' measured work is even.

use std::collections::BTreeMap;

/// The boundaries stay once no device has this much more than its share.
const TOLERATED: f64 = 1.05;

/// What is known of how the work is spread along one loop.
pub struct Balance {
    /// For each boundary, the fraction of the work that belongs before it.
    fair: Vec<f64>,
    /// How much work comes before each position that has been a boundary.
    before: BTreeMap<i64, f64>,
}

impl Balance {
    pub fn new(fair: Vec<f64>) -> Self {
        Balance { fair, before: BTreeMap::from([(0, 0.0)]) }
    }

    /// Takes note of the work of each part, and gives the largest ratio of one to its fair share.
    pub fn record(&mut self, bounds: &[i64], work: &[f64]) -> f64 {
        let mut total = 0.0;
        for (&bound, work) in bounds[1..].iter().zip(work) {
            total += work;
            self.before.insert(bound, total);
        }
        let ratios = work.iter().zip(self.fair.windows(2));
        ratios.map(|(work, fair)| work / total / (fair[1] - fair[0])).fold(0.0, f64::max)
    }

    /// The boundaries to try after some with this `imbalance`, if any are worth it. No part is empty.
    pub fn next(&self, imbalance: f64) -> Option<Vec<i64>> {
        let (&count, &total) = self.before.last_key_value().filter(|_| imbalance > TOLERATED)?;
        let (parts, mut bounds) = (self.fair.len() as i64 - 1, vec![0]);
        for part in 1..parts {
            let wanted = total * self.fair[part as usize];
            let (&low, &least) = self.before.iter().rfind(|(_, work)| **work <= wanted)?;
            let (&high, &most) = self.before.range(low + 1..).next()?;
            let steps = (high - low) as f64 * (wanted - least) / (most - least);
            let previous = bounds[part as usize - 1];
            bounds.push((low + steps.round() as i64).clamp(previous + 1, count - (parts - part)));
        }
        bounds.push(count);
        Some(bounds)
    }
}

#[cfg(test)]
mod tests {
    use super::Balance;

    /// The imbalance at which it settles for four devices, and after how many tries.
    fn settled(work: impl Fn(i64) -> f64) -> (f64, usize) {
        let mut balance = Balance::new(vec![0.0, 0.25, 0.5, 0.75, 1.0]);
        let mut bounds = vec![0, 250, 500, 750, 1000];
        for tries in 1..20 {
            let parts: Vec<f64> =
                bounds.windows(2).map(|it| (it[0]..it[1]).map(&work).sum()).collect();
            let imbalance = balance.record(&bounds, &parts);
            match balance.next(imbalance).filter(|next| *next != bounds) {
                Some(next) => bounds = next,
                None => return (imbalance, tries),
            }
        }
        panic!("it never settles")
    }

    #[test]
    fn even_work_stays_where_it_is() {
        assert_eq!(settled(|row| 3.0 + (row % 2) as f64), (1.0, 1));
    }

    #[test]
    fn growing_and_clustered_work_is_evened_out_in_a_few_tries() {
        let clustered = |row| if (100..200).contains(&row) { 50.0 } else { 1.0 };
        for (imbalance, tries) in [settled(|row| row as f64 + 1.0), settled(clustered)] {
            assert!(imbalance <= 1.05 && tries <= 5, "{imbalance} after {tries}");
        }
    }

    #[test]
    fn one_heavy_row_leaves_each_device_some() {
        let (imbalance, _) = settled(|row| if row == 0 { 1e9 } else { 1.0 });
        assert!(imbalance < 4.0);
    }
}
