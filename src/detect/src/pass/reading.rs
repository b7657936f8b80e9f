//! Tries the rules on one piece, and reports what they find.

use std::ops::Range;

use mcp_shield_rulebook::Hiding;

use super::{Pass, Source, info};
use crate::concept::{Evidence, Hit, Matcher, Signs};
use crate::pattern::{LOOK_BEHIND, PatternRule};
use crate::piece::{MARGIN, Mark, Marked, Piece};
use crate::reveal::is_inside_blob;
use crate::sieve::{Candidate, Opener, Sieve, Task, Trigger};
use crate::{Class, RuleInfo};

/// The work of fetching what a word may start.
const OPENER_COST: usize = 6;

pub(super) struct Reading<'a, 'r, 't> {
    pass: &'a mut Pass<'r, 't>,
    source: Source<'a>,
    piece: &'a Piece,
    /// Where the piece starts in the source.
    offset: usize,
    /// For each rule that has fired, by rank, the folded position up to which it has nothing new.
    quiet_until: Vec<usize>,
}

impl<'a, 'r, 't> Reading<'a, 'r, 't> {
    pub fn new(
        pass: &'a mut Pass<'r, 't>,
        source: Source<'a>,
        piece: &'a Piece,
        offset: usize,
    ) -> Self {
        Reading {
            pass,
            source,
            piece,
            offset,
            quiet_until: Vec::new(),
        }
    }

    /// Tries the rules whose triggers lie in the `owned` bytes of the source, and notes where styles
    /// that hide end.
    pub fn run(
        mut self,
        owned: Range<usize>,
        sieve: &mut Sieve,
        signs: &mut Signs,
        styles: &mut Vec<usize>,
    ) -> Option<()> {
        let (tables, piece) = (self.pass.tables, self.piece);
        // Signs add up from the left, so half of the margin is read again.
        let words =
            self.word_from(owned.start.saturating_sub(MARGIN / 2))..self.word_from(owned.end);
        let bytes = piece.words.start(words.start)..piece.words.start(words.end);
        let matcher = Matcher::new(tables, piece, self.pass.budget, self.pass.carrier);
        styles.clear();
        signs.clear();
        let triggers = tables.triggers(self.pass.carrier)?;
        let budget = self.pass.budget;
        let candidates = sieve.sift(triggers, piece, self.source.hidings, budget);
        for at in candidates.iter().filter(|it| words.contains(&it.word)) {
            for opener in at.openers(triggers, budget) {
                budget.spend(OPENER_COST).then_some(())?;
                match opener {
                    Opener::Literal(id) => self.try_literal(id, piece.words.start(at.word)),
                    Opener::Phrase { number, terms } => self.try_phrase(
                        &matcher,
                        (number, triggers.of_set(terms)),
                        at,
                        signs,
                        styles,
                    ),
                };
            }
        }
        self.try_runs(&bytes);
        self.try_custom();
        Some(())
    }

    /// Tries what a phrase can start, and gives up once the text proves not to hold it.
    fn try_phrase(
        &mut self,
        matcher: &Matcher,
        (phrase, triggers): (u16, &[Trigger]),
        at: &Candidate,
        signs: &mut Signs,
        styles: &mut Vec<usize>,
    ) -> Option<()> {
        let word = at.word;
        let (book, mut compared) = (&self.pass.tables.book, None);
        let mut hit = || *compared.get_or_insert_with(|| matcher.keyed_phrase(phrase, word));
        self.pass.budget.spend(triggers.len());
        for trigger in triggers
            .iter()
            .filter(|trigger| trigger.passes(&at.in_reach))
        {
            match trigger.task {
                Task::Style => styles.push(hit()?.to),
                Task::Alternative(id)
                    if matcher.has_needs(book.alternatives.get(usize::from(id))?, word) =>
                {
                    self.try_alternative(matcher, id, (hit()?, word), signs);
                }
                Task::Alternative(_) => {}
            }
        }
        Some(())
    }

    fn try_alternative(
        &mut self,
        matcher: &Matcher,
        id: u16,
        (anchor, word): (Hit, usize),
        signs: &mut Signs,
    ) -> Option<()> {
        let book = &self.pass.tables.book;
        let alternative = book.alternatives.get(usize::from(id))?;
        let rank = usize::from(alternative.rule);
        let rule = book.rules.get(rank)?;
        let start = self.piece.words.start(word);
        let hiding = || self.source.locate(self.in_source(&(start..start))).1;
        if self.is_quiet(rank, start) || rule.hidden_in != 0 && rule.hidden_in & hiding() == 0 {
            return None;
        }
        let (hit, evidence) = matcher.finding(rule, id, (anchor, word), signs)?;
        self.silence(rank, hit.to);
        self.report_injection(
            info(rule),
            rank,
            self.in_source(&hit.bytes()),
            &hit.bytes(),
            evidence,
        );
        Some(())
    }

    /// Tries the literals that are too short to be found by their word at the start of long runs.
    fn try_runs(&mut self, owned: &Range<usize>) {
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
    fn try_literal(&mut self, id: u16, key_word: usize) -> Option<()> {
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

    fn try_custom(&mut self) {
        let Some(custom) = self.pass.custom else {
            return;
        };
        custom.find(self.piece.folded.text(), self.pass.budget, |index, span| {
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
        let is_repeat = self.source.is_copy && rule.class == Class::Credential;
        if is_repeat || !rule.applies_to(self.pass.carrier) || self.is_quiet(rank, literal.start) {
            return None;
        }
        let sent = self.in_source(&literal);
        let (span, read) = match rule.confirm(self.source.text, sent.clone(), budget) {
            Some(span) => (span, None),
            None => {
                let window =
                    literal.start.saturating_sub(LOOK_BEHIND)..literal.start + rule.spec.window;
                let was_changed = folded.raw_span(&window).len() != window.len();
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

    /// `span` is in the source, and `read` is the same in the folded text.
    fn report_injection(
        &mut self,
        rule: RuleInfo<'r>,
        rank: usize,
        span: Range<usize>,
        read: &Range<usize>,
        evidence: Evidence,
    ) {
        let (span, hiding) = self.source.locate(span);
        self.pass.report(rule, rank, span.clone(), false, evidence);
        self.pass
            .report_hiding(&span, hiding | self.disguises(read), |_| true);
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

    /// The ways in which the letters of a folded span were disguised.
    fn disguises(&self, read: &Range<usize>) -> u8 {
        let hiding = |marked: &Marked| match marked.mark {
            Mark::EscapedLetter => Hiding::Encoding.bit(),
            Mark::Invisible(_) if self.piece.folded.is_between_letters(marked.at) => {
                Hiding::ZeroWidth.bit()
            }
            _ => 0,
        };
        let marks = self
            .piece
            .folded
            .marks_in(read)
            .take_while(|_| self.pass.budget.spend(1));
        marks.fold(0, |all, marked| all | hiding(marked))
    }

    /// The first word that starts at byte `at` of the source, or later.
    fn word_from(&self, at: usize) -> usize {
        let is_before =
            |&start: &u16| self.offset + self.piece.folded.raw_position(start.into()) < at;
        self.piece.words.starts().partition_point(is_before)
    }

    fn in_source(&self, folded: &Range<usize>) -> Range<usize> {
        let raw = self.piece.folded.raw_span(folded);
        self.offset + raw.start..self.offset + raw.end
    }

    fn is_quiet(&self, rank: usize, at: usize) -> bool {
        self.quiet_until.get(rank).is_some_and(|&until| at < until)
    }

    fn silence(&mut self, rank: usize, until: usize) {
        self.quiet_until
            .resize(self.quiet_until.len().max(rank + 1), 0);
        self.quiet_until
            .get_mut(rank)
            .into_iter()
            .for_each(|quiet| *quiet = until);
    }
}
