//! Classes of words as features of an attachment, after Krymolowski and Roth (1998), and their controls.

use std::fmt;

use indexmap::IndexSet;
use itertools::Itertools;
use rand::RngExt;
use rand::seq::SliceRandom;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

use crate::wordnet::{Hierarchy, NOUNS, VERBS};
use crate::{Binding, Feature, Generator, Input, Lexicon, Symbol, generator};

/// Marks CoreLex's classes in a lexicon, which may also hold the user's own.
pub const CORELEX_PREFIX: &str = "corelex:";
const PREPOSITION: &str = "prep";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Classes {
    /// The synsets this many steps above a noun's sense, or else the root.
    Level(u8),
    /// All synsets from a noun's or a verb's sense up.
    Hypernyms,
    /// All synsets from a noun's sense up.
    NounHypernyms,
    Corelex,
    /// The user's own word lists.
    Lists,
}

/// Random classes, which group words as real ones do, but mean nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Control {
    /// Each of a word's classes is drawn evenly from as many as there are real ones.
    Uniform,
    /// Each word has the classes of another, which keeps their distribution.
    Permuted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Knowledge {
    pub classes: Classes,
    /// Whether a word has the WordNet classes of all its senses, and not only of the first.
    pub all_senses: bool,
    /// Whether a class fills its word's role beside the word, and so enters a learner's conjunctions.
    /// If not, it is a feature that is joined only with the preposition.
    pub conjoined: bool,
    pub control: Option<Control>,
}

impl fmt::Display for Knowledge {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.classes {
            Classes::Level(0) => write!(formatter, "synsets"),
            Classes::Level(level) => write!(formatter, "hypernyms-{level}"),
            Classes::Hypernyms => write!(formatter, "hypernyms"),
            Classes::NounHypernyms => write!(formatter, "noun-hypernyms"),
            Classes::Corelex => write!(formatter, "corelex"),
            Classes::Lists => write!(formatter, "lists"),
        }?;
        if self.all_senses {
            write!(formatter, "+senses")?;
        }
        if self.conjoined {
            write!(formatter, "+conjoined")?;
        }
        self.control.map_or(Ok(()), |control| write!(formatter, "+{control}"))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Part {
    Noun,
    Verb,
}

impl Part {
    fn of(role: Symbol) -> Option<Self> {
        match role.name() {
            PREPOSITION => None,
            "verb" => Some(Self::Verb),
            _ => Some(Self::Noun),
        }
    }

    fn hierarchy(self) -> &'static Hierarchy {
        if self == Self::Noun { &NOUNS } else { &VERBS }
    }
}

fn words(input: &Input) -> impl Iterator<Item = (Symbol, Symbol)> {
    input.bindings.iter().map(|binding| binding.role()).zip(input.symbols())
}

fn lemma(role: Symbol, word: Symbol) -> Symbol {
    Symbol::new(
        &Part::of(role)
            .map_or_else(|| word.name().to_lowercase(), |part| part.hierarchy().lemma(word.name())),
    )
}

pub(super) fn lemmatised(inputs: &[Input]) -> Vec<Input> {
    let mut lemmas = FxHashMap::default();
    let mut bind = |(role, word)| {
        *lemmas.entry((role, word)).or_insert_with(|| Binding::symbol(role, lemma(role, word)))
    };
    inputs.iter().map(|input| Input::new(words(input).map(&mut bind).collect_vec(), Vec::new())).collect()
}

/// What a control drew when it was fitted.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Draw {
    seed: u64,
    /// For nouns and for verbs: the training lemmas that have classes, shuffled, and the number of those classes.
    pools: [(IndexSet<Symbol, FxBuildHasher>, usize); 2],
}

impl Knowledge {
    fn real_classes(self, lexicon: &Lexicon, part: Part, lemma: Symbol) -> Vec<&'static str> {
        let senses =
            || part.hierarchy().senses(lemma.name()).take(if self.all_senses { usize::MAX } else { 1 });
        let listed = || lexicon.classes_in_any_case(lemma).map(|class| class.name.name());
        match (self.classes, part) {
            (Classes::Hypernyms, _) | (Classes::NounHypernyms, Part::Noun) => {
                senses().flatten().flatten().unique().collect()
            }
            (Classes::Lists, _) => listed().filter(|class| !class.starts_with(CORELEX_PREFIX)).collect(),
            (_, Part::Verb) => Vec::new(),
            (Classes::Level(level), _) => senses()
                .filter_map(|levels| levels.take(usize::from(level) + 1).last())
                .flatten()
                .unique()
                .collect(),
            (Classes::Corelex, _) => {
                listed().filter_map(|class| class.strip_prefix(CORELEX_PREFIX)).collect()
            }
        }
    }

    pub(super) fn draw(self, lexicon: &Lexicon, train: &[Input], random: &mut Generator) -> Draw {
        let train = lemmatised(train);
        let pools = [Part::Noun, Part::Verb].map(|part| {
            let lemmas = train
                .iter()
                .flat_map(words)
                .filter(|&(role, _)| Part::of(role) == Some(part))
                .map(|(_, lemma)| lemma);
            let mut known = lemmas
                .unique()
                .filter(|&lemma| !self.real_classes(lexicon, part, lemma).is_empty())
                .collect_vec();
            known.shuffle(random);
            let classes =
                known.iter().flat_map(|&lemma| self.real_classes(lexicon, part, lemma)).unique().count();
            (known.into_iter().collect(), classes)
        });
        Draw { seed: random.random(), pools }
    }

    /// A word without real classes gets no random ones either.
    fn classes(self, lexicon: &Lexicon, draw: &Draw, part: Part, lemma: Symbol) -> Vec<String> {
        let (real, (pool, count)) = (self.real_classes(lexicon, part, lemma), &draw.pools[part as usize]);
        let random = || generator(lemma.name(), &[draw.seed]);
        let classes = match self.control {
            None => real,
            _ if real.is_empty() || pool.is_empty() => Vec::new(),
            Some(Control::Uniform) => {
                let mut random = random();
                return real
                    .iter()
                    .map(|_| format!("random-{}", random.random_range(0..*count.max(&1) as u64)))
                    .collect();
            }
            Some(Control::Permuted) => {
                let place = pool
                    .get_index_of(&lemma)
                    .unwrap_or_else(|| random().random_range(0..pool.len() as u64) as usize);
                self.real_classes(lexicon, part, pool[(place + 1) % pool.len()])
            }
        };
        classes.into_iter().map(str::to_owned).collect()
    }

    /// The lemmas, and each class of each of them.
    pub(super) fn encode(self, lexicon: &Lexicon, draw: &Draw, inputs: &[Input]) -> Vec<Input> {
        let mut known = FxHashMap::default();
        let encode = |input: Input| {
            let preposition = words(&input)
                .find(|&(role, _)| Part::of(role).is_none())
                .map_or(Symbol::BLANK, |(_, word)| word);
            let (mut bindings, mut features) = (Vec::new(), Vec::new());
            for (role, lemma) in words(&input) {
                if let Some(part) = Part::of(role) {
                    for class in known
                        .entry((part, lemma))
                        .or_insert_with(|| self.classes(lexicon, draw, part, lemma))
                        .iter()
                    {
                        if self.conjoined {
                            bindings.push(Binding::symbol(role, ["[", class, "]"].concat().as_str()));
                        } else {
                            let name =
                                [role.name(), " is ", class, " & ", PREPOSITION, "=", preposition.name()];
                            features.push(Feature::present(name.concat().as_str()));
                        }
                    }
                }
                // The word stands last, where `spa` looks first.
                bindings.push(Binding::symbol(role, lemma));
            }
            Input::new(bindings, features)
        };
        lemmatised(inputs).into_iter().map(encode).collect()
    }
}
