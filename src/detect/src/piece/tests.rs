//! Holds the vector code to plain definitions, on random text.

use fastrand::Rng;
use mcp_shield_rulebook::key::{BOUNDARY, key_byte};

use super::block::CLASSIFIER;
use super::special::find_specials;
use super::{LONG_RUN, Piece};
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
    let bytes: Vec<[u8; 1]> = (0..=255)
        .chain([b'a'; 2000])
        .chain([b'"'; 50])
        .map(|it| [it])
        .collect();
    let alphabet: Vec<_> = bytes.iter().map(<[u8; 1]>::as_slice).collect();
    let mut found = Vec::new();
    for text in texts(&alphabet) {
        let is_special = |at: usize| match (text[at], text.get(at + 1)) {
            (0xC2..=0xE3 | 0xEF..=0xF4, _) | (..0x80, Some(0x80..0xC0)) => true,
            (byte, next) => b"\x08\x1B!$%&@\\\x7F".contains(&byte) && next != Some(&b'"'),
        };
        find_specials(&text, &mut found);
        assert_eq!(
            found,
            positions(&text, is_special),
            "{}",
            text.escape_ascii()
        );
    }
}

#[test]
fn key_bytes_are_those_that_the_compiler_uses() {
    for first in (0..=255).step_by(64) {
        let (block, mut keys) = (std::array::from_fn(|at| first + at as u8), [0; 64]);
        CLASSIFIER.block(&block, &mut keys);
        assert_eq!(keys, block.map(key_byte));
    }
    assert_eq!(key_byte(b' ') & BOUNDARY, BOUNDARY);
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
        piece.folded.fold(&text, &tables.book.alphabet);
        piece.words.split(&piece.folded, &tables.dictionary);
        assert_eq!(piece.folded.text(), text);
        let starts = positions(&text, |at| {
            starts_run(at) || matches!(text[at], b'T' | 0xE5)
        });
        assert_eq!(piece.words.starts(), starts);
        let long = positions(&text, |at| {
            starts_run(at) && (at..at + LONG_RUN).all(is_word)
        });
        assert_eq!(piece.words.long_runs, long);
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
            .map(|at| piece.folded.raw_position(at.into()) as u16)
            .collect();
        assert_eq!(raw, positions(&text, |at| text[at] == b'#'));
    }
}
