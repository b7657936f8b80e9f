//! The phrases and literals with which each class of words can start a rule, and their
//! [cues](mcp_shield_rulebook::cue).

use std::ops::Range;

use mcp_shield_rulebook::Index;
use wide::u8x16;

use crate::dictionary::Meaning;

/// The cues that are compared in one step.
pub(super) const STEP: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Opener {
    /// Its number. Literals are numbered after the phrases.
    pub number: u16,
    /// One row of its triggers.
    pub row: u16,
}

/// Each opener stands here once for each of its cues.
pub(super) struct Openers {
    /// For each class, where its own start, how many are always worth trying, and how many follow.
    classes: Vec<(u32, [u16; 2])>,
    all: Vec<Opener>,
    places: Vec<u8>,
    values: Vec<u8>,
}

impl Openers {
    /// `listed` gives the openers for a number of the index. One that is not worth trying `always`
    /// is so only if the screen has found something that its word wants.
    pub fn new<I: Iterator<Item = Opener>>(
        index: &Index,
        listed: impl Fn(u16) -> I,
        always: impl Fn(Opener) -> bool,
    ) -> Openers {
        // Growing would leave the old buffers behind, since wasm memory never shrinks.
        let numbers = index.class_openers.iter().flatten();
        let count = numbers.flat_map(|&number| listed(number)).count();
        let mut openers = Openers {
            classes: Vec::with_capacity(index.class_profiles.len()),
            all: Vec::with_capacity(count),
            places: Vec::with_capacity(count + STEP),
            values: Vec::with_capacity(count + STEP),
        };
        let mut rest = index.cues.as_slice();
        for numbers in index.class_openers.iter() {
            let cues = rest.split_off(..numbers.len()).unwrap_or_default();
            let start = openers.all.len() as u32;
            let counts = [true, false].map(|wanted| {
                let before = openers.all.len();
                for (&number, &[place, value]) in numbers.iter().zip(cues) {
                    for opener in listed(number).filter(|&opener| always(opener) == wanted) {
                        openers.all.push(opener);
                        openers.places.push(place);
                        openers.values.push(value);
                    }
                }
                (openers.all.len() - before) as u16
            });
            openers.classes.push((start, counts));
        }
        // A step reads past the last cue.
        openers.places.extend([0; STEP]);
        openers.values.extend([0; STEP]);
        openers
    }

    /// Where a word's openers stand.
    #[inline(always)]
    pub fn range(&self, meaning: Meaning, is_screened: bool) -> Option<Range<usize>> {
        let &(start, [always, others]) = self.classes.get(meaning.class())?;
        let count = usize::from(always) + usize::from(others) * usize::from(is_screened);
        Some(start as usize..start as usize + count)
    }

    /// A bit for each of the first [`STEP`] openers in `range` whose cue is among a word's `cues`.
    #[inline(always)]
    pub fn cued(&self, range: Range<usize>, cues: u8x16) -> Option<u32> {
        let step = |all: &[u8]| Some(u8x16::from_array(*all.get(range.start..)?.first_chunk()?));
        let same = cues
            .shuffle(step(&self.places)?)
            .simd_eq(step(&self.values)?);
        Some(same.to_bitmask() & !(u32::MAX << (range.end - range.start).min(STEP)))
    }

    #[inline(always)]
    pub fn at(&self, place: u32) -> Option<Opener> {
        self.all.get(place as usize).copied()
    }
}
