//! A weighted grammar that generates a sentence together with its message.

mod parse;

use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rustc_hash::FxHashSet;

use crate::{Binding, Error, Example, Feature, Filler, Generator, Input, Kind, Result, Schema, Symbol};

/// The rules that one sentence may expand. Only runaway recursion comes near it.
const MOST_EXPANSIONS: usize = 1000;

#[derive(Debug)]
pub struct Grammar {
    file: String,
    /// The first rule yields a sentence.
    rules: Vec<Rule>,
    /// Concepts that a message draws at most once.
    distinct: FxHashSet<Symbol>,
    /// Bindings that no training message has.
    withheld: Vec<Binding>,
}

#[derive(Debug)]
struct Rule {
    line: usize,
    choices: Vec<Vec<Item>>,
    weights: WeightedIndex<f64>,
}

#[derive(Debug)]
enum Item {
    /// Says a word, and binds its concept, if it has one.
    Word {
        role: Option<Symbol>,
        word: Symbol,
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
}

#[derive(Clone, Copy)]
struct Token {
    role: Option<Symbol>,
    word: Symbol,
    concept: Option<Symbol>,
    is_copy: bool,
}

#[derive(Default)]
struct Derivation {
    tokens: Vec<Token>,
    events: Vec<Feature>,
    tags: Vec<Symbol>,
    expansions: usize,
}

impl Grammar {
    pub(crate) fn schema() -> Schema {
        Schema::new(Kind::Sentences, Vec::new())
    }

    /// Draws one example, or `None` if the draw used a `distinct` concept twice.
    pub fn generate(&self, random: &mut Generator) -> Result<Option<Example>> {
        let mut derivation = Derivation::default();
        self.expand(0, None, &mut derivation, random)?;
        let Derivation { tokens, events, tags, .. } = derivation;
        let drawn = tokens.iter().filter(|token| !token.is_copy).filter_map(|token| token.concept);
        let mut used = FxHashSet::default();
        if drawn.filter(|concept| self.distinct.contains(concept)).any(|concept| !used.insert(concept)) {
            return Ok(None);
        }
        let bindings = tokens.iter().filter_map(|token| Some(Binding::symbol(token.role?, token.concept?)));
        let words = tokens.iter().map(|token| token.word).collect();
        Ok(Some(Example {
            tags: tags.into(),
            ..Example::new(Input::message(bindings.collect(), events), words)
        }))
    }

    /// Whether a message is barred from training.
    pub fn withholds(&self, message: &Input) -> bool {
        message.bindings.iter().any(|binding| self.withheld.contains(binding))
    }

    fn expand(
        &self,
        rule: usize,
        enclosing: Option<Symbol>,
        into: &mut Derivation,
        random: &mut Generator,
    ) -> Result<()> {
        let rule = &self.rules[rule];
        into.expansions += 1;
        if into.expansions > MOST_EXPANSIONS {
            let message =
                format!("a sentence needs over {MOST_EXPANSIONS} rules; does this one recurse without end?");
            return Err(Error::at(&self.file, rule.line, message));
        }
        for item in &rule.choices[rule.weights.sample(random)] {
            match *item {
                Item::Word { role, word, concept } => {
                    let role = role.or(enclosing);
                    if concept.is_some() && role.is_none() {
                        return Err(Error::at(
                            &self.file,
                            rule.line,
                            format!("`{word}` has a concept but no role"),
                        ));
                    }
                    into.tokens.push(Token { role, word, concept, is_copy: false });
                }
                Item::Expand { role, rule } => self.expand(rule, role.or(enclosing), into, random)?,
                Item::Copy { role, from } => {
                    let phrase =
                        into.tokens.iter().filter(|token| token.role == Some(from) && !token.is_copy);
                    let copy: Vec<_> =
                        phrase.map(|&token| Token { role: Some(role), is_copy: true, ..token }).collect();
                    into.tokens.extend(copy);
                }
                Item::Event(feature) => into.events.push(feature),
                Item::Tag(tag) => into.tags.push(tag),
            }
        }
        Ok(())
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
