//! A decision list that picks among the ways of saying one thing.

use std::cmp::Reverse;
use std::hash::Hash;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use wugbench_datasets::{Feature, Filler, Input, Symbol};

/// A condition needs this many examples, so that one odd sentence makes no rule.
const LEAST_SUPPORT: usize = 2;
const MOST_RULES: usize = 50;

/// Something that holds of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Fact {
    Event(Feature),
    /// The word to be chosen belongs to this role.
    In(Symbol),
    /// Its own role has this concept too.
    Beside(Symbol),
    Bound(Symbol, Symbol),
}

impl std::fmt::Display for Fact {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Event(event) => write!(formatter, "+{event}"),
            Self::In(role) => write!(formatter, "in {role}"),
            Self::Beside(concept) => write!(formatter, "beside {concept}"),
            Self::Bound(role, concept) => write!(formatter, "{role}:{concept}"),
        }
    }
}

/// Each role with one of its concepts.
pub(super) fn bindings(message: &Input) -> impl Iterator<Item = (Symbol, Symbol)> {
    message.bindings.iter().filter_map(|binding| match binding.filler() {
        Filler::Symbol(concept, _) => Some((binding.role(), concept)),
        _ => None,
    })
}

/// The facts of a message, as seen from one of its roles or from none.
pub(super) fn facts(message: &Input, from: Option<Symbol>) -> Vec<Fact> {
    let beside =
        bindings(message).filter(|(role, _)| Some(*role) == from).map(|(_, concept)| Fact::Beside(concept));
    let events = message.features.iter().copied().map(Fact::Event);
    events
        .chain(from.map(Fact::In))
        .chain(beside)
        .chain(bindings(message).map(|(role, concept)| Fact::Bound(role, concept)))
        .collect()
}

#[derive(Serialize, Deserialize)]
pub(super) struct Choice<T> {
    /// The first whose fact holds decides.
    pub rules: Vec<(Fact, T)>,
    pub otherwise: T,
}

/// The commonest value, the earliest on a tie, and its count.
fn commonest<T: Copy + Eq + Hash>(values: impl Iterator<Item = T>) -> Option<(T, usize)> {
    let mut counts: IndexMap<T, usize, FxBuildHasher> = IndexMap::default();
    values.for_each(|value| *counts.entry(value).or_default() += 1);
    counts.into_iter().min_by_key(|&(_, count)| Reverse(count))
}

impl<T: Copy + Eq + Hash> Choice<T> {
    /// Takes the surest rule, sets its examples aside, and repeats until the rest agree. There must
    /// be an example. A `trusted` fact that makes no mistake comes first, however few it covers.
    pub fn fit<E>(mut examples: Vec<(E, T)>, facts: impl Fn(&E) -> Vec<Fact>, trusted: &[Fact]) -> Self {
        let mut rules = Vec::new();
        while rules.len() < MOST_RULES && !examples.iter().map(|(_, value)| value).all_equal() {
            let mut covered: IndexMap<Fact, Vec<T>, FxBuildHasher> = IndexMap::default();
            for (example, value) in &examples {
                facts(example).into_iter().for_each(|fact| covered.entry(fact).or_default().push(*value));
            }
            let useful = covered.iter().filter(|(_, values)| values.len() < examples.len());
            // Laplace's estimate of the rule's accuracy.
            let rated = useful.filter_map(|(&fact, values)| {
                let (value, right) = commonest(values.iter().copied())?;
                let is_sure = right == values.len() && trusted.contains(&fact);
                let rating = f64::from(is_sure) + (right + 1) as f64 / (values.len() + 2) as f64;
                (is_sure || right >= LEAST_SUPPORT).then_some(((fact, value), rating))
            });
            let Some((rule, _)) = rated.min_by(|a, b| b.1.total_cmp(&a.1)) else { break };
            examples.retain(|(example, _)| !facts(example).contains(&rule.0));
            rules.push(rule);
        }
        let (otherwise, _) =
            commonest(examples.iter().map(|(_, value)| *value)).expect("a rule leaves an example");
        while rules.pop_if(|(_, value)| *value == otherwise).is_some() {}
        Self { rules, otherwise }
    }

    pub fn pick(&self, facts: impl FnOnce() -> Vec<Fact>) -> T {
        let facts = if self.rules.is_empty() { Vec::new() } else { facts() };
        self.rules.iter().find(|(fact, _)| facts.contains(fact)).map_or(self.otherwise, |(_, value)| *value)
    }

    pub fn values(&self) -> impl Iterator<Item = T> {
        self.rules.iter().map(|(_, value)| *value).chain([self.otherwise]).unique()
    }
}
