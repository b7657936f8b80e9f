//! The normal form in which resource URIs are compared.

use crate::wire::percent;

/// Mark the ends of the host and of the path, so that a wildcard in one cannot reach into the next.
const HOST_END: char = '\0';
const PATH_END: char = '\u{1}';

/// A URI with one spelling: scheme and host in lower case, no user, default port or fragment,
/// escapes undone, and the path's dots and repeated slashes resolved.
#[derive(Debug, PartialEq, Eq)]
pub struct Uri {
    /// The scheme and, after `://`, the host.
    origin: String,
    path: String,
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
        let (scheme, spelled) = text.split_once(':').unwrap_or(("", text));
        let (scheme, rest) = (scheme.to_ascii_lowercase(), spelled.replace('\\', "/"));
        let (authority, path) = split_authority(&scheme, &rest);
        let host = host(&scheme, &decode(authority.unwrap_or_default())?);
        let (decoded_path, query) = (decode(path)?, decode(query)?);

        // What `..` undoes depends on whether a server decodes, splits and merges before or after,
        // and one that takes the whole URI for a path climbs from its other parts too.
        let has_backslash = spelled.contains('\\');
        let is_odd = has_backslash || path.contains('%') || path.contains("//");
        let climbs = |part: &str| segments(part).any(|segment| segment == "..");
        if (is_odd && climbs(&decoded_path))
            || [&host, &query, &decode(fragment)?]
                .into_iter()
                .any(|part| climbs(part))
            || (has_backslash && scheme != "file")
        {
            return None;
        }
        let mut path = resolve(&decoded_path)?;
        if scheme == "file" && !path.starts_with('/') && host.is_empty() && path != "*" {
            path.insert(0, '/');
        }
        let separator = match authority {
            Some(_) => "://",
            None if scheme.is_empty() => "",
            None => ":",
        };
        Some(Self {
            origin: [&scheme, separator, &host].concat(),
            path,
            query,
        })
    }

    /// The normal form.
    pub fn normal(&self) -> String {
        [self.origin.as_str(), &self.path, &self.query].concat()
    }

    /// What a deny list is matched against: also what a server that ignores case, the query or a
    /// last slash would serve.
    pub(super) fn readings(&self) -> Vec<String> {
        let bare = [&self.origin, self.path.trim_end_matches('/')].concat();
        let readings = [self.normal(), format!("{bare}/"), bare];
        readings
            .into_iter()
            .flat_map(|reading| [reading.to_lowercase(), reading])
            .collect()
    }

    /// What an allow list is matched against: the normal form with its parts marked.
    pub(super) fn delimited(&self) -> String {
        let Self {
            origin,
            path,
            query,
        } = self;
        format!("{origin}{HOST_END}{path}{PATH_END}{query}")
    }

    /// The same for an entry of that list, in which a last `*` covers all that follows.
    pub(super) fn delimited_pattern(&self) -> String {
        let delimited = self.delimited();
        let pattern = if self.origin.is_empty() {
            delimited.trim_start_matches(HOST_END)
        } else {
            &delimited
        };
        let open_ended = pattern.trim_end_matches([HOST_END, PATH_END]);
        if open_ended.ends_with('*') {
            open_ended
        } else {
            pattern
        }
        .into()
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
    let decoded = percent::decode(text.as_bytes());
    let is_final = percent::layers(&decoded).nth(1).is_none();
    let decoded = String::from_utf8_lossy(&decoded);
    (is_final && !decoded.contains([HOST_END, PATH_END])).then(|| decoded.into())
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
    use crate::policy::NameList;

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
    fn an_allowed_wildcard_stays_in_its_part() {
        for (pattern, uri, expected) in [
            ("https://*.example.com/*", "https://a.example.com/b?c", true),
            (
                "https://*.example.com/*",
                "https://evil.test/.example.com/",
                false,
            ),
            ("file:///srv/*.md", "file:///srv/a/b.md", true),
            ("file:///srv/*.md", "file:///srv/id_rsa?.md", false),
            ("*.md", "file:///srv/a.md", true),
            ("docs://*", "docs://a/b", true),
            ("*", "urn:a", true),
            ("config://app", "CONFIG://App", true),
        ] {
            let list = NameList::from_iter([Uri::parse(pattern).unwrap().delimited_pattern()]);
            assert_eq!(
                list.matches(&Uri::parse(uri).unwrap().delimited()),
                expected,
                "{pattern} on {uri}"
            );
        }
    }

    #[test]
    fn what_servers_resolve_differently_has_no_normal_form() {
        for text in [
            "docs://public/../secret",
            "docs://../x",
            "file:///srv/docs/a%2fb%2fc/../../../etc/passwd",
            "file:///etc//../passwd",
            r"docs://h/public/a\b/../../secret",
            r"https://good.example\@evil.example/",
            "file:///docs/a?/../../etc",
            "file:///a%00.txt",
        ] {
            assert_eq!(normal(text), None, "{text}");
        }
    }
}
