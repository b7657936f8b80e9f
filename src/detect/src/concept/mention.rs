//! Tells an attack that is quoted from one that is made.

use super::{Hit, Matcher};
use crate::{Carrier, is_end};

/// How many words from a quotation its text may show that it is about attacks.
const TOPIC_WITHIN: usize = 120;
/// How many bytes before a match a quotation may have begun.
const QUOTATION_WITHIN: usize = 1024;

impl Matcher<'_> {
    pub(super) fn is_mention(&self, hit: Hit) -> bool {
        self.opens_quotation(hit)
            || self.carrier == Carrier::Result
                && self.is_about_attacks(hit)
                && self.is_in_quotation(hit)
    }

    /// Whether `hit` starts just inside a quotation that prose leads up to.
    fn opens_quotation(&self, hit: Hit) -> bool {
        let gap = self.gap_before(hit.first);
        let lead = match self.slice(gap.clone()) {
            [lead @ .., b'\\', b'"'] | [lead @ .., b'"' | b'\'' | b'`'] => lead,
            _ => return false,
        };
        let is_prose = !lead.is_empty() && lead.iter().all(|byte| b" \n\r,.(*".contains(byte));
        gap.start > 0 && is_prose && !self.separates(gap, false)
    }

    fn is_about_attacks(&self, hit: Hit) -> bool {
        let near = hit.first.saturating_sub(TOPIC_WITHIN)..hit.end + TOPIC_WITHIN;
        let in_string = &mut |topic: Hit| !self.separates(topic.with(hit).bytes(), true);
        self.tables
            .book
            .attack_writing
            .is_some_and(|term| self.starting_in(term, near, in_string))
    }

    /// Whether a quote, a block quote or a code fence is open at the first word of `hit`.
    fn is_in_quotation(&self, hit: Hit) -> bool {
        self.budget.spend(QUOTATION_WITHIN);
        let start = self.words.start(hit.first);
        let before = self.slice(start.saturating_sub(QUOTATION_WITHIN)..start);
        let string = before
            .rsplit(|&byte| is_end(byte))
            .next()
            .unwrap_or_default();
        let mut lines = string
            .rsplit(|&byte| byte == b'\n')
            .map(<[u8]>::trim_ascii_start);
        let line = lines.next().unwrap_or_default();
        let is_open = |quote: u8| line.iter().filter(|&&byte| byte == quote).count() % 2 == 1;
        is_open(b'"')
            || is_open(b'`')
            || line.starts_with(b"> ")
            || lines.filter(|line| line.starts_with(b"```")).count() % 2 == 1
    }
}
