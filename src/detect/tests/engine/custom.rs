//! An operator's own rules.

use mcp_shield_detect::{Carrier, RuleSpec, Scanner};
use serde_json::{Value, json};

fn spec(changes: &Value) -> RuleSpec {
    let mut rule = json!({
        "id": "dlp.order", "description": "An order number.",
        "literals": ["ord-", "pedido-ñ"], "pattern": r"(?:ORD-|pedido-ñ)\d{6}",
        "matches": ["ORD-123456"], "non_matches": ["ORD-12"],
    });
    rule.as_object_mut()
        .unwrap()
        .extend(changes.as_object().unwrap().clone());
    serde_json::from_value(rule).unwrap()
}

#[test]
fn a_custom_rule_is_found_at_any_offset_and_through_disguises() {
    let scanner = Scanner::new(&[spec(&json!({}))]).unwrap();
    for secret in ["ORD-123456", "pedido-ñ123456", "ＯＲＤ-123\u{200B}456"] {
        for offset in 0..70 {
            let text = format!("{}{secret} ord-", "x".repeat(offset));
            let found = scanner.scan(text.as_bytes(), Carrier::Argument).findings;
            let found: Vec<_> = found.into_iter().map(|it| (it.rule, it.span)).collect();
            assert_eq!(found, [("dlp.order", offset..offset + secret.len())]);
        }
    }
}

#[test]
fn rules_that_share_a_literal_are_each_tried_on_their_carriers() {
    let other = json!({"id": "injection.order", "carriers": ["definition"]});
    let scanner = Scanner::new(&[spec(&json!({})), spec(&other)]).unwrap();
    assert_eq!(
        scanner
            .scan(b"ORD-123456", Carrier::Definition)
            .findings
            .len(),
        2
    );
    assert_eq!(
        scanner.scan(b"ORD-123456", Carrier::Result).findings.len(),
        1
    );
}

#[test]
fn a_faulty_custom_rule_is_refused_with_its_place_and_the_cause() {
    for (changes, cause) in [
        (json!({"id": "order"}), "`id` must be"),
        (json!({"id": "dlp.first"}), "another rule has the id"),
        (json!({"literals": []}), "needs 1 to 64 `literals`"),
        (
            json!({"literals": ["ord-", " o "]}),
            "`literals[1]` is not usable",
        ),
        (json!({"literals": ["other"]}), "does not find `matches[0]`"),
        (json!({"pattern": "("}), "`pattern` is not valid"),
        (json!({"pattern": null}), "needs a `pattern`"),
        (json!({"window": 0}), "`window` must be"),
        (json!({"non_matches": []}), "needs an example"),
        (
            json!({"non_matches": ["a", "ORD-1234567"]}),
            "finds `non_matches[1]`",
        ),
    ] {
        let first = spec(
            &json!({"id": "dlp.first", "literals": ["first"], "pattern": "first", "matches": ["first"]}),
        );
        let error = Scanner::new(&[first, spec(&changes)]).err().unwrap();
        assert_eq!(error.index, 1, "{error}");
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn the_rule_in_the_manual_loads_and_finds_its_secret() {
    let manual = include_str!("../../../../docs/rules.md");
    let rule = manual
        .split("```")
        .find_map(|block| block.strip_prefix("json"))
        .unwrap();
    let scanner = Scanner::new(&[serde_json::from_str(rule).unwrap()]).unwrap();
    let found = scanner.scan(b"BADGE-12345678", Carrier::Result).findings;
    assert_eq!(found[0].span, 6..14);
}
