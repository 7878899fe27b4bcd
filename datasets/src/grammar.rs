//! A weighted grammar that generates a sentence together with its message, or with each word's labels.

mod derive;
mod items;
mod parse;
mod statements;

use rand::distr::weighted::WeightedIndex;
use rustc_hash::FxHashSet;

use crate::{Binding, Error, Feature, Filler, Input, Kind, Result, Schema, Symbol, unknown_name};

/// The embedded grammars, which a user's own may extend.
pub const GRAMMARS: &[(&str, &str)] = &[
    ("chang", include_str!("../data/grammars/chang.grammar")),
    ("chang-verbs", include_str!("../data/grammars/chang-verbs.grammar")),
    ("noisy", include_str!("../data/grammars/noisy.grammar")),
    ("agreement", include_str!("../data/grammars/agreement.grammar")),
    ("verb-final", include_str!("../data/grammars/verb-final.grammar")),
    ("500-words", include_str!("../data/grammars/500-words.grammar")),
    ("5000-words", include_str!("../data/grammars/5000-words.grammar")),
    ("comprehension", include_str!("../data/grammars/comprehension.grammar")),
    ("clauses", include_str!("../data/grammars/clauses.grammar")),
];

#[derive(Debug)]
pub struct Grammar {
    pub(crate) schema: Schema,
    /// The first rule yields a sentence.
    rules: Vec<Rule>,
    has_conditions: bool,
    /// Concepts that a message draws at most once.
    distinct: FxHashSet<Symbol>,
    /// Bindings that no training message has.
    withheld: FxHashSet<Binding>,
    pub(crate) probes: Vec<Probe>,
    /// The share of training sentences in which one word is wrong.
    pub(crate) noise: f64,
    /// A draw with more words than this is discarded.
    longest: Option<usize>,
    /// The outputs that give a clause's number. Later clauses share the last.
    numbers: Vec<usize>,
}

/// A test of generalisation: sentences in which one rule stands in for the first use of another.
#[derive(Debug)]
pub(crate) struct Probe {
    pub name: String,
    pub size: usize,
    replaced: usize,
    replacement: usize,
    /// Whether a message needs a `distinct` concept that training lacks in its construction.
    pub needs_unseen: bool,
}

/// A line of a grammar file.
#[derive(Clone, Debug)]
struct Place {
    file: std::sync::Arc<str>,
    line: usize,
}

impl Place {
    fn error(&self, message: impl ToString) -> Error {
        Error::at(&self.file, self.line, message)
    }
}

#[derive(Debug)]
struct Rule {
    place: Place,
    choices: Vec<Choice>,
    weights: WeightedIndex<f64>,
    /// Of all its choices together.
    conditions: usize,
}

#[derive(Debug)]
struct Choice {
    place: Place,
    weight: f64,
    /// Each fact, and whether it must hold or must not.
    conditions: Vec<(Fact, bool)>,
    items: Vec<Item>,
}

/// Something that the sentence so far may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Fact {
    /// A concept, in this role or in any.
    Bound(Option<Symbol>, Symbol),
    Event(Symbol),
    /// An output that is on in the current clause.
    Label(usize),
}

#[derive(Debug)]
enum Item {
    /// Says a word, binds a concept, or both.
    Word {
        role: Option<Symbol>,
        word: Option<Symbol>,
        concept: Option<Symbol>,
    },
    /// Expands a rule. Without a role of its own, it keeps the enclosing one.
    Expand {
        role: Option<Symbol>,
        rule: usize,
    },
    /// Repeats the words of one role and binds its concepts to another.
    Copy {
        role: Symbol,
        from: Symbol,
    },
    Event(Feature),
    Tag(Symbol),
    OpenClause,
    CloseClause,
    /// Turns an output on for the current clause's own words or, outside any clause, for all words.
    Label(usize),
}

impl Grammar {
    /// The text of an embedded grammar.
    pub fn text(name: &str) -> Result<&'static str> {
        let found = GRAMMARS.iter().find(|(other, _)| *other == name).map(|(_, text)| *text);
        found.ok_or_else(|| unknown_name("grammar", name, GRAMMARS.iter().map(|(name, _)| name)))
    }

    /// Whether each word of a sentence is an example of its own.
    pub(crate) fn labels_words(&self) -> bool {
        self.schema.kind == Kind::Clauses
    }

    /// Whether a message is barred from training.
    pub(crate) fn withholds(&self, message: &Input) -> bool {
        message.bindings.iter().any(|binding| self.withheld.contains(binding))
    }

    pub(crate) fn withholds_any(&self) -> bool {
        !self.withheld.is_empty()
    }

    pub(crate) fn is_distinct(&self, concept: Symbol) -> bool {
        self.distinct.contains(&concept)
    }
}

/// Reads `NAME` or `NAME:0.5`.
pub(crate) fn weighted_name(text: &str) -> std::result::Result<Feature, String> {
    let (name, weight) = text.split_once(':').unwrap_or((text, "1"));
    match weight.trim().parse::<f32>() {
        Ok(weight) if weight.is_finite() && !name.trim().is_empty() => {
            Ok(Feature { name: name.trim().into(), weight })
        }
        _ => Err(format!("`{text}` is not a name, or a name and a weight such as MOTION:0.5")),
    }
}

impl From<Feature> for Filler {
    fn from(feature: Feature) -> Self {
        Self::Symbol(feature.name, feature.weight)
    }
}
