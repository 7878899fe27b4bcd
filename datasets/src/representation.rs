//! Codings of inputs and answers, kept apart from the learners so that each can be varied alone.

mod knowledge;
mod names;
mod sentence;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::{
    Answer, Binding, Error, Generator, Input, Kind, Result, Schema, Segments, Symbol, edit, english, text,
};
pub use knowledge::{CORELEX_PREFIX, Classes, Control, Knowledge};

/// An empty slot inside an answer. The blank cannot serve, since it ends the answer.
const EMPTY: &str = "∅";
/// Stands for a space, since spaces separate the symbols of a coded answer when it is written.
const SPACE: &str = "␣";
/// The symbols of the stem's start that `edits` shows. It shows all from the end.
const START_SHOWN: usize = 3;
/// The same for the words of a sentence under `history`.
const OPENING_SHOWN: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, schemars::JsonSchema)]
#[strum(serialize_all = "kebab-case")]
#[schemars(with = "String")]
pub enum Representation {
    /// Ling's left-justified slots: one symbol a slot, then a blank that marks the end.
    Left,
    /// The stem is aligned at its end. The answer is its suffix, then the rest from the right.
    RightSuffix,
    /// Each symbol takes the next free slot of its kind in CCCVVCCCVV and so on.
    CvTemplate,
    /// Both ends of the stem are visible, and the answer is the two halves of an edit.
    Edits,
    /// The words as written. A text also gets its lower-cased words and word pairs as features.
    Words,
    /// An attachment's words in lower case and without their inflections.
    Lemmas,
    /// The lemmas, and their classes as features.
    #[strum(transparent)]
    Knowledge(Knowledge),
    /// Each position has its word and all the word's parts of speech. The features are those of
    /// `words`, the same for the likeliest parts of speech, and the six attributes.
    Tags,
    /// A sentence's six attributes, as a table's row.
    Attributes,
    /// The word to label and those before it, counted back from it, and the first two of the
    /// sentence. Its classes in the lexicon are features.
    History,
    /// Concepts bound to roles, and event semantics.
    Message,
    /// A table's columns as they are.
    Columns,
    /// The examples as they were read, for a learner with a coding of its own.
    Native,
}

impl Representation {
    pub fn serves(self, kind: Kind) -> bool {
        match self {
            Self::Left => matches!(kind, Kind::Inflection | Kind::Comprehension),
            Self::RightSuffix | Self::CvTemplate | Self::Edits => kind == Kind::Inflection,
            Self::Words => matches!(kind, Kind::Attachment | Kind::Text),
            Self::Lemmas | Self::Knowledge(_) => kind == Kind::Attachment,
            Self::Tags | Self::Attributes => kind == Kind::Text,
            Self::History => kind == Kind::Clauses,
            Self::Message => kind == Kind::Sentences,
            Self::Columns => kind == Kind::Table,
            Self::Native => true,
        }
    }

    /// Refuses a kind of data that this representation does not serve.
    pub fn check(self, kind: Kind) -> Result<Self> {
        if self.serves(kind) {
            return Ok(self);
        }
        let served = Self::ALL.iter().filter(|other| other.serves(kind)).join(", ");
        Err(Error::Request(format!(
            "representation `{self}` does not fit {kind} data; choose from: {served}"
        )))
    }

    /// Whether it leaves data of this kind as it is.
    pub fn is_identity(self, kind: Kind) -> bool {
        matches!(
            (self, kind),
            (Self::Native | Self::Message | Self::Columns, _) | (Self::Words, Kind::Attachment)
        )
    }

    fn recodes_answers(self) -> bool {
        matches!(self, Self::RightSuffix | Self::CvTemplate | Self::Edits)
    }

    /// How the coded answers are written.
    pub fn coded_schema(self, schema: &Schema) -> Schema {
        if self.recodes_answers() {
            Schema { segments: Segments::Spaces, phonemes: false, ..schema.clone() }
        } else {
            schema.clone()
        }
    }

    /// Codes inputs. A control needs a fitted [`Coder`] instead.
    pub fn encode(self, schema: &Schema, inputs: &[Input]) -> Vec<Input> {
        self.encode_with(&Default::default(), schema, inputs)
    }

    fn encode_with(self, draw: &knowledge::Draw, schema: &Schema, inputs: &[Input]) -> Vec<Input> {
        match self {
            Self::Lemmas => knowledge::lemmatised(inputs),
            Self::Knowledge(knowledge) => knowledge.encode(&schema.lexicon, draw, inputs),
            Self::Tags => text::tagged(inputs, &schema.lexicon, sentence::tags),
            Self::Attributes => text::tagged(inputs, &schema.lexicon, sentence::attributes),
            _ => {
                let mut bindings = Vec::new();
                inputs.iter().map(|input| self.encode_sequence(schema, input, &mut bindings)).collect()
            }
        }
    }

    /// `bindings` is scratch space.
    fn encode_sequence(self, schema: &Schema, input: &Input, bindings: &mut Vec<Binding>) -> Input {
        let stem = || showing_spaces(input.symbols()).into_iter();
        let from_right = || bind(stem().rev(), Symbol::position_from_end);
        bindings.clear();
        match self {
            Self::Left => bind(input.symbols(), Symbol::position).for_each(|binding| bindings.push(binding)),
            Self::RightSuffix => bindings.extend(from_right()),
            Self::CvTemplate => {
                bindings.extend(bind(in_template(stem().as_slice(), schema).into_iter(), Symbol::position))
            }
            Self::Edits => {
                bindings.extend(from_right().chain(bind(stem(), Symbol::position).take(START_SHOWN)))
            }
            Self::History => {
                bindings
                    .extend(from_right().chain(bind(input.symbols(), Symbol::position).take(OPENING_SHOWN)));
                let classes = input.symbols().last().map_or(&[][..], |word| schema.lexicon.classes(word));
                return Input::new(&bindings[..], classes.to_vec());
            }
            Self::Words if schema.kind == Kind::Text => return sentence::words(input),
            _ => return input.clone(),
        }
        Input { bindings: bindings[..].into(), features: input.features.clone() }
    }

    /// Codes the answer to an input. Here and in `decode`, the input is the uncoded one.
    pub fn encode_answer(self, schema: &Schema, input: &Input, answer: &Answer) -> Answer {
        if !self.recodes_answers() {
            return answer.clone();
        }
        let (stem, form) = (showing_spaces(input.symbols()), showing_spaces(answer.iter().copied()));
        let spaced = schema.segments == Segments::Spaces;
        match self {
            Self::RightSuffix => {
                let (rest, suffix) =
                    form.split_at(if form.starts_with(&stem) { stem.len() } else { form.len() });
                let suffix = Symbol::new(&format!("+{}", edit::join(suffix, spaced)));
                [suffix].into_iter().chain(rest.iter().rev().copied()).collect()
            }
            Self::CvTemplate => in_template(&form, schema).into(),
            _ => edit::halves(&stem, &form).iter().map(|half| edit::to_symbol(half, spaced)).collect(),
        }
    }

    pub fn decode(self, schema: &Schema, input: &Input, coded: &Answer) -> Answer {
        let spaced = schema.segments == Segments::Spaces;
        let form = match (self, coded.split_first()) {
            (Self::RightSuffix, Some((suffix, rest))) => {
                let suffix = edit::split(suffix.name().strip_prefix('+').unwrap_or_default(), spaced);
                rest.iter().rev().copied().chain(suffix).collect()
            }
            (Self::CvTemplate, _) => {
                coded.iter().copied().filter(|slot| ![EMPTY, ""].contains(&slot.name())).collect()
            }
            (Self::Edits, _) => {
                let changes = coded.iter().flat_map(|&half| edit::from_symbol(half, spaced)).collect_vec();
                edit::apply(&changes, &showing_spaces(input.symbols()))
            }
            _ => return coded.clone(),
        };
        form.into_iter()
            .map(|symbol| if symbol.name() == SPACE { Symbol::new(" ") } else { symbol })
            .collect()
    }
}

/// A representation, with what it drew from the training inputs. Only a control draws anything.
#[derive(Clone, Serialize, Deserialize)]
pub struct Coder {
    representation: Representation,
    draw: knowledge::Draw,
}

impl Coder {
    /// `None` for a representation that must be fitted.
    pub fn stateless(representation: Representation) -> Option<Self> {
        let is_control =
            matches!(representation, Representation::Knowledge(Knowledge { control: Some(_), .. }));
        (!is_control).then(|| Self { representation, draw: Default::default() })
    }

    pub fn fit(
        representation: Representation,
        schema: &Schema,
        train: &[Input],
        random: &mut Generator,
    ) -> Self {
        let draw = match representation {
            Representation::Knowledge(knowledge) if knowledge.control.is_some() => {
                knowledge.draw(&schema.lexicon, train, random)
            }
            _ => Default::default(),
        };
        Self { representation, draw }
    }

    pub fn encode(&self, schema: &Schema, inputs: &[Input]) -> Vec<Input> {
        self.representation.encode_with(&self.draw, schema, inputs)
    }
}

fn showing_spaces(symbols: impl Iterator<Item = Symbol>) -> Vec<Symbol> {
    symbols.map(|symbol| if symbol.name() == " " { Symbol::new(SPACE) } else { symbol }).collect()
}

/// Binds each symbol to its role, and then a blank that marks the end.
fn bind(symbols: impl Iterator<Item = Symbol>, role: fn(usize) -> Symbol) -> impl Iterator<Item = Binding> {
    symbols
        .chain([Symbol::BLANK])
        .enumerate()
        .map(move |(index, symbol)| Binding::symbol(role(index), symbol))
}

/// Whether a slot of the template CCCVVCCCVV... is for a vowel.
pub fn is_vowel_slot(slot: usize) -> bool {
    slot % 5 >= 3
}

/// The slot of each symbol in the template CCCVVCCCVV..., given which symbols are vowels.
pub fn template_slots(are_vowels: impl Iterator<Item = bool>) -> Vec<usize> {
    let mut free = 0..;
    are_vowels.filter_map(|is_vowel| free.find(|&slot| is_vowel_slot(slot) == is_vowel)).collect()
}

fn in_template(word: &[Symbol], schema: &Schema) -> Vec<Symbol> {
    /// Of the Latin, Greek and Cyrillic scripts and the IPA, without their accents.
    const VOWEL_LETTERS: &str = "aeiouyæøœıαεηιουωаеиоуыэюяіɑɐɒɔəɘɛɜɞɤɨɪɯɵɶʉʊʌʏɚɝ";
    let is_vowel = |symbol: Symbol| match schema.phonemes {
        true => english::is_vowel(symbol),
        false => symbol.name().to_lowercase().nfd().any(|letter| VOWEL_LETTERS.contains(letter)),
    };
    fill_template(word, is_vowel, Symbol::new(EMPTY))
}

/// A word laid out in the template, with `gap` in the slots that it skips.
pub fn fill_template(word: &[Symbol], is_vowel: impl Fn(Symbol) -> bool, gap: Symbol) -> Vec<Symbol> {
    let mut template = Vec::new();
    for (slot, &symbol) in template_slots(word.iter().copied().map(is_vowel)).into_iter().zip(word) {
        template.resize(slot, gap);
        template.push(symbol);
    }
    template
}
