//! Writes `docs/detectors.md` from the built-in rules: `make docs`.

use std::fmt::Write as _;

use anyhow::{Result, anyhow};
use mcp_shield_detect::Carrier;
use mcp_shield_detect::authoring::{self, Documented};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/detectors.md");
/// The page's prose, with a comment where each table goes.
const TEMPLATE: &str = include_str!("detectors.md.in");
/// Longer examples are cut.
const MAX_EXAMPLE: usize = 110;

fn main() -> Result<()> {
    Ok(std::fs::write(PAGE, page()?)?)
}

fn page() -> Result<String> {
    let rules = authoring::load(authoring::BUILT_IN).map_err(|error| anyhow!(error))?;
    let mut rules: Vec<_> = rules.documented().iter().collect();
    rules.sort_by_key(|rule| &rule.id);
    let (credentials, injections): (Vec<_>, Vec<_>) = rules
        .into_iter()
        .partition(|rule| rule.id.starts_with("dlp."));
    Ok(TEMPLATE
        .replace("<!-- injection -->", &table(&injections)?)
        .replace("<!-- credentials -->", &table(&credentials)?))
}

fn table(rules: &[&Documented]) -> Result<String> {
    let mut table = format!(
        "{} detectors.\n\n| Id | Finds | Such as | But not |\n|---|---|---|---|",
        rules.len()
    );
    for rule in rules {
        let Documented {
            id,
            description,
            carriers,
            matches,
            non_matches,
        } = rule;
        let (found, spared) = (example(matches), example(non_matches));
        write!(
            table,
            "\n| `{id}` | {}{} | {found} | {spared} |",
            description.replace('|', "\\|"),
            scope(carriers)
        )?;
    }
    Ok(table)
}

fn scope(carriers: &[Carrier]) -> String {
    let all = [
        (Carrier::Argument, "arguments"),
        (Carrier::Result, "results"),
        (Carrier::Definition, "definitions"),
    ];
    let names: Vec<_> = all
        .iter()
        .filter(|(carrier, _)| carriers.contains(carrier))
        .map(|(_, name)| *name)
        .collect();
    if names.is_empty() || names.len() == all.len() {
        return String::new();
    }
    format!(" In {} only.", names.join(" and "))
}

/// The first example, as code in a table cell. Its templates stay unfilled, so that the page holds no secret.
fn example(examples: &[(String, Carrier)]) -> String {
    let text = examples.first().map_or("", |(text, _)| text);
    let mut cell = String::new();
    for character in text.replace("{{}}", "·").chars().take(MAX_EXAMPLE) {
        match character {
            '«' | '»' => {}
            '|' => cell.push_str("\\|"),
            ' '..='~' => cell.push(character),
            // Line breaks and invisible characters are written out.
            _ => cell.extend(character.escape_debug()),
        }
    }
    let cut = if text.chars().count() > MAX_EXAMPLE {
        "…"
    } else {
        ""
    };
    let fence = "`".repeat(
        cell.split(|character| character != '`')
            .map(str::len)
            .max()
            .unwrap_or(0)
            + 1,
    );
    let padding = if fence.len() > 1 { " " } else { "" };
    format!("{fence}{padding}{cell}{cut}{padding}{fence}")
}

#[test]
fn the_page_is_current() {
    let is_current = std::fs::read_to_string(PAGE).unwrap() == page().unwrap();
    assert!(is_current, "docs/detectors.md is stale: run `make docs`");
}
