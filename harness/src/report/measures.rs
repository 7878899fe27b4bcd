//! Tables of the measures beyond accuracy: probes, classes, outputs, epochs and lesions.

use itertools::Itertools;

use super::numbers::{NONE, or_none, percent};
use super::tables::{Table, line};
use crate::cell::{ClassScore, Lesioned};
use crate::summary::Row;

/// With more classes than this, only their mean is shown.
const MOST_CLASSES: usize = 4;

fn label(row: &Row) -> String {
    row.subject.label.clone()
}

pub fn probes(rows: &[Row]) -> Table {
    let names = rows.iter().flat_map(|row| row.scores.probes.keys()).unique().collect_vec();
    let cells = |row: &Row| {
        line(
            label(row),
            names
                .iter()
                .map(|&name| or_none(row.scores.probes.get(name).and_then(|probe| probe.accuracy), percent)),
        )
    };
    let probed = rows.iter().filter(|row| !row.scores.probes.is_empty());
    let has_mistakes = names.iter().any(|name| *name == "over-generalised");
    let warning = if has_mistakes {
        " Where the target is a mistake, as in `over-generalised`, lower is better."
    } else {
        ""
    };
    Table::new(
        format!("Answers equal to the target (%) on each probe.{warning}"),
        line("learner", names.iter().copied().cloned()),
        probed.map(cells),
    )
}

/// Empty where answers are strings, or have several columns.
pub fn classes(rows: &[Row]) -> Table {
    let rows = rows
        .iter()
        .filter(|row| !row.scores.by_class.is_empty() && row.scores.by_output.is_empty())
        .collect_vec();
    let mut names = rows.iter().flat_map(|row| row.scores.by_class.keys()).unique().collect_vec();
    if names.len() > MOST_CLASSES {
        names.clear();
    }
    let cells = |row: &&Row| {
        let classes = &row.scores.by_class;
        let own = names.iter().flat_map(|&name| match classes.get(name) {
            Some(&ClassScore { precision, recall, f1 }) => [precision, Some(recall), Some(f1)],
            None => [None; 3],
        });
        let macro_f1 = crate::statistics::mean(classes.values().map(|class| class.f1));
        line(label(row), own.chain([macro_f1]).map(|share| or_none(share, percent)))
    };
    let header = names
        .iter()
        .flat_map(|name| ["precision", "recall", "F1"].map(|measure| format!("{name} {measure}")));
    Table::new(
        "Precision, recall and F1 (%).",
        line("learner", header.chain(["macro F1".to_owned()])),
        rows.iter().map(cells),
    )
}

fn by_output(
    rows: &[Row],
    caption: &str,
    first: Option<&str>,
    cell: impl Fn(&Row, &str) -> Option<String>,
) -> Table {
    let rows = rows.iter().filter(|row| !row.scores.by_output.is_empty()).collect_vec();
    let outputs = rows.first().into_iter().flat_map(|row| &row.scores.by_output);
    let lines = outputs.map(|(name, output)| {
        let cells = rows.iter().map(|row| or_none(cell(row, name), |text| text));
        line(name, first.map(|_| percent(output.majority)).into_iter().chain(cells))
    });
    let header =
        line("output", first.map(str::to_owned).into_iter().chain(rows.iter().map(|row| label(row))));
    Table::new(caption, header, lines.filter(|line| line[1..].iter().any(|cell| cell != NONE)))
}

/// Empty without several target columns.
pub fn outputs(rows: &[Row]) -> Table {
    let caption =
        "Test accuracy (%) of each output and group of outputs, beside that of its commonest training value.";
    by_output(rows, caption, Some("commonest value"), |row, name| {
        Some(percent(row.scores.by_output.get(name)?.accuracy))
    })
}

/// Empty unless outputs are 0 or 1.
pub fn missed_and_spurious(rows: &[Row]) -> Table {
    let caption = "Missed / spurious (%): errors where an output should be 1, and where it should be 0.";
    by_output(rows, caption, None, |row, name| {
        let errors = |value| Some(percent(1.0 - row.scores.by_class.get(&format!("{name}={value}"))?.recall));
        Some(format!("{} / {}", errors(1)?, errors(0)?))
    })
}

pub fn epochs(rows: &[Row]) -> Table {
    let probes =
        rows.iter().flat_map(|row| &row.curve).flat_map(|at| at.probes.keys()).unique().collect_vec();
    let lines = rows.iter().flat_map(|row| row.curve.iter().map(move |at| (row, at))).map(|(row, at)| {
        let own = [
            at.epoch.to_string(),
            format!("{:.3}", at.loss),
            percent(at.train_accuracy),
            percent(at.test_accuracy),
        ];
        line(
            label(row),
            own.into_iter().chain(probes.iter().map(|&name| or_none(at.probes.get(name).copied(), percent))),
        )
    });
    let header = ["learner", "epoch", "loss", "train", "test"]
        .into_iter()
        .chain(probes.iter().map(|name| name.as_str()));
    Table::new("Mean loss, and accuracy (%) on up to 300 examples of each part.", header, lines)
}

pub fn lesions(rows: &[Row]) -> Table {
    let lesions =
        || rows.iter().flat_map(|row| row.scores.lesions.iter().map(move |lesioned| (row, lesioned)));
    let classes = lesions().flat_map(|(_, lesioned)| lesioned.lost.keys()).unique().collect_vec();
    let cells = |(row, lesioned): (&Row, &Lesioned)| {
        let Lesioned { lesion, accuracy, output_accuracy, misordered, lost } = lesioned;
        let shares = [Some(lesion.share), Some(*accuracy), *output_accuracy, *misordered];
        let shares = shares.into_iter().chain(classes.iter().map(|&class| lost.get(class).copied()));
        line(label(row), [lesioned.site()].into_iter().chain(shares.map(|share| or_none(share, percent))))
    };
    let header = ["learner", "lesion", "weights damaged", "answers right", "outputs right", "misordered"]
        .map(str::to_owned);
    let header = header.into_iter().chain(classes.iter().map(|class| format!("{class} lost")));
    Table { names: 2, ..Table::new("After a lesion (%).", header, lesions().map(cells)) }
        .without_empty_columns()
}

/// Empty but under `growth`.
pub fn overregularisation(rows: &[Row]) -> Table {
    let rows = rows.iter().filter(|row| !row.scores.overregularised.is_empty()).collect_vec();
    let sizes = rows.iter().map(|row| row.subject.train_size).dedup().collect_vec();
    let cells = |label: &String| {
        let at = |size: &usize| {
            rows.iter().find(|row| (&row.subject.label, row.subject.train_size) == (label, *size))
        };
        let shares = |row: &&Row| {
            ["known", "new"]
                .map(|part| or_none(row.scores.overregularised.get(part).copied(), percent))
                .join(" / ")
        };
        line(label, sizes.iter().map(|size| or_none(at(size), shares)))
    };
    let caption = "Irregular words given a regular form (%), known / new, by the size of the vocabulary.";
    Table::new(
        caption,
        line("learner", sizes.iter().map(usize::to_string)),
        rows.iter().map(|row| &row.subject.label).unique().map(cells),
    )
}
