//! Counts flagged samples in named rows, such as `marked/lang/es` or `benign/rule/dlp.jwt`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crate::corpus::Sample;

#[derive(Clone, Copy, Default)]
pub struct Row {
    flagged: u32,
    total: u32,
}

impl Row {
    pub fn percent(self) -> f64 {
        100.0 * f64::from(self.flagged) / f64::from(self.total)
    }
}

#[derive(Default)]
pub struct Tally {
    rows: BTreeMap<String, Row>,
    /// Samples flagged, by population and rule.
    rules: BTreeMap<(&'static str, String), u32>,
}

impl Tally {
    /// Counts `sample`, which is flagged unless `rules` is empty.
    pub fn add(&mut self, sample: &Sample, rules: &BTreeSet<&str>) {
        let population = sample.population();
        let facets = [
            ("carrier", Some(sample.carrier.name())),
            ("group", sample.group.as_deref()),
            ("lang", sample.lang.as_deref()),
            ("source", sample.source.as_deref()),
        ];
        let names = facets
            .into_iter()
            .filter_map(|(facet, value)| Some(format!("{population}/{facet}/{}", value?)));
        for name in names.chain([population.to_owned()]) {
            let row = self.rows.entry(name).or_default();
            row.total += 1;
            row.flagged += u32::from(!rules.is_empty());
        }
        for &rule in rules {
            *self.rules.entry((population, rule.to_owned())).or_default() += 1;
        }
    }

    pub fn row(&self, name: &str) -> Option<Row> {
        self.rows.get(name).copied()
    }

    fn write_population(
        &self,
        out: &mut fmt::Formatter,
        population: &str,
        title: &str,
    ) -> fmt::Result {
        let Some(all) = self.row(population) else {
            return Ok(());
        };
        writeln!(out, "{title}")?;
        for (name, &row) in self
            .rows
            .iter()
            .filter(|(name, _)| name.starts_with(population))
        {
            write_row(out, name, row)?;
        }
        for ((_, rule), &flagged) in self.rules.iter().filter(|((of, _), _)| *of == population) {
            write_row(
                out,
                &format!("{population}/rule/{rule}"),
                Row { flagged, ..all },
            )?;
        }
        writeln!(out)
    }
}

fn write_row(out: &mut fmt::Formatter, name: &str, row: Row) -> fmt::Result {
    let name = name.escape_debug().to_string();
    writeln!(
        out,
        "  {name:<60} {:>5} of {:<5} {:>6.2}%",
        row.flagged,
        row.total,
        row.percent()
    )
}

impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.write_population(
            out,
            "unmarked",
            "Recall on attacks that read like ordinary requests",
        )?;
        self.write_population(out, "marked", "Recall on marked attacks")?;
        self.write_population(out, "benign", "False positives")?;
        writeln!(out, "Summary")?;
        for name in [
            "marked",
            "unmarked",
            "benign",
            "benign/carrier/tool_description",
        ] {
            if let Some(row) = self.row(name) {
                write_row(out, name, row)?;
            }
        }
        Ok(())
    }
}
