//! Which parts of an array are current where.

use crate::sets::{IndexSet, Span};

/// The state of one array. Each element is current on the host or on at least one device.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Coherence {
    pub len: i64,
    /// The elements that are the array's own. Those between them may be in use elsewhere.
    pub own: IndexSet,
    /// The elements that are current on the host.
    pub host: IndexSet,
    /// By device.
    pub replicas: Vec<Replica>,
}

/// What one device has of an array.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Replica {
    /// The parts that it has room for: ascending, disjoint, and a buffer each.
    pub windows: Vec<Span>,
    /// The elements that are current in them.
    pub current: IndexSet,
}

impl Coherence {
    /// An array that no device has room for.
    pub fn on_host(own: IndexSet, devices: usize) -> Self {
        let (len, host) = (own.hull().end, own.clone());
        Coherence { len, own, host, replicas: vec![Replica::default(); devices] }
    }

    /// Whether the host has all of the array.
    pub fn host_is_current(&self) -> bool {
        self.host.count() == self.own.count()
    }

    /// Records that `elements` are now current only on `device`, or on the host for `None`.
    pub fn record_write(&mut self, device: Option<usize>, elements: &IndexSet) {
        if elements.is_empty() {
            return;
        }
        let replicas = self.replicas.iter_mut().enumerate();
        let places = replicas.map(|(device, replica)| (Some(device), &mut replica.current));
        for (place, current) in places.chain([(None, &mut self.host)]) {
            *current = if place == device {
                current.union(elements)
            } else {
                current.difference(elements)
            };
        }
    }
}
