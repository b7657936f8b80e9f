//! Tries the rules on one piece, and reports what they find.

mod patterns;

use std::ops::Range;

use mcp_shield_rulebook::Hiding;

use super::{Pass, Source, info};
use crate::RuleInfo;
use crate::concept::{Evidence, Hit, Matcher, Signs};
use crate::piece::{MARGIN, Mark, Marked, Piece};
use crate::sieve::{Candidate, Sieve, Task, Triggers};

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
        let candidates = sieve.sift((&tables.book, triggers), piece, self.source.hidings, budget);
        let is_same = |a: &Candidate, b: &Candidate| (a.word, a.opener) == (b.word, b.opener);
        let is_owned = |candidate: &Candidate| words.contains(&candidate.word.into());
        for same in candidates.iter().flat_map(|list| list.chunk_by(is_same)) {
            budget.spend(same.len()).then_some(())?;
            if same.first().is_some_and(is_owned) {
                self.try_candidates(&matcher, (same, triggers), signs, styles);
            }
        }
        // These start from the left again.
        self.quiet_until.clear();
        self.try_runs(&bytes);
        self.try_custom();
        Some(())
    }

    /// Tries what one opener can start at one word, and gives up once the text proves not to hold it.
    fn try_candidates(
        &mut self,
        matcher: &Matcher,
        (candidates, triggers): (&[Candidate], &Triggers),
        signs: &mut Signs,
        styles: &mut Vec<usize>,
    ) -> Option<()> {
        let (book, mut compared) = (&self.pass.tables.book, None);
        for candidate in candidates {
            let (word, opener) = (usize::from(candidate.word), candidate.opener);
            let mut hit = || *compared.get_or_insert_with(|| matcher.keyed_phrase(opener, word));
            match triggers.task(candidate.trigger)? {
                Task::Pattern => {
                    let literal = opener - book.lexicon.phrases.len() as u16;
                    self.try_literal(literal, self.piece.words.start(word));
                }
                Task::Style => styles.push(hit()?.to),
                Task::Alternative(id) => {
                    if matcher.has_needs(book.alternatives.get(usize::from(id))?, word) {
                        self.try_alternative(matcher, id, (hit()?, word), signs);
                    }
                }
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
        let folded = self
            .piece
            .folded
            .position_from(at.saturating_sub(self.offset));
        self.piece.words.first_from(folded)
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
