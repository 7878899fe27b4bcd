//! Makes the symbols of one column or file, within the limits on their length and number.

use rustc_hash::FxHashMap;

use super::Fault;
use crate::limits::{DISTINCT_SYMBOLS, SEQUENCE, SYMBOL_BYTES, WORD};
use crate::{Answer, Kind, Schema, Segments, Symbol};

/// It also spares a symbol that it has met the lock on the table of all symbols.
#[derive(Default)]
pub(super) struct Vocabulary {
    words: FxHashMap<&'static str, Symbol>,
    letters: FxHashMap<char, Symbol>,
    sequence: Vec<Symbol>,
}

impl Vocabulary {
    pub fn symbol(&mut self, name: &str) -> Result<Symbol, Fault> {
        if let Some(&symbol) = self.words.get(name) {
            return Ok(symbol);
        }
        SYMBOL_BYTES.check("a word or value", name.len())?;
        DISTINCT_SYMBOLS.check("the vocabulary", self.words.len() + 1)?;
        let symbol = Symbol::new(name);
        self.words.insert(symbol.name(), symbol);
        Ok(symbol)
    }

    pub fn sequence<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) -> Result<&[Symbol], Fault> {
        self.sequence.clear();
        for name in names {
            SEQUENCE.check("the sequence", self.sequence.len() + 1)?;
            let symbol = self.symbol(name)?;
            self.sequence.push(symbol);
        }
        Ok(&self.sequence)
    }

    /// A form or a sentence, as [`Schema::read_answer`] cuts it. Its accents must be composed.
    pub fn string(&mut self, schema: &Schema, text: &str) -> Result<Answer, Fault> {
        let (limit, what) =
            if schema.kind == Kind::Inflection { (WORD, "the word") } else { (SEQUENCE, "the sentence") };
        if schema.segments == Segments::Spaces {
            let symbols = self.sequence(text.split_whitespace())?;
            return limit.check(what, symbols.len()).map(|()| symbols.into());
        }
        limit.check(what, text.chars().count())?;
        if schema.phonemes {
            let phonemes = schema.read_answer(text);
            return if phonemes.is_empty() { Err(format!("`{text}` has no phoneme")) } else { Ok(phonemes) };
        }
        let new = |letter: &char| Symbol::new(letter.encode_utf8(&mut [0; 4]));
        self.sequence.clear();
        self.sequence.extend(text.chars().map(|letter| *self.letters.entry(letter).or_insert_with_key(new)));
        Ok(self.sequence[..].into())
    }
}
