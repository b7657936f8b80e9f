//! The JSON scanner, held to `serde_json`.

use mcp_shield_core::wire::json::{Dialect, Error, Kind, Nesting, Parser, PathCursor, Step, Value};
use serde::de::IgnoredAny;

/// The scanner accepts what `serde_json` accepts, reads the same values, and knows where they lie.
pub fn agrees_with_serde_json(source: &[u8]) {
    let mut parser = Parser::default();
    // Skipping a value checks its grammar alone: lone surrogates, huge numbers and any depth pass.
    let is_json =
        str::from_utf8(source).is_ok_and(|text| serde_json::from_str::<IgnoredAny>(text).is_ok());
    match parser.parse(source, Dialect::Strict) {
        Err(Error::TooDeep) => {}
        strict => assert_eq!(strict.is_ok(), is_json),
    }
    assert!(parser.parse(source, Dialect::Lenient).is_ok() || !is_json);
    if let Some(start) = parser.parse_start(source) {
        assert!(
            start
                .root()
                .descendants()
                .all(|value| value.span().end <= source.len())
        );
    }
    let Ok(expected) = serde_json::from_slice::<serde_json::Value>(source) else {
        return;
    };
    for dialect in [Dialect::Strict, Dialect::Lenient] {
        let document = parser.parse(source, dialect).unwrap();
        assert_eq!(rebuild(document.root()), expected);
        document
            .root()
            .descendants()
            .for_each(offsets_lead_to_the_source);
        end_is_found_in_any_chunks(source, document.root());
        paths_are_right_in_any_order(document.root());
    }
}

fn rebuild(value: Value) -> serde_json::Value {
    match value.kind() {
        Kind::Object => value
            .members()
            .map(|(key, value)| (key.as_str().unwrap(), rebuild(value)))
            .collect(),
        Kind::Array => value.elements().map(rebuild).collect(),
        Kind::String => value.as_str().unwrap().into(),
        Kind::Number | Kind::Bool | Kind::Null => serde_json::from_slice(value.source()).unwrap(),
    }
}

fn offsets_lead_to_the_source(value: Value) {
    let Some(text) = value.as_str() else { return };
    let (mut offsets, source) = (value.source_offsets(), value.source());
    let mut start = 1;
    for (at, character) in text.char_indices() {
        let end =
            offsets.of(value.text_span().start + at + character.len_utf8()) - value.span().start;
        let spelling = [b"\"", &source[start..end], b"\""].concat();
        assert_eq!(
            serde_json::from_slice::<char>(&spelling).unwrap(),
            character
        );
        start = end;
    }
}

fn end_is_found_in_any_chunks(source: &[u8], root: Value) {
    if !matches!(root.kind(), Kind::Object | Kind::Array) {
        return;
    }
    for size in [1, 7, 33, source.len()] {
        let (mut nesting, mut received) = (Nesting::default(), 0);
        let end = source.chunks(size).find_map(|chunk| {
            received += chunk.len();
            nesting.end(&source[..received], chunk.len())
        });
        assert_eq!(end, Some(root.span().end), "in chunks of {size}");
    }
}

fn paths_are_right_in_any_order(root: Value) {
    let mut all = Vec::new();
    list_paths(root, Vec::new(), &mut all);
    let mut cursor = PathCursor::default();
    let forwards_and_back = all.iter().chain(all.iter().rev());
    for (value, path) in forwards_and_back.chain(all.iter().step_by(3)) {
        assert_eq!(cursor.path_to(*value).collect::<Vec<_>>(), *path);
    }
    // A path that is cut short leaves the deeper stops behind.
    for (turn, (value, path)) in all.iter().enumerate() {
        let steps = turn % 5;
        assert!(
            cursor
                .path_to(*value)
                .take(steps)
                .eq(path.iter().copied().take(steps))
        );
    }
}

fn list_paths<'a>(
    value: Value<'a>,
    path: Vec<Step<'a>>,
    all: &mut Vec<(Value<'a>, Vec<Step<'a>>)>,
) {
    all.push((value, path.clone()));
    let then = |step| [&path[..], &[step]].concat();
    for (index, element) in value.elements().enumerate() {
        list_paths(element, then(Step::Index(index)), all);
    }
    for (key, member) in value.members() {
        let path = then(Step::Key(key.text().unwrap()));
        all.push((key, path.clone()));
        list_paths(member, path, all);
    }
}
