//! Looking around in a parsed document.

use std::iter;
use std::ops::Range;

use super::{Kind, Node, SourceOffsets};
use crate::wire::part;

/// A parsed document, borrowed from its source and its [`Parser`](super::Parser).
pub struct Document<'a> {
    source: &'a [u8],
    root: &'a Node,
    nodes: &'a [Node],
    text: &'a [u8],
}

impl<'a> Document<'a> {
    pub(super) fn new(source: &'a [u8], nodes: &'a [Node], text: &'a [u8]) -> Option<Self> {
        Some(Self {
            source,
            root: nodes.first()?,
            nodes,
            text,
        })
    }

    /// The top-level value.
    pub fn root(&self) -> Value<'_> {
        Value {
            document: self,
            node: self.root,
            index: 0,
        }
    }

    /// A part of the decoded text, as given by [`Value::text_span`].
    pub fn text(&self, span: Range<usize>) -> &'a [u8] {
        part(self.text, span)
    }

    /// The key or string whose decoded text holds `offset`.
    pub fn string_at(&self, offset: usize) -> Option<Value<'_>> {
        let after = self
            .nodes
            .partition_point(|node| node.text_start as usize <= offset);
        self.value(after.checked_sub(1)?)
            .filter(|value| value.kind() == Kind::String)
    }

    pub(super) fn value(&self, index: usize) -> Option<Value<'_>> {
        Some(Value {
            document: self,
            node: self.nodes.get(index)?,
            index,
        })
    }
}

/// A value or key in a [`Document`].
#[derive(Clone, Copy)]
pub struct Value<'a> {
    document: &'a Document<'a>,
    node: &'a Node,
    index: usize,
}

impl<'a> Value<'a> {
    /// The document that this is part of.
    pub fn document(self) -> &'a Document<'a> {
        self.document
    }

    /// What this is.
    pub fn kind(self) -> Kind {
        self.node.kind
    }

    /// Where this is spelled in the source.
    pub fn span(self) -> Range<usize> {
        self.node.source_start as usize..self.node.source_end as usize
    }

    /// This as it is spelled in the source.
    pub fn source(self) -> &'a [u8] {
        part(self.document.source, self.span())
    }

    /// Where this string, or all the keys and strings in this container, lie in the decoded text.
    pub fn text_span(self) -> Range<usize> {
        self.node.text_start as usize..self.node.text_end as usize
    }

    /// The decoded text, if this is a string. A leniently read one may be invalid UTF-8.
    pub fn text(self) -> Option<&'a [u8]> {
        (self.kind() == Kind::String).then(|| self.document.text(self.text_span()))
    }

    /// The decoded text, if this is a string that every decoder reads alike.
    pub fn as_str(self) -> Option<&'a str> {
        str::from_utf8(self.text().filter(|_| !self.node.lossy)?).ok()
    }

    /// Translates offsets in this string's decoded text back to the source.
    pub fn source_offsets(self) -> SourceOffsets<'a> {
        SourceOffsets {
            source: part(self.document.source, ..self.span().end.saturating_sub(1)),
            read: self.span().start + 1,
            written: self.text_span().start,
        }
    }

    /// The elements, if this is an array.
    pub fn elements(self) -> impl Iterator<Item = Value<'a>> {
        self.children_if(Kind::Array)
    }

    /// The keys and their values, duplicates included, if this is an object.
    pub fn members(self) -> impl Iterator<Item = (Value<'a>, Value<'a>)> {
        let mut children = self.children_if(Kind::Object);
        iter::from_fn(move || Some((children.next()?, children.next()?)))
    }

    /// The member named `key`: the last of several, as clients and servers read it.
    pub fn get(self, key: &str) -> Option<Value<'a>> {
        let named = self
            .members()
            .filter(|(name, _)| name.text() == Some(key.as_bytes()));
        named.last().map(|(_, value)| value)
    }

    /// Every member that some decoder takes for `key`: duplicates, and those in another case.
    pub fn get_all(self, key: &str) -> impl Iterator<Item = Value<'a>> {
        self.members()
            .filter(move |(name, _)| same_ignoring_case(name.text().unwrap_or_default(), key))
            .map(|(_, value)| value)
    }

    /// This value and all the keys and values inside it, in source order.
    pub fn descendants(self) -> impl Iterator<Item = Value<'a>> {
        self.nodes().filter_map(|index| self.document.value(index))
    }

    /// A key, at any depth, that its object has twice or that holds a lone surrogate.
    pub fn ambiguous_key(self) -> Option<Value<'a>> {
        let mut keys = Vec::new();
        for object in self
            .descendants()
            .filter(|value| value.kind() == Kind::Object)
        {
            keys.clear();
            keys.extend(object.members().map(|(key, _)| key));
            keys.sort_unstable_by_key(|key| (key.text_span().len(), key.text(), key.index));
            let repeated = keys.array_windows().find(|[a, b]| a.text() == b.text());
            let found = repeated.map(|[_, later]| later);
            if let Some(key) = found.or_else(|| keys.iter().find(|key| key.node.lossy)) {
                return Some(*key);
            }
        }
        None
    }

    /// The indexes of this node and of all inside it.
    pub(super) fn nodes(self) -> Range<usize> {
        self.index..self.node.next as usize
    }

    fn children_if(self, kind: Kind) -> impl Iterator<Item = Value<'a>> {
        let end = if self.kind() == kind {
            self.node.next as usize
        } else {
            0
        };
        let mut next = self.index + 1;
        iter::from_fn(move || {
            let child = self.document.value(next).filter(|_| next < end)?;
            next = child.node.next as usize;
            Some(child)
        })
    }
}

/// Whether a decoder that ignores case, as Go's does, takes `key` for `name`.
pub fn same_ignoring_case(key: &[u8], name: &str) -> bool {
    // Through upper case, the long s and the dotless i fold to ASCII, as the Kelvin sign does.
    fn fold(text: &str) -> impl Iterator<Item = Option<char>> {
        text.chars()
            .map(|letter| letter.to_uppercase().next()?.to_lowercase().next())
    }
    if key.is_ascii() && name.is_ascii() {
        return key.eq_ignore_ascii_case(name.as_bytes());
    }
    str::from_utf8(key).is_ok_and(|key| fold(key).eq(fold(name)))
}
