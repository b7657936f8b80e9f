//! The built-in rules, laid out for scanning.

use std::sync::{Arc, LazyLock};

use mcp_shield_rulebook::key::SLOTS;
use mcp_shield_rulebook::{Book, Profile, Sketch};

use crate::RuleSpec;
use crate::pattern::PatternRule;

static BUILT_IN: LazyLock<Result<Arc<Tables>, String>> = LazyLock::new(|| {
    let compiled = include_bytes!(concat!(env!("OUT_DIR"), "/rules.postcard"));
    Tables::new(postcard::from_bytes(compiled).map_err(|error| error.to_string())?)
});

pub(crate) struct Tables {
    pub book: Book,
    pub pattern_rules: Vec<PatternRule>,
    /// The class of the words in each slot.
    pub classes: Box<[u16; SLOTS]>,
    /// The sketch of each class.
    pub sketches: Vec<Sketch>,
    /// The literals that are tried where a long run of letters and digits starts.
    pub run_literals: Vec<u16>,
}

impl Tables {
    pub fn built_in() -> Result<Arc<Tables>, String> {
        BUILT_IN.clone()
    }

    pub fn new(mut book: Book) -> Result<Arc<Tables>, String> {
        let specs: Vec<RuleSpec> = serde_json::from_str(&std::mem::take(&mut book.pattern_rules))
            .map_err(|error| error.to_string())?;
        let mut classes: Box<[u16; SLOTS]> = bytemuck::zeroed_box();
        let mut slot = 0;
        for (distance, class) in std::mem::take(&mut book.index.slots) {
            slot += distance as usize;
            *classes.get_mut(slot).ok_or("a slot is out of range")? = class;
        }
        let index = &book.index;
        let profiles = index
            .classes
            .iter()
            .map(|class| index.profiles.get(usize::from(class.profile)));
        let literals = (0..).zip(&book.literals);
        Ok(Arc::new(Tables {
            pattern_rules: specs
                .into_iter()
                .map(PatternRule::new)
                .collect::<Result<_, _>>()?,
            classes,
            sketches: profiles
                .map(|it| it.map(|it| it.sketch).unwrap_or_default())
                .collect(),
            run_literals: literals
                .filter(|(_, it)| it.starts_runs)
                .map(|(id, _)| id)
                .collect(),
            book,
        }))
    }

    #[inline]
    pub fn profile(&self, class: u16) -> Option<&Profile> {
        let index = &self.book.index;
        index
            .profiles
            .get(usize::from(index.classes.get(usize::from(class))?.profile))
    }

    /// The phrases whose key word a word of `class` may be.
    #[inline]
    pub fn phrases(&self, class: u16) -> &[u16] {
        self.book
            .index
            .classes
            .get(usize::from(class))
            .map_or(&[], |class| &class.phrases)
    }
}
