//! Adds up weak signs.

use mcp_shield_rulebook::{Alternative, MAX_SIGNS, Rule};

use super::{Hit, Matcher};

/// A bit for each of a rule's first alternatives that took part in a finding.
pub(crate) type Evidence = u128;

struct Sign {
    alternative: u16,
    rule: u16,
    /// Its anchor's key word.
    word: usize,
    /// The last word from which it counts.
    last: usize,
    hit: Hit,
    evidence: Evidence,
}

/// The recent signs of all rules.
#[derive(Default)]
pub(crate) struct Signs(Vec<Sign>);

impl Signs {
    pub fn clear(&mut self) {
        self.0.clear();
    }
}

/// The weight of some signs of one rule. Each kind counts once, at its heaviest.
#[derive(Default)]
pub(crate) struct Tally {
    heaviest: [u8; MAX_SIGNS],
    pub weight: u8,
}

impl Tally {
    #[inline]
    pub fn add(&mut self, sign: &Alternative) {
        if let Some(counted) = self.heaviest.get_mut(usize::from(sign.sign)) {
            let gain = sign.weight.saturating_sub(*counted);
            (*counted, self.weight) = (*counted + gain, self.weight.saturating_add(gain));
        }
    }
}

impl Matcher<'_> {
    /// The finding that alternative `id` of `rule` makes around a hit of its anchor and its key word,
    /// alone or with the `signs` before it.
    pub fn finding(
        &self,
        rule: &Rule,
        id: u16,
        (anchor, word): (Hit, usize),
        signs: &mut Signs,
    ) -> Option<(Hit, Evidence)> {
        let alternative = self.tables.book.alternatives.get(usize::from(id))?;
        let hit = self.around(alternative, anchor, word)?;
        let evidence = Evidence::checked_shl(1, alternative.position.into()).unwrap_or(0);
        if alternative.weight >= rule.threshold {
            return Some((hit, evidence));
        }
        self.budget.spend(4 + signs.0.len()).then_some(())?;
        let since = |sign: &Sign| self.words.start(sign.word)..self.words.start(word);
        if signs
            .0
            .last()
            .is_some_and(|last| self.separates(since(last), true))
        {
            signs.clear();
        }
        // A repeat takes the place of the earlier sign, which keeps the list short.
        signs
            .0
            .retain(|sign| word <= sign.last && sign.alternative != id);
        signs.0.push(Sign {
            alternative: id,
            rule: alternative.rule,
            word,
            last: word + usize::from(rule.signs_within) * self.words.scale(word),
            hit,
            evidence,
        });
        let mut tally = Tally::default();
        for sign in signs.0.iter().filter(|sign| sign.rule == alternative.rule) {
            tally.add(
                self.tables
                    .book
                    .alternatives
                    .get(usize::from(sign.alternative))?,
            );
        }
        (tally.weight >= rule.threshold).then_some(())?;
        let taken = signs.0.extract_if(.., |sign| sign.rule == alternative.rule);
        Some(taken.fold((hit, 0), |(all, evidence), sign| {
            (all.with(sign.hit), evidence | sign.evidence)
        }))
    }
}
