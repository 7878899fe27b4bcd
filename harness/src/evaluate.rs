//! The cell function: encode, fit, predict and score.

use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Context, Result, anyhow, ensure};
use wugbench_datasets::{Answer, Input, Part, Protocol, Sampling, Split};
use wugbench_learners::{
    Epoch, Examples, Explain, FitContext, Format, Learner, Model, Options, TrainSet, Unsupported, represented,
};

use crate::cell::{Cell, Checkpoint, Key, Status, Timing, Trial};
use crate::clock::Stopwatch;
use crate::external::TimedOut;
use crate::scoring::{accuracy, by_tag, items, overregularised, score};

/// The examples of each part that a training curve is scored on.
const CURVE_EXAMPLES: usize = 300;
/// Each checkpoint comes at this many times the epochs of the last.
const CURVE_SPACING: f64 = 1.4;
/// Under `explain`, a test up to this size is listed in place of the model's explanation.
const MOST_LISTED_ANSWERS: usize = 100;
/// The share of training that `tune` validates on, if the split has no validation part.
const TUNING_SHARE: f64 = 0.2;

/// Makes a learner from its options. Its time is start-up, and no part of the fit.
pub type Build<'a> = &'a dyn Fn(&Options) -> Result<Box<dyn Learner>>;

/// Computes a cell. An error or a panic of the learner becomes the cell's status and reason.
pub fn evaluate(key: &Key, split: &Split, build: Build) -> Cell {
    without_panic(|| Evaluation { key, split, build, startup: Stopwatch::default() }.run()).unwrap_or_else(
        |error| {
            let status = match &error {
                error if error.is::<Unsupported>() => Status::Skipped,
                error if error.is::<TimedOut>() => Status::Timeout,
                _ => Status::Failed,
            };
            Cell::without_result(key, status, format!("{error:#}"))
        },
    )
}

pub(crate) fn without_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(anyhow!("the learner panicked: {}", message.unwrap_or("no message")))
    })
}

pub(crate) fn predict(model: &dyn Model, inputs: &[Input]) -> Result<Vec<Answer>> {
    let answers = model.predict(inputs)?;
    ensure!(
        answers.len() == inputs.len(),
        "the model gave {} answers for {} inputs",
        answers.len(),
        inputs.len()
    );
    Ok(answers)
}

fn matches(answers: &[Answer], targets: &[Answer]) -> Vec<bool> {
    answers.iter().zip(targets).map(|(answer, target)| answer == target).collect()
}

/// In pieces, so that the answers to a large training set are never all in memory.
fn hits(model: &dyn Model, inputs: &[Input], targets: &[Answer]) -> Result<Vec<bool>> {
    const PIECE: usize = 100_000;
    let mut hits = Vec::with_capacity(inputs.len());
    for (inputs, targets) in inputs.chunks(PIECE).zip(targets.chunks(PIECE)) {
        hits.extend(matches(&predict(model, inputs)?, targets));
    }
    Ok(hits)
}

fn train_set(train: &Part, validation: &Part) -> TrainSet {
    TrainSet::new(Examples::new(train.iter()), Examples::new(validation.iter()), train.schema().clone())
}

struct Evaluation<'a> {
    key: &'a Key,
    split: &'a Split,
    build: Build<'a>,
    startup: Stopwatch,
}

impl Evaluation<'_> {
    fn run(mut self) -> Result<Cell> {
        let (mut fitting, mut observing, mut predicting) = <(Stopwatch, Stopwatch, Stopwatch)>::default();
        let mut curve = Vec::new();
        let (tuning, train, model) = fitting.time(|| -> Result<_> {
            let tuning = self.tune()?;
            let options =
                Trial::winner(&tuning).or(self.key.candidates.first()).context("the key has no options")?;
            let learner = self.start(options)?;
            let train = train_set(&self.split.train, &self.split.dev);
            let mut observer = |epoch: &Epoch| observing.time(|| self.observe(epoch, &mut curve));
            let model =
                learner.fit(&train, &mut FitContext::new(self.key.generator()).observed_by(&mut observer))?;
            Ok((tuning, train, model))
        })?;
        let answers = predicting.time(|| predict(&*model, &Examples::new(self.split.test.iter()).inputs))?;
        let train_hits = hits(&*model, &train.inputs, &train.targets)?;
        let request = Explain { format: Format::Text, schema: &train.schema, inputs: &[] };
        let is_short = answers.len() <= MOST_LISTED_ANSWERS;
        let explanation = (self.key.explains && !is_short).then(|| model.explain(&request).ok()).flatten();
        drop((train, model));

        let fitting = fitting.without(observing).without(self.startup);
        let mut cell = score(self.key, self.split, &answers);
        let outcome = &mut cell.outcome;
        (outcome.scores.train_accuracy, outcome.curve, outcome.tuning) =
            (Some(accuracy(&train_hits)), curve, tuning);
        if self.split.train.schema().answers_are_strings() {
            outcome.scores.train_by_tag = by_tag(self.split, &self.split.train, &train_hits);
        }
        outcome.explanation = explanation;
        if self.key.explains && is_short {
            let listed = items(self.split).into_iter().zip(&cell.predictions);
            outcome.answers =
                listed.map(|(item, answer)| [item.input, item.tags.join(", "), answer.clone()]).collect();
        }
        outcome.timing = Some(Timing {
            fit_cpu_s: fitting.cpu_seconds(),
            fit_wall_s: fitting.wall_seconds(),
            predict_cpu_s: predicting.cpu_seconds(),
            startup_s: Some(self.startup.wall_seconds()),
        });
        Ok(cell)
    }

    fn start(&mut self, options: &Options) -> Result<Box<dyn Learner>> {
        let learner = self.startup.time(|| (self.build)(options))?;
        Ok(represented(learner, self.key.representation, self.split.train.schema()))
    }

    /// Scores each set of options on validation data. The test part plays no role.
    fn tune(&mut self) -> Result<Vec<Trial>> {
        let (key, Split { train, dev, .. }) = (self.key, self.split);
        if key.candidates.len() < 2 {
            return Ok(Vec::new());
        }
        let (fitted, validation) = if dev.is_empty() {
            Protocol::new(Sampling::Disjoint, key.seed).cut_validation(train, TUNING_SHARE, key.repeat)?
        } else {
            (train.clone(), dev.clone())
        };
        let (train, validation) = (train_set(&fitted, dev), Examples::new(validation.iter()));
        let trial = |options: &Options| {
            let model = self.start(options)?.fit(&train, &mut FitContext::new(key.generator()))?;
            Ok(Trial {
                options: options.clone(),
                accuracy: accuracy(&hits(&*model, &validation.inputs, &validation.targets)?),
            })
        };
        key.candidates.iter().map(trial).collect()
    }

    fn observe(&self, epoch: &Epoch, curve: &mut Vec<Checkpoint>) -> Result<()> {
        ensure!(epoch.loss.is_finite(), "the loss became NaN or infinite in epoch {}", epoch.number);
        let due = curve.last().map_or(0.0, |last| last.epoch as f64 * CURVE_SPACING);
        if epoch.number as f64 >= due || epoch.number == epoch.of {
            let model = (epoch.model)();
            let [train, test] = [&self.split.train, &self.split.test]
                .map(|part| Examples::new(part.iter().take(CURVE_EXAMPLES)));
            let on_training = predict(&*model, &train.inputs)?;
            let verbs = self.split.train.iter().filter(|_| self.split.train.schema().phonemes);
            curve.push(Checkpoint {
                epoch: epoch.number,
                loss: epoch.loss,
                train_accuracy: accuracy(&matches(&on_training, &train.targets)),
                test_accuracy: accuracy(&hits(&*model, &test.inputs, &test.targets)?),
                overregularised: overregularised(verbs, &on_training),
            });
        }
        Ok(())
    }
}
