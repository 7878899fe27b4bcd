//! `list`.

use std::collections::BTreeMap;

use anyhow::Result;
use clap::{Args, ValueEnum};
use itertools::Itertools;
use serde_json::{Value, json};
use wugbench_datasets::Representation;
use wugbench_datasets::tasks::TASKS;
use wugbench_learners::{Registry, default_representation};

use crate::experiment::Experiment;
use crate::terminal::print;

#[derive(Clone, Copy, ValueEnum)]
enum Topic {
    Learners,
    Tasks,
    Experiments,
}

#[derive(Args)]
pub struct List {
    /// [default: all three, in brief]
    topic: Option<Topic>,
    /// Print an array of objects, each with a "name"
    #[arg(long)]
    json: bool,
}

/// One thing to list: its JSON, with at least a name and a summary, and its further lines of text.
type Entry = (Value, Vec<String>);

impl List {
    pub fn execute(self, registry: &Registry) -> Result<()> {
        let topics = self.topic.as_ref().map_or(Topic::value_variants(), std::slice::from_ref);
        let (mut objects, mut sections) = (Vec::new(), Vec::new());
        for topic in topics {
            let (title, entries) = match topic {
                Topic::Learners => ("Learners", learners(registry)),
                Topic::Tasks => ("Tasks", tasks()),
                Topic::Experiments => ("Experiments", experiments()?),
            };
            let mut text = format!("{title}\n");
            for (object, details) in entries {
                let field = |name: &str| object[name].as_str().unwrap_or_default();
                text += &format!("  {:22}{}\n", field("name"), field("summary"));
                text.extend(
                    details.iter().filter(|_| self.topic.is_some()).map(|line| format!("      {line}\n")),
                );
                objects.push(object);
            }
            sections.push(text);
        }
        Ok(print(if self.json {
            serde_json::to_string_pretty(&objects)? + "\n"
        } else {
            sections.join("\n")
        })?)
    }
}

fn learners(registry: &Registry) -> Vec<Entry> {
    let entry = |learner: &wugbench_learners::Entry| {
        let options = learner.options();
        let lines = options.iter().map(|option| {
            format!(
                "{:26}{}",
                format!("{}={}", option.name, option.default.to_string().trim_matches('"')),
                option.description
            )
        });
        let details = [format!("family: {}", learner.family)].into_iter().chain(lines).collect();
        (
            json!({ "name": learner.name, "type": "learner", "family": learner.family, "summary": learner.summary, "options": options }),
            details,
        )
    };
    registry.entries().iter().map(entry).collect()
}

fn tasks() -> Vec<Entry> {
    let entry = |task: &wugbench_datasets::tasks::Task| {
        let representations = Representation::ALL
            .iter()
            .filter(|representation| representation.serves(task.kind))
            .collect_vec();
        let object = json!({
            "name": task.name, "type": "task", "summary": task.summary, "credit": task.credit, "kind": task.kind,
            "sampling": task.sampling, "train_size": task.train_size, "test_size": task.test_size,
            "options": task.options.iter().copied().collect::<BTreeMap<_, _>>(),
            "representation": default_representation(task.kind), "representations": representations,
        });
        let sizes =
            task.train_size.zip(task.test_size).map_or_default(|(train, test)| format!(" {train}/{test}"));
        let protocol = format!(
            "{} data; {}{sizes}; representations: {}",
            task.kind,
            task.sampling,
            representations.iter().join(", ")
        );
        let options = task.options.iter().map(|(name, values)| format!("{name}={}", values.join("|")));
        (object, [protocol, task.credit.to_owned()].into_iter().chain(options).collect())
    };
    TASKS.iter().map(entry).collect()
}

fn experiments() -> Result<Vec<Entry>> {
    let entry = |experiment: Experiment| {
        (
            json!({ "name": experiment.name, "type": "experiment", "summary": experiment.description }),
            Vec::new(),
        )
    };
    Experiment::built_in().map_ok(entry).collect()
}
