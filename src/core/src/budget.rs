//! The memory in which a worker keeps messages that have only partly arrived.
//!
//! A VM that runs out of memory fails every request, so the total is capped. The bytes live here
//! and not in their streams, so that a slow sender's can be taken away when others need the room.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

/// How long a message may take to arrive before it gives way to newer ones.
const GRACE_MS: u64 = 2000;

/// A cap on the bytes that many streams hold together.
pub(crate) struct Budget {
    limit: usize,
    ledger: RefCell<Ledger>,
}

#[derive(Default)]
struct Ledger {
    used: usize,
    issued: u64,
    /// Oldest first.
    held: BTreeMap<Ticket, Vec<u8>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Ticket {
    since_ms: u64,
    number: u64,
}

/// There was no room for a message, or its room was taken away. Holds the bytes that were offered.
#[derive(Debug, PartialEq)]
pub(crate) struct OverBudget(pub Vec<u8>);

impl Budget {
    pub fn new(limit: usize) -> Rc<Self> {
        Rc::new(Self {
            limit,
            ledger: RefCell::default(),
        })
    }
}

impl Ledger {
    fn remove(&mut self, ticket: Ticket) -> Option<Vec<u8>> {
        let bytes = self.held.remove(&ticket)?;
        self.used -= bytes.capacity();
        Some(bytes)
    }
}

/// One stream's share of a [`Budget`], given back when it is dropped.
pub(crate) struct Held {
    budget: Rc<Budget>,
    ticket: Option<Ticket>,
}

impl Held {
    pub fn new(budget: &Rc<Budget>) -> Self {
        Self {
            budget: Rc::clone(budget),
            ticket: None,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.ticket.is_none()
    }

    /// Takes out what was kept, followed by `chunk`. Either `keep` or `finish` must come next.
    ///
    /// The buffer grows by doubling, but not beyond `expected` bytes while that is enough.
    pub fn take_with(
        &mut self,
        chunk: Vec<u8>,
        expected: Option<u64>,
    ) -> Result<Vec<u8>, OverBudget> {
        let Some(ticket) = self.ticket else {
            return Ok(chunk);
        };
        let Some(mut bytes) = self.budget.ledger.borrow_mut().remove(ticket) else {
            return Err(OverBudget(chunk));
        };
        let needed = bytes.len() + chunk.len();
        let expected = expected.and_then(|expected| usize::try_from(expected).ok());
        if let Some(expected) = expected.filter(|expected| (needed..2 * needed).contains(expected))
        {
            bytes.reserve_exact(expected - bytes.len());
        }
        bytes.extend_from_slice(&chunk);
        Ok(bytes)
    }

    /// Keeps `bytes` until the next chunk, at the cost of the oldest messages if need be.
    pub fn keep(&mut self, bytes: Vec<u8>, now_ms: u64) -> Result<(), OverBudget> {
        let mut ledger = self.budget.ledger.borrow_mut();
        ledger.issued += 1;
        let ticket = *self.ticket.get_or_insert(Ticket {
            since_ms: now_ms,
            number: ledger.issued,
        });
        while ledger.used + bytes.capacity() > self.budget.limit {
            let oldest = ledger.held.keys().next().copied();
            let overdue =
                |oldest: &Ticket| *oldest < ticket && oldest.since_ms + GRACE_MS <= now_ms;
            match oldest.filter(overdue) {
                Some(oldest) => ledger.remove(oldest),
                None => return Err(OverBudget(bytes)),
            };
        }
        ledger.used += bytes.capacity();
        ledger.held.insert(ticket, bytes);
        Ok(())
    }

    /// Ends the current message: whatever is kept next is a new one.
    pub fn finish(&mut self) {
        if let Some(ticket) = self.ticket.take() {
            self.budget.ledger.borrow_mut().remove(ticket);
        }
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.finish();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_sender_gives_way_once_its_grace_is_over() {
        let budget = Budget::new(100);
        let (mut slow, mut early, mut late) =
            (Held::new(&budget), Held::new(&budget), Held::new(&budget));
        assert_eq!(slow.keep(vec![0; 80], 0), Ok(()));
        assert_eq!(
            early.keep(vec![1; 80], GRACE_MS - 1),
            Err(OverBudget(vec![1; 80]))
        );
        assert_eq!(late.keep(vec![2; 80], GRACE_MS), Ok(()));
        assert_eq!(slow.take_with(vec![0], None), Err(OverBudget(vec![0])));
        assert_eq!(late.take_with(vec![2], None), Ok(vec![2; 81]));
    }

    #[test]
    fn trickling_does_not_renew_the_grace() {
        let budget = Budget::new(100);
        let (mut slow, mut other) = (Held::new(&budget), Held::new(&budget));
        slow.keep(vec![0; 80], 0).unwrap();
        let bytes = slow.take_with(Vec::new(), None).unwrap();
        slow.keep(bytes, GRACE_MS).unwrap();
        assert_eq!(other.keep(vec![1; 80], GRACE_MS), Ok(()));
    }

    #[test]
    fn a_stream_that_vanishes_gives_its_room_back() {
        let budget = Budget::new(100);
        Held::new(&budget).keep(vec![0; 100], 0).unwrap();
        assert_eq!(Held::new(&budget).keep(vec![0; 100], 0), Ok(()));
    }
}
