//! Guesses at what the author of a rejected configuration meant.

use mcp_shield_core::config::{ConfigError, Mcp};
use mcp_shield_detect::Scanner;

/// How alike two names must be, from 0 to 1, for one to pass as a slip for the other.
const ALIKE: f64 = 0.55;
/// A runner-up this close is named too: `tools_blocked` is nearest to its opposite.
const CLOSE_SECOND: f64 = 0.12;

/// `rest` is the source from the place of the fault on.
pub fn for_error(error: &ConfigError, rest: &str) -> Option<String> {
    // Serde's words: unknown field `mdoe`, expected one of `mode`, `endpoints`
    match error.message.rsplit_once("`, expected ") {
        Some((unknown, allowed)) if unknown.starts_with("unknown ") => {
            let (_, name) = unknown.split_once('`')?;
            let allowed = allowed.split('`').skip(1).step_by(2);
            misplaced(name)
                .map(Into::into)
                .or_else(|| did_you_mean(name, allowed))
        }
        _ if error.setting().contains(".rules[") => {
            let id = rest.strip_prefix('"')?.split('"').next()?;
            did_you_mean(id, Scanner::new(&[]).ok()?.rules().map(|rule| rule.id))
        }
        _ => not_json(rest).map(Into::into),
    }
}

pub fn did_you_mean<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> Option<String> {
    let mut scored: Vec<_> = known.map(|known| (likeness(name, known), known)).collect();
    scored.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    let &(best, nearest) = scored.first().filter(|(score, _)| *score >= ALIKE)?;
    Some(match scored.get(1) {
        Some((score, second)) if best - score <= CLOSE_SECOND && best < 1.0 => {
            format!("did you mean `{nearest}` or `{second}`?")
        }
        _ => format!("did you mean `{nearest}`?"),
    })
}

/// Edits catch a slip of the finger, and shared letter pairs catch swapped words.
fn likeness(a: &str, b: &str) -> f64 {
    let letters = |name: &str| -> String {
        let letters = name.chars().filter(|c| c.is_alphanumeric());
        letters.take(128).flat_map(char::to_lowercase).collect()
    };
    let (a, b) = (letters(a), letters(b));
    strsim::normalized_damerau_levenshtein(&a, &b).max(strsim::sorensen_dice(&a, &b))
}

fn misplaced(name: &str) -> Option<&'static str> {
    if matches!(name, "ai_agents" | "apiVersion" | "pluginConfig" | "spec") {
        return Some("check the filter's own object, the one that holds `mode` and `endpoints`");
    }
    let policy = schemars::schema_for!(Mcp);
    let is_policy = policy.get("properties")?.get(name).is_some();
    is_policy.then_some("this setting belongs directly under an endpoint's `mcp`")
}

fn not_json(rest: &str) -> Option<&'static str> {
    match rest.chars().next()? {
        '/' | '#' => Some("JSON has no comments"),
        '\'' | '‘' | '’' | '“' | '”' => Some("JSON takes straight double quotes"),
        _ if ["True", "False", "None"]
            .iter()
            .any(|word| rest.starts_with(word)) =>
        {
            Some("JSON writes true, false and null in lower case")
        }
        space if !space.is_ascii() && space.is_whitespace() => {
            Some("this is not an ordinary space; it may have come with a copy from a web page")
        }
        _ => None,
    }
}
