//! Writes event lines, and thins them in a flood.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::time::{Duration, UNIX_EPOCH};

use serde::Serialize;

use super::{Counter, Event, MARKER, SUPPRESSED_KIND, Suppressed};
use crate::host::Host;

/// Each kind has its own allowance, so that a flood of cheap refusals cannot hide an injection.
const LINES_PER_SECOND: u32 = 100;

/// One worker's log.
pub(crate) struct Log {
    second: Cell<u64>,
    written: RefCell<BTreeMap<&'static str, u32>>,
    unreported: Cell<u64>,
    pub suppressed: Counter,
}

impl Default for Log {
    fn default() -> Self {
        Self {
            second: Cell::default(),
            written: RefCell::default(),
            unreported: Cell::default(),
            suppressed: Counter::new("events_suppressed".into()),
        }
    }
}

impl Log {
    /// Writes the event that `describe` makes from the time, unless `kind` has had its share.
    pub fn write(
        &self,
        host: &impl Host,
        kind: &'static str,
        describe: impl FnOnce(String) -> Event,
    ) {
        let now_ms = host.now_ms();
        if self.admit(kind, now_ms / 1000) {
            write_line(host, &describe(timestamp(now_ms)));
        } else {
            self.unreported.update(|count| count + 1);
            self.suppressed.add(host, 1);
        }
    }

    pub fn report_suppressed(&self, host: &impl Host) {
        let suppressed = self.unreported.take();
        if suppressed > 0 {
            let time = timestamp(host.now_ms());
            write_line(
                host,
                &Suppressed {
                    time,
                    kind: SUPPRESSED_KIND.into(),
                    suppressed,
                },
            );
        }
    }

    fn admit(&self, kind: &'static str, second: u64) -> bool {
        let mut written = self.written.borrow_mut();
        if self.second.replace(second) != second {
            written.clear();
        }
        let count = written.entry(kind).or_default();
        *count = count.saturating_add(1);
        *count <= LINES_PER_SECOND
    }
}

fn write_line(host: &impl Host, line: &impl Serialize) {
    if let Ok(json) = serde_json::to_string(line) {
        host.warn(&[MARKER, &json].concat());
    }
}

fn timestamp(now_ms: u64) -> String {
    /// The formatter fails beyond the year 9999.
    const LATEST_MS: u64 = 253_402_300_799_999;
    humantime::format_rfc3339_millis(UNIX_EPOCH + Duration::from_millis(now_ms.min(LATEST_MS)))
        .to_string()
}
