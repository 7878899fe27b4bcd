//! Irregular verbs that differ only in a prefix, such as *come*, *become* and *overcome*. Knowing one
//! gives the others away, so they are scored apart.

use rustc_hash::{FxHashMap, FxHashSet};
use wugbench_datasets::{Example, Split, Symbol, english};

use super::is_irregular;

/// For each test example, whether a relative is in training. `None` but for irregular English verbs.
pub(super) fn in_training(split: &Split) -> Vec<Option<bool>> {
    if !split.test.schema().phonemes {
        return vec![None; split.test.len()];
    }
    let irregulars = split.train.data().examples().iter().filter(|verb| is_irregular(verb));
    let pasts: FxHashMap<Vec<Symbol>, &[Symbol]> =
        irregulars.map(|verb| (verb.input.symbols().collect(), &verb.target[..])).collect();
    let root = |verb: &Example| {
        let stem: Vec<Symbol> = verb.input.symbols().collect();
        // A prefix has a vowel, so *spring* is no relative of *ring*.
        let is_prefix = |&length: &usize| {
            let (prefix, rest) = stem.split_at(length);
            prefix.iter().any(|&sound| english::is_vowel(sound))
                && pasts.get(rest).is_some_and(|past| verb.target.ends_with(past))
        };
        stem[(1..stem.len()).rfind(is_prefix).unwrap_or(0)..].to_vec()
    };
    let known: FxHashSet<_> = split.train.iter().filter(|verb| is_irregular(verb)).map(root).collect();
    split.test.iter().map(|verb| is_irregular(verb).then(|| known.contains(&root(verb)))).collect()
}
