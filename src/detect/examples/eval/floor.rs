//! The figures that a corpus must keep, so that a change to the rules cannot lose ground quietly.

use std::{collections::BTreeMap, fs, path::Path};

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::tally::Tally;

/// Percentages, by the name of a row of the report.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Floor {
    at_least: BTreeMap<String, f64>,
    at_most: BTreeMap<String, f64>,
}

impl Floor {
    pub fn read(path: &Path) -> Result<Self> {
        let context = || format!("cannot read {}", path.display());
        serde_json::from_str(&fs::read_to_string(path).with_context(context)?).with_context(context)
    }

    /// One line for each bound that `tally` breaks.
    pub fn regressions(&self, tally: &Tally) -> Vec<String> {
        let lower = self
            .at_least
            .iter()
            .map(|(name, &least)| (name, least..=100.0));
        let upper = self.at_most.iter().map(|(name, &most)| (name, 0.0..=most));
        lower
            .chain(upper)
            .filter_map(
                |(name, allowed)| match tally.row(name).map(|row| row.percent()) {
                    Some(percent) if allowed.contains(&percent) => None,
                    Some(percent) => Some(format!(
                        "{name} is {percent:.2}%, outside {}% to {}%",
                        allowed.start(),
                        allowed.end()
                    )),
                    None => Some(format!("{name} is not a row of this corpus")),
                },
            )
            .collect()
    }
}
