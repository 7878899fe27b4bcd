//! First-order rules over the positions of a word, and their least general generalisation.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use wugbench_datasets::{Feature, Schema, Symbol};

/// A lemma and its tags.
pub(super) struct Stem<'a> {
    pub symbols: Vec<Symbol>,
    pub tags: &'a [Feature],
}

impl Stem<'_> {
    /// The symbol at a position from 1: the blank beyond the end, and nothing before the start.
    pub fn at(&self, position: isize) -> Option<Symbol> {
        usize::try_from(position - 1).ok().map(|index| crate::slots::symbol_at(&self.symbols, index))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Literal {
    /// in(n + offset) is this symbol.
    In(isize, Symbol),
    /// Whether the tag is among the wanted ones.
    Tag(Feature, bool),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Conclusion {
    Symbol(Symbol),
    /// Whatever in(n + offset) is.
    Copy(isize),
}

/// For all n: if the literals hold, out(n) is the conclusion.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Rule {
    pub literals: Vec<Literal>,
    pub conclusion: Conclusion,
}

impl Rule {
    /// What the rule says of out(n), if it applies.
    pub fn output(&self, stem: &Stem, n: isize) -> Option<Symbol> {
        let holds = |literal: &Literal| match literal {
            Literal::In(offset, symbol) => stem.at(n + offset) == Some(*symbol),
            Literal::Tag(tag, wanted) => stem.tags.contains(tag) == *wanted,
        };
        match self.conclusion {
            _ if !self.literals.iter().all(holds) => None,
            Conclusion::Symbol(symbol) => Some(symbol),
            Conclusion::Copy(offset) => stem.at(n + offset),
        }
    }

    /// The offset of an input that the rule names, and whose symbol it concludes.
    pub fn copied_offset(&self) -> Option<isize> {
        let offset = |literal: &Literal| match *literal {
            Literal::In(offset, symbol) if self.conclusion == Conclusion::Symbol(symbol) => Some(offset),
            _ => None,
        };
        self.literals.iter().filter_map(offset).min_by_key(|offset| offset.abs())
    }

    /// Plotkin's least general generalisation: the literals that both rules have. Two conclusions
    /// that differ become a variable, if each rule has its own at the same input.
    pub fn generalise(&self, other: &Self) -> Option<Self> {
        let conclusion = match self.copied_offset() {
            _ if self.conclusion == other.conclusion => self.conclusion,
            Some(offset) if other.copied_offset() == Some(offset) => Conclusion::Copy(offset),
            _ => return None,
        };
        Some(Self {
            literals: self
                .literals
                .iter()
                .copied()
                .filter(|literal| other.literals.contains(literal))
                .collect(),
            conclusion,
        })
    }

    /// In the paper's notation, with `n` for the position or else the given one.
    pub fn describe(&self, position: Option<isize>, schema: &Schema) -> String {
        let place = |offset: isize| match (position, offset) {
            (Some(position), _) => (position + offset).to_string(),
            (None, 0) => "n".to_owned(),
            (None, _) => format!("n{offset:+}"),
        };
        let literal = |literal: &Literal| match literal {
            Literal::In(offset, symbol) => format!("in({}) = {}", place(*offset), schema.show(&[*symbol])),
            Literal::Tag(tag, wanted) => format!("{} {tag}", if *wanted { "has" } else { "lacks" }),
        };
        let conclusion = match self.conclusion {
            Conclusion::Symbol(symbol) => format!("out({}) = {}", place(0), schema.show(&[symbol])),
            Conclusion::Copy(offset) => format!("out({}) = in({})", place(0), place(offset)),
        };
        if self.literals.is_empty() {
            conclusion
        } else {
            format!("if {} then {conclusion}", self.literals.iter().map(literal).join(" and "))
        }
    }
}
