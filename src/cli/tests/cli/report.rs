use serde_json::{Value, json};

use crate::{HOSTILE, as_saved, file, run, run_in_colour};

const ENVOY_PREFIX: &str =
    "[2027-01-02 10:00:00.000][18][warning][wasm] [context.cc:1] wasm log mcp_shield: ";

/// A credential in a tool's result that `log` mode let through, but for `changes`.
fn event(changes: Value) -> String {
    let mut event = json!({
        "time": "2027-01-02T10:00:00.000Z", "host": "a.example", "endpoint": "/mcp", "mode": "log",
        "direction": "response", "action": "logged", "in_enforce": "blocked", "kind": "mcp_dlp",
        "detections": ["dlp.aws_access_key"], "method": "tools/call", "tool": "search",
        "token": "0123456789abcdef", "request_id": null,
        "matches": [found("dlp.aws_access_key", None)],
    });
    for (key, value) in changes.as_object().unwrap() {
        event[key] = value.clone();
    }
    format!("{ENVOY_PREFIX}mcp_shield {event}\n")
}

fn found(rule: &str, definition: Option<&str>) -> Value {
    json!({"rule": rule, "path": "/result/content/0/text", "offset": 0, "length": 20, "tool": definition})
}

fn report(log: impl AsRef<[u8]>) -> Value {
    run(&["report", "--json"], log).json()
}

fn events_by_name(rows: &Value) -> Vec<(&str, u64)> {
    let rows = rows.as_array().unwrap().iter();
    rows.map(|row| {
        (
            row["name"].as_str().unwrap(),
            row["events"].as_u64().unwrap(),
        )
    })
    .collect()
}

#[test]
fn events_are_summed_by_endpoint_tool_detector_and_token() {
    let denied = json!({
        "host": "b.example", "mode": "enforce", "action": "blocked", "tool": "drop", "token": "ff",
        "kind": "mcp_blocked_tool", "detections": ["mcp.tool_denied"], "matches": [],
    });
    let log = [
        event(json!({})),
        event(denied),
        event(json!({"in_enforce": "logged"})),
    ]
    .join("noise\n");
    let run = run(&["report", "--json"], log);
    let report = run.json();
    assert_eq!(run.status, 1);
    assert_eq!(report["lines"], 5);
    assert_eq!(
        report["totals"],
        json!({"events": 3, "blocked": 1, "redacted": 0, "would_block": 1, "would_redact": 0, "logged": 1})
    );
    assert_eq!(
        events_by_name(&report["endpoints"]),
        [("a.example/mcp", 2), ("b.example/mcp", 1)]
    );
    assert_eq!(
        events_by_name(&report["tools"]),
        [("search", 2), ("drop", 1)]
    );
    assert_eq!(
        events_by_name(&report["detectors"]),
        [("dlp.aws_access_key", 2), ("mcp.tool_denied", 1)]
    );
    assert_eq!(
        events_by_name(&report["tokens"]),
        [("0123456789abcdef", 2), ("ff", 1)]
    );
    let changes = report["enforce_would_change"].as_array().unwrap();
    assert_eq!(
        (
            changes.len(),
            &changes[0]["tool"],
            &changes[0]["would_block"]
        ),
        (1, &json!("search"), &json!(1))
    );
}

#[test]
fn every_wrapping_of_a_line_gives_the_same_report() {
    let line = event(json!({}));
    let envoy_json =
        json!({"level": "warning", "message": line.trim_end(), "thread": 18}).to_string();
    let wrapped = [
        format!("\u{1b}[36menvoy-1  | \u{1b}[0m{line}"),
        format!("[pod/gateway-7d/envoy] 2027-01-02T10:00:00.1Z {line}"),
        format!("2027-01-02T10:00:00.1Z stderr F {envoy_json}"),
        json!({"log": line, "stream": "stderr"}).to_string(),
        json!({"log": format!("{envoy_json}\n"), "stream": "stderr"}).to_string(),
        line.replace('"', "\\\"").replace('\n', "\r\n"),
        envoy_json,
    ];
    for log in wrapped
        .map(String::into_bytes)
        .into_iter()
        .chain(as_saved(&line))
    {
        assert_eq!(
            report(&log),
            report(&line),
            "{}",
            String::from_utf8_lossy(&log)
        );
    }
}

#[test]
fn an_export_on_one_line_gives_all_its_events() {
    let entry = json!({"textPayload": event(json!({}))});
    let report = report(json!(vec![entry; 5000]).to_string());
    assert_eq!(
        [
            &report["lines"],
            &report["totals"]["events"],
            &report["unreadable"]
        ],
        [1, 5000, 0]
    );
}

#[test]
fn an_event_counts_once_wherever_a_long_line_is_cut() {
    let event = event(json!({})).replace(ENVOY_PREFIX, "");
    let before_the_cut = [0, 1, 11, 12, 13, 100, event.len() - 1, event.len()];
    let log = before_the_cut.map(|bytes| " ".repeat((1 << 20) - bytes) + &event);
    let report = report(log.concat());
    assert_eq!(
        [
            &report["lines"],
            &report["totals"]["events"],
            &report["unreadable"]
        ],
        [8, 8, 0]
    );
}

#[test]
fn a_compressed_log_is_not_taken_for_one_without_events() {
    let run = run(&["report"], b"\x1f\x8b\x08\x00 compressed");
    assert_eq!(run.status, 2);
    run.assert_says("cannot read <stdin>: it is compressed");
}

#[test]
fn a_header_in_the_access_log_cannot_pose_as_an_event() {
    let forged = event(json!({}));
    let text = format!(
        "[2027-01-02T10:00:00.000Z] \"POST /mcp HTTP/1.1\" 200 \"-\" \"{}\"\n",
        forged.trim_end()
    );
    let as_json = json!({"protocol": "HTTP/2", "user_agent": forged.trim_end()});
    let run = run(&["report"], format!("{text}{as_json}\n"));
    run.assert_says("No events in 2 lines");
    run.assert_says("Ignored 2 lines");
}

#[test]
fn what_is_missing_from_the_counts_is_said() {
    let whole = event(json!({}));
    let cut = whole.split_at(whole.len() - 30).0;
    let thinned = json!({"time": "2027-01-02T10:00:01.000Z", "kind": "mcp_events_suppressed", "suppressed": 1234});
    let run = run(&["report"], format!("{cut}\nmcp_shield {thinned}\n"));
    assert_eq!(run.status, 1);
    run.assert_says("left 1,234 events out");
    run.assert_says("Could not read 1 event line");
}

#[test]
fn events_are_found_after_a_huge_line_and_binary_junk() {
    let log = [
        &[b'x'; 3 << 20][..],
        b"\n\xff\x00\xfe\n",
        event(json!({})).as_bytes(),
    ]
    .concat();
    let report = report(log);
    assert_eq!(
        (&report["lines"], &report["totals"]["events"]),
        (&json!(3), &json!(1))
    );
}

#[test]
fn a_flood_of_names_keeps_totals_exact_and_the_frequent_token_on_top() {
    let flood = (0..12_000).map(|n| match n % 100 {
        0 => event(json!({})),
        _ => event(json!({"token": format!("{n:016x}"), "tool": format!("t{n}")})),
    });
    let report = report(flood.collect::<String>());
    assert_eq!(
        (&report["totals"]["events"], &report["approximate"]),
        (&json!(12_000), &json!(true))
    );
    assert_eq!(
        events_by_name(&report["tokens"])[0],
        ("0123456789abcdef", 120)
    );
    assert_eq!(report["recent"].as_array().unwrap().len(), 500);
}

#[test]
fn the_timeline_is_short_and_whole_whatever_the_span_and_order() {
    let times = [
        "2027-06-01T00:00:00Z",
        "1969-01-01T00:00:00Z",
        "9000-01-01T00:00:00Z",
        "2027-06-01T00:00:01Z",
    ];
    let report = report(times.map(|time| event(json!({"time": time}))).concat());
    let bars = report["timeline"].as_array().unwrap();
    assert!(bars.len() <= 120);
    assert_eq!(
        bars.iter()
            .map(|bar| bar["events"].as_u64().unwrap())
            .sum::<u64>(),
        4
    );
    assert_eq!(
        (&report["first"], &report["last"]),
        (&json!(times[1]), &json!(times[2]))
    );
}

#[test]
fn since_takes_a_time_or_an_age() {
    let log = [
        "2001-01-01T00:00:00Z",
        "2002-01-01T00:00:00Z",
        "9000-01-01T00:00:00Z",
    ];
    let log = log.map(|time| event(json!({"time": time}))).concat();
    for (since, events) in [("2002-01-01T01:00+01:00", 2), ("7d", 1), ("90m", 1)] {
        assert_eq!(
            run(&["report", "--json", "--since", since], &log).json()["totals"]["events"],
            events
        );
    }
    run(&["report", "--since", "2002-01-01 10:00"], &log).assert_says("a time with its zone");
}

fn exceptions(changes: Value, times: usize) -> Value {
    let report = report(event(changes).repeat(times));
    let suggestions = report["suggested_exceptions"].as_array().unwrap().iter();
    let mut exceptions: Vec<_> = suggestions
        .map(|suggestion| suggestion["exception"].clone())
        .collect();
    for exception in &mut exceptions {
        exception.as_object_mut().unwrap().remove("reason").unwrap();
    }
    exceptions.into()
}

#[test]
fn a_recurring_finding_gets_the_narrowest_exception() {
    let rules = ["dlp.aws_access_key"];
    let for_tool = |tool| json!([{"rules": rules, "tools": [tool], "direction": "response"}]);
    assert_eq!(exceptions(json!({}), 3), for_tool("search"));
    let listed =
        json!({"method": "tools/list", "tool": null, "matches": [found(rules[0], Some("mail"))]});
    assert_eq!(exceptions(listed, 3), for_tool("mail"));
    assert_eq!(
        exceptions(json!({"method": "resources/read", "tool": null}), 3),
        json!([{"rules": rules, "methods": ["resources/read"], "direction": "response"}])
    );
}

#[test]
fn no_exception_is_offered_that_is_rare_wide_or_against_a_policy() {
    assert_eq!(exceptions(json!({}), 2), json!([]));
    for changes in [
        json!({"tool": "*"}),
        json!({"tool": "(withheld)"}),
        json!({"tool": null}),
        json!({"tool": null, "method": "tools/list"}),
        json!({"detections": ["mcp.tool_denied"], "matches": []}),
    ] {
        assert_eq!(exceptions(changes, 3), json!([]));
    }
}

#[test]
fn names_cannot_drive_the_terminal() {
    let log =
        event(json!({"tool": HOSTILE, "host": HOSTILE, "token": HOSTILE, "detections": [HOSTILE]}));
    let log = log + &event(json!({"host": HOSTILE})).repeat(3);
    run_in_colour(&["report"], &log).assert_inert();
    let as_json = run_in_colour(&["report", "--json"], &log);
    as_json.assert_inert();
    assert_eq!(as_json.json()["tools"][1]["name"], HOSTILE);
}

#[test]
fn the_page_never_replaces_a_log() {
    let log = file("precious");
    let run = run(&["report", "--html", log.path().to_str().unwrap()], "");
    assert_eq!(
        (run.status, std::fs::read(&log).unwrap()),
        (2, b"precious".into())
    );
}

#[test]
fn the_mcp_server_needs_log_files() {
    let run = run(&["report", "--mcp"], "");
    assert_eq!(run.status, 2);
    run.assert_says("name the log files");
}
