//! Intervals and tests, as pure functions of numbers. Every interval and test is two-sided.

mod estimate;

use itertools::Itertools;
use ndarray::{Array2, ArrayView2, Axis};
use rand::seq::IndexedRandom;
use statrs::distribution::{Binomial, ChiSquared, ContinuousCDF, DiscreteCDF, Normal};

pub use estimate::{Estimate, ItemSums, Source};

/// The level of every test, and what a 95% interval leaves out.
pub const ALPHA: f64 = 0.05;
const RESAMPLES: usize = 1000;
/// Means of equal accuracies can differ by rounding; anything closer than this is a tie.
pub(crate) const TIE: f64 = 1e-12;

/// `None` if there are no values.
pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.into_iter().fold((0.0, 0usize), |(sum, count), value| (sum + value, count + 1));
    (count > 0).then(|| sum / count as f64)
}

/// The sample variance. `None` for fewer than two values.
pub fn variance(values: &[f64]) -> Option<f64> {
    let centre = mean(values.iter().copied()).filter(|_| values.len() > 1)?;
    Some(values.iter().map(|value| (value - centre).powi(2)).sum::<f64>() / (values.len() - 1) as f64)
}

/// Wilson's score interval of a share of `n` items. It has a width even at 0 and at 1.
pub fn wilson(share: f64, n: f64, alpha: f64) -> (f64, f64) {
    let (n, z) = (n.max(1.0), -Normal::standard().inverse_cdf(alpha / 2.0));
    let margin = z * (share * (1.0 - share) / n + z * z / (4.0 * n * n)).sqrt();
    let limit = |side: f64| ((share + z * z / (2.0 * n) + side * margin) / (1.0 + z * z / n)).clamp(0.0, 1.0);
    (limit(-1.0).min(share), limit(1.0).max(share))
}

/// The p-value of McNemar's exact test, from the counts of items that only one side gets right.
pub fn mcnemar(first_only: usize, second_only: usize) -> f64 {
    let binomial = Binomial::new(0.5, (first_only + second_only) as u64).expect("one half is a probability");
    (2.0 * binomial.cdf(first_only.min(second_only) as u64)).min(1.0)
}

/// Holm's adjusted p-values, for a family of `tests` tests. Any that are not listed count as 1.
pub fn holm(p_values: &[f64], tests: usize) -> Vec<f64> {
    let mut adjusted = vec![1.0; p_values.len()];
    let mut highest = 0.0f64;
    for (rank, index) in
        (0..p_values.len()).sorted_by(|&a, &b| p_values[a].total_cmp(&p_values[b])).enumerate()
    {
        highest = highest.max((tests - rank) as f64 * p_values[index]);
        adjusted[index] = highest.min(1.0);
    }
    adjusted
}

/// Rank 1 goes to the highest value. Ties share the mean of their ranks.
pub fn ranks(values: &[f64]) -> Vec<f64> {
    ranks_within(values, TIE)
}

pub(crate) fn ranks_within(values: &[f64], tie: f64) -> Vec<f64> {
    let sorted = values.iter().copied().sorted_by(|a, b| b.total_cmp(a)).collect_vec();
    let rank = |value: &f64| {
        let (above, not_below) = (
            sorted.partition_point(|other| *other > value + tie),
            sorted.partition_point(|other| *other >= value - tie),
        );
        (above + 1 + not_below) as f64 / 2.0
    };
    values.iter().map(rank).collect()
}

pub struct Friedman {
    pub mean_ranks: Vec<f64>,
    pub statistic: f64,
    pub p: f64,
}

/// Friedman's test, corrected for ties, on scores of tasks (rows) by learners (columns).
pub fn friedman(scores: ArrayView2<f64>) -> Option<Friedman> {
    let (tasks, learners) = scores.dim();
    let by_task = scores.rows().into_iter().flat_map(|row| ranks(&row.to_vec())).collect();
    let ranks = Array2::from_shape_vec((tasks, learners), by_task).ok()?;
    let mean_ranks = ranks.mean_axis(Axis(0))?;
    let (n, k) = (tasks as f64, learners as f64);
    let spread = |rank: &f64| (rank - (k + 1.0) / 2.0).powi(2);
    let total: f64 = ranks.iter().map(spread).sum();
    let statistic = if total > 0.0 {
        (k - 1.0) * n * n * mean_ranks.iter().map(spread).sum::<f64>() / total
    } else {
        0.0
    };
    Some(Friedman {
        mean_ranks: mean_ranks.to_vec(),
        statistic,
        p: ChiSquared::new(k - 1.0).ok()?.sf(statistic),
    })
}

/// The variance from seeds and that from splits, by a one-way random-effects analysis of each
/// split's accuracies. The first needs two seeds, and the second two splits as well.
pub fn variance_components(splits: &[Vec<f64>]) -> Option<(f64, Option<f64>)> {
    let from_seeds = mean(splits.iter().filter_map(|seeds| variance(seeds)))?;
    let means = splits.iter().filter_map(|seeds| mean(seeds.iter().copied())).collect_vec();
    let noise_in_means = from_seeds * mean(splits.iter().map(|seeds| 1.0 / seeds.len() as f64))?;
    Some((from_seeds, variance(&means).map(|variance| (variance - noise_in_means).max(0.0))))
}

/// `None` with fewer than three pairs, or if one side does not vary.
pub fn pearson(pairs: &[(f64, f64)]) -> Option<f64> {
    let varies = |side: fn(&(f64, f64)) -> f64| pairs.len() > 2 && !pairs.iter().map(side).all_equal();
    let centre = (mean(pairs.iter().map(|pair| pair.0))?, mean(pairs.iter().map(|pair| pair.1))?);
    let deviations = pairs.iter().map(|(x, y)| (x - centre.0, y - centre.1));
    let [xy, xx, yy] =
        deviations.fold([0.0; 3], |sums, (x, y)| [sums[0] + x * y, sums[1] + x * x, sums[2] + y * y]);
    Some(xy / (xx.sqrt() * yy.sqrt()))
        .filter(|r| r.is_finite() && varies(|pair| pair.0) && varies(|pair| pair.1))
}

/// Only equal values tie, since a model's scores may all be tiny.
pub fn spearman(pairs: &[(f64, f64)]) -> Option<f64> {
    let (xs, ys): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
    pearson(&ranks_within(&xs, 0.0).into_iter().zip(ranks_within(&ys, 0.0)).collect_vec())
}

/// A statistic of each bootstrap resample that has one, ascending.
fn resampled<T: Copy>(items: &[T], statistic: impl Fn(&[T]) -> Option<f64>) -> Vec<f64> {
    let mut random = wugbench_datasets::generator("bootstrap", &[]);
    let resample = |_| statistic(&items.choose_iter(&mut random)?.take(items.len()).copied().collect_vec());
    (0..RESAMPLES).filter_map(resample).sorted_by(f64::total_cmp).collect()
}

fn middle_95(ascending: &[f64]) -> Option<[f64; 2]> {
    let tail = ascending.len() / 40;
    Some([*ascending.get(tail)?, ascending[ascending.len() - 1 - tail]])
}

/// The percentile bootstrap interval of a correlation.
pub fn correlation_interval(
    pairs: &[(f64, f64)],
    correlation: fn(&[(f64, f64)]) -> Option<f64>,
) -> Option<[f64; 2]> {
    correlation(pairs)?;
    middle_95(&resampled(pairs, correlation))
}

/// How much better the first of two models correlates with the same judgements than the second.
pub struct CorrelationGap {
    pub difference: f64,
    pub interval: [f64; 2],
    pub p: f64,
}

/// A paired bootstrap of the difference in Pearson's r. Each item has the two models' values, and people's.
pub fn correlation_gap(items: &[([f64; 2], f64)]) -> Option<CorrelationGap> {
    let gap = |items: &[([f64; 2], f64)]| {
        let r = |model: usize| {
            pearson(&items.iter().map(|(models, people)| (models[model], *people)).collect_vec())
        };
        Some(r(0)? - r(1)?)
    };
    let (difference, gaps) = (gap(items)?, resampled(items, gap));
    let not_above = gaps.partition_point(|gap| *gap <= TIE);
    let not_below = gaps.len() - gaps.partition_point(|gap| *gap < -TIE);
    let p = (2.0 * (not_above.min(not_below) + 1) as f64 / (gaps.len() + 1) as f64).min(1.0);
    Some(CorrelationGap { difference, interval: middle_95(&gaps)?, p })
}
