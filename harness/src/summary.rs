//! `results.json`: the cells of a plan, and the statistics that follow from them alone.

#[cfg(test)]
mod calibration;
mod comparison;
mod evidence;
mod factors;
mod gains;
mod group;
mod ranking;
mod row;
mod verdict;
mod wugs;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wugbench_datasets::tasks::Task;
use wugbench_datasets::text::CorpusStatistics;
use wugbench_datasets::wugs::Wug;
use wugbench_datasets::{Kind, Overlap, Protocol, Representation};
use wugbench_learners::{Family, Options};

use crate::cell::{Outcome, Trial};
use crate::plan::{Outline, Plan, Planned};
pub use comparison::{Comparison, McNemar};
pub use evidence::{LEAST_FITS, Need};
pub use factors::Factors;
pub use gains::Gain;
use group::Group;
pub use ranking::{Averaged, Ranked, Ranking};
pub use row::{Row, Variance};
pub use verdict::{Pick, Verdict};
pub use wugs::{ALL, Agreement, Ceiling, Correlation, Gap, Judged, Measure, WugTest};

/// The results of a wugbench experiment. Only `timing` and `provenance`, here and in the cells and
/// rows, differ between two runs on one machine.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Results {
    pub format: u32,
    pub provenance: Provenance,
    pub name: String,
    pub description: String,
    pub outline: Outline,
    pub studies: Vec<StudyInfo>,
    /// One row for each study, training size and learner.
    pub summary: Vec<Row>,
    /// Paired differences between the learners of one study and training size.
    pub comparisons: Vec<Comparison>,
    /// For each study and training size, who is best. Invented words have no right answer, and so no best.
    #[serde(default)]
    pub verdicts: Vec<Verdict>,
    /// Across studies, if there are several.
    pub ranking: Option<Ranking>,
    /// For each table that crosses learners with representations.
    pub factors: Vec<Factors>,
    /// For each source of classes that is run beside `lemmas` and its own control.
    pub gains: Vec<Gain>,
    /// What was left out, and what the data or a learner lacks.
    pub caveats: Vec<String>,
    pub wugs: Vec<WugTest>,
    pub splits: Vec<SplitInfo>,
    pub cells: Vec<Record>,
    /// Cells of the plan that an interrupted run did not reach.
    pub unfinished: usize,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Provenance {
    pub version: String,
    /// The version that computed the statistics and wrote the reports.
    #[serde(default)]
    pub reported_by: String,
    /// The hash of the executable.
    pub executable: String,
    /// The machines that timed the cells, and the values of `--jobs` that they ran under.
    pub machines: BTreeSet<String>,
    pub jobs: BTreeSet<usize>,
    /// The command of each external learner.
    pub externals: BTreeMap<String, String>,
}

/// One source of examples under one protocol.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct StudyInfo {
    pub name: String,
    pub task: String,
    pub kind: Kind,
    /// Whether the data is an embedded task or a named set, and not the user's own.
    pub standard: bool,
    pub protocol: Protocol,
    /// Whether answers are in the phoneme code.
    pub phonemes: bool,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub corpus: BTreeMap<String, CorpusStatistics>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct SplitInfo {
    pub study: String,
    /// The first repeat that has this split.
    pub repeat: usize,
    pub split: String,
    pub train_size: usize,
    pub test_size: usize,
    pub overlap: Overlap,
}

/// What a cell or a row is about.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Subject {
    /// The task's name, or the data file's.
    pub task: String,
    /// The same, unless the experiment names it otherwise or uses the task twice.
    pub study: String,
    pub representation: Representation,
    /// The registry's name, without options.
    pub learner: String,
    /// The name with the options that the user gave.
    pub label: String,
    pub family: Family,
    /// Every option's value. Under `tune`, a cell has those that it chose, and a row those of its first cell.
    pub options: Options,
    /// The place of the training size on the study's learning curve, from 0.
    pub step: usize,
    /// In a row, the rounded mean over its splits, which differ under `kfold` and with groups.
    pub train_size: usize,
    pub test_size: usize,
}

/// A cell, without its predictions.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Record {
    #[serde(flatten)]
    pub subject: Subject,
    /// Under `kfold`, each fold is a repeat.
    pub repeat: usize,
    /// Counts the fits on one split under `--seeds`.
    pub refit: usize,
    pub seed: u64,
    /// The hash of the split's examples.
    pub split: String,
    #[serde(flatten)]
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// The ordinary t, over independent repeats.
    T,
    /// The variance between fits, and that of the test items which they share.
    FitsAndItems,
    /// For a difference that all fits agree on: t over the groups of test items.
    #[serde(alias = "item-bootstrap")]
    Items,
    /// For an accuracy that all fits agree on: Wilson's score interval, allowing for groups of items.
    Wilson,
    /// For a run of release 0.1: Nadeau and Bengio's corrected resampled t.
    CorrectedT,
}

/// A two-sided 95% interval.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
    pub method: Method,
}

impl StudyInfo {
    /// Whether its test items are invented, so that accuracy is only the share of regular answers.
    pub fn has_no_right_answers(&self) -> bool {
        self.standard && Task::named(&self.task).is_ok_and(Task::has_no_right_answers)
    }
}

impl Subject {
    fn new(plan: &Plan, planned: &Planned, outcome: &Outcome) -> Self {
        let (study, key) = (&plan.studies[planned.study], &planned.key);
        Self {
            task: study.task.clone(),
            study: study.name.clone(),
            representation: key.representation,
            learner: key.learner.clone(),
            label: planned.label.clone(),
            family: outcome.claimed_family.unwrap_or(planned.family),
            options: Trial::winner(&outcome.tuning).unwrap_or(&key.candidates[0]).clone(),
            step: planned.step,
            train_size: planned.train_size,
            test_size: planned.test_size,
        }
    }
}

impl Results {
    /// `outcomes` has an entry for each cell of the plan, and `judgements` one for each study.
    pub(crate) fn new(plan: &Plan, outcomes: &[Option<Outcome>], judgements: &[Vec<Wug>]) -> Self {
        let finished = plan
            .cells
            .iter()
            .zip(outcomes)
            .filter_map(|(planned, outcome)| Some((planned, outcome.as_ref()?)))
            .collect_vec();
        let tables = Group::tables(plan, outcomes);
        let wug_tests = |(study, wugs): (&crate::plan::Study, &Vec<Wug>)| {
            let last = tables
                .iter()
                .rfind(|groups| groups.first().is_some_and(|group| group.study.name == study.name));
            last.map_or_default(|groups| wugs::tests(groups, wugs))
        };
        let verdicts: Vec<_> = tables.par_iter().map(|groups| Verdict::new(groups)).collect();
        let rows = tables
            .par_iter()
            .zip(&verdicts)
            .flat_map_iter(|(groups, verdict)| row::rows(groups, verdict.as_ref()));
        let record = |&(planned, outcome): &(&Planned, &Outcome)| Record {
            subject: Subject::new(plan, planned, outcome),
            repeat: planned.key.repeat,
            refit: planned.key.refit,
            seed: planned.key.seed,
            split: planned.key.split.clone(),
            outcome: outcome.clone(),
        };
        let split = |(planned, outcome): &(&Planned, &Outcome)| {
            let (study, split) = (plan.studies[planned.study].name.clone(), planned.key.split.clone());
            let Planned { train_size, test_size, .. } = **planned;
            Some(SplitInfo {
                study,
                repeat: planned.key.repeat,
                split,
                train_size,
                test_size,
                overlap: outcome.overlap.clone()?,
            })
        };
        let study = |study: &crate::plan::Study| StudyInfo {
            name: study.name.clone(),
            task: study.task.clone(),
            kind: study.kind,
            standard: study.origin.is_standard(),
            protocol: study.protocol.clone(),
            corpus: study.corpus.clone(),
            phonemes: study.phonemes,
        };
        let timed = || {
            finished
                .iter()
                .filter(|(_, outcome)| outcome.timing.is_some())
                .map(|(_, outcome)| &outcome.provenance)
        };
        let mut results = Self {
            format: crate::FORMAT,
            provenance: Provenance {
                version: plan.version.clone(),
                reported_by: crate::VERSION.to_owned(),
                executable: plan.executable.clone(),
                machines: timed().map(|provenance| provenance.machine.clone()).collect(),
                jobs: timed().map(|provenance| provenance.jobs).collect(),
                externals: plan.externals.clone(),
            },
            name: plan.name.clone(),
            description: plan.description.clone(),
            studies: plan.studies.iter().map(study).collect(),
            summary: rows.collect(),
            comparisons: tables.par_iter().flat_map_iter(|groups| comparison::comparisons(groups)).collect(),
            verdicts: verdicts.into_iter().flatten().collect(),
            ranking: None,
            wugs: plan.studies.iter().zip(judgements).flat_map(wug_tests).collect(),
            gains: tables.par_iter().flat_map_iter(|groups| gains::gains(groups)).collect(),
            caveats: plan.caveats.clone(),
            factors: Vec::new(),
            outline: plan.outline.clone(),
            splits: finished
                .iter()
                .filter_map(split)
                .unique_by(|split| (split.study.clone(), split.split.clone()))
                .collect(),
            cells: finished.iter().map(record).collect(),
            unfinished: plan.cells.len() - finished.len(),
        };
        let invented = results.studies.iter().filter(|study| study.has_no_right_answers());
        let invented = invented.map(|study| &study.name).collect_vec();
        results.verdicts.retain(|verdict| !invented.contains(&&verdict.study));
        results.ranking = Ranking::new(plan, &results).filter(|_| !plan.outline.unranked);
        results.factors =
            results.studies.iter().flat_map(|study| Factors::all(results.rows(&study.name))).collect();
        results
    }

    /// The studies that are reported on their own, and not as a stage.
    pub fn unstaged(&self) -> impl Iterator<Item = &StudyInfo> {
        self.studies.iter().filter(|study| !self.outline.stages.contains(&study.name))
    }

    /// A study's rows at every training size.
    pub fn rows(&self, study: &str) -> &[Row] {
        let start =
            self.summary.iter().position(|row| row.subject.study == study).unwrap_or(self.summary.len());
        let rows = &self.summary[start..];
        &rows[..rows.iter().take_while(|row| row.subject.study == study).count()]
    }

    /// A study's verdict at each training size that has one.
    pub fn verdicts<'a>(&'a self, study: &'a str) -> impl Iterator<Item = &'a Verdict> {
        self.verdicts.iter().filter(move |verdict| verdict.study == study)
    }

    /// The verdict on the table that holds a row.
    pub fn verdict_on(&self, row: &Row) -> Option<&Verdict> {
        self.verdicts
            .iter()
            .find(|verdict| verdict.study == row.subject.study && verdict.step == row.subject.step)
    }

    /// A study's gains at its largest training size.
    pub fn final_gains(&self, study: &str) -> impl Iterator<Item = &Gain> {
        let step = self.final_rows(study).first().map(|row| row.subject.step);
        self.gains.iter().filter(move |gain| gain.total.study == study && Some(gain.total.step) == step)
    }

    /// A study's rows at its largest training size.
    pub fn final_rows(&self, study: &str) -> &[Row] {
        self.rows(study).chunk_by(|a, b| a.subject.step == b.subject.step).next_back().unwrap_or_default()
    }
}
