//! Intervals and tests, as pure functions of numbers. Every interval is two-sided, at 95%.

use itertools::Itertools;
use ndarray::{Array2, ArrayView2, Axis};
use rand::seq::IndexedRandom;
use rand_distr::Distribution;
use statrs::distribution::{Binomial, ChiSquared, ContinuousCDF, DiscreteCDF, StudentsT};

/// The normal deviate of a two-sided 95% interval.
const Z: f64 = 1.959_963_984_540_054;
const RESAMPLES: usize = 2000;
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

#[derive(Clone, Copy, Debug)]
pub struct TTest {
    pub interval: (f64, f64),
    /// Against a mean of zero.
    pub p: f64,
}

/// The t-test of a mean, with the variance scaled by `1/n + correction`.
///
/// A correction of 0 gives the ordinary test. For repeats that divide one sample, Nadeau and Bengio's
/// is the test size over the training size. `None` if the values do not vary.
pub fn t_test(values: &[f64], correction: f64) -> Option<TTest> {
    let (centre, n) = (mean(values.iter().copied())?, values.len() as f64);
    let error = ((1.0 / n + correction) * variance(values).filter(|variance| variance.sqrt() > TIE)?).sqrt();
    let t = StudentsT::new(0.0, 1.0, n - 1.0).ok()?;
    let margin = t.inverse_cdf(0.975) * error;
    Some(TTest { interval: (centre - margin, centre + margin), p: 2.0 * t.sf((centre / error).abs()) })
}

/// Wilson's score interval of a share of `n` items. It has a width even at 0 and at 1.
pub fn wilson(share: f64, n: usize) -> (f64, f64) {
    let n = n.max(1) as f64;
    let margin = Z * (share * (1.0 - share) / n + Z * Z / (4.0 * n * n)).sqrt();
    let limit = |side: f64| ((share + Z * Z / (2.0 * n) + side * margin) / (1.0 + Z * Z / n)).clamp(0.0, 1.0);
    (limit(-1.0).min(share), limit(1.0).max(share))
}

/// The percentile bootstrap interval of the mean of `values`. `None` if they do not vary.
///
/// Items take few distinct values, so a resample is one multinomial draw whatever their number.
pub fn bootstrap(values: &[f64]) -> Option<(f64, f64)> {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let counts = sorted.into_iter().dedup_by_with_count(|a, b| (a - b).abs() <= TIE).collect_vec();
    if counts.len() < 2 {
        return None;
    }
    let mut random = wugbench_datasets::generator("bootstrap", &[]);
    let mut resample = || {
        let (mut to_draw, mut to_draw_from, mut sum) = (values.len() as u64, values.len(), 0.0);
        for &(count, value) in &counts {
            let drawn = rand_distr::Binomial::new(to_draw, count as f64 / to_draw_from as f64)
                .ok()?
                .sample(&mut random);
            (to_draw, to_draw_from, sum) =
                (to_draw - drawn, to_draw_from - count, sum + drawn as f64 * value);
        }
        Some(sum / values.len() as f64)
    };
    let mut means: Vec<f64> = (0..RESAMPLES).map(|_| resample()).collect::<Option<_>>()?;
    means.sort_unstable_by(f64::total_cmp);
    Some((means[RESAMPLES / 40], means[RESAMPLES - 1 - RESAMPLES / 40]))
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

/// The percentile bootstrap interval of a correlation, over the resamples that have one.
pub fn correlation_interval(
    pairs: &[(f64, f64)],
    correlation: fn(&[(f64, f64)]) -> Option<f64>,
) -> Option<[f64; 2]> {
    correlation(pairs)?;
    let mut random = wugbench_datasets::generator("bootstrap", &[]);
    let resample = |_| correlation(&pairs.choose_iter(&mut random)?.take(pairs.len()).copied().collect_vec());
    let values = (0..RESAMPLES / 2).filter_map(resample).sorted_by(f64::total_cmp).collect_vec();
    Some([*values.get(values.len() / 40)?, values[values.len() - 1 - values.len() / 40]])
}
