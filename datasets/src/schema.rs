//! How a data set's examples are written as text.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Answer, Input, Lexicon, Symbol, english};

/// Declares an enum whose variants users type by name, in flags and in files.
macro_rules! named_enum {
    ($(#[$meta:meta])* pub enum $name:ident { $($variants:tt)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[derive(strum::Display, strum::VariantArray)]
        #[serde(rename_all = "kebab-case")]
        #[strum(serialize_all = "kebab-case")]
        pub enum $name { $($variants)* }

        impl $name {
            pub const ALL: &'static [Self] = <Self as strum::VariantArray>::VARIANTS;
        }

        impl std::str::FromStr for $name {
            type Err = $crate::Error;

            fn from_str(name: &str) -> $crate::Result<Self> {
                let found = Self::ALL.iter().find(|variant| variant.to_string().eq_ignore_ascii_case(name));
                found.copied().ok_or_else(|| $crate::unknown_name("value", name, Self::ALL.iter().map(Self::to_string)))
            }
        }
    };
}
pub(crate) use named_enum;

named_enum! {
    /// The kind of a data set. It decides how files are read and which presets apply.
    pub enum Kind { Inflection, Table, Text, Attachment, Sentences, Comprehension, Clauses }
}

named_enum! {
    /// What the symbols of a written form are.
    pub enum Segments {
        /// NFC code points; a space is a letter.
        Letters,
        /// What stands between spaces.
        Spaces,
    }
}

named_enum! {
    /// The decimal mark of a numeric column.
    pub enum Decimal { Point, Comma }
}

named_enum! {
    /// What a column is read as.
    pub enum Use { Lemma, Form, Tags, Frequency, Class, Alternatives, Sentence, Nominal, Numeric, Target, Ignored }
}

impl Use {
    /// Whether a model needs the column in order to answer.
    pub fn is_input(self) -> bool {
        matches!(self, Self::Lemma | Self::Tags | Self::Sentence | Self::Nominal | Self::Numeric)
    }

    pub fn is_answer(self) -> bool {
        matches!(self, Self::Form | Self::Target)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Column {
    pub name: String,
    pub read_as: Use,
}

impl Column {
    pub fn new(name: impl Into<String>, read_as: Use) -> Self {
        Self { name: name.into(), read_as }
    }
}

/// What was settled when the training file was read. Test files and `predict` follow it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schema {
    pub kind: Kind,
    pub segments: Segments,
    pub columns: Vec<Column>,
    /// Whether the symbols are English phonemes in the code of the past-tense task.
    #[serde(default)]
    pub phonemes: bool,
    /// Whether a sentence's final punctuation is dropped when it is read, as it was from the training data.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unpunctuated: bool,
    /// What is known of the words or segments, apart from the examples.
    #[serde(default, skip_serializing_if = "Lexicon::is_empty")]
    pub lexicon: Lexicon,
}

impl Schema {
    pub fn new(kind: Kind, columns: Vec<Column>) -> Self {
        let segments = if kind == Kind::Inflection { Segments::Letters } else { Segments::Spaces };
        Self { kind, segments, columns, phonemes: false, unpunctuated: false, lexicon: Lexicon::default() }
    }

    /// The names of the target columns. There are none where an answer is a form or a sentence.
    pub fn targets(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().filter(|column| column.read_as == Use::Target).map(|column| column.name.as_str())
    }

    /// Whether an answer is a string of any length, and not a fixed set of labels.
    pub fn answers_are_strings(&self) -> bool {
        matches!(self.kind, Kind::Inflection | Kind::Sentences | Kind::Comprehension)
    }

    fn separator(&self) -> &'static str {
        match self.segments {
            _ if !self.answers_are_strings() => "\t",
            Segments::Letters => "",
            Segments::Spaces => " ",
        }
    }

    /// The same as [`Self::write_answer`], but for people alone: the phoneme code becomes IPA.
    pub fn show(&self, symbols: &[Symbol]) -> String {
        if !self.phonemes {
            return self.write_answer(symbols);
        }
        symbols.iter().map(|symbol| english::to_ipa(&symbol.to_string()).to_owned()).collect()
    }

    /// The same for an input.
    pub fn show_input(&self, input: &Input) -> String {
        if self.phonemes { self.show(&input.symbols().collect_vec()) } else { self.write_input(input) }
    }

    /// An answer as files and programs have it. Several labels are separated by tabs.
    pub fn write_answer(&self, answer: &[Symbol]) -> String {
        join(answer.iter().copied(), self.separator())
    }

    /// The inverse of [`Self::write_answer`].
    pub fn read_answer(&self, text: &str) -> Answer {
        let text = crate::read::normalise(text);
        match self.separator() {
            "" if self.phonemes => english::read_phonemes(&text).into(),
            "" => text.chars().map(|letter| Symbol::new(letter.encode_utf8(&mut [0; 4]))).collect(),
            " " => text.split_whitespace().map(Symbol::new).collect(),
            tab => text.split(tab).map(|label| Symbol::new(label.trim())).collect(),
        }
    }

    /// An input without its features: a lemma, a sentence or a row's values.
    pub fn write_fillers(&self, input: &Input) -> String {
        match self.kind {
            Kind::Inflection => join(input.symbols(), self.separator()),
            Kind::Text | Kind::Attachment | Kind::Comprehension | Kind::Clauses => join(input.symbols(), " "),
            Kind::Table => input.bindings.iter().map(|binding| binding.filler()).join(", "),
            Kind::Sentences => input
                .bindings
                .chunk_by(|a, b| a.role() == b.role())
                .map(|role| {
                    let fillers = role.iter().map(|binding| binding.filler()).join(",");
                    format!("{}={fillers}", role[0].role())
                })
                .join(";"),
        }
    }

    /// A whole input on one line.
    pub fn write_input(&self, input: &Input) -> String {
        let fillers = self.write_fillers(input);
        match self.kind {
            _ if input.features.is_empty() => fillers,
            Kind::Sentences => format!("{fillers};EVENT-SEM={}", input.features.iter().join(",")),
            Kind::Inflection => format!("{fillers} + {}", input.features.iter().join(";")),
            _ => fillers,
        }
    }
}

/// Without the formatting machinery, which would be most of the time of writing a file.
fn join(symbols: impl Iterator<Item = Symbol>, separator: &str) -> String {
    Itertools::intersperse(symbols.map(|symbol| -> &str { symbol.shown() }), separator).collect()
}
