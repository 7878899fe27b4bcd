//! Interned names.

use std::cmp::Ordering;
use std::fmt;
use std::sync::{LazyLock, Mutex, PoisonError};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A phoneme, word, label, role or feature name.
///
/// Inputs and targets share one table, so a learner can copy a symbol that it never saw. Symbols
/// sort and serialise by name: no result depends on the order in which they were first met.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Symbol(pub(crate) u32);

static NAMES: LazyLock<boxcar::Vec<&'static str>> = LazyLock::new(|| boxcar::vec![""]);
static SYMBOLS: LazyLock<Mutex<FxHashMap<&'static str, Symbol>>> =
    LazyLock::new(|| Mutex::new(FxHashMap::from_iter([("", Symbol::BLANK)])));

impl Symbol {
    /// The padding after a sequence, which also marks its end. Its name is empty, so no data holds it.
    pub const BLANK: Self = Self(0);

    pub fn new(name: &str) -> Self {
        let mut symbols = SYMBOLS.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&symbol) = symbols.get(name) {
            return symbol;
        }
        let name: &'static str = Box::leak(name.into());
        let symbol = Self(NAMES.push(name) as u32);
        symbols.insert(name, symbol);
        symbol
    }

    /// The role of the symbol at `index` in a sequence: `1`, `2` and so on.
    #[inline]
    pub fn position(index: usize) -> Self {
        Self::numeral(index as isize + 1)
    }

    /// The role of the symbol `index` places before the end of a sequence: `-1`, `-2` and so on.
    pub fn position_from_end(index: usize) -> Self {
        Self::numeral(-(index as isize) - 1)
    }

    #[inline]
    fn numeral(number: isize) -> Self {
        const KEPT: isize = 64;
        static SMALL: LazyLock<Vec<Symbol>> =
            LazyLock::new(|| (-KEPT..=KEPT).map(|number| Symbol::new(&number.to_string())).collect());
        SMALL.get((number + KEPT) as usize).copied().unwrap_or_else(|| Self::new(&number.to_string()))
    }

    /// Whether it has a letter or a digit, and so is no punctuation mark.
    pub fn is_word(self) -> bool {
        self.name().contains(char::is_alphanumeric)
    }

    /// A small number for indexing a table. It differs between processes, so nothing may be ordered by it.
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    pub fn name(self) -> &'static str {
        NAMES[self.0 as usize]
    }

    /// The name, or `$` for the blank, as Ling and his colleagues write it.
    #[inline]
    pub fn shown(self) -> &'static str {
        if self == Self::BLANK { "$" } else { self.name() }
    }
}

impl From<&str> for Symbol {
    fn from(name: &str) -> Self {
        Self::new(name)
    }
}

impl Ord for Symbol {
    fn cmp(&self, other: &Self) -> Ordering {
        if self == other { Ordering::Equal } else { self.name().cmp(other.name()) }
    }
}

impl PartialOrd for Symbol {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.shown())
    }
}

impl fmt::Debug for Symbol {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self.name(), formatter)
    }
}

impl Serialize for Symbol {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Symbol {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Name;
        impl serde::de::Visitor<'_> for Name {
            type Value = Symbol;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a string")
            }

            fn visit_str<E>(self, name: &str) -> Result<Symbol, E> {
                Ok(Symbol::new(name))
            }
        }
        deserializer.deserialize_str(Name)
    }
}
