//! Cuts a file into messages, events and text as the filter cuts a body, and inspects each.

use mcp_shield_core::inspect::Inspection;
use mcp_shield_core::policy::{Endpoint, Scope};
use mcp_shield_core::wire::framing::{Framer, Shape};
use mcp_shield_core::wire::json::{Dialect, Error, Kind, Parser, Value};
use mcp_shield_core::wire::sse::Event;
use mcp_shield_detect::Carrier;

use super::hit::{Hit, hits};
use super::origin::Origin;

pub struct Reader<'a> {
    endpoint: &'a Endpoint,
    /// What the user said the text is.
    carrier: Option<Carrier>,
    tool: Option<&'a str>,
    pub hits: Vec<Hit>,
    pub uninspected: Option<&'static str>,
}

impl<'a> Reader<'a> {
    pub fn new(endpoint: &'a Endpoint, carrier: Option<Carrier>, tool: Option<&'a str>) -> Self {
        Self {
            endpoint,
            carrier,
            tool,
            hits: Vec::new(),
            uninspected: None,
        }
    }

    pub fn read(&mut self, file: &[u8]) {
        let (mut framer, mut parser) = (Framer::new(false), Parser::default());
        let mut rest = file;
        while let Some((shape, mut length)) = framer.next(rest, true) {
            let start = file.len() - rest.len();
            let place = &|offset| start + offset;
            let unit = rest.get(..length).unwrap_or_default();
            match shape {
                Shape::Space => {}
                Shape::Json => length = self.json(&mut parser, unit, place),
                Shape::Event => self.event(&mut parser, unit, place),
                Shape::Text => self.text(unit, place),
                Shape::Foreign => {
                    self.uninspected =
                        Some("it is binary, compressed, or UTF-16 without a byte-order mark")
                }
            }
            // In JSON Lines, each value is a body of its own.
            if !framer.in_event_stream() {
                framer = Framer::new(false);
            }
            rest = rest.get(length..).unwrap_or_default();
        }
    }

    /// Inspects the value that `bytes` start with, or else all of them as text, and says how many.
    fn json(&mut self, parser: &mut Parser, bytes: &[u8], place: &dyn Fn(usize) -> usize) -> usize {
        match parser.parse(bytes, Dialect::Lenient) {
            Ok(document) => {
                let root = document.root();
                match root.kind() {
                    Kind::Array => self.batch(root, place),
                    _ => self.message(root, place),
                }
                return root.span().end;
            }
            Err(Error::TooLarge) => self.uninspected = Some("it holds too many JSON values"),
            Err(_) => {}
        }
        self.text(bytes, place);
        bytes.len()
    }

    fn event(&mut self, parser: &mut Parser, bytes: &[u8], place: &dyn Fn(usize) -> usize) {
        let event = Event::parse(bytes);
        // A YAML file that starts with `id:` looks like an event too.
        let Some(data) = event.data().filter(|_| !event.is_too_long()) else {
            return self.text(bytes, place);
        };
        let end = self.json(parser, &data, &|offset| place(event.locate(offset)));
        self.text(data.get(end..).unwrap_or_default(), &|offset| {
            place(event.locate(end + offset))
        });
        for line in event.other_lines() {
            self.text(bytes.get(line.clone()).unwrap_or_default(), &|offset| {
                place(line.start + offset)
            });
        }
    }

    /// Each member is parsed again alone. In the whole, each finding's path would take a walk past
    /// all members before it.
    fn batch(&mut self, batch: Value, place: &dyn Fn(usize) -> usize) {
        let mut parser = Parser::default();
        for (index, member) in batch.elements().enumerate() {
            let (source, earlier) = (member.source(), self.hits.len());
            let place = &|offset| place(member.span().start + offset);
            match parser.parse(source, Dialect::Lenient) {
                Ok(document) => self.message(document.root(), place),
                Err(_) => self.text(source, place),
            }
            for hit in self.hits.iter_mut().skip(earlier) {
                hit.path.insert_str(0, &format!("/{index}"));
            }
        }
    }

    fn message(&mut self, message: Value, place: &dyn Fn(usize) -> usize) {
        let scanner = &self.endpoint.scanner;
        let origin = Origin::of_message(message, self.carrier, self.tool);
        let inspection = match origin.carrier {
            Some(carrier) => Inspection::of_json(scanner, message, carrier),
            None => Inspection::of_server_message(scanner, message, origin.scope.tool),
        };
        self.add(inspection, origin.scope, place);
    }

    fn text(&mut self, text: &[u8], place: &dyn Fn(usize) -> usize) {
        let origin = Origin::of_text(self.carrier, self.tool);
        let carrier = origin.carrier.unwrap_or(Carrier::Result);
        let inspection = Inspection::of_text(&self.endpoint.scanner, text, carrier);
        self.add(inspection, origin.scope, place);
    }

    fn add(&mut self, inspection: Inspection, scope: Scope, place: &dyn Fn(usize) -> usize) {
        if !inspection.complete {
            self.uninspected = Some("the detectors reached their limit on work or findings");
        }
        let Endpoint {
            scanner,
            exceptions,
            ..
        } = self.endpoint;
        for mut hit in hits(inspection, scanner, |all| {
            all.apply_exceptions(exceptions, scope)
        }) {
            hit.offset = place(hit.offset);
            self.hits.push(hit);
        }
    }
}
