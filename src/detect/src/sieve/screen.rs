//! Lists the words that pass the [screen](mcp_shield_rulebook::screen).

use bytemuck::cast;
use mcp_shield_rulebook::screen::{ALWAYS, BEFORE_AT_SIGN, GROUP, REACH};
use wide::{i16x8, u8x16};

use super::triggers::{Sketch, Triggers, vector};
use crate::branchless::Branchless;
use crate::credential::AT_SIGN_WITHIN;
use crate::dictionary::Meaning;
use crate::piece::Piece;

#[derive(Default)]
pub(super) struct Screen {
    /// 1 if each two groups count as one, else 0.
    doublings: u32,
    /// The sketch of each group, with [`REACH`] empty ones at each end and more to fill an eight.
    sketches: Branchless<Sketch>,
    /// The bits in reach of each group.
    in_reach: Branchless<u8x16>,
    groups: Branchless<u16>,
    words: Branchless<u16>,
}

impl Screen {
    /// Screens a piece. `hidings` are the ways in which its text was hidden.
    pub fn run(&mut self, triggers: &Triggers, piece: &Piece, hidings: u8) {
        let groups = piece.words.groups();
        // Distances double where each character is a word, and so do the groups.
        self.doublings = piece.words.largest_scale().ilog2();
        self.sketch(triggers, groups);
        self.add_at_signs(triggers, piece);
        self.reach(triggers, vector(1 << ALWAYS | u128::from(hidings)));
        self.list_groups();
        self.list_words(triggers, groups);
    }

    /// The words that passed, in their order.
    pub fn words(&self) -> &[u16] {
        self.words.items()
    }

    /// Gives the bits that are in reach of a word.
    #[inline(always)]
    pub fn in_reach(&self) -> impl Fn(u16) -> Option<u8x16> {
        let (groups, shift) = (self.in_reach.items(), GROUP.ilog2() + self.doublings);
        move |word| groups.get(usize::from(word) >> shift).copied()
    }

    /// Gathers the bits that each group has and wants.
    #[inline(never)]
    fn sketch(&mut self, triggers: &Triggers, groups: &[[Meaning; GROUP]]) -> Option<()> {
        let count = groups.len() >> self.doublings;
        let room = self
            .sketches
            .overwrite(REACH + count.next_multiple_of(8) + REACH);
        let (room, after) = room.get_mut(REACH..)?.split_at_mut_checked(count)?;
        after.fill(Sketch::default());
        let (sketches, empty) = (triggers.sketches.as_slice(), Sketch::default());
        let add = |all: Sketch, meaning: &Meaning| Some(all.with(sketches.get(meaning.class())?));
        if self.doublings == 0 {
            for (group, room) in groups.iter().zip(room) {
                *room = group.iter().try_fold(empty, add)?;
            }
        } else {
            // Sixteen words in one step would need more registers than there are.
            let mut all = empty;
            for (at, group) in groups.iter().enumerate() {
                all = group
                    .iter()
                    .try_fold(if at % 2 == 0 { empty } else { all }, add)?;
                *room.get_mut(at / 2)? = all;
            }
        }
        Some(())
    }

    /// An `@` is no word, but addresses and passwords in URLs need one.
    fn add_at_signs(&mut self, triggers: &Triggers, piece: &Piece) -> Option<()> {
        let (group_size, sketches) = (GROUP << self.doublings, self.sketches.items_mut());
        let group_before =
            |at: usize| REACH + piece.words.first_from(at).saturating_sub(1) / group_size;
        let at_signs = piece.folded.at_signs.iter().map(|&at| usize::from(at));
        for at in at_signs.clone() {
            sketches.get_mut(group_before(at))?.has |= triggers.at_sign;
        }
        // One may also lie beyond a piece that is cut from a longer text.
        let (length, mut done) = (piece.folded.text().len(), 0);
        for at in at_signs.chain(piece.is_cut.then_some(length)) {
            let earliest = at.saturating_sub(AT_SIGN_WITHIN).max(done);
            let groups =
                group_before(piece.folded.after_last_space(earliest..at))..=group_before(at);
            done = at;
            for sketch in sketches.get_mut(groups)? {
                sketch.has |= vector(1 << BEFORE_AT_SIGN);
            }
        }
        Some(())
    }

    /// Gathers the bits that are in reach of each group, besides those that are `everywhere`.
    #[inline(never)]
    fn reach(&mut self, triggers: &Triggers, everywhere: u8x16) {
        let windows = self.sketches.items().array_windows::<{ 2 * REACH + 1 }>();
        let (in_reach, looked_for) = (self.in_reach.overwrite(windows.len()), triggers.looked_for);
        for (near, in_reach) in windows.zip(&mut *in_reach) {
            let found = near
                .iter()
                .zip(looked_for)
                .map(|(sketch, bits)| sketch.has & bits);
            *in_reach = found.fold(everywhere, |all, bits| all | bits);
        }
    }

    /// Lists the groups that want a bit in their reach.
    #[inline(never)]
    fn list_groups(&mut self) -> Option<()> {
        let (sketches, in_reach) = (self.sketches.items().get(REACH..)?, self.in_reach.items());
        let mut passed = self.groups.fill(in_reach.len());
        let eights = sketches
            .as_chunks::<8>()
            .0
            .iter()
            .zip(in_reach.as_chunks::<8>().0);
        for (first, (sketches, in_reach)) in (0..).step_by(8).zip(eights) {
            let mut found = *in_reach;
            found
                .iter_mut()
                .zip(sketches)
                .for_each(|(found, sketch)| *found &= sketch.wants);
            passed.push_ones(not_empty(found), first);
        }
        Some(())
    }

    /// Lists the words in those that do.
    #[inline(never)]
    fn list_words(&mut self, triggers: &Triggers, groups: &[[Meaning; GROUP]]) -> Option<()> {
        let (listed, in_reach) = (self.groups.items(), self.in_reach.items());
        let (sketches, doublings) = (triggers.sketches.as_slice(), self.doublings);
        let mut passed = self.words.fill((GROUP * listed.len()) << doublings);
        for listed in listed.iter().map(|&group| usize::from(group)) {
            let in_reach = *in_reach.get(listed)?;
            for group in listed << doublings..(listed + 1) << doublings {
                let mut found = [u8x16::ZERO; GROUP];
                for (found, meaning) in found.iter_mut().zip(groups.get(group)?) {
                    *found = sketches.get(meaning.class())?.wants & in_reach;
                }
                passed.push_ones(not_empty(found), (GROUP * group) as u16);
            }
        }
        Some(())
    }
}

/// A bit for each vector that has any. Narrowing with saturation turns no number into zero.
#[inline(always)]
fn not_empty([a, b, c, d, e, f, g, h]: [u8x16; 8]) -> u8 {
    let pack = |first, second| cast::<_, u8x16>(i16x8::from_i32x8_saturate(cast([first, second])));
    let all = pack(pack(pack(a, b), pack(c, d)), pack(pack(e, f), pack(g, h)));
    !cast::<_, i16x8>(all).simd_eq(i16x8::ZERO).to_bitmask() as u8
}
