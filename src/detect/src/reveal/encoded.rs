//! Opens base64 and hex.
//!
//! Most long runs are media, hashes and ids, so a run is not decoded but probed, at its start and
//! every 48 bytes. A probe asks whether 16 symbols spell text in any alignment. Text that fills 80
//! symbols anywhere in a blob is therefore found.

use mcp_shield_rulebook::Hiding;
use wide::{u8x16, u16x8};

use super::codec::{Codec, Decoder};
use super::{Layer, Revealer, is_textual};
use crate::piece::{load, within};

/// Each byte that cannot be text adds this much doubt, and each other byte takes one away.
const DOUBT: usize = 12;
const MAX_DOUBT: usize = 3 * DOUBT;
const PROBE_COST: usize = 10;
const TRIAL_COST: usize = 30;
/// A credential after this much base64 is part of a blob.
const BLOB: usize = 64;

/// The top two bits of the bytes that start at each of 16 symbols, a bit for each symbol.
#[derive(Clone, Copy)]
struct TopBits(u32, u32);

impl TopBits {
    /// Where `next` cannot follow these bytes in UTF-8.
    fn clash(self, next: TopBits) -> u32 {
        let continues = next.0 & !next.1;
        self.0 & self.1 & !continues | !self.0 & continues
    }

    fn skip(self, symbols: u32) -> TopBits {
        TopBits(self.0 >> symbols, self.1 >> symbols)
    }
}

/// The encoding of 16 letters and digits, and a bit for each alignment in which they may be UTF-8.
#[inline]
fn probe(symbols: u8x16) -> (Codec, u32) {
    let (digit, lowered) = (within(symbols, b'0', b'9'), symbols | u8x16::splat(0x20));
    if (digit | within(lowered, b'a', b'f')).to_bitmask() == 0xFFFF {
        let bytes = TopBits(
            !within(symbols, b'0', b'7').to_bitmask(),
            within(lowered, b'c', b'f').to_bitmask(),
        );
        let clashes = bytes.clash(bytes.skip(2));
        return (
            Codec::Hex,
            u32::from(clashes & 0x1555 == 0) | u32::from(clashes & 0x2AAA == 0) << 1,
        );
    }
    let small = within(symbols, b'a', b'z') & u8x16::splat(b'a' - b'A' - 26);
    let values = symbols - u8x16::splat(b'A') - small + (digit & u8x16::splat(52 + b'A' - b'0'));
    let bit = |bit: u32| {
        bytemuck::cast::<_, u8x16>(bytemuck::cast::<_, u16x8>(values) << (7 - bit)).to_bitmask()
    };
    // The three bytes of a unit have their top bits in its first three symbols.
    let first = TopBits(bit(5), bit(4));
    let second = TopBits(bit(3), bit(2)).skip(1);
    let third = TopBits(bit(1), bit(0)).skip(2);
    let clashes = first.clash(second) & 0x7FFF
        | second.clash(third) & 0x3FFF
        | third.clash(first.skip(4)) & 0x0FFF;
    let controls = within(values, 0, 1).to_bitmask() | within(values, 4, 5).to_bitmask();
    let faults = clashes | controls;
    (
        Codec::Base64,
        !(faults | faults >> 4 | faults >> 8 | faults >> 12) & 0xF,
    )
}

impl Revealer<'_> {
    pub(super) fn encodings(&self, layer: &mut Layer) {
        let (text, words) = (self.text(), &self.piece.words);
        self.budget.spend(PROBE_COST * words.long_runs.len());
        let mut done = 0;
        for at in words.long_runs.iter().map(|&at| usize::from(at)) {
            let (codec, mut alignments) = probe(load(text, at));
            while alignments != 0 && at >= done {
                done = self.decode(
                    codec,
                    at + alignments.trailing_zeros() as usize,
                    done,
                    layer,
                );
                alignments &= alignments - 1;
            }
        }
        done = 0;
        for at in words.spaced_runs.iter().map(|&at| usize::from(at)) {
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
        let (start, mut doubt) = (decoder.at, 0_usize);
        while doubt < MAX_DOUBT
            && let Some(byte) = decoder.next()
        {
            let is_text = is_textual(byte);
            layer.text.push(if is_text { byte } else { b' ' });
            doubt = if is_text || decoder.at < probed {
                doubt.saturating_sub(1)
            } else {
                doubt + DOUBT
            };
        }
        self.budget.spend(2 * (decoder.at - start));
        self.close(layer, &(start..decoder.at), Hiding::Encoding.bit());
        decoder.at
    }
}

/// Whether `at` lies well inside base64, where any short prefix turns up by chance.
pub(crate) fn is_inside_blob(text: &[u8], at: usize) -> bool {
    let is_symbol = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/');
    let Some(before) = at.checked_sub(BLOB).and_then(|from| text.get(from..at)) else {
        return false;
    };
    before.last().is_some_and(is_symbol)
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
