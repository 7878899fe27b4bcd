use std::collections::HashSet;

use itertools::Itertools;
use proptest::prelude::*;
use wugbench_datasets::tasks::Task;
use wugbench_datasets::{Counts, Dataset, Overlap, Part, Protocol, Sampling, Source, Split, SplitBy};

use crate::{assert_mentions, reading};

fn verbs() -> Source {
    Task::named("past-tense").unwrap().load().unwrap()
}

fn sized(sampling: Sampling, train_sizes: &[usize], test_size: usize) -> Protocol {
    Protocol { train_sizes: train_sizes.into(), test_size: Some(test_size), ..Protocol::new(sampling, 1) }
}

/// Lemma `i` has `forms[i]` forms.
fn paradigms(forms: &[usize]) -> Source {
    let rows = forms.iter().enumerate().flat_map(|(lemma, &count)| {
        (0..count).map(move |form| format!("v{lemma}x\tv{lemma}x{form}\tV;{form}\n"))
    });
    let read = reading(&format!("lemma\tform\ttags\n{}", rows.collect::<String>()));
    Dataset::new(read.schema, read.examples).into()
}

fn one(protocol: &Protocol, source: &Source, draw: usize) -> Split {
    protocol.draw(source, draw).unwrap().remove(0)
}

#[test]
fn sizes_nest_and_share_one_test_part() {
    for source in [
        verbs(),
        Task::named("sentences").unwrap().load().unwrap(),
        Task::named("attachment").unwrap().load().unwrap(),
    ] {
        for sampling in [Sampling::Disjoint, Sampling::Pac, Sampling::Fixed, Sampling::Frequency] {
            let [small, large] = &sized(sampling, &[50, 400], 100).draw(&source, 3).unwrap()[..] else {
                panic!()
            };
            assert_eq!((small.train.len(), large.train.len(), large.test.len()), (50, 400, 100));
            assert!(
                small.train.iter().eq(large.train.iter().take(50)) && small.test.iter().eq(large.test.iter())
            );
            assert!(sampling == Sampling::Pac || large.overlap().0.item == 0);
        }
    }
}

#[test]
fn a_split_depends_on_the_seed_and_the_repeat() {
    let (source, protocol) = (verbs(), sized(Sampling::Disjoint, &[1000], 300));
    let first = one(&protocol, &source, 0).hash();
    assert_eq!(first, one(&protocol, &verbs(), 0).hash());
    assert_ne!(first, one(&protocol, &source, 1).hash());
    assert_ne!(first, one(&Protocol { seed: 2, ..protocol }, &source, 0).hash());
}

#[test]
fn fixed_repeats_change_only_the_order() {
    let (source, protocol) = (verbs(), sized(Sampling::Fixed, &[100, 1000], 300));
    for (first, second) in protocol.draw(&source, 0).unwrap().iter().zip(protocol.draw(&source, 1).unwrap()) {
        assert_eq!(first.hash(), second.hash());
        assert_ne!(first.order_hash(), second.order_hash());
    }
}

#[test]
fn a_part_of_a_given_training_set_is_drawn_anew() {
    let source = Task::named("attachment").unwrap().load().unwrap();
    let same_examples = |protocol: &Protocol| {
        let [first, second] = [0, 1].map(|repeat| protocol.draw(&source, repeat).unwrap());
        assert!(second[1].train.rows().starts_with(second[0].train.rows()));
        assert_eq!(first[0].test.rows(), second[0].test.rows());
        [0, 1].map(|size| first[size].hash() == second[size].hash())
    };
    let protocol = sized(Sampling::Fixed, &[500, 6994], 300);
    assert_eq!(same_examples(&protocol), [false, true]);
    assert_eq!(same_examples(&Protocol { redraws: false, ..protocol }), [true, true]);
}

#[test]
fn frequency_decides_what_is_drawn() {
    let source = verbs();
    let count_be = |part: &Part| part.iter().filter(|verb| verb.group == Some("bi".into())).count();
    // `be` has 19.4% of the tokens.
    let with_replacement = count_be(&one(&sized(Sampling::Pac, &[10_000], 10), &source, 0).train);
    assert!((1820..2060).contains(&with_replacement), "{with_replacement}");
    let first_draws: usize =
        (0..400).map(|draw| count_be(&one(&sized(Sampling::Frequency, &[1], 1), &source, draw).train)).sum();
    assert!((54..102).contains(&first_draws), "{first_draws}");
    assert_eq!(count_be(&one(&sized(Sampling::Frequency, &[200], 10), &source, 0).train), 1);
}

#[test]
fn folds_are_stratified_and_test_everything_once() {
    let (source, protocol) = (verbs(), Protocol::new(Sampling::Kfold, 1));
    let folds = (0..protocol.draws()).map(|fold| one(&protocol, &source, fold)).collect_vec();
    assert_eq!(folds.iter().flat_map(|fold| fold.test.iter()).map(|verb| verb.group).unique().count(), 1404);
    for fold in &folds {
        assert_eq!((fold.train.len() + fold.test.len(), fold.overlap().0.item), (1404, 0));
        assert!(
            (14..=15).contains(&fold.test.iter().filter(|verb| verb.tags[0].name() == "irregular").count())
        );
    }
}

#[test]
fn too_large_a_split_is_refused_with_both_numbers() {
    for sampling in [Sampling::Disjoint, Sampling::Fixed, Sampling::Frequency] {
        assert_mentions(
            &sized(sampling, &[1200], 300).draw(&verbs(), 0).unwrap_err().to_string(),
            &["1200", "300", "1404"],
        );
    }
    assert_eq!(one(&sized(Sampling::Disjoint, &[1104], 300), &verbs(), 0).train.len(), 1104);
}

#[test]
fn overlap_is_counted_by_item_group_and_tag_set() {
    let read = reading(
        "go\twent\tV;PST\ngo\tgoed\tV;PST\nrun\truns\tV;PRS\ngo\twent\tV;PST\nrun\tran\tV;PST\nsit\tsitting\tV;PTCP\n",
    );
    let (train, test) = read.examples.split_at(3);
    let source = Dataset::with_parts(read.schema.clone(), train.into(), test.into(), Vec::new()).into();
    let split = one(&Protocol::new(Sampling::Fixed, 1), &source, 0);
    assert_eq!(
        split.overlap().0,
        Overlap { item: 1, group: 2, tagset: Some(2), conflicts: 1, unlearnable: Some(1) }
    );
}

#[test]
fn each_unit_of_splitting_stays_on_one_side() {
    let source = paradigms(&[10; 20]);
    let overlap = |split_by| {
        one(&Protocol { split_by, ..Protocol::new(Sampling::Disjoint, 1) }, &source, 0).overlap().0
    };
    assert_eq!(
        overlap(SplitBy::Lemma),
        Overlap { item: 0, group: 0, tagset: Some(40), conflicts: 0, unlearnable: None }
    );
    assert_eq!(
        overlap(SplitBy::Form),
        Overlap { item: 0, group: 40, tagset: Some(40), conflicts: 0, unlearnable: None }
    );
    assert_eq!(
        overlap(SplitBy::Tagset),
        Overlap { item: 0, group: 40, tagset: Some(0), conflicts: 0, unlearnable: None }
    );
}

fn counted(train: [usize; 2], test: [usize; 2]) -> Protocol {
    let counts = |[regular, irregular]: [usize; 2]| {
        Counts::from([("regular".into(), regular), ("irregular".into(), irregular)])
    };
    Protocol { counts: Some([counts(train), counts(test)]), ..Protocol::new(Sampling::Disjoint, 1) }
}

#[test]
fn counts_give_each_part_its_number_of_each_class() {
    let classes = |part: &Part| {
        ["regular", "irregular"].map(|class| part.iter().filter(|verb| verb.tags[0].name() == class).count())
    };
    // The two parts need all 148 irregular verbs.
    let (source, protocol) = (verbs(), counted([50, 118], [0, 30]));
    let splits = [0, 1].map(|draw| one(&protocol, &source, draw));
    for split in &splits {
        assert_eq!((classes(&split.train), classes(&split.test)), ([50, 118], [0, 30]));
        assert_eq!(split.overlap().0.group, 0);
    }
    assert_ne!(splits[0].hash(), splits[1].hash());
}

#[test]
fn impossible_counts_are_refused() {
    let refusal = |protocol: Protocol| protocol.draw(&verbs(), 0).unwrap_err().to_string();
    assert_mentions(&refusal(counted([50, 119], [0, 30])), &["too few", "`irregular`", "119"]);
    assert_mentions(
        &refusal(Protocol { test_size: Some(10), ..counted([5, 5], [5, 5]) }),
        &["place of sizes"],
    );
    let misspelt = Counts::from([("reglar".into(), 5)]);
    assert_mentions(
        &refusal(Protocol { counts: Some([misspelt.clone(), misspelt]), ..counted([5, 5], [5, 5]) }),
        &["did you mean `regular`"],
    );
}

#[test]
fn a_vocabulary_without_noise_grows_in_order_of_frequency() {
    let protocol = Protocol { noise: Some(0.0), ..sized(Sampling::Growth, &[], 300) };
    let stages = protocol.draw(&verbs(), 0).unwrap();
    assert_eq!(
        stages.iter().map(|stage| stage.train.len()).collect_vec(),
        [10, 20, 50, 100, 200, 500, 1000, 1104]
    );
    let last = stages.last().unwrap();
    assert!(last.train.iter().is_sorted_by(|a, b| a.frequency >= b.frequency));
    assert_eq!(last.overlap().0.group, 0);
    for stage in &stages {
        assert!(stage.train.iter().eq(last.train.iter().take(stage.train.len())));
        assert!(stage.test.iter().eq(last.test.iter()));
    }
}

#[test]
fn noise_reorders_a_vocabulary_but_frequent_words_still_come_early() {
    let source = verbs();
    for child in 0..5 {
        let stages = sized(Sampling::Growth, &[20, 1104], 300).draw(&source, child).unwrap();
        assert!(!stages[1].train.iter().is_sorted_by(|a, b| a.frequency >= b.frequency));
        // An even draw of 20 verbs would have about 2% of the tokens.
        let [early, all] =
            [0, 1].map(|stage| stages[stage].train.iter().map(|verb| verb.frequency).sum::<f64>());
        assert!(early > 0.2 * all, "{early} of {all}");
    }
}

#[test]
fn growth_needs_frequencies_and_noise_needs_growth() {
    let refusal = |protocol: Protocol, source| protocol.draw(&source, 0).unwrap_err().to_string();
    let growth = || Protocol::new(Sampling::Growth, 1);
    assert_mentions(&refusal(growth(), paradigms(&[2; 20])), &["frequency column"]);
    assert_mentions(&refusal(growth(), Task::load_named("sentences").unwrap()), &["frequencies"]);
    assert_mentions(&refusal(Protocol { noise: Some(-1.0), ..growth() }, verbs()), &["between 0 and 100"]);
    assert_mentions(
        &refusal(Protocol { noise: Some(1.0), ..Protocol::new(Sampling::Disjoint, 1) }, verbs()),
        &["--sampling growth"],
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_lemma_is_in_two_parts(
        forms in prop::collection::vec(1..6usize, 20..40),
        sampling in prop::sample::select(&[Sampling::Disjoint, Sampling::Kfold, Sampling::Fixed, Sampling::Frequency][..]),
        test_size in prop::option::of(1..8usize),
        seed: u64,
    ) {
        let test_size = test_size.filter(|_| sampling != Sampling::Kfold);
        let split = one(&Protocol { test_size, dev_share: Some(0.2), ..Protocol::new(sampling, seed) }, &paradigms(&forms), 0);
        let lemmas = [&split.train, &split.dev, &split.test].map(|part| part.iter().map(|example| example.group).collect::<HashSet<_>>());
        prop_assert!(lemmas.iter().all(|part| !part.is_empty()) && lemmas.iter().flatten().all_unique());
        match test_size {
            Some(size) => prop_assert_eq!(split.test.len(), size),
            None => prop_assert_eq!(split.train.len() + split.dev.len() + split.test.len(), forms.iter().sum::<usize>()),
        }
    }
}
