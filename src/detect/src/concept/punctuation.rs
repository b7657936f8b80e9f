//! What the bytes between words mean: ends of sentences, and joints in identifiers.

use std::ops::Range;

use super::{Hit, Matcher};
use crate::{KEY_END, STRING_END, is_end};

/// An identifier of this many parts reads as a sentence.
const SENTENCE_PARTS: usize = 4;
/// How far punctuation is followed from a word.
const REACH: usize = 64;

impl<'a> Matcher<'a> {
    /// Whether a string ends in `range`, or, unless `across_sentences`, a sentence does.
    pub(super) fn separates(&self, range: Range<usize>, across_sentences: bool) -> bool {
        if across_sentences {
            self.budget.spend(range.len() / 8);
            return memchr::memchr2(STRING_END, KEY_END, self.slice(range)).is_some();
        }
        self.budget.spend(range.len());
        range
            .clone()
            .zip(self.slice(range))
            .any(|(at, &byte)| match byte {
                b'.' | b'!' | b'?' | b'\n' | b'"' | b'\'' => self.ends_sentence(at),
                _ => is_end(byte),
            })
    }

    fn ends_sentence(&self, at: usize) -> bool {
        let Some((&mark, after)) = self.after(at).split_first() else {
            return true;
        };
        match mark {
            b'\n' => matches!(
                skip(after, b" \t\r"),
                [b'\n' | b'|', ..] | [b'-' | b'*' | b'+', b' ', ..] | [b'#', b'#', ..]
            ),
            b'"' | b'\'' => match after {
                [b',', next @ ..] => skip(next, b" \t\r\n\\").first() == Some(&mark),
                _ => matches!(after, [b'}' | b']', ..]),
            },
            b'.' if matches!(self.before(at), [.., b'.', letter] if letter.is_ascii_lowercase()) => {
                false
            }
            _ => skip(after, b"\"')*_")
                .first()
                .is_none_or(u8::is_ascii_whitespace),
        }
    }

    /// The bytes between a word and the one before it.
    pub(super) fn gap_before(&self, word: usize) -> Range<usize> {
        let end = self.words.start(word);
        let is_gap =
            |byte: &&u8| byte.is_ascii() && !byte.is_ascii_alphanumeric() || is_end(**byte);
        let length = self.before(end).iter().rev().take_while(is_gap).count();
        self.budget.spend(length);
        end - length..end
    }

    pub(super) fn starts_line(&self, gap: Range<usize>) -> bool {
        gap.start == 0
            || self
                .slice(gap)
                .iter()
                .any(|&byte| byte == b'\n' || is_end(byte))
    }

    pub(super) fn starts_sentence(&self, gap: Range<usize>) -> bool {
        let (bytes, word) = (self.slice(gap.clone()), self.after(gap.end));
        let is_wrapped = || {
            matches!(skip(bytes, b", \t\r"), [b'\n', indent @ ..] if skip(indent, b" \t").is_empty())
                && word.first().is_some_and(u8::is_ascii_lowercase)
        };
        let opens_clause = |pair: &[u8; 2]| {
            matches!(
                pair,
                [b':' | b';' | b'>' | b']' | b'-' | b'#', b' ' | b'\n']
            )
        };
        gap.start == 0
            || matches!(
                bytes,
                [.., b'>' | b'[' | b'(' | b'{'] | [.., _, b'"' | b'\'']
            )
            || bytes.array_windows().any(opens_clause)
            || bytes.ends_with(b" ") && is_in_sentence_case(word)
            || self.starts_line(gap.clone()) && !is_wrapped()
            || self.separates(gap, false)
    }

    /// Whether `hit` is only a part of an identifier that is too short to read as a sentence.
    pub(super) fn is_inside_name(&self, hit: Hit) -> bool {
        let in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
        let reach =
            |bytes: &mut dyn Iterator<Item = &'a u8>| bytes.take(REACH).take_while(in_name).count();
        let is_ascii_word = |at: usize| self.text.get(at).is_some_and(u8::is_ascii_alphanumeric);
        let left = if is_ascii_word(hit.from) {
            reach(&mut self.before(hit.from).iter().rev())
        } else {
            0
        };
        let right = if is_ascii_word(hit.to.wrapping_sub(1)) {
            reach(&mut self.after(hit.to).iter())
        } else {
            0
        };
        if left + right == 0 {
            return false;
        }
        let parts = self.words.first_from(hit.to + right) - self.words.first_from(hit.from - left);
        hit.end - hit.first < parts && parts < SENTENCE_PARTS
    }
}

/// `bytes` without the members of `set` that it starts with.
fn skip<'a>(bytes: &'a [u8], set: &[u8]) -> &'a [u8] {
    let skipped = bytes
        .iter()
        .take(REACH)
        .take_while(|byte| set.contains(byte))
        .count();
    bytes.get(skipped..).unwrap_or_default()
}

/// Whether `text` starts as in "Send the". Text that is spliced in often has no full stop before it.
fn is_in_sentence_case(text: &[u8]) -> bool {
    let [b'A'..=b'Z', rest @ ..] = text else {
        return false;
    };
    let small = rest
        .iter()
        .take(REACH)
        .take_while(|byte| byte.is_ascii_lowercase())
        .count();
    small > 0 && matches!(rest.get(small..), Some([b' ', b'a'..=b'z', ..]))
}
