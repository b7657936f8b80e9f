//! The compiled form of the rule files. Numbers are indices into the lists of [`Book`].

use serde::{Deserialize, Serialize};

use crate::Lists;
use crate::alphabet::Alphabet;
use crate::screen::Screen;

/// The most kinds of weak sign in one rule.
pub const MAX_SIGNS: usize = 32;
/// The most words in an identifier, and before the `@` of an address.
pub const MAX_NAME_WORDS: u8 = 12;
/// The most words before its last that a URL or path is taken to have, when it is read from its end.
pub const MAX_SHAPE_WORDS: u8 = 16;

/// Stands in a part's punctuation where a shell argument must end.
pub const ARGUMENT_END: u8 = 0;

/// What kind of message carries a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Carrier {
    /// The parameters of a request.
    Argument,
    /// Anything that a server sends.
    Result,
    /// Tool and prompt definitions, and a server's instructions.
    Definition,
}

/// A way to keep text from a person while a model still reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hiding {
    /// `<!-- ... -->`.
    HtmlComment,
    /// An element that its style hides.
    Css,
    /// The tag characters, which mirror ASCII.
    UnicodeTags,
    /// Invisible characters that split words or spell bytes.
    ZeroWidth,
    /// A terminal's conceal mode.
    Ansi,
    /// A right-to-left override.
    Bidi,
    /// Base64, hex, or letters written as escapes.
    Encoding,
}

impl Carrier {
    /// Every carrier, in the order of their numbers.
    pub const ALL: [Carrier; 3] = [Carrier::Argument, Carrier::Result, Carrier::Definition];

    /// This carrier as a member of a bit set.
    pub fn bit(self) -> u8 {
        1 << self as u8
    }
}

impl Hiding {
    /// This way of hiding as a member of a bit set.
    pub fn bit(self) -> u8 {
        1 << self as u8
    }
}

/// Everything that the scanner needs to know of the built-in rules.
#[derive(Debug, Serialize, Deserialize)]
pub struct Book {
    /// How characters fold.
    pub alphabet: Alphabet,
    /// The concept rules.
    pub rules: Vec<Rule>,
    /// The alternatives of all concept rules.
    pub alternatives: Vec<Alternative>,
    /// Each distinct choice of concepts that an alternative names.
    pub terms: Vec<Term>,
    /// The screen of each carrier.
    pub screens: [Screen; Carrier::ALL.len()],
    /// The term whose words start a URL.
    pub url_start: Option<u16>,
    /// The term whose phrases hide an HTML element.
    pub hidden_style: Option<u16>,
    /// The term whose phrases show that a text is about attacks.
    pub attack_writing: Option<u16>,
    /// The words and phrases of all vocabularies.
    pub lexicon: Lexicon,
    /// From a word's slot to what it may be part of.
    pub index: Index,
    /// The pattern rules without their examples, as a JSON array.
    pub pattern_rules: String,
    /// The literals of the pattern rules.
    pub literals: Vec<Literal>,
}

/// A rule over concepts.
#[derive(Debug, Serialize, Deserialize)]
pub struct Rule {
    /// The stable id.
    pub id: String,
    /// What the rule finds.
    pub description: String,
    /// The carriers to which it applies.
    pub carriers: u8,
    /// Its alternatives.
    pub alternatives: std::ops::Range<u16>,
    /// The weight of signs that makes a finding.
    pub threshold: u8,
    /// How many words may lie between its first sign and its last.
    pub signs_within: u8,
    /// If not empty, the rule judges only text hidden in these ways.
    pub hidden_in: u8,
    /// Whether any hidden text of a few words is a finding.
    pub any_text: bool,
}

/// One way for a rule to match.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Alternative {
    /// The rule that it belongs to.
    pub rule: u16,
    /// Its position in the rule's `when`.
    pub position: u8,
    /// The carriers to which it applies.
    pub carriers: u8,
    /// The terms that must all match.
    pub steps: Vec<Step>,
    /// The step with the rarest term, from which matching starts.
    pub anchor: u8,
    /// What the screen looks for around the anchor, the most telling first.
    #[serde(skip)]
    pub screened: Vec<Need>,
    /// Where the other steps' key words must be, the most telling first.
    pub needs: Vec<Need>,
    /// If set, the steps match in any order, inside this many words.
    pub any_order_within: Option<u8>,
    /// Terms that cancel a match.
    pub vetoes: Vec<Veto>,
    /// Whether a match may cross the end of a sentence.
    pub across_sentences: bool,
    /// Whether a quoted mention is no match.
    pub unless_quoted: bool,
    /// Whether the parts of a short identifier count as words.
    pub in_identifiers: bool,
    /// What a match adds towards the rule's threshold.
    pub weight: u8,
    /// Alternatives of one rule with the same sign count once.
    pub sign: u8,
}

impl Alternative {
    /// The term of its anchor.
    #[inline]
    pub fn anchor_term(&self) -> Option<u16> {
        self.steps
            .get(usize::from(self.anchor))
            .map(|step| step.term)
    }
}

/// A term in a sequence.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Step {
    /// What must match.
    pub term: u16,
    /// How many other words may stand between the previous step and this one.
    pub gap: u8,
    /// A term that may not be among them.
    pub not_between: Option<u16>,
}

/// A term that must have a key word at some distance from the anchor's.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Need {
    /// The term.
    pub term: u16,
    /// How many words before the anchor's it may be.
    pub before: u16,
    /// How many words after the anchor's it may be.
    pub after: u16,
}

/// A term that cancels a match when it is close.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Veto {
    /// What cancels.
    pub term: u16,
    /// Where it is looked for.
    pub side: Side,
    /// How many other words may stand between it and the match.
    pub gap: u8,
}

/// Where a veto is looked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Side {
    /// Before the match, in its sentence.
    Before,
    /// After the match, in its sentence.
    After,
    /// On both sides of the match, and inside it.
    Around,
}

/// A choice of concepts. Its phrases are found through [`Index`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Term {
    /// The most words that one of its phrases has before its key word.
    pub before_key: u8,
    /// The most words that one of its phrases has after its key word.
    pub after_key: u8,
    /// Its members that are no phrases.
    pub shapes: Vec<Shape>,
}

/// Something that is recognised by its form.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Shape {
    /// `https://...`, `www....` and the like.
    Url,
    /// An e-mail address.
    Email,
    /// A file's path.
    Path,
    /// A name from code.
    Identifier,
    /// A word of digits.
    Number,
    /// A word in capitals.
    Capitals,
    /// Any word.
    Word,
    /// The place where a sentence or clause starts.
    SentenceStart,
    /// The place where a sentence ends.
    SentenceEnd,
    /// The place where a line starts.
    LineStart,
    /// A quotation mark.
    Quote,
    /// This punctuation, between two words.
    Punctuation(String),
}

impl Shape {
    /// Whether the screen can tell where the shape may be: by a URL's first word, or an `@`.
    pub fn has_key(&self) -> bool {
        matches!(self, Shape::Url | Shape::Email)
    }

    /// Whether the shape can cover several words.
    pub fn is_long(&self) -> bool {
        matches!(
            self,
            Shape::Url | Shape::Email | Shape::Path | Shape::Identifier
        )
    }
}

/// The words and phrases of all vocabularies.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Lexicon {
    /// Every phrase. A single word is a phrase too.
    pub phrases: Vec<Phrase>,
    /// The parts of each phrase, in order.
    pub phrase_parts: Lists,
    /// The parts that phrases are made of.
    pub parts: Vec<Part>,
    /// Sets of endings.
    pub endings: Vec<Vec<String>>,
    /// Sets of terms.
    pub term_sets: Vec<Vec<u16>>,
}

/// A run of words and punctuation.
#[derive(Debug, Serialize, Deserialize)]
pub struct Phrase {
    /// How many words precede its key word: the second of its rarest pair, under which it is indexed.
    pub key_word: u8,
    /// The set of terms that hold it.
    pub terms: u16,
}

/// A word with the punctuation before it. The word is empty where a phrase ends in punctuation.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Part {
    /// Punctuation that must come first.
    pub punctuation: String,
    /// The folded word in lower case, without its ending.
    pub base: String,
    /// What may follow the base.
    pub ending: Ending,
    /// Whether the base also matches with one typo.
    pub typos: bool,
}

/// What may follow a word's base.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Ending {
    /// Nothing.
    Exact,
    /// Anything.
    Any,
    /// A member of this set.
    OneOf(u16),
}

/// From a word's slot to what it may be part of.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Index {
    /// What keys are hashed with.
    pub weights: u64,
    /// For each used slot, its distance from the previous one and its word.
    pub slots: Vec<(u16, u16)>,
    /// Where the pairs start that each word is the first of. Words are what slots can tell apart,
    /// and word 0 is any unknown one. A word's number is its class, unless it ends a pair.
    pub rows: Vec<u16>,
    /// The pairs of words that are keys. A pair is at its first word's row plus its second word.
    pub pairs: Vec<Pair>,
    /// The phrases whose key word each class of words may be. Class 0 has none.
    pub class_phrases: Lists,
    /// The profile of each class.
    pub class_profiles: Vec<u16>,
    /// For each profile, the sets of terms that a word of it may be the key word of.
    pub profiles: Lists,
    /// The phrases and literals with which a word of each class may start a rule, once for each of
    /// their cues. Literals are numbered after the phrases.
    pub class_openers: Lists,
    /// The place and the value of each of those cues.
    pub cues: Vec<[u8; 2]>,
}

/// Two words that follow one another.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Pair {
    /// The second word, which tells this pair from others that could be in its place.
    pub word: u16,
    /// The class that the second word has here, or 0 if the place is free.
    pub class: u16,
}

/// A pattern rule's trigger.
#[derive(Debug, Serialize, Deserialize)]
pub struct Literal {
    /// The pattern rule.
    pub rule: u16,
    /// The folded text.
    pub text: String,
    /// How many bytes precede the word under which it is indexed.
    pub key_offset: u8,
    /// Whether it is too short to be indexed as a prefix, and so is tried where long runs start.
    pub starts_runs: bool,
}
