//! An operator's own rules. Their literals are found anywhere in folded text, also inside words.

use std::ops::Range;

use aho_corasick::Input;
use aho_corasick::automaton::Automaton;
use aho_corasick::nfa::noncontiguous::NFA;
use mcp_shield_rulebook::alphabet::Alphabet;
use wide::u8x16;

use crate::budget::Budget;
use crate::pattern::PatternRule;
use crate::piece::{Folded, load};
use crate::{RuleError, RuleSpec};

/// The bytes of a literal that the vector filter compares, and so the least that it must have.
const MIN_LITERAL: usize = 3;
const MAX_LITERAL: usize = 128;
const MAX_LITERALS: usize = 64;
const MAX_RULES: usize = 200;
const MAX_PATTERN: usize = 2048;

pub(crate) struct CustomRules {
    pub rules: Vec<PatternRule>,
    /// The rule of each literal.
    owners: Vec<usize>,
    literals: NFA,
    filter: Filter,
}

/// Passes over text in which no literal can start, 16 bytes at a time. The literals are dealt into
/// eight groups. For each of their first bytes, two tables give the groups that allow each half of it.
#[derive(Default)]
struct Filter([[[u8; 16]; 2]; MIN_LITERAL]);

impl Filter {
    fn add(&mut self, literal: &[u8], group: usize) {
        for ([low, high], byte) in self.0.iter_mut().zip(literal) {
            for byte in [byte.to_ascii_lowercase(), byte.to_ascii_uppercase()].map(usize::from) {
                for groups in [low.get_mut(byte % 16), high.get_mut(byte / 16)]
                    .into_iter()
                    .flatten()
                {
                    *groups |= 1 << (group % 8);
                }
            }
        }
    }

    /// A bit for each of the 16 places from `at` on where a literal may start.
    fn candidates(&self, text: &[u8], at: usize) -> u32 {
        let groups = (at..)
            .zip(&self.0)
            .fold(u8x16::splat(0xFF), |groups, (at, &[low, high])| {
                let bytes = load(text, at);
                groups
                    & u8x16::from_array(low).shuffle(bytes & u8x16::splat(0x0F))
                    & u8x16::from_array(high).shuffle(bytes >> 4)
            });
        groups.simd_ne(u8x16::splat(0)).to_bitmask()
    }
}

impl CustomRules {
    pub fn new(specs: &[RuleSpec], alphabet: &Alphabet) -> Result<CustomRules, RuleError> {
        let (mut rules, mut owners, mut literals) = (Vec::new(), Vec::new(), Vec::new());
        let mut filter = Filter::default();
        for (index, spec) in specs.iter().enumerate() {
            let error = |reason| RuleError { index, reason };
            if index == MAX_RULES {
                return Err(error(format!(
                    "there may be up to {MAX_RULES} custom rules"
                )));
            }
            rules.push(compile(spec).map_err(error)?);
            for literal in folded_literals(spec, alphabet).map_err(error)? {
                filter.add(literal.as_bytes(), literals.len());
                owners.push(index);
                literals.push(literal);
            }
        }
        let literals = NFA::builder()
            .ascii_case_insensitive(true)
            .prefilter(false)
            .build(literals);
        let literals = literals.map_err(|error| RuleError {
            index: 0,
            reason: error.to_string(),
        })?;
        Ok(CustomRules {
            rules,
            owners,
            literals,
            filter,
        })
    }

    /// Calls `found` with the rule and the span of each literal in `folded`.
    pub fn find(
        &self,
        folded: &Folded,
        budget: &Budget,
        mut found: impl FnMut(usize, Range<usize>),
    ) {
        let (text, longest) = (folded.text(), self.literals.max_pattern_len());
        for block in (0..text.len()).step_by(16) {
            let candidates = self.filter.candidates(folded.padded(), block);
            if candidates == 0 {
                continue;
            }
            let starts = block + candidates.trailing_zeros() as usize
                ..block + candidates.ilog2() as usize + 1;
            let Some(window) = text.get(starts.start..text.len().min(starts.end + longest)) else {
                continue;
            };
            if !budget.spend(window.len()) {
                return;
            }
            for literal in self
                .literals
                .try_find_overlapping_iter(Input::new(window))
                .into_iter()
                .flatten()
            {
                let span = starts.start + literal.start()..starts.start + literal.end();
                if let Some(&rule) = self.owners.get(literal.pattern().as_usize())
                    && starts.contains(&span.start)
                {
                    found(rule, span);
                }
            }
        }
    }
}

fn compile(spec: &RuleSpec) -> Result<PatternRule, String> {
    let rule = PatternRule::new(spec.clone())?;
    if spec
        .pattern
        .as_ref()
        .is_some_and(|pattern| pattern.len() > MAX_PATTERN)
    {
        return Err(format!("`pattern` may have up to {MAX_PATTERN} bytes"));
    }
    if let Some(Err(error)) = rule.regex() {
        return Err(format!("`pattern` is not valid: {error}"));
    }
    if spec.matches.is_empty() || spec.non_matches.is_empty() {
        return Err("a rule needs an example in `matches` and one in `non_matches`".to_owned());
    }
    Ok(rule)
}

fn folded_literals(spec: &RuleSpec, alphabet: &Alphabet) -> Result<Vec<String>, String> {
    if !(1..=MAX_LITERALS).contains(&spec.literals.len()) {
        return Err(format!(
            "a rule needs 1 to {MAX_LITERALS} `literals`, one of which every match contains: \
             its pattern runs only where a literal is found"
        ));
    }
    let fold = |(position, literal): (usize, &String)| {
        let folded = alphabet.fold_text(literal);
        if folded.trim().len() < MIN_LITERAL || folded.len() > MAX_LITERAL {
            return Err(format!(
                "`literals[{position}]` is not usable: it must have {MIN_LITERAL} to {MAX_LITERAL} \
                 bytes, since a shorter one would run the pattern almost everywhere"
            ));
        }
        Ok(folded)
    };
    spec.literals.iter().enumerate().map(fold).collect()
}
