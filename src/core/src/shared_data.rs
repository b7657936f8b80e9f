//! Changes to the values that all workers share.

use crate::events::Counter;
use crate::host::Host;

/// Two workers that did nothing but write one key were seen to need 76 tries.
const MAX_ATTEMPTS: usize = 1000;

pub(crate) struct SharedData {
    pub errors: Counter,
}

impl Default for SharedData {
    fn default() -> Self {
        Self {
            errors: Counter::new("shared_data_errors".into()),
        }
    }
}

impl SharedData {
    /// Changes a value as one step. `change` may run many times, and returns whether to write.
    ///
    /// If the write never gets through, that is counted and the result is false.
    pub fn update(
        &self,
        host: &impl Host,
        key: &str,
        mut change: impl FnMut(&mut Vec<u8>) -> bool,
    ) -> bool {
        let written = (0..MAX_ATTEMPTS).any(|_| {
            let (mut value, version) = host.load(key);
            !change(&mut value) || host.store(key, &value, version)
        });
        self.errors.add(host, (!written).into());
        written
    }
}
