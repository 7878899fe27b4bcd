//! A program in any language as a learner. `docs/external.md` describes the protocol.

mod process;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use rand::RngExt;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};
use wugbench_datasets::{Answer, Feature, Filler, Input, Schema};
use wugbench_learners::{
    Candidate, Explain, Family, FitContext, Learner, Model, Options, TrainSet, Unsupported, pack, unpack,
};

use crate::clock::{self, Stopwatch};
use process::Process;
pub use process::TimedOut;

const PROTOCOL: u32 = 1;
/// The training inputs whose answers show that a refitted model is the one that was saved.
const WITNESSES: usize = 200;

/// A command and the folder that it runs in. No shell is involved.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct External {
    words: Vec<String>,
    folder: PathBuf,
}

impl External {
    pub fn new(command: &str, folder: &Path) -> Result<Self> {
        let words = crate::system::split_command(command)
            .with_context(|| format!("cannot read the command `{command}`"))?;
        ensure!(!words.is_empty(), "an external learner's command is empty");
        Ok(Self { words, folder: std::path::absolute(folder.join("."))? })
    }

    pub fn command(&self) -> String {
        shell_words::join(&self.words)
    }

    /// Changes when the command changes, or any file that it names.
    pub fn fingerprint(&self) -> Result<String> {
        let files = self.words.iter().map(|word| self.folder.join(word)).filter(|path| path.is_file());
        let hashes: Vec<String> = files.map(|path| crate::hash_file(&path)).try_collect()?;
        Ok(self.command() + &hashes.concat())
    }
}

/// What the programs of one cell said of themselves.
type Disclosures = (Option<Family>, BTreeMap<PathBuf, String>);

/// The runs of one external learner for one cell, which share a time limit.
pub struct Session {
    external: External,
    deadline: Option<Instant>,
    disclosures: Arc<Mutex<Disclosures>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Session {
    pub fn new(external: External, timeout: Option<f64>) -> Self {
        let deadline = timeout
            .and_then(|seconds| Instant::now().checked_add(Duration::try_from_secs_f64(seconds).ok()?));
        Self { external, deadline, disclosures: Arc::default() }
    }

    /// Starts the program, and waits until it is ready.
    pub fn start(&self, options: &Options) -> Result<Box<dyn Learner>> {
        let process = Mutex::new(Process::spawn(&self.external, self.deadline)?);
        let mut program = Program {
            process,
            abilities: Vec::new(),
            folder: self.external.folder.clone(),
            disclosures: Arc::clone(&self.disclosures),
        };
        let hello = program.ask(|| json!({ "op": "hello", "protocol": PROTOCOL, "options": options }))?;
        let protocol: u32 = program.field(&hello, "protocol")?;
        ensure!(
            protocol == PROTOCOL,
            "the learner speaks protocol {protocol}, and this wugbench speaks {PROTOCOL}"
        );
        program.abilities = program.field::<Option<_>>(&hello, "abilities")?.unwrap_or_default();
        lock(&self.disclosures).0 = program.field(&hello, "family")?;
        Ok(Box::new(Running(Arc::new(program))))
    }

    /// The family that the learner claims, and the hash of each file that it says it is made of.
    pub fn disclosures(&self) -> Disclosures {
        lock(&self.disclosures).clone()
    }
}

struct Program {
    process: Mutex<Process>,
    abilities: Vec<String>,
    folder: PathBuf,
    disclosures: Arc<Mutex<Disclosures>>,
}

impl Program {
    /// One exchange. The clock is charged what the program reports, or else the time of its reply.
    fn ask<R: Serialize>(&self, request: impl FnOnce() -> R) -> Result<Options> {
        let (mut whole, mut waiting) = (Stopwatch::default(), Stopwatch::default());
        let reply = whole.time(|| -> Result<Options> {
            let line = serde_json::to_string(&request())?;
            let reply = waiting.time(|| lock(&self.process).exchange(line))?;
            for file in self.field::<Option<Vec<PathBuf>>>(&reply, "files")?.unwrap_or_default() {
                let path = self.folder.join(file);
                let hash = crate::hash_file(&path)
                    .with_context(|| format!("cannot read the learner's file {}", path.display()))?;
                lock(&self.disclosures).1.entry(path).or_insert(hash);
            }
            Ok(reply)
        })?;
        let reported =
            self.field::<Option<f64>>(&reply, "cpu_s")?.filter(|seconds| (0.0..1e9).contains(seconds));
        clock::charge_child(reported.unwrap_or(waiting.wall), whole);
        if let Some(reason) = self.field::<Option<String>>(&reply, "unsupported")? {
            return Err(Unsupported::error(reason));
        }
        match self.field::<Option<String>>(&reply, "error")? {
            Some(error) => Err(self.fault(&format!("reports: {error}"))),
            None => Ok(reply),
        }
    }

    fn fault(&self, what: &str) -> anyhow::Error {
        anyhow::anyhow!(lock(&self.process).describe(what))
    }

    fn field<T: DeserializeOwned>(&self, reply: &Options, name: &str) -> Result<T> {
        T::deserialize(reply.get(name).unwrap_or(&Value::Null))
            .map_err(|error| self.fault(&format!("gave no valid `{name}`: {error}")))
    }

    /// A list with one entry for each input.
    fn list<T: DeserializeOwned>(&self, reply: &Options, name: &str, inputs: &[Input]) -> Result<Vec<T>> {
        let list: Vec<T> = self.field(reply, name)?;
        if list.len() != inputs.len() {
            return Err(self.fault(&format!("gave {} {name} for {} inputs", list.len(), inputs.len())));
        }
        Ok(list)
    }

    fn require(&self, ability: &str) -> Result<()> {
        match self.abilities.iter().any(|other| other == ability) {
            true => Ok(()),
            false => Err(Unsupported::error(format!("this external learner does not offer `{ability}`"))),
        }
    }
}

/// Examples as the protocol has them, each already written out so that a large set stays small.
fn items(schema: &Schema, inputs: &[Input], answers: &[Answer]) -> Vec<Box<RawValue>> {
    let item = |(index, input): (usize, &Input)| {
        let bindings = input.bindings.iter().map(|binding| match binding.filler() {
            Filler::Symbol(symbol, weight) => json!([binding.role(), symbol, weight]),
            Filler::Number(number) => json!([binding.role(), number, 1.0]),
            Filler::Missing => json!([binding.role(), null, 1.0]),
        });
        let features: BTreeMap<_, _> =
            input.features.iter().map(|feature| (feature.name, feature.weight)).collect();
        let mut item = json!({ "text": schema.write_fillers(input), "bindings": bindings.collect_vec(), "features": features });
        if let Some(answer) = answers.get(index) {
            (item["answer"], item["symbols"]) = (schema.write_answer(answer).into(), json!(answer));
        }
        serde_json::value::to_raw_value(&item).expect("an item is JSON")
    };
    inputs.iter().enumerate().map(item).collect()
}

/// A request: its short fields, and its lists of items.
#[derive(Serialize)]
struct Request {
    #[serde(flatten)]
    fields: Value,
    #[serde(flatten)]
    lists: BTreeMap<&'static str, Vec<Box<RawValue>>>,
}

/// All that a `fit` request is made from.
#[derive(Clone, Serialize, Deserialize)]
struct Lesson {
    seed: u32,
    train: (Vec<Input>, Vec<Answer>),
    validation: (Vec<Input>, Vec<Answer>),
}

#[derive(Serialize, Deserialize)]
enum Saved {
    /// What the program's own `save` gave.
    Model(String),
    /// A program that cannot save is fitted again, and must then give these answers again.
    Refit(Lesson, Vec<Answer>),
}

struct Running(Arc<Program>);

impl Running {
    fn teach(&self, schema: &Schema, lesson: Lesson) -> Result<Fitted> {
        let Lesson { seed, train, validation } = &lesson;
        let weights =
            |classes: &[Feature]| classes.iter().map(|class| (class.name, class.weight)).collect_vec();
        let lexicon: BTreeMap<_, _> =
            schema.lexicon.iter().map(|(word, classes)| (word, weights(classes))).collect();
        self.0.ask(|| Request {
            fields: json!({ "op": "fit", "seed": seed, "kind": schema.kind, "targets": schema.targets().collect_vec(), "lexicon": lexicon }),
            lists: [("train", train), ("validation", validation)].map(|(name, part)| (name, items(schema, &part.0, &part.1))).into(),
        })?;
        Ok(Fitted { program: Arc::clone(&self.0), schema: schema.clone(), lesson: Some(lesson) })
    }
}

impl Learner for Running {
    fn fit(&self, train: &TrainSet, context: &mut FitContext) -> Result<Box<dyn Model>> {
        let TrainSet { inputs, targets, validation, schema } = train.clone();
        // 31 bits suit every language's generator.
        let seed = context.random.random::<u32>() >> 1;
        Ok(Box::new(self.teach(
            &schema,
            Lesson { seed, train: (inputs, targets), validation: (validation.inputs, validation.targets) },
        )?))
    }

    fn load(&self, saved: &[u8]) -> Result<Box<dyn Model>> {
        Ok(Box::new(match unpack::<(Schema, Saved)>(saved)? {
            (schema, Saved::Model(model)) => {
                self.0.require("save")?;
                self.0.ask(|| json!({ "op": "load", "model": model }))?;
                Fitted { program: Arc::clone(&self.0), schema, lesson: None }
            }
            (schema, Saved::Refit(lesson, answers)) => {
                let model = self.teach(&schema, lesson)?;
                ensure!(
                    model.witnesses()? == answers,
                    "fitting again gave another model; make the learner follow its seed, or offer `save`"
                );
                model
            }
        }))
    }
}

struct Fitted {
    program: Arc<Program>,
    schema: Schema,
    lesson: Option<Lesson>,
}

impl Fitted {
    fn ask(&self, fields: Value, inputs: &[Input], answers: &[Answer]) -> Result<Options> {
        self.program
            .ask(|| Request { fields, lists: [("inputs", items(&self.schema, inputs, answers))].into() })
    }

    fn witnesses(&self) -> Result<Vec<Answer>> {
        let inputs = self.lesson.as_ref().map_or(&[][..], |lesson| &lesson.train.0);
        self.predict(&inputs[..inputs.len().min(WITNESSES)])
    }

    /// One answer is one line.
    fn answer(&self, text: &str) -> Answer {
        self.schema.read_answer(&text.replace(['\n', '\r'], " "))
    }
}

impl Model for Fitted {
    fn predict(&self, inputs: &[Input]) -> Result<Vec<Answer>> {
        let answers: Vec<String> =
            self.program.list(&self.ask(json!({ "op": "predict" }), inputs, &[])?, "answers", inputs)?;
        Ok(answers.iter().map(|answer| self.answer(answer)).collect())
    }

    fn score(&self, inputs: &[Input], answers: &[Answer]) -> Result<Vec<f64>> {
        self.program.require("score")?;
        self.program.list(&self.ask(json!({ "op": "score" }), inputs, answers)?, "scores", inputs)
    }

    fn top(&self, inputs: &[Input], count: usize) -> Result<Vec<Vec<Candidate>>> {
        self.program.require("top")?;
        let reply = self.ask(json!({ "op": "top", "count": count }), inputs, &[])?;
        let lists: Vec<Vec<(String, f64)>> = self.program.list(&reply, "candidates", inputs)?;
        let candidate = |(answer, score): (String, f64)| Candidate { answer: self.answer(&answer), score };
        Ok(lists.into_iter().map(|list| list.into_iter().take(count).map(candidate).collect()).collect())
    }

    fn explain(&self, request: &Explain) -> Result<String> {
        self.program.require("explain")?;
        request.require_text()?;
        self.program.field(&self.ask(json!({ "op": "explain" }), request.inputs, &[])?, "text")
    }

    fn save(&self) -> Result<Vec<u8>> {
        let saved = match &self.lesson {
            Some(lesson) if self.program.require("save").is_err() => {
                Saved::Refit(lesson.clone(), self.witnesses()?)
            }
            _ => Saved::Model(self.program.field(&self.program.ask(|| json!({ "op": "save" }))?, "model")?),
        };
        pack(&(&self.schema, saved))
    }
}
