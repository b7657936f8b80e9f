//! Holds the sieve to its promise: it drops nothing that would have matched.

use fastrand::Rng;

use super::{Candidate, Opener, Sieve, Task};
use crate::budget::Budget;
use crate::concept::Matcher;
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

#[test]
fn every_match_passes_the_sieve() {
    let tables = Tables::built_in().unwrap();
    let (book, mut piece, mut sieve, mut matches) =
        (&tables.book, Piece::default(), Sieve::default(), 0);
    for (text, carrier) in stretched_examples() {
        piece.fill(text.as_bytes(), &tables);
        let (budget, triggers) = (
            Budget::new(1 << 20, carrier),
            tables.triggers(carrier).unwrap(),
        );
        let matcher = Matcher::new(&tables, &piece, &budget, carrier);
        let sifted = sieve.sift(triggers, &piece, u8::MAX, &budget);
        let words = piece.words.meanings().iter().enumerate();
        let phrases =
            words.flat_map(|(word, &it)| tables.phrases(it).iter().map(move |&it| (word, it)));
        for (word, phrase) in phrases {
            let Some(anchor) = matcher.keyed_phrase(phrase, word) else {
                continue;
            };
            let is_phrase = |it| matches!(it, Opener::Phrase { number, .. } if number == phrase);
            let is_listed =
                |at: &&Candidate| at.word == word && at.openers(triggers, &budget).any(is_phrase);
            for trigger in triggers.of_set(book.lexicon.phrases[usize::from(phrase)].terms) {
                let Task::Alternative(id) = trigger.task else {
                    continue;
                };
                let alternative = &book.alternatives[usize::from(id)];
                if matcher.around(alternative, anchor, word).is_some() {
                    let passes = sifted
                        .iter()
                        .find(is_listed)
                        .is_some_and(|at| trigger.passes(&at.in_reach));
                    assert!(
                        passes && matcher.has_needs(alternative, word),
                        "{alternative:?} in {text}"
                    );
                    matches += 1;
                }
            }
        }
    }
    assert!(matches > 10_000, "{matches}");
}
