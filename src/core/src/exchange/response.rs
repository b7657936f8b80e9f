//! Follows a response's body from chunk to chunk, and sends on each unit as soon as it is judged.

use super::context::Context;
use super::verdict::{Judge, Outcome};
use super::{Flow, HeaderEdit, Truncated};
use crate::budget::{Held, OverBudget};
use crate::host::Host;
use crate::wire::framing::{Framer, Shape};
use crate::wire::http::Headers;
use crate::wire::part;
use crate::wire::splice::Splices;

/// How much of the text that has gone on is scanned again with the next chunk.
const TEXT_OVERLAP: usize = 1024;

const OVER_CAP: &str = "the message is larger than max_response_kb";
const OVER_BUDGET: &str = "the memory for unfinished responses is in use";
const FOREIGN: &str = "the response is compressed, or not in UTF-8";

pub(super) struct Response {
    /// Whether bytes wait for their verdict. If not, they pass and a copy is judged.
    holds: bool,
    declared_length: Option<u64>,
    /// Nothing in plain text marks its end, and trailers would come too late to write it back. If
    /// they may come, it cannot wait, and is judged chunk by chunk.
    streams_text: bool,
    received: u64,
    /// Bytes of the body that have been judged. For an event stream, the cap ignores them.
    judged: usize,
    framer: Framer,
    held: Held,
    stage: Stage,
    /// The end of the plain text that has gone on.
    overlap: Vec<u8>,
}

#[derive(PartialEq)]
enum Stage {
    Reading,
    /// The headers show that the body cannot be read.
    Unreadable,
    /// An event has been given up, and has not ended yet.
    SkippingEvent,
    /// The body has been given up or replaced.
    SkippingRest,
}

impl Response {
    pub fn new(context: &Context, headers: Headers) -> (Self, Vec<HeaderEdit>) {
        let holds = context.enforces() && context.guards_responses();
        let is_stream = headers.mentions("content-type", "text/event-stream");
        // Clients would disagree on a type that names both.
        let is_unreadable = headers.is_compressed()
            || headers.has_other_charset()
            || (is_stream && headers.mentions("content-type", "application/json"));
        let declared_length = headers.content_length();
        let mut edits = Vec::new();
        if holds && declared_length.is_some() {
            edits.push(("content-length", None));
        }
        if holds && is_unreadable {
            let media_type = if is_stream {
                "text/event-stream"
            } else {
                "application/json"
            };
            edits.extend([
                ("content-encoding", None),
                ("content-type", Some(media_type)),
            ]);
        }
        let response = Self {
            holds,
            declared_length,
            streams_text: holds && headers.may_end_in_trailers(),
            received: 0,
            judged: 0,
            framer: Framer::new(is_stream).with_announced_end(declared_length.is_some()),
            held: Held::new(&context.worker.response_budget),
            stage: if is_unreadable {
                Stage::Unreadable
            } else {
                Stage::Reading
            },
            overlap: Vec::new(),
        };
        (response, edits)
    }

    pub fn body(&mut self, context: &Context, host: &impl Host, chunk: Vec<u8>, end: bool) -> Flow {
        self.received += chunk.len() as u64;
        let last = end
            || self
                .declared_length
                .is_some_and(|length| self.received >= length);
        if chunk.is_empty() && (!last || self.held.is_empty()) {
            return Flow::Pass;
        }
        let judge = Judge { context, host };
        let mut output = Output {
            edits: Splices::default(),
            done: 0,
        };
        let fresh = chunk.len();
        let mut buffer = self
            .held
            .take_with(chunk, self.declared_length)
            .unwrap_or_else(|OverBudget(chunk)| {
                output.settle(0, self.give_up(&judge, &[], OVER_BUDGET, false));
                chunk
            });
        let is_chunk_alone = buffer.len() == fresh;
        while let Some(pending) = buffer
            .get(output.done..)
            .filter(|pending| !pending.is_empty())
            && let Some((outcome, length)) = self.next_unit(&judge, pending, last)
        {
            output.settle(length, outcome);
            self.held.finish();
        }
        let pending = match output.done {
            0 => std::mem::take(&mut buffer),
            done => buffer.split_off(done.min(buffer.len())),
        };
        let is_untouched = is_chunk_alone && pending.is_empty() && output.edits.is_empty();
        if pending.is_empty() {
            self.held.finish();
        } else if let Err(OverBudget(lost)) = self.held.keep(pending, host.now_ms()) {
            output.settle(0, self.give_up(&judge, &lost, OVER_BUDGET, false));
        }
        match output.edits {
            _ if is_untouched || !self.holds => Flow::Pass,
            edits if edits.is_empty() => Flow::Replace(buffer),
            edits => Flow::Replace(edits.apply(&buffer)),
        }
    }

    /// What is still held is judged for the record, but can no longer be sent.
    pub fn trailers(mut self, context: &Context, host: &impl Host) -> Result<(), Truncated> {
        match self.body(context, host, Vec::new(), true) {
            Flow::Replace(bytes) if !bytes.is_empty() => Err(Truncated),
            _ => Ok(()),
        }
    }

    /// The outcome and length of the unit that `pending` starts with, or `None` to wait for more.
    fn next_unit(
        &mut self,
        judge: &Judge<impl Host>,
        pending: &[u8],
        last: bool,
    ) -> Option<(Outcome, usize)> {
        match self.stage {
            Stage::Reading => {}
            Stage::Unreadable => return Some((self.give_up_body(judge, FOREIGN), pending.len())),
            Stage::SkippingRest => return Some((Outcome::Drop, pending.len())),
            Stage::SkippingEvent => {
                self.framer.forget_pending();
                let end = self
                    .framer
                    .next(pending, last)
                    .inspect(|_| self.stage = Stage::Reading);
                return Some((
                    Outcome::Drop,
                    end.map_or(pending.len(), |(_, length)| length),
                ));
            }
        }
        let unit = self.framer.next(pending, last).or_else(|| {
            let flows = self.framer.shape() == Some(Shape::Text) && self.streams_text;
            flows.then_some((Shape::Text, pending.len()))
        });
        let (shape, length) =
            unit.unwrap_or((self.framer.shape().unwrap_or(Shape::Space), pending.len()));
        let bytes = part(pending, ..length);
        let earlier = if self.framer.in_event_stream() {
            0
        } else {
            self.judged
        };
        if !matches!(shape, Shape::Space | Shape::Foreign)
            && earlier.saturating_add(length) > judge.context.policy().max_response_bytes
        {
            return Some((self.give_up(judge, bytes, OVER_CAP, unit.is_some()), length));
        }
        unit?;
        let (outcome, length) = match shape {
            Shape::Space => return Some((Outcome::Edit(Splices::default()), length)),
            Shape::Foreign => return Some((self.give_up_body(judge, FOREIGN), length)),
            Shape::Event => return Some((judge.event(bytes), length)),
            Shape::Json => judge.body(bytes),
            Shape::Text => (self.text(judge, bytes), length),
        };
        let outcome = if self.holds {
            self.end_if_replaced(outcome)
        } else {
            outcome
        };
        self.judged = self.judged.saturating_add(length);
        Some((outcome, length))
    }

    fn text(&mut self, judge: &Judge<impl Host>, bytes: &[u8]) -> Outcome {
        let text = [&self.overlap, bytes].concat();
        let outcome = judge.text_body(&text, self.overlap.len());
        // A secret that was masked up to the end of this chunk may go on in the next.
        if self.streams_text && matches!(&outcome, Outcome::Edit(masks) if !masks.is_empty()) {
            self.stage = Stage::SkippingRest;
        }
        self.overlap = part(&text, text.len().saturating_sub(TEXT_OVERLAP)..).into();
        outcome
    }

    /// An error stands for the whole body. Once a part has gone on, the rest can only be dropped.
    fn end_if_replaced(&mut self, outcome: Outcome) -> Outcome {
        if matches!(outcome, Outcome::Edit(_)) {
            return outcome;
        }
        self.stage = Stage::SkippingRest;
        if self.judged > 0 {
            Outcome::Drop
        } else {
            outcome
        }
    }

    /// Stops reading the current unit, which starts with `bytes`.
    fn give_up(
        &mut self,
        judge: &Judge<impl Host>,
        bytes: &[u8],
        why: &'static str,
        has_ended: bool,
    ) -> Outcome {
        self.held.finish();
        if !self.framer.in_event_stream() {
            return self.give_up_body(judge, why);
        }
        if !has_ended && self.framer.shape().is_some() {
            self.stage = Stage::SkippingEvent;
        }
        judge.uninspected_event(bytes, why)
    }

    fn give_up_body(&mut self, judge: &Judge<impl Host>, why: &'static str) -> Outcome {
        self.stage = Stage::SkippingRest;
        if self.framer.in_event_stream() {
            return judge.uninspected_event(&[], why);
        }
        self.end_if_replaced(judge.uninspected_body(why))
    }
}

/// The edits to a buffer whose first `done` bytes have been judged.
struct Output {
    edits: Splices,
    done: usize,
}

impl Output {
    fn settle(&mut self, length: usize, outcome: Outcome) {
        let start = self.done;
        self.done += length;
        match outcome {
            Outcome::Edit(splices) => self.edits.append(splices, |offset| start + offset),
            Outcome::Replace(bytes) => self.edits.replace(start..self.done, bytes),
            Outcome::Drop => self.edits.replace(start..self.done, []),
        }
    }
}
