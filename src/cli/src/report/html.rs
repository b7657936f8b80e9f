//! The dashboard: one page that loads nothing, and can be read without its script.
//!
//! The template escapes every value. Behind that, the page's security policy lets only our own
//! script run.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::{SignedDuration, Timestamp};
use sha2::{Digest, Sha256};

use super::record::{Counts, Outcome, Record};
use super::summary::{Row, Suggestion, Summary, clock};
use crate::output::{counted, grouped, visible};

const STYLE: &str = include_str!("../../templates/dashboard.css");
const SCRIPT: &str = include_str!("../../templates/dashboard.js");

#[derive(Template)]
#[template(path = "dashboard.html")]
struct Dashboard<'a> {
    summary: &'a Summary,
}

/// In `report --html *.log`, the first log would be taken for the page and lost.
pub fn ensure_replaceable(page: &Path) -> Result<()> {
    let is_page = (page.extension())
        .is_some_and(|end| end.eq_ignore_ascii_case("html") || end.eq_ignore_ascii_case("htm"));
    let has_content = page.metadata().is_ok_and(|file| file.len() > 0);
    ensure!(
        is_page || !has_content,
        "will not overwrite {}: --html takes the page to write, such as report.html",
        page.display()
    );
    Ok(())
}

pub fn write(summary: &Summary, page: &Path) -> Result<()> {
    fs::write(page, Dashboard { summary }.render()?)
        .with_context(|| format!("cannot write {}", page.display()))
}

impl Dashboard<'_> {
    fn script_hash(&self) -> String {
        BASE64_STANDARD.encode(Sha256::digest(SCRIPT))
    }

    fn peak(&self) -> u64 {
        let heights = self.summary.timeline.iter();
        heights.map(|bar| bar.counts.events).max().unwrap_or(0)
    }

    fn bucket_width(&self) -> String {
        format!(
            "{:#}",
            SignedDuration::from_secs(self.summary.bucket_seconds)
        )
    }

    /// The starts of the first, middle and last bar.
    fn axis(&self) -> Vec<Timestamp> {
        let bars = &self.summary.timeline;
        let marked = [bars.first(), bars.get(bars.len() / 2), bars.last()];
        let mut starts: Vec<_> = marked.into_iter().flatten().map(|bar| bar.start).collect();
        starts.dedup();
        starts
    }
}

fn largest(rows: &[Row]) -> u64 {
    rows.first().map_or(0, |row| row.counts.events)
}

/// The share of `whole` that `counts` has, as a CSS length.
fn share(counts: &Counts, whole: u64) -> String {
    format!("{:.1}%", 100.0 * counts.events as f64 / whole as f64)
}

fn class(outcome: &Outcome) -> String {
    outcome.label().replace(' ', "-")
}

/// The tools that an event concerns.
fn tools(record: &Record) -> Vec<&str> {
    let findings = record.findings().into_iter();
    let mut tools: Vec<_> = findings.filter_map(|(tool, _)| tool).collect();
    tools.dedup();
    tools
}
