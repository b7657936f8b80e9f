//! Sets of small numbers.

/// A bit for each number below `8 * BYTES`.
#[derive(Clone, Copy)]
#[repr(align(32))]
pub(crate) struct Bits<const BYTES: usize>(pub [u8; BYTES]);

impl<const BYTES: usize> Bits<BYTES> {
    pub fn of(numbers: impl IntoIterator<Item = u16>) -> Self {
        let mut set = Bits([0; BYTES]);
        for number in numbers {
            set.0
                .get_mut(usize::from(number / 8))
                .into_iter()
                .for_each(|it| *it |= 1 << (number % 8));
        }
        set
    }

    /// The union of the members of `sets` that `chosen` numbers, and of `self`.
    pub fn with(mut self, sets: &[Self], chosen: &[u16]) -> Self {
        for set in chosen.iter().filter_map(|&set| sets.get(usize::from(set))) {
            self.0
                .iter_mut()
                .zip(&set.0)
                .for_each(|(all, more)| *all |= more);
        }
        self
    }

    #[inline(always)]
    pub fn contains(&self, number: u16) -> bool {
        self.0
            .get(usize::from(number / 8))
            .is_some_and(|bits| bits >> (number % 8) & 1 != 0)
    }
}
