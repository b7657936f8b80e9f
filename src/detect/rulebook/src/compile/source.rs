//! The rule files as they are written. `docs/rules.md` describes each field.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::{Carrier, Hiding};

/// The content of a directory of rule files, in the order of their paths.
#[derive(Debug, Default)]
pub struct Sources {
    pub(super) vocabularies: Vec<Vocabulary>,
    /// The rules over concepts.
    pub concept_rules: Vec<ConceptRule>,
    /// The pattern rules, whose fields the detector defines.
    pub pattern_rules: Vec<toml::Table>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Vocabulary {
    pub language: String,
    #[serde(default)]
    pub endings: Vec<String>,
    #[serde(default)]
    pub typos: Vec<String>,
    pub concepts: BTreeMap<String, Vec<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleFile {
    #[serde(default)]
    rule: Vec<toml::Table>,
}

/// A rule over concepts.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ConceptRule {
    /// The stable id.
    pub id: String,
    /// What the rule finds.
    pub description: String,
    /// Where the rule applies. Empty means everywhere.
    pub carriers: Vec<Carrier>,
    /// Texts that the rule must find.
    pub matches: Vec<Example>,
    /// Texts that the rule must not find.
    pub non_matches: Vec<Example>,
    pub(super) when: Vec<When>,
    pub(super) unless_quoted: bool,
    pub(super) in_identifiers: bool,
    pub(super) threshold: Option<u8>,
    pub(super) signs_within: Option<u8>,
    pub(super) hidden_in: Vec<Hiding>,
    pub(super) any_text: bool,
}

/// A text that proves a rule.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
pub enum Example {
    /// A text on the rule's usual carrier.
    Text(String),
    /// A text on a given carrier.
    Carried {
        /// The text.
        text: String,
        /// Its carrier.
        carrier: Carrier,
    },
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct When {
    pub sequence: Option<String>,
    pub all: Option<String>,
    pub within: Option<u8>,
    pub unless: Option<String>,
    pub unless_within: Option<u8>,
    pub across_sentences: bool,
    pub unless_quoted: Option<bool>,
    pub in_identifiers: Option<bool>,
    pub carriers: Vec<Carrier>,
    pub weight: Option<u8>,
    pub sign: Option<String>,
}

impl Sources {
    /// Reads every `.toml` file under `directory`.
    pub fn read(directory: &Path) -> Result<Sources, String> {
        let mut sources = Sources::default();
        for path in toml_files(directory).map_err(|error| at(directory, error))? {
            let text = fs::read_to_string(&path).map_err(|error| at(&path, error))?;
            sources.add(&text).map_err(|error| at(&path, error))?;
        }
        Ok(sources)
    }

    /// Adds the text of one vocabulary or rule file.
    pub fn add(&mut self, text: &str) -> Result<(), String> {
        let table: toml::Table = parse(text)?;
        if table.contains_key("concepts") {
            self.vocabularies.push(parse(text)?);
            return Ok(());
        }
        for rule in parse::<RuleFile>(text)?.rule {
            if rule.contains_key("literals") {
                self.pattern_rules.push(rule);
            } else {
                let id = rule.get("id").map(ToString::to_string).unwrap_or_default();
                self.concept_rules
                    .push(rule.try_into().map_err(|error| format!("{id}: {error}"))?);
            }
        }
        Ok(())
    }
}

fn parse<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, String> {
    toml::from_str(text).map_err(|error| error.to_string())
}

fn at(path: &Path, error: impl std::fmt::Display) -> String {
    format!("{}: {error}", path.display())
}

fn toml_files(directory: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(directory)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(toml_files(&path)?);
        } else if path
            .extension()
            .is_some_and(|extension| extension == "toml")
        {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}
