//! Decides whether a rule fires: at once, or when enough weak signs lie close together.

use mcp_shield_rulebook::{Alternative, Carrier, Rule, Sketch};

use super::term::may_hold;
use super::{Hit, Matcher};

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
        let rule = self.tables.book.rules.get(usize::from(alternative.rule))?;
        let anchor = alternative.steps.get(usize::from(alternative.anchor))?;
        let mut whole = None;
        self.keyed_at(anchor.term, word, &mut |hit| {
            whole = self.around(alternative, hit);
            whole.is_some()
        });
        if alternative.weight >= rule.threshold {
            return Some((whole?, evidence(alternative)));
        }
        self.add_signs(rule, alternative, whole?, carrier)
    }

    fn add_signs(
        &self,
        rule: &Rule,
        first: &Alternative,
        found: Hit,
        carrier: Carrier,
    ) -> Option<(Hit, Evidence)> {
        let reach = usize::from(rule.signs_within) * self.scale(found.first);
        let firsts = found.first.saturating_sub(reach)..found.end + reach + 1;
        let nearby = self.sketch_of(firsts.start.saturating_sub(MAX_REACH)..firsts.end + MAX_REACH);
        let (mut all, mut taken) = (found, evidence(first));
        let mut weights = [0_u8; 256];
        *weights.get_mut(usize::from(first.sign))? = first.weight;
        let mut total = first.weight;
        for id in rule.alternatives.clone() {
            let other = self.tables.book.alternatives.get(usize::from(id))?;
            let weight = weights.get_mut(usize::from(other.sign))?;
            if other.weight <= *weight
                || other.carriers & carrier.bit() == 0
                || !self.may_match(other, &nearby)
            {
                continue;
            }
            let anchor = other.steps.get(usize::from(other.anchor))?;
            let is_present = self.starting_in(anchor.term, firsts.clone(), &mut |hit| {
                let whole = self.around(other, hit).map(|whole| whole.with(all));
                whole
                    .filter(|whole| !self.separates(whole.bytes(), true))
                    .map(|whole| all = whole)
                    .is_some()
            });
            if is_present {
                total = total.saturating_add(other.weight - *weight);
                (*weight, taken) = (other.weight, taken | evidence(other));
            }
            if total >= rule.threshold {
                return Some((all, taken));
            }
        }
        None
    }

    fn sketch_of(&self, words: std::ops::Range<usize>) -> Sketch {
        self.budget.spend(words.len());
        let classes = self
            .words
            .classes()
            .iter()
            .skip(words.start)
            .take(words.len());
        let sketches = classes.filter_map(|&class| self.tables.sketches.get(usize::from(class)));
        sketches.fold(Sketch::default(), |mut all, one| {
            all.iter_mut().zip(one).for_each(|(all, one)| *all |= one);
            all
        })
    }

    fn may_match(&self, alternative: &Alternative, nearby: &Sketch) -> bool {
        let mut terms = alternative
            .steps
            .iter()
            .filter_map(|step| self.term(step.term));
        terms.all(|term| !term.shapes.is_empty() || may_hold(nearby, term))
    }
}

/// How far past a rule's window the terms of a sign are looked for.
const MAX_REACH: usize = 24;
