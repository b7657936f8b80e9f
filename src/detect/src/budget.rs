//! The limit on work that keeps a scan's time linear in the size of its text.

use std::cell::Cell;

/// Units that every scan may spend. A unit is roughly a nanosecond.
const FLOOR: u64 = 4_000_000;
/// Further units for each byte.
const PER_BYTE: u64 = 200;

/// What is left of a scan's allowance.
pub(crate) struct Budget(Cell<u64>);

impl Budget {
    pub fn for_length(length: usize) -> Budget {
        Budget(Cell::new(FLOOR + PER_BYTE * length as u64))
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
