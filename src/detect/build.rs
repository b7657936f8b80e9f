//! Compiles `rules/` into the tables that the scanner loads.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use mcp_shield_rulebook::compile::{Sources, compile};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=rules");
    let book = compile(&Sources::read(Path::new("rules"))?)?;
    let path = Path::new(&env::var("OUT_DIR")?).join("rules.deflate");
    let packed = miniz_oxide::deflate::compress_to_vec(&postcard::to_allocvec(&book)?, 6);
    Ok(fs::write(path, packed)?)
}
