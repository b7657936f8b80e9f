//! The core's [`Host`], as Envoy provides it.

use std::hash::{BuildHasher, RandomState};
use std::time::UNIX_EPOCH;

use mcp_shield_core::host::{Host, State};
use proxy_wasm::hostcalls;
use proxy_wasm::types::MetricType;

use crate::claims;

pub struct Envoy;

/// One of Envoy's attributes, or nothing.
pub fn property(path: &[&str]) -> Vec<u8> {
    hostcalls::get_property(path.to_vec())
        .ok()
        .flatten()
        .unwrap_or_default()
}

impl Host for Envoy {
    fn now_ms(&self) -> u64 {
        let now = hostcalls::get_current_time().unwrap_or(UNIX_EPOCH);
        now.duration_since(UNIX_EPOCH)
            .unwrap_or_default()
            .as_millis() as u64
    }

    fn random(&self) -> [u8; 16] {
        // The standard library seeds this from the host's random source.
        let state = RandomState::new();
        (u128::from(state.hash_one(0)) << 64 | u128::from(state.hash_one(1))).to_le_bytes()
    }

    fn client_address(&self) -> Vec<u8> {
        property(&["source", "address"])
    }

    fn verified_claims(&self, metadata_key: &str) -> Option<serde_json::Value> {
        claims::verified(&property(&["metadata"]), metadata_key)
    }

    fn mtls_identities(&self) -> Vec<Vec<u8>> {
        if property(&["connection", "mtls"]) != [1] {
            return Vec::new();
        }
        let names = [
            "uri_san_peer_certificate",
            "dns_san_peer_certificate",
            "subject_peer_certificate",
        ];
        names.map(|name| property(&["connection", name])).into()
    }

    fn load(&self, key: &str) -> (Vec<u8>, Option<u32>) {
        let (value, version) = hostcalls::get_shared_data(key).unwrap_or_default();
        (value.unwrap_or_default(), version)
    }

    fn store(&self, key: &str, value: &[u8], version: Option<u32>) -> bool {
        // Without a version the write is unconditional. This one inserts, or fails if the key exists.
        hostcalls::set_shared_data(key, Some(value), version.or(Some(u32::MAX))).is_ok()
    }

    fn define_counter(&self, name: &str) -> Option<u32> {
        hostcalls::define_metric(MetricType::Counter, name).ok()
    }

    fn add_to_counter(&self, id: u32, amount: u32) {
        hostcalls::increment_metric(id, amount.into()).ok();
    }

    fn warn(&self, line: &str) {
        log::warn!("{line}");
    }

    fn set_state(&self, state: State, value: &str) {
        let name = match state {
            State::Token => "mcp_shield.token",
            State::Method => "mcp_shield.method",
            State::Tool => "mcp_shield.tool",
            State::Verdict => "mcp_shield.verdict",
        };
        hostcalls::set_property(vec![name], Some(value.as_bytes())).ok();
    }
}
