//! Tries rule files without building them in.
//!
//! `try-rules DIRECTORY` checks every example. `try-rules DIRECTORY FILE...` scans JSON lines with
//! `text` and, if wanted, `carrier` and `id`, and prints one JSON line for each finding.

use std::error::Error;
use std::io::{BufRead, BufReader, BufWriter, Write, stdout};
use std::process::ExitCode;
use std::{env, fs};

use mcp_shield_detect::authoring::{self, RuleSet};
use mcp_shield_detect::{Carrier, STRING_END};
use serde_json::{Value, json};

#[derive(serde::Deserialize)]
struct Sample {
    text: String,
    #[serde(default)]
    carrier: String,
    #[serde(default)]
    id: Value,
}

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        eprintln!("try-rules: {error}");
        ExitCode::from(2)
    })
}

fn run() -> Result<ExitCode, Box<dyn Error>> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let (directory, files) = arguments
        .split_first()
        .ok_or("usage: try-rules DIRECTORY [FILE.jsonl...]")?;
    let rules = authoring::load(directory)?;
    if !files.is_empty() {
        return files
            .iter()
            .try_for_each(|file| scan(&rules, file))
            .map(|()| ExitCode::SUCCESS);
    }
    let failures = rules.failures();
    failures.iter().for_each(|failure| println!("{failure}"));
    println!(
        "{} rules, {} failures",
        rules.documented().len(),
        failures.len()
    );
    Ok(if failures.is_empty() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

fn scan(rules: &RuleSet, file: &str) -> Result<(), Box<dyn Error>> {
    let mut out = BufWriter::new(stdout().lock());
    for (line, json) in (1..).zip(BufReader::new(fs::File::open(file)?).lines()) {
        let sample: Sample =
            serde_json::from_str(&json?).map_err(|error| format!("{file}:{line}: {error}"))?;
        let carrier = match sample.carrier.as_str() {
            "argument" | "tool_argument" => Carrier::Argument,
            "definition" | "tool_description" => Carrier::Definition,
            _ => Carrier::Result,
        };
        let text = [sample.text.as_bytes(), &[STRING_END]].concat();
        for (finding, when) in rules.explain(&text, carrier) {
            let (rule, span) = (finding.rule, [finding.span.start, finding.span.end]);
            let matched = sample.text.get(finding.span);
            let found = json!({"line": line, "id": sample.id, "rule": rule, "when": when, "span": span, "matched": matched});
            writeln!(out, "{found}")?;
        }
    }
    Ok(out.flush()?)
}
