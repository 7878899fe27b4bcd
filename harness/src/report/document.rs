//! What a report says, and in what order.

use comfy_table::{CellAlignment, presets};
use itertools::Itertools;
use wugbench_datasets::tasks::Task;

use super::findings::findings;
use super::plots::{MOST_PLOTTED_STUDIES, Plot};
use super::tables::{self, Table};
use super::{analyses, matrix, measures, published, wugs};
use crate::summary::{Measure, Results};
use crate::terminal::printable;

pub enum Block<'a> {
    Title(String),
    Heading(String),
    Paragraph(String),
    List(Vec<String>),
    Table(Table),
    /// A table that few readers need, under this title.
    Detail(&'static str, Table),
    Plots(Vec<&'a Plot>),
    /// Text whose lines and indents matter.
    Listing(String),
}

/// Each study's comparison table, then the table across studies.
pub fn main_tables(results: &Results) -> Vec<Table> {
    let tables = results.unstaged().map(|study| tables::main(study, results.final_rows(&study.name)));
    tables
        .chain(results.ranking.as_ref().map(|ranking| tables::ranking(results, ranking)))
        .filter(|table| !table.rows.is_empty())
        .collect()
}

pub fn report<'a>(results: &Results, plots: &'a [Plot]) -> Vec<Block<'a>> {
    let mut blocks = vec![
        Block::Title(format!("wugbench: {}", results.name)),
        Block::Paragraph(results.description.clone()),
    ];
    blocks.extend([Block::Heading("Findings".to_owned()), Block::List(findings(results))]);
    blocks.extend(results.ranking.as_ref().map(|ranking| Block::Table(tables::ranking(results, ranking))));
    if results.outline.matrix {
        blocks.push(Block::Plots(plots.iter().filter(|plot| plot.name == "matrix").collect()));
        blocks.extend(
            [matrix::skips(results), matrix::ranks(results), matrix::frontier(results)].map(Block::Table),
        );
    }
    let comparisons =
        results.comparisons.iter().into_group_map_by(|comparison| (&comparison.study, comparison.step));
    for study in results.unstaged() {
        let (rows, last) = (results.rows(&study.name), results.final_rows(&study.name));
        let compared = last.first().and_then(|row| comparisons.get(&(&study.name, row.subject.step)));
        blocks.push(Block::Heading(study.name.clone()));
        let task = Task::named(&study.task).ok().filter(|_| study.standard);
        blocks.extend(task.map(|task| Block::Paragraph(format!("{}. {}.", task.summary, task.credit))));
        blocks.push(Block::Table(tables::main(study, last)));
        let first_unnamed = blocks.len();
        let shown = [
            measures::probes(last),
            measures::classes(last),
            measures::outputs(last),
            measures::lesions(last),
            tables::by_tag(last),
            tables::by_overlap(last),
            tables::learning_curve(rows),
            tables::variance(last),
            analyses::factors(results, &study.name),
            analyses::gains(results, &study.name),
        ];
        blocks.extend(shown.map(Block::Table));
        blocks.push(Block::Table(measures::overregularisation(rows)));
        for test in results.wugs.iter().filter(|test| test.study == study.name) {
            blocks.extend(
                Measure::ALL
                    .map(|measure| wugs::correlations(test, measure))
                    .into_iter()
                    .chain([wugs::kinds(test)])
                    .map(Block::Table),
            );
        }
        blocks.push(Block::Plots(plots.iter().filter(|plot| plot.study == study.name).collect()));
        blocks.extend(published::tables(study, rows).into_iter().map(Block::Table));
        let step = last.first().map(|row| row.subject.step);
        let cells = results
            .cells
            .iter()
            .filter(|cell| cell.subject.study == study.name && Some(cell.subject.step) == step)
            .collect_vec();
        blocks.push(Block::Detail("Training accuracy by tag", tables::training_by_tag(last)));
        blocks.push(Block::Detail("By epoch", measures::epochs(last)));
        blocks.push(Block::Detail("Missed and spurious outputs", measures::missed_and_spurious(last)));
        blocks.push(Block::Detail("Types of answer", analyses::answer_types(last)));
        blocks.push(Block::Detail("Each answer", analyses::answers(study, &cells)));
        for cell in cells {
            let heading =
                || Block::Paragraph(format!("What the first fit of {} learnt:", cell.subject.label));
            blocks.extend(
                cell.outcome.explanation.iter().flat_map(|text| [heading(), Block::Listing(text.clone())]),
            );
        }
        blocks.extend(
            compared.map(|compared| Block::Detail("Paired differences", tables::comparisons(compared))),
        );
        for block in &mut blocks[first_unnamed..] {
            if let Block::Table(table) | Block::Detail(_, table) = block {
                table.name_representations(last.iter());
            }
        }
        blocks.push(Block::Table(analyses::corpus(study)));
    }
    if !analyses::by_stage(results).is_empty() {
        blocks.extend([Block::Heading("Stages".to_owned()), Block::Table(stages(results))]);
        blocks.push(Block::Plots(plots.iter().filter(|plot| plot.name == "stages").collect()));
    }
    blocks.extend([Block::Heading("Splits and method".to_owned()), Block::Paragraph(method(results))]);
    blocks.push(Block::Detail("Overlap of each split", tables::splits(&results.splits)));
    blocks.retain(|block| match block {
        Block::Table(table) | Block::Detail(_, table) => !table.rows.is_empty(),
        Block::Paragraph(text) => !text.is_empty(),
        Block::Plots(plots) => !plots.is_empty(),
        _ => true,
    });
    blocks
}

fn stages(results: &Results) -> Table {
    let mut table = analyses::stages(results);
    table.name_representations(results.outline.stages.iter().flat_map(|stage| results.final_rows(stage)));
    table
}

fn method(results: &Results) -> String {
    let provenance = &results.provenance;
    let mut text = format!(
        "Made by wugbench {} with seed {}. Every learner met the same splits. Accuracy is the share of whole answers that equal the \
         main answer; lenient admits other accepted answers, outputs counts single target columns, and edits is the mean \
         Levenshtein distance. Fit and predict are CPU times for one whole training and test part.",
        provenance.version,
        results.studies.iter().map(|study| study.protocol.seed).unique().join(", "),
    );
    if !provenance.machines.is_empty() {
        text += &format!(
            " They were measured on {}, under --jobs {}.",
            provenance.machines.iter().join(" and "),
            provenance.jobs.iter().join(" and ")
        );
    }
    if results.studies.len() > MOST_PLOTTED_STUDIES {
        text += &format!(" Only the first {MOST_PLOTTED_STUDIES} data sets have plots.");
    }
    text
}

/// The tables and findings that `run` and `report` print.
pub fn terminal(results: &Results) -> String {
    let mut tables = Vec::new();
    for study in results.unstaged() {
        let last = results.final_rows(&study.name);
        tables.push(tables::main(study, last));
        let first_unnamed = tables.len();
        tables.extend([
            measures::probes(last),
            measures::classes(last),
            measures::outputs(last),
            measures::lesions(last),
            tables::by_tag(last),
            tables::learning_curve(results.rows(&study.name)),
            tables::variance(last),
            analyses::factors(results, &study.name),
            analyses::gains(results, &study.name),
            measures::overregularisation(results.rows(&study.name)),
        ]);
        let tests = results.wugs.iter().filter(|test| test.study == study.name);
        tables.extend(tests.map(|test| wugs::correlations(test, test.main_measure())));
        tables[first_unnamed..].iter_mut().for_each(|table| table.name_representations(last.iter()));
        tables.push(analyses::corpus(study));
    }
    tables.push(stages(results));
    tables.extend(results.ranking.as_ref().map(|ranking| tables::ranking(results, ranking)));
    let tables = tables
        .iter()
        .filter(|table| !table.rows.is_empty())
        .map(|table| format!("{}\n\n{}\n\n", wrapped(&table.caption), grid(table)));
    tables.chain(findings(results).iter().map(|finding| wrapped(finding) + "\n\n")).collect()
}

fn wrapped(text: &str) -> String {
    textwrap::fill(
        &printable(text),
        textwrap::Options::new(100).word_splitter(textwrap::WordSplitter::NoHyphenation),
    )
}

fn grid(table: &Table) -> String {
    let cells = |row: &Vec<String>| row.iter().map(|cell| printable(cell)).collect_vec();
    let mut grid = comfy_table::Table::new();
    grid.load_style(presets::NOTHING).set_header(cells(&table.header)).add_rows(table.rows.iter().map(cells));
    for (_, column) in grid.column_iter_mut().enumerate().filter(|(index, _)| table.is_numeric(*index)) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    grid.trim_fmt()
}
