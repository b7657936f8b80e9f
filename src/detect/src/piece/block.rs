//! Classifies 64 bytes of folded text at once.

use mcp_shield_rulebook::key::{CONTINUES, DIGIT_LETTERS, letter_key};
use wide::{i8x16, u8x16};

use super::lanes::{ByteRange, load, shifted};
use super::masks::Masks;

/// Finds ASCII letters and digits.
#[derive(Clone, Copy)]
pub(super) struct Latin {
    case_bit: u8x16,
    letters: ByteRange,
    key_bits: u8x16,
    zero: u8x16,
    digit_keys: u8x16,
    /// As signed numbers, only the bytes of characters outside ASCII are lower.
    no_lead: i8x16,
}

pub(super) const LATIN: Latin = Latin {
    case_bit: u8x16::splat(0x20),
    letters: ByteRange::new(b'a', b'z'),
    key_bits: u8x16::splat(letter_key(0)),
    zero: u8x16::splat(b'0'),
    no_lead: i8x16::splat(0xF5_u8.cast_signed()),
    digit_keys: u8x16::from_array({
        let mut keys = [0; 16];
        let (mut letters, mut rest) = (DIGIT_LETTERS.as_slice(), keys.as_mut_slice());
        while let ([letter, more @ ..], [key, others @ ..]) = (letters, rest) {
            (*key, letters, rest) = (letter_key(*letter), more, others);
        }
        keys
    }),
};

impl Latin {
    /// Writes the key byte of each ASCII byte of a block, and 0 for the others. Says if there are any.
    #[inline(always)]
    pub fn block(&self, block: &[u8; 64], keys: &mut [u8x16; 4]) -> (Masks, bool) {
        let (mut alphanumeric, mut case_bits, mut lowest) = (0, 0, i8x16::splat(i8::MAX));
        for (at, keys) in (0..).step_by(16).zip(keys) {
            let bytes = load(block, at);
            let letters =
                self.letters.holds(bytes | self.case_bit) & (shifted(bytes, 1) | self.key_bits);
            *keys = letters | self.digit_keys.shuffle_zeroing(bytes - self.zero);
            alphanumeric |= u64::from(keys.to_bitmask()) << at;
            case_bits |= u64::from(shifted(bytes, 2).to_bitmask()) << at;
            lowest = lowest.min(bytes.cast_signed());
        }
        let small = alphanumeric & case_bits;
        (
            Masks {
                alphanumeric,
                small,
            },
            lowest.simd_lt(self.no_lead).any(),
        )
    }
}

/// Finds the characters outside ASCII.
#[derive(Clone, Copy)]
pub(super) struct Foreign {
    /// As signed numbers, only the further bytes of a character are lower.
    lowest_lead: i8x16,
    leads: ByteRange,
    continues: u8x16,
}

pub(super) const FOREIGN: Foreign = Foreign {
    lowest_lead: i8x16::splat(0xC0_u8.cast_signed()),
    leads: ByteRange::new(0xC2, 0xF4),
    continues: u8x16::splat(CONTINUES),
};

impl Foreign {
    /// Adds their key bytes, and returns a bit for each first byte and one for each further byte.
    #[inline(always)]
    pub fn block(&self, block: &[u8; 64], keys: &mut [u8x16; 4]) -> (u64, u64) {
        let (mut starts, mut further) = (0, 0);
        for (at, keys) in (0..).step_by(16).zip(keys) {
            let bytes = load(block, at);
            let leads = self.leads.holds(bytes);
            let tails = bytes
                .cast_signed()
                .simd_lt(self.lowest_lead)
                .cast_unsigned();
            let doubled = shifted(bytes, 1) & !self.continues;
            *keys |= (leads | tails) & doubled | tails & self.continues;
            starts |= u64::from(leads.to_bitmask()) << at;
            further |= u64::from(tails.to_bitmask()) << at;
        }
        (starts, further)
    }
}
