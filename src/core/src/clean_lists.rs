//! Remembers the definitions in which nothing was found, since a server lists the same ones to
//! every client.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::{Rc, Weak};

use mcp_shield_detect::{Carrier, Scan};

use crate::shield::Guard;
use crate::wire::are_equal;

const MAX_LISTS: usize = 64;
const MAX_BYTES: usize = 2 << 20;

/// One worker's latest clean lists, the oldest first.
#[derive(Default)]
pub(crate) struct CleanLists(RefCell<VecDeque<CleanList>>);

struct CleanList {
    /// Another endpoint may have other rules. While this is held, none gets the same address.
    guard: Weak<Guard>,
    /// The whole text: comparing it is faster than any hash that a server could not forge.
    text: Box<[u8]>,
}

impl CleanLists {
    /// Scans `text` with the rules of `guard`, unless it is a list that they have just found clean.
    pub fn scan<'a>(&self, guard: &'a Rc<Guard>, text: &[u8], carrier: Carrier) -> Scan<'a> {
        if carrier != Carrier::Definition || text.len() > MAX_BYTES {
            return guard.policy.scanner.scan(text, carrier);
        }
        let clean = Scan {
            findings: Vec::new(),
            complete: true,
        };
        let mut lists = self.0.borrow_mut();
        let is_same = |list: &CleanList| {
            list.guard.as_ptr() == Rc::as_ptr(guard) && are_equal(&list.text, text)
        };
        if lists.iter().any(is_same) {
            return clean;
        }
        let scan = guard.policy.scanner.scan(text, carrier);
        if scan == clean {
            let bytes = |lists: &VecDeque<CleanList>| {
                lists.iter().map(|list| list.text.len()).sum::<usize>()
            };
            while lists.len() >= MAX_LISTS || bytes(&lists) + text.len() > MAX_BYTES {
                lists.pop_front();
            }
            lists.push_back(CleanList {
                guard: Rc::downgrade(guard),
                text: text.into(),
            });
        }
        scan
    }
}
