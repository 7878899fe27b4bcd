//! The analogical model of Albright and Hayes (2003), after Nosofsky's generalised context model.
//!
//! A known stem's similarity to a new one falls exponentially with their edit distance, in which
//! like segments are cheap to exchange. A form scores the similarity of the stems whose change gives
//! it, as a share of that of all stems. There is no phonology: -t, -d and -id are three changes.

use anyhow::Result;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;
use wugbench_datasets::{Feature, Schema, Symbol};

use crate::inflector::{self, ByTags, Change, Grammar, Inflector, Pair, Proposal, Segments};
use crate::units::Vocabulary;
use crate::{FitContext, Learner, Model, TrainSet, unpack};

/// The neighbours that a reason names.
const NAMED: usize = 3;

#[derive(Clone, SmartDefault, Serialize, Deserialize, JsonSchema)]
pub struct Analogy {
    /// The distance over which similarity falls to 1/e. With less, only the nearest stems count.
    #[default(0.4)]
    #[schemars(range(min = 0.01))]
    pub sensitivity: f64,
    /// The cost of inserting or deleting a segment. An exchange costs 1 minus the segments' similarity.
    #[default(0.6)]
    #[schemars(range(min = 0.0, max = 100.0))]
    pub gap: f64,
}

/// Where a change is made in another stem.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Place {
    Start,
    End,
    /// At the last occurrence of what it replaces or, for an infix, this far from the end.
    Inside(usize),
}

/// A known pair, with the numbers of its stem's segments.
type Exemplar = (Pair, Vec<u32>);

/// The known pairs of one set of tags, by their change.
type Exemplars = IndexMap<(Change, Place), Vec<Exemplar>, FxBuildHasher>;

#[derive(Serialize, Deserialize)]
struct Memory {
    options: Analogy,
    segments: Segments,
    /// Those with features first, and the similarity of each two of those.
    inventory: Vocabulary<Symbol>,
    similarities: Vec<f32>,
    exemplars: ByTags<Exemplars>,
}

impl Learner for Analogy {
    fn fit(&self, train: &TrainSet, _: &mut FitContext) -> Result<Box<dyn Model>> {
        Inflector::fit(train, |pairs| {
            let segments = Segments::new(&train.schema)?;
            let (mut inventory, similarities) = segments.similarities()?;
            inventory.extend(train.inputs.iter().flat_map(|input| input.symbols()));
            let exemplars = ByTags::fit(pairs, |pairs| {
                let mut by_change = Exemplars::default();
                for pair in pairs {
                    let (change, start) = Change::of(&pair);
                    let place = match pair.0.len() - start - change.from.len() {
                        0 => Place::End,
                        _ if start == 0 && change.from.is_empty() => Place::Start,
                        behind => Place::Inside(if change.from.is_empty() { behind } else { 0 }),
                    };
                    let numbers = pair
                        .0
                        .iter()
                        .filter_map(|segment| Some(inventory.get_index_of(segment)? as u32))
                        .collect();
                    by_change.entry((change, place)).or_default().push((pair, numbers));
                }
                Ok(by_change)
            })?;
            Ok(Memory { options: self.clone(), segments, inventory, similarities, exemplars })
        })
    }

    fn load(&self, saved: &[u8]) -> Result<Box<dyn Model>> {
        Ok(Box::new(unpack::<Inflector<Memory>>(saved)?))
    }

    fn caveat(&self, schema: &Schema) -> Option<String> {
        inflector::caveat(schema)
    }
}

impl Place {
    fn find(self, from: &[Symbol], stem: &[Symbol]) -> Option<usize> {
        match self {
            Self::Start => Some(0),
            Self::End => stem.strip_suffix(from).map(<[_]>::len),
            Self::Inside(behind) => {
                (0..=stem.len().checked_sub(behind)?).rfind(|&place| stem[place..].starts_with(from))
            }
        }
    }
}

impl Memory {
    /// The edit distance from `stem` to a known stem, as a function of the latter.
    fn distance_from(&self, stem: &[Symbol]) -> impl FnMut(&[u32]) -> f64 + use<> {
        let (with_features, gap, length) =
            (self.similarities.len().isqrt(), self.options.gap as f32, stem.len());
        let numbers = stem.iter().map(|segment| self.inventory.get_index_of(segment)).collect_vec();
        let cost = |(known, own): (usize, &Option<usize>)| match *own {
            Some(own) if own.max(known) < with_features => {
                1.0 - self.similarities[own * with_features + known]
            }
            own => f32::from(own != Some(known)),
        };
        let (costs, mut row) =
            ((0..self.inventory.len()).cartesian_product(&numbers).map(cost).collect_vec(), Vec::new());
        move |known| {
            row.clear();
            row.extend((0..=length).map(|place| place as f32 * gap));
            for &segment in known {
                let (mut diagonal, mut before) = (row[0], row[0] + gap);
                row[0] = before;
                for (cell, cost) in row[1..].iter_mut().zip(&costs[segment as usize * length..]) {
                    before = (diagonal + cost).min(cell.min(before) + gap);
                    diagonal = std::mem::replace(cell, before);
                }
            }
            f64::from(row[length])
        }
    }
}

impl Grammar for Memory {
    fn propose(&self, stem: &[Symbol], tags: &[Feature]) -> Vec<Proposal> {
        let (exemplars, mut distance) = (self.exemplars.get(tags), self.distance_from(stem));
        let (mut forms, mut total) =
            (IndexMap::<_, (f64, usize), FxBuildHasher>::default(), f64::MIN_POSITIVE);
        for (source, ((change, place), pairs)) in exemplars.iter().enumerate() {
            let support: f64 =
                pairs.iter().map(|(_, known)| (-distance(known) / self.options.sensitivity).exp()).sum();
            total += support;
            if let Some(place) = place.find(&change.from, stem) {
                forms.entry(change.apply(stem, place)).or_insert((0.0, source)).0 += support;
            }
        }
        let proposals = forms.into_iter().map(|(form, (support, source))| Proposal {
            form,
            score: support / total,
            source,
        });
        proposals.sorted_by(|a, b| b.score.total_cmp(&a.score)).collect()
    }

    fn reason(&self, stem: &[Symbol], tags: &[Feature], proposal: &Proposal, schema: &Schema) -> String {
        let mut distance = self.distance_from(stem);
        let pairs =
            self.exemplars.get(tags)[proposal.source].iter().map(|(pair, known)| (distance(known), pair));
        let nearest = pairs.k_smallest_by(NAMED, |a, b| a.0.total_cmp(&b.0));
        format!(
            "like {}",
            nearest
                .map(|(_, (stem, form))| format!("{} > {}", schema.show(stem), schema.show(form)))
                .join(", ")
        )
    }

    fn show(&self, schema: &Schema) -> String {
        let show = |exemplars: &Exemplars| {
            let changes = exemplars.iter().sorted_by_key(|(_, pairs)| std::cmp::Reverse(pairs.len()));
            let lines = changes.map(|((change, _), pairs)| {
                format!(
                    "  {} ({}): {}\n",
                    change.show(schema),
                    pairs.len(),
                    pairs.iter().take(8).map(|(pair, _)| schema.show(&pair.0)).join(", ")
                )
            });
            lines.collect::<String>()
        };
        format!(
            "It keeps every pair, and no rule. These are the changes, with their numbers of stems and the first few.\n{}",
            self.exemplars.show(show)
        )
    }
}
