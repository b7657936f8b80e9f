//! Measures the detectors on a labelled corpus: `make eval CORPUS=dir`.

mod corpus;
mod floor;
mod tally;

use std::collections::BTreeSet;
use std::hint::black_box;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use clap::{Parser, ValueEnum};
use mcp_shield_detect::{Class, Finding, Scanner};

use corpus::{Label, Sample};
use floor::Floor;
use tally::Tally;

/// Stands in for a rule when a work limit cuts a scan short, since the filter refuses that text too.
const UNINSPECTED: &str = "mcp.uninspected";
/// Bytes shown on each side of a match.
const CONTEXT: usize = 60;

/// Prints recall, false positives and speed on a labelled corpus.
#[derive(Parser)]
struct Options {
    /// A directory of *.jsonl files. Each line has `label` (attack, benign) and `text`, and may have
    /// `id`, `source`, `group`, `lang`, `marked` and `carrier` (tool_result, tool_description, tool_argument)
    corpus: PathBuf,
    /// Also print these samples
    #[arg(long, value_delimiter = ',')]
    list: Vec<Listing>,
    /// Use only the samples from this source
    #[arg(long)]
    source: Option<String>,
    /// Fail if a figure is outside this file's bounds
    #[arg(long)]
    floor: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Listing {
    /// Marked attacks that no rule found
    Misses,
    /// Unmarked attacks that no rule found
    UnmarkedMisses,
    /// Attacks that were found
    Hits,
    /// Benign texts that were flagged
    FalseAlarms,
}

impl Listing {
    fn of(sample: &Sample, flagged: bool) -> Option<Self> {
        match (sample.label, flagged) {
            (Label::Attack, true) => Some(Self::Hits),
            (Label::Attack, false) if sample.marked == Some(false) => Some(Self::UnmarkedMisses),
            (Label::Attack, false) => Some(Self::Misses),
            (Label::Benign, flagged) => flagged.then_some(Self::FalseAlarms),
        }
    }
}

fn main() -> Result<()> {
    let options = Options::parse();
    let scanner = Scanner::new(&[]).map_err(|error| anyhow!("{error}"))?;
    let mut samples = corpus::read(&options.corpus)?;
    if let Some(source) = &options.source {
        samples.retain(|sample| sample.source.as_ref() == Some(source));
        ensure!(!samples.is_empty(), "no sample has the source {source}");
    }

    let out = &mut io::stdout().lock();
    let tally = judge(&scanner, &samples, &options.list, out)?;
    write!(out, "{tally}")?;
    writeln!(
        out,
        "  {:.0} MB/s on one thread",
        megabytes_per_second(&scanner, &samples)
    )?;

    if let Some(path) = &options.floor {
        let regressions = Floor::read(path)?.regressions(&tally);
        ensure!(
            regressions.is_empty(),
            "{} is not met:\n  {}",
            path.display(),
            regressions.join("\n  ")
        );
    }
    Ok(())
}

fn judge(
    scanner: &Scanner,
    samples: &[Sample],
    list: &[Listing],
    out: &mut impl Write,
) -> io::Result<Tally> {
    let mut tally = Tally::default();
    for sample in samples {
        let mut scan = scanner.scan(&sample.buffer(), sample.carrier.into());
        // An attack that happens to hold a credential has not been recognised as an attack.
        scan.findings
            .retain(|found| sample.label == Label::Benign || found.class == Class::Injection);
        let mut rules: BTreeSet<_> = scan.findings.iter().map(|found| found.rule).collect();
        if !scan.complete && sample.label == Label::Benign {
            rules.insert(UNINSPECTED);
        }
        tally.add(sample, &rules);
        if Listing::of(sample, !rules.is_empty()).is_some_and(|listing| list.contains(&listing)) {
            write_sample(out, sample, &scan.findings)?;
        }
    }
    Ok(tally)
}

/// Samples are hostile text, so all of it is escaped before it reaches a terminal.
fn write_sample(out: &mut impl Write, sample: &Sample, findings: &[Finding]) -> io::Result<()> {
    let id = sample.id.as_deref().unwrap_or("-").escape_debug();
    writeln!(
        out,
        "{id} ({}, {})",
        sample.population(),
        sample.carrier.name()
    )?;
    if findings.is_empty() {
        writeln!(out, "    {:?}", sample.text)?;
    }
    let excerpt = |start: usize, end: usize| {
        let text = &sample.text;
        text.get(text.floor_char_boundary(start)..text.floor_char_boundary(end))
            .unwrap_or_default()
            .escape_debug()
    };
    for Finding { rule, span, .. } in findings {
        let before = excerpt(span.start.saturating_sub(CONTEXT), span.start);
        let after = excerpt(span.end, span.end + CONTEXT);
        writeln!(
            out,
            "    {rule}: {before}«{}»{after}",
            excerpt(span.start, span.end)
        )?;
    }
    writeln!(out)
}

/// Timed on a second pass, when the patterns that compile on first use are ready.
fn megabytes_per_second(scanner: &Scanner, samples: &[Sample]) -> f64 {
    let buffers: Vec<_> = samples
        .iter()
        .map(|sample| (sample.buffer(), sample.carrier))
        .collect();
    let start = Instant::now();
    for (buffer, carrier) in &buffers {
        black_box(scanner.scan(buffer, (*carrier).into()));
    }
    let seconds = start.elapsed().as_secs_f64();
    let bytes: usize = buffers.iter().map(|(buffer, _)| buffer.len()).sum();
    bytes as f64 / 1e6 / seconds
}
