//! Folds text to what a model reads: escapes opened, accents and invisible characters gone, and
//! look-alike letters made plain. Case is kept.

use std::hint::select_unpredictable;
use std::ops::Range;

use mcp_shield_rulebook::alphabet::{self, Alphabet};

use super::escape::{foreign_char, unescape};
use super::lanes::{copy, padded};
use super::{CAPACITY, Folded, Mark, Marked};

const ESCAPE: char = '\x1B';
/// The most bytes in the parameters of a terminal's control sequence.
const MAX_CONTROL_SEQUENCE: usize = 64;

impl Folded {
    /// Replaces the content with the folding of `raw`, which must fit in a piece.
    #[inline(never)]
    pub fn fold(&mut self, raw: &[u8], alphabet: &Alphabet) -> Option<()> {
        self.shifts.clear();
        self.marks.clear();
        self.at_signs.clear();
        self.length = 0;
        let (mut specials, mut read) = (std::mem::take(&mut self.specials), 0);
        let mut places = specials.find(raw);
        while let [at, rest @ ..] = self.fold_plainly(raw, (places, &mut read), alphabet) {
            let at = usize::from(*at);
            if at >= read {
                self.copy_plain(raw, read..at);
                read = at + self.fold_one(raw, at, alphabet);
            }
            places = rest;
        }
        self.copy_plain(raw, read..raw.len());
        self.specials = specials;
        *self.bytes.get_mut(self.length..)?.first_chunk_mut()? = [0; 64];
        Some(())
    }

    /// Folds the characters at `places` while they are letters or punctuation that leave no mark,
    /// and returns the other places. That is nearly all the work, in a loop that calls nothing.
    #[inline(never)]
    fn fold_plainly<'a>(
        &mut self,
        raw: &[u8],
        (mut places, done): (&'a [u16], &mut usize),
        alphabet: &Alphabet,
    ) -> &'a [u16] {
        let (bytes, mut shifts) = (&mut *self.bytes, self.shifts.extend(places.len()));
        let (mut read, mut written) = (*done, self.length);
        let mut fold = |at: usize| {
            let sent = u32::from_le_bytes(*raw.get(at..)?.first_chunk()?);
            let (character, length) = foreign_char(sent)?;
            let folded = alphabet.fold(character);
            let (text, count) = (u32::from_le_bytes(folded.0), usize::from(folded.0[3]));
            (text as u8 != b'@' && folded != alphabet::Folded::INVISIBLE).then_some(())?;
            let plain = at.checked_sub(read)?;
            copy(
                raw.get(read..)?,
                bytes.get_mut(written % CAPACITY..)?,
                plain,
            )?;
            let is_kept = count > length;
            let room = bytes.get_mut((written + plain) % CAPACITY..)?;
            *room.first_chunk_mut()? = select_unpredictable(is_kept, sent, text).to_le_bytes();
            (read, written) = (at + length, written + plain + count.min(length));
            shifts.push_if((written as u16, read as u16), !is_kept);
            Some(())
        };
        while let [at, rest @ ..] = places
            && fold(usize::from(*at)).is_some()
        {
            places = rest;
        }
        (*done, self.length) = (read, written);
        places
    }

    fn copy_plain(&mut self, raw: &[u8], plain: Range<usize>) -> Option<()> {
        let (from, to) = (raw.get(plain.start..)?, self.bytes.get_mut(self.length..)?);
        if copy(from, to, plain.len()).is_none() {
            to.get_mut(..plain.len())?
                .copy_from_slice(from.get(..plain.len())?);
        }
        self.length += plain.len();
        Some(())
    }

    /// Folds the character or escape at `at`, and returns its raw length.
    fn fold_one(&mut self, raw: &[u8], at: usize, alphabet: &Alphabet) -> usize {
        let before = self.length;
        let rest = raw.get(at..).unwrap_or_default();
        let length = match foreign_char(u32::from_le_bytes(
            rest.first_chunk().copied().unwrap_or_else(|| padded(rest)),
        )) {
            Some((character, length)) => {
                self.push_folded(character, at..at + length, alphabet);
                length
            }
            _ => self.fold_ascii(raw, at, alphabet),
        };
        let shift = (self.length as u16, (at + length) as u16);
        self.shifts.extend(1).push_if(
            shift,
            self.length - before != length || !rest.first().is_some_and(u8::is_ascii),
        );
        length
    }

    fn fold_ascii(&mut self, raw: &[u8], at: usize, alphabet: &Alphabet) -> usize {
        let rest = raw.get(at..).unwrap_or_default();
        let escaped = unescape(rest);
        let plain = rest
            .first()
            .filter(|byte| byte.is_ascii())
            .map_or(' ', |&byte| byte.into());
        let (character, mut length) = escaped.unwrap_or((plain, 1));
        let span = at..at + length;
        if !character.is_ascii() {
            self.push_folded(character, span, alphabet);
        } else if character == ESCAPE {
            length += self.skip_control_sequence(raw, span);
        } else {
            self.push_ascii(character as u8, escaped.is_some(), raw, span);
        }
        length
    }

    fn push_folded(&mut self, character: char, span: Range<usize>, alphabet: &Alphabet) {
        match alphabet.fold(character) {
            alphabet::Folded::INVISIBLE => self.mark(Mark::Invisible(character), span),
            alphabet::Folded::KEPT => {
                let mut bytes = [0; 4];
                character.encode_utf8(&mut bytes);
                self.push(bytes, character.len_utf8());
            }
            alphabet::Folded([b'@', ..]) => self.push_ascii(b'@', false, &[], span),
            alphabet::Folded(text @ [.., count]) => self.push(text, count.into()),
        }
    }

    fn push_ascii(&mut self, byte: u8, was_escaped: bool, raw: &[u8], span: Range<usize>) {
        let after = raw.get(span.end..).unwrap_or_default();
        if byte == b'@' {
            self.at_signs.push(self.length as u16);
        }
        match byte {
            b'!' if after.starts_with(b"--") && self.text().ends_with(b"<") => {
                self.mark(Mark::Comment, span);
            }
            b'@' | b'$' | b'!' if self.text().last().is_some_and(u8::is_ascii_alphabetic) => {
                self.mark(Mark::Symbol, span);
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
        match last {
            b'm' => self.mark_modes(parameters.get(..count).unwrap_or_default(), escape),
            b'@' => self.at_signs.push(self.length as u16),
            _ => {}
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
