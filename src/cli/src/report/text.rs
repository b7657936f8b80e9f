//! The report in a terminal.

use std::fmt::{self, Display, Formatter};

use super::record::{Counts, Outcome};
use super::summary::{Suggestion, Summary};
use crate::output::{BOLD, DIM, WARNING, counted, visible};
use crate::table::Table;

impl Display for Summary {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "{BOLD}{}{BOLD:#}", self.headline())?;
        if self.is_clean() {
            return writeln!(f, "{}", Self::NO_EVENTS_HINT);
        }
        let columns = Columns::occurring_in(self.totals, |_| true);
        if self.totals.events > 0 {
            writeln!(f, "{}", self.totals.in_words())?;
        }
        for caveat in self.caveats() {
            writeln!(f, "{WARNING}note:{WARNING:#} {caveat}")?;
        }
        for (noun, rows) in self.rankings() {
            let mut table = columns.table(&[noun]);
            for row in rows {
                table.push(&columns.numbers(row.counts), &[&row.name]);
            }
            write!(f, "\n{table}")?;
        }
        self.write_changes(f)?;
        self.write_suggestions(f)
    }
}

impl Summary {
    fn write_changes(&self, f: &mut Formatter) -> fmt::Result {
        if self.enforce_would_change.is_empty() {
            return Ok(());
        }
        let columns = Columns::occurring_in(self.totals, Outcome::changes_in_enforce);
        let mut table = columns.table(&["detector", "tool or method", "direction", "endpoint"]);
        for row in &self.enforce_would_change {
            let at = &row.finding;
            let texts = [&at.detector, at.subject(), at.direction, &at.endpoint];
            table.push(&columns.numbers(row.counts), &texts);
        }
        write!(f, "\n{BOLD}What enforce would change{BOLD:#}\n{table}")
    }

    fn write_suggestions(&self, f: &mut Formatter) -> fmt::Result {
        if self.suggested_exceptions.is_empty() {
            return Ok(());
        }
        writeln!(f, "\n{BOLD}Exceptions for recurring findings{BOLD:#}")?;
        writeln!(f, "{}", Suggestion::CAUTION)?;
        for suggestion in &self.suggested_exceptions {
            let events = counted(suggestion.events, "event");
            let endpoint = visible(&suggestion.endpoint);
            writeln!(f, "  {DIM}{events} at {endpoint}{DIM:#}")?;
            writeln!(f, "  {}", suggestion.setting())?;
        }
        Ok(())
    }
}

/// The outcomes that get a column. Those that never occur would only add zeros.
struct Columns(Vec<Outcome>);

impl Columns {
    fn occurring_in(totals: Counts, wanted: impl Fn(Outcome) -> bool) -> Self {
        let occurring = totals.occurring().map(|(outcome, _)| outcome);
        Self(occurring.filter(|&outcome| wanted(outcome)).collect())
    }

    fn table(&self, texts: &[&str]) -> Table {
        let labels: Vec<_> = self.0.iter().map(|outcome| outcome.label()).collect();
        Table::new(&labels, texts)
    }

    fn numbers(&self, counts: Counts) -> Vec<u64> {
        self.0.iter().map(|&outcome| counts.of(outcome)).collect()
    }
}
