//! What HTTP headers say about a message.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

/// The first revision of MCP without sessions, and with headers that repeat the body.
const STATELESS_REVISION: &[u8] = b"2026-07-28";

/// A header map as Envoy gives it: names in lower case, values in any encoding.
#[derive(Clone, Copy)]
pub struct Headers<'a>(pub &'a [(&'a [u8], &'a [u8])]);

impl<'a> Headers<'a> {
    /// Every value of a header.
    pub fn all(self, name: &str) -> impl Iterator<Item = &'a [u8]> {
        let named = self
            .0
            .iter()
            .filter(move |(key, _)| *key == name.as_bytes());
        named.map(|(_, value)| *value)
    }

    /// The first value of a header.
    pub fn get(self, name: &str) -> Option<&'a [u8]> {
        self.all(name).next()
    }

    /// The body's declared length.
    pub fn content_length(self) -> Option<u64> {
        str::from_utf8(self.get("content-length")?)
            .ok()?
            .parse()
            .ok()
    }

    /// Whether trailers may be the first sign that the body is complete.
    ///
    /// Envoy drops those of a chunked HTTP/1.1 body, but its decompressor adds some. Of that, only
    /// the server's `Vary` leaves a trace.
    pub fn may_end_in_trailers(self) -> bool {
        let is_plainly_chunked = self.get("transfer-encoding").is_some()
            && self.get("trailer").is_none()
            && !self.mentions("vary", "accept-encoding");
        self.content_length().is_none() && !is_plainly_chunked
    }

    /// Whether the body has a coding other than `identity`.
    pub fn is_compressed(self) -> bool {
        self.all("content-encoding")
            .flat_map(|value| value.split(|&byte| byte == b','))
            .map(<[u8]>::trim_ascii)
            .any(|coding| !coding.is_empty() && !coding.eq_ignore_ascii_case(b"identity"))
    }

    /// Whether the content type is given more than once, or names more than one charset.
    pub fn repeats_content_type(self) -> bool {
        self.all("content-type").nth(1).is_some()
            || self.all("content-type").any(|value| value.contains(&b','))
            || self.charsets().nth(1).is_some()
    }

    /// Whether the content type names a charset other than UTF-8.
    pub fn has_other_charset(self) -> bool {
        self.charsets().any(|charset| {
            !charset.eq_ignore_ascii_case(b"utf-8") && !charset.eq_ignore_ascii_case(b"utf8")
        })
    }

    /// Whether a header holds `text` anywhere, in any case, which is how clients test a media type.
    pub fn mentions(self, name: &str, text: &str) -> bool {
        let mut places = self.all(name).flat_map(|value| value.windows(text.len()));
        places.any(|place| place.eq_ignore_ascii_case(text.as_bytes()))
    }

    /// Whether the request follows MCP's revision 2026-07-28 or a later one.
    pub fn is_stateless_revision(self) -> bool {
        self.all("mcp-protocol-version")
            .map(<[u8]>::trim_ascii)
            .any(|version| {
                version.first().is_some_and(u8::is_ascii_digit) && version >= STATELESS_REVISION
            })
    }

    /// The credential in `Authorization`, the same for all spellings that a server takes as one.
    pub fn token(self) -> Option<&'a [u8]> {
        let value = self.get("authorization")?.trim_ascii();
        // Servers stop after the token's word, and Envoy joins a repeated header with a comma.
        let words = value.split(|byte| byte.is_ascii_whitespace() || matches!(byte, b',' | b'"'));
        let mut words = words.filter(|word| !word.is_empty());
        let first = words.clone().next()?;
        // Some look for the scheme anywhere in the value.
        if words
            .any(|word| word.eq_ignore_ascii_case(b"bearer") || word.eq_ignore_ascii_case(b"basic"))
        {
            return words.next();
        }
        let after_scheme = value.strip_prefix(first).map(<[u8]>::trim_ascii);
        after_scheme.filter(|rest| !rest.is_empty()).or(Some(value))
    }

    fn charsets(self) -> impl Iterator<Item = &'a [u8]> {
        self.all("content-type")
            .flat_map(|value| value.split(|byte| matches!(byte, b';' | b',')))
            .filter_map(|parameter| {
                let mut halves = parameter.splitn(2, |&byte| byte == b'=');
                // By prefix, since Python also reads RFC 2231's `charset*`.
                let name = halves.next()?.trim_ascii().get(.."charset".len())?;
                let value = halves.next()?.trim_ascii();
                let unquoted = value
                    .strip_prefix(b"\"")
                    .and_then(|v| v.strip_suffix(b"\""));
                name.eq_ignore_ascii_case(b"charset")
                    .then_some(unquoted.unwrap_or(value))
            })
    }
}

/// The name in an `Mcp-Name` header, which may be wrapped as `=?base64?…?=`.
pub fn decode_name_header(value: &[u8]) -> Option<Cow<'_, [u8]>> {
    match value
        .strip_prefix(b"=?base64?")
        .and_then(|rest| rest.strip_suffix(b"?="))
    {
        Some(encoded) => STANDARD.decode(encoded).ok().map(Cow::Owned),
        None => Some(value.into()),
    }
}

/// Whether a POST to `target` belongs to the HTTP+SSE transport of 2024, which alone puts the
/// session in the query.
pub fn is_legacy_transport(target: &[u8]) -> bool {
    target
        .split(|byte| matches!(byte, b'?' | b'&'))
        .skip(1)
        .any(|parameter| {
            parameter.starts_with(b"sessionId=") || parameter.starts_with(b"session_id=")
        })
}
