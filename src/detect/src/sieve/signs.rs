//! Finds the weak signs that have too few others near them to make a finding, even if all match.

use mcp_shield_rulebook::{Alternative, Book};

use super::{Candidate, Task, Triggers};
use crate::budget::Budget;
use crate::concept::Tally;

/// `scale` is the most that distances are multiplied by.
#[inline(never)]
pub(super) fn mark_lonely(
    signs: &mut [Candidate],
    (book, triggers): (&Book, &Triggers),
    scale: usize,
    budget: &Budget,
) -> Option<()> {
    let alternative = |sign: &Candidate| match triggers.task(sign.trigger)? {
        Task::Alternative(id) => book.alternatives.get(usize::from(id)),
        Task::Style | Task::Pattern => None,
    };
    for last in 0..signs.len() {
        let (last, earlier) = signs.get_mut(..=last)?.split_last_mut()?;
        let own = alternative(last)?;
        let rule = book.rules.get(usize::from(own.rule))?;
        let reach = usize::from(rule.signs_within) * scale;
        let is_alike = |other: &&Alternative| other.rule == own.rule;
        let (mut tally, mut near, mut is_lonely) = (Tally::default(), 0, true);
        tally.add(own);
        // Those in reach before one that is not lonely are not lonely either.
        while is_lonely
            && let Some(sign) = earlier.iter().nth_back(near)
            && usize::from(last.word - sign.word) <= reach
        {
            if let Some(other) = alternative(sign).filter(is_alike) {
                tally.add(other);
                is_lonely = sign.is_lonely;
            }
            near += 1;
        }
        budget.spend(near / 2).then_some(())?;
        last.is_lonely = is_lonely && tally.weight < rule.threshold;
        if !last.is_lonely {
            for sign in earlier.iter_mut().rev().take(near) {
                sign.is_lonely &= alternative(sign).filter(is_alike).is_none();
            }
        }
    }
    Some(())
}
