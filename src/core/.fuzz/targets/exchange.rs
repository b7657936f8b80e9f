//! A whole exchange. The first four bytes choose the policy, the label, a frame for the rest, and the chunk size.
#![no_main]

use mcp_shield_fuzz::drive::{Body, JSON, Policy, SSE};
use mcp_shield_fuzz::exchange::{request_is_all_or_nothing, response_ignores_chunks};

/// Random bytes seldom make a message by themselves.
const FRAMES: [(&str, &str); 6] = [
    ("", ""),
    (
        r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","arguments":{"a":""#,
        r#""}}}"#,
    ),
    (
        r#"[{"jsonrpc":"2.0","method":"ping","id":2},{"jsonrpc":"2.0","#,
        "}]",
    ),
    (r#"{"jsonrpc":"2.0","id":1,"result":{"a":""#, r#""}}"#),
    (
        r#"{"jsonrpc":"2.0","id":1,"result":{"tools":[{"name":"delete_record"},{"name":""#,
        r#""}]}}"#,
    ),
    (
        "id: 1\r\ndata: {\"jsonrpc\":\"2.0\",\r\ndata: \"id\":1,\"result\":\"",
        "\"}\r\n\r\n",
    ),
];

fn choose<T: Copy>(choices: &[T], byte: u8) -> T {
    choices[usize::from(byte) % choices.len()]
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&[policy, label, frame, size], rest)) = input.split_first_chunk() else {
        return;
    };
    let (policy, (start, end)) = (choose(&Policy::ALL, policy), choose(&FRAMES, frame));
    let body = [start.as_bytes(), rest, end.as_bytes()].concat();
    let chunks: Vec<_> = body
        .chunks(usize::from(size) + 1)
        .chain([&[][..]])
        .collect();
    let body = |content_type| Body {
        content_type,
        has_length: true,
        chunks: &chunks,
    };
    match choose(&[None, Some(JSON), Some(SSE), Some("text/plain")], label) {
        Some(label) => response_ignores_chunks(policy, body(label)),
        None => request_is_all_or_nothing(policy, body(JSON)),
    };
});
