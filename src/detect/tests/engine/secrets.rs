//! A credential's span is what must be masked.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use mcp_shield_detect::{KEY_END, STRING_END};

use crate::{findings, rules};

const TICKET: &str = "tkt_1234567890123456";

fn masked(text: &str) -> Vec<(&str, bool)> {
    findings(text)
        .into_iter()
        .map(|it| (text.get(it.span).unwrap(), it.maskable))
        .collect()
}

#[test]
fn the_span_is_the_secret_as_it_was_sent() {
    for (before, secret, after) in [
        ("é\u{200B} ", TICKET, " é"),
        ("a\\n", TICKET, "\\n"),
        ("?key%3D", TICKET, "%26a%2520b"),
        ("<!-- ", TICKET, " -->"),
        ("a b c d e ", TICKET, ""),
        ("", "tkt_12345678\u{200B}90123456", "."),
        ("door_passcode: ", "sesame", "!"),
    ] {
        assert_eq!(
            masked(&format!("{before}{secret}{after}")),
            [(secret, true)],
            "{before}"
        );
    }
}

#[test]
fn a_secret_inside_an_encoding_cannot_be_masked() {
    for encoded in [
        STANDARD.encode(format!("a {TICKET} b")),
        TICKET.replace('t', "%74"),
    ] {
        assert_eq!(
            masked(&format!("see: {encoded} ok")),
            [(encoded.as_str(), false)]
        );
    }
}

#[test]
fn every_secret_is_reported_once() {
    let text = format!("{TICKET},{TICKET} and so on. ").repeat(2000);
    assert_eq!(masked(&text), [(TICKET, true); 4000]);
}

#[test]
fn overlapping_secrets_are_one_finding_of_the_earlier_rule() {
    assert_eq!(rules(format!("door_passcode: {TICKET}")), ["dlp.ticket"]);
}

#[test]
fn a_pattern_sees_a_key_but_no_other_string() {
    let joined = |end: u8| [b"door_passcode".as_slice(), &[end], b"sesame"].concat();
    assert_eq!(findings(joined(KEY_END))[0].span, 14..20);
    assert_eq!(rules(joined(STRING_END)), [""; 0]);
}

#[test]
fn a_prefix_that_turns_up_inside_base64_is_no_secret() {
    assert_eq!(
        rules(format!("{}/TK1234567890123456/AAAA", "Qx7Z".repeat(30))),
        [""; 0]
    );
}

#[test]
fn a_long_path_is_not_taken_for_base64() {
    let steps = |count| "0123456789abcdef0123456789abcdef/".repeat(count);
    let url = format!(
        "https://a.example/{}TK1234567890123456/{}",
        steps(6),
        steps(3)
    );
    assert_eq!(rules(url).len(), 1);
}
