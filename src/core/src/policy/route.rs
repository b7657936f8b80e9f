//! Which endpoint covers a request, under every reading that a server could give its path.

use crate::config::{ConfigError, require};
use crate::wire::percent;

/// A host name without case, port or trailing dot.
pub fn host_name(authority: &str) -> String {
    let name = match authority.rsplit_once(':') {
        Some((name, port)) if !port.contains(']') => name,
        _ => authority,
    };
    name.trim_end_matches('.').to_ascii_lowercase()
}

/// A request target without its query.
pub fn path_of(target: &[u8]) -> &[u8] {
    target
        .split(|byte| matches!(byte, b'?' | b'#'))
        .next()
        .unwrap_or_default()
}

/// A `path_prefix` in normal form: lower case and no slash at the end, so `/` is empty.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Prefix(Vec<u8>);

impl Prefix {
    pub(super) fn compile(path: &str) -> Result<Self, ConfigError> {
        require(
            path.starts_with('/') && path.len() <= 256,
            "must start with / and have up to 256 bytes",
        )?;
        require(
            !path.contains(|c: char| {
                c.is_whitespace() || c.is_control() || matches!(c, '?' | '#' | '*')
            }),
            "must be a plain path, without spaces, ?, # or *",
        )?;
        let decoded = percent::decode(path.as_bytes());
        Ok(Self(read(&decoded, Quirks::THOROUGH).to_ascii_lowercase()))
    }

    /// Whether dropping some of the segments of `path` can leave this prefix.
    fn can_be_left_of(&self, path: &[u8]) -> bool {
        let is_slash = |byte: &u8| *byte == b'/';
        let mut segments = path.split(is_slash);
        self.0
            .split(is_slash)
            .all(|wanted| segments.any(|segment| segment.eq_ignore_ascii_case(wanted)))
    }

    /// Whether `path` is this prefix or lies under it, whatever its case.
    pub(super) fn covers(&self, path: &[u8]) -> bool {
        path.split_at_checked(self.0.len())
            .is_some_and(|(start, rest)| {
                start.eq_ignore_ascii_case(&self.0) && matches!(rest.first(), None | Some(b'/'))
            })
    }
}

/// The candidate that covers a path.
pub struct Route<T> {
    /// The one with the longest prefix under any reading.
    pub winner: T,
    /// The server might serve another candidate's path, whose policy would then be dodged.
    pub is_ambiguous: bool,
}

/// Picks among `candidates` for a request target.
pub fn find<'a, T: Copy>(
    target: &[u8],
    candidates: impl Iterator<Item = (&'a Prefix, T)> + Clone,
) -> Option<Route<T>> {
    let length = |(prefix, _): &(&Prefix, T)| prefix.0.len();
    let longest = |path: &[u8]| {
        candidates
            .clone()
            .filter(|(prefix, _)| prefix.covers(path))
            .max_by_key(length)
    };
    let path = path_of(target);
    if has_one_reading(path) {
        return longest(path).map(|(_, winner)| Route {
            winner,
            is_ambiguous: false,
        });
    }
    let mut winners: Vec<_> = readings(path).map(|reading| longest(&reading)).collect();
    let resolved = winners.last().copied().flatten();
    let unpredictable = unpredictable_segments(path);
    if let Some(segments) = &unpredictable {
        let reachable = candidates
            .clone()
            .filter(|(prefix, _)| prefix.can_be_left_of(segments));
        winners.extend(reachable.map(Some));
    }
    let (prefix, winner) = winners.iter().flatten().copied().max_by_key(length)?;
    // A shorter prefix is a rival unless the path plainly leads through it to the winner's.
    let is_rival =
        |other: &Prefix| other != prefix && (unpredictable.is_some() || !other.covers(&prefix.0));
    let has_rival = winners.iter().flatten().any(|(other, _)| is_rival(other));
    let climbs_out = resolved.is_some_and(|(resolved, _)| resolved != prefix);
    Some(Route {
        winner,
        is_ambiguous: has_rival || climbs_out,
    })
}

fn has_one_reading(path: &[u8]) -> bool {
    path.starts_with(b"/")
        && !path
            .iter()
            .any(|byte| matches!(byte, b'%' | b';' | b'\\' | ..=b' '))
        && !path
            .array_windows()
            .any(|pair| matches!(pair, b"//" | b"/."))
}

/// The ways to read `path`. The most thorough comes last.
fn readings(path: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    percent::layers(path).flat_map(|path| Quirks::all().map(move |quirks| read(&path, quirks)))
}

/// What `..` undoes depends on whether a server decodes, splits and merges before or after. If the
/// path gives cause for any of that, this is all its segments, of which any might be left.
fn unpredictable_segments(path: &[u8]) -> Option<Vec<u8>> {
    let is_odd = path.iter().any(|byte| matches!(byte, b'%' | b';' | b'\\'))
        || path.array_windows().any(|pair| pair == b"//");
    let decoded = percent::decode(path);
    let climbs = decoded.array_windows().any(|pair| pair == b"..");
    (is_odd && climbs).then(|| {
        read(
            &decoded,
            Quirks {
                resolves_dots: false,
                ..Quirks::THOROUGH
            },
        )
    })
}

/// What a server does to a path beyond merging slashes.
#[derive(Clone, Copy)]
struct Quirks {
    /// A URL parser takes `//name/path` for a host and a path.
    takes_host: bool,
    splits_at_backslash: bool,
    /// Drops `;parameters`, and whatever follows a decoded `?`, `#` or NUL.
    cuts_segments: bool,
    resolves_dots: bool,
}

impl Quirks {
    const THOROUGH: Self = Self {
        takes_host: false,
        splits_at_backslash: true,
        cuts_segments: true,
        resolves_dots: true,
    };

    /// Every combination, ending with `THOROUGH`.
    fn all() -> impl Iterator<Item = Self> {
        (0..16).map(|bits| Self {
            takes_host: bits & 8 == 0,
            splits_at_backslash: bits & 4 != 0,
            cuts_segments: bits & 2 != 0,
            resolves_dots: bits & 1 != 0,
        })
    }
}

fn read(path: &[u8], quirks: Quirks) -> Vec<u8> {
    let is_slash = |byte: &u8| *byte == b'/' || (quirks.splits_at_backslash && *byte == b'\\');
    let has_host = quirks.takes_host && path.iter().take(2).all(is_slash);
    let mut normal = Vec::with_capacity(path.len());
    for mut segment in path
        .split(is_slash)
        .filter(|segment| !segment.is_empty())
        .skip(has_host.into())
    {
        if quirks.cuts_segments {
            let mut pieces = segment.split(|byte| matches!(byte, b';' | b'?' | b'#' | 0));
            segment = pieces.next().unwrap_or_default().trim_ascii();
        }
        match segment {
            b"" => {}
            b"." if quirks.resolves_dots => {}
            b".." if quirks.resolves_dots => {
                normal.truncate(memchr::memrchr(b'/', &normal).unwrap_or(0))
            }
            _ => {
                normal.push(b'/');
                normal.extend_from_slice(segment);
            }
        }
    }
    normal
}

#[cfg(test)]
mod tests {
    use super::*;

    fn route(target: &str) -> Option<(&'static str, bool)> {
        let prefixes = ["/mcp", "/mcp/admin/", "/playground"]
            .map(|path| (Prefix::compile(path).unwrap(), path));
        let route = find(
            target.as_bytes(),
            prefixes.iter().map(|(prefix, path)| (prefix, *path)),
        )?;
        Some((route.winner, route.is_ambiguous))
    }

    #[test]
    fn every_spelling_of_a_prefix_is_covered() {
        for target in [
            "/mcp",
            "/MCP/",
            "/mcp?x=/a",
            "//mcp",
            "/a/../mcp",
            "/a/%2e%2e/mcp",
            "/%6dcp",
            "/%256dcp",
            r"/a\..\mcp",
            "/mcp;a=b",
            "/mcp%2fx",
            "/mcp/../a",
            "/a/..;/mcp",
            "//host/mcp",
            "/./mcp",
            "/a%2fb/%2e%2e/mcp",
            "/a%2fb/../%6dcp",
        ] {
            assert_eq!(route(target), Some(("/mcp", false)), "{target}");
        }
    }

    #[test]
    fn a_prefix_matches_whole_segments_only() {
        for target in ["/", "", "/mcpx", "/a/mcp", "/a?/mcp", "/mcp.json"] {
            assert_eq!(route(target), None, "{target}");
        }
    }

    #[test]
    fn the_longest_prefix_wins() {
        for target in ["/mcp/admin", "/mcp/%61dmin/x", "/mcp/x/../admin"] {
            assert_eq!(route(target), Some(("/mcp/admin/", false)), "{target}");
        }
    }

    #[test]
    fn a_path_that_leads_to_two_endpoints_is_ambiguous() {
        for target in [
            "/playground/../mcp",
            "/mcp/../playground",
            "/mcp/admin/..",
            "/mcp//../admin/..",
            "/mcp/x%2fy/%2e%2e/%61dmin",
        ] {
            assert_eq!(
                route(target).map(|(_, is_ambiguous)| is_ambiguous),
                Some(true),
                "{target}"
            );
        }
    }

    #[test]
    fn host_names_lose_case_port_and_trailing_dot() {
        assert_eq!(host_name("A.Example.:8443"), "a.example");
        assert_eq!(host_name("[::1]:80"), "[::1]");
        assert_eq!(host_name("[::1]"), "[::1]");
    }
}
