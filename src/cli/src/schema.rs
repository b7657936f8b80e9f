//! `schema`: the configuration's JSON Schema, made from the types that the filter reads.

use anyhow::Result;
use mcp_shield_core::config::Config;
use schemars::generate::SchemaSettings;

use crate::{Status, output};

pub fn run() -> Result<Status> {
    // Draft 7 is the newest that every editor understands.
    let generator = SchemaSettings::draft07().into_generator();
    output::print(output::json(&generator.into_root_schema_for::<Config>())?)?;
    Ok(Status::Fine)
}
