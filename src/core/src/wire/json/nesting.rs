//! Finds where a JSON object or array ends while it is still arriving.
//!
//! A body that ends in trailers never reports its last chunk, so the end must come from the bytes.

use wide::u8x16;

use super::is_space;
use crate::wire::part;

/// Counts brackets outside strings, resuming where it stopped.
#[derive(Default)]
pub struct Nesting {
    seen: usize,
    depth: usize,
    in_string: bool,
}

impl Nesting {
    /// The length of the first object or array, once `so_far` holds all of it.
    ///
    /// Each call passes everything received so far, of which the last `fresh` bytes are new.
    pub fn end(&mut self, so_far: &[u8], fresh: usize) -> Option<usize> {
        // Most chunks stop in mid-text and cannot be the last, so the counting can wait.
        let mut tail = so_far.iter().rev().take(fresh);
        if !matches!(tail.find(|&&byte| !is_space(byte)), Some(b'}' | b']')) {
            return None;
        }
        loop {
            if self.in_string {
                let quote = closing_quote(so_far, self.seen);
                self.seen = quote.map_or(so_far.len(), |quote| quote + 1);
                self.in_string = quote.is_none();
            }
            let byte = *so_far.get(self.seen)?;
            self.seen += 1;
            match byte {
                b'"' => self.in_string = true,
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' if self.depth <= 1 => return Some(self.seen),
                b'}' | b']' => self.depth -= 1,
                _ => {}
            }
        }
    }
}

fn closing_quote(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        if let Some(candidates) = quotes_without_one_backslash(bytes, at) {
            if candidates == 0 {
                at += 16;
                continue;
            }
            at += candidates.trailing_zeros() as usize;
        }
        if *bytes.get(at)? == b'"' {
            let before = part(bytes, ..at).iter().rev();
            if before.take_while(|&&byte| byte == b'\\').count() % 2 == 0 {
                return Some(at);
            }
        }
        at += 1;
    }
}

/// A bit for each quote in the 16 bytes at `at`, except the plain `\"` of JSON inside a string.
fn quotes_without_one_backslash(bytes: &[u8], at: usize) -> Option<u32> {
    let window = bytes.get(at.checked_sub(2)?..)?.first_chunk::<18>()?;
    let equal = |offset: usize, byte: u8| {
        let lane = u8x16::from_array(*window.get(offset..)?.first_chunk()?);
        Some(lane.simd_eq(u8x16::splat(byte)))
    };
    Some((equal(2, b'"')? & (!equal(1, b'\\')? | equal(0, b'\\')?)).to_bitmask())
}
