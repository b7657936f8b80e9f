//! Approved tool definitions.
//!
//! A call does not carry its tool's definition, so the tools that were last seen changed are
//! remembered in shared data, for all workers.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use sha2::{Digest, Sha256};

use super::names::{exact_name, read_sha256};
use crate::config::{self, ConfigError, Located, each, require};
use crate::host::Host;
use crate::refusal::Cause;
use crate::shared_data::SharedData;
use crate::wire::are_equal;
use crate::wire::json::{Kind, Value};

/// How many tools an endpoint may pin.
pub const MAX_PINS: usize = 5000;
const MAX_DIGESTS: usize = 8;
/// A definition that nests deeper has no digest, and counts as changed.
const MAX_DEPTH: usize = 128;
/// The longest definition whose approved bytes are kept, to save hashing it again.
const MAX_REMEMBERED_BYTES: usize = 8 << 10;

/// A definition's pin, `sha256:…`: the hash of its JSON with sorted keys and no white space.
///
/// Users store these, so the canonical form must never change.
pub fn digest(definition: Value) -> Option<String> {
    hash(definition).map(|hash| format!("sha256:{}", hex::encode(hash)))
}

fn hash(definition: Value) -> Option<[u8; 32]> {
    let mut canonical = Vec::with_capacity(definition.span().len());
    write_canonical(definition, MAX_DEPTH, &mut canonical)?;
    Some(Sha256::digest(canonical).into())
}

fn write_canonical(value: Value, depth_left: usize, out: &mut Vec<u8>) -> Option<()> {
    let (brackets, mut children): (_, Vec<_>) = match value.kind() {
        Kind::Object => (
            *b"{}",
            value
                .members()
                .map(|(key, child)| (Some(key), child))
                .collect(),
        ),
        Kind::Array => (
            *b"[]",
            value.elements().map(|child| (None, child)).collect(),
        ),
        Kind::String => {
            return serde_json::to_writer(out, &String::from_utf8_lossy(value.text()?)).ok();
        }
        Kind::Number | Kind::Bool | Kind::Null => {
            out.extend_from_slice(value.source());
            return Some(());
        }
    };
    // Stable, since the order of elements and of duplicate keys has meaning.
    children.sort_by_key(|(key, _)| key.and_then(Value::text));
    let [open, close] = brackets;
    out.push(open);
    for (index, (key, child)) in children.into_iter().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        if let Some(key) = key {
            write_canonical(key, 0, out)?;
            out.push(b':');
        }
        write_canonical(child, depth_left.checked_sub(1)?, out)?;
    }
    out.push(close);
    Some(())
}

/// An endpoint's pins. With none, every tool passes.
pub struct Pins {
    by_name: BTreeMap<String, Pin>,
    shared_key: String,
}

struct Pin {
    hashes: Vec<[u8; 32]>,
    mark: Mark,
    approved_source: RefCell<Vec<u8>>,
}

/// Stands for a pin in shared data. A new pin for the same tool starts unmarked.
type Mark = [u8; 8];

impl Pin {
    fn compile(pin: &config::Pin) -> Result<Self, ConfigError> {
        require(!pin.digests().is_empty(), "must have a digest")?;
        let hashes = match pin {
            config::Pin::One(digest) => vec![read_sha256(digest)?],
            config::Pin::Several(digests) => {
                each(digests, MAX_DIGESTS, |digest| read_sha256(digest))?
            }
        };
        let mark = Sha256::digest(hashes.as_flattened())
            .first_chunk()
            .copied()
            .unwrap_or_default();
        Ok(Self {
            hashes,
            mark,
            approved_source: RefCell::default(),
        })
    }

    fn approves(&self, definition: Value) -> bool {
        let source = definition.source();
        if are_equal(&self.approved_source.borrow(), source) {
            return true;
        }
        let approves = hash(definition).is_some_and(|hash| self.hashes.contains(&hash));
        if approves && source.len() <= MAX_REMEMBERED_BYTES {
            self.approved_source.replace(source.into());
        }
        approves
    }
}

/// What one message showed of the pinned tools.
#[derive(Default)]
pub(crate) struct Sightings {
    approved: BTreeSet<Mark>,
    changed: BTreeSet<Mark>,
}

impl Pins {
    pub(super) fn compile(
        pins: &BTreeMap<String, config::Pin>,
        endpoint_key: &str,
    ) -> Result<Self, ConfigError> {
        require(
            pins.len() <= MAX_PINS,
            format_args!("may have up to {MAX_PINS} entries"),
        )?;
        let mut by_name = BTreeMap::new();
        for (name, pin) in pins {
            by_name.insert(
                name.clone(),
                exact_name(name).and(Pin::compile(pin)).at(name)?,
            );
        }
        Ok(Self {
            by_name,
            shared_key: format!("{endpoint_key}/changed"),
        })
    }

    /// Whether pinning is off.
    pub fn is_empty(&self) -> bool {
        self.by_name.is_empty()
    }

    pub(super) fn named_tools(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().map(String::as_str)
    }

    /// Whether a tool may be called.
    pub(crate) fn check_call(&self, host: &impl Host, tool: &str) -> Result<(), Cause> {
        let Some(pin) = self.find(Some(tool))? else {
            return Ok(());
        };
        let (changed, _) = host.load(&self.shared_key);
        if changed.as_chunks().0.contains(&pin.mark) {
            return Err(Cause::ToolChanged);
        }
        Ok(())
    }

    /// Whether a definition may stay in its list.
    pub(crate) fn check_definition(
        &self,
        name: Option<&str>,
        definition: Value,
        sightings: &mut Sightings,
    ) -> Result<(), Cause> {
        let Some(pin) = self.find(name)? else {
            return Ok(());
        };
        if pin.approves(definition) {
            sightings.approved.insert(pin.mark);
            return Ok(());
        }
        sightings.changed.insert(pin.mark);
        Err(Cause::ToolChanged)
    }

    /// Tells all workers. A tool that was listed both ways counts as changed.
    pub(crate) fn remember(&self, host: &impl Host, shared: &SharedData, sightings: &Sightings) {
        if self.is_empty() {
            return;
        }
        shared.update(host, &self.shared_key, |stored| {
            let earlier = stored
                .as_chunks()
                .0
                .iter()
                .filter(|mark| !sightings.approved.contains(*mark));
            let changed: BTreeSet<&Mark> = earlier.chain(&sightings.changed).collect();
            let changed: Vec<u8> = changed.into_iter().flatten().copied().collect();
            std::mem::replace(stored, changed) != *stored
        });
    }

    fn find(&self, name: Option<&str>) -> Result<Option<&Pin>, Cause> {
        let pin = name.and_then(|name| self.by_name.get(name));
        if pin.is_none() && !self.is_empty() {
            return Err(Cause::ToolNotPinned);
        }
        Ok(pin)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wire::json::{Dialect, Parser};

    fn pin(json: &str) -> Option<String> {
        digest(
            Parser::default()
                .parse(json.as_bytes(), Dialect::Lenient)
                .unwrap()
                .root(),
        )
    }

    #[test]
    fn the_digest_is_that_of_sorted_compact_json() {
        let canonical = r#"{"description":"é\n/","inputSchema":{"enum":[2,1.0,null]},"name":"a"}"#;
        let respelled = r#"{ "name": "\u0061", "inputSchema": {"enum": [2, 1.0, null]}, "description": "\u00e9\u000a\/" }"#;
        assert_eq!(
            pin(respelled),
            Some(format!("sha256:{}", hex::encode(Sha256::digest(canonical))))
        );
    }

    #[test]
    fn a_duplicate_key_changes_the_digest() {
        assert_ne!(pin(r#"{"a":"x","a":"y"}"#), pin(r#"{"a":"y"}"#));
    }

    #[test]
    fn a_definition_that_nests_too_deep_has_no_digest() {
        assert_eq!(pin(&("[".repeat(5000) + &"]".repeat(5000))), None);
    }
}
