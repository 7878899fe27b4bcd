//! The inputs of the benchmarks in `benches/wugbench.rs`.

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
        let representation = task.representation.unwrap_or(default_representation(task.kind));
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

/// A file of each kind, with its name.
pub fn files(rows: usize) -> [(&'static str, String); 6] {
    let file =
        |header: &str, row: fn(usize) -> String| header.to_owned() + &(0..rows).map(row).collect::<String>();
    let table = |row| format!("c{},{}.5,k{}\n", row % 7, row % 1000, row % 2);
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
