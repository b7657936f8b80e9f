//! The phrases and literals with which each class of words can start a rule, and their
//! [cues](mcp_shield_rulebook::cue).

use std::hint::select_unpredictable;
use std::ops::Range;

use mcp_shield_rulebook::{Book, Phrase};
use wide::u8x16;

use crate::bits::ones;
use crate::dictionary::Meaning;
use crate::piece::load;

/// The cues that are compared in one step.
pub(super) const STEP: usize = 32;

#[derive(Clone, Copy)]
pub(crate) enum Opener {
    /// `terms` is the phrase's set of terms.
    Phrase {
        number: u16,
        terms: u16,
    },
    Literal(u16),
}

impl Opener {
    /// The opener that the index lists as `number`.
    pub(super) fn new(number: u16, book: &Book) -> Opener {
        let phrases = &book.lexicon.phrases;
        match phrases.get(usize::from(number)) {
            Some(&Phrase { terms, .. }) => Opener::Phrase { number, terms },
            None => Opener::Literal(number - phrases.len() as u16),
        }
    }
}

/// When an opener is worth trying.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Worth {
    Always,
    /// Only if the screen has found something that the word wants.
    IfScreened,
    Never,
}

/// Each opener stands here once for each of its cues.
pub(super) struct Openers {
    /// For each class, where those start that are always worth trying, and where the others do.
    starts: Vec<u32>,
    all: Vec<Opener>,
    places: Vec<u8>,
    values: Vec<u8>,
}

impl Openers {
    pub fn new(book: &Book, worth: impl Fn(Opener) -> Worth) -> Openers {
        let index = &book.index;
        // Growing would leave the old buffers behind, since wasm memory never shrinks.
        let mut openers = Openers {
            starts: Vec::with_capacity(2 * index.class_profiles.len() + 1),
            all: Vec::with_capacity(index.cues.len()),
            places: Vec::with_capacity(index.cues.len() + STEP),
            values: Vec::with_capacity(index.cues.len() + STEP),
        };
        let opener = |number| Opener::new(number, book);
        let mut rest = index.cues.as_slice();
        for numbers in index.class_openers.iter() {
            let cues = rest.split_off(..numbers.len()).unwrap_or_default();
            for wanted in [Worth::Always, Worth::IfScreened] {
                openers.starts.push(openers.all.len() as u32);
                for (opener, &[place, value]) in numbers.iter().copied().map(opener).zip(cues) {
                    if worth(opener) == wanted {
                        openers.all.push(opener);
                        openers.places.push(place);
                        openers.values.push(value);
                    }
                }
            }
        }
        openers.starts.push(openers.all.len() as u32);
        // A step reads past the last cue.
        openers.places.extend([0; STEP]);
        openers.values.extend([0; STEP]);
        openers
    }

    /// Where a word's openers stand.
    #[inline(always)]
    pub fn range(&self, meaning: Meaning, is_screened: bool) -> Option<Range<usize>> {
        let &[always, screened, end] = self.starts.get(2 * meaning.class()..)?.first_chunk()?;
        Some(always as usize..select_unpredictable(is_screened, end, screened) as usize)
    }

    /// A bit for each of the first [`STEP`] openers in `range` whose cue is among a word's `cues`.
    #[inline(always)]
    pub fn cued(&self, range: Range<usize>, cues: u8x16) -> Option<u32> {
        let places = self.places.get(range.start..)?.first_chunk::<STEP>()?;
        let values = self.values.get(range.start..)?.first_chunk::<STEP>()?;
        let same = |at| {
            cues.shuffle(load(places, at))
                .simd_eq(load(values, at))
                .to_bitmask()
                << at
        };
        Some((same(0) | same(16)) & !(u64::MAX << range.len().min(STEP)) as u32)
    }

    /// Every opener in `range` whose cue is among a word's `cues`.
    #[inline]
    pub fn all_cued(&self, range: Range<usize>, cues: u8x16) -> impl Iterator<Item = Opener> {
        range.clone().step_by(STEP).flat_map(move |first| {
            let bits = self.cued(first..range.end, cues).unwrap_or(0);
            ones(bits.into()).filter_map(move |at| self.all.get(first + at).copied())
        })
    }
}
