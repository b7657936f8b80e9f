//! Tries the pattern rules where their literals are.

use std::ops::Range;

use mcp_shield_rulebook::Hiding;

use super::Reading;
use crate::Class;
use crate::pattern::{LOOK_BEHIND, PatternRule};
use crate::reveal::is_inside_blob;

impl<'r> Reading<'_, 'r, '_> {
    /// Tries the literals that are too short to be found by their word at the start of long runs.
    pub(super) fn try_runs(&mut self, owned: &Range<usize>) {
        let (tables, text) = (self.pass.tables, self.piece.folded.text());
        for at in self.piece.runs.long.iter().map(|&at| usize::from(at)) {
            let initial = text.get(at).map(u8::to_ascii_lowercase);
            for &(first, literal) in &tables.run_literals {
                if initial == Some(first) && owned.contains(&at) {
                    self.try_literal(literal, at);
                }
            }
        }
    }

    #[inline]
    pub(super) fn try_literal(&mut self, id: u16, key_word: usize) -> Option<()> {
        let (tables, text) = (self.pass.tables, self.piece.folded.text());
        let literal = tables.book.literals.get(usize::from(id))?;
        let start = key_word.checked_sub(literal.key_offset.into())?;
        let span = start..start + literal.text.len();
        if !text
            .get(span.clone())?
            .eq_ignore_ascii_case(literal.text.as_bytes())
            || is_inside_blob(text, start)
        {
            return None;
        }
        let index = usize::from(literal.rule);
        let custom = self.pass.custom.map_or(0, |custom| custom.rules.len());
        self.try_pattern(tables.pattern_rules.get(index)?, custom + index, span)
    }

    pub(super) fn try_custom(&mut self) {
        let Some(custom) = self.pass.custom else {
            return;
        };
        custom.find(&self.piece.folded, self.pass.budget, |index, span| {
            custom
                .rules
                .get(index)
                .and_then(|rule| self.try_pattern(rule, index, span));
        });
    }

    /// Confirms `rule` on the text as it was sent, and failing that, as it was folded.
    fn try_pattern(
        &mut self,
        rule: &'r PatternRule,
        index: usize,
        literal: Range<usize>,
    ) -> Option<()> {
        let (folded, budget) = (&self.piece.folded, self.pass.budget);
        let rank = self.pass.tables.book.rules.len() + index;
        let sent = self.in_source(&literal);
        let is_repeat = rule.class == Class::Credential
            && (self.source.is_copy || self.source.is_guess(sent.start));
        if is_repeat || !rule.applies_to(self.pass.carrier) || self.is_quiet(rank, literal.start) {
            return None;
        }
        let (span, read) = match rule.confirm(self.source.text, sent.clone(), budget) {
            Some(span) => (span, None),
            None => {
                let window =
                    literal.start.saturating_sub(LOOK_BEHIND)..literal.start + rule.spec.window;
                let was_changed = folded.is_changed(&window);
                let read =
                    was_changed.then(|| rule.confirm(folded.text(), literal.clone(), budget))??;
                (self.in_source(&read), Some(read))
            }
        };
        let last_word = self.word_from(span.end).saturating_sub(1);
        self.silence(rank, self.piece.words.start(last_word));
        match rule.class {
            Class::Injection => {
                self.report_injection(rule.info(), rank, span, &read.unwrap_or(literal), 0)
            }
            Class::Credential => self.report_credential(rule, rank, span, read),
        }
        Some(())
    }

    fn report_credential(
        &mut self,
        pattern: &'r PatternRule,
        rank: usize,
        span: Range<usize>,
        read: Option<Range<usize>>,
    ) {
        let rule = pattern.info();
        let secret = self.source.text.get(span.clone()).unwrap_or_default();
        if self.source.segments.is_empty() {
            let is_whole = pattern
                .spec
                .check
                .is_none_or(|check| check.is_whole(secret));
            let is_encoded =
                read.is_some_and(|read| self.disguises(&read) & Hiding::Encoding.bit() != 0);
            return self
                .pass
                .report(rule, rank, span, is_whole && !is_encoded, 0);
        }
        // The text that comes along with a respelling may hold a secret that was found as it stands.
        let (origin, hiding) = self.source.locate(span);
        let sent = self.pass.text.get(origin.clone()).unwrap_or_default();
        let is_repeat = hiding == 0
            && self.pass.budget.spend(sent.len() / 8)
            && memchr::memmem::find(sent, secret).is_some();
        if !is_repeat {
            self.pass.report(rule, rank, origin, false, 0);
        }
    }
}
