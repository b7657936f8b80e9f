//! A list that is filled without a branch, for tests that the processor cannot predict: every item
//! is written, and only some are counted.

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
        if self.room.len() < offered {
            self.room.resize(offered, T::default());
        }
        Filler {
            room: &mut self.room,
            count: 0,
            final_count: &mut self.count,
        }
    }

    #[inline(always)]
    pub fn items(&self) -> &[T] {
        self.room.get(..self.count).unwrap_or_default()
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

impl<T> Drop for Filler<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        *self.final_count = self.count;
    }
}
