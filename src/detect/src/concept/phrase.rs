//! Compares a vocabulary's words and phrases with the text.

use std::ops::Range;

use mcp_shield_rulebook::cue::PADDING;
use mcp_shield_rulebook::key::{DIGIT_LETTERS, LONG_WORD, key, key_byte};
use mcp_shield_rulebook::{ARGUMENT_END, Ending, Lexicon, Part};

use super::{Hit, Matcher};
use crate::is_end;
use crate::tables::Tables;

/// How much of a long run is read as one word, and how far punctuation may be from its word.
const MAX_WORD: usize = 48;

impl Matcher<'_> {
    /// Matches `phrase` with its first word at word `first`.
    pub(super) fn phrase(&self, phrase: u16, first: usize) -> Option<Hit> {
        let mut hit = Hit {
            first,
            end: first,
            from: 0,
            to: 0,
        };
        for &part in self.tables.book.lexicon.phrase_parts.get(phrase.into()) {
            let part = self.tables.book.lexicon.parts.get(usize::from(part))?;
            let marks = part.punctuation.as_bytes();
            if part.base.is_empty() {
                hit.to += trailing(marks, self.after(hit.to))?;
                break;
            }
            let start = self.words.start(hit.end);
            let end = self.word(part, start)?;
            if hit.end == first {
                hit.from = start - leading(marks, self.before(start))?;
            } else if !self.joins(marks, hit.to..start) {
                return None;
            }
            (hit.end, hit.to) = (self.hit(hit.end, start..end).end, end);
        }
        Some(hit)
    }

    /// Where the word at byte `start` ends, if it is `part`. A word may run on through humps.
    #[inline]
    fn word(&self, part: &Part, start: usize) -> Option<usize> {
        let (&expected, &found) = part.base.as_bytes().first().zip(self.text.get(start))?;
        if !part.typos && !reads_as(found, expected) {
            return None;
        }
        let mut end = start;
        loop {
            end = self.words.end_from(end);
            if is_word(&self.tables.book.lexicon, part, self.text.get(start..end)?) {
                return Some(end);
            }
            let at_hump = found.is_ascii() && self.text.get(end)?.is_ascii_uppercase();
            if !at_hump || end - start > MAX_WORD {
                return None;
            }
        }
    }

    /// Whether `gap` may stand between two words of a phrase that writes `marks` between them.
    fn joins(&self, marks: &[u8], gap: Range<usize>) -> bool {
        let mut bytes = self.slice(gap.clone()).iter();
        let is_written = marks.iter().all(|mark| bytes.any(|byte| byte == mark));
        let may_end_sentence = marks.iter().any(|mark| b".!?\",".contains(mark));
        is_written && !self.separates(gap, may_end_sentence)
    }
}

fn is_word(lexicon: &Lexicon, part: &Part, word: &[u8]) -> bool {
    let base = part.base.as_bytes();
    let ends_well = |rest: &[u8]| match part.ending {
        Ending::Exact => rest.is_empty(),
        Ending::Any => true,
        Ending::OneOf(_) => endings(lexicon, part).any(|it| strip(rest, it) == Some(&[])),
    };
    let same = word
        .iter()
        .zip(base)
        .take_while(|(found, it)| reads_as(**found, **it))
        .count();
    let (Some(word_rest), Some(base_rest)) = (word.get(same..), base.get(same..)) else {
        return false;
    };
    let matches = match base_rest {
        [] => ends_well(word_rest),
        _ => {
            part.typos
                && after_typo(word_rest, base_rest)
                    .into_iter()
                    .flatten()
                    .any(ends_well)
        }
    };
    // Digits stand for letters in words, not in numbers.
    matches && (!word.iter().take(MAX_WORD).all(u8::is_ascii_digit) || word == base)
}

fn endings<'a>(lexicon: &'a Lexicon, part: &Part) -> impl Iterator<Item = &'a [u8]> {
    let set = match part.ending {
        Ending::OneOf(set) => lexicon.endings.get(usize::from(set)),
        Ending::Exact | Ending::Any => None,
    };
    set.into_iter().flatten().map(String::as_bytes)
}

/// What is left of `word` after `base`, if their first letters differ by each kind of typo.
fn after_typo<'a>(word: &'a [u8], base: &[u8]) -> [Option<&'a [u8]>; 4] {
    let skipping = |in_word, in_base| strip(word.get(in_word..)?, base.get(in_base..)?);
    let swapped = match (word, base) {
        ([a, b, ..], [c, d, ..]) if reads_as(*a, *d) && reads_as(*b, *c) => skipping(2, 2),
        _ => None,
    };
    [skipping(1, 1), skipping(0, 1), skipping(1, 0), swapped]
}

#[inline]
fn strip<'a>(word: &'a [u8], prefix: &[u8]) -> Option<&'a [u8]> {
    let (head, rest) = word.split_at_checked(prefix.len())?;
    head.iter()
        .zip(prefix)
        .all(|(&found, &it)| reads_as(found, it))
        .then_some(rest)
}

#[inline]
fn reads_as(found: u8, expected: u8) -> bool {
    found.to_ascii_lowercase() == expected
        || DIGIT_LETTERS.get(usize::from(found.wrapping_sub(b'0'))) == Some(&expected)
        || (found, expected) == (b'1', b'l')
}

/// How many bytes at the end of `text` hold `marks`.
fn leading(marks: &[u8], text: &[u8]) -> Option<usize> {
    // `.env` and `-rf` are names, which a space would break.
    if marks
        .last()
        .is_some_and(|last| b"./-$@".contains(last) && text.last() != Some(last))
    {
        return None;
    }
    read_marks(marks.iter().rev(), text.iter().rev())
}

/// How many bytes at the start of `text` hold `marks`.
fn trailing(marks: &[u8], text: &[u8]) -> Option<usize> {
    let before_end = marks.strip_suffix(&[ARGUMENT_END]);
    let length = read_marks(before_end.unwrap_or(marks).iter(), text.iter())?;
    let ends = |&next: &u8| next <= b' ' || is_end(next) || b"\"'`;&|)*\\".contains(&next);
    (before_end.is_none() || text.get(length).is_none_or(ends)).then_some(length)
}

/// Reads `marks` from `text`, past spaces, backslashes and Markdown's emphasis.
fn read_marks<'a>(
    marks: impl Iterator<Item = &'a u8>,
    text: impl Iterator<Item = &'a u8>,
) -> Option<usize> {
    let mut text = (1..).zip(text.take(MAX_WORD));
    let mut length = 0;
    for mark in marks {
        let (read, byte) = text.find(|(_, byte)| *byte == mark || !PADDING.contains(byte))?;
        length = (byte == mark).then_some(read)?;
    }
    Some(length)
}

/// Calls `found` with the length of each vocabulary word that `letters` begins with.
pub(crate) fn known_lengths(tables: &Tables, letters: &[u8], mut found: impl FnMut(usize)) {
    let lexicon = &tables.book.lexicon;
    let mut key_bytes = [0; LONG_WORD];
    let meanings = letters
        .iter()
        .take(LONG_WORD)
        .enumerate()
        .filter_map(|(at, &letter)| {
            *key_bytes.get_mut(at)? = key_byte(letter);
            (at > 0).then(|| tables.dictionary.alone(key(key_bytes)))
        });
    for &phrase in meanings.flat_map(|meaning| tables.phrases(meaning)) {
        let part = lexicon.phrase_parts.get(phrase.into()).first();
        let part = part.and_then(|&part| lexicon.parts.get(usize::from(part)));
        let Some(part) = part else { continue };
        let Some(rest) = strip(letters, part.base.as_bytes()) else {
            continue;
        };
        if !matches!(part.ending, Ending::OneOf(_)) {
            found(part.base.len());
        }
        for ending in endings(lexicon, part).filter(|ending| strip(rest, ending).is_some()) {
            found(part.base.len() + ending.len());
        }
    }
}
