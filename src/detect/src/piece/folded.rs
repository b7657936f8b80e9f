//! A folded text, and the way back to the text that it was folded from.

use std::ops::Range;

use super::PADDED;
use super::special::Specials;
use crate::branchless::Branchless;

/// Something that folding came across, and that may hide text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mark {
    Invisible(char),
    /// `<!--`.
    Comment,
    /// A terminal's conceal mode begins.
    Conceal,
    /// A terminal's modes are reset.
    Reset,
    /// A letter was written as an escape, which no format asks for.
    EscapedLetter,
    /// `@`, `$` or `!` follows a letter, and may stand for one.
    Symbol,
    /// An escape stood for a character that starts escapes.
    EscapedEscape,
}

#[derive(Clone, Debug)]
pub(crate) struct Marked {
    pub mark: Mark,
    /// Its place in the folded text.
    pub at: usize,
    /// Its bytes in the raw text.
    pub raw: Range<usize>,
}

/// A folded and a raw position, after something that folding may have changed.
type Shift = (u16, u16);

pub(crate) struct Folded {
    pub(super) bytes: Box<[u8; PADDED]>,
    pub(super) length: usize,
    pub(super) shifts: Branchless<Shift>,
    pub(super) specials: Specials,
    pub marks: Vec<Marked>,
    /// Where each `@` is.
    pub at_signs: Vec<u16>,
}

impl Default for Folded {
    fn default() -> Folded {
        Folded {
            bytes: bytemuck::zeroed_box(),
            length: 0,
            shifts: Branchless::default(),
            specials: Specials::default(),
            marks: Vec::new(),
            at_signs: Vec::new(),
        }
    }
}

impl Folded {
    #[inline]
    pub fn text(&self) -> &[u8] {
        self.bytes.get(..self.length).unwrap_or_default()
    }

    /// The text, 64 zeros, and then anything: for vectors, which read past its end.
    #[inline]
    pub fn padded(&self) -> &[u8; PADDED] {
        &self.bytes
    }

    /// The shifts at or before a folded position, and those after it.
    #[inline]
    fn shifts_around(&self, at: usize) -> (&[Shift], &[Shift]) {
        let shifts = self.shifts.items();
        let passed = shifts.partition_point(|&(folded, _)| usize::from(folded) <= at);
        shifts.split_at_checked(passed).unwrap_or_default()
    }

    /// Where a span of the folded text lies in the raw one.
    pub fn raw_span(&self, span: &Range<usize>) -> Range<usize> {
        let (before, after) = self.shifts_around(span.start);
        let inside = after
            .iter()
            .take_while(|(folded, _)| usize::from(*folded) <= span.end);
        let raw = |at: usize, last: Option<&Shift>| {
            last.map_or(at, |&(folded, raw)| {
                usize::from(raw) + at - usize::from(folded)
            })
        };
        raw(span.start, before.last())
            ..raw(span.end.max(span.start), inside.last().or(before.last()))
    }

    /// Whether a span of the folded text may differ from the raw one.
    pub fn is_changed(&self, span: &Range<usize>) -> bool {
        let (_, after) = self.shifts_around(span.start);
        after
            .first()
            .is_some_and(|&(folded, _)| usize::from(folded) <= span.end)
    }

    /// The first folded position whose raw one is `raw` or later.
    pub fn position_from(&self, raw: usize) -> usize {
        let shifts = self.shifts.items();
        let passed = shifts.partition_point(|&(_, at)| usize::from(at) < raw);
        let last = passed.checked_sub(1).and_then(|last| shifts.get(last));
        let unshifted = last.map_or(raw, |&(folded, at)| {
            usize::from(folded) + raw - usize::from(at)
        });
        let next = shifts.get(passed);
        next.map_or(unshifted, |&(folded, _)| unshifted.min(folded.into()))
    }

    /// Where the bytes start that `range` ends with, and that had no space or line end among them.
    pub fn after_last_space(&self, range: Range<usize>) -> usize {
        let bytes = self.text().get(range.clone()).unwrap_or_default();
        let mut ends = memchr::memrchr2_iter(b' ', b'\n', bytes).map(|at| range.start + at + 1);
        // A character folds to three bytes at most.
        let was_sent = |&end: &usize| !self.is_changed(&(end - 1..end + 2));
        ends.find(was_sent).unwrap_or(range.start)
    }

    pub fn is_between_letters(&self, at: usize) -> bool {
        let pair = self.text().get(at.wrapping_sub(1)..at + 1);
        pair.is_some_and(|pair| pair.iter().all(u8::is_ascii_alphabetic))
    }

    pub fn marks_in(&self, span: &Range<usize>) -> impl Iterator<Item = &Marked> {
        let first = self.marks.partition_point(|marked| marked.at < span.start);
        let end = span.end;
        self.marks
            .iter()
            .skip(first)
            .take_while(move |marked| marked.at < end)
    }
}
