//! A mean whose error has two sources: the fits that were made, and the items that they were tested on.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::TIE;

/// Below this, the quantiles that a p-value is searched among lose their precision.
const LEAST_P: f64 = 1e-12;

/// One source of error: its share of a mean's variance, and the degrees of freedom of that.
#[derive(Clone, Copy, Debug, Default)]
pub struct Source {
    pub variance: f64,
    pub degrees: usize,
}

impl Source {
    fn is_absent(self) -> bool {
        self.degrees == 0 || self.variance.sqrt() <= TIE
    }

    fn student(self) -> StudentsT {
        StudentsT::new(0.0, 1.0, self.degrees as f64)
            .expect("a source that is present has degrees of freedom")
    }

    /// Half the width of the t interval that leaves out `alpha`.
    pub fn margin(self, alpha: f64) -> f64 {
        if self.is_absent() { 0.0 } else { -self.student().inverse_cdf(alpha / 2.0) * self.variance.sqrt() }
    }
}

/// A mean, with the error that more fits would remove and the error that only more items would.
#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    pub mean: f64,
    pub fits: Source,
    pub items: Source,
}

impl Estimate {
    /// Banerjee's margin, in which each source keeps its own t quantile. Unlike Welch's, it holds
    /// its level with two or three fits.
    pub fn margin(&self, alpha: f64) -> f64 {
        self.fits.margin(alpha).hypot(self.items.margin(alpha))
    }

    /// The least `alpha` whose interval leaves out zero.
    pub fn p(&self) -> f64 {
        let alone = |source: Source| 2.0 * source.student().sf(self.mean.abs() / source.variance.sqrt());
        match (self.fits.is_absent(), self.items.is_absent()) {
            _ if self.mean.abs() <= TIE => 1.0,
            (true, true) => 1.0,
            (false, true) => alone(self.fits),
            (true, false) => alone(self.items),
            (false, false) => {
                let (mut low, mut high) = (LEAST_P, 1.0);
                for _ in 0..24 {
                    let middle = f64::sqrt(low * high);
                    if self.margin(middle) < self.mean.abs() {
                        high = middle;
                    } else {
                        low = middle;
                    }
                }
                high
            }
        }
    }
}

/// What each group of items adds to the means of several test parts. A group, such as the forms of one
/// lemma, is one observation, and it may be in several parts.
#[derive(Default)]
pub struct ItemSums {
    parts: usize,
    /// For each group, the sum over the parts of its share of their deviations from their means.
    totals: Vec<f64>,
    is_met: Vec<bool>,
    /// The sum of the squares of those shares.
    squares: f64,
    /// The same if each item were a group.
    item_squares: f64,
}

impl ItemSums {
    /// Adds one test part: each item's value, and the number of its group. Without numbers, an item's
    /// place is its group.
    pub fn add(&mut self, values: &[f64], groups: &[u32]) {
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let group_of = |item: usize| groups.get(item).map_or(item, |&group| group as usize);
        let size = (0..values.len()).map(|item| group_of(item) + 1).max().unwrap_or(0).max(self.totals.len());
        self.totals.resize(size, 0.0);
        self.is_met.resize(size, false);
        let mut shares = vec![0.0; size];
        for (item, value) in values.iter().enumerate() {
            let share = (value - mean) / count;
            shares[group_of(item)] += share;
            self.is_met[group_of(item)] = true;
            self.item_squares += share * share;
        }
        for (total, share) in self.totals.iter_mut().zip(shares) {
            *total += share;
            self.squares += share * share;
        }
        self.parts += 1;
    }

    /// The distinct groups in all the parts.
    pub fn groups(&self) -> usize {
        self.is_met.iter().filter(|&&is_met| is_met).count()
    }

    fn unbiased(&self, variance: f64) -> Source {
        let degrees = self.groups().saturating_sub(1);
        Source { variance: variance * (degrees + 1) as f64 / degrees.max(1) as f64, degrees }
    }

    /// The variance that the choice of items gives one part's mean.
    pub fn within(&self) -> Source {
        self.unbiased(self.squares / self.parts as f64)
    }

    /// The covariance of two parts' means, which comes from the groups that they share. No number of
    /// repeats removes it.
    pub fn shared(&self) -> Source {
        let products = self.totals.iter().map(|total| total * total).sum::<f64>() - self.squares;
        self.unbiased(products.max(0.0) / (self.parts * (self.parts - 1)).max(1) as f64)
    }

    /// How many times the variance of independent items the groups have. `None` if no item varies.
    pub fn design_effect(&self) -> Option<f64> {
        (self.item_squares.sqrt() > TIE).then(|| self.squares / self.item_squares)
    }
}
