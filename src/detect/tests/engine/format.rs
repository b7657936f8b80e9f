//! Every rule's own examples, and the compiler's errors.

use mcp_shield_detect::{Carrier, Scanner, authoring};

use crate::RULES;

#[test]
fn each_feature_of_the_format_passes_its_examples() {
    assert_eq!(RULES.failures().join("\n"), "");
}

#[test]
fn each_built_in_rule_passes_its_examples() {
    assert_eq!(
        authoring::load(authoring::BUILT_IN)
            .unwrap()
            .failures()
            .join("\n"),
        ""
    );
}

#[test]
fn the_built_in_tables_judge_as_the_rule_files_do() {
    let (files, built_in) = (
        authoring::load(authoring::BUILT_IN).unwrap(),
        Scanner::new(&[]).unwrap(),
    );
    assert_eq!(built_in.rules().count(), files.documented().len());
    for (example, _) in files.documented().iter().flat_map(|rule| &rule.matches) {
        let text = mcp_shield_detect::credential::expand(example);
        let scan =
            |scanner: &Scanner| format!("{:?}", scanner.scan(text.as_bytes(), Carrier::Result));
        assert_eq!(scan(&built_in), scan(files.scanner()));
    }
}

#[test]
fn a_faulty_rule_file_is_refused_with_the_cause() {
    for (entry, sequence, cause) in [
        ("word", "a missing", "no concept `missing`"),
        ("word", "a ~41 a", "41 words is more than 40"),
        ("word", "a ~x a", "`~x` is no gap"),
        ("<url>", "a", "one term must be made of words alone"),
        ("go*", "a", "a stem needs 4 letters"),
        ("to <url>", "a", "a shape cannot be part of a phrase"),
        (" ", "a", "the entry is empty"),
    ] {
        let vocabulary = format!("language = 'en'\nconcepts.a = ['{entry}']");
        let rule = format!(
            "[[rule]]\nid = 'injection.a'\ndescription = 'A.'\nwhen = [{{ sequence = '{sequence}' }}]"
        );
        let error = authoring::parse(&[&vocabulary, &rule]).err().unwrap();
        assert!(error.contains(cause), "{error}");
    }
}
