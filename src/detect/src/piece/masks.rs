//! Reads runs and humps off the bitmaps of 64 bytes.

/// A bit for each byte of a block.
#[derive(Clone, Copy, Default)]
pub(super) struct Masks {
    pub alphanumeric: u64,
    /// Digits, and letters that are no capitals.
    pub small: u64,
}

/// The capitals that start a part of a name.
pub(super) struct Humps {
    /// As in `apiKey`.
    pub after_small: u64,
    /// As in `APIKey`.
    pub after_capitals: u64,
    /// The other capitals after small letters, which are many where case is random.
    pub noise: u64,
}

impl Masks {
    /// Where runs of letters and digits start.
    #[inline(always)]
    pub fn starts(self, previous: Masks) -> u64 {
        self.alphanumeric & !(self.alphanumeric << 1 | previous.alphanumeric >> 63)
    }

    /// Whether a capital has a letter or digit before it, and may have a small one beside it.
    #[inline(always)]
    pub fn may_have_humps(self, previous: Masks) -> bool {
        let beside_small = self.small << 1 | self.small >> 1 | 1 | 1 << 63;
        self.capitals() & !self.starts(previous) & beside_small != 0
    }

    #[inline(always)]
    pub fn humps(self, previous: Masks, next: Masks) -> Humps {
        let (capitals, small) = (self.capitals(), self.small);
        let before = |own: u64, earlier: u64, by: u32| own << by | earlier >> (64 - by);
        let small_before = |by| before(small, previous.small, by);
        let capital_before = |by| before(capitals, previous.capitals(), by);
        let small_after = |by: u32| small >> by | next.small << (64 - by);
        let rises = capitals & small_before(1);
        let after_small = rises & small_before(2) & small_after(1);
        let in_capitals = capitals & capital_before(1) & capital_before(2);
        Humps {
            after_small,
            after_capitals: in_capitals & small_after(1) & small_after(2),
            noise: rises ^ after_small,
        }
    }

    #[inline(always)]
    fn capitals(self) -> u64 {
        self.alphanumeric & !self.small
    }

    /// The runs of letters and digits that have three of `bits` or more.
    #[inline(always)]
    pub fn runs_with_three(self, bits: u64) -> u64 {
        let runs = self.alphanumeric;
        // A carry goes from the first of a run's bits to its end.
        let onwards = |bits: u64| (runs.wrapping_add(bits) ^ runs | bits) & runs;
        let but_first = |bits: u64| bits & onwards(bits) << 1;
        let (mut found, mut unbroken) = (onwards(but_first(but_first(bits))), runs);
        if found != 0 {
            for step in [1, 2, 4, 8, 16, 32] {
                found |= unbroken & found >> step;
                unbroken &= unbroken >> step;
            }
        }
        found
    }
}
