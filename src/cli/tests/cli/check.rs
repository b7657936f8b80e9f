use serde_json::{Value, json};

use crate::{HOSTILE, as_saved, config, run, run_in_colour};

const POLICY: &str = r#"{
  "mode": "enforce",
  "endpoints": [
    {"kind": "mcp", "path_prefix": "/mcp",
     "mcp": {"tools_denied": ["delete_record"], "inspect_responses": "block"}}
  ]
}
"#;

fn error(source: impl AsRef<[u8]>) -> Value {
    let run = run(&["check", "--json", "-"], source);
    let verdict = &run.json()["files"][0];
    assert_eq!((run.status, &verdict["valid"]), (1, &json!(false)));
    verdict["diagnostics"][0].clone()
}

#[test]
fn a_valid_file_passes_however_it_was_saved() {
    for source in as_saved(POLICY) {
        let run = run(&["check", "-"], source);
        assert_eq!((run.status, run.stdout.as_str()), (0, "<stdin>: valid\n"));
    }
}

#[test]
fn an_error_points_at_its_setting_however_the_file_was_saved() {
    for source in as_saved(&POLICY.replace("tools_denied", "tools_denyed")) {
        let run = run(&["check", "-"], source);
        run.assert_says("<stdin>:5:14: error: endpoints[0].mcp.tools_denyed: ");
        run.assert_says(concat!(
            "  | \"mcp\": {\"tools_denyed\": [\"delete_record\"], \"inspect_responses\": \"block\"}}\n",
            "  |         ^^^^^^^^^^^^^^ did you mean `tools_denied`?\n"
        ));
    }
}

#[test]
fn faults_found_after_reading_have_their_line_too() {
    for (right, wrong, line, setting) in [
        ("\"/mcp\"", "\"mcp\"", 4, "endpoints[0].path_prefix"),
        (
            "delete_record",
            "delete record",
            5,
            "endpoints[0].mcp.tools_denied[0]",
        ),
        ("\"kind\": \"mcp\",", "", 4, "endpoints[0]"),
        ("  ]\n", "  ],\n\"mode\": \"off\"", 7, "mode"),
    ] {
        let error = error(POLICY.replace(right, wrong));
        assert_eq!(
            (&error["line"], &error["setting"]),
            (&json!(line), &json!(setting))
        );
    }
}

#[test]
fn a_slip_gets_the_fix() {
    for (right, wrong, help) in [
        (
            "tools_denied",
            "denied_tools",
            "did you mean `tools_denied`?",
        ),
        (
            "tools_denied",
            "ToolsDenied",
            "did you mean `tools_denied`?",
        ),
        ("tools_denied", "tools_blocked", "`tools_denied`"),
        ("\"mode\"", "\"mdoe\"", "did you mean `mode`?"),
        ("\"enforce\"", "\"Enforce\"", "did you mean `enforce`?"),
        (
            "\"kind\"",
            "\"rate_per_token\": 5, \"kind\"",
            "under an endpoint's `mcp`",
        ),
        ("\"mode\"", "\"ai_agents\"", "the filter's own object"),
        ("\"mode\"", "// why\n\"mode\"", "no comments"),
        ("\"enforce\"", "“enforce”", "straight double quotes"),
        (
            ": \"enforce\"",
            ":\u{a0}\"enforce\"",
            "not an ordinary space",
        ),
    ] {
        let error = error(POLICY.replace(right, wrong));
        assert!(
            error["help"]
                .as_str()
                .is_some_and(|text| text.contains(help)),
            "{wrong}: {error}"
        );
    }
    assert_eq!(
        error(POLICY.replace("tools_denied", "colour"))["help"],
        Value::Null
    );
}

#[test]
fn a_misspelt_detector_gets_the_nearest() {
    let id = run(&["rules", "--json"], "").json()["rules"][0]["id"]
        .as_str()
        .unwrap()
        .to_owned();
    let exception = json!({"rules": [id.to_uppercase()], "tools": ["a"], "reason": "r"});
    let error = error(config(json!({"exceptions": [exception]})).to_string());
    assert_eq!(error["help"], format!("did you mean `{id}`?"));
}

#[test]
fn what_is_no_configuration_at_all_is_an_error_and_no_crash() {
    let cut = POLICY.split_at(60).0.as_bytes();
    for source in [
        &b""[..],
        b"\n",
        b"mode: log\n",
        b"[]",
        b"{\"mode\": \"\xe9\"}",
        cut,
        &[b'{'; 9999],
    ] {
        assert!(error(source)["line"].as_u64() >= Some(1));
    }
}

#[test]
fn a_file_cannot_drive_the_terminal() {
    run_in_colour(&["check", "-"], json!({HOSTILE: HOSTILE}).to_string()).assert_inert();
    run_in_colour(&["check", "-"], format!("{{{HOSTILE}")).assert_inert();
    run_in_colour(&["check", HOSTILE], "").assert_inert();
}
