//! A list that is filled without a branch, for tests that the processor cannot predict: every item
//! is written, and only some are counted.

use wide::u16x8;

use crate::bits::positions;

#[derive(Default)]
pub(crate) struct Branchless<T> {
    room: Vec<T>,
    count: usize,
}

/// Fills a list. It calls nothing, since V8 keeps no vector in a register across a call.
pub(crate) struct Filler<'a, T> {
    room: &'a mut [T],
    count: usize,
    final_count: &'a mut usize,
}

impl<T: Copy + Default> Branchless<T> {
    /// Starts the list anew. At most `offered` items may be offered to it.
    #[inline(always)]
    pub fn fill(&mut self, offered: usize) -> Filler<'_, T> {
        self.clear();
        self.extend(offered)
    }

    /// Goes on with the list, in the same way.
    #[inline(always)]
    pub fn extend(&mut self, offered: usize) -> Filler<'_, T> {
        self.reserve(offered);
        Filler {
            room: &mut self.room,
            count: self.count,
            final_count: &mut self.count,
        }
    }

    pub fn clear(&mut self) {
        self.count = 0;
    }

    /// Adds an item for the position of each bit. Up to `ROUND` take no branch.
    #[inline(always)]
    pub fn push_each<const ROUND: usize>(
        &mut self,
        mut bits: u64,
        item: impl Fn(u32) -> T,
    ) -> Option<()> {
        const MOST: usize = u64::BITS as usize;
        self.reserve(MOST);
        let room = self.room.get_mut(self.count..)?.first_chunk_mut::<MOST>()?;
        self.count += bits.count_ones() as usize;
        for round in room.as_chunks_mut::<ROUND>().0 {
            for place in round {
                (*place, bits) = (item(bits.trailing_zeros()), bits & bits.wrapping_sub(1));
            }
            if bits == 0 {
                break;
            }
        }
        Some(())
    }

    #[inline(always)]
    pub fn retain(&mut self, is_kept: impl Fn(&T) -> bool) {
        let (items, mut count) = (self.items_mut(), 0);
        for at in 0..items.len() {
            if let Some(&item) = items.get(at)
                && let Some(place) = items.get_mut(count)
            {
                (*place, count) = (item, count + usize::from(is_kept(&item)));
            }
        }
        self.count = count;
    }

    /// Makes the list `count` long. The items are those that were in their places before.
    #[inline(always)]
    pub fn overwrite(&mut self, count: usize) -> &mut [T] {
        self.fill(count).count = count;
        self.items_mut()
    }

    #[inline(always)]
    pub fn items_mut(&mut self) -> &mut [T] {
        self.room.get_mut(..self.count).unwrap_or_default()
    }

    #[inline(always)]
    pub fn items(&self) -> &[T] {
        self.room.get(..self.count).unwrap_or_default()
    }

    #[inline(always)]
    fn reserve(&mut self, more: usize) {
        if self.room.len() < self.count + more {
            self.grow(more);
        }
    }

    #[cold]
    fn grow(&mut self, more: usize) {
        self.room.resize(self.count + more, T::default());
    }
}

impl<T> Filler<'_, T> {
    #[inline(always)]
    pub fn push_if(&mut self, item: T, is_kept: bool) {
        if let Some(place) = self.room.get_mut(self.count) {
            *place = item;
        }
        self.count += usize::from(is_kept);
    }
}

impl Filler<'_, u16> {
    /// Adds the position of each bit, counted from `base`. This offers eight items.
    #[inline(always)]
    pub fn push_ones(&mut self, bits: u8, base: u16) {
        if let Some(room) = self
            .room
            .get_mut(self.count..)
            .and_then(<[u16]>::first_chunk_mut)
        {
            *room = (positions(bits) + u16x8::splat(base)).to_array();
        }
        self.count += bits.count_ones() as usize;
    }
}

impl<T> Drop for Filler<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        *self.final_count = self.count;
    }
}
