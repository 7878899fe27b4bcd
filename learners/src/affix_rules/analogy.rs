//! Forms for a set of tags that training has rarely or never shown, by proportion.
//!
//! If the wanted tags differ from A as B differs from C, then the wanted form is to the lemma's A
//! form what its B form is to its C form: *hablaba* : *hablabas* :: *hablaría* : *hablarías*.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use wugbench_datasets::{Answer, Feature, Input, edit};

use super::{EDITS_COMBINED, Grammar, likeness};
use crate::slots;

/// The sets of tags that are tried as A, and the proportions that vote.
const MOST_BASES: usize = 12;
const MOST_PROPORTIONS: usize = 30;

impl Grammar {
    /// The sets A, B and C of each proportion, and how near they lie.
    fn proportions(&self, wanted: &[Feature]) -> Vec<([usize; 3], f64)> {
        let others = self.tagsets.iter().enumerate().filter(|(_, tags)| ***tags != *wanted);
        let mut bases = others.map(|(base, tags)| (base, likeness(wanted, tags))).collect_vec();
        slots::rank(&mut bases);
        let mut proportions = Vec::new();
        for (a, nearness) in bases.into_iter().take(MOST_BASES) {
            let only_in = |these: &[Feature], those: &[Feature]| {
                these.iter().copied().filter(|tag| !those.contains(tag)).collect_vec()
            };
            let (removed, added) = (only_in(&self.tagsets[a], wanted), only_in(wanted, &self.tagsets[a]));
            for (c, tags) in self
                .tagsets
                .iter()
                .enumerate()
                .filter(|(c, tags)| *c != a && removed.iter().all(|tag| tags.contains(tag)))
            {
                let changed = only_in(tags, &removed)
                    .into_iter()
                    .chain(added.iter().copied())
                    .sorted_by_key(|tag| tag.name)
                    .collect_vec();
                let b = self.tagsets.get_index_of(&changed[..]);
                proportions.extend(b.map(|b| ([a, b, c], nearness * likeness(tags, &self.tagsets[a]))));
            }
        }
        slots::rank(&mut proportions);
        proportions.truncate(MOST_PROPORTIONS);
        proportions
    }

    /// Each proportion's form, with its weight.
    pub(super) fn by_analogy(&self, input: &Input) -> Vec<(Answer, f64)> {
        let mut known: FxHashMap<usize, Option<(Answer, f64)>> = FxHashMap::default();
        let mut form = |tagset: usize| {
            let input = Input { features: self.tagsets[tagset].clone(), ..input.clone() };
            let by_rule =
                || (self.support(&input) > 0).then(|| self.by_rule(&input, EDITS_COMBINED).swap_remove(0));
            known.entry(tagset).or_insert_with(by_rule).clone()
        };
        let solve = |([a, b, c], nearness): ([usize; 3], f64)| {
            let (a, b, c) = (form(a)?, form(b)?, form(c)?);
            let changes = edit::halves(&c.0, &b.0).concat();
            let fits = changes.iter().all(|change| change.site(&a.0).is_some());
            fits.then(|| (edit::apply(&changes, &a.0).into(), nearness * a.1 * b.1 * c.1))
        };
        self.proportions(&input.features).into_iter().filter_map(solve).collect()
    }
}
