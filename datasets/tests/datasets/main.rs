mod archive;
mod declared;
mod fuzz;
mod grammars;
mod inflection;
mod ipa;
mod knowledge;
mod lexicons;
mod limits;
mod mutate;
mod representations;
mod sampling;
mod tables;
mod tasks;
mod text;
mod wugs;

use wugbench_datasets::read::{File, Options, Reading, read, read_inputs};

fn file(text: &str) -> File {
    File::new("data.txt", text.into())
}

fn reading(text: &str) -> Reading {
    read(&file(text), &Options::default()).unwrap()
}

fn refusal(text: &str) -> String {
    read(&file(text), &Options::default()).unwrap_err().to_string()
}

/// Each example as `input -> answer`.
fn written(reading: &Reading) -> Vec<String> {
    let schema = &reading.schema;
    let line = |example: &wugbench_datasets::Example| {
        format!("{} -> {}", schema.write_input(&example.input), schema.write_answer(&example.target))
    };
    reading.examples.iter().map(line).collect()
}

/// The inputs that `predict` finds in `text`, for a model that was trained on `training`.
fn inputs(training: &Reading, text: &str) -> Vec<String> {
    let inputs = read_inputs(&file(text), &training.schema, &Options::default()).unwrap();
    inputs.iter().map(|input| training.schema.write_input(input)).collect()
}

#[track_caller]
fn assert_mentions(message: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| message.contains(part)), "`{message}` should mention {parts:?}");
}
