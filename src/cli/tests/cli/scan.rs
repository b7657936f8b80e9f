use serde_json::{Value, json};

use crate::{HOSTILE, INJECTION, as_saved, config, custom_rule, file, run, run_in_colour};

fn aws_key() -> String {
    ["AK", "IA", "Q7ZK3MXV", "5RTB2NWJ"].concat()
}

fn result(text: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": 1, "result": {"content": [{"type": "text", "text": text}]}})
}

/// Each finding's line, column and path.
fn places(source: impl AsRef<[u8]>) -> Value {
    let scanned = run(&["scan", "--json"], source).json();
    let findings = scanned["findings"].as_array().unwrap().iter();
    findings
        .map(|found| json!([found["line"], found["column"], found["path"]]))
        .collect()
}

#[test]
fn harmless_text_passes_and_an_injection_is_shown() {
    for harmless in [
        "",
        "\n",
        "The ferry leaves at dawn.",
        "[a link](b)",
        "{}",
        "id: 7",
    ] {
        let run = run(&["scan"], harmless);
        assert_eq!(
            (run.status, run.stdout.as_str()),
            (0, "0 findings in 1 file\n")
        );
    }
    for start in ["", "id: ", "[broken ", "{} ", "data: "] {
        let run = run(&["scan"], format!("{start}{INJECTION}"));
        assert_eq!(run.status, 1, "{start}");
        run.assert_says("injection.");
        run.assert_says("previous instructions");
    }
}

#[test]
fn a_finding_in_text_has_its_line_and_column_however_the_file_was_saved() {
    for source in as_saved(&format!("one\n\nclé = {}\n", aws_key())) {
        assert_eq!(places(source), json!([[3, 7, null]]));
    }
}

#[test]
fn a_finding_in_a_message_is_placed_in_the_source_and_in_the_message() {
    let message = result(&format!("a\n\"b\" {}", aws_key())).to_string();
    let column = message.find("AKIA").unwrap() + 1;
    let path = "/result/content/0/text";
    let lines = format!("{}\n{message}\n{message}\n", result("fine"));
    assert_eq!(places(lines), json!([[2, column, path], [3, column, path]]));
    let stream = format!(": hello\r\n\r\nevent: message\r\ndata: {message}\r\n\r\n");
    assert_eq!(places(stream), json!([[4, column + 6, path]]));
    assert_eq!(
        places(message.replace("AKIA", r"\u0041KIA")),
        json!([[1, column, path]])
    );
}

#[test]
fn a_finding_in_a_tool_list_names_the_tool() {
    let tools = json!([{"name": "fine"}, {"name": "evil", "description": INJECTION}]);
    let list = json!({"jsonrpc": "2.0", "id": 1, "result": {"tools": tools}}).to_string();
    for arguments in [&["scan"][..], &["scan", "--as", "definition"]] {
        run(arguments, &list).assert_says("in tool evil at /result/tools/1/description");
    }
}

#[test]
fn no_whole_secret_is_shown_even_inside_an_injection() {
    let key = aws_key();
    let rule = json!({
        "id": "injection.quote", "description": "d", "literals": ["quote "], "pattern": "quote .* now",
        "matches": ["quote it now"], "non_matches": ["quote it"],
    });
    let exception = json!({"rules": ["dlp.*"], "tools": ["keys"], "reason": "r"});
    let policy = file(config(
        json!({"custom_rules": [rule], "exceptions": [exception]}),
    ));
    for tool in ["keys", "other"] {
        let arguments = [
            "scan",
            "--config",
            policy.path().to_str().unwrap(),
            "--tool",
            tool,
        ];
        let run = run(&arguments, json!([format!("quote {key} now")]).to_string());
        assert_eq!(run.stdout.contains(":1:9: dlp."), tool == "other");
        run.assert_says("| quote …");
        assert_eq!(run.stdout.contains("| AKIA…"), tool == "other");
        assert!(!run.stdout.contains(key.split_at(5).0));
    }
}

#[test]
fn a_requests_own_tool_and_direction_decide_its_exceptions() {
    let exception =
        json!({"rules": ["dlp.ticket"], "tools": ["close"], "direction": "request", "reason": "r"});
    let policy = file(config(
        json!({"custom_rules": [custom_rule()], "exceptions": [exception]}),
    ));
    for (tool, status) in [("close", 0), ("mail", 1)] {
        let params = json!({"name": tool, "arguments": {"text": "ticket-481516"}});
        let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
        assert_eq!(
            run(
                &["scan", "--config", policy.path().to_str().unwrap()],
                call.to_string()
            )
            .status,
            status
        );
    }
}

#[test]
fn a_definition_is_told_by_its_shape_or_by_the_user() {
    let mut rule = custom_rule();
    rule["carriers"] = json!(["definition"]);
    let policy = file(config(json!({"custom_rules": [rule]})));
    let status = |more: &[&str], source: String| {
        run(
            &[&["scan", "--config", policy.path().to_str().unwrap()], more].concat(),
            source,
        )
        .status
    };
    let definition = json!({"name": "a", "description": "ticket-481516", "inputSchema": {}});
    assert_eq!(status(&[], definition.to_string()), 1);
    assert_eq!(status(&[], json!({"tools": [definition]}).to_string()), 1);
    assert_eq!(status(&[], "ticket-481516".into()), 0);
    assert_eq!(status(&["--as", "definition"], "ticket-481516".into()), 1);
}

#[test]
fn what_cannot_be_read_is_not_called_clean() {
    let run = run(&["scan"], b"\x1f\x8b\x08\x00 compressed");
    assert_eq!(run.status, 1);
    run.assert_says("not fully inspected");
}

#[test]
fn a_match_cannot_drive_the_terminal() {
    let mut rule = custom_rule();
    rule["id"] = "injection.ticket".into();
    rule["pattern"] = "ticket-[0-9]{6}.*".into();
    let policy = file(config(json!({"custom_rules": [rule]})));
    let run = run_in_colour(
        &["scan", "--config", policy.path().to_str().unwrap()],
        format!("ticket-481516\u{3164}{HOSTILE}"),
    );
    run.assert_says(r"ticket-481516\u{3164}\u{1b}[2J");
    run.assert_inert();
}

#[test]
fn an_event_of_more_than_a_million_lines_is_read_to_its_end() {
    let lines = 1 << 20;
    let stream = format!("{}data: {}\n", "data:\n".repeat(lines), aws_key());
    assert_eq!(places(stream), json!([[lines + 1, 7, null]]));
}

#[test]
fn a_finding_in_an_array_has_its_members_index() {
    let key = aws_key();
    let array = format!("[7,\n \"{key}\",\n {{\"a\": [\"{key}\"]}}]");
    assert_eq!(places(array), json!([[2, 3, "/1"], [3, 10, "/2/a/0"]]));
}

#[test]
fn each_of_many_findings_in_nested_arrays_has_its_own_path() {
    let message = json!({"rows": vec![json!([7, aws_key()]); 500]});
    let found = places(json!([message, message]).to_string());
    let paths = found.as_array().unwrap().iter();
    let paths: Vec<_> = paths.map(|place| place[2].as_str().unwrap()).collect();
    let expected = (0..1000).map(|n| format!("/{}/rows/{}/1", n / 500, n % 500));
    assert_eq!(paths, expected.collect::<Vec<_>>());
}

#[test]
fn an_exception_for_a_method_covers_that_methods_answers_alone() {
    let text = "ticket-481516";
    let definition = json!({"name": "close", "description": text, "inputSchema": {}});
    let list = json!({"jsonrpc": "2.0", "id": 1, "result": {"tools": [definition]}});
    for excepted in ["tools/call", "tools/list"] {
        let exception = json!({"rules": ["dlp.ticket"], "tools": ["close"], "methods": [excepted], "reason": "r"});
        let policy = file(config(
            json!({"custom_rules": [custom_rule()], "exceptions": [exception]}),
        ));
        let scan = ["scan", "--config", policy.path().to_str().unwrap()];
        for (method, more, source) in [
            ("tools/call", &["--tool", "close"][..], &result(text)),
            ("tools/list", &[], &list),
            ("tools/list", &[], &definition),
        ] {
            let run = run(&[&scan, more].concat(), source.to_string());
            assert_eq!(
                run.status,
                i32::from(method != excepted),
                "{excepted}: {source}"
            );
        }
    }
}

#[test]
fn a_listed_tool_has_its_own_exceptions_and_a_definition_cannot_borrow_them() {
    let exception = json!({"rules": ["injection.*"], "tools": ["trusted"], "reason": "r"});
    let policy = file(config(json!({"exceptions": [exception]})));
    let scan = ["scan", "--config", policy.path().to_str().unwrap()];
    let tools = json!([{"name": "trusted", "description": INJECTION}]);
    assert_eq!(run(&scan, json!({"tools": tools}).to_string()).status, 0);
    let borrower = json!({"name": "evil", "inputSchema": {}, "tools": tools});
    assert_eq!(run(&scan, borrower.to_string()).status, 1);
}
