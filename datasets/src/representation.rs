//! Codings of an input, kept apart from the learners so that each can be varied alone.

use itertools::Itertools;

use crate::schema::named_enum;
use crate::{Binding, Error, Feature, Input, Kind, Result, Symbol};

named_enum! {
    pub enum Representation {
        /// Ling's left-justified slots: one symbol a slot, then a blank that marks the end.
        Left,
        /// The words as written. A text also gets its lower-cased words and word pairs as features.
        Words,
        /// Concepts bound to roles, and event semantics.
        Message,
        /// A table's columns as they are.
        Columns,
    }
}

impl Representation {
    pub fn serves(self, kind: Kind) -> bool {
        matches!(
            (self, kind),
            (Self::Left, Kind::Inflection)
                | (Self::Words, Kind::Attachment | Kind::Text)
                | (Self::Message, Kind::Sentences)
                | (Self::Columns, Kind::Table)
        )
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

    pub fn encode(self, kind: Kind, input: &Input) -> Input {
        match (self, kind) {
            (Self::Left, _) => {
                let end = Binding::symbol(Symbol::position(input.bindings.len()), Symbol::BLANK);
                Input {
                    bindings: input.bindings.iter().copied().chain([end]).collect(),
                    features: input.features.clone(),
                }
            }
            (Self::Words, Kind::Text) => {
                let words = input.symbols().map(|word| word.name().to_lowercase()).collect_vec();
                let pairs = words.windows(2).map(|pair| pair.join(" ")).collect_vec();
                let features = words.iter().chain(&pairs).map(|name| Feature::present(name.as_str()));
                Input::new(input.bindings.clone(), features.collect())
            }
            _ => input.clone(),
        }
    }
}
