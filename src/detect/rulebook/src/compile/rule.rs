//! Compiles a concept rule from the sequences in which it is written.

use super::source::{ConceptRule, When};
use super::vocabulary::Concepts;
use super::{Interner, anchor, narrow};
use crate::{Alternative, Carrier, MAX_SIGNS, Rule, Side, Step, Veto};

const MAX_GAP: u8 = 40;
const MAX_SIGNS_WITHIN: u8 = 120;
const MAX_STEPS: usize = 12;
const DEFAULT_WITHIN: u8 = 12;
const DEFAULT_UNLESS_WITHIN: u8 = 10;
const DEFAULT_SIGNS_WITHIN: u8 = 60;

/// The concept rules compiled so far.
#[derive(Default)]
pub(super) struct Rules {
    pub rules: Vec<Rule>,
    pub alternatives: Vec<Alternative>,
}

impl Rules {
    pub fn add(&mut self, source: &ConceptRule, concepts: &mut Concepts) -> Result<(), String> {
        check(source)?;
        let threshold = source.threshold.unwrap_or(1);
        let first = self.alternatives.len();
        let mut signs = Interner::default();
        for (position, when) in source.when.iter().enumerate() {
            let weight = when.weight.unwrap_or(threshold);
            let is_weak = weight < threshold;
            let sign = if is_weak {
                signs.intern(when.sign.clone().ok_or(position))?.into()
            } else {
                0
            };
            if sign >= MAX_SIGNS {
                return Err(format!("a rule has at most {MAX_SIGNS} kinds of sign"));
            }
            let carriers = carrier_set(&source.carriers) & carrier_set(&when.carriers);
            if carriers == 0 {
                return Err(format!(
                    "`when[{position}]` has none of the rule's carriers"
                ));
            }
            let shared = Alternative {
                rule: narrow(self.rules.len())?,
                position: narrow(position)?,
                carriers,
                across_sentences: when.across_sentences,
                unless_quoted: when.unless_quoted.unwrap_or(source.unless_quoted),
                in_identifiers: when.in_identifiers.unwrap_or(source.in_identifiers),
                weight,
                sign: narrow(sign)?,
                ..Alternative::default()
            };
            let text = when
                .sequence
                .as_deref()
                .or(when.all.as_deref())
                .unwrap_or_default();
            let compiled = alternatives(when, shared, concepts);
            self.alternatives
                .extend(compiled.map_err(|error| format!("\"{text}\": {error}"))?);
        }
        let rule = Rule {
            id: source.id.clone(),
            description: source.description.clone(),
            carriers: carrier_set(&source.carriers),
            alternatives: narrow(first)?..narrow(self.alternatives.len())?,
            threshold,
            signs_within: at_most(source.signs_within, DEFAULT_SIGNS_WITHIN, MAX_SIGNS_WITHIN)?,
            hidden_in: source
                .hidden_in
                .iter()
                .fold(0, |set, hiding| set | hiding.bit()),
            any_text: source.any_text,
        };
        self.rules.push(rule);
        Ok(())
    }
}

fn check(source: &ConceptRule) -> Result<(), &'static str> {
    if !source.id.starts_with("injection.") {
        Err("the id of a concept rule starts with `injection.`")
    } else if source.description.is_empty() {
        Err("`description` is missing")
    } else if source.when.is_empty() && source.hidden_in.is_empty() {
        Err("a rule needs `literals`, `when` or `hidden_in`")
    } else {
        Ok(())
    }
}

fn carrier_set(carriers: &[Carrier]) -> u8 {
    carriers
        .iter()
        .map(|carrier| carrier.bit())
        .reduce(|a, b| a | b)
        .unwrap_or(u8::MAX)
}

fn at_most(value: Option<u8>, default: u8, limit: u8) -> Result<u8, String> {
    let value = value.unwrap_or(default);
    if value > limit {
        Err(format!("{value} words is more than {limit}"))
    } else {
        Ok(value)
    }
}

fn alternatives(
    when: &When,
    mut shared: Alternative,
    concepts: &mut Concepts,
) -> Result<Vec<Alternative>, String> {
    let text = match (&when.sequence, &when.all) {
        (Some(sequence), None) if when.within.is_none() => sequence,
        (None, Some(all)) if !all.contains(['~', '!']) => {
            shared.any_order_within = Some(at_most(when.within, DEFAULT_WITHIN, MAX_GAP)?);
            all
        }
        _ => return Err("give `sequence` with its gaps, or `all` with `within`".to_owned()),
    };
    if let Some(unless) = &when.unless {
        let gap = at_most(when.unless_within, DEFAULT_UNLESS_WITHIN, MAX_SIGNS_WITHIN)?;
        shared.vetoes.push(Veto {
            term: concepts.term(unless)?,
            side: Side::Around,
            gap,
        });
    }
    let compile = |items: Vec<&str>| {
        let mut alternative = sequence(&items, shared.clone(), concepts)?;
        anchor::choose_anchor(&mut alternative, &concepts.terms)?;
        Ok(alternative)
    };
    with_and_without_optional(text)
        .into_iter()
        .map(compile)
        .collect()
}

fn with_and_without_optional(text: &str) -> Vec<Vec<&str>> {
    let mut variants = vec![Vec::new()];
    for item in text.split_whitespace() {
        let optional = item.strip_suffix('?');
        let without = if optional.is_some() {
            variants.clone()
        } else {
            Vec::new()
        };
        variants
            .iter_mut()
            .for_each(|items| items.push(optional.unwrap_or(item)));
        variants.extend(without);
    }
    variants
}

fn sequence(
    items: &[&str],
    mut alternative: Alternative,
    concepts: &mut Concepts,
) -> Result<Alternative, String> {
    let mut gap = 0_u8;
    // Each negated term since the last step, with the gap before it.
    let mut negated: Vec<(&str, u8)> = Vec::new();
    for item in items {
        if let Some(words) = item.strip_prefix('~') {
            let words = words.parse().map_err(|_| format!("`{item}` is no gap"))?;
            gap = gap
                .saturating_add(at_most(Some(words), 0, MAX_GAP)?)
                .min(MAX_GAP);
        } else if let Some(name) = item.strip_prefix('!') {
            negated.push((name, gap));
        } else {
            let mut step = Step {
                term: concepts.term(item)?,
                gap,
                not_between: None,
            };
            if alternative.steps.is_empty() {
                for &(name, earlier) in &negated {
                    let (term, gap) = (concepts.term(name)?, gap - earlier);
                    alternative.vetoes.push(Veto {
                        term,
                        side: Side::Before,
                        gap,
                    });
                }
            } else if !negated.is_empty() {
                let names: Vec<_> = negated.iter().map(|&(name, _)| name).collect();
                step.not_between = Some(concepts.term(&names.join("|"))?);
            }
            alternative.steps.push(step);
            negated.clear();
            gap = 0;
        }
    }
    for (name, gap) in negated {
        alternative.vetoes.push(Veto {
            term: concepts.term(name)?,
            side: Side::After,
            gap,
        });
    }
    if alternative.steps.len() > MAX_STEPS {
        return Err(format!("more than {MAX_STEPS} terms"));
    }
    Ok(alternative)
}
