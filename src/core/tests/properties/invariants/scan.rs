//! The detectors, with every decoder behind them.

use mcp_shield_detect::{Carrier, Class, KEY_END, STRING_END, Scanner};

/// Findings can be masked one after the other, and an earlier scan leaves no trace in a later one.
pub fn findings_are_well_formed(text: &[u8]) {
    thread_local!(static REUSED: Scanner = Scanner::new(&[]).unwrap());
    let text = [text, &[STRING_END]].concat();
    let carrier = [Carrier::Argument, Carrier::Result, Carrier::Definition][text.len() % 3];
    let fresh = Scanner::new(&[]).unwrap();
    let scan = fresh.scan(&text, carrier);
    REUSED.with(|reused| assert_eq!(reused.scan(&text, carrier), scan));

    assert!(scan.findings.is_sorted_by_key(|finding| finding.span.start));
    let mut masked_to = 0;
    for finding in &scan.findings {
        let found = &text[finding.span.clone()];
        assert!(
            !found.contains(&STRING_END) && !found.contains(&KEY_END),
            "{finding:?}"
        );
        if finding.class == Class::Credential {
            assert!(
                !found.is_empty() && finding.span.start >= masked_to,
                "{finding:?}"
            );
            masked_to = finding.span.end;
        }
    }
}
