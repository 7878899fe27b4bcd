//! Writes an experiment's exact splits, for tools that cannot be run as learners.

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use serde_json::json;
use wugbench_datasets::{Example, Kind, Part, Schema};

use crate::experiment::{Experiment, Settings};
use crate::plan::{Plan, each_study};
use crate::store::{claim, write_atomically};

const INDEX: &str = "splits.json";

/// Writes each split into a folder named by its hash, and returns how many there are.
pub fn export(experiment: &Experiment, flags: &Settings, folder: &Path) -> Result<usize> {
    claim(folder, INDEX)?;
    let (mut index, mut splits) = (Vec::new(), Vec::new());
    each_study(experiment, flags, |study, source, _| {
        for repeat in 0..study.protocol.draws() {
            for split in study.protocol.draw(source, repeat)? {
                let hash = split.hash();
                let extension = if study.kind == Kind::Sentences { "in" } else { "tsv" };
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
                index.push(entry);
            }
        }
        Ok(())
    })?;
    let text =
        serde_json::to_vec_pretty(&json!({ "format": crate::FORMAT, "tool": Plan::TOOL, "splits": index }))?;
    write_atomically(&folder.join(INDEX), &text)?;
    // The repeats of a fixed split share a folder, which holds the first one's order.
    for (file, part, with_answers) in splits.iter().unique_by(|(file, ..)| file) {
        write_atomically(&folder.join(file), &write(part, *with_answers)?)?;
    }
    Ok(index.iter().map(|entry| &entry["split"]).unique().count())
}

/// A part in a form that wugbench reads back, and the usual tools for its kind read too.
fn write(part: &Part, with_answers: bool) -> Result<Vec<u8>> {
    let schema = part.schema();
    if schema.kind == Kind::Sentences {
        let sentence = |example: &Example| {
            if with_answers { schema.write_answer(&example.target) + "## " } else { String::new() }
        };
        return Ok(part
            .iter()
            .map(|example| sentence(example) + &schema.write_input(&example.input) + "\n")
            .collect::<String>()
            .into());
    }
    let mut writer = csv::WriterBuilder::new().delimiter(b'\t').flexible(true).from_writer(Vec::new());
    if schema.kind != Kind::Inflection {
        let inputs = schema
            .columns
            .iter()
            .filter(|column| column.read_as.is_input())
            .map(|column| column.name.as_str());
        writer.write_record(inputs.chain(schema.targets().filter(|_| with_answers)))?;
    }
    for example in part.iter() {
        writer.write_record(cells(schema, example, with_answers))?;
    }
    Ok(writer.into_inner()?)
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
        Kind::Text => [schema.write_fillers(input)].into_iter().chain(labels).collect(),
        _ => input.bindings.iter().map(|binding| binding.filler().to_string()).chain(labels).collect(),
    }
}
