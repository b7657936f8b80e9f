//! Decoding of JSON strings, which is where a large message spends its parsing time.

use mcp_shield_detect::KEY_END;
use wide::u8x16;

use crate::wire::part;

const BLOCK: usize = 32;
/// A block, and the one that is copied from behind its last escape.
const WINDOW: usize = 2 * BLOCK + 2;
/// Whole blocks are copied ahead of what is decoded, so the output needs this much spare room.
pub(super) const OVERRUN: usize = WINDOW;

pub(super) struct Decoded {
    /// Source bytes, with the closing quote.
    pub read: usize,
    pub written: usize,
    pub lossy: bool,
}

/// Decodes the string that starts at `source`, just after its opening quote, into `out`.
#[inline(always)]
pub(super) fn decode(source: &[u8], out: &mut [u8], lenient: bool) -> Option<Decoded> {
    let (mut read, mut written, mut lossy) = (0, 0, false);
    loop {
        while let Some(window) = source.get(read..)?.first_chunk() {
            let (taken, escapes) =
                decode_block(window, out.get_mut(written..)?.first_chunk_mut()?)?;
            read += taken;
            written += taken - escapes;
            if taken < BLOCK {
                break;
            }
        }
        match *source.get(read)? {
            b'"' => {
                return Some(Decoded {
                    read: read + 1,
                    written,
                    lossy,
                });
            }
            b'\\' => loop {
                let escape = unescape(source.get(read..)?)?;
                let room = out.get_mut(written..)?.first_chunk_mut::<4>()?;
                written += escape.character.encode_utf8(room).len();
                read += escape.length;
                lossy |= escape.lossy;
                if source.get(read) != Some(&b'\\') {
                    break;
                }
            },
            ..b' ' if !lenient => return None,
            byte => {
                // The end markers become another invalid byte, so that text cannot forge them.
                *out.get_mut(written)? = byte.min(KEY_END - 1);
                read += 1;
                written += 1;
            }
        }
    }
}

/// Decodes a block up to the first thing that is neither plain text nor a one-letter escape.
/// Returns how many bytes it took, and how many escapes were among them.
#[inline(always)]
fn decode_block(window: &[u8; WINDOW], out: &mut [u8; WINDOW]) -> Option<(usize, usize)> {
    let block = window.first_chunk()?;
    *out.first_chunk_mut()? = *block;
    let (mut special, mut escapes) = (special_bytes(block), 0);
    while special != 0 {
        let at = special.trailing_zeros() as usize;
        let [first, letter, rest @ ..] = window.get(at..)?.first_chunk::<{ BLOCK + 2 }>()?;
        let byte = *SHORT_ESCAPES.get(usize::from(*letter))?;
        if *first != b'\\' || byte == 0 || at == BLOCK - 1 {
            return Some((at, escapes));
        }
        // The remainder changes nothing, but saves the bounds check.
        let room = out.get_mut((at - escapes) % BLOCK..)?;
        let [decoded, after @ ..] = room.first_chunk_mut::<{ BLOCK + 1 }>()?;
        (*decoded, *after) = (byte, *rest);
        escapes += 1;
        special &= !(0b11 << at);
    }
    Some((BLOCK, escapes))
}

/// A bit for each quote, backslash, control character and end marker.
#[inline(always)]
fn special_bytes(block: &[u8; BLOCK]) -> u32 {
    let (lanes, _) = block.as_chunks::<16>();
    lanes.iter().rev().fold(0, |mask, lane| {
        let bytes = u8x16::from_array(*lane);
        // Adding 2 wraps the markers around to the control characters: one test finds both.
        let shifted = bytes + u8x16::splat(2);
        let special = shifted.min(u8x16::splat(b' ' + 1)).simd_eq(shifted)
            | bytes.simd_eq(u8x16::splat(b'"'))
            | bytes.simd_eq(u8x16::splat(b'\\'));
        mask << 16 | special.to_bitmask()
    })
}

struct Escape {
    character: char,
    length: usize,
    lossy: bool,
}

/// What each one-letter escape stands for, or 0. A table, since a branch on it is mispredicted.
const SHORT_ESCAPES: [u8; 256] = {
    let mut table = [0; 256];
    let mut rest = table.as_mut_slice();
    let mut letter = 0u8;
    while let [entry, tail @ ..] = rest {
        *entry = match letter {
            b'"' | b'\\' | b'/' => letter,
            b'b' => 8,
            b'f' => 12,
            b'n' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            _ => 0,
        };
        letter = letter.wrapping_add(1);
        rest = tail;
    }
    table
};

#[inline(always)]
fn unescape(source: &[u8]) -> Option<Escape> {
    match *SHORT_ESCAPES.get(usize::from(*source.get(1)?))? {
        0 => unescape_unicode(source),
        byte => Some(Escape {
            character: char::from(byte & 0x7F),
            length: 2,
            lossy: false,
        }),
    }
}

#[inline(always)]
fn unescape_unicode(source: &[u8]) -> Option<Escape> {
    let first = code_unit(source)?;
    if let Some(character) = char::from_u32(first.into()) {
        return Some(Escape {
            character,
            length: 6,
            lossy: false,
        });
    }
    let pair = code_unit(part(source, 6..))
        .and_then(|second| char::decode_utf16([first, second]).next()?.ok());
    Some(match pair {
        Some(character) => Escape {
            character,
            length: 12,
            lossy: false,
        },
        None => Escape {
            character: char::REPLACEMENT_CHARACTER,
            length: 6,
            lossy: true,
        },
    })
}

/// The value of `\uXXXX`, from all four digits at once.
#[inline(always)]
fn code_unit(source: &[u8]) -> Option<u16> {
    const ONES: u32 = 0x0101_0101;
    let [b'\\', b'u', digits @ ..] = *source.first_chunk::<6>()? else {
        return None;
    };
    let digits = u32::from_be_bytes(digits);
    // The top bit of each byte says whether that byte lies in the range.
    let within = |bytes: u32, low: u8, high: u8| {
        bytes.wrapping_add(ONES * u32::from(0x80 - low))
            & !bytes.wrapping_add(ONES * u32::from(0x7F - high))
    };
    let valid = within(digits, b'0', b'9') | within(digits | (ONES * 0x20), b'a', b'f');
    if valid & !digits & (ONES * 0x80) != ONES * 0x80 {
        return None;
    }
    let nibbles = (digits & (ONES * 0x0F)) + (digits >> 6 & ONES) * 9;
    let pairs = (nibbles | nibbles >> 4) & 0x00FF_00FF;
    Some((pairs | pairs >> 8) as u16)
}

/// Translates rising offsets in one string's decoded text to offsets in the document's source.
pub struct SourceOffsets<'a> {
    pub(super) source: &'a [u8],
    pub(super) read: usize,
    pub(super) written: usize,
}

impl SourceOffsets<'_> {
    /// Where the text at `offset` is spelled. Never inside an escape or a character.
    pub fn of(&mut self, offset: usize) -> usize {
        loop {
            let rest = part(self.source, self.read..);
            let inside_character = matches!(rest.first(), Some(0x80..=0xBF));
            if rest.is_empty() || (self.written >= offset && !inside_character) {
                return self.read;
            }
            let (read, written) = match rest.starts_with(b"\\").then(|| unescape(rest)).flatten() {
                Some(escape) => (escape.length, escape.character.len_utf8()),
                None => {
                    let wanted = rest
                        .get(..offset.saturating_sub(self.written))
                        .unwrap_or(rest);
                    let plain = memchr::memchr(b'\\', wanted).unwrap_or(wanted.len()).max(1);
                    (plain, plain)
                }
            };
            self.read += read;
            self.written += written;
        }
    }
}
