//! The one shape that all examples share.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Symbol;

/// A sequence of symbols: a form, a sentence, one label or a row's target columns.
pub type Answer = Arc<[Symbol]>;

/// What fills a role.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Filler {
    /// A symbol and its weight, which is usually 1.
    Symbol(Symbol, f32),
    Number(f64),
    /// The value exists but is not known. A role with no filler at all has no binding.
    Missing,
}

impl std::fmt::Display for Filler {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match *self {
            Self::Symbol(name, weight) => write!(formatter, "{}", Feature { name, weight }),
            Self::Number(number) => write!(formatter, "{number}"),
            Self::Missing => formatter.write_str("?"),
        }
    }
}

/// A filler bound to a role.
///
/// It is packed into 12 bytes, half of what the plain pair takes, because bindings are nearly all
/// the memory of a large table.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "(Symbol, Filler)", into = "(Symbol, Filler)")]
pub struct Binding {
    /// The role, with the filler's variant in the two top bits.
    head: u32,
    payload: [u32; 2],
}

impl Binding {
    const VARIANT_SHIFT: u32 = 30;

    #[inline]
    pub fn new(role: Symbol, filler: Filler) -> Self {
        let (variant, payload) = match filler {
            Filler::Symbol(symbol, weight) => (0, [symbol.0, weight.to_bits()]),
            Filler::Number(number) => {
                // Adding zero turns -0 into 0, so that equal numbers have equal bits.
                let bits = (number + 0.0).to_bits();
                (1, [bits as u32, (bits >> 32) as u32])
            }
            Filler::Missing => (2, [0; 2]),
        };
        Self { head: role.0 | (variant << Self::VARIANT_SHIFT), payload }
    }

    /// Binds a symbol with weight 1.
    pub fn symbol(role: impl Into<Symbol>, symbol: impl Into<Symbol>) -> Self {
        Self::new(role.into(), Filler::Symbol(symbol.into(), 1.0))
    }

    pub(crate) fn by_position(symbols: impl IntoIterator<Item = Symbol>) -> impl Iterator<Item = Self> {
        symbols.into_iter().enumerate().map(|(index, symbol)| Self::symbol(Symbol::position(index), symbol))
    }

    #[inline]
    pub fn role(self) -> Symbol {
        Symbol(self.head & ((1 << Self::VARIANT_SHIFT) - 1))
    }

    #[inline]
    pub fn filler(self) -> Filler {
        let [low, high] = self.payload;
        match self.head >> Self::VARIANT_SHIFT {
            0 => Filler::Symbol(Symbol(low), f32::from_bits(high)),
            1 => Filler::Number(f64::from_bits(u64::from(low) | (u64::from(high) << 32))),
            _ => Filler::Missing,
        }
    }
}

impl From<(Symbol, Filler)> for Binding {
    fn from((role, filler): (Symbol, Filler)) -> Self {
        Self::new(role, filler)
    }
}

impl From<Binding> for (Symbol, Filler) {
    fn from(binding: Binding) -> Self {
        (binding.role(), binding.filler())
    }
}

impl std::fmt::Debug for Binding {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}={:?}", self.role(), self.filler())
    }
}

/// A property of the whole input: a morphological tag, an event-semantics unit, a word in a bag.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Feature {
    pub name: Symbol,
    pub weight: f32,
}

impl Feature {
    pub fn present(name: impl Into<Symbol>) -> Self {
        Self { name: name.into(), weight: 1.0 }
    }
}

impl PartialEq for Feature {
    fn eq(&self, other: &Self) -> bool {
        (self.name, self.weight.to_bits()) == (other.name, other.weight.to_bits())
    }
}

impl Eq for Feature {}

impl Hash for Feature {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.name, self.weight.to_bits()).hash(state);
    }
}

impl std::fmt::Display for Feature {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}", self.name)?;
        if self.weight == 1.0 { Ok(()) } else { write!(formatter, ":{}", self.weight) }
    }
}

/// All that a model sees of an example. It has no target and no tag, so a leak does not compile.
///
/// Clones share their contents.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Input {
    /// The fillers of one role stand together.
    pub bindings: Arc<[Binding]>,
    /// Sorted by name, each name once.
    pub features: Arc<[Feature]>,
}

impl Input {
    pub fn new(bindings: impl Into<Arc<[Binding]>>, mut features: Vec<Feature>) -> Self {
        features.sort_by_key(|feature| feature.name);
        features.dedup_by_key(|feature| feature.name);
        let features = if features.is_empty() { Arc::default() } else { features.into() };
        Self { bindings: bindings.into(), features }
    }

    /// Binds each symbol to its position.
    pub fn sequence(symbols: impl IntoIterator<Item = Symbol>, features: Vec<Feature>) -> Self {
        Self::new(Binding::by_position(symbols).collect::<Vec<_>>(), features)
    }

    /// A message. Its roles are sorted, since the order of mention would give the sentence away.
    pub fn message(mut bindings: Vec<Binding>, features: Vec<Feature>) -> Self {
        bindings.sort_by_key(|binding| binding.role());
        Self::new(bindings, features)
    }

    /// The symbols that fill roles, in order, without blanks.
    pub fn symbols(&self) -> impl Iterator<Item = Symbol> {
        self.bindings.iter().filter_map(|binding| match binding.filler() {
            Filler::Symbol(symbol, _) if symbol != Symbol::BLANK => Some(symbol),
            _ => None,
        })
    }
}

/// An input, its target, and what only the scorer and the splitter see.
#[derive(Clone, Debug, PartialEq)]
pub struct Example {
    pub input: Input,
    pub target: Answer,
    /// Other accepted answers, such as *dove* beside *dived*.
    pub alternatives: Arc<[Answer]>,
    /// Classes to report accuracy by. The first one stratifies folds.
    pub tags: Arc<[Symbol]>,
    /// The lemma. Without one, an example's group is all the examples with its input.
    pub group: Option<Symbol>,
    pub frequency: f64,
}

impl Example {
    pub fn new(input: Input, target: Answer) -> Self {
        Self {
            input,
            target,
            alternatives: Arc::default(),
            tags: Arc::default(),
            group: None,
            frequency: 1.0,
        }
    }

    /// A hash of names and values that is the same in every process. `buffer` is scratch space.
    pub(crate) fn digest(&self, buffer: &mut Vec<u8>) -> u128 {
        // Bytes that UTF-8 never uses close each name and each list.
        const END_OF_NAME: u8 = 0xff;
        const END_OF_LIST: u8 = 0xfe;
        fn put(buffer: &mut Vec<u8>, symbol: Symbol) {
            buffer.extend(symbol.name().as_bytes());
            buffer.push(END_OF_NAME);
        }

        buffer.clear();
        for binding in self.input.bindings.iter() {
            put(buffer, binding.role());
            buffer.push((binding.head >> Binding::VARIANT_SHIFT) as u8);
            match binding.filler() {
                Filler::Symbol(symbol, weight) => {
                    put(buffer, symbol);
                    buffer.extend(weight.to_le_bytes());
                }
                Filler::Number(number) => buffer.extend(number.to_le_bytes()),
                Filler::Missing => {}
            }
        }
        buffer.push(END_OF_LIST);
        for feature in self.input.features.iter() {
            put(buffer, feature.name);
            buffer.extend(feature.weight.to_le_bytes());
        }
        let lists = [&self.target[..], &self.tags, self.group.as_slice()];
        for list in lists.into_iter().chain(self.alternatives.iter().map(|answer| &answer[..])) {
            buffer.push(END_OF_LIST);
            list.iter().for_each(|&symbol| put(buffer, symbol));
        }
        let hash = blake3::hash(buffer);
        u128::from_le_bytes(std::array::from_fn(|index| hash.as_bytes()[index]))
    }
}
