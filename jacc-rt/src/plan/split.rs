//! A way to share a nest's iterations among the devices.

use jacc_kernels::Extent;

/// The cells of a grid that is cut through the iterations. Devices take them in row-major order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Split {
    pub space: Vec<Extent>,
    pub cuts: Vec<Cut>,
}

/// One loop, cut into consecutive parts. Some may be empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cut {
    pub level: usize,
    /// How many iterations come before each part, and then how many there are.
    pub bounds: Vec<i64>,
    /// Whether they are counted from the loop's last.
    pub backwards: bool,
}

/// One device's iterations.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Share {
    pub device: usize,
    pub space: Vec<Extent>,
}

impl Split {
    /// All of `space` on one device.
    pub fn whole(space: &[Extent], device: usize) -> Self {
        let bounds = std::iter::repeat_n(0, device + 1).chain([space[0].count()]).collect();
        Split { space: space.to_vec(), cuts: vec![Cut { level: 0, bounds, backwards: false }] }
    }

    /// The shares that are not empty, by ascending device.
    pub fn shares(&self) -> Vec<Share> {
        let mut shares = vec![Share { device: 0, space: self.space.clone() }];
        for Cut { level, bounds, backwards } in &self.cuts {
            let (Extent { start, end }, parts) = (self.space[*level], bounds.len() - 1);
            let part_of = |share: &Share, part: usize| {
                let (from, to) = (bounds[part], bounds[part + 1]);
                let extent = match backwards {
                    false => Extent { start: start + from, end: start + to },
                    true => Extent { start: end - to, end: end - from },
                };
                let mut space = share.space.clone();
                space[*level] = common(space[*level], extent);
                (space[*level].count() > 0)
                    .then_some(Share { device: share.device * parts + part, space })
            };
            let parts_of = |share| (0..parts).filter_map(move |part| part_of(share, part));
            shares = shares.iter().flat_map(parts_of).collect();
        }
        shares
    }

    /// The fraction of the iterations that the other split gives to another device.
    pub fn distance(&self, other: &Split) -> f64 {
        let others = other.shares();
        let kept = |share: Share| -> Option<f64> {
            let other = others.iter().find(|other| other.device == share.device)?;
            let levels = share.space.iter().zip(&other.space).zip(&self.space);
            Some(
                levels
                    .map(|((&a, &b), all)| common(a, b).count() as f64 / all.count() as f64)
                    .product(),
            )
        };
        1.0 - self.shares().into_iter().filter_map(kept).sum::<f64>()
    }

    /// The fraction of the iterations in one step of each loop that is cut.
    pub fn grain(&self) -> f64 {
        self.cuts.iter().map(|cut| 1.0 / self.space[cut.level].count() as f64).sum()
    }
}

fn common(a: Extent, b: Extent) -> Extent {
    Extent { start: a.start.max(b.start), end: a.end.min(b.end) }
}
