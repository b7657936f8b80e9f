//! Server-sent events, with any of the three line ends.

use std::borrow::Cow;
use std::iter;
use std::ops::Range;

use memchr::memchr2;

use super::{part, without_bom};

/// How many lines of one event are read.
const MAX_LINES: usize = 1 << 20;

/// Finds where an event ends while it is still arriving. It needs no bytes from earlier calls.
#[derive(Default)]
pub struct EventEnd {
    line: Line,
    has_fields: bool,
    after_carriage_return: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Line {
    #[default]
    Empty,
    Comment,
    Field,
}

impl EventEnd {
    /// How many of the `fresh` bytes complete the event.
    ///
    /// A comment that no field precedes counts as an event, so that a keep-alive never waits.
    pub fn find(&mut self, fresh: &[u8]) -> Option<usize> {
        let mut at = 0;
        loop {
            let byte = *fresh.get(at)?;
            let second_half = byte == b'\n' && self.after_carriage_return;
            self.after_carriage_return = byte == b'\r';
            at += 1;
            if !matches!(byte, b'\r' | b'\n') {
                if self.line == Line::Empty {
                    self.line = if byte == b':' {
                        Line::Comment
                    } else {
                        Line::Field
                    };
                }
                at += memchr2(b'\r', b'\n', part(fresh, at..))?;
            } else if !(second_half && self.has_fields) {
                self.has_fields |= self.line == Line::Field;
                if self.line == Line::Empty || !self.has_fields {
                    *self = Self::default();
                    return Some(at);
                }
                self.line = Line::Empty;
            }
        }
    }
}

/// One event, taken apart.
#[derive(Default)]
pub struct Event<'a> {
    source: &'a [u8],
    /// The value of each `data` line, with its offset in the joined data.
    data_lines: Vec<(usize, Range<usize>)>,
    id_line: Option<&'a [u8]>,
    /// Runs of lines that are not data but could hold text, with their line ends.
    other_lines: Vec<Range<usize>>,
    is_too_long: bool,
}

impl<'a> Event<'a> {
    /// Reads the lines of one event. The last may be unterminated.
    pub fn parse(source: &'a [u8]) -> Self {
        let mut event = Self {
            source,
            ..Self::default()
        };
        let mut lines = lines(source);
        for (span, next) in lines.by_ref().take(MAX_LINES) {
            let line = part(source, span.clone());
            let line = if span.start == 0 {
                without_bom(line)
            } else {
                line
            };
            let name = line.split(|&byte| byte == b':').next().unwrap_or_default();
            let value = part(line, name.len() + 1..);
            let value = value.strip_prefix(b" ").unwrap_or(value);
            match (name, value) {
                (b"data", _) => {
                    let last = event.data_lines.last();
                    let offset = last.map_or(0, |(offset, line)| offset + line.len() + 1);
                    event
                        .data_lines
                        .push((offset, span.end - value.len()..span.end));
                }
                (b"event", b"message") | (b"", b"") => {}
                (b"id" | b"retry", _) if value.iter().all(u8::is_ascii_digit) => {}
                _ => {
                    let adjoining = event.other_lines.pop_if(|run| run.end == span.start);
                    event
                        .other_lines
                        .push(adjoining.map_or(span.start, |run| run.start)..next);
                }
            }
            if name == b"id" {
                event.id_line = Some(line);
            }
        }
        event.is_too_long = lines.next().is_some();
        event
    }

    /// Whether the event has more than a million lines, of which the rest were not read.
    pub fn is_too_long(&self) -> bool {
        self.is_too_long
    }

    /// The `id` line, without its end.
    pub fn id_line(&self) -> Option<&'a [u8]> {
        self.id_line
    }

    /// The data lines, joined as a client joins them, if there are any.
    pub fn data(&self) -> Option<Cow<'a, [u8]>> {
        let value = |(_, line): &(usize, Range<usize>)| part(self.source, line.clone());
        match self.data_lines.as_slice() {
            [] => None,
            [only] => Some(value(only).into()),
            several => Some(
                several
                    .iter()
                    .map(value)
                    .collect::<Vec<_>>()
                    .join(&b'\n')
                    .into(),
            ),
        }
    }

    /// Where the data at `offset` lies in the event.
    pub fn locate(&self, offset: usize) -> usize {
        let after = self
            .data_lines
            .partition_point(|(start, _)| *start <= offset);
        let line = self.data_lines.get(after.saturating_sub(1));
        line.map_or(0, |(start, line)| line.start + offset - start)
    }

    /// Comments, unknown fields, and ids and event types that are more than bookkeeping.
    pub fn other_lines(&self) -> &[Range<usize>] {
        &self.other_lines
    }
}

/// An event with `message` or only a comment. With the `id_line` of the one that it replaces, a
/// client that reconnects resumes after it.
pub fn write_event(id_line: Option<&[u8]>, message: Option<&[u8]>) -> Vec<u8> {
    let id = id_line
        .map(|line| [line, b"\n"].concat())
        .unwrap_or_default();
    match message {
        Some(message) => [&id, &b"event: message\ndata: "[..], message, b"\n\n"].concat(),
        None => [&id, &b": blocked\n\n"[..]].concat(),
    }
}

/// Each line without its end, and where the next one starts.
fn lines(source: &[u8]) -> impl Iterator<Item = (Range<usize>, usize)> {
    let mut next = 0;
    iter::from_fn(move || {
        let start = next;
        let rest = source.get(start..).filter(|rest| !rest.is_empty())?;
        let end = start + memchr2(b'\r', b'\n', rest).unwrap_or(rest.len());
        let line_end = if part(source, end..).starts_with(b"\r\n") {
            2
        } else {
            1
        };
        next = source.len().min(end + line_end);
        Some((start..end, next))
    })
}
