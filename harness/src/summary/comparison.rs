//! Paired differences between two learners, on the splits that both finished.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wugbench_datasets::Sampling;

use super::evidence::{Evidence, Need};
use super::group::Group;
use super::{Interval, Method};
use crate::statistics::{self, ALPHA};

/// With more learners than this in one table, only the best is compared with each of the others.
const MOST_FOR_ALL_PAIRS: usize = 16;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Comparison {
    pub study: String,
    pub step: usize,
    pub train_size: usize,
    /// Two labels. Outside a gain, the first has the higher mean in the summary.
    pub first: String,
    pub second: String,
    /// The repeats that both finished.
    pub repeats: usize,
    /// The first's test accuracy minus the second's.
    pub difference: f64,
    /// Absent if the two agree on every item, or if `needs` is `seeds`.
    pub interval: Option<Interval>,
    /// From the interval; McNemar's where single items are all that varies. It is 1 if `needs` is `seeds`.
    pub p: f64,
    /// Adjusted by Holm's method, for all pairs of learners in this study at this size.
    pub p_holm: f64,
    /// What the run lacks for a verdict on the two learners.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub needs: Option<Need>,
    /// Where all fits have one test part: the first fit of each learner. It speaks of those two fits alone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mcnemar: Option<McNemar>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct McNemar {
    /// The items that only the first gets right, and only the second.
    pub first_only: usize,
    pub second_only: usize,
    pub p: f64,
}

pub(super) fn comparisons(groups: &[Group]) -> Vec<Comparison> {
    let scored = groups.iter().filter_map(|group| Some((group, group.accuracy()?)));
    let best_first = scored.sorted_by(|a, b| b.1.total_cmp(&a.1)).map(|(group, _)| group).collect_vec();
    let count = best_first.len();
    let pairs: Vec<(usize, usize)> =
        match best_first.iter().position(|group| group.is_complete()).unwrap_or(0) {
            _ if count <= MOST_FOR_ALL_PAIRS => {
                (0..count).flat_map(|first| (first + 1..count).map(move |second| (first, second))).collect()
            }
            best => (0..count)
                .filter(|&other| other != best)
                .map(|other| (best.min(other), best.max(other)))
                .collect(),
        };
    let mut comparisons = pairs
        .into_iter()
        .filter_map(|(first, second)| compare(best_first[first], best_first[second]))
        .collect_vec();
    // The best was picked by its results, so the family is all pairs even where fewer are shown.
    adjust(&mut comparisons, count * count.saturating_sub(1) / 2);
    comparisons
}

pub(super) fn compare(first: &Group, second: &Group) -> Option<Comparison> {
    let evidence = Evidence::new(&[first, second])?;
    let is_over_items = evidence.method == Method::Items;
    let has_one_test = is_over_items || first.study.protocol.sampling == Sampling::Fixed;
    let mcnemar = has_one_test.then(|| mcnemar(first, second, evidence.repeats[0]));
    let p = match &mcnemar {
        _ if evidence.need == Some(Need::Seeds) => 1.0,
        Some(exact) if is_over_items && evidence.has_single_items => exact.p,
        _ => evidence.difference().p(),
    };
    let never_differ =
        is_over_items && mcnemar.as_ref().is_some_and(|test| test.first_only + test.second_only == 0);
    let has_interval = !never_differ && evidence.need != Some(Need::Seeds);
    Some(Comparison {
        study: first.subject.study.clone(),
        step: first.subject.step,
        train_size: first.subject.train_size,
        first: first.subject.label.clone(),
        second: second.subject.label.clone(),
        repeats: evidence.repeats.len(),
        difference: evidence.estimate.mean,
        interval: has_interval.then(|| evidence.difference_interval(ALPHA)),
        p,
        p_holm: p,
        needs: evidence.need,
        mcnemar,
    })
}

fn mcnemar(first: &Group, second: &Group, repeat: usize) -> McNemar {
    let hits = |group: &Group| group.repeats[&repeat].fits[0].hits(group.repeats[&repeat].test_size);
    let only = |side: (bool, bool)| hits(first).zip(hits(second)).filter(|&hits| hits == side).count();
    let (first_only, second_only) = (only((true, false)), only((false, true)));
    McNemar { first_only, second_only, p: statistics::mcnemar(first_only, second_only) }
}

/// Sets `p_holm`, for a family of so many tests.
pub(super) fn adjust(comparisons: &mut [Comparison], tests: usize) {
    let adjusted = statistics::holm(&comparisons.iter().map(|comparison| comparison.p).collect_vec(), tests);
    comparisons.iter_mut().zip(adjusted).for_each(|(comparison, p)| comparison.p_holm = p);
}
