//! Reads one character that is written as a backslash escape, percent escapes or an HTML entity.

/// The most digits in a numeric entity, leading zeros included.
const MAX_DIGITS: usize = 12;
const ACCENTS: [&[u8]; 8] = [
    b"acute", b"grave", b"tilde", b"uml", b"circ", b"cedil", b"opf", b"scr",
];
#[rustfmt::skip]
const ENTITIES: &[(&[u8], char)] = &[
    (b"amp", '&'), (b"lt", '<'), (b"gt", '>'), (b"quot", '"'), (b"apos", '\''), (b"nbsp", ' '),
    (b"ensp", ' '), (b"emsp", ' '), (b"thinsp", ' '), (b"Tab", '\t'), (b"NewLine", '\n'),
    (b"lsquo", '\''), (b"rsquo", '\''), (b"ldquo", '"'), (b"rdquo", '"'), (b"iexcl", ' '),
    (b"iquest", ' '), (b"colon", ':'), (b"sol", '/'), (b"period", '.'), (b"comma", ','),
    (b"commat", '@'), (b"lowbar", '_'), (b"vert", '|'), (b"lsqb", '['), (b"rsqb", ']'),
    (b"shy", '\u{AD}'), (b"zwnj", '\u{200C}'), (b"zwj", '\u{200D}'), (b"lrm", '\u{200E}'),
    (b"rlm", '\u{200F}'), (b"ZeroWidthSpace", '\u{200B}'), (b"NoBreak", '\u{2060}'),
];

/// The character that the escape at the start of `text` stands for, and the escape's length.
#[inline]
pub(crate) fn unescape(text: &[u8]) -> Option<(char, usize)> {
    match text.first()? {
        b'\\' => backslash(text),
        b'%' => repeated(text, b"25", '%').or_else(|| escaped_utf8(text, b"%")),
        b'&' => repeated(text, b"amp;", '&').or_else(|| entity(text)),
        _ => None,
    }
}

/// Text that was escaped again and again, as in `%2525` or `&amp;amp;`, is opened in one step.
fn repeated(text: &[u8], again: &[u8], character: char) -> Option<(char, usize)> {
    let repeats = text
        .get(1..)?
        .chunks(again.len())
        .take_while(|chunk| chunk.iter().eq(again))
        .count();
    (repeats > 0).then_some((character, 1 + repeats * again.len()))
}

/// The character outside ASCII whose UTF-8 starts at the lowest of four `bytes`, and its length.
#[inline(always)]
pub(super) fn foreign_char(bytes: u32) -> Option<(char, usize)> {
    let tail = |at: u32| bytes >> (8 * at) & 0x3F;
    let valid =
        |code, least, length| Some((char::from_u32(code).filter(|_| code >= least)?, length));
    if bytes & 0xC0E0 == 0x80C0 {
        valid((bytes & 0x1F) << 6 | tail(1), 0x80, 2)
    } else if bytes & 0xC0_C0F0 == 0x80_80E0 {
        valid((bytes & 0x0F) << 12 | tail(1) << 6 | tail(2), 0x800, 3)
    } else if bytes & 0xC0C0_C0F8 == 0x8080_80F0 {
        valid(
            (bytes & 0x07) << 18 | tail(1) << 12 | tail(2) << 6 | tail(3),
            0x1_0000,
            4,
        )
    } else {
        None
    }
}

/// Each level of JSON inside a string doubles the backslashes, so up to eight count as one.
fn backslash(text: &[u8]) -> Option<(char, usize)> {
    let extra = backslashes(text) - 1;
    let escape = text.get(extra..)?;
    let (character, length) = match escape.get(1)? {
        b'n' => ('\n', 2),
        b'r' => ('\r', 2),
        b't' => ('\t', 2),
        b'/' => ('/', 2),
        b'\'' => ('\'', 2),
        b'e' if escape.get(2) == Some(&b'[') => ('\x1B', 2),
        b'x' => escaped_utf8(escape, b"\\x")?,
        b'u' => utf16(escape)?,
        b'U' => (char::from_u32(number(escape.get(2..10)?, 16)?)?, 10),
        b'0' | b'1' => (char::from_u32(number(escape.get(1..4)?, 8)?)?, 4),
        _ if extra > 0 => ('\\', 1),
        _ => return None,
    };
    Some((character, extra + length))
}

fn backslashes(text: &[u8]) -> usize {
    text.iter()
        .take(8)
        .take_while(|&&byte| byte == b'\\')
        .count()
}

fn utf16(escape: &[u8]) -> Option<(char, usize)> {
    if let Some(braced) = escape.strip_prefix(b"\\u{") {
        let digits = braced.iter().take(7).position(|&byte| byte == b'}')?;
        return Some((
            char::from_u32(number(braced.get(..digits)?, 16)?)?,
            digits + 4,
        ));
    }
    let first = number(escape.get(2..6)?, 16)?;
    if let Some(character) = char::from_u32(first) {
        return Some((character, 6));
    }
    let u = 6 + backslashes(escape.get(6..)?);
    let second = number(escape.get(u..u + 5)?.strip_prefix(b"u")?, 16)?;
    let character = char::decode_utf16([first as u16, second as u16])
        .next()?
        .ok()?;
    Some((character, u + 5))
}

/// A character whose UTF-8 bytes are each written as `prefix` and two hex digits.
fn escaped_utf8(text: &[u8], prefix: &[u8]) -> Option<(char, usize)> {
    let width = prefix.len() + 2;
    let mut bytes = [0; 4];
    for count in 1..=bytes.len() {
        let digits = text
            .get((count - 1) * width..count * width)?
            .strip_prefix(prefix)?;
        *bytes.get_mut(count - 1)? = number(digits, 16)? as u8;
        let ascii = bytes[0].is_ascii().then_some((bytes[0].into(), 1));
        if let Some((character, _)) = ascii.or(foreign_char(u32::from_le_bytes(bytes))) {
            return Some((character, count * width));
        }
    }
    None
}

fn entity(text: &[u8]) -> Option<(char, usize)> {
    let (start, radix) = match text {
        [_, b'#', b'x' | b'X', ..] => (3, 16),
        [_, b'#', ..] => (2, 10),
        _ => return named_entity(text.get(1..)?),
    };
    let digits = text.iter().skip(start).take(MAX_DIGITS);
    let end = start
        + digits
            .take_while(|&&byte| char::from(byte).is_digit(radix))
            .count();
    let character = char::from_u32(number(text.get(start..end)?, radix)?)?;
    Some((character, end + usize::from(text.get(end) == Some(&b';'))))
}

fn named_entity(text: &[u8]) -> Option<(char, usize)> {
    let length = text
        .iter()
        .take(16)
        .take_while(|byte| byte.is_ascii_alphabetic())
        .count();
    let name = text.get(..=length)?.strip_suffix(b";")?;
    let (&letter, accent) = name.split_first()?;
    let listed = ENTITIES
        .iter()
        .find(|(listed, _)| *listed == name)
        .map(|&(_, it)| it);
    let character = listed.or_else(|| ACCENTS.contains(&accent).then_some(char::from(letter)))?;
    Some((character, length + 2))
}

fn number(digits: &[u8], radix: u32) -> Option<u32> {
    digits.first()?;
    digits.iter().try_fold(0_u32, |value, &digit| {
        value
            .checked_mul(radix)?
            .checked_add(char::from(digit).to_digit(radix)?)
    })
}
