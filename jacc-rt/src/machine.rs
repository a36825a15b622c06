//! What the planner knows of the devices, and how long things take on them.

/// The devices, as they describe themselves. It is the same in every run.
#[derive(Debug)]
pub struct Machine {
    pub devices: Vec<Specification>,
}

#[derive(Clone, Copy, Debug)]
pub struct Specification {
    /// In bytes.
    pub memory: usize,
    /// That of its memory, in bytes a second. Devices get work in proportion to it.
    pub bandwidth: f64,
}

/// What it costs to give devices work, in seconds.
#[derive(Clone, Copy, Debug)]
pub struct Rates {
    /// The host's time to queue a kernel, and the least that one takes.
    pub launch: f64,
    /// Between the host and a device. The host waits for each copy.
    pub host: Link,
    /// Between two devices.
    pub peer: Link,
}

#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub latency: f64,
    /// In bytes a second.
    pub bandwidth: f64,
}

impl Specification {
    /// An H100 SXM, with its published bandwidth for the STREAM triad.
    pub const H100: Self = Specification { memory: 80 << 30, bandwidth: 2.97e12 };
}

impl Rates {
    /// Published figures for H100s with NVLink and pageable host memory. The latencies are assumed.
    pub const NOMINAL: Self = Rates {
        launch: 2.5e-6,
        host: Link { latency: 10e-6, bandwidth: 8e9 },
        peer: Link { latency: 5e-6, bandwidth: 380e9 },
    };
}

impl Link {
    pub fn seconds(self, copies: usize, bytes: f64) -> f64 {
        copies as f64 * self.latency + bytes / self.bandwidth
    }
}

impl Machine {
    /// The bandwidth of the first `devices` together.
    pub fn bandwidth(&self, devices: usize) -> f64 {
        self.devices[..devices].iter().map(|device| device.bandwidth).sum()
    }

    /// The fraction of the work that goes to those before `device`, when the first `devices` share it.
    pub fn share_before(&self, device: usize, devices: usize) -> f64 {
        self.bandwidth(device) / self.bandwidth(devices)
    }

    /// How many of `count` equal things go to those before `device`, rounded down.
    pub fn count_before(&self, count: i64, device: usize, devices: usize) -> i64 {
        let weight = |devices: usize| -> i128 {
            self.devices[..devices].iter().map(|device| device.bandwidth as i128).sum()
        };
        (i128::from(count) * weight(device)).div_euclid(weight(devices)) as i64
    }
}

#[cfg(test)]
impl Machine {
    pub fn of_h100s(devices: usize) -> Self {
        Machine { devices: vec![Specification::H100; devices] }
    }
}
