//! Cuts a file into messages, events and text as the filter cuts a body, and inspects each.

use mcp_shield_core::events::Locator;
use mcp_shield_core::inspect::Inspection;
use mcp_shield_core::policy::{Endpoint, Scope};
use mcp_shield_core::wire::framing::{Framer, Shape};
use mcp_shield_core::wire::json::{Dialect, Error, Parser, Value};
use mcp_shield_core::wire::rpc;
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
                let mut locator = Locator::new(&self.endpoint.scanner);
                for message in rpc::messages(root) {
                    self.message(message, &mut locator, place);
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

    fn message(&mut self, message: Value, locator: &mut Locator, place: &dyn Fn(usize) -> usize) {
        let scanner = &self.endpoint.scanner;
        let origin = Origin::of_message(message, self.carrier, self.tool);
        let mut inspection = match origin.carrier {
            Some(carrier) => Inspection::of_json(scanner, message, carrier),
            None => Inspection::of_server_message(scanner, message, origin.scope.tool),
        };
        for list in origin.tool_lists {
            inspection.add_tool_list(list);
        }
        self.add(inspection, origin.scope, locator, place);
    }

    fn text(&mut self, text: &[u8], place: &dyn Fn(usize) -> usize) {
        let origin = Origin::of_text(self.carrier, self.tool);
        let carrier = origin.carrier.unwrap_or(Carrier::Result);
        let scanner = &self.endpoint.scanner;
        let inspection = Inspection::of_text(scanner, text, carrier);
        self.add(inspection, origin.scope, &mut Locator::new(scanner), place);
    }

    fn add(
        &mut self,
        inspection: Inspection,
        scope: Scope,
        locator: &mut Locator,
        place: &dyn Fn(usize) -> usize,
    ) {
        if !inspection.complete {
            self.uninspected = Some("the detectors reached their limit on work or findings");
        }
        for mut hit in hits(inspection, &self.endpoint.exceptions, scope, locator) {
            hit.offset = place(hit.offset);
            self.hits.push(hit);
        }
    }
}
