//! Inputs as sets of discrete units, for the learners that cannot take a number as it is.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use wugbench_datasets::{Binding, Feature, Filler, Input, Schema, Symbol};

use crate::lists::Lists;

/// Numbers things in the order in which training shows them.
pub(crate) type Vocabulary<T> = IndexSet<T, FxBuildHasher>;

const BINS: usize = 8;
/// Quantiles are estimated from at most this many examples.
const MOST_SAMPLED: usize = 50_000;

/// Turns each number into the name of its quantile in the training data.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Bins {
    /// For each numeric role, the upper limit of each bin but the last, and each bin's name.
    #[serde(serialize_with = "in_order")]
    roles: FxHashMap<Symbol, (Vec<f64>, Vec<Symbol>)>,
}

fn in_order<S: serde::Serializer, V: Serialize>(
    map: &FxHashMap<Symbol, V>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    map.iter().collect::<BTreeMap<_, _>>().serialize(serializer)
}

impl Bins {
    pub fn fit(inputs: &[Input]) -> Self {
        let mut numbers: FxHashMap<Symbol, Vec<f64>> = FxHashMap::default();
        let sample = inputs.iter().step_by(inputs.len().div_ceil(MOST_SAMPLED).max(1));
        for binding in sample.flat_map(|input| input.bindings.iter()) {
            if let Filler::Number(number) = binding.filler() {
                numbers.entry(binding.role()).or_default().push(number);
            }
        }
        Self { roles: numbers.into_iter().map(|(role, numbers)| (role, quantiles(role, numbers))).collect() }
    }

    /// Each role with its symbol and weight. A missing value gives nothing.
    pub fn fillers<'a>(&'a self, input: &'a Input) -> impl Iterator<Item = (Symbol, Symbol, f32)> + 'a {
        let with_role = |&binding: &Binding| {
            self.filler(binding).map(|(symbol, weight)| (binding.role(), symbol, weight))
        };
        input.bindings.iter().filter_map(with_role)
    }

    /// A binding's symbol and weight; `None` for a missing value.
    #[inline]
    pub fn filler(&self, binding: Binding) -> Option<(Symbol, f32)> {
        match binding.filler() {
            Filler::Symbol(symbol, weight) => Some((symbol, weight)),
            Filler::Number(number) => {
                let (limits, names) = self.roles.get(&binding.role())?;
                Some((*names.get(limits.partition_point(|&limit| limit < number))?, 1.0))
            }
            Filler::Missing => None,
        }
    }
}

fn quantiles(role: Symbol, mut numbers: Vec<f64>) -> (Vec<f64>, Vec<Symbol>) {
    numbers.sort_by(f64::total_cmp);
    let mut limits = numbers.iter().copied().dedup().collect_vec();
    if limits.len() > BINS {
        limits = (1..BINS).map(|bin| numbers[bin * numbers.len() / BINS - 1]).dedup().collect();
    }
    limits.pop_if(|last| Some(&*last) == numbers.last());
    let name = |bin: usize| match (bin.checked_sub(1).map(|below| limits[below]), limits.get(bin)) {
        (Some(low), Some(high)) => format!("{low} < {role} <= {high}"),
        (Some(low), None) => format!("{role} > {low}"),
        (None, Some(high)) => format!("{role} <= {high}"),
        (None, None) => format!("any {role}"),
    };
    let names = (0..=limits.len()).map(|bin| Symbol::new(&name(bin))).collect();
    (limits, names)
}

/// Something that an input either has or lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Unit {
    Bound(Symbol, Symbol),
    /// Each weight of a feature is a unit of its own.
    Feature(Feature),
}

/// The role-filler pairs and the features of a training set.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Units {
    bins: Bins,
    known: Vocabulary<Unit>,
}

impl Units {
    /// It also returns what [`Self::encode`] would give for each input.
    pub fn fit(inputs: &[Input]) -> (Self, Lists<u32>) {
        let bins = Bins::fit(inputs);
        let (mut known, mut encoded, mut active) = (Vocabulary::default(), Lists::default(), Vec::new());
        for input in inputs {
            units(&bins, input).for_each(|unit| active.push(known.insert_full(unit).0 as u32));
            active.sort_unstable();
            encoded.push(active.drain(..).dedup());
        }
        (Self { bins, known }, encoded)
    }

    pub fn len(&self) -> usize {
        self.known.len()
    }

    /// Fills `active` with the numbers of the input's known units, ascending.
    pub fn encode(&self, input: &Input, active: &mut Vec<u32>) {
        active.clear();
        active
            .extend(units(&self.bins, input).filter_map(|unit| Some(self.known.get_index_of(&unit)? as u32)));
        active.sort_unstable();
        active.dedup();
    }

    pub fn is_feature(&self, unit: u32) -> bool {
        matches!(self.known[unit as usize], Unit::Feature(_))
    }

    pub fn name(&self, unit: u32, schema: &Schema) -> String {
        match self.known[unit as usize] {
            Unit::Bound(role, bin) if self.bins.roles.contains_key(&role) => bin.to_string(),
            Unit::Bound(role, symbol) => format!("{role}={}", schema.show(&[symbol])),
            Unit::Feature(feature) => feature.to_string(),
        }
    }
}

fn units<'a>(bins: &'a Bins, input: &'a Input) -> impl Iterator<Item = Unit> + 'a {
    let bound = bins.fillers(input).map(|(role, symbol, _)| Unit::Bound(role, symbol));
    bound.chain(input.features.iter().copied().map(Unit::Feature))
}
