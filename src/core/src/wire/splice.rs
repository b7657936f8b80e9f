//! The one way in which a message is edited: replace some spans, keep every other byte.

use std::ops::Range;

use super::json::Value;
use super::part;

/// Replacements for spans of one buffer.
#[derive(Debug, Default)]
pub struct Splices(Vec<(Range<usize>, Vec<u8>)>);

impl Splices {
    /// Whether nothing changes.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Puts `bytes` in the place of `span`. Where spans overlap, the earlier covers both.
    pub fn replace(&mut self, span: Range<usize>, bytes: impl Into<Vec<u8>>) {
        self.0.push((span, bytes.into()));
    }

    /// Removes the elements of `array` whose start `is_removed` accepts, each with one comma.
    pub fn remove_elements(&mut self, array: Value, is_removed: impl Fn(usize) -> bool) {
        let mut elements = array.elements().map(Value::span).peekable();
        let mut kept_end = None;
        while let Some(element) = elements.next() {
            match (is_removed(element.start), kept_end) {
                (false, _) => kept_end = Some(element.end),
                (true, Some(end)) => self.replace(end..element.end, []),
                (true, None) => {
                    let end = elements.peek().map_or(element.end, |next| next.start);
                    self.replace(element.start..end, []);
                }
            }
        }
    }

    /// Takes over `other`, whose offsets `locate` translates to this buffer's.
    pub fn append(&mut self, other: Splices, locate: impl Fn(usize) -> usize) {
        for (span, bytes) in other.0 {
            self.replace(locate(span.start)..locate(span.end), bytes);
        }
    }

    /// `source` with the replacements made.
    pub fn apply(mut self, source: &[u8]) -> Vec<u8> {
        self.0.sort_by_key(|(span, _)| (span.start, span.end));
        let added: usize = self.0.iter().map(|(_, bytes)| bytes.len()).sum();
        let mut output = Vec::with_capacity(source.len() + added);
        let mut copied = 0;
        for (span, bytes) in self.0 {
            if span.start >= copied {
                output.extend_from_slice(part(source, copied..span.start));
                output.extend_from_slice(&bytes);
            }
            copied = copied.max(span.end);
        }
        output.extend_from_slice(part(source, copied..));
        output
    }
}
