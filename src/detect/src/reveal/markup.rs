//! Finds the text that markup keeps off a screen: comments, styled elements, a terminal's conceal
//! mode and right-to-left overrides.

use std::ops::Range;

use mcp_shield_rulebook::Hiding;

use super::{Layer, Revealed, Revealer};
use crate::is_end;
use crate::piece::Mark;

const OVERRIDE: Mark = Mark::Invisible('\u{202E}');
const END_OF_OVERRIDE: Mark = Mark::Invisible('\u{202C}');
/// How far from its style the ends of a tag are looked for.
const MAX_TAG: usize = 512;
const VOID_ELEMENTS: [&[u8]; 6] = [b"img", b"input", b"br", b"hr", b"meta", b"link"];

impl Revealer<'_> {
    pub(super) fn marked_up(&self, revealed: &mut Revealed) {
        let Revealed { decoded, copies } = revealed;
        for comment in self.regions(Mark::Comment, |at| self.comment(at)) {
            self.copy(comment, Hiding::HtmlComment, copies);
        }
        for concealed in self.regions(Mark::Conceal, |at| self.until(at, Mark::Reset)) {
            self.copy(concealed, Hiding::Ansi, copies);
        }
        for reversed in self.regions(OVERRIDE, |at| self.until(at, END_OF_OVERRIDE)) {
            decoded
                .text
                .extend(self.slice(reversed.clone()).iter().rev());
            self.close(decoded, &reversed, Hiding::Bidi.bit());
            self.copy(reversed, Hiding::Bidi, copies);
        }
    }

    /// The regions that each `mark` opens, but for those that start inside an earlier one.
    fn regions(
        &self,
        mark: Mark,
        region: impl Fn(usize) -> Range<usize>,
    ) -> impl Iterator<Item = Range<usize>> {
        let mut done = 0;
        let marks = self
            .piece
            .folded
            .marks
            .iter()
            .filter(move |marked| marked.mark == mark);
        marks.filter_map(move |marked| {
            let is_new = marked.at >= done && !self.budget.is_spent();
            is_new
                .then(|| region(marked.at))
                .inspect(|region| done = region.end.max(marked.at + 1))
        })
    }

    fn comment(&self, at: usize) -> Range<usize> {
        let start = at + b"!--".len();
        let rest = self.slice(start..self.text().len());
        let is_last = |&end: &usize| {
            rest.get(..=end)
                .is_some_and(|it| it.ends_with(b"-->") || it.last().copied().is_some_and(is_end))
        };
        let end = memchr::memchr3_iter(b'>', crate::STRING_END, crate::KEY_END, rest).find(is_last);
        start..start + end.unwrap_or(rest.len())
    }

    /// The text from `at` to the next `closing` mark, or to the end of its string.
    fn until(&self, at: usize, closing: Mark) -> Range<usize> {
        let mut end = at;
        for marked in self.piece.folded.marks_in(&(at + 1..self.text().len())) {
            end = self.in_string(end..marked.at).end;
            if end < marked.at || marked.mark == closing {
                return at..end;
            }
        }
        at..self.in_string(end..self.text().len()).end
    }

    pub(super) fn styled(&self, styles: &[usize], layer: &mut Layer) {
        let mut done = 0;
        for &style_end in styles {
            if style_end >= done
                && self.budget.spend(MAX_TAG / 4)
                && let Some(content) = self.element(style_end)
            {
                done = content.end;
                self.copy(content, Hiding::Css, layer);
            }
        }
    }

    /// The content of the element in whose opening tag a hiding style ends.
    fn element(&self, style_end: usize) -> Option<Range<usize>> {
        let (before, after) = self.text().split_at_checked(style_end)?;
        if let [b'.', b'1'..=b'9', ..] = after {
            return None;
        }
        let is_edge = |byte: &u8| matches!(byte, b'<' | b'>') || is_end(*byte);
        let open = style_end - before.iter().rev().take(MAX_TAG).position(is_edge)? - 1;
        let close = style_end + after.iter().take(MAX_TAG).position(is_edge)?;
        let tag = self
            .slice(open..close + 1)
            .strip_prefix(b"<")?
            .strip_suffix(b">")?;
        let name = element_name(tag);
        if name.is_empty()
            || VOID_ELEMENTS
                .iter()
                .any(|void| void.eq_ignore_ascii_case(name))
        {
            return None;
        }
        let rest = self.slice(close + 1..self.text().len());
        let mut depth = 1_usize;
        let end = memchr::memchr3_iter(b'<', crate::STRING_END, crate::KEY_END, rest).find(|&at| {
            match rest.get(at..).unwrap_or_default() {
                [b'<', b'/', tag @ ..] => {
                    depth -= usize::from(element_name(tag).eq_ignore_ascii_case(name))
                }
                [b'<', tag @ ..] => {
                    depth += usize::from(element_name(tag).eq_ignore_ascii_case(name))
                }
                _ => depth = 0,
            }
            depth == 0
        });
        Some(close + 1..close + 1 + end.unwrap_or(rest.len()))
    }

    fn copy(&self, region: Range<usize>, hiding: Hiding, layer: &mut Layer) {
        layer.text.extend_from_slice(self.slice(region.clone()));
        self.close(layer, &region, hiding.bit());
    }
}

fn element_name(tag: &[u8]) -> &[u8] {
    tag.split(|byte| !byte.is_ascii_alphanumeric())
        .next()
        .unwrap_or_default()
}
