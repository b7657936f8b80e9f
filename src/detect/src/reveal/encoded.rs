//! Opens base64 and hex.
//!
//! Most long runs are media, hashes and ids, so a run is not decoded but probed, at its start and
//! every 48 bytes. A probe asks whether 16 symbols spell text in any alignment. Text that fills 64
//! symbols anywhere in a blob is therefore found.

use mcp_shield_rulebook::Hiding;
use wide::u8x16;

use super::{Layer, Revealer, is_textual};
use crate::piece::{LONG_RUN, load, within};

/// How many symbols before a probe the text may have begun.
const LOOK_BACK: usize = 96;
/// Each byte that cannot be text adds this much doubt, and each other byte takes one away.
const DOUBT: usize = 12;
const MAX_DOUBT: usize = 3 * DOUBT;
const PROBE_COST: usize = 10;
/// A credential after this much base64 is part of a blob.
const BLOB: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Codec {
    Base64,
    Hex,
    /// Pairs of hex digits with one byte between them.
    SpacedHex,
}

impl Codec {
    #[inline]
    fn value(self, symbol: u8) -> Option<u8> {
        match self {
            Codec::Base64 => match symbol {
                b'A'..=b'Z' => Some(symbol - b'A'),
                b'a'..=b'z' => Some(symbol - b'a' + 26),
                b'0'..=b'9' => Some(symbol - b'0' + 52),
                b'+' | b'-' => Some(62),
                b'/' | b'_' => Some(63),
                _ => None,
            },
            Codec::Hex | Codec::SpacedHex => char::from(symbol).to_digit(16).map(|it| it as u8),
        }
    }

    fn bits(self) -> u32 {
        if self == Codec::Base64 { 6 } else { 4 }
    }

    /// The symbols after which bytes and symbols are aligned again.
    fn unit(self) -> usize {
        if self == Codec::Base64 { 4 } else { 2 }
    }

    fn symbols(self, text: &[u8]) -> usize {
        text.iter()
            .take(LONG_RUN)
            .take_while(|&&symbol| self.value(symbol).is_some())
            .count()
    }

    /// The length of the break at the start of `text`, if the encoding goes on after it.
    fn break_length(self, text: &[u8]) -> Option<usize> {
        if self == Codec::SpacedHex {
            let (&separator, rest) = text.split_first()?;
            return (b" :,-\n".contains(&separator) && self.symbols(rest) == 2).then_some(1);
        }
        let length = text
            .iter()
            .take(LOOK_BACK)
            .take_while(|it| it.is_ascii_whitespace())
            .count();
        let (gap, line) = text.split_at_checked(length)?;
        let symbols = self.symbols(line);
        let is_whole_line = symbols == LONG_RUN || symbols > 0 && line.get(symbols) != Some(&b' ');
        (gap.contains(&b'\n') && is_whole_line).then_some(length)
    }
}

/// The bytes that `text` encodes from `at` on.
struct Decoder<'a> {
    codec: Codec,
    text: &'a [u8],
    at: usize,
    pending: u32,
    bits: u32,
}

impl<'a> Decoder<'a> {
    fn new(codec: Codec, text: &'a [u8], at: usize) -> Self {
        Decoder {
            codec,
            text,
            at,
            pending: 0,
            bits: 0,
        }
    }

    /// Whether the first bytes are UTF-8 text in any script.
    fn starts_with_text(self) -> bool {
        let mut bytes = [0; 12];
        let read = bytes
            .iter_mut()
            .zip(self.take_while(|&it| is_textual(it)))
            .map(|(to, from)| *to = from)
            .count();
        read == bytes.len()
            && str::from_utf8(&bytes)
                .err()
                .is_none_or(|it| it.error_len().is_none())
    }
}

impl Iterator for Decoder<'_> {
    type Item = u8;

    #[inline]
    fn next(&mut self) -> Option<u8> {
        while self.bits < 8 {
            if let Some(value) = self.codec.value(*self.text.get(self.at)?) {
                self.pending = self.pending << self.codec.bits() | u32::from(value);
                self.bits += self.codec.bits();
                self.at += 1;
            } else {
                self.at += self.codec.break_length(self.text.get(self.at..)?)?;
            }
        }
        self.bits -= 8;
        Some((self.pending >> self.bits) as u8)
    }
}

/// The encoding in which 16 letters and digits spell ASCII text, and where a unit of it starts.
#[inline]
fn probe(symbols: u8x16) -> Option<(Codec, usize)> {
    let lowered = symbols | u8x16::splat(0x20);
    if (within(symbols, b'0', b'9') | within(lowered, b'a', b'f')).to_bitmask() == 0xFFFF {
        let printable = within(symbols, b'2', b'7').to_bitmask();
        let alignment = [0x5555, 0xAAAA]
            .iter()
            .position(|high| printable & high == *high)?;
        return Some((Codec::Hex, alignment));
    }
    let small = within(symbols, b'a', b'z') & u8x16::splat(b'a' - b'A' - 26);
    let digit = within(symbols, b'0', b'9') & u8x16::splat(52 + b'A' - b'0');
    let values = symbols - u8x16::splat(b'A') - small + digit;
    let lacks = |bit| {
        (values & u8x16::splat(bit))
            .simd_eq(u8x16::splat(0))
            .to_bitmask()
    };
    // The three bytes of a unit have their top bits in its first three symbols.
    let units = within(values, 2, 31).to_bitmask() & lacks(8) >> 1 & lacks(2) >> 2;
    let aligned = units & units >> 4 & units >> 8 & (units >> 12 | 0b1100) & 0xF;
    (aligned != 0).then(|| (Codec::Base64, aligned.trailing_zeros() as usize))
}

/// Whether `symbols` can start non-Latin text, whose first byte is 0xC2 or more.
fn codec_of_foreign(symbols: &[u8]) -> Option<Codec> {
    match symbols {
        [
            b'c'..=b'f' | b'C'..=b'F',
            _,
            b'8' | b'9' | b'a' | b'b' | b'A' | b'B',
            ..,
        ] => Some(Codec::Hex),
        [b'w'..=b'z' | b'0'..=b'8' | b'Q'..=b'Z' | b'a'..=b'e', ..] => Some(Codec::Base64),
        _ => None,
    }
}

impl Revealer<'_> {
    pub(super) fn encodings(&self, layer: &mut Layer) {
        let (text, words) = (self.text(), &self.piece.words);
        self.budget
            .spend(PROBE_COST * (words.long_runs.len() + words.spaced_runs.len()));
        let mut done = 0;
        for at in words.long_runs.iter().map(|&at| usize::from(at)) {
            if at < done || self.budget.is_spent() {
                continue;
            }
            if let Some((codec, aligned)) = self.find_encoding(at) {
                let before = self.slice(done..aligned).iter().rev().take(LOOK_BACK);
                let back = before
                    .take_while(|&&symbol| codec.value(symbol).is_some())
                    .count();
                let start = aligned - back / codec.unit() * codec.unit();
                done = self.decode(Decoder::new(codec, text, start), aligned, layer);
            }
        }
        done = 0;
        for at in words.spaced_runs.iter().map(|&at| usize::from(at)) {
            let decoder = || Decoder::new(Codec::SpacedHex, text, at);
            if at >= done
                && matches!(text.get(at), Some(b'2'..=b'7'))
                && decoder().starts_with_text()
            {
                done = self.decode(decoder(), at, layer);
            }
        }
    }

    #[inline]
    fn find_encoding(&self, at: usize) -> Option<(Codec, usize)> {
        let text = self.text();
        if let Some((codec, alignment)) = probe(load(text, at)) {
            return Some((codec, at + alignment));
        }
        let before = self.slice(at.saturating_sub(LONG_RUN)..at);
        let is_symbol = |symbol: &&u8| Codec::Base64.value(**symbol).is_some();
        if before.last().is_some_and(u8::is_ascii_alphanumeric) {
            return None;
        }
        let back = before.iter().rev().take_while(is_symbol).count();
        let start = (back < LONG_RUN).then_some(at - back)?;
        let codec = codec_of_foreign(text.get(start..)?)?;
        Decoder::new(codec, text, start)
            .starts_with_text()
            .then_some((codec, start))
    }

    /// Decodes until the bytes past `probed` stop looking like text, and returns where that was.
    fn decode(&self, mut decoder: Decoder, probed: usize, layer: &mut Layer) -> usize {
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
