//! The Tolerance Principle, and the endings of lemmas that it makes worth asking about.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use wugbench_datasets::Symbol;

use crate::inflector::{Change, Pair};

const LONGEST_ENDING: usize = 5;

/// A rule for `scope` words is productive if it has at most `scope / ln(scope)` exceptions (Yang
/// 2016). As in the authors' program, it must also hold of a majority, and of three words.
pub(super) fn tolerates(hits: usize, scope: usize) -> bool {
    hits > 2 && 2 * hits > scope && (scope - hits) as f64 <= scope as f64 / (scope as f64).ln()
}

/// For each suffix, commonest first: the shortest endings that productively take it, if together
/// they also account for tolerably all of its words.
pub(super) fn productive_endings(pairs: &[&Pair]) -> Vec<Vec<Vec<Symbol>>> {
    let mut suffixes: FxHashMap<&[Symbol], Vec<Option<&[Symbol]>>> = FxHashMap::default();
    for pair in pairs {
        for length in 1..pair.0.len().min(LONGEST_ENDING + 1) {
            suffixes.entry(&pair.0[pair.0.len() - length..]).or_default().push(Change::suffix(pair));
        }
    }
    // A productive suffix has a majority, so an ending has at most one.
    let productive = suffixes.iter().filter(|(_, taken)| taken.len() > 2).filter_map(|(&ending, taken)| {
        let (suffix, hits) =
            taken.iter().flatten().counts().into_iter().find(|&(_, hits)| tolerates(hits, taken.len()))?;
        Some((*suffix, (ending, hits, taken.len())))
    });
    let by_suffix = productive.sorted_by_key(|(_, (ending, ..))| (ending.len(), *ending)).into_group_map();
    let totals = pairs.iter().filter_map(|pair| Change::suffix(pair)).counts();

    let (mut claimed, mut sets) = (FxHashSet::default(), Vec::new());
    for (suffix, endings) in
        by_suffix.into_iter().sorted_by_key(|(suffix, _)| (Reverse(totals[suffix]), *suffix))
    {
        let (mut own, mut hits, mut scope) = (FxHashSet::<&[Symbol]>::default(), 0, 0);
        for (ending, its_hits, its_scope) in endings {
            if !(0..ending.len())
                .any(|start| claimed.contains(&ending[start..]) || own.contains(&ending[start..]))
            {
                own.insert(ending);
                (hits, scope) = (hits + its_hits, scope + its_scope);
            }
        }
        if tolerates(hits, scope) && tolerates(hits, totals[suffix]) {
            sets.push(own.iter().map(|ending| ending.to_vec()).sorted().collect());
            claimed.extend(own);
        }
    }
    sets
}

#[test]
fn the_thresholds_are_yangs() {
    // Ten words tolerate 4 exceptions, a hundred 21, and a thousand 144.
    for (scope, exceptions) in [(10, 4), (100, 21), (1000, 144)] {
        assert!(tolerates(scope - exceptions, scope) && !tolerates(scope - exceptions - 1, scope));
    }
}
