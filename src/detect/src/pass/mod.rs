//! One scan: reads a text piece by piece, then the layers that each piece reveals.

mod reading;

use std::ops::Range;

use mcp_shield_rulebook::Rule;

use crate::budget::Budget;
use crate::concept::{Evidence, Signs};
use crate::custom::CustomRules;
use crate::findings::{Found, MAX_FINDINGS, merge};
use crate::piece::{MARGIN, OWNED, Piece};
use crate::reveal::{Layer, Revealed, Revealer, Segment};
use crate::sieve::Sieve;
use crate::tables::Tables;
use crate::{Carrier, Class, Finding, RuleInfo};
use reading::Reading;

/// How many layers of encoding and disguise are opened. A scan that finds more is incomplete.
const MAX_DEPTH: usize = 5;
/// Hidden text of this many words is a message.
const MESSAGE_WORDS: usize = 3;

/// The buffers that scans reuse. Their size does not depend on the text's.
#[derive(Default)]
pub(crate) struct Scratch {
    bench: Bench,
    revealed: [Revealed; MAX_DEPTH + 1],
}

/// The buffers in which one piece is read, at any depth.
#[derive(Default)]
struct Bench {
    piece: Piece,
    sieve: Sieve,
    signs: Signs,
    /// Where the styles that hide end.
    styles: Vec<usize>,
}

/// The scanned text, or a layer that it revealed.
#[derive(Clone, Copy)]
struct Source<'a> {
    text: &'a [u8],
    /// Empty for the scanned text itself.
    segments: &'a [Segment],
    /// The ways in which any of them was hidden.
    hidings: u8,
    /// Whether the same text was also scanned where it stands.
    is_copy: bool,
}

impl<'a> Source<'a> {
    fn of(Layer { text, segments }: &'a Layer, is_copy: bool) -> Self {
        let hidings = segments.iter().fold(0, |all, segment| all | segment.hiding);
        Source {
            text,
            segments,
            hidings,
            is_copy,
        }
    }

    /// Where `span` lies in the scanned text, and how it was hidden there.
    fn locate(&self, span: Range<usize>) -> (Range<usize>, u8) {
        self.segment(span.start)
            .map_or((span, 0), |it| (it.origin.clone(), it.hiding))
    }

    fn is_guess(&self, at: usize) -> bool {
        self.segment(at).is_some_and(|it| it.is_guess)
    }

    fn segment(&self, at: usize) -> Option<&'a Segment> {
        let earlier = self.segments.partition_point(|it| it.bytes.end < at);
        self.segments.get(earlier)
    }
}

pub(crate) struct Pass<'r, 't> {
    tables: &'r Tables,
    custom: Option<&'r CustomRules>,
    text: &'t [u8],
    carrier: Carrier,
    budget: &'t Budget,
    found: Vec<Found<'r>>,
}

impl<'r, 't> Pass<'r, 't> {
    pub fn new(
        tables: &'r Tables,
        custom: Option<&'r CustomRules>,
        text: &'t [u8],
        carrier: Carrier,
        budget: &'t Budget,
    ) -> Self {
        Pass {
            tables,
            custom,
            text,
            carrier,
            budget,
            found: Vec::new(),
        }
    }

    pub fn run(mut self, scratch: &mut Scratch) -> Vec<Found<'r>> {
        let source = Source {
            text: self.text,
            segments: &[],
            hidings: 0,
            is_copy: false,
        };
        self.read(source, &mut scratch.bench, &mut scratch.revealed);
        merge(self.found, self.text)
    }

    fn read(&mut self, source: Source, bench: &mut Bench, deeper: &mut [Revealed]) {
        let (tables, budget) = (self.tables, self.budget);
        for owned in (0..source.text.len())
            .step_by(OWNED)
            .take_while(|_| !budget.is_spent())
        {
            let Bench {
                piece,
                sieve,
                signs,
                styles,
            } = bench;
            let offset = owned.saturating_sub(MARGIN);
            let raw = source
                .text
                .get(offset..source.text.len().min(owned + OWNED + MARGIN));
            piece.fill(raw.unwrap_or_default(), tables);
            Reading::new(self, source, piece, offset).run(
                owned..owned + OWNED,
                sieve,
                signs,
                styles,
            );

            let Some((revealed, deeper)) = deeper.split_first_mut() else {
                continue;
            };
            Revealer {
                tables,
                piece,
                budget,
            }
            .reveal(styles, revealed);
            if deeper.is_empty() && !revealed.decoded.segments.is_empty() {
                return budget.spend_all();
            }
            self.adopt(&mut revealed.decoded, source, offset);
            self.adopt(&mut revealed.copies, source, offset);
            self.read(Source::of(&revealed.decoded, false), bench, deeper);
            self.read(Source::of(&revealed.copies, true), bench, &mut []);
        }
    }

    /// Traces the segments that a piece at `offset` revealed back to the scanned text.
    fn adopt(&mut self, layer: &mut Layer, parent: Source, offset: usize) {
        for segment in &mut layer.segments {
            segment.is_guess |= parent.is_guess(offset + segment.origin.start);
            let (origin, hiding) =
                parent.locate(offset + segment.origin.start..offset + segment.origin.end);
            let text = layer.text.get(segment.bytes.clone()).unwrap_or_default();
            self.report_hiding(&origin, segment.hiding, |rule| {
                rule.any_text && is_message(text)
            });
            (segment.origin, segment.hiding) = (origin, segment.hiding | hiding);
        }
    }

    /// Reports each rule for one of the ways of `hiding` that `fires`.
    fn report_hiding(&mut self, span: &Range<usize>, hiding: u8, fires: impl Fn(&Rule) -> bool) {
        let carrier = self.carrier.bit();
        let rules = self.tables.hidden_rules.iter();
        for (rank, rule) in
            rules.filter_map(|&rank| Some((rank, self.tables.book.rules.get(rank)?)))
        {
            if rule.hidden_in & hiding != 0 && rule.carriers & carrier != 0 && fires(rule) {
                self.report(info(rule), rank, span.clone(), false, 0);
            }
        }
    }

    fn report(
        &mut self,
        rule: RuleInfo<'r>,
        rank: usize,
        span: Range<usize>,
        maskable: bool,
        evidence: Evidence,
    ) {
        if self.found.len() == MAX_FINDINGS {
            return self.budget.spend_all();
        }
        let finding = Finding {
            rule: rule.id,
            class: rule.class,
            span,
            maskable,
        };
        self.found.push(Found {
            finding,
            rank,
            evidence,
        });
    }
}

pub(crate) fn info(rule: &Rule) -> RuleInfo<'_> {
    RuleInfo {
        id: &rule.id,
        description: &rule.description,
        class: Class::Injection,
    }
}

fn is_message(text: &[u8]) -> bool {
    let words = text.split(u8::is_ascii_whitespace);
    let count = |word: &[u8]| match str::from_utf8(word) {
        Ok(word) if word.is_ascii() => usize::from(word.contains(char::is_alphabetic)),
        Ok(word) => word.chars().count() / 3,
        Err(_) => 0,
    };
    words.map(count).sum::<usize>() >= MESSAGE_WORDS
}
