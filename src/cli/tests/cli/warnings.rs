use serde_json::{Value, json};

use crate::{config, custom_rule, run};

/// Each warning as `code setting`, without the path to the endpoint.
fn warnings(config: &Value) -> Vec<String> {
    let run = run(&["check", "--json", "-"], config.to_string());
    let verdict = &run.json()["files"][0];
    assert_eq!(verdict["valid"], true, "{verdict}");
    let found = verdict["diagnostics"].as_array().unwrap();
    assert_eq!(run.status, i32::from(!found.is_empty()));
    let describe = |warning: &Value| {
        let [code, setting] = ["warning", "setting"].map(|key| warning[key].as_str().unwrap());
        format!(
            "{code} {}",
            setting
                .trim_start_matches("endpoints[0].")
                .trim_start_matches("mcp.")
        )
    };
    found.iter().map(describe).collect()
}

/// A caller named and matched as `name`.
fn caller(name: &str, mut settings: Value) -> Value {
    settings["name"] = name.into();
    settings["match"] = json!({"claims": {"team": name}});
    settings
}

fn pin() -> String {
    format!("sha256:{}", "0".repeat(64))
}

#[track_caller]
fn assert_warnings<const N: usize>(cases: [(Value, &str); N]) {
    for (mcp, expected) in cases {
        assert_eq!(warnings(&config(mcp.clone())).join(", "), expected, "{mcp}");
    }
}

#[test]
fn a_policy_that_uses_everything_soundly_gets_none() {
    let admin = json!({"tools_allowed": ["*"], "tools_denied": [], "rate_per_token": 0});
    let sound = json!({
        "methods_allowed": ["initialize", "notifications/*", "tools/*", "resources/*", "prompts/get", "acme/search"],
        "tools_allowed": ["query", "get_*"], "tools_denied": ["get_secret"], "hide_refused_tools": true,
        "resources_allowed": ["docs://*"], "prompts_denied": ["debug"],
        "arguments": [{"tool": "query", "path": "/sql", "deny": r"\bdrop\b"}, {"tool": "drop", "path": "/id", "allow": "1"}],
        "callers": [caller("admin", admin)], "jwt_metadata_key": "idp",
        "pins": {"query": pin(), "get_page": pin()},
        "inspect_responses": "redact", "custom_rules": [custom_rule()],
        "exceptions": [{"rules": ["dlp.*"], "tools": ["get_page"], "reason": "r"}],
        "rate_per_token": 5, "rate_per_tool": {"query": 9}, "rate_limit_reply": "jsonrpc",
        "exempt_paths": ["/mcp/oauth/token"],
    });
    assert_warnings([(sound, ""), (json!({}), "")]);
}

#[test]
fn modes_and_http_methods() {
    let mut blocking = config(json!({"inspect_responses": "block"}));
    blocking["endpoints"][0]["methods"] = json!(["POST"]);
    blocking["mode"] = "log".into();
    assert_eq!(
        warnings(&blocking),
        ["log-mode inspect_responses", "get-uncovered methods"]
    );
    assert_eq!(
        run(
            &["check", "--allow", "log-mode,get-uncovered", "-"],
            blocking.to_string()
        )
        .status,
        0
    );

    let mut idle = json!({"mode": "off", "endpoints": []});
    assert_eq!(warnings(&idle), ["unguarded mode"]);
    idle["hosts"] = json!({"a": config(json!({})), "b": {"mode": "log", "endpoints": []}});
    assert_eq!(warnings(&idle), ["unguarded hosts.b.endpoints"]);
}

#[test]
fn lists() {
    let methods = |more: &str| json!(["initialize", "notifications/*", more]);
    assert_warnings([
        (
            json!({"methods_allowed": ["tools/*"]}),
            "handshake methods_allowed",
        ),
        (
            json!({"methods_allowed": ["initialize", "tools/*"]}),
            "handshake methods_allowed",
        ),
        (
            json!({"methods_allowed": methods("tool/call")}),
            "never-matches methods_allowed[2]",
        ),
        (
            json!({"methods_allowed": methods("tool/*")}),
            "never-matches methods_allowed[2]",
        ),
        (
            json!({"tools_allowed": ["a", "del_*"], "tools_denied": ["d*"]}),
            "never-matches tools_allowed[1]",
        ),
        (
            json!({"tools_allowed": ["a", "*"]}),
            "too-wide tools_allowed[1]",
        ),
        (
            json!({"resources_allowed": ["file:///a"], "resources_denied": ["file:///*"]}),
            "never-matches resources_allowed[0]",
        ),
        (
            json!({"methods_allowed": methods("tools/*"), "prompts_allowed": ["a"]}),
            "never-matches prompts_allowed",
        ),
        (
            json!({"exempt_paths": ["/mcp/messages/"]}),
            "too-wide exempt_paths[0]",
        ),
    ]);
}

#[test]
fn settings_by_tool() {
    let rule = |path: &str, deny: &str| json!([{"tool": "query", "path": path, "deny": deny}]);
    assert_warnings([
        (
            json!({"tools_allowed": ["a"], "arguments": rule("/sql", "x")}),
            "never-matches arguments[0].tool",
        ),
        (
            json!({"arguments": rule("/arguments/sql", "x")}),
            "never-matches arguments[0].path",
        ),
        (
            json!({"tools_denied": ["a"], "rate_per_tool": {"a": 1}}),
            "never-matches rate_per_tool.a",
        ),
        (
            json!({"rate_per_token": 5, "rate_per_tool": {"a": 9}}),
            "no-effect rate_per_tool.a",
        ),
        (
            json!({"rate_per_tool": {"a": 0}}),
            "too-wide rate_per_tool.a",
        ),
        (
            json!({"rate_limit_reply": "jsonrpc"}),
            "no-effect rate_limit_reply",
        ),
        (
            json!({"hide_refused_tools": true}),
            "no-effect hide_refused_tools",
        ),
        (
            json!({"tools_allowed": ["a", "b"], "pins": {"a": pin()}}),
            "never-matches tools_allowed[1]",
        ),
        (
            json!({"methods_allowed": ["initialize", "notifications/*", "tools/call"], "pins": {"a": pin()}}),
            "no-effect pins",
        ),
    ]);
}

#[test]
fn a_tokens_hash_is_the_same_in_every_spelling() {
    let by_token = |name: &str, hash: &str| json!({"name": name, "match": {"token_sha256": hash}});
    let hash = "ab".repeat(32);
    let respelled = format!("sha256:{}", hash.to_uppercase());
    assert_warnings([
        (
            json!({"callers": [by_token("a", &hash), by_token("b", &respelled)]}),
            "never-matches callers[1].match",
        ),
        (
            json!({"callers": [by_token("a", &format!("sha256:{}", hash_of_nothing()))]}),
            "never-matches callers[0].match.token_sha256",
        ),
    ]);
}

#[test]
fn callers() {
    let narrower = json!({"name": "b", "match": {"claims": {"team": "a", "role": "x"}}});
    let empty_token = json!({"name": "a", "match": {"token_sha256": hash_of_nothing()}});
    let rule = |tool: &str| json!([{"tool": tool, "path": "/sql", "deny": "x"}]);
    assert_warnings([
        (
            json!({"callers": [caller("a", json!({})), narrower]}),
            "never-matches callers[1].match",
        ),
        (json!({"callers": [narrower, caller("a", json!({}))]}), ""),
        (
            json!({"callers": [empty_token]}),
            "never-matches callers[0].match.token_sha256",
        ),
        (
            json!({"callers": [caller("a", json!({"tools_allowed": ["x"]}))]}),
            "too-wide callers[0].tools_allowed",
        ),
        (
            json!({"tools_allowed": ["x"], "callers": [caller("a", json!({"tools_allowed": []}))]}),
            "too-wide callers[0].tools_allowed",
        ),
        (
            json!({"tools_denied": ["x"], "callers": [caller("a", json!({"tools_denied": ["y"]}))]}),
            "too-wide callers[0].tools_denied",
        ),
        (
            json!({"tools_denied": ["*"], "callers": [caller("a", json!({"tools_allowed": ["x"]}))]}),
            "never-matches callers[0].tools_allowed[0]",
        ),
        (
            json!({"arguments": rule("x"), "callers": [caller("a", json!({"arguments": rule("y")}))]}),
            "too-wide callers[0].arguments",
        ),
        (
            json!({"callers": [caller("a", json!({"methods_allowed": ["tools/*"]}))]}),
            "handshake callers[0].methods_allowed",
        ),
        (
            json!({"jwt_metadata_key": "idp"}),
            "no-effect jwt_metadata_key",
        ),
    ]);
}

fn hash_of_nothing() -> String {
    use sha2::Digest;
    sha2::Sha256::digest("")
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

#[test]
fn inspection() {
    let exception = |tool: &str| json!([{"rules": ["dlp.*"], "tools": [tool], "direction": "request", "reason": "r"}]);
    assert_warnings([
        (
            json!({"exceptions": exception("*")}),
            "too-wide exceptions[0]",
        ),
        (
            json!({"exceptions": exception("a"), "inspect_requests": "off"}),
            "no-effect exceptions[0]",
        ),
        (
            json!({"exceptions": exception("a"), "tools_denied": ["a"], "hide_refused_tools": true}),
            "never-matches exceptions[0].tools[0]",
        ),
        (
            json!({"custom_rules": [custom_rule()], "inspect_requests": "off", "inspect_responses": "off"}),
            "no-effect custom_rules",
        ),
    ]);
}
