//! Opens base64 and hex.
//!
//! Most long runs are media, hashes and ids, so a run is not decoded but probed, at its start and
//! every 48 bytes. A probe asks whether 16 symbols spell text in any alignment. Text that fills 80
//! symbols anywhere in a blob is therefore found.

use mcp_shield_rulebook::Hiding;
use wide::u8x16;

use super::codec::{Codec, Decoder};
use super::{Layer, Revealer, is_textual};
use crate::bits::ones;
use crate::piece::{ByteRange, load, shifted};

/// Each byte that cannot be text adds this much doubt, and each other byte takes one away.
const DOUBT: usize = 12;
const MAX_DOUBT: usize = 3 * DOUBT;
const PROBE_COST: usize = 3;
const TRIAL_COST: usize = 12;
/// A credential after this much base64 is part of a blob.
const BLOB: usize = 64;
/// The most letters of a name that precede a credential rule's literal.
const MAX_NAME: usize = 32;

/// The top two bits of the bytes that start at each of 16 symbols, a bit for each symbol.
#[derive(Clone, Copy)]
struct TopBits(u32, u32);

impl TopBits {
    fn of(byte: u8) -> TopBits {
        TopBits((byte >> 7).into(), (byte >> 6 & 1).into())
    }

    /// Where `next` cannot follow these bytes in UTF-8.
    fn clash(self, next: TopBits) -> u32 {
        let continues = next.0 & !next.1;
        self.0 & self.1 & !continues | !self.0 & continues
    }

    fn skip(self, symbols: u32) -> TopBits {
        TopBits(self.0 >> symbols, self.1 >> symbols)
    }
}

#[derive(Clone, Copy)]
struct Prober {
    digits: ByteRange,
    octal_digits: ByteRange,
    small_letters: ByteRange,
    hex_letters: ByteRange,
    /// The hex digits with which a UTF-8 character of several bytes starts.
    hex_leads: ByteRange,
    case_bit: u8x16,
    /// What to take from a symbol to get its value in base64: from all, and besides from small
    /// letters and from digits.
    offsets: [u8x16; 3],
    /// The values with which only control characters start have none of these bits.
    not_control: u8x16,
}

const PROBER: Prober = Prober {
    digits: ByteRange::new(b'0', b'9'),
    octal_digits: ByteRange::new(b'0', b'7'),
    small_letters: ByteRange::new(b'a', b'z'),
    hex_letters: ByteRange::new(b'a', b'f'),
    hex_leads: ByteRange::new(b'c', b'f'),
    case_bit: u8x16::splat(0x20),
    offsets: [
        u8x16::splat(b'A'),
        u8x16::splat(b'a' - b'A' - 26),
        u8x16::splat(b'0'.wrapping_sub(b'A' + 52)),
    ],
    not_control: u8x16::splat(0b11_1010),
};

impl Prober {
    /// The encoding of 16 letters and digits, and a bit for each alignment in which they may be UTF-8.
    #[inline(always)]
    fn probe(&self, symbols: u8x16) -> (Codec, u32) {
        let (digit, lowered) = (self.digits.holds(symbols), symbols | self.case_bit);
        if (digit | self.hex_letters.holds(lowered)).to_bitmask() == 0xFFFF {
            let bytes = TopBits(
                !self.octal_digits.holds(symbols).to_bitmask(),
                self.hex_leads.holds(lowered).to_bitmask(),
            );
            let clashes = bytes.clash(bytes.skip(2));
            return (
                Codec::Hex,
                u32::from(clashes & 0x1555 == 0) | u32::from(clashes & 0x2AAA == 0) << 1,
            );
        }
        let [all, small, digits] = self.offsets;
        let values = symbols - all - (self.small_letters.holds(symbols) & small) - (digit & digits);
        let bit = |bit: u32| shifted(values, 7 - bit).to_bitmask();
        // The three bytes of a unit have their top bits in its first three symbols.
        let first = TopBits(bit(5), bit(4));
        let second = TopBits(bit(3), bit(2)).skip(1);
        let third = TopBits(bit(1), bit(0)).skip(2);
        let faults = first.clash(second) & 0x7FFF
            | second.clash(third) & 0x3FFF
            | third.clash(first.skip(4)) & 0x0FFF
            | (values & self.not_control)
                .simd_eq(u8x16::ZERO)
                .to_bitmask();
        (
            Codec::Base64,
            !(faults | faults >> 4 | faults >> 8 | faults >> 12) & 0xF,
        )
    }
}

/// Takes `probes` up to one that may be text, and gives its place, encoding and alignments.
#[inline(never)]
fn next_text(text: &[u8], probes: &mut &[u16]) -> Option<(usize, Codec, u32)> {
    let prober = *std::hint::black_box(&PROBER);
    let (taken, found) = (1..).zip(*probes).find_map(|(taken, &at)| {
        let (codec, alignments) = prober.probe(load(text, at.into()));
        (alignments != 0).then_some((taken, (at.into(), codec, alignments)))
    })?;
    probes.split_off(..taken)?;
    Some(found)
}

impl Revealer<'_> {
    #[inline(never)]
    pub(super) fn encodings(&self, layer: &mut Layer) {
        let (text, runs) = (self.text(), &self.piece.runs);
        self.budget.spend(PROBE_COST * runs.probes.len());
        let (mut done, mut probes) = (0, runs.probes.as_slice());
        while let Some((at, codec, alignments)) = next_text(text, &mut probes) {
            for alignment in ones(alignments.into()) {
                if at >= done {
                    done = self.decode(codec, at + alignment, done, layer);
                }
            }
        }
        done = 0;
        for at in runs.spaced.iter().map(|&at| usize::from(at)) {
            if at >= done && text.get(at + 1).is_some_and(u8::is_ascii_hexdigit) {
                done = self.decode(Codec::SpacedHex, at, at, layer);
            }
        }
    }

    /// If text is encoded at `probed`, decodes it from its start, which is not before `done`, until
    /// the bytes stop looking like text. Returns how far the piece is then done.
    fn decode(&self, codec: Codec, probed: usize, done: usize, layer: &mut Layer) -> usize {
        let decoder = || Decoder::new(codec, self.text(), probed);
        if !self.budget.spend(TRIAL_COST) || !decoder().starts_with_text() {
            return done;
        }
        let mut decoder = decoder().rewound(done);
        let (start, mut done, mut doubt, mut previous) = (decoder.at, probed + 1, 0_usize, b' ');
        while doubt < MAX_DOUBT
            && let Some(byte) = decoder.next()
        {
            let is_text = is_textual(byte);
            layer.text.push(if is_text { byte } else { b' ' });
            let fits = is_text && TopBits::of(previous).clash(TopBits::of(byte)) & 1 == 0;
            doubt = if fits || decoder.at < probed {
                doubt.saturating_sub(1)
            } else {
                doubt + DOUBT
            };
            (done, previous) = (
                if doubt == 0 {
                    decoder.at.max(done)
                } else {
                    done
                },
                byte,
            );
        }
        self.budget.spend((decoder.at - start) / 2);
        self.close(layer, &(start..decoder.at), Hiding::Encoding.bit());
        done
    }
}

/// Whether `at` lies well inside base64, where any short prefix turns up by chance.
pub(crate) fn is_inside_blob(text: &[u8], at: usize) -> bool {
    let is_symbol = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/');
    let Some(before) = at.checked_sub(BLOB).and_then(|from| text.get(from..at)) else {
        return false;
    };
    // A line of its own may start with a name such as `refreshToken`.
    let mut name = before.iter().rev().take(MAX_NAME + 1);
    let is_in_name = name.find(|byte| !byte.is_ascii_alphanumeric()) == Some(&b'\n');
    before.last().is_some_and(is_symbol)
        && !is_in_name
        && before
            .iter()
            .rev()
            .all(|byte| is_symbol(byte) || matches!(byte, b'\r' | b'\n'))
        && before
            .iter()
            .filter(|byte| byte.is_ascii_uppercase())
            .count()
            >= BLOB / 4
}
