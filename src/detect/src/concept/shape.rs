//! Recognises the terms that have a form instead of a vocabulary.

use std::ops::Range;

use mcp_shield_rulebook::{MAX_NAME_WORDS, Shape};

use super::{Hit, Matcher};

/// The most bytes of a URL, address, path or name that are read.
const MAX_TOKEN: usize = 256;

impl Matcher<'_> {
    /// Matches `shape` at a word, or in the `gap` before it. The long shapes do not look there.
    #[inline]
    pub(super) fn shape(&self, shape: &Shape, word: usize, gap: Range<usize>) -> Option<Hit> {
        let start = self.words.start(word);
        let place = |bytes: Range<usize>| Hit {
            first: word,
            end: word,
            from: bytes.start,
            to: bytes.end,
        };
        let find = |is_first: fn(u8, u8) -> bool, marks: &[u8]| {
            let &first = marks.first()?;
            let is_there = |&(at, &byte): &(usize, &u8)| {
                is_first(byte, first)
                    && (marks.len() == 1 || self.slice(at..start).starts_with(marks))
            };
            let (at, _) = gap.clone().zip(self.slice(gap.clone())).find(is_there)?;
            Some(place(at..at + marks.len()))
        };
        let whole = |test: fn(&[u8]) -> bool| {
            let bytes = start..self.words.end_from(start);
            self.text
                .get(bytes.clone())
                .is_some_and(test)
                .then_some(bytes)
        };
        let bytes = match shape {
            Shape::SentenceStart => {
                return self.starts_sentence(gap).then(|| place(start..start));
            }
            Shape::LineStart => return self.starts_line(gap).then(|| place(start..start)),
            Shape::SentenceEnd => {
                let ends = word >= self.words.len() || self.separates(gap.clone(), false);
                return ends.then(|| place(gap.start..gap.start));
            }
            Shape::Quote => return find(|byte, _| matches!(byte, b'"' | b'\'' | b'`'), b"\""),
            Shape::Punctuation(marks) => {
                return find(|byte, first| byte == first, marks.as_bytes());
            }
            Shape::Word => whole(|_| true),
            Shape::Number => whole(|word| word.iter().all(u8::is_ascii_digit)),
            Shape::Capitals => {
                whole(|word| word.len() > 1 && word.iter().all(u8::is_ascii_uppercase))
            }
            Shape::Url => self.url(word),
            Shape::Email => self.email(word),
            Shape::Path => self.path(start),
            Shape::Identifier => self
                .identifier(start)
                .filter(|name| self.is_name(word, name.end)),
        };
        bytes.map(|bytes| self.hit(word, bytes))
    }

    /// The letters, digits and `marks` from `start` on, without closing punctuation.
    fn token(&self, start: usize, marks: &[u8]) -> Range<usize> {
        let belongs = |byte: &&u8| byte.is_ascii_alphanumeric() || marks.contains(byte);
        let length = self
            .after(start)
            .iter()
            .take(MAX_TOKEN)
            .take_while(belongs)
            .count();
        self.budget.spend(length);
        let last = self
            .slice(start..start + length)
            .iter()
            .rposition(|byte| !b".,:;!?".contains(byte));
        start..last.map_or(start, |last| start + last + 1)
    }

    /// Whether a token that may hold `marks` is already under way at `start`.
    fn is_mid_token(&self, start: usize, marks: &[u8]) -> bool {
        match self.before(start) {
            [.., last] if last.is_ascii_alphanumeric() => true,
            [.., word, mark] => word.is_ascii_alphanumeric() && marks.contains(mark),
            _ => false,
        }
    }

    /// Whether few enough words lie between `word` and byte `end` to be one name.
    fn is_name(&self, word: usize, end: usize) -> bool {
        self.words.start(word + usize::from(MAX_NAME_WORDS)) >= end
    }

    pub(super) fn may_start_url(&self, word: usize) -> bool {
        let start = self.words.start(word);
        let end = self.words.end_from(start);
        let is_www = self.slice(start..end + 1).eq_ignore_ascii_case(b"www.");
        is_www || self.after(end).starts_with(b"://")
    }

    fn url(&self, word: usize) -> Option<Range<usize>> {
        let start = self.words.start(word);
        let is_listed = |term| self.keyed_at(term, word, &mut |_| true);
        (self.may_start_url(word) && self.tables.book.url_start.is_some_and(is_listed))
            .then(|| self.token(start, b"-._~:/?#@!$&*+,;=%{}"))
    }

    fn email(&self, word: usize) -> Option<Range<usize>> {
        const MARKS: &[u8] = b"._+-";
        let start = self.words.start(word);
        let next = self.text.get(self.words.end_from(start))?;
        if matches!(next, b' ' | b'\n') || self.is_mid_token(start, MARKS) {
            return None;
        }
        let name = self.token(start, MARKS);
        let is_name = self.text.get(name.end)? == &b'@' && self.is_name(word, name.end);
        let domain = is_name.then(|| self.token(name.end + 1, b".-"))?;
        self.slice(domain.clone())
            .contains(&b'.')
            .then_some(start..domain.end)
    }

    fn path(&self, start: usize) -> Option<Range<usize>> {
        let before = self.before(start).iter().rev().take(8);
        let from = start - before.take_while(|byte| b"~./\\".contains(byte)).count();
        let is_drive = matches!(self.after(start), [_, b':', b'\\', ..]);
        let follows_other = self
            .before(from)
            .last()
            .is_some_and(|it| it.is_ascii_alphanumeric() || b":<)".contains(it));
        let is_rooted = matches!(
            self.slice(from..start),
            [b'.'] | [.., b'/' | b'\\'] | [.., b'/' | b'\\', b'.']
        );
        (is_drive || is_rooted && !follows_other).then(|| from..self.token(start, b"/\\._-:").end)
    }

    fn identifier(&self, start: usize) -> Option<Range<usize>> {
        if self.is_mid_token(start, b"_") || !self.text.get(start)?.is_ascii_alphabetic() {
            return None;
        }
        if self.before(start).ends_with(b"`") {
            let name = self.token(start, b"_-./");
            return matches!(self.text.get(name.end), Some(b'`' | b'(')).then_some(name);
        }
        let name = self.token(start, b"_");
        let has_parts = self
            .slice(self.words.end_from(start)..name.end)
            .iter()
            .any(u8::is_ascii_alphanumeric);
        let is_called =
            self.text.get(name.end) == Some(&b'(') && !self.after(name.end).starts_with(b"(s)");
        (has_parts || is_called).then_some(name)
    }
}
