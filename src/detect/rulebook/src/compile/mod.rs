//! Compiles rule files into a [`Book`].

mod anchor;
mod cue;
mod frequency;
mod index;
mod literal;
mod pairs;
mod rule;
mod screen;
mod source;
mod spelling;
mod unicode;
mod vocabulary;
mod weights;

use std::collections::HashMap;
use std::hash::Hash;

pub use source::{ConceptRule, Example, Sources};

use crate::{Alternative, Book, Carrier};

/// The concept whose phrases hide an HTML element.
const HIDDEN_STYLE: &str = "hidden_style";
/// The concept whose words start a URL.
const URL_START: &str = "url_start";
/// The concept whose phrases show that a text is about attacks.
const ATTACK_WRITING: &str = "attack_writing";

/// Compiles `sources`, or says which entry or rule is at fault.
pub fn compile(sources: &Sources) -> Result<Book, String> {
    let alphabet = unicode::alphabet()?;
    let frequencies = frequency::Frequencies::new(&alphabet);
    let mut concepts = vocabulary::Concepts::new(&frequencies);
    for vocabulary in &sources.vocabularies {
        concepts.add(vocabulary, &alphabet)?;
    }
    let mut rules = rule::Rules::default();
    for source in &sources.concept_rules {
        rules
            .add(source, &mut concepts)
            .map_err(|error| format!("{}: {error}", source.id))?;
    }
    let mut optional = |name| {
        concepts
            .defines(name)
            .then(|| concepts.term(name))
            .transpose()
    };
    let (hidden_style, attack_writing) = (optional(HIDDEN_STYLE)?, optional(ATTACK_WRITING)?);
    let url_start = optional(URL_START)?;
    let screened = screen::Screened {
        rules: &rules.rules,
        alternatives: &rules.alternatives,
        terms: &concepts.terms,
        url_start,
    };
    let screens = Carrier::ALL.map(|carrier| screened.screen(carrier));
    let anchors = rules
        .alternatives
        .iter()
        .filter_map(Alternative::anchor_term);
    let anchors = anchors.chain(hidden_style).collect();
    let (lexicon, keys) = concepts.lexicon(&anchors)?;
    let literals = literal::literals(&sources.pattern_rules, &alphabet, &frequencies)?;
    let index = index::index(
        &lexicon,
        &keys,
        &concepts.part_keys,
        &literals,
        &frequencies,
    )?;
    Ok(Book {
        alphabet,
        rules: rules.rules,
        alternatives: rules.alternatives,
        terms: concepts.terms.into_iter().map(|it| it.term).collect(),
        screens,
        url_start,
        hidden_style,
        attack_writing,
        lexicon,
        index,
        pattern_rules: literal::without_examples(&sources.pattern_rules)?,
        literals: literals.into_iter().map(|keyed| keyed.literal).collect(),
    })
}

/// Converts a count to the type in which the tables store it.
fn narrow<T: TryFrom<usize>>(count: usize) -> Result<T, String> {
    T::try_from(count).map_err(|_| format!("{count} is more than a table can hold"))
}

/// Numbers distinct values in the order in which they first appear.
struct Interner<T> {
    items: Vec<T>,
    ids: HashMap<T, u16>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Interner {
            items: Vec::new(),
            ids: HashMap::new(),
        }
    }
}

impl<T: Clone + Eq + Hash> Interner<T> {
    fn intern(&mut self, item: T) -> Result<u16, String> {
        if let Some(&id) = self.ids.get(&item) {
            return Ok(id);
        }
        let id = narrow(self.items.len())?;
        self.ids.insert(item.clone(), id);
        self.items.push(item);
        Ok(id)
    }

    fn items(&self) -> &[T] {
        &self.items
    }

    fn into_items(self) -> Vec<T> {
        self.items
    }
}
