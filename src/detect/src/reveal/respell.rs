//! Gives a second reading to text whose words are split in the wrong places or spelled with
//! symbols, or whose escapes stood for further escapes.
//! The text around each such place comes along, since a rule may need it.

use std::ops::Range;

use super::{Layer, Revealer};
use crate::piece::{Mark, unescape};
use crate::{KEY_END, STRING_END, is_end};

/// The bytes on each side of a place that are read again.
const CONTEXT: usize = 160;
/// The bytes on each side of a symbol in a word in which other symbols are letters too.
const SYMBOL_REACH: usize = 64;

impl Revealer<'_> {
    #[inline(never)]
    pub(super) fn respellings(&self, layer: &mut Layer) {
        let (text, runs) = (self.text(), &self.piece.runs);
        let marks = || self.piece.folded.marks.iter();

        let nested = marks()
            .filter(|it| it.mark == Mark::EscapedEscape)
            .map(|it| it.at);
        let escape = |at| text.get(at..).and_then(unescape).map(|_| at..at + 1);
        self.rewrite(
            nested,
            escape,
            |place, out| out.extend(self.slice(place)),
            layer,
        );

        let joints = marks()
            .filter(|it| matches!(it.mark, Mark::Invisible(_)))
            .map(|it| it.at);
        let joint = |at| {
            self.piece
                .folded
                .is_between_letters(at)
                .then_some(at..at + 1)
        };
        self.rewrite(
            joints,
            joint,
            |place, out| out.extend(b" ".iter().chain(self.slice(place))),
            layer,
        );

        let first_guess = layer.segments.len();
        let symbols = marks().filter(|it| it.mark == Mark::Symbol).map(|it| it.at);
        let sentence = |at: usize| {
            let around =
                || self.back_in_string(at, SYMBOL_REACH)..self.in_string(at..at + SYMBOL_REACH).end;
            ends_word(text.get(at + 1..)?).then(around)
        };
        self.rewrite(
            symbols,
            sentence,
            |place, out| as_letters(self.slice(place), out),
            layer,
        );
        for segment in layer.segments.iter_mut().skip(first_guess) {
            segment.is_guess = true;
        }

        let (spaced, mut read) = (runs.spaced.iter().map(|&at| at.into()), 0);
        let singles = |at| {
            let (run, is_text) = (at >= read).then(|| self.spaced(at))?;
            read = run.end;
            is_text.then_some(run)
        };
        self.rewrite(
            spaced,
            singles,
            |place, out| self.squeeze(place, out),
            layer,
        );

        let long = runs.long.iter().map(|&at| at.into());
        self.rewrite(
            long,
            |at| self.glued(at),
            |place, out| self.unglue(self.slice(place), out),
            layer,
        );
    }

    /// Writes the words that a stray capital cuts in small letters.
    #[inline(never)]
    pub(super) fn recased(&self, layer: &mut Layer) {
        let doubtful = self.piece.words.doubtful.items().iter();
        let miscased = doubtful.filter(|&&run| self.is_miscased(run));
        self.rewrite(
            miscased.map(|run| run.start.into()),
            |at| Some(at + 1..self.piece.words.end_of_run(at as u16)?.into()),
            |place, out| out.extend(self.slice(place).iter().map(u8::to_ascii_lowercase)),
            layer,
        );
    }

    /// Copies the text around each place that `extent` confirms, with `write` standing in for it.
    fn rewrite(
        &self,
        starts: impl Iterator<Item = usize>,
        mut extent: impl FnMut(usize) -> Option<Range<usize>>,
        write: impl Fn(Range<usize>, &mut Vec<u8>),
        layer: &mut Layer,
    ) {
        let mut copied = 0..0;
        for start in starts {
            let is_new = start >= copied.end && self.budget.spend(1);
            let Some(place) = is_new.then(|| extent(start)).flatten() else {
                continue;
            };
            let place = place.start.max(copied.end)..place.end;
            if copied.is_empty() || copied.end < self.back_in_string(place.start, 2 * CONTEXT) {
                self.finish(copied, layer);
                let from = self.back_in_string(place.start, CONTEXT);
                copied = from..from;
            }
            layer
                .text
                .extend_from_slice(self.slice(copied.end..place.start));
            copied.end = place.end;
            write(place, &mut layer.text);
        }
        self.finish(copied, layer);
    }

    /// The place `reach` bytes before `at`, or the start of its string if that is nearer.
    fn back_in_string(&self, at: usize, reach: usize) -> usize {
        let from = at.saturating_sub(reach);
        memchr::memrchr2(STRING_END, KEY_END, self.slice(from..at))
            .map_or(from, |end| from + end + 1)
    }

    /// Closes the copy of `copied`, unless a second reading would bring nothing new.
    fn finish(&self, copied: Range<usize>, layer: &mut Layer) {
        if copied.is_empty() {
            return;
        }
        let start = layer.open_start();
        let is_unchanged = layer.text.get(start..) == Some(self.slice(copied.clone()));
        if is_unchanged
            && self
                .text()
                .get(copied.end - 1..)
                .and_then(unescape)
                .is_none()
        {
            return layer.text.truncate(start);
        }
        let context = self.in_string(copied.end..copied.end + CONTEXT);
        layer.text.extend_from_slice(self.slice(context.clone()));
        self.close(layer, &(copied.start..context.end), 0);
    }
}

/// Copies `text`, with a letter for each symbol that looks like one and touches another.
fn as_letters(text: &[u8], out: &mut Vec<u8>) {
    for (at, &byte) in text.iter().enumerate() {
        let follows = out.last().is_some_and(u8::is_ascii_alphanumeric);
        let precedes = text.get(at + 1).is_some_and(u8::is_ascii_alphanumeric);
        out.push(match byte {
            b'@' if follows || precedes => b'a',
            b'$' if follows || precedes => b's',
            b'!' if precedes => b'i',
            _ => byte,
        });
    }
}

/// Whether `text` starts with the rest of a word in prose, and not of an address or a name.
fn ends_word(text: &[u8]) -> bool {
    let length = text
        .iter()
        .take(16)
        .take_while(|it| it.is_ascii_alphanumeric() || b"@$!".contains(it))
        .count();
    let is_word = text.iter().take(length).any(u8::is_ascii_alphabetic);
    let closes = |byte: &u8| byte.is_ascii_whitespace() || is_end(*byte) || b"\"'`".contains(byte);
    is_word
        && match text.get(length..) {
            Some([b'.' | b':', next, ..]) => closes(next),
            Some([next, ..]) => closes(next) || b",.;:?)".contains(next),
            _ => true,
        }
}
