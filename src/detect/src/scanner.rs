//! The scanner: the built-in rules, with an operator's own.

use std::cell::RefCell;
use std::sync::Arc;

use crate::budget::Budget;
use crate::credential::expand;
use crate::custom::CustomRules;
use crate::findings::Found;
use crate::pass::{self, Pass, Scratch};
use crate::pattern::PatternRule;
use crate::tables::Tables;
use crate::{Carrier, RuleError, RuleInfo, RuleSpec, STRING_END, Scan};

thread_local! {
    /// One set of buffers serves every scanner of a thread.
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

/// Scans text with the built-in rules and an operator's own.
pub struct Scanner {
    tables: Arc<Tables>,
    custom: Option<CustomRules>,
}

impl Scanner {
    /// Adds `custom` to the built-in rules, and verifies its examples.
    pub fn new(custom: &[RuleSpec]) -> Result<Scanner, RuleError> {
        let tables = Tables::built_in().map_err(|reason| RuleError { index: 0, reason })?;
        let mut scanner = Scanner::with_tables(tables);
        if !custom.is_empty() {
            scanner.custom = Some(CustomRules::new(custom, &scanner.tables.book.alphabet)?);
        }
        for (index, spec) in custom.iter().enumerate() {
            scanner
                .verify(spec, index)
                .map_err(|reason| RuleError { index, reason })?;
        }
        Ok(scanner)
    }

    pub(crate) fn with_tables(tables: Arc<Tables>) -> Scanner {
        Scanner {
            tables,
            custom: None,
        }
    }

    /// Finds every match in `text`: strings that each end in [`STRING_END`] or [`crate::KEY_END`].
    pub fn scan(&self, text: &[u8], carrier: Carrier) -> Scan<'_> {
        let budget = Budget::new(text.len(), carrier);
        let found = self.find(text, carrier, &budget);
        Scan {
            findings: found.into_iter().map(|found| found.finding).collect(),
            complete: !budget.is_spent(),
        }
    }

    /// Lists the rules, the built-in ones first.
    pub fn rules(&self) -> impl Iterator<Item = RuleInfo<'_>> {
        let concept_rules = self.tables.book.rules.iter().map(pass::info);
        concept_rules.chain(self.pattern_rules().map(PatternRule::info))
    }

    pub(crate) fn pattern_rules(&self) -> impl Iterator<Item = &PatternRule> {
        self.tables
            .pattern_rules
            .iter()
            .chain(self.custom.iter().flat_map(|custom| &custom.rules))
    }

    pub(crate) fn find(&self, text: &[u8], carrier: Carrier, budget: &Budget) -> Vec<Found<'_>> {
        let pass = Pass::new(&self.tables, self.custom.as_ref(), text, carrier, budget);
        SCRATCH.with_borrow_mut(|scratch| pass.run(scratch))
    }

    /// Whether rule `id` fires on an example.
    pub(crate) fn fires(&self, id: &str, example: &str, carrier: Carrier) -> bool {
        let mut text = expand(example).replace(['«', '»'], "").into_bytes();
        text.push(STRING_END);
        self.scan(&text, carrier)
            .findings
            .iter()
            .any(|finding| finding.rule == id)
    }

    /// Examples are named by position, since they may be shaped like secrets.
    fn verify(&self, spec: &RuleSpec, index: usize) -> Result<(), String> {
        let built_in = self.tables.book.rules.len() + self.tables.pattern_rules.len();
        if self
            .rules()
            .take(built_in + index)
            .any(|rule| rule.id == spec.id)
        {
            return Err(format!("another rule has the id `{}`", spec.id));
        }
        let fires = |example: &String| self.fires(&spec.id, example, usual_carrier(&spec.carriers));
        if let Some(position) = spec.matches.iter().position(|example| !fires(example)) {
            return Err(format!(
                "the rule does not find `matches[{position}]`: the example must hold one of the \
                 `literals`, inside a match of `pattern`"
            ));
        }
        match spec.non_matches.iter().position(fires) {
            Some(position) => Err(format!("the rule finds `non_matches[{position}]`")),
            None => Ok(()),
        }
    }
}

/// The carrier on which a rule's examples are tried.
pub(crate) fn usual_carrier(carriers: &[Carrier]) -> Carrier {
    let preferred = [Carrier::Result, Carrier::Definition, Carrier::Argument];
    preferred
        .into_iter()
        .find(|carrier| carriers.contains(carrier))
        .unwrap_or(Carrier::Result)
}
