//! Finds every minimal generalisation of the words that share a change.
//!
//! Merging rules pair by pair until nothing new appears takes the square of the lexicon. The same
//! rules come from a walk over the contexts that words share: at each, the next segments of any
//! subset of the words give one rule.

use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use wugbench_datasets::Symbol;

use super::rule::{Beyond, Context, Rule};
use crate::inflector::{Segments, closure};

/// A place in a training stem where the change could be made.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    /// The stem before and after what changes, each with its edge.
    pub left: &'a [Symbol],
    pub right: &'a [Symbol],
    /// Whether the change gives the right form here.
    pub is_hit: bool,
    /// Whether this is the word's own change, from which rules are generalised.
    pub is_source: bool,
}

impl Site<'_> {
    fn beyond(&self, shared: &[Vec<Symbol>; 2]) -> [Beyond; 2] {
        [
            Beyond::of(self.left.iter().rev().copied().skip(shared[0].len())),
            Beyond::of(self.right.iter().copied().skip(shared[1].len())),
        ]
    }
}

pub(super) fn rules<'a>(change: usize, sites: Vec<Site<'a>>, segments: &Segments) -> Result<Vec<Rule>> {
    let mut rules = Vec::new();
    let mut waiting = vec![([Vec::new(), Vec::new()], sites)];
    while let Some((shared, sites)) = waiting.pop() {
        // For each pair of next segments: its sites, its hits and its sources.
        let mut tallies: IndexMap<[Beyond; 2], [usize; 3], FxBuildHasher> = IndexMap::default();
        for site in &sites {
            let tally = tallies.entry(site.beyond(&shared)).or_default();
            *tally =
                [tally[0] + 1, tally[1] + usize::from(site.is_hit), tally[2] + usize::from(site.is_source)];
        }
        let sources = tallies.iter().filter(|(_, tally)| tally[2] > 0).map(|(beyond, _)| *beyond);
        let is_finished = |beyond: &Beyond| !matches!(beyond, Beyond::Segment(..));
        for beyond in closure(sources, |a, b| [0, 1].map(|side| a[side].meet(b[side], segments)))? {
            if beyond.iter().all(is_finished) {
                let admitted = tallies
                    .iter()
                    .filter(|(next, _)| (0..2).all(|side| beyond[side].admits(next[side], segments)));
                let (scope, hits) =
                    admitted.fold((0, 0), |(scope, hits), (_, tally)| (scope + tally[0], hits + tally[1]));
                let [left, right] =
                    [0, 1].map(|side| Context { shared: shared[side].clone(), beyond: beyond[side] });
                rules.push(Rule { change, left, right, scope, hits, confidence: 0.0 });
            }
        }
        // The right side grows first and the left after it, so that each context is met once.
        for side in 0..1 + usize::from(shared[0].is_empty()) {
            let next = |site: &Site<'a>| {
                if let Beyond::Segment(next, _) = site.beyond(&shared)[side] {
                    Some((next, *site))
                } else {
                    None
                }
            };
            let groups = sites.iter().filter_map(next).into_group_map().into_iter();
            for (next, sites) in groups
                .filter(|(_, sites)| sites.iter().filter(|site| site.is_source).count() > 1)
                .sorted_by_key(|(next, _)| *next)
            {
                let mut longer = shared.clone();
                longer[side].push(next);
                waiting.push((longer, sites));
            }
        }
    }
    Ok(rules)
}
