//! Which forms of a language count as regular, for the scorer alone.

use rustc_hash::FxHashMap;

use crate::edit::{self, Edit};
use crate::{Dataset, Feature, Input, Symbol, english};

/// An edit is regular if this share of the pairs with its tags have it.
const REGULAR_SHARE: f64 = 0.05;

/// English phonemes need no counts: their regular past is known.
pub struct Regularity<'a>(Option<FxHashMap<&'a [Feature], Vec<Edit>>>);

impl<'a> Regularity<'a> {
    pub fn of(data: &'a Dataset) -> Self {
        if data.schema.phonemes {
            return Self(None);
        }
        let mut counts: FxHashMap<&[Feature], FxHashMap<Edit, usize>> = FxHashMap::default();
        for example in data.examples() {
            let edit = edit::halves(&example.input.symbols().collect::<Vec<_>>(), &example.target).concat();
            *counts.entry(&example.input.features).or_default().entry(edit).or_default() += 1;
        }
        let regular = |(tags, edits): (_, FxHashMap<Edit, usize>)| {
            let least = (REGULAR_SHARE * edits.values().sum::<usize>() as f64).max(2.0);
            (
                tags,
                edits.into_iter().filter(|&(_, count)| count as f64 >= least).map(|(edit, _)| edit).collect(),
            )
        };
        Self(Some(counts.into_iter().map(regular).collect()))
    }

    pub fn holds(&self, input: &Input, form: &[Symbol]) -> bool {
        let stem: Vec<Symbol> = input.symbols().collect();
        let Some(edits) = &self.0 else { return english::regular_past(&stem) == form };
        let fitting = |edit: &&Edit| edit.iter().all(|change| change.site(&stem).is_some());
        edits
            .get(&*input.features)
            .into_iter()
            .flatten()
            .filter(fitting)
            .any(|edit| edit::apply(edit, &stem) == form)
    }
}
