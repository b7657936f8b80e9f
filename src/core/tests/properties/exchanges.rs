//! Whole exchanges, as JSON and as event streams, in random chunks.

use serde_json::{Value, json};

use crate::generate::{Generator, INJECTION, for_seeds};
use crate::invariants::drive::{Body, DENIED_TOOL, JSON, Outcome, Policy, SSE};
use crate::invariants::exchange::{
    is_refusal, messages, request_is_all_or_nothing, response_ignores_chunks,
};
use crate::invariants::sse::client_data;

const SEEDS: u64 = 200;

fn call(random: &mut Generator, tool: &str, text: &str) -> Value {
    let params = json!({"name": tool, "arguments": random.holding(text)});
    json!({"jsonrpc": "2.0", "id": random.id(), "method": "tools/call", "params": params})
}

fn result(random: &mut Generator, text: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": random.id(), "result": random.holding(text)})
}

/// Up to three results, of which the one at the returned index holds `text`.
fn results(random: &mut Generator, text: &str) -> (Vec<Value>, usize) {
    let count = random.0.usize(1..=3);
    let index = random.0.usize(..count);
    (
        (0..count)
            .map(|at| result(random, if at == index { text } else { "fine" }))
            .collect(),
        index,
    )
}

fn send(random: &mut Generator, policy: Policy, message: &Value) -> Outcome {
    let body = random.spell(message);
    let chunks = &random.chunks(body.as_bytes());
    request_is_all_or_nothing(
        policy,
        Body {
            content_type: JSON,
            has_length: random.0.bool(),
            chunks,
        },
    )
}

fn body(random: &mut Generator, content_type: &str, sent: &[Value]) -> String {
    match sent {
        _ if content_type == SSE => random.stream(sent),
        [message] => random.spell(message),
        batch => random.spell(&batch.into()),
    }
}

/// Answers with `sent`, and returns what the client reads.
fn answer(random: &mut Generator, policy: Policy, sent: &[Value]) -> (Vec<Value>, Outcome) {
    let (content_type, has_length) = (random.pick(&[JSON, SSE]), random.0.bool());
    let body = body(random, content_type, sent);
    let chunks = &random.chunks(body.as_bytes());
    let outcome = response_ignores_chunks(
        policy,
        Body {
            content_type,
            has_length,
            chunks,
        },
    );
    let received = match content_type {
        SSE => client_data(&outcome.forwarded)
            .iter()
            .filter(|data| !data.is_empty())
            .flat_map(|data| messages(data))
            .collect(),
        _ => messages(&outcome.forwarded),
    };
    (received, outcome)
}

fn hostile_text(random: &mut Generator) -> String {
    if random.0.bool() {
        random.leak().0
    } else {
        INJECTION.to_owned()
    }
}

#[test]
fn clean_traffic_is_unchanged_and_raises_no_event() {
    for_seeds(SEEDS, |random| {
        let (policy, text) = (random.pick(&Policy::ALL), random.harmless_text());
        let request = call(random, "search", &text);
        let outcome = send(random, policy, &request);
        assert!(
            outcome.reply.is_none() && outcome.events.is_empty(),
            "{outcome:?}"
        );
        let (sent, _) = results(random, &text);
        let (received, outcome) = answer(random, policy, &sent);
        assert_eq!((received, outcome.events), (sent, vec![]));
    });
}

#[test]
fn log_mode_reports_and_changes_nothing() {
    for_seeds(SEEDS, |random| {
        let text = hostile_text(random);
        let (request, (sent, _)) = (call(random, "search", &text), results(random, &text));
        for outcome in [
            send(random, Policy::Log, &request),
            answer(random, Policy::Log, &sent).1,
        ] {
            assert_eq!(outcome.events.len(), 1);
            assert_eq!(outcome.events[0]["action"], "logged");
        }
    });
}

#[test]
fn a_refused_call_is_answered_under_its_own_id() {
    for_seeds(SEEDS, |random| {
        let (tool, text) = if random.0.bool() {
            (DENIED_TOOL, String::new())
        } else {
            ("search", hostile_text(random))
        };
        let request = call(random, tool, &text);
        let reply = send(random, Policy::Block, &request).reply.unwrap();
        assert_eq!(
            (reply.status, &messages(&reply.body)[0]["id"]),
            (200, &request["id"])
        );
    });
}

#[test]
fn only_the_poisoned_result_becomes_an_error_under_its_own_id() {
    for_seeds(SEEDS, |random| {
        let text = hostile_text(random);
        let (mut sent, index) = results(random, &text);
        let (mut received, _) = answer(random, Policy::Block, &sent);
        let (error, poisoned) = (received.remove(index), sent.remove(index));
        assert!(
            is_refusal(&error) && error["id"] == poisoned["id"],
            "{error}"
        );
        assert_eq!(received, sent);
    });
}

#[test]
fn redaction_changes_the_secret_alone_however_it_was_escaped() {
    for_seeds(SEEDS, |random| {
        let (text, secret) = random.leak();
        let (sent, _) = results(random, &text);
        let (received, outcome) = answer(random, Policy::Redact, &sent);
        let mask = format!(
            "[REDACTED:{}]",
            outcome.events[0]["detections"][0].as_str().unwrap()
        );
        let expected = json!(sent)
            .to_string()
            .replace(json!(secret).to_string().trim_matches('"'), &mask);
        assert_eq!(received, messages(expected.as_bytes()));
    });
}

#[test]
fn no_event_or_error_holds_a_secret() {
    for_seeds(SEEDS, |random| {
        let (policy, (text, secret)) = (random.pick(&Policy::ALL), random.leak());
        // Names and ids are logged, so a secret there must be withheld too.
        let tool = random.pick(&["search", &text, text.trim()]).to_owned();
        let (mut request, mut response) = (call(random, &tool, &text), result(random, &text));
        let has_secret_id = random.0.u8(..4) == 0;
        if has_secret_id {
            (request["id"], response["id"]) = (text.trim().into(), text.trim().into());
        }
        let telling = secret
            .lines()
            .max_by_key(|line| line.len())
            .unwrap()
            .get(..12)
            .unwrap();
        for outcome in [
            send(random, policy, &request),
            answer(random, policy, &[response]).1,
        ] {
            let events = json!(outcome.events).to_string();
            assert!(
                !outcome.events.is_empty() && !events.contains(telling),
                "{events}"
            );
            let reply = outcome.reply.filter(|_| !has_secret_id);
            assert!(
                !reply.is_some_and(|reply| json!(messages(&reply.body))
                    .to_string()
                    .contains(telling))
            );
        }
    });
}

#[test]
fn damaged_and_mislabelled_bodies_come_out_the_same_in_any_chunks() {
    for_seeds(SEEDS * 5, |random| {
        let (policy, text) = (random.pick(&Policy::ALL), hostile_text(random));
        let request = call(random, "search", &text);
        let request = random.spell(&request);
        let request = random.damage(request);
        request_is_all_or_nothing(
            policy,
            Body {
                content_type: JSON,
                has_length: true,
                chunks: &random.chunks(&request),
            },
        );

        let (shape, label) = (
            random.pick(&[JSON, SSE]),
            random.pick(&[JSON, SSE, "text/plain"]),
        );
        let (sent, _) = results(random, &text);
        let response = body(random, shape, &sent);
        let response = random.damage(response);
        response_ignores_chunks(
            policy,
            Body {
                content_type: label,
                has_length: true,
                chunks: &random.chunks(&response),
            },
        );
    });
}

#[test]
fn a_secret_in_a_broken_body_never_gets_through() {
    let pieces = [
        "{",
        "}",
        "[",
        "]",
        "\"",
        "\n",
        "\n\n",
        "\r",
        " ",
        "data:",
        ":",
        "\u{feff}",
        "[1]",
        "{\"a\":\"",
    ];
    let secret = mcp_shield_detect::credential::expand("AKIA{{upper:16}}");
    for_seeds(SEEDS * 5, |random| {
        let body = [
            random.string_of(&pieces, 5),
            secret.clone(),
            random.string_of(&pieces, 3),
        ]
        .join(" ");
        let (policy, content_type) = (
            random.pick(&[Policy::Block, Policy::Redact]),
            random.pick(&[JSON, SSE]),
        );
        let outcome = response_ignores_chunks(
            policy,
            Body {
                content_type,
                has_length: true,
                chunks: &random.chunks(body.as_bytes()),
            },
        );
        assert!(
            !String::from_utf8_lossy(&outcome.forwarded).contains(&secret),
            "{content_type}: {body:?}"
        );
    });
}
