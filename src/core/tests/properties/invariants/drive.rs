//! Plays Envoy's part in one exchange.

use std::fmt;
use std::rc::Rc;

use mcp_shield_core::exchange::{Flow, Reply};
use mcp_shield_core::host::fake::FakeHost;
use mcp_shield_core::wire::http::Headers;
use mcp_shield_core::{Exchange, Shield, Worker, config};
use serde_json::{Value, json};

pub const JSON: &str = "application/json";
pub const SSE: &str = "text/event-stream";
/// Refused by every policy.
pub const DENIED_TOOL: &str = "delete_record";
const PING: &[u8] = br#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Policy {
    Block,
    Redact,
    Log,
}

impl Policy {
    pub const ALL: [Policy; 3] = [Policy::Block, Policy::Redact, Policy::Log];

    pub fn compile(self) -> Shield {
        let source = json!({
            "mode": if self == Policy::Log { "log" } else { "enforce" },
            "endpoints": [{"kind": "mcp", "path_prefix": "/mcp", "mcp": {
                "tools_denied": [DENIED_TOOL],
                "hide_refused_tools": true,
                "inspect_requests": "block",
                "inspect_responses": if self == Policy::Redact { "redact" } else { "block" },
            }}],
        });
        Shield::new(&config::parse(source.to_string().as_bytes()).unwrap(), "").unwrap()
    }
}

/// What came of one body.
#[derive(PartialEq)]
pub struct Outcome {
    /// The bytes that went on.
    pub forwarded: Vec<u8>,
    /// The filter's own answer to a request.
    pub reply: Option<Reply>,
    pub events: Vec<Value>,
}

impl fmt::Debug for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let reply = self
            .reply
            .as_ref()
            .map(|it| (it.status, String::from_utf8_lossy(&it.body)));
        write!(
            out,
            "events {}, reply {reply:?}, forwarded {}",
            json!(self.events),
            self.forwarded.escape_ascii()
        )
    }
}

/// A body as it arrives.
#[derive(Clone, Copy)]
pub struct Body<'a> {
    pub content_type: &'a str,
    /// Without a length, only the body's own syntax shows that a chunk is the last before trailers.
    pub has_length: bool,
    pub chunks: &'a [&'a [u8]],
}

impl Body<'_> {
    fn with_headers<T>(self, first: &[(&str, &str)], read: impl FnOnce(Headers) -> T) -> T {
        let length = self.chunks.concat().len().to_string();
        let length = self
            .has_length
            .then_some(("content-length", length.as_str()));
        let headers = first
            .iter()
            .copied()
            .chain([("content-type", self.content_type)])
            .chain(length);
        let headers: Vec<_> = headers
            .map(|(name, value)| (name.as_bytes(), value.as_bytes()))
            .collect();
        read(Headers(&headers))
    }
}

/// Sends a request.
pub fn request(policy: Policy, body: Body) -> Outcome {
    let host = FakeHost::default();
    let mut exchange = open(policy, &host, body);
    let (forwarded, reply) = feed(body.chunks, |chunk, end| {
        exchange.request_body(&host, chunk, end)
    });
    outcome(&host, forwarded, reply)
}

/// Answers a clean request.
pub fn response(policy: Policy, body: Body) -> Outcome {
    let host = FakeHost::default();
    let mut exchange = open(
        policy,
        &host,
        Body {
            content_type: JSON,
            has_length: true,
            chunks: &[PING],
        },
    );
    exchange.request_body(&host, PING.into(), true).unwrap();
    body.with_headers(&[(":status", "200")], |headers| {
        exchange.response_headers(headers)
    });
    let (forwarded, reply) = feed(body.chunks, |chunk, end| {
        Ok(exchange.response_body(&host, chunk, end))
    });
    outcome(&host, forwarded, reply)
}

fn open(policy: Policy, host: &FakeHost, body: Body) -> Exchange {
    body.with_headers(
        &[
            (":method", "POST"),
            (":authority", "a.example"),
            (":path", "/mcp"),
        ],
        |headers| {
            let mut exchange = Exchange::open(
                &policy.compile(),
                &Rc::new(Worker::default()),
                host,
                headers,
            )
            .unwrap();
            exchange.request_headers(host, headers, false).unwrap();
            exchange
        },
    )
}

fn feed(
    chunks: &[&[u8]],
    mut step: impl FnMut(Vec<u8>, bool) -> Result<Flow, Reply>,
) -> (Vec<u8>, Option<Reply>) {
    let mut forwarded = Vec::new();
    for (count, &chunk) in (1..).zip(chunks) {
        match step(chunk.into(), count == chunks.len()) {
            Ok(Flow::Pass) => forwarded.extend(chunk),
            Ok(Flow::Replace(bytes)) => forwarded.extend(bytes),
            Err(reply) => return (forwarded, Some(reply)),
        }
    }
    (forwarded, None)
}

fn outcome(host: &FakeHost, forwarded: Vec<u8>, reply: Option<Reply>) -> Outcome {
    let event = |line: &String| {
        assert!(!line.contains(char::is_control), "{line:?}");
        serde_json::from_str(line.strip_prefix("mcp_shield ").unwrap()).unwrap()
    };
    Outcome {
        forwarded,
        reply,
        events: host.lines.borrow().iter().map(event).collect(),
    }
}
