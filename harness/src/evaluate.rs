//! The cell function: encode, fit, predict and score.

use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::{Context, Result, anyhow, ensure};
use itertools::Itertools;
use wugbench_datasets::{Answer, Input, Kind, Part, Protocol, Regularity, Sampling, Split, generator};
use wugbench_learners::{
    Epoch, Examples, Explain, FitContext, Format, Learner, Model, Options, TrainSet, Unsupported, represented,
};

use crate::cell::{Cell, Checkpoint, Key, Status, Timing, Trial, WugAnswers};
use crate::clock::Stopwatch;
use crate::external::TimedOut;
use crate::scoring::{accuracy, by_tag, items, lesions, matches, overregularised, produced, score, subset};
use crate::statistics::mean;

/// The examples of each part that a training curve is scored on.
const CURVE_EXAMPLES: usize = 300;
/// Each checkpoint comes at this many times the epochs of the last.
const CURVE_SPACING: f64 = 1.4;
/// Under `explain`, a test up to this size is listed in place of the model's explanation.
const MOST_LISTED_ANSWERS: usize = 100;
/// The role units are traced along the longest of the first so many right answers.
const TRACE_CANDIDATES: usize = 20;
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
        let (tuning, train, model, uses_seed) = fitting.time(|| -> Result<_> {
            let tuning = self.tune()?;
            let options =
                Trial::winner(&tuning).or(self.key.candidates.first()).context("the key has no options")?;
            let learner = self.start(options)?;
            let train = train_set(&self.split.train, &self.split.dev);
            let mut observer = |epoch: &Epoch| observing.time(|| self.observe(epoch, &mut curve));
            let mut context = FitContext::new(self.key.generator()).observed_by(&mut observer);
            let model = learner.fit(&train, &mut context)?;
            Ok((tuning, train, model, context.random.get_word_pos() > 0))
        })?;
        let answers = predicting.time(|| predict(&*model, &Examples::new(self.split.test.iter()).inputs))?;
        let train_hits = hits(&*model, &train.inputs, &train.targets)?;
        drop(train);

        let fitting = fitting.without(observing).without(self.startup);
        let mut cell = score(self.key, self.split, &answers);
        self.probe(&*model, &mut cell)?;
        if self.key.explains {
            self.explain(&*model, &mut cell);
        }
        let outcome = &mut cell.outcome;
        (outcome.scores.train_accuracy, outcome.curve, outcome.tuning) =
            (Some(accuracy(&train_hits)), curve, tuning);
        outcome.uses_seed = uses_seed;
        if self.split.train.schema().kind != Kind::Table {
            outcome.scores.train_by_tag = by_tag(self.split, &self.split.train, &train_hits);
        }
        outcome.timing = Some(Timing {
            fit_cpu_s: fitting.cpu_seconds(),
            fit_wall_s: fitting.wall_seconds(),
            predict_cpu_s: predicting.cpu_seconds(),
            startup_s: Some(self.startup.wall_seconds()),
        });
        Ok(cell)
    }

    /// Tries the model on the split's probes and wugs, and after each lesion.
    fn probe(&self, model: &dyn Model, cell: &mut Cell) -> Result<()> {
        for (name, part) in &self.split.probes {
            let examples = Examples::new(part.iter());
            let answers = predict(model, &examples.inputs)?;
            cell.outcome.scores.probes.insert(name.clone(), subset(&matches(&answers, &examples.targets)));
            cell.probe_predictions.insert(
                name.clone(),
                answers.iter().map(|answer| part.schema().write_answer(answer)).collect(),
            );
        }
        let data = self.split.train.data();
        if !data.wugs.is_empty() {
            let (inputs, forms): (Vec<_>, Vec<_>) =
                data.wugs.iter().map(|wug| (wug.input.clone(), wug.form.clone())).unzip();
            let scores = match model.score(&inputs, &forms) {
                Err(error) if error.is::<Unsupported>() => Vec::new(),
                scores => scores?,
            };
            ensure!(scores.iter().all(|score| score.is_finite()), "a score is NaN or infinite");
            let answers = predict(model, &inputs)?;
            cell.outcome.wugs = Some(WugAnswers { scores, produced: produced(&data.wugs, &answers) });
            cell.wug_predictions = answers.iter().map(|answer| data.schema.write_answer(answer)).collect();
        }
        if self.split.is_growing && data.schema.kind == Kind::Inflection {
            let regularity = Regularity::of(data);
            for (name, part) in [("known", &self.split.train), ("new", &self.split.test)] {
                let inputs =
                    Examples::new(part.iter().filter(|word| !regularity.holds(&word.input, &word.target)))
                        .inputs;
                let answers = predict(model, &inputs)?;
                let share = mean(
                    inputs
                        .iter()
                        .zip(answers)
                        .map(|(input, answer)| f64::from(regularity.holds(input, &answer))),
                );
                cell.outcome.scores.overregularised.extend(share.map(|share| (name.to_owned(), share)));
            }
        }
        for lesion in &self.key.lesions {
            let random = &mut generator(
                &lesion.pathway,
                &[self.key.seed, self.key.repeat as u64, self.key.refit as u64],
            );
            let test = &self.split.test;
            if let Some(answers) = lesions::answers(model, lesion, test, random)? {
                cell.outcome.scores.lesions.push(lesions::score(lesion, test, &answers));
                cell.lesion_predictions.push(lesions::write(test, &answers));
            }
        }
        Ok(())
    }

    fn explain(&self, model: &dyn Model, cell: &mut Cell) {
        let (test, outcome) = (&self.split.test, &mut cell.outcome);
        if test.len() <= MOST_LISTED_ANSWERS {
            let listed = items(self.split).into_iter().zip(&cell.predictions);
            outcome.answers =
                listed.map(|(item, answer)| [item.input, item.tags.join(", "), answer.clone()]).collect();
        } else {
            // A network explains itself by example, and its picture does that here.
            let right =
                test.iter().zip(outcome.hits(test.len())).filter(|(_, hit)| *hit).take(TRACE_CANDIDATES);
            let longest = right.map(|(example, _)| example).max_by_key(|example| example.target.len());
            outcome.activity = longest.and_then(|example| model.activity(&example.input).ok());
            let request = Explain { format: Format::Text, schema: test.schema(), inputs: &[] };
            outcome.explanation = model.explain(&request).ok().filter(|_| outcome.activity.is_none());
        }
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
        let due = curve.last().map_or_default(|last| last.epoch as f64 * CURVE_SPACING);
        if epoch.number as f64 >= due || epoch.number == epoch.of {
            let model = (epoch.model)();
            let [train, test] = [&self.split.train, &self.split.test]
                .map(|part| Examples::new(part.iter().take(CURVE_EXAMPLES)));
            let on_training = predict(&*model, &train.inputs)?;
            let verbs = self.split.train.iter().filter(|_| self.split.train.schema().phonemes);
            let on_probe = |(name, part): &(String, Part)| {
                let examples = Examples::new(part.iter().take(CURVE_EXAMPLES));
                anyhow::Ok((name.clone(), accuracy(&hits(&*model, &examples.inputs, &examples.targets)?)))
            };
            curve.push(Checkpoint {
                probes: self
                    .split
                    .probes
                    .iter()
                    .filter(|(_, part)| !part.is_empty())
                    .map(on_probe)
                    .try_collect()?,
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
