//! Learner or representation: how much of the variation in accuracy each explains.

use itertools::Itertools;
use ndarray::{Array3, ArrayView3, Axis, s};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wugbench_datasets::Representation;
use wugbench_learners::Family;

use super::Row;

/// The shares of the sum of squares among the mean accuracies of a full grid, without baselines.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Factors {
    pub study: String,
    /// `None` for all sizes together.
    pub train_size: Option<usize>,
    pub learner: f64,
    pub representation: f64,
    pub size: f64,
    /// What the three do not explain apart.
    pub interactions: f64,
}

impl Row {
    /// The label without the representation, if this row is one of several that differ in that.
    pub fn crossed_label(&self) -> Option<&str> {
        self.subject.label.strip_suffix(&format!(" / {}", self.subject.representation))
    }
}

impl Factors {
    /// For each training size of a study's rows, and for all together. Empty without a full grid.
    pub(super) fn all(rows: &[Row]) -> Vec<Self> {
        let crossed = rows
            .iter()
            .filter(|row| row.crossed_label().is_some() && row.subject.family != Family::Baseline)
            .collect_vec();
        let representations: Vec<Representation> =
            crossed.iter().map(|row| row.subject.representation).unique().collect();
        let sizes =
            crossed.iter().map(|row| (row.subject.step, row.subject.train_size)).unique().collect_vec();
        let shape = (
            sizes.len(),
            crossed.iter().map(|row| row.crossed_label()).unique().count(),
            representations.len(),
        );
        // A study lists its rows by size, then learner, then representation.
        let accuracies = crossed
            .iter()
            .filter(|row| row.cells_ok == row.cells)
            .filter_map(|row| row.scores.test_accuracy)
            .collect();
        let Some(grid) = Array3::from_shape_vec(shape, accuracies).ok().filter(|_| shape.1 > 1) else {
            return Vec::new();
        };
        let study = &crossed[0].subject.study;
        let each = sizes
            .iter()
            .enumerate()
            .map(|(step, (_, size))| Self::new(study, Some(*size), grid.slice(s![step..=step, .., ..])));
        each.chain((sizes.len() > 1).then(|| Self::new(study, None, grid.view()))).flatten().collect()
    }

    fn new(study: &str, train_size: Option<usize>, grid: ArrayView3<f64>) -> Option<Self> {
        let centre = grid.mean()?;
        let total = Some(grid.iter().map(|accuracy| (accuracy - centre).powi(2)).sum::<f64>())
            .filter(|total| *total > 1e-18)?;
        let share = |axis| {
            let squares = grid
                .axis_iter(Axis(axis))
                .filter_map(|level| Some(level.len() as f64 * (level.mean()? - centre).powi(2)));
            squares.sum::<f64>() / total
        };
        let [size, learner, representation] = [0, 1, 2].map(share);
        let interactions = (1.0 - size - learner - representation).max(0.0);
        Some(Self { study: study.to_owned(), train_size, learner, representation, size, interactions })
    }
}

#[test]
fn the_shares_match_a_worked_example() {
    // The mean is 3, and the total sum of squares 14: 9 between the rows, 4 between the columns.
    let factors = Factors::new("", None, ndarray::array![[[1.0, 2.0], [3.0, 6.0]]].view()).unwrap();
    let fourteenths = [factors.learner, factors.representation, factors.size, factors.interactions]
        .map(|share| (14.0 * share).round());
    assert_eq!(fourteenths, [9.0, 4.0, 0.0, 1.0]);
}
