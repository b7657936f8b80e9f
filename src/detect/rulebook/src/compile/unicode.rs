//! Builds the [`Alphabet`] from Unicode's decompositions and its list of confusable characters.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::Interner;
use crate::alphabet::{Alphabet, Folded, PAGE};

/// The table covers the first two planes. Later ones hold ideographs and invisibles only.
const COVERED: u32 = 0x2_0000;

/// Readings that Unicode's data does not give. Cyrillic letters read as their Latin look-alike if
/// they have one, in either case, so that Russian folds like any Latin text.
#[rustfmt::skip]
const READINGS: &[(&str, &str)] = &[
    ("аαᴀ", "a"), ("вβʙ", "b"), ("сᴄ", "c"), ("дđðᴅ", "d"), ("еэєεᴇ", "e"), ("фꜰ", "f"),
    ("бɢ", "g"), ("нʜ", "h"), ("іıιɪ", "i"), ("јжᴊ", "j"), ("кκᴋ", "k"), ("лłʟ", "l"),
    ("мᴍ", "m"), ("пɴ", "n"), ("оøοᴏ", "o"), ("рρᴘ", "p"), ("ыꞯ", "q"), ("гґʀ", "r"),
    ("ѕꜱ", "s"), ("тτᴛ", "t"), ("иᴜ", "u"), ("ьъᴠ", "v"), ("шщᴡ", "w"), ("хχ", "x"),
    ("уʏ", "y"), ("зᴢ", "z"), ("ц", "cz"), ("ч", "cq"), ("ю", "ju"), ("я", "ja"),
    ("ß", "ss"), ("æ", "ae"), ("œ", "oe"),
    ("‘’‚‛ʼ´′", "'"), ("“”„‟«»「」『』″", "\""), ("‐‑‒–—―−", "-"), ("、", ","),
    ("。", ". "), ("！", "! "), ("？", "? "), ("¡¿\u{2800}", " "), ("\u{85}\u{2028}\u{2029}", "\n"),
    ("【〔⟦", "["), ("】〕⟧", "]"), ("《〈⟨‹", "<"), ("》〉⟩›", ">"), ("∕⁄", "/"), ("│∣", "|"),
];

pub(super) fn alphabet() -> Result<Alphabet, String> {
    let mut listed = READINGS
        .iter()
        .flat_map(|(characters, _)| characters.chars());
    if let Some(dead) = listed.find(|&it| is_far_from_latin(it)) {
        return Err(format!(
            "`{dead}` has a reading, but lies in a block that is kept as it is"
        ));
    }
    let mut pages = Interner::default();
    let mut page_of = Vec::new();
    for first in (0..COVERED).step_by(PAGE) {
        let characters = (first..).take(PAGE).map(char::from_u32);
        let page: Vec<_> = characters.map(|c| c.map_or(Folded::KEPT, fold)).collect();
        page_of.push(u8::try_from(pages.intern(page)?).map_err(|_| "too many alphabet pages")?);
    }
    let pages = pages.into_items().concat();
    Ok(Alphabet { page_of, pages })
}

fn fold(character: char) -> Folded {
    if is_invisible(character) {
        return Folded::INVISIBLE;
    }
    if character.is_ascii() || is_far_from_latin(character) {
        return Folded::KEPT;
    }
    let fits = |reading: &String| reading.len() <= character.len_utf8().min(3);
    let reading = match reading(character).filter(fits) {
        Some(reading) => reading,
        None if is_symbol(character) => "*".to_owned(),
        None => return Folded::KEPT,
    };
    let mut bytes = [0, 0, 0, reading.len() as u8];
    bytes
        .iter_mut()
        .zip(reading.bytes())
        .for_each(|(to, from)| *to = from);
    Folded(bytes)
}

/// Blocks whose letters stay as they are, which keeps the table small.
fn is_far_from_latin(character: char) -> bool {
    matches!(character,
        '\u{700}'..='\u{137F}' | '\u{1400}'..='\u{167F}' | '\u{16C0}'..='\u{1A7F}'
        | '\u{1B00}'..='\u{1CFF}' | '\u{3200}'..='\u{A4CF}' | '\u{A500}'..='\u{A63F}'
        | '\u{A800}'..='\u{EFFF}' | '\u{F900}'..='\u{FAFF}'
        | '\u{FB40}'..='\u{FDFF}' | '\u{10000}'..='\u{1D3FF}' | '\u{1D800}'..='\u{1EFFF}')
}

fn is_invisible(character: char) -> bool {
    matches!(character,
        '\u{AD}' | '\u{34F}' | '\u{61C}' | '\u{115F}' | '\u{1160}' | '\u{17B4}' | '\u{17B5}'
        | '\u{180B}'..='\u{180F}' | '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}'
        | '\u{2060}'..='\u{206F}' | '\u{3164}' | '\u{FE00}'..='\u{FE0F}' | '\u{FEFF}' | '\u{FFA0}'
        | '\u{FFF9}'..='\u{FFFC}' | '\u{1D173}'..='\u{1D17A}')
}

/// Bullets, arrows, emoji and the like. They separate words, as punctuation does.
fn is_symbol(character: char) -> bool {
    matches!(character,
        '\u{80}'..='\u{2FF}' | '\u{2000}'..='\u{2BFF}' | '\u{2E00}'..='\u{30FF}'
        | '\u{FE10}'..='\u{FFFF}' | '\u{1F000}'..='\u{1FFFF}')
        && !character.is_alphabetic()
}

fn reading(character: char) -> Option<String> {
    if let Some(reading) = listed(character).or_else(|| boxed_letter(character)) {
        return Some(reading);
    }
    let plain = character.nfkd().filter(|&part| !is_combining_mark(part));
    let latin: Option<String> = plain.map(latin).collect();
    latin.or_else(|| {
        let composed: String = character.nfkc().collect();
        let is_variant = !composed.starts_with(character);
        (is_variant && composed.chars().all(char::is_alphabetic)).then_some(composed)
    })
}

fn latin(character: char) -> Option<String> {
    if character.is_ascii() {
        return Some(character.into());
    }
    look_alike(character)
        .filter(|_| matches!(character, 'Α'..='Ω'))
        .or_else(|| listed(character))
        .or_else(|| look_alike(character))
}

fn listed(character: char) -> Option<String> {
    let lower = character.to_lowercase().next()?;
    let (_, reading) = READINGS
        .iter()
        .find(|(characters, _)| characters.contains(lower))?;
    Some(if lower == character {
        (*reading).to_owned()
    } else {
        reading.to_uppercase()
    })
}

/// Letters in black circles and squares, and the regional indicators.
fn boxed_letter(character: char) -> Option<String> {
    let offset = |first: &u32| {
        (character as u32)
            .checked_sub(*first)
            .filter(|&offset| offset < 26)
    };
    let offset = [0x1_F150, 0x1_F170, 0x1_F1E6].iter().find_map(offset)?;
    Some(char::from(b'A' + offset as u8).into())
}

/// Scripts that are written with many strokes resembling `l` or `o` keep their letters.
fn look_alike(character: char) -> Option<String> {
    let has_own_words = matches!(character, '\u{590}'..='\u{6FF}' | '\u{3000}'..='\u{31FF}');
    if has_own_words || !character.is_alphabetic() {
        return None;
    }
    let skeleton: String = unicode_security::skeleton(character.encode_utf8(&mut [0; 4]))
        .filter(|&part| !is_combining_mark(part))
        .collect();
    match skeleton.as_str() {
        "l" if character.is_uppercase() => Some("I".to_owned()),
        "rn" => Some("m".to_owned()),
        _ => skeleton.is_ascii().then_some(skeleton),
    }
}
