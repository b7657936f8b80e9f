//! `report`: sums up the filter's events in Envoy's log, in constant memory.
//!
//! [`log`] finds the events, [`tally`] counts them, and the resulting [`summary`] is shown by
//! [`text`], [`html`] or [`mcp`].

mod html;
mod log;
mod mcp;
mod names;
mod ranking;
mod record;
mod summary;
mod tally;
mod text;
mod timeline;

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use jiff::{Span, SpanRelativeTo, Timestamp};

use crate::input::{self, Input};
use crate::{Status, output};
use summary::Summary;
use tally::Tally;

const DEFAULT_TOP: u16 = 10;

/// Sum up the filter's events in Envoy's log
///
/// Reads the log as it comes: text or JSON, from a file, `docker compose logs` or `kubectl logs`.
/// Shows events by endpoint, tool, detector and token, what `enforce` would have refused, and the
/// narrowest exception for each recurring finding. Exits with 1 if there are events.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  kubectl logs -l app=gateway --tail=-1 | mcp-shield report
  mcp-shield report envoy.log --since 24h --html report.html
  mcp-shield report envoy.log --mcp")]
pub struct Args {
    /// Envoy's logs; `-` is standard input
    #[arg(value_name = "LOG", default_value = "-")]
    logs: Vec<Input>,
    /// Leave out events before this time (2027-01-02T10:00Z) or older than this (90m, 24h, 7d)
    #[arg(long, value_name = "TIME", value_parser = parse_since, conflicts_with = "mcp")]
    since: Option<Timestamp>,
    /// Rows in each table
    #[arg(long, value_name = "N", default_value_t = DEFAULT_TOP, conflicts_with = "mcp")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1000))]
    top: u16,
    /// Print JSON
    #[arg(long, conflicts_with = "mcp")]
    json: bool,
    /// Also write the dashboard, one self-contained page
    #[arg(long, value_name = "FILE", conflicts_with = "mcp")]
    html: Option<PathBuf>,
    /// Serve the report over stdio, as the MCP tool `ai_agents_report`
    #[arg(long)]
    mcp: bool,
}

pub fn run(args: &Args) -> Result<Status> {
    let reads_stdin = args.logs.iter().any(|log| matches!(log, Input::Stdin));
    if args.mcp {
        ensure!(
            !reads_stdin,
            "--mcp speaks MCP on standard input, so name the log files"
        );
        return mcp::serve(&args.logs).map(|()| Status::Fine);
    }
    ensure!(
        !(reads_stdin && io::stdin().is_terminal()),
        "name a log file or pipe one in, as in `docker compose logs envoy | mcp-shield report`"
    );
    if let Some(page) = &args.html {
        html::ensure_replaceable(page)?;
    }
    let progress = progress_bar(&args.logs)?;
    let summary = summarize(&args.logs, args.since, args.top, &progress);
    progress.finish_and_clear();
    let summary = summary?;
    if let Some(page) = &args.html {
        html::write(&summary, page)?;
    }
    output::print_as(args.json, &summary)?;
    Ok(Status::findings_if(!summary.is_clean()))
}

fn summarize(
    logs: &[Input],
    since: Option<Timestamp>,
    top: u16,
    progress: &ProgressBar,
) -> Result<Summary> {
    let mut tally = Tally::since(since);
    let mut lines = 0;
    for source in logs {
        let text = input::decoded(progress.wrap_read(source.open()?));
        lines += log::read(text, |entry| tally.add(entry)).with_context(|| source.failure())?;
    }
    Ok(tally.into_summary(lines, top.into()))
}

/// Draws on standard error, and only if that is a terminal.
fn progress_bar(logs: &[Input]) -> Result<ProgressBar> {
    let (bar, template) = match logs.iter().map(Input::size).sum() {
        Some(total) => (
            ProgressBar::new(total),
            "{wide_bar} {bytes}/{total_bytes}, {eta} left",
        ),
        None => (
            ProgressBar::no_length(),
            "{spinner} {bytes} read, {bytes_per_sec}",
        ),
    };
    Ok(bar.with_style(ProgressStyle::with_template(template)?))
}

fn parse_since(text: &str) -> Result<Timestamp> {
    let ago = || {
        let days_are_24_hours = SpanRelativeTo::days_are_24_hours();
        let age = text.parse::<Span>()?.abs().to_duration(days_are_24_hours)?;
        Timestamp::now().checked_sub(age)
    };
    let time = text.parse().or_else(|_| ago()).ok();
    time.context("expected a time with its zone (2027-01-02T10:00Z) or an age (90m, 24h, 7d)")
}
