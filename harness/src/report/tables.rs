//! The tables of a report, as text that any format can render.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use indexmap::IndexMap;
use itertools::Itertools;
use wugbench_datasets::Sampling;

use super::numbers::{NONE, duration, interval, listed, or_none, p_value, percent, rounded};
use crate::cell::{Scores, Subset};
use crate::summary::{Comparison, Method, Need, Ranking, Results, Row, SplitInfo, StudyInfo};
use crate::terminal::counted;

/// Up to this many tags are columns of the main table; more get a table of their own.
const MOST_TAG_COLUMNS: usize = 3;
/// A table of subsets shows this many of the commonest; `results.json` has all.
const MOST_SUBSETS: usize = 30;

pub struct Table {
    pub caption: String,
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
    /// How many columns at the start hold names, and how many at the end hold sentences. Numbers
    /// fill the rest.
    pub names: usize,
    pub prose: usize,
}

impl Table {
    pub fn new(
        caption: impl Into<String>,
        header: impl IntoIterator<Item: ToString>,
        rows: impl Iterator<Item = Vec<String>>,
    ) -> Self {
        let header = header.into_iter().map(|name| name.to_string()).collect();
        Self { caption: caption.into(), header, rows: rows.collect(), names: 1, prose: 0 }
    }

    pub fn with_prose(self, prose: usize) -> Self {
        Self { prose, ..self }
    }

    /// Adds to the caption the representations that these rows ran under.
    pub fn name_representations<'a>(&mut self, rows: impl Iterator<Item = &'a Row>) {
        const MOST_NAMED: usize = 8;
        let (crossed, others): (Vec<&Row>, Vec<&Row>) = rows.partition(|row| row.crossed_label().is_some());
        let mut learners: IndexMap<String, Vec<String>> = IndexMap::new();
        for row in others
            .iter()
            .filter(|row| row.cells_ok > 0)
            .unique_by(|row| (&row.subject.label, row.subject.representation))
        {
            learners
                .entry(row.subject.representation.to_string())
                .or_default()
                .push(row.subject.label.clone());
        }
        // The commonest comes last, and needs no names.
        learners.sort_by_key(|_, labels| labels.len());
        let usual = learners.pop().map(|(name, _)| {
            if learners.is_empty() && crossed.is_empty() { name } else { format!("otherwise {name}") }
        });
        let named =
            learners.iter().take(MOST_NAMED).map(|(name, labels)| format!("{name} for {}", listed(labels)));
        let in_label = (!crossed.is_empty()).then(|| "named after the slash".to_owned());
        let all = in_label.into_iter().chain(named).chain(usual).join("; ");
        if !all.is_empty() {
            self.caption += &format!(" Representation: {all}.");
        }
    }

    pub fn is_numeric(&self, column: usize) -> bool {
        (self.names..self.header.len() - self.prose).contains(&column)
    }

    /// Drops the columns in which no row has a figure.
    pub fn without_empty_columns(mut self) -> Self {
        for column in (self.names..self.header.len()).rev() {
            if self.rows.iter().all(|row| row[column] == NONE) {
                self.prose -= usize::from(!self.is_numeric(column));
                self.header.remove(column);
                self.rows.iter_mut().for_each(|row| _ = row.remove(column));
            }
        }
        self
    }

    /// Swaps rows and columns if that makes the table narrower.
    fn upright(self, corner: &str) -> Self {
        const MOST_COLUMNS: usize = 9;
        if self.header.len() <= MOST_COLUMNS.max(self.rows.len() + 1) {
            return self;
        }
        let column = |index: usize| {
            [&self.header].into_iter().chain(&self.rows).map(|row| row[index].clone()).collect_vec()
        };
        let header = [corner.to_owned()].into_iter().chain(column(0).into_iter().skip(1));
        Self::new(self.caption.clone(), header, (1..self.header.len()).map(column))
    }
}

pub fn line(name: impl Into<String>, cells: impl IntoIterator<Item = String>) -> Vec<String> {
    [name.into()].into_iter().chain(cells).collect()
}

fn methods(methods: impl Iterator<Item = Method>) -> String {
    let name = |method| match method {
        Method::CorrectedT => "corrected resampled t",
        Method::T => "t over repeats",
        Method::FitsAndItems => "t over fits and items",
        Method::Items => "t over items",
        Method::Wilson => "Wilson over items",
    };
    let names = methods.map(name).unique().join("; ");
    if names.is_empty() { names } else { format!(" Intervals: {names}.") }
}

/// The names of some subsets, commonest first, with their sizes in an average test part.
fn commonest(rows: &[Row], subsets: fn(&Scores) -> &BTreeMap<String, Subset>) -> Vec<(&String, f64)> {
    let Some(row) = rows.iter().min_by_key(|row| Reverse(row.cells_ok)) else { return Vec::new() };
    let by_size = subsets(&row.scores).iter().sorted_by_key(|(_, subset)| Reverse(subset.n));
    by_size.map(|(name, subset)| (name, subset.n as f64 / row.cells_ok as f64)).collect()
}

fn subset_accuracy(subsets: &BTreeMap<String, Subset>, name: &str) -> String {
    or_none(subsets.get(name).and_then(|subset| subset.accuracy), percent)
}

/// The comparison table of one study at one training size.
pub fn main(study: &StudyInfo, rows: &[Row]) -> Table {
    let mut tags = commonest(rows, |scores| &scores.by_tag);
    if tags.len() > MOST_TAG_COLUMNS {
        tags.clear();
    }
    let is_lenient = rows.iter().any(|row| row.scores.lenient_accuracy != row.scores.test_accuracy);
    let has_outputs = rows
        .iter()
        .any(|row| row.scores.output_accuracy.is_some_and(|share| Some(share) != row.scores.test_accuracy));
    let cells = |row: &Row| {
        let scores = &row.scores;
        let accuracies = [
            or_none(scores.train_accuracy, percent),
            or_none(scores.test_accuracy, percent),
            or_none(row.test_interval, interval),
        ];
        let others = [
            or_none(scores.lenient_accuracy.filter(|_| is_lenient), percent),
            or_none(scores.output_accuracy.filter(|_| has_outputs), percent),
            or_none(scores.edit_distance, |distance| format!("{distance:.2}")),
            or_none(row.timing, |timing| duration(timing.fit_cpu_s)),
            or_none(row.timing, |timing| duration(timing.predict_cpu_s)),
            or_none(row.timing.and_then(|timing| timing.startup_s), duration),
            shortfall(row),
        ];
        let by_tag = tags.iter().map(|(tag, _)| subset_accuracy(&scores.by_tag, tag));
        let representation = [row.subject.representation.to_string()];
        line(&row.subject.label, representation.into_iter().chain(accuracies).chain(by_tag).chain(others))
    };
    let header = ["learner", "representation", "train", "test", "95% interval"]
        .into_iter()
        .chain(tags.iter().map(|(tag, _)| tag.as_str()));
    let header = header.chain(["lenient", "outputs", "edits", "fit", "predict", "start-up", "not ranked"]);
    let (protocol, sizes) =
        (&study.protocol, rows.first().map_or((0, 0), |row| (row.subject.train_size, row.subject.test_size)));
    let repeats = match protocol.sampling {
        Sampling::Kfold => format!("{} folds, {}", protocol.folds, counted(protocol.repeats, "repeat")),
        sampling => format!("{sampling}, {}", counted(protocol.repeats, "repeat")),
    };
    let caption = format!(
        "{}: accuracy (%) and CPU time with {} training and {} test examples ({repeats}).{}",
        study.name,
        sizes.0,
        sizes.1,
        methods(rows.iter().filter_map(|row| Some(row.test_interval?.method)))
    );
    Table { names: 2, ..Table::new(caption, header, rows.iter().map(cells)) }
        .with_prose(1)
        .without_empty_columns()
}

/// Why a row has no rank.
fn shortfall(row: &Row) -> String {
    const MOST_LETTERS: usize = 100;
    let reason = row.reason.as_deref().and_then(|reason| reason.lines().next()).map(|reason| {
        let reason = reason.trim_end_matches("; its standard error ends:");
        let ending = if reason.chars().count() > MOST_LETTERS { "…" } else { "" };
        format!("; {}: {}{ending}", row.status, reason.chars().take(MOST_LETTERS).collect::<String>())
    });
    if row.unfitted {
        "unfitted".to_owned()
    } else if row.cells_ok == row.cells {
        NONE.to_owned()
    } else {
        format!("{} of {} cells ran{}", row.cells_ok, row.cells, reason.unwrap_or_default())
    }
}

fn by_subset(
    caption: &str,
    corner: &str,
    rows: &[Row],
    names: &[(&String, f64)],
    subsets: fn(&Scores) -> &BTreeMap<String, Subset>,
) -> Table {
    let cut = if names.len() > MOST_SUBSETS {
        format!(" These are the {MOST_SUBSETS} commonest of {}.", names.len())
    } else {
        String::new()
    };
    let cells = |(name, size): &(&String, f64)| {
        let name_in_words = if corner == "tag" { name.to_string() } else { name.replace('_', " ") };
        line(
            format!("{name_in_words} ({})", rounded(*size)),
            rows.iter().map(|row| subset_accuracy(subsets(&row.scores), name)),
        )
    };
    let header = line(corner, rows.iter().map(|row| row.subject.label.clone()));
    let caption = format!("{caption} In brackets: the mean number of examples.{cut}");
    let table = Table::new(caption, header, names.iter().take(MOST_SUBSETS).map(cells));
    if table.rows.is_empty() { table } else { table.upright("learner") }
}

/// Empty if the main table has the tags.
pub fn by_tag(rows: &[Row]) -> Table {
    let tags = commonest(rows, |scores| &scores.by_tag);
    by_subset(
        "Test accuracy by tag (%).",
        "tag",
        rows,
        if tags.len() > MOST_TAG_COLUMNS { &tags } else { &[] },
        |scores| &scores.by_tag,
    )
}

/// Empty for a table. In a classification, these are completeness and consistency.
pub fn training_by_tag(rows: &[Row]) -> Table {
    by_subset(
        "Training accuracy by tag (%).",
        "tag",
        rows,
        &commonest(rows, |scores| &scores.train_by_tag),
        |scores| &scores.train_by_tag,
    )
}

/// Empty unless training showed something of some test examples and not of others.
pub fn by_overlap(rows: &[Row]) -> Table {
    let all = commonest(rows, |scores| &scores.by_overlap)
        .into_iter()
        .filter(|(_, size)| *size > 0.0)
        .sorted_by_key(|(name, _)| *name)
        .collect_vec();
    let sides = all
        .chunk_by(|a, b| a.0.split('_').next() == b.0.split('_').next())
        .filter(|sides| sides.len() == 2)
        .collect_vec()
        .concat();
    let caption = "Test accuracy (%) by whether training had the same input (item), lemma (group) or set of tags or, for irregular verbs, a prefixed relative.";
    by_subset(caption, "in training", rows, &sides, |scores| &scores.by_overlap)
}

/// Empty with one training size.
pub fn learning_curve(rows: &[Row]) -> Table {
    let sizes: BTreeMap<usize, usize> =
        rows.iter().map(|row| (row.subject.step, row.subject.train_size)).collect();
    let mut learners: IndexMap<&String, BTreeMap<usize, &Row>> = IndexMap::new();
    for row in rows.iter().filter(|_| sizes.len() > 1) {
        learners.entry(&row.subject.label).or_default().insert(row.subject.step, row);
    }
    let cell = |row: &Row| {
        let accuracy = percent(row.scores.test_accuracy?);
        Some(if row.cells_ok < row.cells {
            format!("{accuracy} ({} of {})", row.cells_ok, row.cells)
        } else if row.unfitted {
            format!("{accuracy} (unfitted)")
        } else {
            accuracy
        })
    };
    let cells = |(label, at): (&String, BTreeMap<usize, &Row>)| {
        line(label, sizes.keys().map(|step| or_none(at.get(step).and_then(|row| cell(row)), |cell| cell)))
    };
    Table::new(
        "Test accuracy (%) by training size.",
        line("learner", sizes.values().map(usize::to_string)),
        learners.into_iter().map(cells),
    )
}

/// Empty without `--seeds`.
pub fn variance(rows: &[Row]) -> Table {
    let deviation = |variance: f64| format!("{:.2}", 100.0 * variance.sqrt());
    let cells = |row: &Row| {
        row.variance.as_ref().map(|variance| {
            line(&row.subject.label, [deviation(variance.seeds), or_none(variance.splits, deviation)])
        })
    };
    Table::new(
        "Standard deviation of test accuracy, in points, by its source.",
        ["learner", "from seeds", "from splits"],
        rows.iter().filter_map(cells),
    )
}

pub fn comparisons(comparisons: &[&Comparison]) -> Table {
    let cells = |comparison: &&Comparison| {
        let mcnemar = comparison.mcnemar.as_ref().map(|test| {
            format!("{} : {}, {}", test.first_only, test.second_only, super::numbers::p_clause(test.p))
        });
        let difference = if comparison.difference == 0.0 {
            "no difference".to_owned()
        } else {
            percent(comparison.difference)
        };
        let p = |p| if comparison.needs == Some(Need::Seeds) { "one fit".to_owned() } else { p_value(p) };
        let figures = [
            difference,
            or_none(comparison.interval, interval),
            p(comparison.p),
            p(comparison.p_holm),
            comparison.repeats.to_string(),
        ];
        line(
            &comparison.first,
            [comparison.second.clone()].into_iter().chain(figures).chain([or_none(mcnemar, |text| text)]),
        )
    };
    let caption = format!(
        "Paired differences in test accuracy, in points: first minus second.{}",
        methods(comparisons.iter().filter_map(|comparison| Some(comparison.interval?.method)))
    );
    let header =
        ["first", "second", "difference", "95% interval", "p", "Holm p", "repeats", "McNemar, first fits"];
    Table { names: 2, ..Table::new(caption, header, comparisons.iter().map(cells)) }.without_empty_columns()
}

pub fn ranking(results: &Results, ranking: &Ranking) -> Table {
    let counted = ranking.learners.iter().map(|learner| (&learner.scores, Some(learner.mean_rank)));
    let learners = counted.chain(ranking.uncounted.iter().map(|scores| (scores, None))).collect_vec();
    let study = |(index, study): (usize, &String)| {
        let rows = results
            .final_rows(study)
            .iter()
            .filter(|row| learners.iter().any(|(scores, _)| scores.label == row.subject.label));
        let representations = rows.map(|row| row.subject.representation).unique().take(4).join(", ");
        line(
            format!("{study} ({representations})"),
            learners.iter().map(|(scores, _)| percent(scores.accuracies[index])),
        )
    };
    let averages = [
        line("macro-average", learners.iter().map(|(scores, _)| percent(scores.macro_average))),
        line("mean rank", learners.iter().map(|&(_, rank)| or_none(rank, |rank| format!("{rank:.2}")))),
    ];
    let caption = "Test accuracy (%) at the largest training size, for the learners that are ranked everywhere. In brackets: the representations. Baselines, and variants or copies of a learner, get no mean rank.";
    let header = line("data", learners.iter().map(|(scores, _)| scores.label.clone()));
    Table::new(caption, header, ranking.studies.iter().enumerate().map(study).chain(averages))
        .upright("learner")
}

pub fn splits(splits: &[SplitInfo]) -> Table {
    let cells = |split: &SplitInfo| {
        let overlap = &split.overlap;
        let counts = [
            Some(split.repeat),
            Some(split.train_size),
            Some(split.test_size),
            Some(overlap.item),
            Some(overlap.group),
            overlap.tagset,
            Some(overlap.conflicts),
        ];
        line(
            &split.study,
            [split.split.clone()]
                .into_iter()
                .chain(counts.map(|count| or_none(count, |count| count.to_string()))),
        )
    };
    let caption = "The test examples whose input, group or set of tags is in training, and the training inputs with conflicting targets.";
    let header =
        ["data", "split", "repeat", "train", "test", "same input", "same group", "same tags", "conflicts"];
    Table { names: 2, ..Table::new(caption, header, splits.iter().map(cells)) }.without_empty_columns()
}
