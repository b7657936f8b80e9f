//! Lenient decoders: they start anywhere, take both base64 alphabets, and read across line breaks.

use super::is_textual;
use crate::piece::LONG_RUN;

/// How many symbols before a probe its text may have begun.
const LOOK_BACK: usize = 96;
/// The most white space between two lines of one encoding.
const MAX_BREAK: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Codec {
    Base64,
    Hex,
    /// Pairs of hex digits with one byte between them.
    SpacedHex,
}

/// Stands in [`BASE64`] for a byte that is no symbol.
const NO_SYMBOL: u8 = u8::MAX;

/// The value of each byte in either base64 alphabet.
static BASE64: [u8; 256] = {
    let mut values = [NO_SYMBOL; 256];
    let mut rest = values.as_mut_slice();
    while let [before @ .., value] = rest {
        *value = match before.len() as u8 {
            symbol @ b'A'..=b'Z' => symbol - b'A',
            symbol @ b'a'..=b'z' => symbol - b'a' + 26,
            symbol @ b'0'..=b'9' => symbol - b'0' + 52,
            b'+' | b'-' => 62,
            b'/' | b'_' => 63,
            _ => NO_SYMBOL,
        };
        rest = before;
    }
    values
};

impl Codec {
    #[inline(always)]
    fn value(self, symbol: u8) -> Option<u8> {
        match self {
            Codec::Base64 => BASE64
                .get(usize::from(symbol))
                .copied()
                .filter(|&it| it != NO_SYMBOL),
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
    #[inline(never)]
    fn break_length(self, text: &[u8]) -> Option<usize> {
        if self == Codec::SpacedHex {
            let (&separator, rest) = text.split_first()?;
            return (b" :,-\n".contains(&separator) && self.symbols(rest) == 2).then_some(1);
        }
        let length = text
            .iter()
            .take(MAX_BREAK)
            .take_while(|it| it.is_ascii_whitespace())
            .count();
        let (gap, line) = text.split_at_checked(length)?;
        let symbols = self.symbols(line);
        let is_whole_line = symbols == LONG_RUN || symbols > 0 && line.get(symbols) != Some(&b' ');
        (gap.contains(&b'\n') && is_whole_line).then_some(length)
    }
}

/// The bytes that `text` encodes from `at` on.
pub(super) struct Decoder<'a> {
    codec: Codec,
    text: &'a [u8],
    pub at: usize,
    pending: u32,
    bits: u32,
}

impl<'a> Decoder<'a> {
    pub fn new(codec: Codec, text: &'a [u8], at: usize) -> Self {
        Decoder {
            codec,
            text,
            at,
            pending: 0,
            bits: 0,
        }
    }

    /// Whether the first bytes are UTF-8 text, but for characters that are cut at either end.
    pub fn starts_with_text(self) -> bool {
        let (mut bytes, mut count) = ([b' '; 12], 0);
        for (to, byte) in bytes.iter_mut().zip(self) {
            if !is_textual(byte) {
                return false;
            }
            (*to, count) = (byte, count + 1);
        }
        let cut = bytes
            .iter()
            .take(3)
            .take_while(|byte| (0x80..0xC0).contains(*byte))
            .count();
        let error = str::from_utf8(bytes.get(cut..count).unwrap_or_default()).err();
        count >= 9 && error.is_none_or(|error| error.error_len().is_none())
    }

    /// Moves back by whole units, while there are symbols and not before `floor`.
    pub fn rewound(mut self, floor: usize) -> Self {
        let is_symbol = |byte: &&u8| self.codec.value(**byte).is_some();
        let mut before = self.text.get(floor..self.at).unwrap_or_default();
        for count in 1..=LOOK_BACK {
            let line = before.trim_ascii_end();
            let is_wrapped = || {
                before
                    .get(line.len()..)
                    .is_some_and(|gap| gap.contains(&b'\n'))
                    && line
                        .last_chunk::<LONG_RUN>()
                        .is_some_and(|it| it.iter().all(|it| is_symbol(&it)))
            };
            let last = line.split_last().filter(|(last, _)| is_symbol(last));
            let Some((_, rest)) = last.filter(|_| line.len() == before.len() || is_wrapped())
            else {
                break;
            };
            before = rest;
            if count % self.codec.unit() == 0 {
                self.at = floor + before.len();
            }
        }
        self
    }
}

impl Iterator for Decoder<'_> {
    type Item = u8;

    #[inline(always)]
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
