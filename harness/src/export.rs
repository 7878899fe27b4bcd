//! Writes an experiment's exact splits, for tools that cannot be run as learners.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use itertools::Itertools;
use serde_json::json;
use wugbench_datasets::{Dataset, Example, Kind, Part, Schema, comprehension};

use crate::experiment::{Experiment, Settings};
use crate::files::{claim, write_atomically};
use crate::plan::{Plan, each_study};

const INDEX: &str = "splits.json";

/// Writes each split into a folder named by its hash, and returns how many there are.
pub fn export(experiment: &Experiment, flags: &Settings, folder: &Path) -> Result<usize> {
    claim(folder, INDEX)?;
    let (mut index, mut splits) = (Vec::new(), Vec::new());
    each_study(experiment, flags, |study, source, _| {
        for repeat in 0..study.protocol.draws() {
            for split in study.protocol.draw(source, repeat)? {
                let hash = split.hash();
                let extension = if has_messages(study.kind) { "in" } else { "tsv" };
                let parts = [
                    ("train", &split.train, true),
                    ("dev", &split.dev, true),
                    ("test", &split.test, true),
                    ("test-inputs", &split.test, false),
                ];
                let mut entry = json!({
                    "split": hash, "study": study.name, "task": study.task, "kind": study.kind, "repeat": repeat,
                    "train_size": split.train.len(), "test_size": split.test.len(),
                });
                for (name, part, with_answers) in parts.into_iter().filter(|(_, part, _)| !part.is_empty()) {
                    let file = format!("{hash}/{name}.{extension}");
                    entry[name.replace('-', "_")] = json!(file);
                    splits.push((file, part.clone(), with_answers));
                }
                for (name, part) in &split.probes {
                    let file = format!("{hash}/probe-{}.{extension}", crate::files::file_name(name));
                    entry["probes"][name] = json!(file);
                    splits.push((file, part.clone(), true));
                }
                index.push(entry);
            }
        }
        Ok(())
    })?;
    let text =
        serde_json::to_vec_pretty(&json!({ "format": crate::FORMAT, "tool": Plan::TOOL, "splits": index }))?;
    write_atomically(&folder.join(INDEX), &text)?;
    let mut tables: [Option<Lines>; 2] = [None, None];
    // The repeats of a fixed split share a folder, which holds the first one's order.
    for (file, part, with_answers) in splits.iter().unique_by(|(file, ..)| file) {
        let text = if has_messages(part.schema().kind) {
            messages(part, *with_answers).into()
        } else {
            let table = &mut tables[usize::from(*with_answers)];
            let known = table.take().filter(|lines| Arc::ptr_eq(&lines.data, part.data()));
            table.insert(known.map_or_else(|| Lines::new(part.data(), *with_answers), Ok)?).of(part)?
        };
        write_atomically(&folder.join(file), &text)?;
    }
    Ok(index.iter().map(|entry| &entry["split"]).unique().count())
}

fn has_messages(kind: Kind) -> bool {
    matches!(kind, Kind::Sentences | Kind::Comprehension)
}

fn messages(part: &Part, with_answers: bool) -> String {
    let schema = part.schema();
    let line = |Example { input, target, .. }: &Example| match (schema.kind, with_answers) {
        (_, false) => schema.write_input(input) + "\n",
        (Kind::Sentences, _) => format!("{}## {}\n", schema.write_answer(target), schema.write_input(input)),
        _ => format!(
            "{}## {}\n",
            schema.write_input(input),
            Schema::new(Kind::Sentences, Vec::new()).write_input(&comprehension::to_message(target))
        ),
    };
    part.iter().map(line).collect()
}

/// A data set as a table that wugbench reads back, and the usual tools for its kind read too.
/// Each row is written once, however many splits have it.
struct Lines {
    data: Arc<Dataset>,
    with_answers: bool,
    text: csv::Writer<Vec<u8>>,
    header: Range<usize>,
    /// Empty for a row that is not yet written.
    rows: Vec<Range<usize>>,
}

impl Lines {
    fn new(data: &Arc<Dataset>, with_answers: bool) -> Result<Self> {
        let schema = &data.schema;
        let mut text = csv::WriterBuilder::new().delimiter(b'\t').flexible(true).from_writer(Vec::new());
        let inputs = schema.columns.iter().filter(|column| column.read_as.is_input());
        let names =
            inputs.map(|column| column.name.as_str()).chain(schema.targets().filter(|_| with_answers));
        let header = if schema.kind == Kind::Inflection { 0..0 } else { append(&mut text, names)? };
        Ok(Self {
            data: Arc::clone(data),
            with_answers,
            text,
            header,
            rows: vec![0..0; data.examples().len()],
        })
    }

    fn of(&mut self, part: &Part) -> Result<Vec<u8>> {
        // In file order, the examples lie together in memory.
        let is_new = |&row: &usize| self.rows[row].is_empty();
        for row in part.rows().iter().map(|&row| row as usize).filter(is_new).sorted_unstable().dedup() {
            let cells = cells(&self.data.schema, &self.data.examples()[row], self.with_answers);
            self.rows[row] = append(&mut self.text, cells)?;
        }
        let lines = [&self.header].into_iter().chain(part.rows().iter().map(|&row| &self.rows[row as usize]));
        Ok(lines.map(|line| &self.text.get_ref()[line.clone()]).collect_vec().concat())
    }
}

fn append(
    text: &mut csv::Writer<Vec<u8>>,
    cells: impl IntoIterator<Item: AsRef<[u8]>>,
) -> Result<Range<usize>> {
    let start = text.get_ref().len();
    text.write_record(cells)?;
    text.flush()?;
    Ok(start..text.get_ref().len())
}

fn cells(schema: &Schema, example: &Example, with_answer: bool) -> Vec<String> {
    let Example { input, target, .. } = example;
    let labels = target.iter().filter(|_| with_answer).map(|label| label.to_string());
    match schema.kind {
        Kind::Inflection => {
            let tags = (!input.features.is_empty()).then(|| input.features.iter().join(";"));
            [Some(schema.write_fillers(input)), with_answer.then(|| schema.write_answer(target)), tags]
                .into_iter()
                .flatten()
                .collect()
        }
        Kind::Text | Kind::Clauses => [schema.write_fillers(input)].into_iter().chain(labels).collect(),
        _ => input.bindings.iter().map(|binding| binding.filler().to_string()).chain(labels).collect(),
    }
}
