//! Counts requests in fixed windows, exactly across workers and in bounded memory.
//!
//! Envoy never frees a shared-data key, so none is made from a token. Windows live in a hash table
//! with a fixed number of buckets, one key each. The hash is salted, so that a client cannot aim
//! invented tokens at its own bucket to push its window out.

use std::cell::OnceCell;

use sha2::{Digest, Sha256};

use crate::events::Counter;
use crate::host::Host;
use crate::shared_data::SharedData;

const WINDOW_MS: u64 = 60_000;
const BUCKETS: u16 = 8192;
const WINDOWS_PER_BUCKET: usize = 64;
const SALT_KEY: &str = "mcp_shield/1/salt";

/// A limit is used up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Exceeded {
    pub retry_after_seconds: u64,
}

/// One worker's access to the table.
pub(crate) struct Limiter {
    salt: OnceCell<Vec<u8>>,
    pub evictions: Counter,
}

impl Default for Limiter {
    fn default() -> Self {
        Self {
            salt: OnceCell::new(),
            evictions: Counter::new("rate_evictions".into()),
        }
    }
}

impl Limiter {
    /// Counts `amount` requests in the window that `subject` identifies. A `limit` of 0 is none.
    pub fn charge(
        &self,
        host: &impl Host,
        shared: &SharedData,
        subject: &[&[u8]],
        amount: u32,
        limit: u32,
    ) -> Result<(), Exceeded> {
        if limit == 0 || amount == 0 {
            return Ok(());
        }
        let mut hash = Sha256::new_with_prefix(self.salt(host, shared));
        subject.iter().for_each(|part| hash.update(part));
        let [low, high, hash @ ..]: [u8; 32] = hash.finalize().into();
        let key = format!(
            "mcp_shield/1/rate/{}",
            u16::from_le_bytes([low, high]) % BUCKETS
        );

        let now_ms = host.now_ms();
        let fresh = Window {
            owner: hash.first_chunk().copied().unwrap_or_default(),
            opened_ms: now_ms,
            count: amount,
        };
        let (mut window, mut evicted) = (fresh, false);
        let counted = shared.update(host, &key, |bucket| {
            (window, evicted) = add(bucket, fresh);
            true
        });
        self.evictions.add(host, evicted.into());
        if counted && window.count <= limit {
            return Ok(());
        }
        let left_ms = window.closes_ms().saturating_sub(now_ms).min(WINDOW_MS);
        Err(Exceeded {
            retry_after_seconds: if counted { left_ms.div_ceil(1000) } else { 1 },
        })
    }

    fn salt(&self, host: &impl Host, shared: &SharedData) -> &[u8] {
        self.salt.get_or_init(|| {
            let mut salt = Vec::new();
            shared.update(host, SALT_KEY, |stored| {
                let is_new = stored.is_empty();
                if is_new {
                    stored.extend(host.random());
                }
                salt.clone_from(stored);
                is_new
            });
            salt
        })
    }
}

/// Adds `fresh` to its owner's open window. Returns that, and whether another was pushed out.
fn add(bucket: &mut Vec<u8>, fresh: Window) -> (Window, bool) {
    let stored = bucket.as_chunks().0.iter().filter_map(Window::decode);
    let mut windows: Vec<_> = stored
        .filter(|window| fresh.opened_ms < window.closes_ms())
        .collect();
    let own = windows
        .iter()
        .position(|window| window.owner == fresh.owner);
    let window = own
        .map(|index| windows.swap_remove(index))
        .map_or(fresh, |open| Window {
            count: open.count.saturating_add(fresh.count),
            ..open
        });
    // The lowest count goes: that can forgive a few requests, but never refuses an innocent one.
    let is_full = windows.len() >= WINDOWS_PER_BUCKET;
    let counts = windows.iter().map(|window| window.count).zip(0..);
    if let Some((_, lowest)) = counts.min().filter(|_| is_full) {
        windows.swap_remove(lowest);
    }
    bucket.clear();
    windows
        .iter()
        .chain([&window])
        .for_each(|window| window.encode(bucket));
    (window, is_full)
}

#[derive(Clone, Copy)]
struct Window {
    owner: [u8; 12],
    opened_ms: u64,
    count: u32,
}

impl Window {
    fn closes_ms(&self) -> u64 {
        self.opened_ms.saturating_add(WINDOW_MS)
    }

    fn decode(bytes: &[u8; 24]) -> Option<Self> {
        let (owner, rest) = bytes.split_first_chunk()?;
        let (opened_ms, count) = rest.split_first_chunk()?;
        Some(Self {
            owner: *owner,
            opened_ms: u64::from_le_bytes(*opened_ms),
            count: u32::from_le_bytes(*count.first_chunk()?),
        })
    }

    fn encode(&self, out: &mut Vec<u8>) {
        out.extend(self.owner);
        out.extend(self.opened_ms.to_le_bytes());
        out.extend(self.count.to_le_bytes());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::fake::FakeHost;

    #[test]
    fn a_window_opens_at_the_first_request_and_lasts_a_minute() {
        let (host, limiter) = (FakeHost::default(), Limiter::default());
        let charge_at = |now_ms| {
            host.now_ms.set(now_ms);
            limiter
                .charge(&host, &SharedData::default(), &[b"token"], 1, 2)
                .map_err(|over| over.retry_after_seconds)
        };
        assert_eq!(charge_at(50_000), Ok(()));
        assert_eq!(charge_at(70_000), Ok(()));
        assert_eq!(charge_at(70_500), Err(40));
        assert_eq!(charge_at(109_999), Err(1));
        assert_eq!(charge_at(110_000), Ok(()));
    }

    #[test]
    fn workers_share_their_counts() {
        let host = FakeHost::default();
        assert!(
            Limiter::default()
                .charge(&host, &SharedData::default(), &[b"token"], 1, 1)
                .is_ok()
        );
        assert!(
            Limiter::default()
                .charge(&host, &SharedData::default(), &[b"token"], 1, 1)
                .is_err()
        );
        assert!(
            Limiter::default()
                .charge(&host, &SharedData::default(), &[b"other"], 1, 1)
                .is_ok()
        );
    }

    #[test]
    fn a_full_bucket_keeps_its_size_and_its_heavy_users() {
        let window = |owner, count| Window {
            owner: [owner; 12],
            opened_ms: 0,
            count,
        };
        let mut bucket = Vec::new();
        add(&mut bucket, window(0, 5));
        let evictions = (1..=200)
            .filter(|&owner| add(&mut bucket, window(owner, 1)).1)
            .count();
        assert_eq!(evictions, 201 - WINDOWS_PER_BUCKET);
        assert_eq!(bucket.len(), WINDOWS_PER_BUCKET * 24);
        assert_eq!(add(&mut bucket, window(0, 1)).0.count, 6);
    }
}
