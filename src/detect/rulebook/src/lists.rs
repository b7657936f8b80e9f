//! Many short lists in one allocation.

use serde::{Deserialize, Serialize};

/// Lists of numbers, found by their position.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct Lists {
    items: Vec<u16>,
    ends: Vec<u32>,
}

/// Lengths are smaller numbers than ends.
#[derive(Serialize, Deserialize)]
struct Stored {
    items: Vec<u16>,
    lengths: Vec<u32>,
}

impl Lists {
    /// Adds a list.
    pub fn push(&mut self, list: &[u16]) {
        self.items.extend(list);
        self.ends.push(self.items.len() as u32);
    }

    /// The list at `position`, or an empty one.
    #[inline]
    pub fn get(&self, position: usize) -> &[u16] {
        let end = |position| self.ends.get(position).map_or(0, |&end| end as usize);
        self.items
            .get(end(position.wrapping_sub(1))..end(position))
            .unwrap_or_default()
    }
}

impl From<Stored> for Lists {
    fn from(
        Stored {
            items,
            lengths: mut ends,
        }: Stored,
    ) -> Lists {
        let mut total = 0;
        for end in &mut ends {
            total += *end;
            *end = total;
        }
        Lists { items, ends }
    }
}

impl From<Lists> for Stored {
    fn from(lists: Lists) -> Stored {
        let lengths = (0..lists.ends.len())
            .map(|at| lists.get(at).len() as u32)
            .collect();
        Stored {
            items: lists.items,
            lengths,
        }
    }
}
