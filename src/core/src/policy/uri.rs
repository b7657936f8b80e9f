//! The normal form in which resource URIs are compared.

use percent_encoding::percent_decode_str;

/// How many layers of percent escapes are undone.
const MAX_DECODINGS: usize = 3;

/// A URI with one spelling: scheme and host in lower case, no user, default port or fragment,
/// escapes undone, and the path's dots and repeated slashes resolved.
#[derive(Debug, PartialEq, Eq)]
pub struct Uri {
    /// Everything before the query.
    base: String,
    /// With its `?`, or empty.
    query: String,
}

impl Uri {
    /// Normalises `text`, unless servers would disagree on what it names.
    pub fn parse(text: &str) -> Option<Self> {
        // URL parsers drop these wherever they stand.
        let text = text
            .trim_matches(|c| c <= ' ')
            .replace(['\t', '\n', '\r'], "");
        let (text, fragment) = text.split_once('#').unwrap_or((&text, ""));
        let (text, query) = text.split_at_checked(text.find('?').unwrap_or(text.len()))?;
        let (scheme, rest) = text.split_once(':').unwrap_or(("", text));
        let (scheme, rest) = (scheme.to_ascii_lowercase(), rest.replace('\\', "/"));
        let (authority, path) = split_authority(&scheme, &rest);
        let (host, query) = (
            host(&scheme, &decode(authority.unwrap_or_default())?),
            decode(query)?,
        );
        // A server that treats the whole as a path would climb from these.
        if [&host, &query, &decode(fragment)?]
            .iter()
            .any(|part| segments(part).any(|s| s == ".."))
        {
            return None;
        }
        let mut path = resolve(&decode(path)?)?;
        if scheme == "file" && !path.starts_with('/') && host.is_empty() && path != "*" {
            path.insert(0, '/');
        }
        let separator = match authority {
            Some(_) => "://",
            None if scheme.is_empty() => "",
            None => ":",
        };
        Some(Self {
            base: [&scheme, separator, &host, &path].concat(),
            query,
        })
    }

    /// The normal form.
    pub fn normal(&self) -> String {
        [self.base.as_str(), &self.query].concat()
    }

    /// The normal form, and what a server that ignores the query or a last slash would serve.
    pub fn readings(&self) -> [String; 3] {
        let bare = self.base.strip_suffix('/').unwrap_or(&self.base);
        [self.normal(), bare.into(), format!("{bare}/")]
    }
}

fn split_authority<'a>(scheme: &str, rest: &'a str) -> (Option<&'a str>, &'a str) {
    let after_slashes = match (scheme, rest.strip_prefix("//")) {
        ("http" | "https", _) => rest.trim_start_matches('/'),
        (_, Some(after_slashes)) => after_slashes,
        ("file", None) => return (Some(""), rest),
        (_, None) => return (None, rest),
    };
    let end = after_slashes.find('/').unwrap_or(after_slashes.len());
    let (authority, path) = after_slashes.split_at_checked(end).unwrap_or_default();
    (Some(authority), path)
}

fn host(scheme: &str, authority: &str) -> String {
    let is_url = matches!(scheme, "http" | "https" | "file");
    // In a scheme of the server's own, `ann@example.com` may be the resource's name.
    let host = authority
        .rsplit_once('@')
        .filter(|_| is_url)
        .map_or(authority, |(_, host)| host);
    let host = host.to_lowercase();
    if !is_url {
        return host;
    }
    let (name, port) = host
        .rsplit_once(':')
        .filter(|(_, port)| !port.contains(']'))
        .unwrap_or((&host, ""));
    match (
        scheme,
        name.trim_end_matches('.'),
        port.trim_start_matches('0'),
    ) {
        ("file", "localhost", _) => String::new(),
        ("http", name, "80") | ("https", name, "443") | (_, name, "") => name.into(),
        (_, name, port) => format!("{name}:{port}"),
    }
}

fn decode(text: &str) -> Option<String> {
    let mut text = text.to_owned();
    for _ in 0..=MAX_DECODINGS {
        let decoded = percent_decode_str(&text).decode_utf8_lossy().into_owned();
        if decoded == text {
            return (!text.contains('\0')).then_some(text);
        }
        text = decoded;
    }
    None
}

fn segments(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split(['/', '\\'])
}

/// Fails if the path climbs above its root.
fn resolve(path: &str) -> Option<String> {
    let mut kept = Vec::new();
    for segment in segments(path) {
        match segment {
            "" | "." => {}
            ".." => _ = kept.pop()?,
            _ => kept.push(segment),
        }
    }
    let root = if path.starts_with(['/', '\\']) {
        "/"
    } else {
        ""
    };
    let is_folder = !kept.is_empty() && matches!(segments(path).next_back(), Some("" | "." | ".."));
    Some([root, &kept.join("/"), if is_folder { "/" } else { "" }].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn normal(text: &str) -> Option<String> {
        Uri::parse(text).map(|uri| uri.normal())
    }

    #[test]
    fn spellings_of_one_file_share_a_normal_form() {
        for text in [
            "FILE:///etc/passwd",
            "file:/etc/passwd",
            "file:etc/passwd",
            "file://localhost/etc//passwd",
            "file:///tmp/../etc/./passwd",
            "file:///%65tc%2fpasswd",
            "file:///%2565tc/passwd",
            r"file:\\\etc\passwd",
            " file:///etc/pass\twd#top",
        ] {
            assert_eq!(
                normal(text).as_deref(),
                Some("file:///etc/passwd"),
                "{text}"
            );
        }
    }

    #[test]
    fn hosts_lose_case_user_and_default_port() {
        assert_eq!(
            normal("HTTPS://ann@Example.com.:443/A?b").as_deref(),
            Some("https://example.com/A?b")
        );
        assert_eq!(
            normal("http://example.com:08080").as_deref(),
            Some("http://example.com:8080")
        );
        assert_eq!(
            normal("users://ann@example.com").as_deref(),
            Some("users://ann@example.com")
        );
    }

    #[test]
    fn patterns_keep_their_wildcards() {
        for pattern in [
            "*",
            "file://*",
            "file:///docs/*",
            "urn:book:*",
            "https://*.example.com/*",
        ] {
            assert_eq!(normal(pattern).as_deref(), Some(pattern));
        }
    }

    #[test]
    fn what_servers_resolve_differently_has_no_normal_form() {
        for text in [
            "docs://public/../secret",
            "docs://../x",
            "file:///docs/a?/../../etc",
            "file:///a%00.txt",
        ] {
            assert_eq!(normal(text), None, "{text}");
        }
    }
}
