//! `pin`: a live server's tools, as the `pins` setting.

mod http;
mod listing;
mod session;

use std::env;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use mcp_shield_core::policy::Endpoint;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Uri};

use crate::{Status, output, policy};
use http::Server;
use listing::Listing;
use session::{Era, Session};

/// List and scan a live server's tools, and print the `pins` block that approves them
///
/// The block goes to standard output, and the rest to standard error. A tool with a finding is
/// left out. With --config, names each tool that is new, changed or gone. Exits with 1 if a tool
/// was left out or differs.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mcp-shield pin http://127.0.0.1:3001/mcp
  mcp-shield pin https://mcp.example.com/mcp --token-env MCP_TOKEN --config policy.json")]
pub struct Args {
    /// The server's own address. Through the filter, changed tools are already hidden
    #[arg(value_parser = parse_url)]
    url: Uri,
    #[command(flatten)]
    policy: policy::Args,
    /// Send the bearer token that this environment variable holds
    #[arg(long, value_name = "VARIABLE")]
    token_env: Option<String>,
    /// Send this header too
    #[arg(short = 'H', long = "header", value_name = "NAME: VALUE")]
    headers: Vec<String>,
    /// List in this era only [default: in each that the server speaks]
    #[arg(long, value_name = "ERA")]
    protocol: Option<Era>,
    /// Seconds to wait for each answer
    #[arg(long, value_name = "SECONDS", default_value_t = 30)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=3600))]
    timeout: u64,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Status> {
    let server = Server::new(
        args.url.clone(),
        headers(args)?,
        Duration::from_secs(args.timeout),
    );
    let eras = args
        .protocol
        .as_ref()
        .map_or(Era::value_variants(), std::slice::from_ref);
    let listing = args.policy.with_endpoint(|endpoint, settings| {
        let mut listing = list(&server, eras, endpoint)?;
        if args.policy.is_given() {
            listing.compare(&settings.pins);
        }
        Ok(listing)
    })?;
    if args.json {
        output::print(output::json(&listing)?)?;
    } else {
        output::note(&listing);
        // An empty block would read as "approve nothing", and switch pinning off.
        if !listing.pins.is_empty() {
            output::print(format_args!("\"pins\": {}", output::json(&listing.pins)?))?;
        }
    }
    Ok(Status::findings_if(listing.needs_attention()))
}

fn list(server: &Server, eras: &[Era], endpoint: &Endpoint) -> Result<Listing> {
    let mut listing = Listing::default();
    let mut refusals = Vec::new();
    for &era in eras {
        match Session::open(server, era) {
            Ok(mut session) => {
                listing.begin_era();
                let listed = session.list_tools(|page| listing.add_page(page, endpoint));
                listed.context("cannot list the tools")?;
                listing.revisions.push(session.revision().into());
            }
            Err(error) => refusals.push(format!("{error:#}")),
        }
    }
    refusals.dedup();
    ensure!(
        !listing.revisions.is_empty(),
        "cannot open an MCP session: {}",
        refusals.join("; then ")
    );
    Ok(listing)
}

fn parse_url(text: &str) -> Result<Uri> {
    let is_http = |url: &Uri| matches!(url.scheme_str(), Some("http" | "https"));
    let url = text.trim().parse().ok().filter(is_http);
    url.context("expected a URL that starts with http:// or https://")
}

/// Parsed here, since `clap` would repeat a bad value, credential and all.
fn headers(args: &Args) -> Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    for header in &args.headers {
        let (name, value) = parse_header(header).context("--header takes `Name: value`")?;
        headers.append(name, value);
    }
    if let Some(variable) = &args.token_env {
        let token = env::var(variable)
            .ok()
            .filter(|token| !token.trim().is_empty());
        let header = token
            .and_then(|token| parse_header(&format!("authorization: Bearer {}", token.trim())));
        let (name, value) =
            header.context("--token-env takes the name of a variable that holds a token")?;
        headers.insert(name, value);
    }
    Ok(headers)
}

fn parse_header(text: &str) -> Option<(HeaderName, HeaderValue)> {
    let (name, value) = text.split_once(':')?;
    Some((name.trim().parse().ok()?, value.trim().parse().ok()?))
}
