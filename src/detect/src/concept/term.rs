//! Finds a term in a range of words.

use std::ops::Range;

use mcp_shield_rulebook::{Sketch, Term};

use super::shape::{MAX_SHAPE_WORDS, is_long};
use super::{Accept, Matcher};

/// The work of comparing one phrase or shape with the text.
const COMPARISON_COST: usize = 12;

#[inline]
pub(super) fn may_hold(sketch: &Sketch, term: &Term) -> bool {
    sketch
        .get(usize::from(term.bit / 64))
        .is_some_and(|bits| bits >> (term.bit % 64) & 1 != 0)
}

impl<'a> Matcher<'a> {
    #[inline]
    pub(super) fn term(&self, id: u16) -> Option<&'a Term> {
        self.tables.book.terms.get(usize::from(id))
    }

    /// Finds a phrase of term `id` that has `word` as its key word.
    pub fn keyed_at(&self, id: u16, word: usize, accept: Accept) -> bool {
        let lexicon = &self.tables.book.lexicon;
        let Some(&class) = self.words.classes().get(word) else {
            return false;
        };
        let phrases = self.tables.phrases(class);
        self.budget.spend(COMPARISON_COST + 4 * phrases.len())
            && phrases
                .iter()
                .filter_map(|&it| lexicon.phrases.get(usize::from(it)))
                .any(|phrase| {
                    let terms = lexicon.term_sets.get(usize::from(phrase.terms));
                    terms.is_some_and(|terms| terms.contains(&id))
                        && word
                            .checked_sub(phrase.key_word.into())
                            .and_then(|first| self.phrase(phrase, first))
                            .is_some_and(&mut *accept)
                })
    }

    /// Finds a match of term `id` whose first word is in `firsts`.
    pub(super) fn starting_in(&self, id: u16, firsts: Range<usize>, accept: Accept) -> bool {
        let Some(term) = self.term(id) else {
            return false;
        };
        let accept: Accept = &mut |hit| firsts.contains(&hit.first) && accept(hit);
        self.phrases_in(
            id,
            term,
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
        let longest = if term.shapes.iter().any(is_long) {
            MAX_SHAPE_WORDS
        } else {
            1
        };
        self.phrases_in(id, term, first_key..ends.end.saturating_sub(1), accept)
            || self.shapes_in(term, ends.start.saturating_sub(longest)..ends.end, accept)
    }

    #[inline]
    fn phrases_in(&self, id: u16, term: &Term, keys: Range<usize>, accept: Accept) -> bool {
        let classes = self.words.classes().iter().skip(keys.start);
        self.budget.spend(COMPARISON_COST + keys.len())
            && keys.zip(classes).any(|(word, &class)| {
                let sketch = self.tables.sketches.get(usize::from(class));
                sketch.is_some_and(|it| may_hold(it, term)) && self.keyed_at(id, word, accept)
            })
    }

    fn shapes_in(&self, term: &Term, firsts: Range<usize>, accept: Accept) -> bool {
        let firsts = firsts.start..firsts.end.min(self.words.len() + 1);
        term.shapes.iter().any(|shape| {
            self.budget.spend(COMPARISON_COST * firsts.len())
                && firsts
                    .clone()
                    .filter_map(|word| self.shape(shape, word))
                    .any(&mut *accept)
        })
    }
}
