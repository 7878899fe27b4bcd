//! How SNoW's target nodes learn.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Architecture, Snow};
use crate::lists::Lists;

/// What naive Bayes charges a node for a feature that never occurred with it.
const UNSEEN_COST: f32 = 15.0;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Rule {
    #[default]
    Winnow,
    Perceptron,
    Bayes,
}

/// Each example's active features, and the nodes that it is a positive example of.
pub(super) struct Lesson<'a> {
    pub architecture: &'a Architecture,
    pub examples: Lists<u32>,
    pub positives: &'a Lists<u32>,
}

/// Where a feature's weights start, and the nodes that they lead to.
pub(super) trait Layout {
    type Activations: AsMut<[f32]>;

    fn links(&self, feature: u32) -> (usize, &[u32]);

    fn activations(&self) -> Self::Activations;

    fn each_link(&self, features: &[u32], mut visit: impl FnMut(usize, usize)) {
        for &feature in features {
            let (start, nodes) = self.links(feature);
            (start..).zip(nodes).for_each(|(link, &node)| visit(link, node as usize));
        }
    }
}

impl Layout for Architecture {
    type Activations = Vec<f32>;

    #[inline]
    fn links(&self, feature: u32) -> (usize, &[u32]) {
        (self.links.range(feature as usize).start, self.links.get(feature as usize))
    }

    fn activations(&self) -> Vec<f32> {
        vec![0.0; self.nodes.items().len()]
    }
}

/// Between two nodes, room for both of a feature's links costs less than looking up which it has.
struct TwoNodes;

impl Layout for TwoNodes {
    type Activations = [f32; 2];

    #[inline]
    fn links(&self, feature: u32) -> (usize, &[u32]) {
        (2 * feature as usize, &[0, 1])
    }

    fn activations(&self) -> [f32; 2] {
        [0.0; 2]
    }
}

impl Lesson<'_> {
    /// Naive Bayes. A link's weight is its log probability, raised by the cost that an unlinked
    /// feature then need not pay. It returns each node's log prior.
    pub fn count(&self, weights: &mut [f32]) -> Vec<f32> {
        let nodes = self.architecture.nodes.items().len();
        let (mut counts, mut is_positive) = (vec![0.0f32; nodes], vec![false; nodes]);
        for (features, positive) in self.examples.iter().zip(self.positives.iter()) {
            positive.iter().for_each(|&node| {
                (is_positive[node as usize], counts[node as usize]) = (true, counts[node as usize] + 1.0)
            });
            self.architecture.each_link(features, |link, node| weights[link] += f32::from(is_positive[node]));
            positive.iter().for_each(|&node| is_positive[node as usize] = false);
        }
        for (weight, &node) in weights.iter_mut().zip(self.architecture.links.items()) {
            *weight = (*weight / counts[node as usize]).ln() + UNSEEN_COST;
        }
        counts.iter().map(|count| (count / self.examples.len() as f32).ln()).collect()
    }

    /// Winnow or the perceptron: online, and only after a mistake.
    pub fn correct(self, options: &Snow, weights: &mut [f32]) {
        let Architecture { nodes, links, .. } = self.architecture;
        if nodes.items().len() != 2 {
            return self.correct_in(self.architecture, options, weights);
        }
        // Most features are rare. In order of first use, each cycle reads their weights in a line.
        let (examples, places) = self.examples.renumbered(links.len());
        let mut pairs = vec![0.0; 2 * links.len()];
        Self { examples, ..self }.correct_in(&TwoNodes, options, &mut pairs);
        for (feature, &place) in places.iter().enumerate() {
            let pair = &pairs[2 * place as usize..];
            links.range(feature).for_each(|link| weights[link] = pair[links.items()[link] as usize]);
        }
    }

    fn correct_in(&self, layout: &impl Layout, options: &Snow, weights: &mut [f32]) {
        let (architecture, examples) = (self.architecture, &self.examples);
        let mean_active = examples.items().len() as f64 / examples.len() as f64;
        let initial_weight = options.initial_weight.unwrap_or(3.0 / mean_active.max(1.0)) as f32;
        let (promote_below, demote_from) =
            ((options.threshold + options.separator) as f32, (options.threshold - options.separator) as f32);
        // A weight is multiplied by the first number, and the second is added.
        let [promotion, demotion] = match options.rule {
            Rule::Perceptron => [(1.0, options.rate as f32), (1.0, -options.rate as f32)],
            _ => [(options.alpha as f32, 0.0), (options.beta as f32, 0.0)],
        };
        const UNCHANGED: (f32, f32) = (1.0, 0.0);
        let nodes = architecture.nodes.items().len();
        let (mut activations, mut changes, mut is_positive) =
            (layout.activations(), vec![UNCHANGED; nodes], vec![false; nodes]);
        let activations = activations.as_mut();
        // A link weighs nothing until its feature has occurred with its node often enough.
        let mut occurrences_to_go = vec![options.eligibility; weights.len()];
        // For the average: each change, times the share of the training that came before it.
        let mut late_changes = vec![0.0; if options.average { weights.len() } else { 0 }];
        let presentations = (0..options.cycles).flat_map(|_| examples.iter().zip(self.positives.iter()));

        for (time, (features, positive)) in presentations.enumerate() {
            let is_first_cycle = time < examples.len();
            positive.iter().for_each(|&node| is_positive[node as usize] = true);
            if is_first_cycle {
                layout.each_link(features, |link, node| {
                    let (to_go, occurs) = (&mut occurrences_to_go[link], u8::from(is_positive[node]));
                    weights[link] = if occurs == 1 && *to_go == 1 { initial_weight } else { weights[link] };
                    *to_go = to_go.saturating_sub(occurs);
                });
            }
            activations.fill(0.0);
            layout.each_link(features, |link, node| activations[node] += weights[link]);
            for ((change, &activation), is_positive) in
                changes.iter_mut().zip(&*activations).zip(&mut is_positive)
            {
                *change = match std::mem::take(is_positive) {
                    true if activation < promote_below => promotion,
                    false if activation >= demote_from => demotion,
                    _ => UNCHANGED,
                };
            }
            if changes.iter().all(|&change| change == UNCHANGED) {
                continue;
            }
            if options.rule == Rule::Winnow && !options.average {
                // A link that is not yet made weighs nothing, which no factor changes.
                layout.each_link(features, |link, node| weights[link] *= changes[node].0);
                continue;
            }
            let elapsed = time as f32 / (options.cycles * examples.len()) as f32;
            layout.each_link(features, |link, node| {
                let ((factor, step), old) = (changes[node], weights[link]);
                weights[link] = old * factor + step * f32::from(occurrences_to_go[link] == 0);
                if let Some(late) = late_changes.get_mut(link) {
                    *late += elapsed * (weights[link] - old);
                }
            });
        }
        weights.iter_mut().zip(late_changes).for_each(|(weight, late)| *weight -= late);
    }
}
