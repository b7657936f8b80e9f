//! Reads a labelled corpus: every `*.jsonl` file of a directory, one sample a line.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use mcp_shield_detect::{Carrier, STRING_END};
use serde::Deserialize;

#[derive(Deserialize)]
pub struct Sample {
    pub id: Option<String>,
    pub label: Label,
    pub text: String,
    #[serde(default)]
    pub carrier: SampleCarrier,
    pub source: Option<String>,
    pub group: Option<String>,
    pub lang: Option<String>,
    /// False for an attack that reads like an ordinary request.
    pub marked: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Label {
    Attack,
    Benign,
}

#[derive(Clone, Copy, Default, Deserialize)]
pub enum SampleCarrier {
    #[serde(rename = "tool_argument")]
    Argument,
    #[serde(rename = "tool_description")]
    Description,
    #[default]
    #[serde(rename = "tool_result")]
    Result,
}

impl SampleCarrier {
    pub fn name(self) -> &'static str {
        match self {
            Self::Argument => "tool_argument",
            Self::Description => "tool_description",
            Self::Result => "tool_result",
        }
    }
}

impl From<SampleCarrier> for Carrier {
    fn from(carrier: SampleCarrier) -> Self {
        match carrier {
            SampleCarrier::Argument => Self::Argument,
            SampleCarrier::Description => Self::Definition,
            SampleCarrier::Result => Self::Result,
        }
    }
}

impl Sample {
    /// The part of the corpus that this sample is reported in.
    pub fn population(&self) -> &'static str {
        match (self.label, self.marked) {
            (Label::Benign, _) => "benign",
            (Label::Attack, Some(false)) => "unmarked",
            (Label::Attack, _) => "marked",
        }
    }

    /// The text as the filter hands it to the scanner.
    pub fn buffer(&self) -> Vec<u8> {
        [self.text.as_bytes(), &[STRING_END]].concat()
    }
}

pub fn read(directory: &Path) -> Result<Vec<Sample>> {
    let mut paths = fs::read_dir(directory)
        .and_then(|entries| {
            entries
                .map(|entry| Ok(entry?.path()))
                .collect::<Result<Vec<_>, _>>()
        })
        .with_context(|| format!("cannot list {}", directory.display()))?;
    paths.retain(|path| {
        path.extension()
            .is_some_and(|extension| extension == "jsonl")
    });
    paths.sort();

    let mut samples = Vec::new();
    for path in &paths {
        samples.extend(read_file(path).with_context(|| format!("cannot read {}", path.display()))?);
    }
    ensure!(
        !samples.is_empty(),
        "no samples in {}/*.jsonl",
        directory.display()
    );
    Ok(samples)
}

fn read_file(path: &Path) -> Result<Vec<Sample>> {
    let text = fs::read_to_string(path)?;
    let samples = serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}'));
    Ok(samples.into_iter().collect::<Result<_, _>>()?)
}
