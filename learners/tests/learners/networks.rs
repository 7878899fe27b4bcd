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
