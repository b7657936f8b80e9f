//! The formats on the wire. Nothing here knows about policy.

pub mod framing;
pub mod http;
pub mod json;
pub mod percent;
pub mod rpc;
pub mod splice;
pub mod sse;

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
