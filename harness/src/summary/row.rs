//! One learner's means and interval at one training size.

use std::collections::BTreeMap;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use wugbench_datasets::english::AnswerType;

use super::evidence::Evidence;
use super::group::Group;
use super::{Interval, Subject, Verdict};
use crate::cell::{Checkpoint, ClassScore, Lesioned, OutputScore, Scores, Status, Subset, Timing};
use crate::statistics::{self, ALPHA, mean};

/// Means over the cells that ran. In a subset, `n` is the total over them, and a cell that has none
/// of the subset's examples is left out of the mean.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Row {
    #[serde(flatten)]
    pub subject: Subject,
    /// The learner's place among those of its family, which gives it its colour.
    pub shade: usize,
    /// The cells that the plan has, and those that ran.
    pub cells: usize,
    pub cells_ok: usize,
    /// `ok`, or the status and reason of the first cell that did not run.
    pub status: Status,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(flatten)]
    pub scores: Scores,
    pub test_interval: Option<Interval>,
    /// By test accuracy, from 1; ties share a mean rank. A row has none if it is `unfitted`, or if
    /// a cell did not run.
    pub rank: Option<f64>,
    /// Whether it is a network that is behind the best, and has not fitted its training parts.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unfitted: bool,
    /// Under `--seeds`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variance: Option<Variance>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub curve: Vec<Checkpoint>,
    pub timing: Option<Timing>,
}

/// The variance of test accuracy, by its source.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Variance {
    pub seeds: f64,
    /// Absent with one split. On a fixed split, it comes from the order of the examples.
    pub splits: Option<f64>,
}

pub(super) fn rows(groups: &[Group], verdict: Option<&Verdict>) -> Vec<Row> {
    let is_unfitted =
        |group: &Group| verdict.is_some_and(|verdict| verdict.unfitted.contains(&group.subject.label));
    let is_ranked = |group: &Group| group.is_complete() && !is_unfitted(group);
    let accuracies = groups.iter().filter(|group| is_ranked(group)).filter_map(Group::accuracy).collect_vec();
    let mut ranks = statistics::ranks(&accuracies).into_iter();
    let row = |group| Row {
        unfitted: is_unfitted(group),
        ..row(group, if is_ranked(group) { ranks.next() } else { None })
    };
    groups.iter().map(row).collect()
}

fn row(group: &Group, rank: Option<f64>) -> Row {
    let mean_of = |score: fn(&Scores) -> Option<f64>| {
        mean(
            group
                .repeats
                .values()
                .filter_map(|repeat| mean(repeat.fits.iter().filter_map(|fit| score(&fit.scores)))),
        )
    };
    let first_fault = group.finished.iter().find(|outcome| outcome.status != Status::Ok);
    let by_seed = group.repeats.values().map(|repeat| repeat.accuracies().collect()).collect_vec();
    Row {
        subject: group.subject.clone(),
        shade: group.shade,
        cells: group.planned,
        cells_ok: group.fits().count(),
        status: first_fault.map_or(Status::Ok, |outcome| outcome.status),
        reason: first_fault.and_then(|outcome| outcome.reason.clone()),
        scores: Scores {
            train_accuracy: mean_of(|scores| scores.train_accuracy),
            test_accuracy: group.accuracy(),
            test_error: mean_of(|scores| scores.test_error),
            lenient_accuracy: mean_of(|scores| scores.lenient_accuracy),
            output_accuracy: mean_of(|scores| scores.output_accuracy),
            edit_distance: mean_of(|scores| scores.edit_distance),
            by_tag: subsets(group.fits().map(|fit| &fit.scores.by_tag)),
            train_by_tag: subsets(group.fits().map(|fit| &fit.scores.train_by_tag)),
            by_overlap: subsets(group.fits().map(|fit| &fit.scores.by_overlap)),
            answer_types: answer_types(group),
            by_class: merged(group.fits().map(|fit| &fit.scores.by_class), |classes| {
                Some(ClassScore {
                    precision: mean(classes.iter().filter_map(|class| class.precision)),
                    recall: mean(classes.iter().map(|class| class.recall))?,
                    f1: mean(classes.iter().map(|class| class.f1))?,
                })
            }),
            by_output: merged(group.fits().map(|fit| &fit.scores.by_output), |outputs| {
                Some(OutputScore {
                    accuracy: mean(outputs.iter().map(|output| output.accuracy))?,
                    majority: mean(outputs.iter().map(|output| output.majority))?,
                })
            }),
            probes: subsets(group.fits().map(|fit| &fit.scores.probes)),
            lesions: lesions(group),
            overregularised: means(group.fits().map(|fit| &fit.scores.overregularised)),
        },
        test_interval: Evidence::new(&[group]).map(|evidence| evidence.accuracy_interval(ALPHA)),
        unfitted: false,
        rank,
        variance: statistics::variance_components(&by_seed).map(|(seeds, splits)| Variance { seeds, splits }),
        curve: curve(group),
        timing: timing(&group.fits().filter_map(|fit| fit.timing).collect_vec()),
    }
}

/// Merges the values that each name has in the cells.
fn merged<'a, T: 'a>(
    cells: impl Iterator<Item = &'a BTreeMap<String, T>>,
    merge: impl Fn(&[&T]) -> Option<T>,
) -> BTreeMap<String, T> {
    cells
        .flatten()
        .into_group_map()
        .into_iter()
        .filter_map(|(name, values)| Some((name.clone(), merge(&values)?)))
        .collect()
}

fn means<'a>(cells: impl Iterator<Item = &'a BTreeMap<String, f64>>) -> BTreeMap<String, f64> {
    merged(cells, |values| mean(values.iter().copied().copied()))
}

fn subsets<'a>(cells: impl Iterator<Item = &'a BTreeMap<String, Subset>>) -> BTreeMap<String, Subset> {
    merged(cells, |parts| {
        Some(Subset {
            n: parts.iter().map(|part| part.n).sum(),
            accuracy: mean(parts.iter().filter_map(|part| part.accuracy)),
        })
    })
}

fn lesions(group: &Group) -> Vec<Lesioned> {
    let merge = |first: &Lesioned| {
        let all =
            || group.fits().flat_map(|fit| &fit.scores.lesions).filter(|other| other.lesion == first.lesion);
        Some(Lesioned {
            lesion: first.lesion.clone(),
            accuracy: mean(all().map(|one| one.accuracy))?,
            output_accuracy: mean(all().filter_map(|one| one.output_accuracy)),
            misordered: mean(all().filter_map(|one| one.misordered)),
            lost: means(all().map(|one| &one.lost)),
        })
    };
    group.fits().take(1).flat_map(|fit| &fit.scores.lesions).filter_map(merge).collect()
}

fn answer_types(group: &Group) -> BTreeMap<String, BTreeMap<AnswerType, usize>> {
    let mut sums: BTreeMap<String, BTreeMap<_, usize>> = BTreeMap::new();
    for (tag, counts) in group.fits().flat_map(|fit| &fit.scores.answer_types) {
        let sums = sums.entry(tag.clone()).or_default();
        counts.iter().for_each(|(&kind, count)| *sums.entry(kind).or_default() += count);
    }
    sums
}

/// The mean of the cells' curves, at the epochs that all of them have.
fn curve(group: &Group) -> Vec<Checkpoint> {
    let by_epoch = group.fits().flat_map(|fit| &fit.curve).into_group_map_by(|checkpoint| checkpoint.epoch);
    let fits = group.fits().count();
    let merge = |(epoch, checkpoints): (usize, Vec<&Checkpoint>)| {
        let mean_of =
            |value: fn(&Checkpoint) -> f64| mean(checkpoints.iter().map(|checkpoint| value(checkpoint)));
        let (loss, train_accuracy) = (mean_of(|at| at.loss)?, mean_of(|at| at.train_accuracy)?);
        (checkpoints.len() == fits).then_some(Checkpoint {
            epoch,
            loss,
            train_accuracy,
            test_accuracy: mean_of(|at| at.test_accuracy)?,
            overregularised: mean(checkpoints.iter().filter_map(|at| at.overregularised)),
            probes: means(checkpoints.iter().map(|at| &at.probes)),
        })
    };
    by_epoch.into_iter().filter_map(merge).sorted_by_key(|checkpoint| checkpoint.epoch).collect()
}

fn timing(timings: &[Timing]) -> Option<Timing> {
    Some(Timing {
        fit_cpu_s: mean(timings.iter().map(|timing| timing.fit_cpu_s))?,
        fit_wall_s: mean(timings.iter().map(|timing| timing.fit_wall_s))?,
        predict_cpu_s: mean(timings.iter().map(|timing| timing.predict_cpu_s))?,
        startup_s: mean(timings.iter().filter_map(|timing| timing.startup_s)),
    })
}
