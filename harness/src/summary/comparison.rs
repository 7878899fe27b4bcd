//! Paired differences between two learners, on the splits that both finished.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::group::{Group, are_unanimous};
use super::{Interval, Method};
use crate::statistics::{self, mean};

/// With more learners than this in one table, only the best is compared with each of the others.
const MOST_FOR_ALL_PAIRS: usize = 16;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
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
    /// Absent if the difference is the same on every item.
    pub interval: Option<Interval>,
    /// From the t-test of the interval. Over items it is McNemar's, or the paired t of the items'
    /// means if the fits of one learner disagree.
    pub p: f64,
    /// Adjusted by Holm's method, for all pairs of learners in this study at this size.
    pub p_holm: f64,
    /// Where the comparison is over items: the first fit of each learner.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mcnemar: Option<McNemar>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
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
    let adjusted = statistics::holm(
        &comparisons.iter().map(|comparison| comparison.p).collect_vec(),
        count * count.saturating_sub(1) / 2,
    );
    comparisons.iter_mut().zip(adjusted).for_each(|(comparison, p)| comparison.p_holm = p);
    comparisons
}

pub(super) fn compare(first: &Group, second: &Group) -> Option<Comparison> {
    let shared =
        first.repeats.keys().copied().filter(|repeat| second.repeats.contains_key(repeat)).collect_vec();
    let differences = shared
        .iter()
        .map(|repeat| first.repeats[repeat].accuracy() - second.repeats[repeat].accuracy())
        .collect_vec();
    let difference = mean(differences.iter().copied())?;
    let (interval, p, mcnemar) = match first.over_repeats(&differences) {
        Some((interval, p)) => (Some(interval), p, None),
        None => over_items(first, second, &shared),
    };
    Some(Comparison {
        study: first.subject.study.clone(),
        step: first.subject.step,
        train_size: first.subject.train_size,
        first: first.subject.label.clone(),
        second: second.subject.label.clone(),
        repeats: shared.len(),
        difference: if difference.abs() <= statistics::TIE { 0.0 } else { difference },
        interval,
        p,
        p_holm: p,
        mcnemar,
    })
}

fn over_items(first: &Group, second: &Group, shared: &[usize]) -> (Option<Interval>, f64, Option<McNemar>) {
    let first_hits =
        |group: &Group| group.repeats[&shared[0]].fits[0].hits(group.repeats[&shared[0]].test_size);
    let only =
        |side: (bool, bool)| first_hits(first).zip(first_hits(second)).filter(|&hits| hits == side).count();
    let (first_only, second_only) = (only((true, false)), only((false, true)));
    let mcnemar = McNemar { first_only, second_only, p: statistics::mcnemar(first_only, second_only) };

    let (first, second) = (first.item_means(shared), second.item_means(shared));
    let differences = first.iter().zip(&second).map(|(first, second)| first - second).collect_vec();
    let by_t = (!(are_unanimous(&first) && are_unanimous(&second)))
        .then(|| statistics::t_test(&differences, 0.0))
        .flatten();
    let interval =
        statistics::bootstrap(&differences).map(|limits| Interval::new(limits, Method::ItemBootstrap));
    (interval, by_t.map_or(mcnemar.p, |test| test.p), Some(mcnemar))
}
