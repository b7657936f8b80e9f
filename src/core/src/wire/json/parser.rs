//! The grammar: source bytes in, nodes and decoded text out.

use mcp_shield_detect::{KEY_END, STRING_END};

use super::{Document, Kind, Node, is_space, string};
use crate::wire::{part, without_bom};

/// How deep a strictly read document may nest.
pub const MAX_STRICT_DEPTH: usize = 256;
/// How many keys and values a document may hold.
pub const MAX_VALUES: usize = 1 << 22;

/// Which documents are accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// RFC 8259 in UTF-8 and nothing after it: what every server reads alike.
    Strict,
    /// What any client accepts: also a byte order mark, invalid UTF-8, `NaN`, `Infinity`, control
    /// characters in strings and any depth. Reading stops after the first value.
    Lenient,
}

/// Why a document was not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// It is not JSON in the chosen dialect.
    Syntax,
    /// It nests deeper than [`MAX_STRICT_DEPTH`].
    TooDeep,
    /// It has more than [`MAX_VALUES`] keys and values, or 4 GiB.
    TooLarge,
}

/// Buffers that are reused from one document to the next.
#[derive(Default)]
pub struct Parser {
    nodes: Vec<Node>,
    text: Vec<u8>,
    open: Vec<u32>,
}

impl Parser {
    /// Reads one JSON value.
    pub fn parse<'a>(
        &'a mut self,
        source: &'a [u8],
        dialect: Dialect,
    ) -> Result<Document<'a>, Error> {
        let strict = dialect == Dialect::Strict;
        if strict && str::from_utf8(source).is_err() {
            return Err(Error::Syntax);
        }
        let (mut pass, result) = self.start(source, dialect)?.run();
        result?;
        if strict && pass.peek().is_some() {
            return Err(Error::Syntax);
        }
        Document::new(source, &self.nodes, &self.text).ok_or(Error::Syntax)
    }

    /// Reads as much as makes sense of a document that is cut short or broken.
    pub fn parse_start<'a>(&'a mut self, source: &'a [u8]) -> Option<Document<'a>> {
        let (mut pass, result) = self.start(source, Dialect::Lenient).ok()?.run();
        if result.is_err() {
            // A number at the cut may have lost digits.
            pass.nodes.pop_if(|last| {
                last.kind == Kind::Number && last.source_end as usize == source.len()
            });
            while !pass.open.is_empty() {
                pass.close();
            }
        }
        Document::new(source, &self.nodes, &self.text)
    }

    fn start<'a>(&'a mut self, source: &'a [u8], dialect: Dialect) -> Result<Pass<'a>, Error> {
        u32::try_from(source.len()).map_err(|_| Error::TooLarge)?;
        self.nodes.clear();
        self.open.clear();
        // Decoding never grows a string, and its end marker takes the place of a quote.
        let room = source.len() + string::OVERRUN;
        if self.text.len() < room {
            self.text.reserve_exact(room - self.text.len());
            self.text.resize(room, 0);
        }
        let lenient = dialect == Dialect::Lenient;
        Ok(Pass {
            source,
            at: if lenient {
                source.len() - without_bom(source).len()
            } else {
                0
            },
            text: &mut self.text,
            written: 0,
            nodes: &mut self.nodes,
            open: &mut self.open,
            lenient,
        })
    }
}

struct Pass<'a> {
    source: &'a [u8],
    at: usize,
    text: &'a mut [u8],
    written: usize,
    nodes: &'a mut Vec<Node>,
    /// The containers that are not closed yet, as indexes into `nodes`.
    open: &'a mut Vec<u32>,
    lenient: bool,
}

/// All of this is inlined into `run`, which keeps the cursors in registers.
impl Pass<'_> {
    /// Returns the pass as well, so that one that failed can be closed.
    fn run(self) -> (Self, Result<(), Error>) {
        // A local copy, unlike an argument, need not be kept up to date in memory.
        let mut local = Self { ..self };
        let result = local.document();
        (local, result)
    }

    #[inline(always)]
    fn document(&mut self) -> Result<(), Error> {
        let mut expects_key = false;
        loop {
            if expects_key {
                self.key()?;
            }
            let opened = self.value()?;
            let mut first = opened;
            expects_key = loop {
                let Some(container) = self.innermost() else {
                    return Ok(());
                };
                let in_object = container == Kind::Object;
                match self.peek() {
                    Some(b'}') if in_object => {}
                    Some(b']') if !in_object => {}
                    _ if first => break in_object,
                    Some(b',') => {
                        self.at += 1;
                        break in_object;
                    }
                    _ => return Err(Error::Syntax),
                }
                self.at += 1;
                self.close();
                first = false;
            };
        }
    }

    #[inline(always)]
    fn key(&mut self) -> Result<(), Error> {
        if self.peek() != Some(b'"') {
            return Err(Error::Syntax);
        }
        self.string()?;
        if self.peek() != Some(b':') {
            return Err(Error::Syntax);
        }
        self.at += 1;
        if self.peek() == Some(b'"')
            && let Some(marker) = self.text.get_mut(self.written.wrapping_sub(1))
        {
            *marker = KEY_END;
        }
        Ok(())
    }

    /// Reads a scalar, or opens a container and returns true.
    #[inline(always)]
    fn value(&mut self) -> Result<bool, Error> {
        let kind = match self.peek() {
            Some(b'"') => return self.string().map(|()| false),
            Some(b'{') => Kind::Object,
            Some(b'[') => Kind::Array,
            _ => return self.literal().map(|()| false),
        };
        if !self.lenient && self.open.len() == MAX_STRICT_DEPTH {
            return Err(Error::TooDeep);
        }
        let index = self.nodes.len() as u32;
        self.push(kind, 1, 0, false)?;
        self.open.push(index);
        Ok(true)
    }

    #[inline(always)]
    fn string(&mut self) -> Result<(), Error> {
        let out = self.text.get_mut(self.written..).ok_or(Error::Syntax)?;
        let decoded = string::decode(part(self.source, self.at + 1..), out, self.lenient)
            .ok_or(Error::Syntax)?;
        *out.get_mut(decoded.written).ok_or(Error::Syntax)? = STRING_END;
        self.push(
            Kind::String,
            decoded.read + 1,
            decoded.written,
            decoded.lossy,
        )?;
        self.written += decoded.written + 1;
        Ok(())
    }

    #[inline(always)]
    fn literal(&mut self) -> Result<(), Error> {
        let rest = part(self.source, self.at..);
        let word = |word: &[u8]| rest.starts_with(word).then_some(word.len());
        let (kind, length) = match rest {
            [b't', ..] => (Kind::Bool, word(b"true")),
            [b'f', ..] => (Kind::Bool, word(b"false")),
            [b'n', ..] => (Kind::Null, word(b"null")),
            [b'N', ..] if self.lenient => (Kind::Number, word(b"NaN")),
            [b'I', ..] if self.lenient => (Kind::Number, word(b"Infinity")),
            [b'-', b'I', ..] if self.lenient => (Kind::Number, word(b"-Infinity")),
            _ => (Kind::Number, number_length(rest)),
        };
        self.push(kind, length.ok_or(Error::Syntax)?, 0, false)
    }

    #[inline(always)]
    fn push(&mut self, kind: Kind, read: usize, written: usize, lossy: bool) -> Result<(), Error> {
        if self.nodes.len() == MAX_VALUES {
            return Err(Error::TooLarge);
        }
        self.nodes.push(Node {
            kind,
            lossy,
            source_start: self.at as u32,
            source_end: (self.at + read) as u32,
            text_start: self.written as u32,
            text_end: (self.written + written) as u32,
            next: self.nodes.len() as u32 + 1,
        });
        self.at += read;
        Ok(())
    }

    #[inline(always)]
    fn close(&mut self) {
        let next = self.nodes.len() as u32;
        let index = self.open.pop();
        if let Some(node) = index.and_then(|index| self.nodes.get_mut(index as usize)) {
            node.source_end = self.at as u32;
            node.text_end = self.written as u32;
            node.next = next;
        }
    }

    #[inline(always)]
    fn innermost(&self) -> Option<Kind> {
        Some(self.nodes.get(*self.open.last()? as usize)?.kind)
    }

    /// Skips white space and returns the byte after it.
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        loop {
            let byte = *self.source.get(self.at)?;
            if !is_space(byte) {
                return Some(byte);
            }
            self.at += 1;
        }
    }
}

fn number_length(bytes: &[u8]) -> Option<usize> {
    let digits_end = |from: usize| {
        let digits = part(bytes, from..)
            .iter()
            .take_while(|byte| byte.is_ascii_digit());
        Some(from + digits.count()).filter(|&end| end > from)
    };
    let start = usize::from(bytes.first() == Some(&b'-'));
    let mut end = match bytes.get(start) {
        Some(b'0') => start + 1,
        _ => digits_end(start)?,
    };
    if bytes.get(end) == Some(&b'.') {
        end = digits_end(end + 1)?;
    }
    if matches!(bytes.get(end), Some(b'e' | b'E')) {
        let signed = matches!(bytes.get(end + 1), Some(b'+' | b'-'));
        end = digits_end(end + 1 + usize::from(signed))?;
    }
    Some(end)
}
