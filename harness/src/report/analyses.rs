//! Tables that only some experiments have: types of answer, listed answers, stages, factors,
//! gains and corpus statistics.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use itertools::Itertools;
use wugbench_datasets::english::AnswerType;

use super::numbers::{or_none, p_value, percent, readable};
use super::tables::{Table, line};
use crate::summary::{Comparison, Gain, Record, Results, Row, StudyInfo};

/// Empty but on English phonemes.
pub fn answer_types(rows: &[Row]) -> Table {
    let tags = rows.iter().flat_map(|row| row.scores.answer_types.keys()).unique().sorted();
    let cells = |(tag, row): (&String, &Row)| {
        let counts = row.scores.answer_types.get(tag)?;
        let share =
            |kind| percent(*counts.get(kind).unwrap_or(&0) as f64 / counts.values().sum::<usize>() as f64);
        Some(line(tag, [row.subject.label.clone()].into_iter().chain(AnswerType::ALL.iter().map(share))))
    };
    let header = ["verbs".to_owned(), "learner".to_owned()]
        .into_iter()
        .chain(AnswerType::ALL.iter().map(|kind| kind.to_string().replace('-', " ")));
    Table {
        names: 2,
        ..Table::new("The test answers by type (%).", header, tags.cartesian_product(rows).filter_map(cells))
    }
}

/// Each learner's answers side by side, from the cells that list them.
pub fn answers(study: &StudyInfo, cells: &[&Record]) -> Table {
    let listing = cells.iter().filter(|cell| !cell.outcome.answers.is_empty()).collect_vec();
    let items = listing.first().map_or(&[][..], |cell| &cell.outcome.answers);
    let row = |(index, [input, tags, _]): (usize, &[String; 3])| {
        let answers = listing.iter().map(|cell| {
            or_none(cell.outcome.answers.get(index), |[.., answer]| readable(answer, study.phonemes))
        });
        line(readable(input, study.phonemes), [tags.clone()].into_iter().chain(answers))
    };
    let header = ["input", "tags"].into_iter().chain(listing.iter().map(|cell| cell.subject.label.as_str()));
    Table {
        names: 2 + listing.len(),
        ..Table::new("The answers of each learner's first fit.", header, items.iter().enumerate().map(row))
    }
}

/// For each label, its row in each stage that has one, by the number of the stage.
pub fn by_stage(results: &Results) -> IndexMap<&str, BTreeMap<usize, &Row>> {
    let mut labels: IndexMap<&str, BTreeMap<usize, &Row>> = IndexMap::new();
    for (stage, study) in results.outline.stages.iter().enumerate() {
        results
            .final_rows(study)
            .iter()
            .for_each(|row| _ = labels.entry(&row.subject.label).or_default().insert(stage, row));
    }
    labels
}

pub fn stages(results: &Results) -> Table {
    let (labels, stages) = (by_stage(results), &results.outline.stages);
    let tags = labels
        .values()
        .flat_map(|rows| rows.values())
        .flat_map(|row| row.scores.by_tag.keys())
        .unique()
        .sorted();
    let cells = |(tag, (label, rows)): (&String, (&&str, &BTreeMap<usize, &Row>))| {
        let accuracy =
            |stage| or_none(rows.get(&stage).and_then(|row| row.scores.by_tag.get(tag)?.accuracy), percent);
        line(tag, [label.to_string()].into_iter().chain((0..stages.len()).map(accuracy)))
    };
    let header = ["tag", "learner"].into_iter().chain(stages.iter().map(String::as_str));
    Table {
        names: 2,
        ..Table::new("Test accuracy (%) at each stage.", header, tags.cartesian_product(&labels).map(cells))
    }
}

/// Empty unless the study crosses learners with representations.
pub fn factors(results: &Results, study: &str) -> Table {
    let cells = |factors: &crate::summary::Factors| {
        let shares = [factors.learner, factors.representation, factors.size, factors.interactions];
        line(factors.train_size.map_or("all".to_owned(), |size| size.to_string()), shares.map(percent))
    };
    let caption = "The share (%) of the variation in mean test accuracy that each axis explains.";
    let header = ["training size", "learner", "representation", "size", "interactions"];
    Table::new(caption, header, results.factors.iter().filter(|factors| factors.study == study).map(cells))
}

pub fn gains(results: &Results, study: &str) -> Table {
    let cells = |gain: &Gain| {
        let tested = |part: &Comparison| {
            [
                percent(part.difference),
                p_value(part.p),
                or_none(part.mcnemar.as_ref(), |test| p_value(test.p)),
            ]
        };
        let uniform = or_none(gain.uniform.as_ref(), |part| percent(part.difference));
        line(
            &gain.total.first,
            tested(&gain.total)
                .into_iter()
                .chain([uniform, percent(gain.structure.difference)])
                .chain(tested(&gain.meaning)),
        )
    };
    let caption = "Gains over lemmas, in points. Structure is the gain of permuted classes, and meaning is the rest. Each p is over fits and items, and is not adjusted; McNemar's is for the first fits.";
    let header =
        ["classes", "gain", "p", "McNemar p", "uniform classes", "structure", "meaning", "p", "McNemar p"];
    Table::new(caption, header, results.final_gains(study).map(cells))
}

pub fn corpus(study: &StudyInfo) -> Table {
    let lines = study.corpus.iter().map(|(label, of)| {
        let shares = of.lacking.into_iter().chain([of.indicator_not_first, of.ambiguous]).map(percent);
        let others = [
            format!("{:.2} ({:.2})", of.distance[0], of.distance[1]),
            format!("{} to {}", of.length[0], of.length[1]),
        ];
        line(label, [of.sentences.to_string()].into_iter().chain(shares).chain(others))
    });
    let header = [
        "label",
        "sentences",
        "no wh-word",
        "no auxiliary",
        "neither",
        "indicator not first",
        "ambiguous tokens",
        "distance (SD)",
        "length",
    ];
    Table::new("The corpus, in the terms of Hughes and Hughes. Shares are in per cent.", header, lines)
}
