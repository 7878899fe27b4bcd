use std::collections::HashSet;

use itertools::Itertools;
use wugbench_datasets::english::{self, AnswerType};
use wugbench_datasets::grammar::Grammar;
use wugbench_datasets::tasks::Task;
use wugbench_datasets::{Binding, Example, Protocol, Sampling, Source, generator};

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
fn a_grammar_binds_concepts_to_the_enclosing_role() {
    let grammar = Grammar::parse("g", "s = @same X<np> is Y=X ACT:now* +E:0.5\nnp = the/DEF cat*").unwrap();
    let example = grammar.generate(&mut generator("test", &[])).unwrap().unwrap();
    let schema = Source::Generated(grammar.into()).schema();
    assert_eq!(schema.write_answer(&example.target), "the cat is the cat now");
    assert_eq!(schema.write_input(&example.input), "ACT=NOW;X=DEF,CAT;Y=DEF,CAT;EVENT-SEM=E:0.5");
}

#[test]
fn a_faulty_grammar_is_refused_and_never_looped_on() {
    let fault = |text| {
        let source = Grammar::parse("g", text).map(|grammar| Source::Generated(grammar.into()));
        source
            .and_then(|source| Protocol::new(Sampling::Disjoint, 1).draw(&source, 0))
            .unwrap_err()
            .to_string()
    };
    assert_mentions(&fault("s = X<noun>\n  | X<nuon>\nnoun = cat*"), &["line 2", "did you mean `noun`"]);
    assert_mentions(&fault("s = a <s>"), &["line 1", "recurse"]);
    assert_mentions(&fault("s = X:cat* | X:dog*"), &["ran out", "2 of 501"]);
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
