//! The built-in credential rules, held to their own examples in every form that a secret travels in.
#![cfg(test)]

use std::ops::Range;

use base64::Engine as _;
use base64::engine::general_purpose::{STANDARD, URL_SAFE};
use mcp_shield_detect::credential::expand;
use mcp_shield_detect::{Carrier, Class, KEY_END, STRING_END, Scanner, authoring};

/// Each example is drawn this many times.
const DRAWS: usize = 50;

struct Example {
    rule: String,
    text: String,
    secret: Range<usize>,
}

/// Every `matches` example of the credential rules. Each `draw` gives other secrets.
fn examples(draws: usize) -> Vec<Example> {
    let rules = authoring::load(format!("{}/credentials", authoring::BUILT_IN)).unwrap();
    let mut examples = Vec::new();
    for rule in rules.documented() {
        for (template, _) in &rule.matches {
            examples.extend((0..draws).map(|draw| {
                let marked = expand(&(template.clone() + &"{{}}".repeat(draw)));
                let secret = marked.find('«').unwrap()..marked.find('»').unwrap() - '«'.len_utf8();
                Example {
                    rule: rule.id.clone(),
                    text: marked.replace(['«', '»'], ""),
                    secret,
                }
            }));
        }
    }
    examples
}

/// The rule, the span and whether it can be masked, for each credential in the one string `text`.
fn found(text: impl AsRef<[u8]>) -> Vec<(String, Range<usize>, bool)> {
    let scanner = Scanner::new(&[]).unwrap();
    let scan = scanner.scan(&[text.as_ref(), &[STRING_END]].concat(), Carrier::Result);
    assert!(scan.complete);
    let credentials = scan
        .findings
        .into_iter()
        .filter(|it| it.class == Class::Credential);
    credentials
        .map(|it| (it.rule.to_owned(), it.span, it.maskable))
        .collect()
}

fn masked(text: impl AsRef<[u8]>) -> Vec<String> {
    let text = text.as_ref();
    found(text)
        .into_iter()
        .map(|(_, span, _)| String::from_utf8_lossy(&text[span]).into())
        .collect()
}

fn member(key: &str, value: &str) -> Vec<u8> {
    [key.as_bytes(), &[KEY_END], value.as_bytes()].concat()
}

#[test]
fn there_are_at_least_forty_kinds() {
    let scanner = Scanner::new(&[]).unwrap();
    assert!(
        scanner
            .rules()
            .filter(|rule| rule.class == Class::Credential)
            .count()
            >= 40
    );
}

#[test]
fn the_span_is_exactly_the_secret_for_nearly_every_random_one() {
    let examples = examples(DRAWS);
    let is_missed = |it: &&Example| found(&it.text) != [(it.rule.clone(), it.secret.clone(), true)];
    let missed: Vec<_> = examples
        .iter()
        .filter(is_missed)
        .map(|it| &it.text)
        .collect();
    // A short random string now and then reads like a word.
    assert!(
        missed.len() * 1000 <= examples.len(),
        "of {}: {missed:?}",
        examples.len()
    );
}

#[test]
fn a_secret_is_masked_whole_in_json_inside_a_string() {
    let escaped = |text: &str| serde_json::to_string(text).unwrap();
    for Example { text, secret, .. } in examples(1) {
        let (once, expected) = (escaped(&text), escaped(text.get(secret).unwrap()));
        let expected = expected.trim_matches('"');
        assert_eq!(
            masked(format!("{{\"output\":{once}}}")),
            [expected],
            "{once}"
        );
    }
}

#[test]
fn a_secret_is_masked_whole_when_slashes_are_escaped() {
    let secret = expand(r"{{alnum:20}}\/{{alnum:19}}");
    let key = expand(
        r"-----BEGIN {{}}PRIVATE KEY-----\n{{alnum:30}}\/{{alnum:33}}\n{{alnum:9}}\/{{alnum:9}}\/{{alnum:44}}\n{{alnum:64}}",
    );
    assert_eq!(masked(format!(r#"{{"api_key":"{secret}"}}"#)), [secret]);
    assert_eq!(masked(format!(r#"{{"pem":"{key}"}}"#)), [key]);
}

#[test]
fn a_secret_is_found_inside_an_encoding_and_cannot_be_masked() {
    for Example { rule, text, .. } in examples(1) {
        let hex: String = text.bytes().map(|byte| format!("{byte:02x}")).collect();
        for encoded in [STANDARD.encode(&text), hex] {
            let findings = found(format!("output: {encoded}\n"));
            assert!(
                findings
                    .iter()
                    .any(|(id, _, maskable)| *id == rule && !maskable),
                "{text}: {encoded}"
            );
        }
    }
}

#[test]
fn a_secret_is_found_under_its_json_key() {
    let secret = expand("{{alnum:32}}");
    for key in [
        "api_key",
        "apiKey",
        "APIKey",
        "X-Api-Key",
        "clientSecret",
        "accessToken",
        "DB_PASSWORD",
        "token",
        "Authorization",
    ] {
        assert_eq!(masked(member(key, &secret)), [secret.as_str()], "{key}");
    }
}

#[test]
fn a_password_is_masked_to_its_end_whatever_it_holds() {
    let password = expand("{{alnum:12}}7,&;'<({{alnum:4}}!");
    assert_eq!(masked(member("password", &password)), [password.as_str()]);
    assert_eq!(
        masked(format!("password = \"{password}\" # old")),
        [password]
    );
}

#[test]
fn opaque_protocol_values_are_no_secrets() {
    for key in [
        "cursor",
        "nextCursor",
        "requestState",
        "progressToken",
        "nextPageToken",
        "page_token",
        "NextToken",
        "continuationToken",
    ] {
        for value in [
            "{{base64url:300}}",
            "{{hex:32}}",
            "eyJhbGciOiJIUzI1NiJ9{{}}.eyJ{{base64url:80}}.{{base64url:43}}",
        ]
        .map(expand)
        {
            assert_eq!(found(member(key, &value)), [], "{key}");
            assert_eq!(found(format!(r#"{{\"{key}\": \"{value}\"}}"#)), [], "{key}");
        }
    }
}

#[test]
fn random_data_holds_no_secret() {
    let mut random = fastrand::Rng::with_seed(1);
    let data: Vec<_> = (0..1 << 20).map(|_| random.u8(..)).collect();
    assert_eq!(masked(STANDARD.encode(&data)), [""; 0]);
    assert_eq!(masked(URL_SAFE.encode(&data)), [""; 0]);
}

#[test]
fn a_private_key_is_masked_whole_when_its_lines_are_decorated() {
    for gap in [
        "\n    ",
        "\n> ",
        "\n+",
        "\n    12\t",
        "\\\\n",
        " ",
        "\\n\" +\n    \"",
        "<br>",
    ] {
        let lines = [
            "-----BEGIN {{}}RSA PRIVATE KEY-----",
            "{{base64:64}}",
            "{{base64:64}}",
            "{{base64:7}}=",
            "-----END {{}}RSA PRIVATE KEY-----",
        ];
        let key = expand(&lines.join(gap));
        assert_eq!(masked(format!("Found {key} in the repository")), [key]);
    }
}

#[test]
fn a_long_password_in_a_url_is_found_wherever_a_piece_ends() {
    const PIECE: usize = 60 * 1024;
    let scanner = Scanner::new(&[]).unwrap();
    let password = expand(&"{{alnum:5}}%20".repeat(250));
    for offset in [0, 1000]
        .into_iter()
        .chain((PIECE - 2200..PIECE + 100).step_by(97))
    {
        let filler = " so".repeat(offset / 3);
        let text = format!("{filler} postgres://app:{password}@db/shop {filler}");
        let found = scanner.scan(text.as_bytes(), Carrier::Result).findings;
        let secrets: Vec<_> = found.iter().map(|it| text.get(it.span.clone())).collect();
        assert_eq!(secrets, [Some(password.as_str())], "at {offset}");
    }
}

#[test]
fn a_name_is_read_the_same_beside_any_secret_and_at_any_offset() {
    let names = [
        "refreshToken",
        "adminPassword",
        "stripeApiKey",
        "stripeAPIKey",
        "DBPassword",
        "JWTSecret",
    ];
    for (name, offset) in names
        .iter()
        .flat_map(|name| (0..128).map(move |at| (name, at)))
    {
        let [earlier, secret] = ["{{alnum:200}}", "{{alnum:100}}"]
            .map(|it| expand(&(it.to_owned() + &"{{}}".repeat(offset))));
        let earlier = earlier.get(offset..).unwrap();
        for text in [
            format!("{earlier}\n{name}={secret}").into_bytes(),
            member(name, &secret),
        ] {
            assert_eq!(masked(text), [secret.as_str()], "{name} at {offset}");
        }
    }
}

#[test]
fn secrets_of_one_kind_are_each_found_in_either_order() {
    let examples = examples(1);
    for same in examples.chunk_by(|one, next| one.rule == next.rule) {
        for (first, second) in same
            .iter()
            .flat_map(|it| same.iter().map(move |other| (it, other)))
        {
            let text = format!("{}\n\nand then\n\n{}", first.text, second.text);
            let (found, shift) = (found(&text), text.len() - second.text.len());
            for start in [first.secret.start, shift + second.secret.start] {
                assert!(
                    found.iter().any(|(_, span, _)| span.contains(&start)),
                    "{text}"
                );
            }
        }
    }
}

#[test]
fn a_name_is_read_through_a_letter_that_folds_to_as_many_bytes() {
    let secret = expand("{{alnum:24}}");
    assert_eq!(masked(format!("paßword = \"{secret}\"")), [secret]);
}

#[test]
fn a_secret_that_seems_to_hold_a_word_can_be_masked() {
    for word in ["igNore", "in$tructions"] {
        let secret = expand(&format!("{{{{alnum:20}}}}-{word}"));
        let text = format!("DB_PASSWORD='{secret}' is set");
        assert_eq!(masked(text), [secret]);
    }
}
