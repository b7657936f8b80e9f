//! Cuts a response body into the units that are judged alone, wherever its chunks were split.
//!
//! Servers mislabel bodies, so a unit's shape comes from its first bytes as well as from the label.

use super::json::{Nesting, leading_space};
use super::sse::EventEnd;
use super::{BOM, part, without_bom};

/// What a unit is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// White space between other units.
    Space,
    /// A JSON object or array, possibly with more after it.
    Json,
    /// One server-sent event.
    Event,
    /// Anything else that is text. It lasts until the body ends.
    Text,
    /// Compressed, or in UTF-16 or UTF-32. It lasts until the body ends.
    Foreign,
}

/// The state between chunks.
#[derive(Default)]
pub struct Framer {
    in_event_stream: bool,
    /// Only a body's first unit can be JSON. Looking for more would rescan the rest each time.
    is_past_start: bool,
    end_is_announced: bool,
    shape: Option<Shape>,
    /// How much of the current unit earlier calls have seen.
    seen: usize,
    /// Present while the unit may be JSON, which some servers send bare on an event stream.
    nesting: Option<Nesting>,
    event_end: EventEnd,
}

impl Framer {
    /// A framer for a body that is, or is not, labelled `text/event-stream`.
    pub fn new(in_event_stream: bool) -> Self {
        Self {
            in_event_stream,
            ..Self::default()
        }
    }

    /// Promises that `last` will come with the last byte, so that a JSON body can wait for it.
    pub fn with_announced_end(self, end_is_announced: bool) -> Self {
        Self {
            end_is_announced,
            ..self
        }
    }

    /// The shape of the unit that has started, once that is known.
    pub fn shape(&self) -> Option<Shape> {
        self.shape
    }

    /// Whether the body is labelled as an event stream, or has proved to be one.
    pub fn in_event_stream(&self) -> bool {
        self.in_event_stream
    }

    /// The shape and length of the unit that `pending` starts with, if it is complete.
    ///
    /// Until then, each call passes the same bytes and more. `last` says that no more will come.
    pub fn next(&mut self, pending: &[u8], last: bool) -> Option<(Shape, usize)> {
        if self.shape.is_none() {
            self.begin(pending, last)?;
        }
        let shape = self.shape?;
        let seen = std::mem::replace(&mut self.seen, pending.len());
        let found = match shape {
            Shape::Space => Some((shape, self.blank_length(pending))),
            // The parser finds the end of a finished body without a pass of its own.
            Shape::Json if !last && !self.end_is_announced => self.json_end(pending, seen),
            Shape::Event => {
                let end = self
                    .event_end
                    .find(part(pending, seen..))
                    .map(|end| seen + end);
                let event = part(pending, ..end.unwrap_or(pending.len()));
                self.json_end(event, seen).or(end.map(|end| (shape, end)))
            }
            Shape::Foreign => Some((shape, pending.len())),
            Shape::Json | Shape::Text => None,
        };
        let unit = found.or(last.then_some((shape, pending.len())))?;
        *self = Self {
            is_past_start: self.is_past_start || shape != Shape::Space,
            ..Self::new(self.in_event_stream).with_announced_end(self.end_is_announced)
        };
        Some(unit)
    }

    /// Goes on with the current event although its bytes so far are gone.
    pub fn forget_pending(&mut self) {
        self.seen = 0;
        self.nesting = None;
    }

    fn json_end(&mut self, pending: &[u8], seen: usize) -> Option<(Shape, usize)> {
        let end = self
            .nesting
            .as_mut()?
            .end(pending, pending.len().saturating_sub(seen))?;
        Some((Shape::Json, end))
    }

    fn begin(&mut self, pending: &[u8], last: bool) -> Option<()> {
        let (shape, is_json) = self.sniff(pending, last)?;
        self.in_event_stream |= shape == Shape::Event;
        self.nesting = is_json.then(Nesting::default);
        self.shape = Some(shape);
        Some(())
    }

    fn sniff(&self, pending: &[u8], last: bool) -> Option<(Shape, bool)> {
        const FIELDS: [&[u8]; 5] = [b"data:", b"event:", b"id:", b"retry:", b":"];
        /// White space after a byte order mark is not waited for beyond this.
        const LOOKAHEAD: usize = 256;

        if self.blank_length(pending) > 0 {
            return Some((Shape::Space, false));
        }
        let start = without_bom(pending.get(..LOOKAHEAD).unwrap_or(pending));
        let content = start.trim_ascii_start();
        let may_grow_into = |known: &[u8]| known.len() > start.len() && known.starts_with(start);
        let undecided =
            content.len() < 2 || may_grow_into(BOM) || FIELDS.into_iter().any(may_grow_into);
        if pending.is_empty() || (undecided && !last && pending.len() < LOOKAHEAD) {
            return None;
        }
        let is_json = !self.is_past_start && matches!(content, [] | [b'{' | b'[', ..]);
        let shape = match start {
            [0, ..] | [_, 0, ..] | [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [0x1F, 0x8B, ..] => {
                Shape::Foreign
            }
            _ if self.in_event_stream => Shape::Event,
            _ if is_json => Shape::Json,
            _ if self.is_past_start => Shape::Text,
            _ if FIELDS.iter().any(|field| start.starts_with(field)) => Shape::Event,
            _ => Shape::Text,
        };
        Some((shape, is_json))
    }

    /// Between events only line ends are blank: a space would be part of a field's name.
    fn blank_length(&self, pending: &[u8]) -> usize {
        if self.in_event_stream {
            pending
                .iter()
                .take_while(|byte| matches!(byte, b'\r' | b'\n'))
                .count()
        } else {
            leading_space(pending)
        }
    }
}
