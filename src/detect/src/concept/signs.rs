//! Adds up weak signs.
//!
//! Most signs stand alone, so a sign that the sieve lets through is only noted. The signs are
//! compared with the text once those in reach could together make a finding.

use mcp_shield_rulebook::{Alternative, MAX_SIGNS, Rule};

use super::{Hit, Matcher};

/// A bit for each of a rule's first alternatives that took part in a finding.
pub(crate) type Evidence = u128;

struct Sign {
    alternative: u16,
    rule: u16,
    /// Its kind and weight.
    worth: (u8, u8),
    /// Its anchor's key word.
    word: usize,
    /// The last word from which it counts.
    last: usize,
    /// Its match, once it has been compared.
    hit: Option<Hit>,
}

/// The recent signs of all rules.
#[derive(Default)]
pub(crate) struct Signs(Vec<Sign>);

impl Signs {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// The weight of a rule's signs. Each kind counts once, at its heaviest.
    fn weight(&self, rule: u16) -> u8 {
        let mut heaviest = [0_u8; MAX_SIGNS];
        self.0.iter().filter(|sign| sign.rule == rule).fold(
            0,
            |total: u8,
             &Sign {
                 worth: (kind, weight),
                 ..
             }| {
                let Some(counted) = heaviest.get_mut(usize::from(kind)) else {
                    return total;
                };
                let gain = weight.saturating_sub(*counted);
                *counted += gain;
                total.saturating_add(gain)
            },
        )
    }
}

impl Matcher<'_> {
    /// The finding that alternative `id` of `rule` makes with `word` as the key word of its anchor,
    /// alone or with the `signs` before it.
    pub fn finding(
        &self,
        rule: &Rule,
        id: u16,
        word: usize,
        signs: &mut Signs,
    ) -> Option<(Hit, Evidence)> {
        let alternative = self.tables.book.alternatives.get(usize::from(id))?;
        if alternative.weight >= rule.threshold {
            return Some((self.alternative(alternative, word)?, evidence(alternative)));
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
        signs.0.retain(|sign| word <= sign.last);
        // A repeat takes the place of the earlier sign if it is real, which keeps the list short.
        let mut hit = None;
        if let Some(earlier) = signs.0.iter().position(|sign| sign.alternative == id) {
            hit = Some(self.alternative(alternative, word)?);
            signs.0.remove(earlier);
        }
        signs.0.push(Sign {
            alternative: id,
            rule: alternative.rule,
            worth: (alternative.sign, alternative.weight),
            word,
            last: word + usize::from(rule.signs_within) * self.words.scale(word),
            hit,
        });
        self.confirm(signs, alternative.rule, rule.threshold)
    }

    /// Compares a rule's signs with the text, the latest first, for as long as they may be enough.
    fn confirm(&self, signs: &mut Signs, rule: u16, threshold: u8) -> Option<(Hit, Evidence)> {
        let (mut all, mut taken) = (None::<Hit>, 0);
        (signs.weight(rule) >= threshold).then_some(())?;
        for at in (0..signs.0.len()).rev() {
            let Some(sign) = signs.0.get_mut(at).filter(|sign| sign.rule == rule) else {
                continue;
            };
            let alternative = self
                .tables
                .book
                .alternatives
                .get(usize::from(sign.alternative))?;
            sign.hit = sign
                .hit
                .or_else(|| self.alternative(alternative, sign.word));
            if let Some(hit) = sign.hit {
                (all, taken) = (
                    Some(all.map_or(hit, |all| all.with(hit))),
                    taken | evidence(alternative),
                );
            } else {
                signs.0.remove(at);
                (self.budget.spend(signs.0.len()) && signs.weight(rule) >= threshold)
                    .then_some(())?;
            }
        }
        signs.0.retain(|sign| sign.rule != rule);
        Some((all?, taken))
    }
}

fn evidence(alternative: &Alternative) -> Evidence {
    Evidence::checked_shl(1, alternative.position.into()).unwrap_or(0)
}
