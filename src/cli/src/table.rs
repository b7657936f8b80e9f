//! Tables for a terminal.

use std::fmt::{self, Display};

use crate::output::{DIM, PLAIN, grouped, visible};

/// Aligned columns under a heading row: numbers to the right, then text to the left.
pub struct Table {
    numeric_columns: usize,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(numbers: &[&str], texts: &[&str]) -> Self {
        let headings = numbers.iter().chain(texts).map(|text| text.to_uppercase());
        Self {
            numeric_columns: numbers.len(),
            rows: vec![headings.collect()],
        }
    }

    pub fn push(&mut self, numbers: &[u64], texts: &[&str]) {
        let numbers = numbers.iter().copied().map(grouped);
        let texts = texts.iter().copied().map(visible);
        self.rows.push(numbers.chain(texts).collect());
    }

    fn widths(&self) -> Vec<usize> {
        let mut widths = vec![0; self.rows.first().map_or(0, Vec::len)];
        for row in &self.rows {
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = cell.chars().count().max(*width);
            }
        }
        widths
    }
}

impl Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let widths = self.widths();
        for (index, row) in self.rows.iter().enumerate() {
            let cells = row.iter().zip(&widths).enumerate();
            let padded = cells.map(|(column, (cell, &width))| {
                // `format!` panics at a width above 65,535.
                let padding = " ".repeat(width - cell.chars().count());
                if column < self.numeric_columns {
                    format!("{padding}{cell}  ")
                } else {
                    format!("{cell}{padding}  ")
                }
            });
            let style = if index == 0 { DIM } else { PLAIN };
            let line: String = padded.collect();
            writeln!(f, "{style}{}{style:#}", line.trim_end())?;
        }
        Ok(())
    }
}
