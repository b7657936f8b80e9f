//! The limit on work that keeps a scan's time linear in the size of its text.

use std::cell::Cell;

use crate::Carrier;

/// Units that every scan may spend. A unit is about two nanoseconds.
const FLOOR: u64 = 1_500_000;
/// Further units for each byte. Ordinary text takes about one.
const PER_BYTE: u64 = 10;
/// Honest definitions are full of orders, and take about three times as much.
const PER_BYTE_OF_DEFINITION: u64 = 24;

/// What is left of a scan's allowance.
pub(crate) struct Budget(Cell<u64>);

impl Budget {
    pub fn new(length: usize, carrier: Carrier) -> Budget {
        let per_byte = if carrier == Carrier::Definition {
            PER_BYTE_OF_DEFINITION
        } else {
            PER_BYTE
        };
        Budget(Cell::new(FLOOR + per_byte * length as u64))
    }

    /// Takes `units`, and says whether work may go on.
    #[inline]
    pub fn spend(&self, units: usize) -> bool {
        self.0.set(self.0.get().saturating_sub(units as u64));
        !self.is_spent()
    }

    pub fn spend_all(&self) {
        self.0.set(0);
    }

    #[inline]
    pub fn is_spent(&self) -> bool {
        self.0.get() == 0
    }
}
