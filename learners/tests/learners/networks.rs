use serde_json::json;
use wugbench_learners::datasets::{Kind, generator};
use wugbench_learners::prod_srn::ProdSrn;
use wugbench_learners::{Epoch, Examples, FitContext, Learner, TrainSet};

use crate::{train_set, try_fit};

const NOUNS: [&str; 8] = ["cat", "cow", "fox", "hen", "owl", "pig", "rat", "dog"];

/// `X chases Y` for each pair that `keep` admits.
fn chases(keep: impl Fn(&str) -> bool) -> String {
    let pairs = NOUNS.iter().flat_map(|agent| NOUNS.iter().map(move |patient| (agent, patient)));
    let pairs = pairs.filter(|(agent, patient)| agent != patient && keep(patient));
    pairs
        .map(|(agent, patient)| format!("{agent} chases {patient}## AGENT={agent}_;PATIENT={patient}_\n"))
        .collect()
}

#[test]
fn only_the_dual_path_says_a_word_in_a_new_role() {
    let (training, dog_as_patient) = (chases(|patient| patient != "dog"), chases(|patient| patient == "dog"));
    let right = |learner, text: &str| {
        let model =
            try_fit(learner, json!({ "batch": 8, "epochs": 100 }), &train_set(Kind::Sentences, &training))
                .unwrap();
        model
            .answers(text)
            .iter()
            .zip(text.lines())
            .filter(|(answer, line)| line.starts_with(&format!("{answer}##")))
            .count()
    };
    assert_eq!((right("dual-path", &training), right("prod-srn", &training)), (49, 49));
    assert_eq!((right("dual-path", &dog_as_patient), right("prod-srn", &dog_as_patient)), (7, 0));
}

#[test]
fn a_loss_that_is_not_a_number_fails_the_fit() {
    for learner in ["prod-srn", "dual-path"] {
        let outcome = try_fit(
            learner,
            json!({ "optimiser": "sgd", "rate": 1e38 }),
            &train_set(Kind::Sentences, &chases(|_| true)),
        );
        assert!(outcome.err().unwrap().to_string().contains("NaN"));
    }
}

#[test]
fn validation_data_picks_the_epoch() {
    let mut train = train_set(Kind::Sentences, &chases(|_| true));
    let first_and_final = |train: &TrainSet| {
        let mut first = None;
        let mut observer = |epoch: &Epoch| {
            first.get_or_insert_with(epoch.model);
            Ok(())
        };
        let learner = ProdSrn::default();
        let random = generator("test", &[]);
        let last = learner.fit(train, &mut FitContext::new(random).observed_by(&mut observer));
        [first.unwrap(), last.unwrap()].map(|model| model.predict(&train.inputs).unwrap())
    };
    let [early, late] = first_and_final(&train);
    assert!(early != late && late == train.targets);
    train.validation = Examples { inputs: train.inputs.clone(), targets: early.clone() };
    assert_eq!(first_and_final(&train)[1], early);
}

#[test]
fn only_event_semantics_tell_two_constructions_apart() {
    let text = chases(|_| true)
        .lines()
        .map(|line| format!("{line};EVENT-SEM=PLAIN\nwell {line};EVENT-SEM=WELL\n"))
        .collect::<String>();
    let train = train_set(Kind::Sentences, &text);
    let right = |learner| {
        let answers = try_fit(learner, json!({ "batch": 8, "epochs": 60 }), &train)
            .unwrap()
            .model
            .predict(&train.inputs)
            .unwrap();
        answers.iter().zip(&train.targets).filter(|(answer, target)| answer == target).count()
    };
    assert_eq!(["dual-path", "linked-path", "no-event-semantics"].map(right), [112, 112, 56]);
}

#[test]
fn a_lesion_damages_a_copy_of_one_pathway() {
    let train = train_set(Kind::Sentences, &chases(|_| true));
    let model = try_fit("dual-path", json!({ "batch": 8, "epochs": 60 }), &train).unwrap().model;
    let after = |lesion: &str| {
        let damaged = model.lesioned(&lesion.parse().unwrap(), &mut generator("lesion", &[]))?;
        damaged.predict(&train.inputs)
    };
    // Without `what`, nothing of the message's concepts reaches the first word.
    let without_what = after("what_to_word:1").unwrap();
    assert!(without_what.iter().all(|answer| answer.first() == without_what[0].first()));
    assert_ne!(after("what_to_word:1:random").unwrap(), train.targets);
    assert_eq!(after("what_to_word:0").unwrap(), train.targets);
    assert!(after("hidden_to_what:0.5").unwrap_err().to_string().contains("no pathway"));
}

#[test]
fn claspnet_remembers_earlier_words_and_answers_alike_in_any_company() {
    let sentence = |(first, label): (&str, u8)| {
        format!("{first}\t0\t{label}\n{first} , it\t1\t{label}\n{first} , it ran\t1\t{label}\n")
    };
    let text =
        "sentence\tlater\tnegative\n".to_owned() + &[("yes", 0), ("no", 1)].map(sentence).concat().repeat(40);
    let train = train_set(Kind::Clauses, &text);
    let model = try_fit("claspnet", json!({ "margin": 0.2 }), &train).unwrap();
    assert_eq!(model.model.predict(&train.inputs).unwrap(), train.targets);
    assert_eq!(model.answers("no , it ran\n"), ["1\t1"]);
    let blind = try_fit("claspnet", json!({ "margin": 0.2, "inputs": "meaning" }), &train).unwrap();
    assert_eq!(blind.answers("no , it ran\n"), ["1\t?"], "no word here has a meaning");
}
