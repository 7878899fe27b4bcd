use std::collections::HashSet;

use itertools::Itertools;
use wugbench_datasets::english::{self, AnswerType};

use wugbench_datasets::tasks::Task;
use wugbench_datasets::{Binding, Example, Protocol, Sampling, Source};

use crate::assert_mentions;

fn count<'a>(examples: impl IntoIterator<Item = &'a Example>, tag: &str) -> usize {
    examples.into_iter().filter(|example| example.tags[0].name() == tag).count()
}

#[test]
fn the_listed_tasks_have_their_documented_counts() {
    let Source::Listed(verbs) = Task::named("past-tense").unwrap().load().unwrap() else { panic!() };
    assert_eq!((count(verbs.examples(), "regular"), count(verbs.examples(), "irregular")), (1256, 148));
    assert_eq!(verbs.examples().iter().map(|verb| verb.frequency).sum::<f64>(), 86_109.0);
    assert_eq!(verbs.examples().iter().filter(|verb| !verb.alternatives.is_empty()).count(), 30);
    assert_eq!(verbs.schema.write_answer(&verbs.examples()[0].target), "waz");

    let Source::Listed(quadruples) = Task::named("attachment").unwrap().load().unwrap() else { panic!() };
    let (train, test) =
        (&quadruples.examples()[quadruples.train_rows()], &quadruples.examples()[quadruples.test_rows()]);
    assert_eq!(
        [count(train, "V"), count(train, "N"), count(test, "V"), count(test, "N")],
        [4062, 2932, 835, 567]
    );
}

#[test]
fn the_sentences_follow_changs_design() {
    let split = Protocol::new(Sampling::Disjoint, 1)
        .draw(&Task::named("sentences").unwrap().load().unwrap(), 0)
        .unwrap()
        .remove(0);
    let messages: HashSet<_> = split.train.iter().map(|example| &example.input).collect();
    assert_eq!((messages.len(), split.test.len()), (501, 2000));
    assert!(split.test.iter().all(|example| !messages.contains(&example.input)));
    let dog_is_goal = |example: &Example| example.input.bindings.contains(&Binding::symbol("GOAL", "DOG"));
    assert!(!split.train.iter().any(dog_is_goal) && split.test.iter().any(dog_is_goal));

    let all = split.train.iter().chain(split.test.iter()).collect_vec();
    assert_eq!(all.iter().flat_map(|example| example.target.iter()).unique().count(), 63);
    assert_eq!(all.iter().flat_map(|example| example.input.symbols()).unique().count(), 54);
    assert_eq!(all.iter().map(|example| example.tags[0]).unique().count(), 13);
    assert_eq!(all.iter().map(|example| example.target.len()).max(), Some(12));
    let mean_length = split.train.iter().map(|example| example.target.len()).sum::<usize>() as f64 / 501.0;
    assert!((7.5..8.1).contains(&mean_length), "{mean_length}");
    assert!(
        all.iter().all(|example| example.input.bindings.is_sorted_by_key(|binding| binding.role())),
        "order must not leak"
    );
}

#[test]
fn the_past_tense_takes_options() {
    let Source::Listed(verbs) = Task::load_named("past-tense:lexicon=all:symbols=spelling").unwrap() else {
        panic!()
    };
    assert_eq!(
        (verbs.examples().len(), verbs.schema.write_answer(&verbs.examples()[0].target)),
        (3071, "was".to_owned())
    );
    assert_mentions(
        &Task::load_named("past-tense:symbols=speling").unwrap_err().to_string(),
        &["did you mean `spelling`"],
    );
    assert_mentions(
        &Task::load_named("attachment:lexicon=all").unwrap_err().to_string(),
        &["unknown task option"],
    );
}

#[test]
fn answers_get_the_first_type_that_fits() {
    let Source::Listed(verbs) = Task::load_named("past-tense").unwrap() else { panic!() };
    for verb in verbs.examples() {
        let is_regular = *verb.target == english::regular_past(&verb.input.symbols().collect_vec());
        assert_eq!(is_regular, verb.tags[0].name() == "regular");
    }
    let sing = verbs.examples().iter().find(|verb| verb.group == Some("sIN".into())).unwrap();
    let types = ["s&N", "sINd", "s&Nd", "sIN", "sN", "NsIN", "s6N", "sIm"]
        .map(|answer| AnswerType::of(sing, &verbs.schema.read_answer(answer)).to_string());
    assert_eq!(
        types,
        [
            "correct",
            "regularised",
            "regularised",
            "no-change",
            "impossible",
            "impossible",
            "vowel-change",
            "consonant-change"
        ]
    );
}

#[test]
fn the_questions_have_their_documented_sizes_and_no_final_marks() {
    let Source::Listed(sentences) = Task::load_named("questions").unwrap() else { panic!() };
    assert_eq!((sentences.train_rows().len(), sentences.test_rows().len()), (10_468, 2618));
    let examples = sentences.examples();
    let labels = examples.iter().map(|example| example.target[0].name()).unique().sorted().collect_vec();
    assert_eq!(labels, ["other", "question"]);
    for example in examples {
        let last = example.input.symbols().last().unwrap();
        assert!(![".", "?", "!"].contains(&last.name()), "{}", sentences.schema.write_input(&example.input));
    }

    // Tuning must not see the test part.
    let Source::Listed(tuning) = Task::load_named("questions:test=dev").unwrap() else { panic!() };
    assert_eq!(tuning.examples().len(), 10_468);
    let training: HashSet<_> =
        examples[sentences.train_rows()].iter().map(|example| &example.input).collect();
    assert!(tuning.examples().iter().all(|example| training.contains(&example.input)));
}

#[test]
fn the_last_value_of_an_option_counts() {
    let source = Task::load_named("past-tense:symbols=spelling:symbols=phonemes").unwrap();
    assert!(source.schema().phonemes);
}

#[test]
fn a_named_set_that_lacks_a_column_is_refused() {
    let outcome = Task::load_from("wugs", &|_| Ok(crate::file("lemma_ipa\tpast_ipa\na\n")));
    assert_mentions(&outcome.unwrap_err().to_string(), &["line 2", "`past_ipa` is missing"]);
}
