mod backoff;
mod cognitive;
mod constructions;
mod hostile;
mod inflection;
mod networks;
mod patterns;
mod ripper;
mod simple_rule;
mod snow;
mod spa;

use serde_json::{Value, json};
use wugbench_learners::datasets::read::{self, File};
use wugbench_learners::datasets::{Input, Kind, Representation, Schema, generator};
use wugbench_learners::*;

/// A model of the data in a text, with the text's schema.
struct Fitted {
    model: Box<dyn Model>,
    schema: Schema,
}

fn options(value: Value) -> Options {
    serde_json::from_value(value).unwrap()
}

fn train_set(kind: Kind, text: &str) -> TrainSet {
    let reading = read::read(
        &File::new("test", text.into()),
        &read::Options { kind: Some(kind), ..Default::default() },
    )
    .unwrap();
    let examples = Examples::new(reading.examples.iter());
    TrainSet::new(examples, Examples::default(), reading.schema)
}

fn try_fit(learner: &str, given: Value, train: &TrainSet) -> Result<Fitted> {
    let (registry, kind) = (Registry::built_in(), train.schema.kind);
    let (entry, usual) = (
        registry.get(learner)?,
        if kind == Kind::Inflection { Representation::Left } else { default_representation(kind) },
    );
    let learner = represented(entry.build(&options(given))?, entry.representation(usual), &train.schema);
    Ok(Fitted {
        model: learner.fit(train, &mut FitContext::new(generator("test", &[])))?,
        schema: train.schema.clone(),
    })
}

fn fit(learner: &str, given: Value, kind: Kind, text: &str) -> Fitted {
    try_fit(learner, given, &train_set(kind, text)).unwrap()
}

impl Fitted {
    fn inputs(&self, text: &str) -> Vec<Input> {
        read::read_inputs(&File::new("test", text.into()), &self.schema, &Default::default()).unwrap()
    }

    fn answers(&self, text: &str) -> Vec<String> {
        self.model
            .predict(&self.inputs(text))
            .unwrap()
            .iter()
            .map(|answer| self.schema.write_answer(answer))
            .collect()
    }

    /// The model's belief in an answer to one input.
    fn score(&self, input: &str, answer: &str) -> f64 {
        self.model.score(&self.inputs(input), &[self.schema.read_answer(answer)]).unwrap()[0]
    }

    /// The rule that answers one input.
    fn reason(&self, input: &str) -> Option<String> {
        let request = Explain { format: Format::Text, schema: &self.schema, inputs: &self.inputs(input) };
        self.model.reasons(&request).unwrap().remove(0)
    }

    fn explanation(&self) -> String {
        self.model.explain(&Explain { format: Format::Text, schema: &self.schema, inputs: &[] }).unwrap()
    }
}

#[track_caller]
fn assert_near(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-4, "{found} should be {expected}");
}

#[track_caller]
fn assert_mentions(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "`{text}` should mention {parts:?}");
}

#[test]
fn every_registered_learner_conforms() {
    for entry in Registry::built_in().entries() {
        // The LSTMs' presets are for real languages, and more than these trials need.
        let is_slow = entry.options().iter().any(|option| option.name == "ensemble");
        conformance::check(
            entry,
            &options(if is_slow {
                json!({ "epochs": 12, "ensemble": 2, "hidden": 24, "dropout": 0.1 })
            } else {
                json!({})
            }),
        )
        .unwrap();
        for &kind in Kind::ALL {
            entry.resolve(kind, &Options::new()).unwrap();
        }
        assert!(
            entry.options().iter().all(|option| !option.description.is_empty()),
            "{} has an undocumented option",
            entry.name
        );
    }
}

#[test]
fn a_learner_that_does_not_learn_does_not_conform() {
    let registry = Registry::default().with::<majority::Majority>("lazy", Family::Symbolic, "");
    assert!(
        conformance::check(&registry.entries()[0], &Options::new())
            .unwrap_err()
            .to_string()
            .contains("trivial mapping")
    );
}

#[test]
fn options_are_checked_and_override_presets() {
    let registry = Registry::built_in();
    let resolve = |learner, given| registry.get(learner).unwrap().resolve(Kind::Inflection, &options(given));
    let resolved = resolve("prod-srn", json!({ "epochs": 3 })).unwrap();
    assert_eq!(
        (&resolved["epochs"], &resolved["hidden"], &resolved["optimiser"]),
        (&json!(3), &json!(128), &json!("adam"))
    );
    // A given number of epochs is exact, and an unset option is no part of a cell's key.
    assert!(
        !resolved.contains_key("updates") && resolve("prod-srn", json!({})).unwrap().contains_key("updates")
    );
    for (learner, given, advice) in [
        ("prod-srn", json!({ "hiden": 3 }), "did you mean `hidden`"),
        ("dual-path", json!({ "hidden": 0 }), "at least 1"),
        ("dual-path", json!({ "batch": 0 }), "from 1"),
        ("spa", json!({ "criterion": "best" }), "gain-ratio"),
        ("spa", json!({ "m": 1.5 }), "m=1.5"),
        ("majority", json!({ "m": 1 }), "there are none"),
    ] {
        let message = resolve(learner, given).unwrap_err().to_string();
        assert!(message.contains(advice), "{message}");
    }
}

#[test]
fn the_baselines_answer_as_their_names_say() {
    let table = "a,b,c,label\nx,x,x,one\nx,y,y,two\nz,y,y,three\nz,z,z,three\n";
    assert_eq!(fit("majority", json!({}), Kind::Table, table).answers("x,x,x"), ["three"]);
    assert_eq!(
        fit("memory", json!({}), Kind::Table, table).answers("x,x,q\nx,y,q\nq,y,y\nz,q,q\n"),
        ["one", "two", "two", "three"]
    );
}
