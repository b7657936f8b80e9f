//! Chooses where the scanner starts on an alternative, and what it checks first. Speed
//! depends on these choices, and so does the place from which a sign's distance to others counts.

use super::frequency::EVERY_WORD;
use super::screen::reach;
use super::vocabulary::Resolved;
use crate::screen::GROUP;
use crate::{Alternative, MAX_NAME_WORDS, MAX_SHAPE_WORDS, Need, Shape};

/// How often a bit is in reach because of the other terms that have it.
const SHARED: u64 = EVERY_WORD / 10;

/// Chooses the anchor and the need with which ordinary text least often passes the screen, and
/// lists what else must be near.
pub(super) fn choose_anchor(
    alternative: &mut Alternative,
    terms: &[Resolved],
) -> Result<(), String> {
    let steps = alternative.steps.iter();
    let terms: Vec<_> = steps
        .filter_map(|step| terms.get(usize::from(step.term)))
        .collect();
    let needs = |anchor: u8, reads_back: bool| {
        let others = (0..).zip(&terms).filter(move |&(step, _)| step != anchor);
        let keyed = others.filter(|(_, it)| it.term.shapes.iter().all(Shape::has_key));
        keyed
            .filter_map(|(step, &it)| {
                Some((
                    need(
                        alternative,
                        &terms,
                        (anchor, step),
                        reads_back && step < anchor,
                    )?,
                    it,
                ))
            })
            .collect::<Vec<_>>()
    };
    let of_words = (0_u8..)
        .zip(&terms)
        .filter(|(_, it)| it.term.shapes.is_empty());
    // Reading back misses a very long URL, so it must not make an anchor look better.
    let choices = of_words.map(|(anchor, resolved)| {
        let chance = needs(anchor, false)
            .iter()
            .map(chance)
            .min()
            .unwrap_or(EVERY_WORD);
        let passing = u128::from(resolved.frequency) * u128::from(chance);
        ((passing, resolved.frequency), anchor)
    });
    let best = choices.min_by_key(|&(cost, ..)| cost);
    let (_, anchor) = best.ok_or("one term must be made of words alone")?;
    let mut needs = needs(anchor, true);
    needs.sort_by_key(chance);
    let screened = needs
        .iter()
        .filter(|it| chance(it) < EVERY_WORD)
        .map(|&(need, _)| need)
        .collect();
    alternative.needs = needs.into_iter().map(|(need, _)| need).collect();
    (alternative.anchor, alternative.screened) = (anchor, screened);
    Ok(())
}

/// How often the screen finds a need in reach of a word.
fn chance((need, resolved): &(Need, &Resolved)) -> u64 {
    let words = |groups: u32| GROUP as u64 * u64::from(groups.count_ones());
    let expected = reach(*need).map(|groups| resolved.frequency * words(groups));
    expected.map_or(EVERY_WORD, |expected| (expected + SHARED).min(EVERY_WORD))
}

/// How far from the key word of `anchor` that of `step` can be, if there is a limit.
fn need(
    alternative: &Alternative,
    terms: &[&Resolved],
    (anchor, step): (u8, u8),
    reads_back: bool,
) -> Option<Need> {
    let (anchor, step) = (usize::from(anchor), usize::from(step));
    let term = alternative.steps.get(step)?.term;
    let (first, last) = (anchor.min(step), anchor.max(step));
    if let Some(within) = alternative.any_order_within {
        let is_bounded = !terms
            .iter()
            .flat_map(|it| &it.term.shapes)
            .any(Shape::is_long);
        let (anchor, step) = (terms.get(anchor)?, terms.get(step)?);
        return is_bounded.then_some(Need {
            term,
            before: distance(step, within, anchor, false)?,
            after: distance(anchor, within, step, false)?,
        });
    }
    let link = |at: usize| {
        distance(
            terms.get(at)?,
            alternative.steps.get(at + 1)?.gap,
            terms.get(at + 1)?,
            reads_back,
        )
    };
    let words = (first..last).map(link).sum::<Option<u16>>()?;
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

/// The most words from the key word of `left` to that of `right`, with `gap` others between them.
/// A long shape has a limit if it is a name, or if the scanner `reads_back` to it.
fn distance(left: &Resolved, gap: u8, right: &Resolved, reads_back: bool) -> Option<u16> {
    let mut after_key = left.term.after_key;
    for shape in left.term.shapes.iter().filter(|shape| shape.is_long()) {
        after_key = after_key.max(match shape {
            Shape::Identifier => MAX_NAME_WORDS - 1,
            _ => reads_back.then_some(MAX_SHAPE_WORDS)?,
        });
    }
    let mut before_key = right.term.before_key;
    if right.term.shapes.contains(&Shape::Email) {
        before_key = before_key.max(MAX_NAME_WORDS - 1);
    }
    Some([after_key, gap, 1, before_key].map(u16::from).iter().sum())
}
