//! Joins letters that are spaced out and words that a capital cuts, and splits words that are glued
//! together.

use std::ops::Range;

use super::Revealer;
use crate::concept::known_lengths;
use crate::dictionary::Meaning;
use crate::piece::{ByteRange, Doubtful, load};

/// The fewest single letters in a row that are taken for spaced-out text.
const MIN_SPACED: usize = 4;
const MAX_SPACING: usize = 8;
/// The fewest letters of one case in a row that are taken for words without spaces.
const MIN_GLUED: usize = 24;
/// Fewer letters are one word, and fewer kinds of letter are padding or sequence data.
const MIN_SPLIT: usize = 9;
const MIN_KINDS: u32 = 7;
/// The most letters that are split at once.
const MAX_GLUED: usize = 512;
/// A longer run with a hump is a name, and no word with a stray capital.
const MAX_WORD: usize = 20;
/// A shorter part of a run may be a known word by chance.
const MIN_PART: usize = 3;
/// The work of asking whether a run is one word.
const WORD_COST: usize = 24;
/// The work of looking for the words that start at one letter.
const LETTER_COST: usize = 60;

impl Revealer<'_> {
    /// The single characters from `start` on, and whether they may be text.
    pub(super) fn spaced(&self, start: usize) -> (Range<usize>, bool) {
        let mut rest = self.slice(start..self.text().len());
        let (mut end, mut letters, mut digits) = (start, 0, 0);
        while let [single, after @ ..] = rest
            && single.is_ascii_alphanumeric()
            && !after.first().is_some_and(u8::is_ascii_alphanumeric)
            && digits <= letters + 1
        {
            *(if single.is_ascii_digit() {
                &mut digits
            } else {
                &mut letters
            }) += 1;
            end = self.text().len() - after.len();
            rest = after.get(spacing(after).len()..).unwrap_or_default();
        }
        self.budget.spend((end - start) / 2);
        // A table of marks or answers repeats a few characters.
        let is_table =
            || letters + digits >= MIN_SPLIT && kinds(self.slice(start..end)) < MIN_KINDS;
        (
            start..end,
            letters + digits >= MIN_SPACED && letters >= digits && !is_table(),
        )
    }

    /// Takes out the spacing that stands between letters. Any other spacing separates words.
    pub(super) fn squeeze(&self, place: Range<usize>, out: &mut Vec<u8>) {
        let singles = self.slice(place).split_inclusive(u8::is_ascii_alphanumeric);
        let spaced_letters = singles.filter_map(<[u8]>::split_last);
        let gaps = spaced_letters.clone().map(|(_, gap)| gap);
        let usual = gaps
            .clone()
            .zip(gaps.skip(1))
            .find(|(one, next)| one == next);
        let usual = usual.map(|(gap, _)| gap).unwrap_or_default();
        let mut letters = Vec::new();
        for (&letter, gap) in spaced_letters {
            if !gap.is_empty() && gap != usual {
                self.unglue(&letters, out);
                letters.clear();
                out.extend(gap.strip_prefix(usual).unwrap_or(gap));
            }
            letters.push(letter);
        }
        self.unglue(&letters, out);
    }

    /// Whether a run is one word that a capital cuts, as `igNore` is, and no name of
    /// two. Where case `is_noisy`, its key is proof enough.
    pub(super) fn is_miscased(&self, Doubtful { start, is_noisy }: Doubtful) -> bool {
        let words = &self.piece.words;
        let (first, end) = (words.first_from(start.into()), words.end_of_run(start));
        let run = self.slice(start.into()..end.unwrap_or(start).into());
        let head = words.start(first + 1) - usize::from(start);
        let parts = words.meanings().get(first..first + 2).unwrap_or_default();
        let is_name = head.min(run.len().saturating_sub(head)) >= MIN_PART
            && parts.iter().copied().all(Meaning::is_known);
        // Keys, fields and code are full of such names.
        let is_space = |at| self.text().get(at).is_some_and(u8::is_ascii_whitespace);
        let start = usize::from(start);
        let is_in_prose = is_space(start.wrapping_sub(1)) || is_space(start + run.len());
        if !is_in_prose || run.len() > MAX_WORD || is_name && !is_noisy {
            return false;
        }
        self.budget.spend(WORD_COST);
        let mut is_word = is_noisy && run.iter().all(u8::is_ascii_alphabetic);
        known_lengths(self.tables, run, |length| is_word |= length == run.len());
        is_word
    }

    pub(super) fn glued(&self, start: usize) -> Option<Range<usize>> {
        let rest = self.slice(start..self.text().len());
        let letters = rest.first_chunk::<MIN_GLUED>()?;
        let is_all = |range: ByteRange| {
            (range.holds(load(letters, 1)) & range.holds(load(letters, 8))).all()
        };
        if !is_all(ByteRange::new(b'a', b'z')) && !is_all(ByteRange::new(b'A', b'Z')) {
            return None;
        }
        // The alphabet has too few vowels.
        let vowels = letters
            .iter()
            .filter(|letter| b"aeiou".contains(&letter.to_ascii_lowercase()));
        let length = || {
            rest.iter()
                .skip(1)
                .take_while(|it| it.is_ascii_alphabetic())
                .count()
        };
        (vowels.count() >= MIN_GLUED / 4).then(|| start..start + 1 + length())
    }

    /// Writes `letters` with spaces around the longest vocabulary words in them.
    pub(super) fn unglue(&self, letters: &[u8], out: &mut Vec<u8>) {
        if letters.len() < MIN_SPLIT || kinds(letters) < MIN_KINDS {
            return out.extend_from_slice(letters);
        }
        for letters in letters.chunks(MAX_GLUED) {
            if !self.budget.spend(LETTER_COST * letters.len()) {
                return;
            }
            // For each suffix: the score of its best split, and the length of that split's first word.
            let mut best = vec![(0, 0); letters.len() + 1];
            for start in (0..letters.len()).rev() {
                let score = |length| best.get(start + length).map_or(0, |&(score, _)| score);
                let mut choice = (score(1), 0);
                known_lengths(
                    self.tables,
                    letters.get(start..).unwrap_or_default(),
                    |length| {
                        choice = choice.max((length * length + score(length), length));
                    },
                );
                best.get_mut(start)
                    .into_iter()
                    .for_each(|best| *best = choice);
            }
            // Only a string that is mostly words is split, so that a spaced-out secret stays whole.
            let is_words = best
                .first()
                .is_some_and(|&(score, _)| score >= 3 * letters.len());
            let mut word_end = 0;
            for (at, (&letter, &(_, length))) in letters.iter().zip(&best).enumerate() {
                if is_words && at > 0 && (at == word_end || at > word_end && length > 0) {
                    out.push(b' ');
                }
                if at >= word_end && length > 0 {
                    word_end = at + length;
                }
                out.push(letter);
            }
        }
    }
}

/// The punctuation and spaces that `text` starts with.
fn spacing(text: &[u8]) -> &[u8] {
    let is_spacing = |byte: &&u8| byte.is_ascii() && !byte.is_ascii_alphanumeric();
    text.get(..text.iter().take(MAX_SPACING).take_while(is_spacing).count())
        .unwrap_or_default()
}

fn kinds(letters: &[u8]) -> u32 {
    letters
        .iter()
        .filter(|it| it.is_ascii_alphanumeric())
        .fold(0_u32, |set, letter| set | 1 << (letter & 31))
        .count_ones()
}
