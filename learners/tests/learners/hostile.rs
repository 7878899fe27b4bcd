//! Extreme options, forged model files, and small inputs with a huge cost.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rand::RngExt;
use rand::seq::IndexedRandom;
use serde_json::{Value, json};
use wugbench_learners::datasets::{Kind, generator};
use wugbench_learners::*;

use crate::{assert_mentions, train_set};

/// A few examples that the learner serves, and options that make it small.
fn tiny(entry: &Entry) -> (TrainSet, Options) {
    let small = ["epochs", "fine_epochs", "hidden", "embedding", "form", "sense", "compress"];
    let small = entry.options().iter().filter(|option| small.contains(&option.name.as_str()));
    let options: Options = small.map(|option| (option.name.clone(), json!(2))).collect();
    let mut verbs =
        train_set(Kind::Inflection, "wOk\twOkt\ntOk\ttOkt\nsIN\ts&N\nrIN\tr&N\nkOl\tkOld\nnid\tnidId\n");
    verbs.schema.phonemes = true;
    let sets = [
        verbs,
        train_set(
            Kind::Sentences,
            "dog run## AGENT=DOG;ACTION=RUN\ncat run## AGENT=CAT;ACTION=RUN\ndog eat## AGENT=DOG;ACTION=EAT\n",
        ),
        train_set(Kind::Attachment, "1 saw man with hat N\n2 saw man with lens V\n3 ate pie of lamb N\n"),
        train_set(
            Kind::Text,
            &format!(
                "text\tlabel\n{}",
                "who is it\tquestion\nit is so\tother\nwe are here\tother\n".repeat(4)
            ),
        ),
    ];
    let served = sets.into_iter().find(|train| fit(entry, &options, train).is_ok());
    (served.unwrap_or_else(|| panic!("{} serves none", entry.name)), options)
}

fn fit(entry: &Entry, options: &Options, train: &TrainSet) -> Result<Box<dyn Model>> {
    entry.build(options)?.fit(train, &mut FitContext::new(generator("test", &[])))
}

#[test]
fn an_extreme_option_is_refused_or_gives_a_model() {
    let extremes = json!([0, -1, 1e300, u64::MAX, null, "", {}]);
    for entry in Registry::built_in().entries() {
        let (train, small) = tiny(entry);
        for (option, value) in itertools::iproduct!(entry.options(), extremes.as_array().unwrap()) {
            let options =
                small.clone().into_iter().chain([(option.name.clone(), Value::clone(value))]).collect();
            let answers =
                catch_unwind(AssertUnwindSafe(|| fit(entry, &options, &train)?.predict(&train.inputs)));
            let is_sound = answers
                .is_ok_and(|answers| answers.ok().is_none_or(|answers| answers.len() == train.inputs.len()));
            assert!(is_sound, "{}:{}={value}", entry.name, option.name);
        }
    }
}

/// The checksum stops damage by accident. With one to match, a model may still be nonsense, and the command
/// line reports a panic as a damaged file; but nothing may hang, overflow the stack or take all memory.
#[test]
fn a_forged_model_costs_no_more_than_its_size() {
    let numbers: [&[u8]; 6] = [
        &[0],
        &[1],
        &[0x7f],
        b"\xce\x7f\xff\xff\xff",
        b"\xcf\x00\x00\xff\xff\xff\xff\xff\xff",
        b"\xdd\xff\xff\xff\xff",
    ];
    for entry in Registry::built_in().entries() {
        let (train, options) = tiny(entry);
        let (learner, saved) =
            (entry.build(&options).unwrap(), fit(entry, &options, &train).unwrap().save().unwrap());
        let (mut random, mut refused) = (generator(entry.name, &[]), 0);
        // In MessagePack a byte below 32 is mostly a small number: a size, a count or an index.
        let places: Vec<usize> = (0..saved.len()).filter(|&place| saved[place] < 32 || place < 200).collect();
        for _ in 0..300 {
            let places = if random.random() { &places[..] } else { &places[..places.len().min(200)] };
            let (mut forged, place) = (saved.clone(), *places.choose(&mut random).unwrap());
            forged.splice(place..=place, numbers[random.random_range(0..numbers.len())].to_vec());
            let outcome = catch_unwind(AssertUnwindSafe(|| {
                let model = learner.load(&forged)?;
                _ = model.explain(&Explain {
                    format: Format::Text,
                    schema: &train.schema,
                    inputs: &train.inputs[..1],
                });
                model.predict(&train.inputs)
            }));
            refused += usize::from(!matches!(outcome, Ok(Ok(_))));
        }
        assert!(refused > 0, "{} accepts anything", entry.name);
    }
}

#[test]
fn a_huge_cost_is_refused_before_it_is_paid() {
    let registry = Registry::built_in();
    let refusal = |learner, options: Value, train: &TrainSet| {
        let error = fit(registry.get(learner).unwrap(), options.as_object().unwrap(), train).err().unwrap();
        assert!(error.is::<Unsupported>());
        error.to_string()
    };
    let text = format!("text\tlabel\n{}\ta\n{}", "a ".repeat(4999), "b c\tb\n".repeat(50_000));
    assert_mentions(&refusal("spa", json!({}), &train_set(Kind::Text, &text)), &["4999 attributes", "limit"]);
    let verbs = train_set(Kind::Inflection, "go\twent\n");
    assert_mentions(&refusal("seq2seq", json!({ "hidden": 2048, "ensemble": 100 }), &verbs), &["limit"]);

    let row = |cell: &dyn Fn(usize) -> String| (0..1001).map(cell).collect::<Vec<_>>().join(",") + "\n";
    let rows = (0..40).map(|line| row(&|column| ["a", "b"][(line + column) % 2].to_owned()));
    let wide = row(&|column| format!("c{column}")) + &rows.collect::<String>();
    let snow = crate::fit("snow", json!({ "conjunctions": 16 }), Kind::Table, &wide);
    assert_mentions(&snow.explanation(), &["conjunctions of up to 1 units"]);
}
