//! SNoW's features: conjunctions of an input's units.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use wugbench_datasets::{Input, Schema};

use crate::lists::Lists;
use crate::units::Units;

/// The most active features that a training set may have in all, which bounds time and memory.
/// Single units are always kept.
const MOST_ACTIVE: f64 = 16e6;

/// A tree of conjunctions, each of which is a shorter one and one later unit. The features are
/// numbered with the units first, and then in the order of `extensions`.
#[derive(Serialize, Deserialize)]
pub(super) struct Conjunctions {
    units: Units,
    /// For each feature but the longest: the units that extend it, ascending.
    extensions: Lists<u32>,
    /// The most units in one conjunction.
    pub order: usize,
}

/// The highest order, up to the wanted one, that stays within the limit; and the most active
/// conjunctions of several units that it gives.
fn affordable(inputs: &[Input], order: usize, joins_features: bool) -> (usize, usize) {
    let mut sizes = inputs
        .iter()
        .map(|input| input.bindings.len() + if joins_features { input.features.len() } else { 0 })
        .collect_vec();
    sizes.sort_unstable();
    let active_up_to = |order: usize| -> f64 {
        let subsets = |size: usize| {
            (1..=order.min(size)).map(move |k| statrs::function::factorial::binomial(size as u64, k as u64))
        };
        sizes.iter().dedup_with_count().map(|(count, &size)| count as f64 * subsets(size).sum::<f64>()).sum()
    };
    let order = (2..=order).take_while(|&order| active_up_to(order) <= MOST_ACTIVE).last().unwrap_or(1);
    (order, (active_up_to(order) - active_up_to(1)) as usize)
}

impl Conjunctions {
    /// The conjunctions of up to `order` units that occur in training, and the inputs that have each.
    pub fn fit(inputs: &[Input], order: usize, joins_features: bool) -> (Self, Lists<u32>) {
        let (order, most_joined) = affordable(inputs, order, joins_features);
        let (units, of_inputs) = Units::fit(inputs);
        let joins = |unit: u32| joins_features || !units.is_feature(unit);
        let mut joining = Lists::default();
        of_inputs.iter().for_each(|own| joining.push(own.iter().copied().filter(|&unit| joins(unit))));

        let mut inputs_with = of_inputs.transpose(units.len());
        let mut conjunctions = Self { extensions: Lists::default(), order, units };
        inputs_with.reserve(most_joined, most_joined);
        conjunctions.extensions.reserve(conjunctions.units.len() + most_joined, most_joined);
        // Each later unit of each input that has the feature, as one number that sorts by unit.
        let mut found: Vec<u64> = Vec::new();
        for _ in 1..order {
            for feature in conjunctions.extensions.len()..inputs_with.len() {
                let last = conjunctions.last_unit(feature);
                let later = |input: u32| {
                    let own = joining.get(input as usize);
                    &own[own.iter().position(|&unit| unit == last).map_or(own.len(), |place| place + 1)..]
                };
                // Most features occur once, and then there is nothing to group.
                if let &[input] = inputs_with.get(feature) {
                    let later = later(input);
                    conjunctions.extensions.push(later.iter().copied());
                    later.iter().for_each(|_| inputs_with.push([input]));
                    continue;
                }
                found.clear();
                for &input in inputs_with.get(feature) {
                    found.extend(later(input).iter().map(|&unit| u64::from(unit) << 32 | u64::from(input)));
                }
                found.sort_unstable();
                let groups = || found.chunk_by(|a, b| a >> 32 == b >> 32);
                conjunctions.extensions.push(groups().map(|group| (group[0] >> 32) as u32));
                groups().for_each(|group| inputs_with.push(group.iter().map(|&pair| pair as u32)));
            }
        }
        (conjunctions, inputs_with)
    }

    pub fn len(&self) -> usize {
        self.units.len() + self.extensions.items().len()
    }

    fn last_unit(&self, feature: usize) -> u32 {
        feature.checked_sub(self.units.len()).map_or(feature as u32, |longer| self.extensions.items()[longer])
    }

    /// Fills `features` with the input's known conjunctions, ascending. `active` is scratch space.
    pub fn encode(&self, input: &Input, active: &mut Vec<u32>, features: &mut Vec<u32>) {
        self.units.encode(input, active);
        features.clone_from(active);
        let mut next = 0;
        while let Some(feature) = features
            .get(next)
            .map(|&feature| feature as usize)
            .filter(|&feature| feature < self.extensions.len())
        {
            let (extensions, first) =
                (self.extensions.get(feature), self.units.len() + self.extensions.range(feature).start);
            let (least, most) = (extensions.first().unwrap_or(&u32::MAX), extensions.last().unwrap_or(&0));
            let possible =
                active[active.partition_point(|unit| unit < least)..].iter().take_while(|unit| *unit <= most);
            features.extend(
                possible.filter_map(|unit| Some((first + extensions.binary_search(unit).ok()?) as u32)),
            );
            next += 1;
        }
    }

    pub fn name(&self, feature: u32, schema: &Schema) -> String {
        let shorter = |&feature: &usize| Some(self.extensions.holder(feature.checked_sub(self.units.len())?));
        let line = std::iter::successors(Some(feature as usize), shorter).take(self.order);
        line.map(|feature| self.units.name(self.last_unit(feature), schema)).sorted().join(" & ")
    }

    /// Whether each conjunction of a saved model extends an earlier one, so that no search goes round.
    pub fn is_sound(&self) -> bool {
        (0..self.extensions.len())
            .all(|feature| feature < self.units.len() + self.extensions.range(feature).start)
            && self.extensions.items().iter().all(|&unit| (unit as usize) < self.units.len())
    }
}
