//! SNoW's features: conjunctions of an input's units.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use wugbench_datasets::Input;

use crate::units::{Lists, Units, Vocabulary};

/// The most active features that a training set may have in all, which bounds time and memory.
/// Single units are always kept.
const MOST_ACTIVE: f64 = 16e6;

/// Features are numbered with the units first. A longer conjunction is a shorter one and one more unit.
#[derive(Serialize, Deserialize)]
pub(super) struct Conjunctions {
    units: Units,
    longer: Vocabulary<(u32, u32)>,
    /// The most units in one conjunction.
    pub order: usize,
}

impl Conjunctions {
    /// The conjunctions of up to `order` units that occur in training, and each input's own.
    pub fn fit(inputs: &[Input], order: usize) -> (Self, Lists<u32>) {
        let sizes = inputs.iter().map(|input| input.bindings.len() + input.features.len()).counts();
        let active_up_to = |order: usize| -> f64 {
            let subsets = |size: usize| {
                (1..=order.min(size))
                    .map(move |k| statrs::function::factorial::binomial(size as u64, k as u64))
            };
            sizes.iter().map(|(&size, &count)| count as f64 * subsets(size).sum::<f64>()).sum()
        };
        let order = (2..=order).take_while(|&order| active_up_to(order) <= MOST_ACTIVE).last().unwrap_or(1);

        let units = Units::fit(inputs);
        let mut longer = Vocabulary::default();
        let (mut examples, mut active, mut features) = (Lists::default(), Vec::new(), Vec::new());
        for input in inputs {
            units.encode(input, &mut active);
            expand(&active, order, &mut features, &mut |key| {
                Some((units.len() + longer.insert_full(key).0) as u32)
            });
            examples.push(features.iter().copied());
        }
        (Self { units, longer, order }, examples)
    }

    pub fn len(&self) -> usize {
        self.units.len() + self.longer.len()
    }

    /// Fills `features` with the input's known conjunctions. `active` is scratch space.
    pub fn encode(&self, input: &Input, active: &mut Vec<u32>, features: &mut Vec<u32>) {
        self.units.encode(input, active);
        expand(active, self.order, features, &mut |key| {
            Some((self.units.len() + self.longer.get_index_of(&key)?) as u32)
        });
    }

    pub fn name(&self, mut feature: u32) -> String {
        let mut units = Vec::new();
        while let Some(index) =
            (feature as usize).checked_sub(self.units.len()).filter(|_| units.len() < self.order)
        {
            let (shorter, unit) = self.longer[index];
            units.push(unit);
            feature = shorter;
        }
        units.into_iter().chain([feature]).map(|unit| self.units.name(unit)).sorted().join(" & ")
    }
}

/// Lists the subsets of `units` up to size `order`. If `number` does not know a conjunction, none
/// that extends it can be known either.
fn expand(
    units: &[u32],
    order: usize,
    features: &mut Vec<u32>,
    number: &mut impl FnMut((u32, u32)) -> Option<u32>,
) {
    fn extend(
        start: u32,
        rest: &[u32],
        room: usize,
        features: &mut Vec<u32>,
        number: &mut impl FnMut((u32, u32)) -> Option<u32>,
    ) {
        features.push(start);
        if room == 0 {
            return;
        }
        for (index, &unit) in rest.iter().enumerate() {
            if let Some(longer) = number((start, unit)) {
                extend(longer, &rest[index + 1..], room - 1, features, number);
            }
        }
    }
    features.clear();
    for (index, &unit) in units.iter().enumerate() {
        extend(unit, &units[index + 1..], order.saturating_sub(1), features, number);
    }
}
