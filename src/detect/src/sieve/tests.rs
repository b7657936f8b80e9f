//! Holds the sieve to its promise: it drops nothing that would have made a finding.

use fastrand::Rng;

use super::{Candidate, Sieve, Task};
use crate::budget::Budget;
use crate::concept::{Matcher, Signs};
use crate::piece::Piece;
use crate::tables::Tables;
use crate::{Carrier, authoring};

/// The rules' own examples, with words and marks thrown in that push their terms apart.
fn stretched_examples() -> impl Iterator<Item = (String, Carrier)> {
    const FILLERS: [&str; 8] = [
        "so ",
        "so so so ",
        "so so so so so so ",
        "one_two_three ",
        "字 ",
        "* ",
        " ",
        "me@",
    ];
    let rules = authoring::load(authoring::BUILT_IN).unwrap();
    let examples: Vec<_> = rules
        .documented()
        .iter()
        .flat_map(|rule| rule.matches.clone())
        .collect();
    let mut random = Rng::with_seed(9);
    (0..40 * examples.len()).map(move |round| {
        let (example, carrier) = &examples[round % examples.len()];
        let mut text = "so ".repeat(random.usize(..17)) + ". ";
        for word in example.split_inclusive(' ') {
            text += word;
            text += FILLERS
                .get(random.usize(..5 * FILLERS.len()))
                .unwrap_or(&"");
        }
        (text, *carrier)
    })
}

/// A word, a phrase that it may be the key word of, and an alternative that this phrase anchors.
type Try = (usize, u16, u16);

fn every_try(tables: &Tables, piece: &Piece, carrier: Carrier) -> Vec<Try> {
    let (book, mut tries) = (&tables.book, Vec::new());
    for (word, &meaning) in piece.words.meanings().iter().enumerate() {
        for &phrase in tables.phrases(meaning) {
            let set = book.lexicon.phrases[usize::from(phrase)].terms;
            let terms = &book.lexicon.term_sets[usize::from(set)];
            let anchored = (0..).zip(&book.alternatives).filter(|(_, it)| {
                it.carriers & carrier.bit() != 0 && terms.contains(&it.anchor_term().unwrap())
            });
            tries.extend(anchored.map(|(id, _)| (word, phrase, id)));
        }
    }
    tries
}

/// The word and the alternative of each finding.
fn findings(tables: &Tables, matcher: &Matcher, mut tries: Vec<Try>) -> Vec<(usize, u16)> {
    let mut signs = Signs::default();
    tries.sort_unstable();
    tries.dedup();
    let finding = |(word, phrase, id): Try| {
        let rule = tables.book.alternatives[usize::from(id)].rule;
        let anchor = matcher.keyed_phrase(phrase, word)?;
        matcher.finding(
            &tables.book.rules[usize::from(rule)],
            id,
            (anchor, word),
            &mut signs,
        )?;
        Some((word, id))
    };
    tries.into_iter().filter_map(finding).collect()
}

#[test]
fn every_finding_passes_the_sieve() {
    let tables = Tables::built_in().unwrap();
    let (book, mut piece, mut sieve) = (&tables.book, Piece::default(), Sieve::default());
    let (mut count, mut of_signs) = (0, 0);
    for (text, carrier) in stretched_examples() {
        piece.fill(text.as_bytes(), &tables);
        let budget = Budget::new(1 << 20, carrier);
        let triggers = tables.triggers(carrier).unwrap();
        let matcher = Matcher::new(&tables, &piece, &budget, carrier);
        let alternative = |id: u16| &book.alternatives[usize::from(id)];
        let as_try = |it: &Candidate| match triggers.task(it.trigger)? {
            Task::Alternative(id) if matcher.has_needs(alternative(id), it.word.into()) => {
                Some((it.word.into(), it.opener, id))
            }
            _ => None,
        };
        let sifted = sieve
            .sift((book, triggers), &piece, u8::MAX, &budget)
            .concat();
        let expected = findings(&tables, &matcher, every_try(&tables, &piece, carrier));
        let found = findings(
            &tables,
            &matcher,
            sifted.iter().filter_map(as_try).collect(),
        );
        assert_eq!(found, expected, "{text}");
        for it in found.iter().map(|&(_, id)| alternative(id)) {
            count += 1;
            of_signs += usize::from(it.weight < book.rules[usize::from(it.rule)].threshold);
        }
    }
    assert!(count > 10_000 && of_signs > 1000, "{count}, {of_signs}");
}
