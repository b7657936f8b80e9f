//! Collects what a scan finds, and merges reports of the same thing.

use std::ops::Range;

use crate::concept::Evidence;
use crate::{Class, Finding};

/// A scan that finds more than this is incomplete.
pub(crate) const MAX_FINDINGS: usize = 10_000;

pub(crate) struct Found<'a> {
    pub finding: Finding<'a>,
    /// The rule's place in the order of all rules.
    pub rank: usize,
    #[cfg_attr(
        not(feature = "authoring"),
        expect(dead_code, reason = "only authors ask why")
    )]
    pub evidence: Evidence,
}

/// Orders `found` by position. One rule's overlapping reports become the narrowest of them, and
/// overlapping credentials become one, so that masking it hides them all.
pub(crate) fn merge<'a>(mut found: Vec<Found<'a>>, text: &[u8]) -> Vec<Found<'a>> {
    let group = |found: &Found| (found.finding.class == Class::Injection).then_some(found.rank);
    found.sort_unstable_by_key(|it| (group(it), it.finding.span.start));
    found.dedup_by(|later, kept| {
        let overlaps =
            group(later) == group(kept) && later.finding.span.start < kept.finding.span.end;
        if overlaps && kept.finding.class == Class::Credential {
            join_credentials(kept, later);
        } else if overlaps && later.finding.span.len() < kept.finding.span.len() {
            std::mem::swap(kept, later);
        }
        overlaps
    });
    for found in &mut found {
        found.finding.span = whole_characters(text, &found.finding.span);
    }
    found.sort_unstable_by_key(|it| (Some(it.finding.span.start), it.rank));
    found
}

fn join_credentials<'a>(kept: &mut Found<'a>, other: &mut Found<'a>) {
    let span = kept.finding.span.start..kept.finding.span.end.max(other.finding.span.end);
    let masks_all = |it: &Finding| it.maskable && it.span == span;
    let (one, two) = (&kept.finding, &other.finding);
    let maskable = one.maskable && two.maskable || masks_all(one) || masks_all(two);
    if other.rank < kept.rank {
        std::mem::swap(kept, other);
    }
    (kept.finding.span, kept.finding.maskable) = (span, maskable);
}

fn whole_characters(text: &[u8], span: &Range<usize>) -> Range<usize> {
    let is_inside = |at: &usize| {
        text.get(*at)
            .is_some_and(|byte| (0x80..0xC0).contains(byte))
    };
    let follows_lead = |at: &usize| {
        at.checked_sub(1)
            .and_then(|at| text.get(at))
            .is_some_and(|byte| (0x80..0xF5).contains(byte))
    };
    let back = (0..=span.start)
        .rev()
        .take(3)
        .take_while(|at| is_inside(at) && follows_lead(at))
        .count();
    span.start - back..span.end + (span.end..).take(3).take_while(is_inside).count()
}
