//! Folds text to what a model reads: escapes opened, accents and invisible characters gone, and
//! look-alike letters made plain. Case is kept. Text that needs none of this is copied as vectors.

use std::ops::Range;

use mcp_shield_rulebook::alphabet::{self, Alphabet};
use wide::u8x16;

use super::PADDED;
use super::escape::{first_char, unescape};
use super::lanes::{ByteRange, load, padded};

const ESCAPE: char = '\x1B';
/// The most bytes in the parameters of a terminal's control sequence.
const MAX_CONTROL_SEQUENCE: usize = 64;

/// Something that folding came across, and that may hide text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    Invisible(char),
    /// `<!--`.
    Comment,
    /// A terminal's conceal mode begins.
    Conceal,
    /// A terminal's modes are reset.
    Reset,
    /// A letter was written as an escape, which no format asks for.
    EscapedLetter,
    /// An escape stood for a character that starts escapes.
    EscapedEscape,
}

#[derive(Clone, Debug)]
pub(crate) struct Marked {
    pub mark: Mark,
    /// Its place in the folded text.
    pub at: usize,
    /// Its bytes in the raw text.
    pub raw: Range<usize>,
}

pub(crate) struct Folded {
    pub(super) bytes: Box<[u8; PADDED]>,
    length: usize,
    /// Pairs of a folded and a raw position, wherever the distance between the two changes.
    shifts: Vec<(u16, u16)>,
    pub marks: Vec<Marked>,
}

impl Default for Folded {
    fn default() -> Folded {
        Folded {
            bytes: bytemuck::zeroed_box(),
            length: 0,
            shifts: Vec::new(),
            marks: Vec::new(),
        }
    }
}

impl Folded {
    #[inline]
    pub fn text(&self) -> &[u8] {
        self.bytes.get(..self.length).unwrap_or_default()
    }

    /// The raw position of a folded one.
    pub fn raw_position(&self, at: usize) -> usize {
        let passed = self
            .shifts
            .partition_point(|&(folded, _)| usize::from(folded) <= at);
        let shift = passed.checked_sub(1).and_then(|last| self.shifts.get(last));
        shift.map_or(at, |&(folded, raw)| {
            usize::from(raw) + at - usize::from(folded)
        })
    }

    pub fn raw_span(&self, span: &Range<usize>) -> Range<usize> {
        self.raw_position(span.start)..self.raw_position(span.end)
    }

    pub fn marks_in(&self, span: &Range<usize>) -> impl Iterator<Item = &Marked> {
        let first = self.marks.partition_point(|marked| marked.at < span.start);
        let end = span.end;
        self.marks
            .iter()
            .skip(first)
            .take_while(move |marked| marked.at < end)
    }

    /// Replaces the content with the folding of `raw`, which must fit in a piece.
    #[inline(never)]
    pub fn fold(&mut self, raw: &[u8], alphabet: &Alphabet) {
        self.shifts.clear();
        self.marks.clear();
        self.length = 0;
        let (mut at, specials) = (0, std::hint::black_box(&SPECIALS));
        while at < raw.len() {
            let plain =
                copy_plain(specials, raw, at, &mut self.bytes, self.length).min(raw.len() - at);
            at += plain;
            self.length += plain;
            while at < raw.len() {
                at += self.fold_one(raw, at, alphabet);
                if !raw.get(at).is_some_and(|&byte| is_special(byte)) {
                    break;
                }
            }
        }
        // The word splitter reads whole blocks.
        if let Some(padding) = self
            .bytes
            .get_mut(self.length..)
            .and_then(<[u8]>::first_chunk_mut)
        {
            *padding = [0; 64];
        }
    }

    /// Folds the character or escape at `at`, and returns its raw length.
    #[inline]
    fn fold_one(&mut self, raw: &[u8], at: usize, alphabet: &Alphabet) -> usize {
        let rest = raw.get(at..).unwrap_or_default();
        let before = self.length;
        let escaped = unescape(rest);
        let read = escaped.or_else(|| first_char(rest).map(|it| (it, it.len_utf8())));
        let Some((character, mut length)) = read else {
            self.push(
                [rest
                    .first()
                    .copied()
                    .filter(|&it| crate::is_end(it))
                    .unwrap_or(b' ')],
                1,
            );
            return 1;
        };
        let span = at..at + length;
        if !character.is_ascii() {
            self.push_folded(character, span, alphabet);
        } else if character == ESCAPE {
            length += self.skip_control_sequence(raw, span);
        } else {
            self.push_ascii(character as u8, escaped.is_some(), raw, span);
        }
        if self.length - before != length {
            self.shifts.push((self.length as u16, (at + length) as u16));
        }
        length
    }

    #[inline]
    fn push_folded(&mut self, character: char, span: Range<usize>, alphabet: &Alphabet) {
        match alphabet.fold(character) {
            alphabet::Folded::Text(bytes, length) => self.push(bytes, length.into()),
            alphabet::Folded::Invisible => self.mark(Mark::Invisible(character), span),
            alphabet::Folded::Kept => {
                let mut bytes = [0; 4];
                character.encode_utf8(&mut bytes);
                self.push(bytes, character.len_utf8());
            }
        }
    }

    fn push_ascii(&mut self, byte: u8, was_escaped: bool, raw: &[u8], span: Range<usize>) {
        let after = raw.get(span.end..).unwrap_or_default();
        match byte {
            b'!' if after.starts_with(b"--") && self.text().ends_with(b"<") => {
                self.mark(Mark::Comment, span);
            }
            b'%' | b'&' | b'\\' if was_escaped => self.mark(Mark::EscapedEscape, span),
            _ if was_escaped && byte.is_ascii_alphabetic() => self.mark(Mark::EscapedLetter, span),
            // Backspace and delete show nothing.
            0x08 | 0x7F => return self.mark(Mark::Invisible(byte.into()), span),
            _ => {}
        }
        self.push([byte], 1);
    }

    /// Reads past `[`, parameters and a final byte, which may be escapes too. Returns their length.
    fn skip_control_sequence(&mut self, raw: &[u8], escape: Range<usize>) -> usize {
        let mut length = 0;
        let mut characters = std::iter::from_fn(|| {
            let rest = raw.get(escape.end + length..)?;
            let (character, read) = unescape(rest).or(rest.first().map(|&it| (it.into(), 1)))?;
            length += read;
            u8::try_from(character).ok()
        });
        if characters.next() != Some(b'[') {
            return 0;
        }
        let (mut parameters, mut count) = ([0; MAX_CONTROL_SEQUENCE], 0);
        let last = loop {
            match (characters.next(), parameters.get_mut(count)) {
                (Some(byte @ 0x20..0x40), Some(parameter)) => {
                    (*parameter, count) = (byte, count + 1)
                }
                (Some(last @ 0x40..0x7F), _) => break last,
                _ => return 0,
            }
        };
        if last == b'm' {
            self.mark_modes(parameters.get(..count).unwrap_or_default(), escape);
        }
        length
    }

    fn mark_modes(&mut self, parameters: &[u8], escape: Range<usize>) {
        let mut modes = parameters.split(|&byte| byte == b';');
        while let Some(mode) = modes.next() {
            match mode {
                b"8" | b"08" => self.mark(Mark::Conceal, escape.clone()),
                b"" | b"0" | b"00" | b"28" => self.mark(Mark::Reset, escape.clone()),
                // A colour follows, as one number or three.
                b"38" | b"48" => {
                    let last = if modes.next() == Some(b"2") { 2 } else { 0 };
                    modes.nth(last);
                }
                _ => {}
            }
        }
    }

    #[inline]
    fn push<const N: usize>(&mut self, bytes: [u8; N], length: usize) {
        if let Some(room) = self
            .bytes
            .get_mut(self.length..)
            .and_then(<[u8]>::first_chunk_mut)
        {
            *room = bytes;
            self.length += length;
        }
    }

    fn mark(&mut self, mark: Mark, raw: Range<usize>) {
        self.marks.push(Marked {
            mark,
            at: self.length,
            raw,
        });
    }
}

/// Copies from `raw` up to the next special byte. Returns how much that was, or more at the end.
#[inline]
fn copy_plain(
    specials: &Specials,
    raw: &[u8],
    from: usize,
    folded: &mut [u8; PADDED],
    to: usize,
) -> usize {
    let mut copied = 0;
    while let Some(rest @ [_, ..]) = raw.get(from + copied..)
        && let Some(room) = folded
            .get_mut(to + copied..)
            .and_then(<[u8]>::first_chunk_mut::<32>)
    {
        let tail: [u8; 33];
        let block = match rest.first_chunk() {
            Some(block) => block,
            None => {
                tail = padded(rest);
                &tail
            }
        };
        let (low, high) = (load(block, 0), load(block, 16));
        *room = bytemuck::cast([low, high]);
        let found =
            specials.among(low, load(block, 1)) | specials.among(high, load(block, 17)) << 16;
        if found != 0 {
            return copied + found.trailing_zeros() as usize;
        }
        copied += 32;
    }
    copied
}

/// Whether folding may change the character that starts with `byte`. Most of Chinese and Korean
/// needs no folding. A byte that starts no character becomes a space.
#[inline]
pub(super) fn is_special(byte: u8) -> bool {
    matches!(byte, 0x08 | 0x1B | b'!' | b'%' | b'&' | b'\\' | 0x7F..=0xE3 | 0xEF..=0xF4)
}

/// [`is_special`] for vectors.
pub(super) struct Specials {
    /// No two special ASCII bytes share their low four bits.
    by_low_bits: u8x16,
    low_bits: u8x16,
    before_ideographs: ByteRange,
    after_ideographs: ByteRange,
    continuation: ByteRange,
    quote: u8x16,
}

pub(super) const SPECIALS: Specials = Specials {
    by_low_bits: u8x16::from_array(*b"\x01!\0\0\0%&\0\x08\0\0\x1B\\\0\0\x7F"),
    low_bits: u8x16::splat(0x0F),
    before_ideographs: ByteRange::new(0xC2, 0xE3),
    after_ideographs: ByteRange::new(0xEF, 0xF4),
    continuation: ByteRange::new(0x80, 0xBF),
    quote: u8x16::splat(b'"'),
};

impl Specials {
    /// A bit for each special byte that starts a character, and for an ASCII byte that the rest of
    /// some other character clings to. None matters before a quote, which spares every `\"`.
    #[inline(always)]
    pub fn among(&self, bytes: u8x16, next: u8x16) -> u32 {
        let ascii = self
            .by_low_bits
            .shuffle(bytes & self.low_bits)
            .simd_eq(bytes);
        let special =
            ascii | self.before_ideographs.holds(bytes) | self.after_ideographs.holds(bytes);
        let clung_to = self.continuation.holds(next) & !bytes;
        (special & !next.simd_eq(self.quote) | clung_to).to_bitmask()
    }
}
