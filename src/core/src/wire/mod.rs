//! The formats on the wire. Nothing here knows about policy.

pub mod framing;
pub mod http;
pub mod json;
pub mod percent;
pub mod rpc;
pub mod splice;
pub mod sse;

use wide::u8x16;

/// The UTF-8 byte order mark, which some clients skip and others do not.
pub const BOM: &[u8] = b"\xEF\xBB\xBF";

/// `bytes` without a leading byte order mark.
pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(BOM).unwrap_or(bytes)
}

/// The bytes in `range`, or none if it lies outside: slicing that cannot panic.
pub(crate) fn part<R>(bytes: &[u8], range: R) -> &[u8]
where
    R: std::slice::SliceIndex<[u8], Output = [u8]>,
{
    bytes.get(range).unwrap_or_default()
}

/// `==` for long texts. In wasm, that compares one byte at a time.
pub(crate) fn are_equal(first: &[u8], second: &[u8]) -> bool {
    let ((blocks, rest), (other_blocks, other_rest)) = (first.as_chunks(), second.as_chunks());
    let is_same = |(&a, &b)| u8x16::from_array(a) == u8x16::from_array(b);
    first.len() == second.len()
        && rest == other_rest
        && blocks.iter().zip(other_blocks).all(is_same)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_are_equal_only_in_every_byte_and_in_length() {
        for length in 1..70 {
            let text = vec![b'a'; length];
            assert!(are_equal(&text, &text));
            assert!(!are_equal(&text, &vec![b'a'; length + 16]));
            for at in 0..length {
                let mut other = text.clone();
                other[at] = b'b';
                assert!(!are_equal(&text, &other), "byte {at} of {length}");
            }
        }
    }
}
