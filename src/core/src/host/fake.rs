//! A host in memory, for tests and fuzzing. The module does not link it.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use super::{Host, State};

/// A host whose inputs are set, and whose outputs are read, through its fields.
#[derive(Default)]
pub struct FakeHost {
    /// The time.
    pub now_ms: Cell<u64>,
    /// The client's address.
    pub client_address: Vec<u8>,
    /// Verified claims by metadata key.
    pub claims: BTreeMap<String, serde_json::Value>,
    /// The names in the client's certificate.
    pub mtls_identities: Vec<Vec<u8>>,
    /// Shared values and their versions.
    pub shared: RefCell<BTreeMap<String, (Vec<u8>, u32)>>,
    /// Counters in the order of their definition.
    pub counters: RefCell<Vec<(String, u64)>>,
    /// The lines that were logged.
    pub lines: RefCell<Vec<String>>,
    /// The filter state.
    pub state: RefCell<BTreeMap<State, String>>,
}

impl FakeHost {
    /// A counter's value; 0 if it was never defined.
    pub fn counter(&self, name: &str) -> u64 {
        let counters = self.counters.borrow();
        counters
            .iter()
            .filter(|(known, _)| known == name)
            .map(|(_, value)| value)
            .sum()
    }
}

impl Host for FakeHost {
    fn now_ms(&self) -> u64 {
        self.now_ms.get()
    }

    fn random(&self) -> [u8; 16] {
        [7; 16]
    }

    fn client_address(&self) -> Vec<u8> {
        self.client_address.clone()
    }

    fn verified_claims(&self, metadata_key: &str) -> Option<serde_json::Value> {
        self.claims.get(metadata_key).cloned()
    }

    fn mtls_identities(&self) -> Vec<Vec<u8>> {
        self.mtls_identities.clone()
    }

    fn load(&self, key: &str) -> (Vec<u8>, Option<u32>) {
        let entry = self.shared.borrow().get(key).cloned();
        entry.map_or((Vec::new(), None), |(value, version)| {
            (value, Some(version))
        })
    }

    fn store(&self, key: &str, value: &[u8], version: Option<u32>) -> bool {
        let is_current = self.load(key).1 == version;
        if is_current {
            let entry = (value.into(), version.unwrap_or(0).wrapping_add(1));
            self.shared.borrow_mut().insert(key.into(), entry);
        }
        is_current
    }

    fn define_counter(&self, name: &str) -> Option<u32> {
        let mut counters = self.counters.borrow_mut();
        counters.push((name.into(), 0));
        u32::try_from(counters.len() - 1).ok()
    }

    fn add_to_counter(&self, id: u32, amount: u32) {
        if let Some((_, value)) = self.counters.borrow_mut().get_mut(id as usize) {
            *value += u64::from(amount);
        }
    }

    fn warn(&self, line: &str) {
        self.lines.borrow_mut().push(line.into());
    }

    fn set_state(&self, state: State, value: &str) {
        self.state.borrow_mut().insert(state, value.into());
    }
}
