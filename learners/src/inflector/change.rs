//! The structural change of a pair, and the phonology that makes several suffixes one.

use std::cmp::Reverse;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use wugbench_datasets::{Answer, Schema, Symbol};

use super::{Pair, Segments};

/// A > B.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Change {
    pub from: Answer,
    pub to: Answer,
}

impl Change {
    /// What is left between the longest common start and the longest common end, and its place in the stem.
    pub fn of((stem, form): &Pair) -> (Self, usize) {
        let start = stem.iter().zip(form.iter()).take_while(|(a, b)| a == b).count();
        let end =
            stem[start..].iter().rev().zip(form[start..].iter().rev()).take_while(|(a, b)| a == b).count();
        (Self { from: stem[start..stem.len() - end].into(), to: form[start..form.len() - end].into() }, start)
    }

    /// The change of a pair that only adds to its stem's end, if anything.
    pub fn suffix((stem, form): &Pair) -> Option<&[Symbol]> {
        form.strip_prefix(&stem[..])
    }

    pub fn apply(&self, stem: &[Symbol], place: usize) -> Vec<Symbol> {
        [&stem[..place], &self.to, &stem[place + self.from.len()..]].concat()
    }

    pub fn show(&self, schema: &Schema) -> String {
        let show =
            |symbols: &[Symbol]| if symbols.is_empty() { "∅".to_owned() } else { schema.show(symbols) };
        format!("{} → {}", show(&self.from), show(&self.to))
    }
}

/// The commonest of some suffixes, and its count. The first in the alphabet wins a tie.
pub(crate) fn commonest<'a>(suffixes: impl Iterator<Item = &'a [Symbol]>) -> Option<(&'a [Symbol], usize)> {
    suffixes.counts().into_iter().min_by_key(|&(suffix, count)| (Reverse(count), suffix))
}

/// The commonest suffix, and how it comes out after each final segment that it never follows.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Phonology {
    suffix: Answer,
    /// Every final segment of a suffixed stem, with the suffix's sound there.
    sounds: IndexMap<Symbol, Answer, FxBuildHasher>,
}

impl Phonology {
    /// An alternant differs from the suffix by one segment, and takes its place where it is never found.
    pub fn fit(pairs: &[Pair]) -> Self {
        let suffixed = pairs.iter().filter_map(|pair| {
            Some((*pair.0.last()?, Change::suffix(pair).filter(|suffix| !suffix.is_empty())?))
        });
        let commonest =
            |suffixes: &mut dyn Iterator<Item = &[Symbol]>| Some(Answer::from(commonest(suffixes)?.0));
        let Some(suffix) = commonest(&mut suffixed.clone().map(|(_, suffix)| suffix)) else {
            return Self::default();
        };
        let is_near = |other: &&[Symbol]| strsim::generic_levenshtein(&suffix.to_vec(), &other.to_vec()) == 1;
        let sound = |(last, found): (Symbol, Vec<&[Symbol]>)| {
            let alternant = (!found.contains(&&suffix[..]))
                .then(|| commonest(&mut found.iter().copied().filter(is_near)))
                .flatten();
            (last, alternant.unwrap_or_else(|| suffix.clone()))
        };
        let sounds = suffixed
            .into_group_map()
            .into_iter()
            .sorted_by_key(|(last, found)| (Reverse(found.len()), *last))
            .map(sound)
            .collect();
        Self { suffix, sounds }
    }

    /// How the suffix sounds after a stem. A new final segment behaves as the known one with most features in common.
    pub fn sound(&self, stem: &[Symbol], segments: &Segments) -> Option<&[Symbol]> {
        let last = stem.last()?;
        let shared = |other: Symbol| (segments.bundle(other) & segments.bundle(*last)).count_ones();
        let nearest = || self.sounds.iter().min_by_key(|(other, _)| Reverse(shared(**other)));
        Some(self.sounds.get(last).or_else(|| Some(nearest()?.1))?)
    }

    /// Whether the change adds the suffix to the stem in another sound than the one that it has there.
    pub fn forbids(&self, change: &Change, stem: &[Symbol], place: usize, segments: &Segments) -> bool {
        place == stem.len()
            && self.sound(stem, segments).is_some_and(|sound| *sound != *change.to)
            && self.sounds.values().contains(&change.to)
    }

    pub fn show(&self, schema: &Schema) -> String {
        let alternants = self
            .sounds
            .iter()
            .filter(|(_, sound)| **sound != self.suffix)
            .map(|(&last, sound)| (sound, schema.show(&[last])));
        let line = |(sound, lasts): (&Answer, Vec<String>)| {
            format!(
                "The suffix {} is said {} after {}.\n",
                schema.show(&self.suffix),
                schema.show(sound),
                lasts.join(" ")
            )
        };
        alternants.into_group_map().into_iter().sorted().map(line).collect()
    }
}
