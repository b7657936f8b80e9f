//! Classifies 64 bytes of folded text at once.

use mcp_shield_rulebook::key::{BOUNDARY, DIGIT_LETTERS};
use wide::{u8x16, u16x8};

use super::lanes::{ByteRange, load};

/// A bit for each byte of a block.
#[derive(Clone, Copy, Default)]
pub(super) struct Masks {
    pub alphanumeric: u64,
    /// Capitals, and the first bytes of characters outside ASCII.
    prominent: u64,
}

impl Masks {
    #[inline(always)]
    pub fn starts(self, previous: Masks) -> u64 {
        let follows_word = self.alphanumeric << 1 | previous.alphanumeric >> 63;
        self.alphanumeric & !follows_word | self.foreign()
    }

    #[inline(always)]
    pub fn foreign(self) -> u64 {
        self.prominent & !self.alphanumeric
    }

    /// Capitals with two small letters before them and one after, unless case looks random.
    #[inline(always)]
    pub fn humps(self, previous: Masks) -> u64 {
        let small = self.alphanumeric & !self.prominent;
        let small_before = previous.alphanumeric & !previous.prominent;
        let rises = self.alphanumeric & self.prominent & (small << 1 | small_before >> 63);
        if rises == 0 {
            return 0;
        }
        let humps = rises & (small << 2 | small_before >> 62) & (small >> 1 | 1 << 63);
        if (rises & !humps).count_ones() > humps.count_ones() {
            0
        } else {
            humps
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Classifier {
    capitals: ByteRange,
    small_letters: ByteRange,
    digits: ByteRange,
    continuations: ByteRange,
    leads: ByteRange,
    case_bit: u8x16,
    zero: u8x16,
    /// What to add to each digit's key byte to get that of the letter it stands for.
    digit_to_letter: u8x16,
    boundary: u8x16,
}

pub(super) const CLASSIFIER: Classifier = Classifier {
    capitals: ByteRange::new(b'A', b'Z'),
    small_letters: ByteRange::new(b'a', b'z'),
    digits: ByteRange::new(b'0', b'9'),
    continuations: ByteRange::new(0x80, 0xBF),
    leads: ByteRange::new(0xC2, 0xF4),
    case_bit: u8x16::splat(0x20),
    zero: u8x16::splat(b'0'),
    digit_to_letter: u8x16::from_array({
        let mut differences = [0; 16];
        let (mut digit, mut letters, mut rest) =
            (b'0', DIGIT_LETTERS.as_slice(), differences.as_mut_slice());
        while let ([letter, more @ ..], [difference, others @ ..]) = (letters, rest) {
            *difference = 2 * (*letter - digit);
            (digit, letters, rest) = (digit + 1, more, others);
        }
        differences
    }),
    boundary: u8x16::splat(BOUNDARY),
};

impl Classifier {
    /// Writes the key byte of each byte of a block.
    #[inline(always)]
    pub fn block(&self, block: &[u8; 64], keys: &mut [u8; 64]) -> Masks {
        let mut masks = Masks::default();
        let mut quarter = |at: usize| {
            let (keys, alphanumeric, prominent) = self.lanes(load(block, at));
            masks.alphanumeric |= u64::from(alphanumeric.to_bitmask()) << at;
            masks.prominent |= u64::from(prominent.to_bitmask()) << at;
            keys
        };
        *keys = bytemuck::cast([quarter(0), quarter(16), quarter(32), quarter(48)]);
        masks
    }

    #[inline(always)]
    fn lanes(&self, bytes: u8x16) -> (u8x16, u8x16, u8x16) {
        let capital = self.capitals.holds(bytes);
        let alphanumeric = capital | self.small_letters.holds(bytes) | self.digits.holds(bytes);
        // Written as a sum of different vectors, since x86 has no shift of bytes.
        let case_bit = capital & self.case_bit;
        let doubled = (bytes | case_bit) + bytes + case_bit;
        let keys = doubled + self.digit_to_letter.shuffle_zeroing(bytes - self.zero);
        let continues = alphanumeric | self.continuations.holds(bytes);
        (
            keys | self.boundary & !continues,
            alphanumeric,
            capital | self.leads.holds(bytes),
        )
    }
}

/// The positions of the bits of each byte.
static POSITIONS: [u16x8; 256] = {
    let mut table = [u16x8::ZERO; 256];
    let mut rest = table.as_mut_slice();
    while let [before @ .., entry] = rest {
        let (mut bits, mut positions) = (before.len(), [0; 8]);
        let mut room = positions.as_mut_slice();
        while let [position, more @ ..] = room {
            *position = bits.trailing_zeros() as u16;
            (bits, room) = (bits & bits.wrapping_sub(1), more);
        }
        (*entry, rest) = (u16x8::from_array(positions), before);
    }
    table
};

/// Writes the position of each bit of `bitmap`, counted from `first`, and returns their number.
/// Eight are written for each byte and only the true ones counted, which costs less than a branch.
#[inline(always)]
pub(crate) fn write_positions(
    bitmap: impl Iterator<Item = u64>,
    first: u16,
    positions: &mut [u16],
) -> usize {
    let (mut count, mut base, step) = (
        0,
        u16x8::splat(first),
        std::hint::black_box(u16x8::splat(8)),
    );
    for bits in bitmap {
        let Some(room) = positions
            .get_mut(count..)
            .and_then(<[u16]>::first_chunk_mut::<72>)
        else {
            break;
        };
        let mut written = 0;
        for byte in bits.to_le_bytes() {
            let eight = room.get_mut(written..).and_then(<[u16]>::first_chunk_mut);
            if let (Some(eight), Some(&offsets)) = (eight, POSITIONS.get(usize::from(byte))) {
                *eight = (base + offsets).to_array();
            }
            (written, base) = (written + byte.count_ones() as usize, base + step);
        }
        count += written;
    }
    count
}
