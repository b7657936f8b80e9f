//! Matches one alternative around a hit of its anchor.

use std::ops::Range;

use mcp_shield_rulebook::{Alternative, Side, Step};

use super::{Accept, Hit, Matcher};

/// One try of an alternative.
struct Attempt<'a> {
    matcher: &'a Matcher<'a>,
    alternative: &'a Alternative,
    /// Gaps double in scripts where each character is a word.
    scale: usize,
}

/// The hits chosen so far for steps in any order, as a list on the stack.
struct Chosen<'a> {
    hit: Hit,
    earlier: Option<&'a Chosen<'a>>,
}

impl Chosen<'_> {
    fn overlaps(&self, other: Hit) -> bool {
        let mut all = std::iter::successors(Some(self), |chosen| chosen.earlier);
        all.any(|chosen| chosen.hit.first < other.end && other.first < chosen.hit.end)
    }
}

impl Matcher<'_> {
    /// Whether the key words of the other terms of `alternative` are near enough to its anchor's.
    #[inline]
    pub fn has_needs(&self, alternative: &Alternative, word: usize) -> bool {
        alternative.needs.iter().all(|&need| {
            let range = self.words.around(word, need);
            self.budget.spend(range.len()) && self.may_hold(need.term, range)
        })
    }

    /// The whole match of `alternative`, given a hit of its anchor and that hit's key word.
    pub fn around(&self, alternative: &Alternative, anchor: Hit, word: usize) -> Option<Hit> {
        let scale = self.words.scale(word);
        let attempt = Attempt {
            matcher: self,
            alternative,
            scale,
        };
        let (before, rest) = alternative
            .steps
            .split_at_checked(alternative.anchor.into())?;
        let (own, after) = rest.split_first()?;
        if !attempt.counts(anchor) {
            return None;
        }
        let mut whole = None;
        let finish: Accept = &mut |hit| {
            whole = Some(hit).filter(|&hit| attempt.stands(hit));
            whole.is_some()
        };
        if let Some(within) = alternative.any_order_within {
            let chosen = Chosen {
                hit: anchor,
                earlier: None,
            };
            attempt.any_order([before, after], within, anchor, &chosen, finish);
        } else {
            // The two sides do not depend on each other, so the left one is matched only once. It
            // comes first since it is mostly one word or mark, and mostly fails.
            attempt.leftwards(before, own, anchor, &mut |left| {
                attempt.rightwards(after, anchor, &mut |right| finish(left.with(right)));
                true
            });
        }
        whole
    }
}

impl Attempt<'_> {
    fn counts(&self, hit: Hit) -> bool {
        self.alternative.in_identifiers || !self.matcher.is_inside_name(hit)
    }

    fn words(&self, gap: u8) -> usize {
        usize::from(gap) * self.scale
    }

    fn following(&self, hit: Hit, gap: u8) -> Range<usize> {
        hit.end..hit.end + self.words(gap) + 1
    }

    fn preceding(&self, hit: Hit, gap: u8) -> Range<usize> {
        hit.first.saturating_sub(self.words(gap))..hit.first + 1
    }

    fn are_together(&self, left: Hit, right: Hit) -> bool {
        !self
            .matcher
            .separates(left.to..right.from, self.alternative.across_sentences)
    }

    /// Whether `right`, a hit of `step`, may follow `left`.
    fn links(&self, left: Hit, step: &Step, right: Hit) -> bool {
        let is_between = |term| {
            self.matcher
                .starting_in(term, left.end..right.first + 1, &mut |it| {
                    it.end <= right.first
                })
        };
        self.are_together(left, right) && !step.not_between.is_some_and(is_between)
    }

    fn rightwards(&self, steps: &[Step], last: Hit, accept: Accept) -> bool {
        let Some((step, rest)) = steps.split_first() else {
            return !self.is_vetoed(Side::After, last) && accept(last);
        };
        self.matcher
            .starting_in(step.term, self.following(last, step.gap), &mut |hit| {
                self.links(last, step, hit)
                    && self.counts(hit)
                    && self.rightwards(rest, hit, accept)
            })
    }

    /// `first` is the hit of `next`, the step that follows `steps`.
    fn leftwards(&self, steps: &[Step], next: &Step, first: Hit, accept: Accept) -> bool {
        let Some((step, rest)) = steps.split_last() else {
            return !self.is_vetoed(Side::Before, first) && accept(first);
        };
        self.matcher
            .ending_in(step.term, self.preceding(first, next.gap), &mut |hit| {
                self.links(hit, next, first)
                    && self.counts(hit)
                    && self.leftwards(rest, step, hit, &mut |left| accept(left.with(first)))
            })
    }

    fn any_order(
        &self,
        steps: [&[Step]; 2],
        within: u8,
        all: Hit,
        chosen: &Chosen,
        accept: Accept,
    ) -> bool {
        let (step, rest) = match steps {
            [[step, rest @ ..], other] | [other, [step, rest @ ..]] => (step, [rest, other]),
            _ => return accept(all),
        };
        let reach = self.words(within);
        let firsts = all.end.saturating_sub(reach + 1)..all.first + reach + 1;
        self.matcher.starting_in(step.term, firsts, &mut |hit| {
            let wider = Chosen {
                hit,
                earlier: Some(chosen),
            };
            !chosen.overlaps(hit)
                && self.are_together(hit, all)
                && self.are_together(all, hit)
                && self.counts(hit)
                && self.any_order(rest, within, all.with(hit), &wider, accept)
        })
    }

    fn stands(&self, whole: Hit) -> bool {
        let is_mention = self.alternative.unless_quoted && self.matcher.is_mention(whole);
        !is_mention && !self.is_vetoed(Side::Around, whole)
    }

    fn is_vetoed(&self, side: Side, hit: Hit) -> bool {
        let matcher = self.matcher;
        let is_close = &mut |veto: Hit| {
            let apart = |range| matcher.separates(range, side == Side::Around);
            !apart(veto.to..hit.from) && !apart(hit.to..veto.from)
        };
        self.alternative
            .vetoes
            .iter()
            .filter(|veto| veto.side == side)
            .any(|veto| {
                let (before, after) =
                    (self.preceding(hit, veto.gap), self.following(hit, veto.gap));
                match side {
                    Side::Before => matcher.ending_in(veto.term, before, is_close),
                    Side::After => matcher.starting_in(veto.term, after, is_close),
                    Side::Around => {
                        matcher.ending_in(veto.term, before, is_close)
                            || matcher.starting_in(veto.term, hit.first..after.end, is_close)
                    }
                }
            })
    }
}
