//! A whole exchange.

use mcp_shield_core::wire::without_bom;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::drive::{self, Body, Outcome, Policy, SSE};

/// A request is forwarded whole or not at all, whatever its chunks. Returns its outcome.
pub fn request_is_all_or_nothing(policy: Policy, body: Body) -> Outcome {
    let outcome = same_as_in_one_chunk(body, |body| drive::request(policy, body));
    match &outcome.reply {
        Some(reply) => {
            assert!(
                policy != Policy::Log && outcome.forwarded.is_empty() && !outcome.events.is_empty()
            );
            // An id comes back as it was spelled, also with a lone surrogate, which `serde_json` rejects.
            let body = str::from_utf8(&reply.body).unwrap();
            let body = body.replace("\\ud", "\\u0").replace("\\uD", "\\u0");
            assert!(
                reply.status == 202 || messages(body.as_bytes()).iter().all(is_refusal),
                "{outcome:?}"
            );
        }
        None => assert_eq!(outcome.forwarded, body.chunks.concat()),
    }
    outcome
}

/// A response comes out the same whatever its chunks, and changes only with an event. Returns its outcome.
pub fn response_ignores_chunks(policy: Policy, body: Body) -> Outcome {
    let outcome = match body.content_type == SSE && is_broken_json(&body.chunks.concat()) {
        true => drive::response(policy, body),
        false => same_as_in_one_chunk(body, |body| drive::response(policy, body)),
    };
    if policy == Policy::Log || outcome.events.is_empty() {
        assert_eq!(outcome.forwarded, body.chunks.concat());
    }
    outcome
}

/// Labelled as an event stream, such a body may be judged in two parts, if a chunk ends where its brackets happen to balance.
fn is_broken_json(body: &[u8]) -> bool {
    let content = without_bom(body.trim_ascii_start()).trim_ascii_start();
    matches!(content, [b'{' | b'[', ..])
        && serde_json::from_slice::<IgnoredAny>(without_bom(body)).is_err()
}

fn same_as_in_one_chunk(body: Body, send: impl Fn(Body) -> Outcome) -> Outcome {
    let (outcome, whole) = (send(body), body.chunks.concat());
    let in_one_chunk = send(Body {
        chunks: &[&whole],
        ..body
    });
    assert_eq!(
        outcome,
        in_one_chunk,
        "{}: {}",
        body.content_type,
        whole.escape_ascii()
    );
    outcome
}

/// The members of a batch, or the one message.
pub fn messages(json: &[u8]) -> Vec<Value> {
    match serde_json::from_slice(json).unwrap() {
        Value::Array(members) => members,
        message => vec![message],
    }
}

/// Whether `message` is a valid JSON-RPC error of ours.
pub fn is_refusal(message: &Value) -> bool {
    let error = &message["error"];
    message["jsonrpc"] == "2.0"
        && message.get("id").is_some()
        && message.get("result").is_none()
        && error["code"].is_i64()
        && error["message"].is_string()
        && error["data"]["openwaf"]["kind"].is_string()
}
