//! The inputs of the benchmarks in `benches/wugbench.rs`.

use std::path::{Path, PathBuf};

use wugbench::datasets::tasks::Task;
use wugbench::datasets::{Input, Protocol, Representation, generator};
use wugbench::learners::{
    Entry, Examples, FitContext, Learner, Model, Options, Result, TrainSet, default_representation,
    represented,
};

/// A split of an embedded task.
pub struct Workload {
    pub train: TrainSet,
    pub test: Vec<Input>,
    representation: Representation,
}

impl Workload {
    pub fn new(task: &str, train_size: usize) -> Result<Self> {
        let task = Task::named(task)?;
        let protocol = Protocol {
            train_sizes: vec![train_size],
            test_size: task.test_size,
            ..Protocol::new(task.sampling, 1)
        };
        let split = protocol.draw(&task.load()?, 0)?.remove(0);
        let schema = split.train.schema();
        let (train, test) = (Examples::new(split.train.iter()), Examples::new(split.test.iter()).inputs);
        let representation = default_representation(task.kind);
        Ok(Self { train: TrainSet::new(train, Examples::default(), schema.clone()), test, representation })
    }

    /// The learner with its presets for this task, and then `options`.
    pub fn learner(&self, entry: &Entry, options: &Options) -> Result<Box<dyn Learner>> {
        let learner = entry.build(&entry.resolve(self.train.schema.kind, options)?)?;
        Ok(represented(learner, entry.representation(self.representation), &self.train.schema))
    }

    pub fn fit(&self, learner: &dyn Learner) -> Result<Box<dyn Model>> {
        learner.fit(&self.train, &mut FitContext::new(generator("benchmark", &[])))
    }
}

pub fn text(header: &str, rows: usize, row: impl Fn(usize) -> String) -> String {
    header.to_owned() + &(0..rows).map(row).collect::<String>()
}

fn table(row: usize) -> String {
    format!("c{},{}.5,k{}\n", row % 7, row % 1000, row % 2)
}

/// Writes the formats that are not one text: C4.5's pair of files, and a workbook.
pub fn stored_tables(folder: &Path, rows: usize) -> Result<[PathBuf; 2]> {
    let [names, data, xlsx] = ["t.names", "t.data", "t.xlsx"].map(|name| folder.join(name));
    std::fs::write(names, "k0,k1.\ncolour: c0,c1,c2,c3,c4,c5,c6.\nsize: continuous.\n")?;
    std::fs::write(&data, text("", rows, table))?;
    let mut workbook = rust_xlsxwriter::Workbook::new();
    let lines = text("colour,size,label\n", rows, table);
    workbook.add_worksheet().write_row_matrix(0, 0, lines.lines().map(|line| line.split(',')))?;
    workbook.save(&xlsx)?;
    Ok([data, xlsx])
}

/// A file of each kind, with its name.
pub fn files(rows: usize) -> [(&'static str, String); 6] {
    let file = |header: &str, row: fn(usize) -> String| text(header, rows, row);
    [
        ("inflection", file("", |row| format!("verb{row}\tverb{row}ed\tV;PST\n"))),
        ("csv", file("colour,size,label\n", table)),
        (
            "arff",
            file(
                "@attribute colour {c0,c1,c2,c3,c4,c5,c6}\n@attribute size real\n@attribute label {k0,k1}\n@data\n",
                table,
            ),
        ),
        ("text", file("", |row| format!("Is this, then, sentence number {row}?\tk{}\n", row % 2))),
        ("attachment", file("", |row| format!("{row} saw man{} with telescope V\n", row % 999))),
        (
            "sentences",
            file("", |row| format!("the w{row} sleep .## AGENT=def,W{row};ACTION=SLEEP;EVENT-SEM=PAST\n")),
        ),
    ]
}

/// The manual's Rust examples are compiled and run as tests, here because no published crate may reach outside itself.
#[cfg(doctest)]
#[doc = include_str!("../../docs/library.md")]
struct LibraryPage;
