//! The endpoint that `--config` and `--endpoint` choose.

use std::iter;

use anyhow::{Context, Result, bail};
use mcp_shield_core::Shield;
use mcp_shield_core::config::{self, Config, ConfigError, HttpMethod, MAX_CONFIG_BYTES, Mcp};
use mcp_shield_core::policy::Endpoint;
use mcp_shield_core::policy::route::host_name;

use crate::input::Input;

/// The built-in detectors and nothing else.
const DEFAULT: &[u8] = br#"{"mode": "log", "endpoints": [{"kind": "mcp", "path_prefix": "/"}]}"#;

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Use this configuration's custom rules, exceptions and pins
    #[arg(long, value_name = "FILE")]
    config: Option<Input>,
    /// Which of its endpoints, if it has several: /mcp or staging.example.com/mcp
    #[arg(long, value_name = "[HOST]/PATH", requires = "config")]
    endpoint: Option<String>,
}

/// Does all that the filter does with a configuration before it serves.
pub fn load(source: &[u8]) -> Result<(Config, Shield), ConfigError> {
    let config = config::parse(source)?;
    Shield::new(&config, "").map(|shield| (config, shield))
}

impl Args {
    pub fn is_given(&self) -> bool {
        self.config.is_some()
    }

    /// Runs `work` on the chosen endpoint, compiled and as it was written.
    pub fn with_endpoint<T>(&self, work: impl FnOnce(&Endpoint, &Mcp) -> Result<T>) -> Result<T> {
        let (config, shield) = match &self.config {
            Some(file) => {
                load(&file.read(MAX_CONFIG_BYTES)?).with_context(|| format!("{file} is invalid"))?
            }
            None => load(DEFAULT)?,
        };
        let names: Vec<_> = sites(&config)
            .flat_map(|(host, endpoints)| {
                endpoints
                    .iter()
                    .map(move |endpoint| format!("{host}{}", endpoint.path_prefix))
            })
            .collect();
        let chosen = match (&self.endpoint, names.as_slice()) {
            (Some(name), _) | (None, [name]) => find(&config, &shield, name),
            (None, []) => bail!("the configuration has no endpoint"),
            (None, _) => None,
        };
        let (compiled, written) =
            chosen.with_context(|| format!("choose an --endpoint: {}", names.join(", ")))?;
        work(compiled, written)
    }
}

/// Each host's endpoints, then the top level's under an empty name.
fn sites(config: &Config) -> impl Iterator<Item = (&str, &[config::Endpoint])> {
    let hosts = config
        .hosts
        .iter()
        .map(|(host, site)| (&**host, &*site.endpoints));
    hosts.chain(iter::once(("", &*config.endpoints)))
}

fn find<'a>(config: &'a Config, shield: &'a Shield, name: &str) -> Option<(&'a Endpoint, &'a Mcp)> {
    let (authority, path) = name.split_at_checked(name.find('/')?)?;
    let compiled = shield.endpoint(authority, HttpMethod::Post, path)?;
    let (_, site) = sites(config)
        .find(|(host, _)| host.is_empty() || host_name(host) == host_name(authority))?;
    let written = site
        .iter()
        .find(|endpoint| endpoint.path_prefix == compiled.path_prefix)?;
    Some((compiled, &written.mcp))
}
