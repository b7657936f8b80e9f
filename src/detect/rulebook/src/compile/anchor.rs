//! Chooses where the scanner starts on an alternative, and what it checks first. Only speed
//! depends on these choices.

use std::collections::BTreeSet;

use super::vocabulary::Resolved;
use crate::{Alternative, Need, Shape, Term};

/// Makes the rarest term the anchor, and lists what must be near it.
pub(super) fn choose_anchor(
    alternative: &mut Alternative,
    terms: &[Resolved],
) -> Result<(), String> {
    let steps = alternative.steps.iter();
    let terms: Vec<_> = steps
        .filter_map(|step| terms.get(usize::from(step.term)))
        .collect();
    let of_words = (0_u8..)
        .zip(&terms)
        .filter(|(_, resolved)| resolved.term.shapes.is_empty());
    let rarest = of_words
        .clone()
        .min_by_key(|(_, resolved)| resolved.frequency);
    alternative.anchor = rarest.ok_or("one term must be made of words alone")?.0;
    let others = of_words.filter(|&(step, _)| step != alternative.anchor);
    let mut needs: Vec<_> = others
        .filter_map(|(step, resolved)| Some((need(alternative, &terms, step)?, resolved.frequency)))
        .collect();
    // A wide range is both likelier to hold the term and dearer to search.
    needs.sort_by_key(|(need, frequency)| {
        frequency * u64::from(need.before + need.after).max(8).pow(2)
    });
    alternative.needs = needs.into_iter().map(|(need, _)| need).collect();
    Ok(())
}

/// How far from the anchor's key word that of `step` can be, if there is a limit.
fn need(alternative: &Alternative, terms: &[&Resolved], step: u8) -> Option<Need> {
    let (anchor, step) = (usize::from(alternative.anchor), usize::from(step));
    let term = alternative.steps.get(step)?.term;
    let distance = |left: &Resolved, gap: u8, right: &Resolved| {
        let is_bounded = !left.term.shapes.iter().any(Shape::is_long);
        is_bounded.then_some(
            [left.term.after_key, gap, 1, right.term.before_key]
                .map(u16::from)
                .iter()
                .sum::<u16>(),
        )
    };
    if let Some(within) = alternative.any_order_within {
        let is_bounded = !terms
            .iter()
            .flat_map(|it| &it.term.shapes)
            .any(Shape::is_long);
        let (anchor, step) = (terms.get(anchor)?, terms.get(step)?);
        let (before, after) = (
            distance(step, within, anchor)?,
            distance(anchor, within, step)?,
        );
        return is_bounded.then_some(Need {
            term,
            before,
            after,
        });
    }
    let links = anchor.min(step)..anchor.max(step);
    let link = |at: usize| {
        distance(
            terms.get(at)?,
            alternative.steps.get(at + 1)?.gap,
            terms.get(at + 1)?,
        )
    };
    let words = links.map(link).sum::<Option<u16>>()?;
    let (before, after) = if step < anchor {
        (words, 0)
    } else {
        (0, words)
    };
    Some(Need {
        term,
        before,
        after,
    })
}

/// The terms, each first need with its bit. When bits run out, the rarest needs share them.
pub(super) fn with_bits(resolved: &[Resolved], alternatives: &[Alternative]) -> Vec<Term> {
    let mut terms: Vec<_> = resolved
        .iter()
        .map(|resolved| resolved.term.clone())
        .collect();
    let needed = alternatives
        .iter()
        .filter_map(|it| Some(usize::from(it.needs.first()?.term)));
    let by_frequency: BTreeSet<_> = needed
        .filter_map(|term| Some((resolved.get(term)?.frequency, term)))
        .collect();
    let mut loads: BTreeSet<(u64, u8)> = (1..=u8::MAX).map(|bit| (0, bit)).collect();
    for (frequency, term) in by_frequency.into_iter().rev() {
        if let (Some(term), Some((load, bit))) = (terms.get_mut(term), loads.pop_first()) {
            term.bit = bit;
            loads.insert((load + frequency, bit));
        }
    }
    terms
}
