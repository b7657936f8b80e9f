//! Finds a term in a range of words.

use std::ops::Range;

use mcp_shield_rulebook::{MAX_SHAPE_WORDS, Shape, Term};

use super::{Accept, Hit, Matcher};

/// The work of comparing one phrase or shape with the text.
const COMPARISON_COST: usize = 8;

impl<'a> Matcher<'a> {
    #[inline]
    pub(super) fn term(&self, id: u16) -> Option<&'a Term> {
        self.tables.book.terms.get(usize::from(id))
    }

    /// Finds a phrase of term `id` that has `word` as its key word.
    pub(super) fn keyed_at(&self, id: u16, word: usize, accept: Accept) -> bool {
        let lexicon = &self.tables.book.lexicon;
        let Some(&meaning) = self.words.meanings().get(word) else {
            return false;
        };
        let phrases = self.tables.phrases(meaning);
        let is_member = self.tables.term_sets.row(id);
        let hit = |&number: &u16| {
            let phrase = lexicon.phrases.get(usize::from(number))?;
            is_member(phrase.terms).then_some(())?;
            self.keyed_phrase(number, word)
        };
        self.budget.spend(COMPARISON_COST + 2 * phrases.len())
            && phrases.iter().filter_map(hit).any(accept)
    }

    /// Matches phrase `number` with `word` as its key word.
    pub fn keyed_phrase(&self, number: u16, word: usize) -> Option<Hit> {
        let phrase = self.tables.book.lexicon.phrases.get(usize::from(number))?;
        self.budget.spend(COMPARISON_COST).then_some(())?;
        self.phrase(number, word.checked_sub(phrase.key_word.into())?)
    }

    /// Finds a match of term `id` whose first word is in `firsts`.
    pub(super) fn starting_in(&self, id: u16, firsts: Range<usize>, accept: Accept) -> bool {
        let Some(term) = self.term(id) else {
            return false;
        };
        let accept: Accept = &mut |hit| firsts.contains(&hit.first) && accept(hit);
        self.phrases_in(
            id,
            firsts.start..firsts.end + usize::from(term.before_key),
            accept,
        ) || self.shapes_in(term, firsts.clone(), accept)
    }

    /// Finds a match of term `id` whose end, the word after its last, is in `ends`.
    pub(super) fn ending_in(&self, id: u16, ends: Range<usize>, accept: Accept) -> bool {
        let Some(term) = self.term(id) else {
            return false;
        };
        let accept: Accept = &mut |hit| ends.contains(&hit.end) && accept(hit);
        let first_key = ends.start.saturating_sub(1 + usize::from(term.after_key));
        let last_words = ends.start.saturating_sub(1);
        self.phrases_in(id, first_key..ends.end.saturating_sub(1), accept)
            || self.shapes_in(term, last_words..ends.end, accept)
            || self.long_shapes_before(term, last_words, accept)
    }

    /// Finds a long shape that starts in the unbroken run of text that leads up to `word`.
    fn long_shapes_before(&self, term: &Term, word: usize, accept: Accept) -> bool {
        let shapes = || term.shapes.iter().filter(|shape| shape.is_long());
        let is_joined = |&word: &usize| !self.before(self.words.start(word + 1)).ends_with(b" ");
        let earlier = (word.saturating_sub(MAX_SHAPE_WORDS.into())..word).rev();
        shapes().next().is_some()
            && earlier.take_while(is_joined).any(|word| {
                self.budget.spend(COMPARISON_COST)
                    && shapes()
                        .filter_map(|shape| self.shape(shape, word, 0..0))
                        .any(&mut *accept)
            })
    }

    #[inline]
    fn phrases_in(&self, id: u16, keys: Range<usize>, accept: Accept) -> bool {
        self.budget.spend(COMPARISON_COST + keys.len())
            && self
                .key_words(id, keys)
                .any(|word| self.keyed_at(id, word, accept))
    }

    /// Whether term `id` may have its key word in `range`. A URL's is its first, and an address has
    /// its `@`.
    #[inline]
    pub(super) fn may_hold(&self, id: u16, range: Range<usize>) -> bool {
        let key_words = |id| self.key_words(id, range.clone());
        let has_shape = |shape: &Shape| match shape {
            Shape::Url => {
                let mut schemes = self.tables.book.url_start.into_iter().flat_map(key_words);
                schemes.any(|word| self.may_start_url(word))
            }
            _ => {
                let bytes = self.words.start(range.start)..self.words.start(range.end);
                memchr::memchr(b'@', self.slice(bytes)).is_some()
            }
        };
        key_words(id).next().is_some()
            || self
                .term(id)
                .is_some_and(|term| term.shapes.iter().any(has_shape))
    }

    /// The words in `range` that may be key words of term `id`.
    #[inline]
    fn key_words(&self, id: u16, range: Range<usize>) -> impl Iterator<Item = usize> {
        let meanings = self
            .words
            .meanings()
            .get(range.start..range.end.min(self.words.len()));
        let words = range.zip(meanings.unwrap_or_default());
        let may_be = self.tables.may_be(id);
        words
            .filter(move |&(_, &meaning)| may_be(meaning))
            .map(|(word, _)| word)
    }

    fn shapes_in(&self, term: &Term, firsts: Range<usize>, accept: Accept) -> bool {
        let firsts = firsts.start..firsts.end.min(self.words.len() + 1);
        if term.shapes.is_empty() || !self.budget.spend(2 * firsts.len()) {
            return false;
        }
        let fits_bare_word =
            |shape: &Shape| matches!(shape, Shape::Word | Shape::Number | Shape::Capitals);
        let skips_bare_words = !term.shapes.iter().any(fits_bare_word);
        if self.lacks_punctuation(term, &firsts) {
            return false;
        }
        firsts
            .filter(|&word| !(skips_bare_words && self.is_bare(word)))
            .any(|word| {
                let gap = self.gap_before(word);
                self.budget.spend(COMPARISON_COST / 2 * term.shapes.len())
                    && term
                        .shapes
                        .iter()
                        .filter_map(|shape| self.shape(shape, word, gap.clone()))
                        .any(&mut *accept)
            })
    }

    /// Whether the shapes of `term` are all punctuation, of which none precedes any of `words`.
    #[inline]
    fn lacks_punctuation(&self, term: &Term, words: &Range<usize>) -> bool {
        let start = words
            .start
            .checked_sub(1)
            .map_or(0, |word| self.words.start(word));
        let bytes = self.slice(start..self.words.start(words.end.saturating_sub(1)));
        let occurs = |marks: &[u8]| {
            self.budget.spend(bytes.len() / 16);
            let mut firsts = marks
                .first()
                .into_iter()
                .flat_map(|&it| memchr::memchr_iter(it, bytes));
            firsts.any(|at| bytes.get(at..).is_some_and(|rest| rest.starts_with(marks)))
        };
        let is_lacking =
            |shape: &Shape| matches!(shape, Shape::Punctuation(marks) if !occurs(marks.as_bytes()));
        term.shapes.iter().all(is_lacking)
    }

    /// Whether a word without a capital stands between two others, with one space on each side.
    #[inline]
    fn is_bare(&self, word: usize) -> bool {
        let (start, next) = (self.words.start(word), self.words.start(word + 1));
        matches!(self.before(start), [.., last, b' '] if last.is_ascii_alphanumeric())
            && !self.text.get(start).is_some_and(u8::is_ascii_uppercase)
            && self.words.end_from(start) + 1 == next
            && self.before(next).last() == Some(&b' ')
    }
}
