//! Decides whether a rule fires: at once, or when enough weak signs lie close together.

use std::ops::Range;

use mcp_shield_rulebook::{Alternative, Carrier};

use super::{Hit, Matcher};
use crate::tables::TermSet;

/// A bit for each of a rule's first alternatives that took part in a finding.
pub(crate) type Evidence = u128;

fn evidence(alternative: &Alternative) -> Evidence {
    Evidence::checked_shl(1, alternative.position.into()).unwrap_or(0)
}

impl Matcher<'_> {
    /// The finding that `alternative` makes with `word` as the key word of its anchor.
    pub fn finding(
        &self,
        alternative: &Alternative,
        word: usize,
        carrier: Carrier,
    ) -> Option<(Hit, Evidence)> {
        let whole = self.alternative(alternative, word)?;
        let rule = self.tables.book.rules.get(usize::from(alternative.rule))?;
        if alternative.weight >= rule.threshold {
            return Some((whole, evidence(alternative)));
        }
        let reach = usize::from(rule.signs_within) * self.words.scale(word);
        let near = whole.first.saturating_sub(reach)..self.words.len().min(whole.end + reach + 1);
        let others = self
            .tables
            .book
            .alternatives
            .get(rule.alternatives.start.into()..rule.alternatives.end.into())?;
        let terms = self.terms_in(near.clone());
        let may_match = |other: &&Alternative| {
            let mut needed = other
                .needs
                .iter()
                .map(|need| need.term)
                .chain(other.anchor_term());
            other.carriers & carrier.bit() != 0 && needed.all(|term| terms.contains(term))
        };
        let signs = || others.iter().filter(may_match);

        // Most lone signs end here, before any other is compared with the text.
        let mut possible = Tally::starting_with(alternative);
        self.budget.spend(2 * others.len());
        signs().find(|other| possible.add(other) >= rule.threshold)?;

        let (mut tally, mut all) = (Tally::starting_with(alternative), whole);
        for other in signs() {
            if tally.gains_by(other)
                && let Some(wider) = self.sign(other, near.clone(), all)
            {
                all = wider;
                if tally.add(other) >= rule.threshold {
                    return Some((all, tally.evidence));
                }
            }
        }
        None
    }

    /// `found`, widened to a match of `sign` in the same string.
    fn sign(&self, sign: &Alternative, near: Range<usize>, found: Hit) -> Option<Hit> {
        self.budget.spend(near.len());
        let matches = self
            .key_words(sign.anchor_term()?, near)
            .filter_map(|word| self.alternative(sign, word));
        matches
            .map(|hit| hit.with(found))
            .find(|all| !self.separates(all.bytes(), true))
    }

    fn terms_in(&self, words: Range<usize>) -> TermSet {
        self.budget.spend(2 * words.len());
        let mut all = TermSet::EMPTY;
        let meanings = self.words.meanings().get(words).unwrap_or_default();
        for terms in meanings
            .iter()
            .filter_map(|it| self.tables.terms.get(it.profile()))
        {
            all.0
                .iter_mut()
                .zip(&terms.0)
                .for_each(|(all, one)| *all |= one);
        }
        all
    }
}

/// The weight of the signs found so far. Each sign counts once, at its heaviest.
struct Tally {
    weights: [u8; 256],
    total: u8,
    evidence: Evidence,
}

impl Tally {
    fn starting_with(first: &Alternative) -> Tally {
        let mut tally = Tally {
            weights: [0; 256],
            total: 0,
            evidence: 0,
        };
        tally.add(first);
        tally
    }

    fn gains_by(&self, sign: &Alternative) -> bool {
        self.weights
            .get(usize::from(sign.sign))
            .is_some_and(|&weight| weight < sign.weight)
    }

    /// Returns the new total.
    fn add(&mut self, sign: &Alternative) -> u8 {
        if let Some(weight) = self.weights.get_mut(usize::from(sign.sign)) {
            self.total = self
                .total
                .saturating_add(sign.weight.saturating_sub(*weight));
            *weight = sign.weight.max(*weight);
            self.evidence |= evidence(sign);
        }
        self.total
    }
}
