//! Builds the table from a word's slot to the phrases, alternatives and literals it may be part of.

use std::collections::{BTreeMap, BTreeSet};

use super::literal::Keyed;
use super::rule::Rules;
use super::vocabulary::Resolved;
use super::{Interner, narrow};
use crate::{Index, Lexicon, Profile, Term, WordClass};

/// The phrases and literals that are indexed under one slot.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Postings {
    phrases: Vec<u16>,
    literals: Vec<u16>,
}

/// Gives each term a bit of the sketch. When bits run out, the least used ones are shared.
pub(super) fn terms(resolved: &[Resolved]) -> Vec<Term> {
    let mut terms: Vec<_> = resolved
        .iter()
        .map(|resolved| resolved.term.clone())
        .collect();
    let mut by_frequency: Vec<_> = resolved.iter().zip(&mut terms).collect();
    by_frequency.sort_by_key(|(resolved, _)| std::cmp::Reverse(resolved.frequency));
    let mut loads: BTreeSet<(u64, u8)> = (0..=u8::MAX).map(|bit| (0, bit)).collect();
    for (resolved, term) in by_frequency {
        let (load, bit) = loads.pop_first().unwrap_or_default();
        term.bit = bit;
        loads.insert((load + resolved.frequency, bit));
    }
    terms
}

pub(super) struct Indexer<'a> {
    pub lexicon: &'a Lexicon,
    pub terms: &'a [Term],
    pub rules: &'a Rules,
    pub hidden_style: Option<u16>,
}

impl Indexer<'_> {
    pub fn index(&self, phrases: &[&BTreeSet<usize>], literals: &[Keyed]) -> Result<Index, String> {
        let by_slot = postings(phrases, literals)?;
        let distinct: BTreeSet<_> = by_slot
            .values()
            .cloned()
            .chain([Postings::default()])
            .collect();
        let (anchors, others): (Vec<_>, Vec<_>) = distinct
            .into_iter()
            .map(|postings| (self.profile(&postings), postings))
            .partition(|(p, _)| p.styles || !p.triggers.is_empty() || !p.literals.is_empty());

        let mut index = Index {
            first_anchor: narrow(others.len())?,
            ..Index::default()
        };
        let mut profiles = Interner::default();
        let mut class_of = BTreeMap::new();
        for (profile, postings) in others.into_iter().chain(anchors) {
            let (phrases, profile) = (postings.phrases.clone(), profiles.intern(profile)?);
            class_of.insert(postings, narrow::<u16>(index.classes.len())?);
            index.classes.push(WordClass { phrases, profile });
        }
        index.profiles = profiles.into_items();

        let mut previous = 0;
        for (&slot, postings) in &by_slot {
            let class = class_of.get(postings).copied().unwrap_or_default();
            index.slots.push((narrow(slot - previous)?, class));
            previous = slot;
        }
        Ok(index)
    }

    fn profile(&self, postings: &Postings) -> Profile {
        let phrases = postings.phrases.iter();
        let terms: BTreeSet<u16> = phrases
            .filter_map(|&phrase| self.lexicon.phrases.get(usize::from(phrase)))
            .filter_map(|phrase| self.lexicon.term_sets.get(usize::from(phrase.terms)))
            .flatten()
            .copied()
            .collect();
        let is_anchored_here = |&id: &u16| {
            let alternative = self.rules.alternatives.get(usize::from(id));
            let anchor = alternative.and_then(|it| it.steps.get(usize::from(it.anchor)));
            anchor.is_some_and(|step| terms.contains(&step.term))
        };
        let mut profile = Profile {
            triggers: self
                .rules
                .triggers
                .iter()
                .copied()
                .filter(is_anchored_here)
                .collect(),
            literals: postings.literals.clone(),
            styles: self.hidden_style.is_some_and(|term| terms.contains(&term)),
            ..Profile::default()
        };
        for term in terms
            .iter()
            .filter_map(|&term| self.terms.get(usize::from(term)))
        {
            if let Some(bits) = profile.sketch.get_mut(usize::from(term.bit / 64)) {
                *bits |= 1 << (term.bit % 64);
            }
        }
        profile
    }
}

fn postings(
    phrases: &[&BTreeSet<usize>],
    literals: &[Keyed],
) -> Result<BTreeMap<usize, Postings>, String> {
    let mut by_slot: BTreeMap<usize, Postings> = BTreeMap::new();
    for (phrase, slots) in phrases.iter().enumerate() {
        for &slot in *slots {
            by_slot
                .entry(slot)
                .or_default()
                .phrases
                .push(narrow(phrase)?);
        }
    }
    for (literal, (_, slots)) in literals.iter().enumerate() {
        for &slot in slots {
            by_slot
                .entry(slot)
                .or_default()
                .literals
                .push(narrow(literal)?);
        }
    }
    Ok(by_slot)
}
