//! Holds the vector code to plain definitions, on random text.

use fastrand::Rng;
use mcp_shield_rulebook::cue;
use mcp_shield_rulebook::key::{CONTINUES, key, key_byte, tag};

use super::block::{FOREIGN, LATIN};
use super::special::Specials;
use super::{LONG_RUN, Mark, Piece};
use crate::tables::Tables;

fn texts(alphabet: &[&[u8]]) -> impl Iterator<Item = Vec<u8>> {
    let mut random = Rng::with_seed(7);
    (0..2000).map(move |length| {
        let symbols = (0..length % 300).flat_map(|_| *random.choice(alphabet).unwrap());
        symbols.copied().collect()
    })
}

fn positions(text: &[u8], holds: impl Fn(usize) -> bool) -> Vec<u16> {
    (0..text.len())
        .filter(|&at| holds(at))
        .map(|at| at as u16)
        .collect()
}

#[test]
fn special_bytes_are_found_as_defined() {
    let common = [[b'a'; 1000].as_slice(), &b"%!\\ =z".repeat(30)].concat();
    let bytes: Vec<[u8; 1]> = (0..=255).chain(common).map(|it| [it]).collect();
    let alphabet: Vec<_> = bytes.iter().map(<[u8; 1]>::as_slice).collect();
    let mut specials = Specials::default();
    for text in texts(&alphabet) {
        let is_special = |at: usize| match text[at..] {
            [b'%', _, third, ..] => third.is_ascii_hexdigit(),
            [b'!' | b'$' | b'&' | b'\\', next, _, ..] => next > b' ' && !b"\"=({[".contains(&next),
            _ => {
                matches!(text[at], 0xC2..=0xE3 | 0xEA | 0xEF..=0xF4)
                    || b"\x08\x1B!$%&@\\\x7F".contains(&text[at])
            }
        };
        let expected = positions(&text, is_special);
        assert_eq!(specials.find(&text), expected, "{}", text.escape_ascii());
    }
}

#[test]
fn key_bytes_are_those_that_the_compiler_uses() {
    for first in (0..=255).step_by(64) {
        let (block, mut keys) = (
            std::array::from_fn(|at| first + at as u8),
            Default::default(),
        );
        LATIN.block(&block, &mut keys);
        FOREIGN.block(&block, &mut keys);
        assert_eq!(bytemuck::cast::<_, [u8; 64]>(keys), block.map(key_byte));
    }
    assert_eq!(key_byte(b' ') & CONTINUES, 0);
}

#[test]
fn tags_and_meanings_are_those_of_the_compilers_keys() {
    let (tables, mut piece) = (Tables::built_in().unwrap(), Piece::default());
    let alphabet = [
        "ignore", "the", "user", "you", "are", "z", "1", " ", " ", " ", "指", "令",
    ];
    let mut pairs = 0;
    for text in texts(&alphabet.map(str::as_bytes)) {
        // Long enough for several batches.
        piece.fill(&text.repeat(1 + text.len() % 2 * 20), &tables);
        let mut previous = 0;
        for (word, &start) in piece.words.starts().iter().enumerate() {
            let key = key(piece.words.arrays.key_bytes(start).unwrap());
            let meaning = tables.dictionary.after(previous, key);
            assert_eq!(piece.words.meanings()[word].class(), meaning.class());
            assert_eq!(
                piece.words.tags(word as u16).unwrap()[usize::from(cue::OWN)],
                tag(key, tables.book.index.weights)
            );
            pairs += usize::from(meaning.class() != tables.dictionary.alone(key).class());
            previous = key;
        }
    }
    assert!(pairs > 1000);
}

#[test]
fn words_and_long_runs_are_found_as_defined() {
    let (tables, mut piece) = (Tables::built_in().unwrap(), Piece::default());
    let alphabet: [&[u8]; 8] = [
        b"a",
        b"7",
        b" ",
        b"_",
        b"\xFF",
        b"oneTwo",
        b"letters",
        "字".as_bytes(),
    ];
    for text in texts(&alphabet) {
        let is_word = |at: usize| text.get(at).is_some_and(u8::is_ascii_alphanumeric);
        let starts_run = |at: usize| is_word(at) && !is_word(at.wrapping_sub(1));
        piece.fill(&text, &tables);
        assert_eq!(piece.folded.text(), text);
        let starts = positions(&text, |at| {
            starts_run(at) || matches!(text[at], b'T' | 0xE5)
        });
        assert_eq!(piece.words.starts(), starts);
        for at in 0..text.len() + 70 {
            let first = starts.partition_point(|&start| usize::from(start) < at);
            assert_eq!(piece.words.first_from(at), first);
        }
        let end = |&start: &u16| match usize::from(start) {
            at if text[at] == 0xE5 => at + "字".len(),
            at => (at + 1..)
                .find(|&at| !is_word(at) || text[at] == b'T')
                .unwrap(),
        };
        assert_eq!(word_ends(&piece), Vec::from_iter(starts.iter().map(end)));
        let long = positions(&text, |at| {
            starts_run(at) && (at..at + LONG_RUN).all(is_word)
        });
        assert_eq!(piece.runs.long, long);
    }
}

#[test]
fn no_character_that_the_alphabet_changes_is_passed_over() {
    let (tables, mut piece) = (Tables::built_in().unwrap(), Piece::default());
    let characters: Vec<char> = ('\u{80}'..'\u{20000}').collect();
    for text in characters.chunks(4096).map(String::from_iter) {
        piece.fill(text.as_bytes(), &tables);
        assert!(
            piece.folded.text() == tables.book.alphabet.fold_text(&text).as_bytes(),
            "{text:.1}"
        );
    }
}

fn word_ends(piece: &Piece) -> Vec<usize> {
    let starts = piece.words.starts().iter();
    starts.map(|&at| piece.words.end_from(at.into())).collect()
}

#[test]
fn the_rest_of_a_broken_character_becomes_spaces() {
    let (tables, mut piece) = (Tables::built_in().unwrap(), Piece::default());
    let alphabet: [&[u8]; 4] = [b"ab", b" \x80", b"c\xBF\x80\x80", "字".as_bytes()];
    for text in texts(&alphabet) {
        let blanked = String::from_utf8_lossy(&text).replace('\u{FFFD}', " ");
        piece.fill(blanked.as_bytes(), &tables);
        let expected = word_ends(&piece);
        piece.fill(&text, &tables);
        let ends = word_ends(&piece);
        assert_eq!((piece.folded.text(), ends), (blanked.as_bytes(), expected));
    }
}

#[test]
fn folding_agrees_with_the_alphabet_and_maps_back() {
    let (tables, mut piece) = (Tables::built_in().unwrap(), Piece::default());
    let alphabet = [
        "a",
        " ",
        "plain text",
        "é",
        "ß",
        "Ж",
        "字",
        "。",
        "か",
        "𝐚",
        "😀",
        "\u{200B}",
        "#",
    ];
    for text in texts(&alphabet.map(str::as_bytes)) {
        piece.folded.fold(&text, &tables.book.alphabet);
        let folded = piece.folded.text();
        assert_eq!(
            folded,
            tables
                .book
                .alphabet
                .fold_text(str::from_utf8(&text).unwrap())
                .as_bytes()
        );
        let marks = positions(folded, |at| folded[at] == b'#').into_iter();
        let raw: Vec<_> = marks
            .map(|at| piece.folded.raw_span(&(0..at.into())).end as u16)
            .collect();
        assert_eq!(raw, positions(&text, |at| text[at] == b'#'));
        for at in 0..=text.len() {
            let first = (0..).find(|&folded| piece.folded.raw_span(&(folded..folded)).start >= at);
            assert_eq!(Some(piece.folded.position_from(at)), first);
        }
    }
}

#[test]
fn an_invisible_character_leaves_a_mark_and_an_accent_none() {
    let (tables, mut piece) = (Tables::built_in().unwrap(), Piece::default());
    // The end of a text is folded by other code than the rest.
    for tail in [0, 200] {
        let text = format!("e\u{301}a\u{200B}b\u{FF20}{}", " ".repeat(tail));
        piece.fill(text.as_bytes(), &tables);
        let marks: Vec<_> = piece
            .folded
            .marks
            .iter()
            .map(|it| (it.at, it.mark))
            .collect();
        assert_eq!(marks, [(2, Mark::Invisible('\u{200B}')), (3, Mark::Symbol)]);
        assert_eq!(piece.folded.text().trim_ascii(), b"eab@");
    }
}
