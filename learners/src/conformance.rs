//! What every learner must do. The tests run [`check`] on each registered learner; a crate that
//! adds one can do the same.

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use rand::RngExt;
use rand::seq::SliceRandom;
use wugbench_datasets::{
    Answer, Binding, Column, Feature, Filler, Input, Kind, Representation, Schema, Symbol, Use, generator,
};

use crate::{
    Entry, Examples, FitContext, Learner, Model, Options, TrainSet, Unsupported, default_representation,
    represented,
};

/// Runs every check on a learner, with its presets and then `options`, on labels and on strings. A kind of data that
/// the learner declines, and an ability that its models lack, are passed over.
pub fn check(entry: &Entry, options: &Options) -> Result<()> {
    type Check = fn(&Trial) -> Result<()>;
    let checks: [(&str, Check); 6] = [
        ("learns a trivial mapping", Trial::learns_a_trivial_mapping),
        ("the same seed gives the same model", Trial::is_reproducible),
        ("survives one example and one class", Trial::survives_tiny_sets),
        ("survives unseen symbols", Trial::survives_unseen_inputs),
        ("stays at chance on shuffled targets", Trial::stays_at_chance),
        ("its optional abilities agree with predict", Trial::abilities_agree),
    ];
    let mut passed = 0;
    for kind in [Kind::Table, Kind::Inflection, Kind::Sentences, Kind::Text] {
        // The last two are only for a learner that serves nothing else.
        if matches!(kind, Kind::Sentences | Kind::Text) && passed > 0 {
            break;
        }
        let label = matches!(kind, Kind::Table | Kind::Text).then(|| Column::new("label", Use::Target));
        // The letters of the trials are phonemes too, and in a text each is its own part of speech.
        let lexicon =
            ["a", "b", "k", "l", "m", "n", "o", "p"].map(|word| (word.into(), Feature::present(word)));
        let lexicon = lexicon.into_iter().filter(|_| kind == Kind::Text).collect();
        let schema = Schema {
            phonemes: kind == Kind::Inflection,
            lexicon,
            ..Schema::new(kind, label.into_iter().collect())
        };
        let usual =
            if kind == Kind::Inflection { Representation::Left } else { default_representation(kind) };
        let learner =
            represented(entry.build(&entry.resolve(kind, options)?)?, entry.representation(usual), &schema);
        // A learner that is made for inflection may expect a form to keep its stem.
        let kept = match kind {
            Kind::Table | Kind::Text => 0,
            Kind::Inflection if entry.has_own_coding => 3,
            _ => 1,
        };
        let trial = Trial { learner, schema, kept, is_baseline: entry.family == crate::Family::Baseline };
        for (name, check) in checks {
            let outcome = supported(check(&trial))
                .with_context(|| format!("{} on {kind} data fails: {name}", entry.name))?;
            passed += usize::from(outcome.is_some());
        }
    }
    ensure!(passed > 0, "{} declines every kind of data, so nothing was checked", entry.name);
    Ok(())
}

fn supported<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.is::<Unsupported>() => Ok(None),
        outcome => outcome.map(Some),
    }
}

fn accuracy(model: &dyn Model, test: &Examples) -> Result<f64> {
    let answers = model.predict(&test.inputs)?;
    ensure!(answers.len() == test.inputs.len(), "{} answers for {} inputs", answers.len(), test.inputs.len());
    Ok(answers.iter().zip(&test.targets).filter(|(answer, target)| answer == target).count() as f64
        / answers.len() as f64)
}

struct Trial {
    learner: Box<dyn Learner>,
    schema: Schema,
    /// The letters of an input that its form starts with.
    kept: usize,
    is_baseline: bool,
}

impl Trial {
    /// Inputs of three letters. The first is the label, or decides whether the word gets a suffix.
    fn examples(&self, count: usize, purpose: &str) -> Examples {
        let mut random = generator(purpose, &[]);
        let example = |index: usize| {
            let mut letter = || ["k", "l", "m", "n", "o", "p"][random.random_range(0..6)];
            let letters = [["a", "b"][index % 2], letter(), letter()].map(Symbol::new);
            let ending = match (self.kept, index % 2) {
                (0, _) => Some(letters[0]),
                (_, class) => (class == 1).then(|| Symbol::new("z")),
            };
            let target: Answer = letters[..self.kept].iter().copied().chain(ending).collect();
            (Input::sequence(letters, Vec::new()), target)
        };
        let (inputs, targets) = (0..count).map(example).unzip();
        Examples { inputs, targets }
    }

    fn fit(&self, examples: Examples) -> Result<Box<dyn Model>> {
        let train = TrainSet::new(examples, Examples::default(), self.schema.clone());
        self.learner.fit(&train, &mut FitContext::new(generator("conformance", &[])))
    }

    /// Examples whose label or suffix is that of another example.
    fn shuffled(&self, count: usize, purpose: &str) -> Examples {
        let mut examples = self.examples(count, purpose);
        let mut others = examples.targets.clone();
        others.shuffle(&mut generator(purpose, &[1]));
        let stem = self.kept;
        examples
            .targets
            .iter_mut()
            .zip(others)
            .for_each(|(target, other)| *target = [&target[..stem], &other[stem..]].concat().into());
        examples
    }

    fn learns_a_trivial_mapping(&self) -> Result<()> {
        let accuracy = accuracy(&*self.fit(self.examples(400, "training"))?, &self.examples(100, "test"))?;
        let least = if self.is_baseline { 0.5 } else { 0.95 };
        ensure!(accuracy >= least, "accuracy is {accuracy}");
        Ok(())
    }

    fn is_reproducible(&self) -> Result<()> {
        let (first, second) =
            (self.fit(self.shuffled(200, "training"))?, self.fit(self.shuffled(200, "training"))?);
        let inputs = self.examples(100, "test").inputs;
        ensure!(first.predict(&inputs)? == second.predict(&inputs)?, "the answers differ");
        ensure!(supported(first.save())? == supported(second.save())?, "the saved models differ");
        Ok(())
    }

    fn survives_tiny_sets(&self) -> Result<()> {
        let test = self.examples(10, "test");
        accuracy(&*self.fit(self.examples(1, "training"))?, &test)?;
        let mut one_class = self.examples(200, "training");
        // For a baseline that only edits a stem, a class is an edit.
        let stem = if self.is_baseline && self.kept > 1 { self.kept } else { 0 };
        for target in &mut one_class.targets {
            *target = [&target[..stem], &[Symbol::new("o")]].concat().into();
        }
        ensure!(
            accuracy(&*self.fit(one_class.clone())?, &one_class)? == 1.0,
            "the only class is not always the answer"
        );
        Ok(())
    }

    fn survives_unseen_inputs(&self) -> Result<()> {
        let model = self.fit(self.examples(40, "training"))?;
        let strange = [
            Input::sequence(["x", "y", "ž"].map(Symbol::new), Vec::new()),
            Input::sequence(["a"; 30].map(Symbol::new), vec![Feature::present("NEW")]),
            Input::new(
                [Binding::new("1".into(), Filler::Missing), Binding::new("2".into(), Filler::Number(1.5))],
                Vec::new(),
            ),
            Input::new([Binding::symbol("unknown role", "a")], Vec::new()),
            Input::default(),
        ];
        for inputs in strange.chunks(1).chain([&strange[..], &[]]) {
            ensure!(
                model.predict(inputs)?.len() == inputs.len(),
                "the number of answers is wrong for {inputs:?}"
            );
        }
        Ok(())
    }

    /// The test targets are random too, so anything far above one half is a leak.
    fn stays_at_chance(&self) -> Result<()> {
        let test = self.examples(600, "test");
        let model = self.fit(self.shuffled(200, "training"))?;
        let on_true_targets = accuracy(&*model, &test)?;
        ensure!(on_true_targets < 0.8, "it finds a mapping that training did not show: {on_true_targets}");
        let on_shuffled = accuracy(&*model, &self.shuffled(600, "test"))?;
        ensure!(on_shuffled < 0.58, "accuracy is {on_shuffled}");
        Ok(())
    }

    fn abilities_agree(&self) -> Result<()> {
        let (model, inputs) = (self.fit(self.shuffled(200, "training"))?, self.examples(50, "test").inputs);
        let answers = model.predict(&inputs)?;
        if let Some(saved) = supported(model.save())? {
            ensure!(
                self.learner.load(&saved)?.predict(&inputs)? == answers,
                "the loaded model answers otherwise"
            );
        }
        let scores = supported(model.score(&inputs, &answers))?;
        ensure!(
            scores.iter().flatten().all(|score| *score > 0.0 && *score <= 1.0 + 1e-6),
            "a score is out of range"
        );
        for (index, candidates) in supported(model.top(&inputs, 3))?.unwrap_or_default().iter().enumerate() {
            ensure!(
                candidates.len() <= 3 && candidates.iter().map(|candidate| &candidate.answer).all_unique(),
                "top repeats itself"
            );
            let first = candidates
                .first()
                .filter(|first| first.answer == answers[index])
                .context("top does not start with the answer")?;
            ensure!(
                scores.as_ref().is_none_or(|scores| (scores[index] - first.score).abs() < 1e-4),
                "score and top differ"
            );
        }
        Ok(())
    }
}
