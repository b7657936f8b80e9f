//! Lays out the table in which two words find the class of their pair.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::narrow;
use crate::key::SLOTS;
use crate::{Index, Pair};

/// For each first word, its second words with the class of each pair.
pub(super) type Rows = BTreeMap<u16, Vec<(u16, u16)>>;

/// Slides the sparse rows of the pair table into one another, the fullest first.
/// Each gets a start of its own, and 0 is left to the words that have no row.
pub(super) fn pack(rows: Rows, index: &mut Index) -> Result<(), String> {
    let mut rows: Vec<_> = rows.into_iter().collect();
    rows.sort_by_key(|(_, row)| Reverse(row.len()));
    let (mut starts, mut start, mut fullness) = (BTreeSet::from([0]), 0, 0);
    for (first, row) in rows {
        // A row is unlikely to fit where one as full did not.
        if row.len().ilog2() != fullness {
            (start, fullness) = (0, row.len().ilog2());
        }
        let is_taken = |at: usize| index.pairs.get(at).is_some_and(|pair| pair.class != 0);
        while row
            .iter()
            .any(|&(second, _)| is_taken(start + usize::from(second)))
            || !starts.insert(start)
        {
            start += 1;
        }
        if start + index.rows.len() > SLOTS {
            return Err("the vocabularies have too many pairs of words".to_owned());
        }
        for (word, class) in row {
            let at = start + usize::from(word);
            index
                .pairs
                .resize(index.pairs.len().max(at + 1), Pair::default());
            *index.pairs.get_mut(at).ok_or("a pair is out of range")? = Pair { word, class };
        }
        *index
            .rows
            .get_mut(usize::from(first))
            .ok_or("a word is out of range")? = narrow(start)?;
    }
    Ok(())
}
