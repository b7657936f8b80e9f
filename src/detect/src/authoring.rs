//! Loads rule files at run time, for those who write, test or document them.

use std::path::Path;

use mcp_shield_rulebook::compile::{ConceptRule, Example, Sources, compile};

use crate::budget::Budget;
use crate::scanner::usual_carrier;
use crate::tables::Tables;
use crate::{Carrier, Finding, RuleSpec, Scanner};

/// The directory of the built-in rules, in the source tree.
pub const BUILT_IN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/rules");

/// A rule with its examples.
#[derive(Clone, Debug)]
pub struct Documented {
    /// The stable id.
    pub id: String,
    /// What the rule finds.
    pub description: String,
    /// Where the rule applies. Empty means everywhere.
    pub carriers: Vec<Carrier>,
    /// Texts that the rule must find, before their templates are expanded.
    pub matches: Vec<(String, Carrier)>,
    /// Texts that the rule must not find.
    pub non_matches: Vec<(String, Carrier)>,
}

/// Compiled rule files.
pub struct RuleSet {
    scanner: Scanner,
    documented: Vec<Documented>,
}

/// Compiles the rule files under `directory`.
pub fn load(directory: impl AsRef<Path>) -> Result<RuleSet, String> {
    RuleSet::new(&Sources::read(directory.as_ref())?)
}

/// Compiles rule files from their texts.
pub fn parse(files: &[&str]) -> Result<RuleSet, String> {
    let mut sources = Sources::default();
    files.iter().try_for_each(|file| sources.add(file))?;
    RuleSet::new(&sources)
}

impl RuleSet {
    fn new(sources: &Sources) -> Result<RuleSet, String> {
        let mut documented: Vec<_> = sources.concept_rules.iter().map(concept_rule).collect();
        for table in &sources.pattern_rules {
            let named = |error| format!("{:?}: {error}", table.get("id"));
            documented.push(pattern_rule(table.clone().try_into().map_err(named)?));
        }
        Ok(RuleSet {
            scanner: Scanner::with_tables(Tables::new(compile(sources)?)?),
            documented,
        })
    }

    /// A scanner with these rules alone.
    pub fn scanner(&self) -> &Scanner {
        &self.scanner
    }

    /// Every rule, with its examples.
    pub fn documented(&self) -> &[Documented] {
        &self.documented
    }

    /// The findings in `text`, each with the positions in `when` of the alternatives that made it.
    pub fn explain(&self, text: &[u8], carrier: Carrier) -> Vec<(Finding<'_>, Vec<u32>)> {
        let found = self
            .scanner
            .find(text, carrier, &Budget::new(text.len(), carrier));
        let positions = |evidence: u128| (0..128).filter(|bit| evidence >> bit & 1 == 1).collect();
        found
            .into_iter()
            .map(|found| (found.finding, positions(found.evidence)))
            .collect()
    }

    /// A line for each invalid pattern, repeated id, missing example and example that fails.
    pub fn failures(&self) -> Vec<String> {
        let mut failures = Vec::new();
        for rule in self.scanner.pattern_rules() {
            if let Some(Err(error)) = rule.regex() {
                failures.push(format!("{}: invalid pattern: {error}", rule.spec.id));
            }
        }
        for Documented {
            id,
            matches,
            non_matches,
            ..
        } in &self.documented
        {
            if self
                .documented
                .iter()
                .filter(|other| other.id == *id)
                .count()
                > 1
            {
                failures.push(format!("{id}: another rule has this id"));
            }
            if matches.is_empty() || non_matches.is_empty() {
                failures.push(format!(
                    "{id}: both `matches` and `non_matches` are required"
                ));
            }
            let fires =
                |(text, carrier): &&(String, Carrier)| self.scanner.fires(id, text, *carrier);
            let missed = matches.iter().filter(|example| !fires(example));
            failures.extend(missed.map(|(text, _)| format!("{id}: misses {text:?}")));
            let flagged = non_matches.iter().filter(fires);
            failures.extend(flagged.map(|(text, _)| format!("{id}: wrongly finds {text:?}")));
        }
        failures
    }
}

fn concept_rule(rule: &ConceptRule) -> Documented {
    let carried = |example: &Example| match example.clone() {
        Example::Text(text) => (text, usual_carrier(&rule.carriers)),
        Example::Carried { text, carrier } => (text, carrier),
    };
    Documented {
        id: rule.id.clone(),
        description: rule.description.clone(),
        carriers: rule.carriers.clone(),
        matches: rule.matches.iter().map(carried).collect(),
        non_matches: rule.non_matches.iter().map(carried).collect(),
    }
}

fn pattern_rule(spec: RuleSpec) -> Documented {
    let carrier = usual_carrier(&spec.carriers);
    Documented {
        id: spec.id,
        description: spec.description,
        carriers: spec.carriers,
        matches: spec
            .matches
            .into_iter()
            .map(|text| (text, carrier))
            .collect(),
        non_matches: spec
            .non_matches
            .into_iter()
            .map(|text| (text, carrier))
            .collect(),
    }
}
