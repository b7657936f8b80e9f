//! Decoding of JSON strings, which is where a large message spends its parsing time.

use mcp_shield_detect::KEY_END;
use wide::u8x16;

use crate::wire::part;

const BLOCK: usize = 64;
/// A block, and the one that is copied from behind its last escape.
const WINDOW: usize = 2 * BLOCK + 2;
/// Whole blocks are copied ahead of what is decoded, so the output needs this much spare room.
pub(super) const OVERRUN: usize = WINDOW;
/// Up to this length a string is read 16 bytes at a time.
const SHORT: usize = 64;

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
        let plain = copy_plain(source.get(read..)?, out.get_mut(written..)?)?;
        (read, written) = (read + plain, written + plain);
        let rest = source.get(read..)?;
        if read >= SHORT && !matches!(rest, [b'"', ..] | [b'\\', b'u', ..]) {
            let (taken, escapes) = decode_blocks(rest, out.get_mut(written..)?)?;
            (read, written) = (read + taken, written + taken - escapes);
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

/// Copies the plain text among the first [`SHORT`] bytes, and returns its length.
#[inline(always)]
fn copy_plain(source: &[u8], out: &mut [u8]) -> Option<usize> {
    let mut length = 0;
    for &lane in source.as_chunks().0.iter().take(SHORT / 16) {
        *out.get_mut(length..)?.first_chunk_mut()? = lane;
        match SPECIALS.among(u8x16::from_array(lane)) {
            0 => length += 16,
            special => return Some(length + special.trailing_zeros() as usize),
        }
    }
    Some(length)
}

/// Decodes up to the first thing that is neither plain text nor a one-letter escape, or nearly to
/// the end. Returns how many bytes it took, and how many escapes were among them.
#[inline(never)]
fn decode_blocks(source: &[u8], out: &mut [u8]) -> Option<(usize, usize)> {
    let (specials, mut read, mut escapes) = (*std::hint::black_box(&SPECIALS), 0, 0);
    while let Some(window) = source.get(read..)?.first_chunk::<WINDOW>() {
        let out = out.get_mut(read - escapes..)?.first_chunk_mut::<WINDOW>()?;
        let lanes = lanes(window.first_chunk()?);
        *out.first_chunk_mut::<BLOCK>()? = bytemuck::cast(lanes);
        let mut special = lanes
            .iter()
            .rev()
            .fold(0, |all, lane| all << 16 | u64::from(specials.among(*lane)));
        let mut found = 0;
        while special != 0 {
            let at = special.trailing_zeros() as usize;
            let [first, letter, rest @ ..] = window.get(at..)?.first_chunk::<{ BLOCK + 2 }>()?;
            let byte = *SHORT_ESCAPES.get(usize::from(*letter))?;
            if *first != b'\\' || byte == 0 || at == BLOCK - 1 {
                return Some((read + at, escapes + found));
            }
            // The remainder changes nothing, but saves the bounds check.
            let room = out.get_mut((at - found) % BLOCK..)?;
            let [decoded, after @ ..] = room.first_chunk_mut::<{ BLOCK + 1 }>()?;
            (*decoded, *after) = (byte, bytemuck::cast(self::lanes(rest)));
            found += 1;
            special &= !(0b11 << at);
        }
        (read, escapes) = (read + BLOCK, escapes + found);
    }
    Some((read, escapes))
}

/// Vectors, since a plain copy of this size would be a call to the host.
#[inline(always)]
fn lanes(block: &[u8; BLOCK]) -> [u8x16; BLOCK / 16] {
    let lane =
        |at: usize| u8x16::from_array(block.as_chunks().0.get(at).copied().unwrap_or_default());
    std::array::from_fn(lane)
}

#[derive(Clone, Copy)]
struct Specials {
    quote: u8x16,
    backslash: u8x16,
    /// Adding this wraps the end markers around to the lowest signed values, just below the control
    /// characters: one comparison with `plain` finds both.
    shift: u8x16,
    plain: u8x16,
}

const SPECIALS: Specials = Specials {
    quote: u8x16::splat(b'"'),
    backslash: u8x16::splat(b'\\'),
    shift: u8x16::splat(0x80_u8.wrapping_sub(KEY_END)),
    plain: u8x16::splat(0x80_u8.wrapping_sub(KEY_END) + b' '),
};

impl Specials {
    /// A bit for each quote, backslash, control character and end marker.
    #[inline(always)]
    fn among(&self, bytes: u8x16) -> u32 {
        let is_low = (bytes + self.shift)
            .cast_signed()
            .simd_lt(self.plain.cast_signed());
        (is_low.cast_unsigned() | bytes.simd_eq(self.quote) | bytes.simd_eq(self.backslash))
            .to_bitmask()
    }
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
