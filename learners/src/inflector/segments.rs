//! Segments as bundles of phonological features.

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use wugbench_datasets::{Lexicon, Schema, Symbol, english};

use crate::Unsupported;
use crate::units::Vocabulary;

/// A bound on the natural classes of one inventory or context. English has under a thousand.
pub(crate) const MOST_CLASSES: usize = 20_000;

/// One bit for each value of each feature. A natural class is the bits that its members share.
pub(crate) type Bundle = u128;

#[derive(Serialize, Deserialize)]
pub(crate) struct Segments {
    values: Vec<Symbol>,
    bundles: IndexMap<Symbol, Bundle, FxBuildHasher>,
}

fn table(schema: &Schema) -> &Lexicon {
    if schema.lexicon.is_empty() && schema.phonemes { english::features() } else { &schema.lexicon }
}

/// What a run should say if a learner of features has none.
pub(crate) fn caveat(schema: &Schema) -> Option<String> {
    let lacks_features = schema.kind == wugbench_datasets::Kind::Inflection && table(schema).is_empty();
    lacks_features.then(|| {
        "has no phonological features here, so its segments are atoms; give --features FILE".to_owned()
    })
}

/// All that can be made by meeting some of the members.
pub(crate) fn closure<T: Copy + Eq + std::hash::Hash>(
    members: impl Iterator<Item = T>,
    meet: impl Fn(T, T) -> T,
) -> Result<Vocabulary<T>> {
    let mut closed = Vocabulary::default();
    for member in members {
        let count = closed.len();
        if closed.insert(member) {
            (0..count).for_each(|other| _ = closed.insert(meet(closed[other], member)));
            ensure!(
                closed.len() <= MOST_CLASSES,
                Unsupported::error(format!("the features make over {MOST_CLASSES} natural classes"))
            );
        }
    }
    Ok(closed)
}

impl Segments {
    pub fn new(schema: &Schema) -> Result<Self> {
        let values = table(schema).class_names();
        ensure!(
            values.len() <= Bundle::BITS as usize,
            Unsupported::error("it takes at most 64 binary features")
        );
        let bundle = |classes: &[wugbench_datasets::Feature]| {
            values
                .iter()
                .positions(|value| classes.iter().any(|class| class.name == *value))
                .map(|bit| 1 << bit)
                .sum()
        };
        Ok(Self {
            bundles: table(schema).iter().map(|(segment, classes)| (segment, bundle(classes))).collect(),
            values,
        })
    }

    /// An atom, or the edge of a word, has no features.
    pub fn bundle(&self, segment: Symbol) -> Bundle {
        self.bundles.get(&segment).copied().unwrap_or(0)
    }

    pub fn members(&self, class: Bundle) -> impl Iterator<Item = Symbol> {
        self.bundles.iter().filter(move |(_, bundle)| *bundle & class == class).map(|(&segment, _)| segment)
    }

    /// For each two segments with features, the share of their natural classes that hold both
    /// (Frisch, Pierrehumbert and Broe).
    pub fn similarities(&self) -> Result<(Vocabulary<Symbol>, Vec<f32>)> {
        let classes = closure(self.bundles.values().copied(), |a, b| a & b)?;
        let similarity = |(a, b): (&Bundle, &Bundle)| {
            let holding =
                classes.iter().map(|&class| u8::from(a & class == class) + u8::from(b & class == class));
            let (both, either) = holding.fold((0.0, 0.0), |(both, either), count| {
                (both + f32::from(count == 2), either + f32::from(count > 0))
            });
            both / either
        };
        Ok((
            self.bundles.keys().copied().collect(),
            self.bundles.values().cartesian_product(self.bundles.values()).map(similarity).collect(),
        ))
    }
}
