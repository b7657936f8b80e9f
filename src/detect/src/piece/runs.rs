//! Finds the runs of letters and digits that are too long or too short to be ordinary words.

use super::lanes::push_positions;

/// This many letters and digits in a row may be an encoding or a credential.
pub(crate) const LONG_RUN: usize = 16;
/// Each look at the bitmap of letters and digits answers for this many bytes.
const STRIDE: usize = 64 - LONG_RUN;

#[derive(Default)]
pub(crate) struct Runs {
    /// The starts of runs of at least [`LONG_RUN`] letters and digits.
    pub long: Vec<u16>,
    /// Places in such runs, from which as many still follow: their starts, and one in each stride.
    pub probes: Vec<u16>,
    /// Places from which several words of one or two characters follow.
    pub spaced: Vec<u16>,
}

impl Runs {
    /// Replaces the content with the runs of a text, given a bit for each of its letters and digits.
    #[inline(never)]
    pub(super) fn find(&mut self, bitmap: &[u8], length: usize) -> Option<()> {
        self.long.clear();
        self.probes.clear();
        self.spaced.clear();
        let mut previous = 0;
        for base in (0..length).step_by(STRIDE) {
            let bits = u64::from_le_bytes(*bitmap.get(base / 8..)?.first_chunk()?);
            let starts = bits & !(bits << 1 | previous);
            previous = bits >> (STRIDE - 1) & 1;
            let long = [1, 2, 4, 8].iter().fold(bits, |run, by| run & run >> by);
            let (twos, threes) = (starts & starts >> 2, starts & starts >> 3);
            let spaced = twos & twos >> 4 | threes & threes >> 6 & starts >> 12;
            let own = (1 << STRIDE) - 1;
            if (long | spaced) & own != 0 {
                push_positions(&mut self.long, long & starts & own, base);
                push_positions(&mut self.probes, long & (starts | 1) & own, base);
                push_positions(&mut self.spaced, spaced & own, base);
            }
        }
        Some(())
    }
}
