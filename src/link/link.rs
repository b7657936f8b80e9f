//! Rewrites the compiled module's exports, which the linker cannot do: `link INPUT OUTPUT`.
//!
//! The filter wraps one of the SDK's callbacks (see `src/filter/src/abi.rs`), and both cannot have
//! the name that Envoy looks for.

use std::error::Error;
use std::{env, fs};

use wasm_encoder::{ExportSection, Module, RawSection};
use wasmparser::{ExportSectionReader, Parser, Payload};

const WRAPPER: &str = "shield_on_response_body";
const WRAPPED: &str = "proxy_on_response_body";
/// The filter does nothing in these, and Envoy enters the VM for each one that it finds.
const UNUSED: [&str; 2] = ["proxy_on_done", "proxy_on_log"];

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let [input, output] = arguments.as_slice() else {
        return Err("usage: link INPUT OUTPUT".into());
    };
    let compiled = fs::read(input)?;
    let mut module = Module::new();
    for payload in Parser::new(0).parse_all(&compiled) {
        let payload = payload?;
        if let Payload::ExportSection(exports) = payload {
            module.section(&rewrite(exports)?);
        } else if let Some((id, range)) = payload.as_section() {
            let data = compiled
                .get(range.start as usize..range.end as usize)
                .ok_or("a section is cut short")?;
            module.section(&RawSection { id, data });
        }
    }
    Ok(fs::write(output, module.finish())?)
}

fn rewrite(exports: ExportSectionReader) -> Result<ExportSection, Box<dyn Error>> {
    let exports: Vec<_> = exports.into_iter().collect::<Result<_, _>>()?;
    if !exports.iter().any(|export| export.name == WRAPPER) {
        return Err(format!("the module does not export {WRAPPER}").into());
    }
    let mut section = ExportSection::new();
    for export in exports {
        if export.name != WRAPPED && !UNUSED.contains(&export.name) {
            let name = if export.name == WRAPPER {
                WRAPPED
            } else {
                export.name
            };
            section.export(name, export.kind.into(), export.index);
        }
    }
    Ok(section)
}
