//! WordNet, classes of words as features, and their random controls.

use itertools::Itertools;
use wugbench_datasets::wordnet::{NOUNS, VERBS};
use wugbench_datasets::{Coder, Feature, Input, Representation, Schema, Symbol, generator};

use crate::{assert_mentions, reading};

/// Codes the quadruples, one on each line, after fitting on them. `lexicon` has words and their classes.
fn coded(name: &str, lexicon: &[(&str, &str)], quadruples: &str, seed: u64) -> Vec<Input> {
    let read = reading(
        &quadruples
            .lines()
            .map(|line| format!("{line} V\n").replace(' ', "\t"))
            .fold("verb\tn1\tprep\tn2\tlabel\n".to_owned(), |all, row| all + &row),
    );
    let lexicon = lexicon.iter().map(|&(word, class)| (Symbol::new(word), Feature::present(class))).collect();
    let schema = Schema { lexicon, ..read.schema };
    let inputs = read.examples.into_iter().map(|example| example.input).collect_vec();
    Coder::fit(name.parse().unwrap(), &schema, &inputs, &mut generator("test", &[seed]))
        .encode(&schema, &inputs)
}

/// The classes of the word at a place of the quadruple, in alphabetical order.
fn classes(input: &Input, place: usize) -> Vec<&'static str> {
    let start = format!("{} is ", input.bindings[place].role());
    let end = format!(" & prep={}", input.bindings[2].filler());
    let own = input.features.iter().filter_map(|feature| feature.name.name().strip_prefix(&start));
    own.map(|class| class.strip_suffix(&end).unwrap()).sorted().collect()
}

#[test]
fn lemmas_follow_morphys_rules_and_exceptions() {
    assert_eq!(
        ["Dogs", "boxes", "churches", "ladies", "firemen", "geese", "glass", "Blickets"]
            .map(|noun| NOUNS.lemma(noun)),
        ["dog", "box", "church", "lady", "fireman", "goose", "glass", "blickets"]
    );
    assert_eq!(
        ["walks", "carries", "pushes", "baked", "walked", "making", "stopped", "went"]
            .map(|verb| VERBS.lemma(verb)),
        ["walk", "carry", "push", "bake", "walk", "make", "stop", "go"]
    );
}

#[test]
fn a_word_is_lemmatised_by_its_role() {
    assert_eq!(
        coded("lemmas", &[], "Leaves leaves With mice", 0)[0].symbols().join(" "),
        "leave leaf with mouse"
    );
}

#[test]
fn the_hierarchy_is_wordnets() {
    let levels = NOUNS.levels("dog").map(|level| level.iter().sorted().join(" ")).collect_vec();
    assert_eq!(levels[..3], ["dog.1", "canine.2 domestic_animal.1", "animal.1 carnivore.1"]);
    // The path through `canine` has 13 steps.
    assert_eq!(levels[13..], ["entity.1"]);
    assert_eq!(VERBS.levels("walk").collect_vec(), [["walk.1"], ["travel.1"]]);
    assert_eq!(NOUNS.levels("blicket").count(), 0);
}

#[test]
fn a_level_gives_nouns_one_layer_of_synsets() {
    let at = |level| {
        let input = &coded(level, &[], "walked dogs to automobiles", 0)[0];
        [0, 1, 3].map(|place| classes(input, place).join(" "))
    };
    assert_eq!(at("synsets"), ["", "dog.1", "car.1"]);
    assert_eq!(at("hypernyms-1"), ["", "canine.2 domestic_animal.1", "motor_vehicle.1"]);
    assert_eq!(at("hypernyms-19"), ["", "entity.1", "entity.1"]);
}

#[test]
fn hypernyms_give_nouns_and_verbs_every_synset_above_them() {
    let input = &coded("hypernyms", &[], "walked dogs to blickets", 0)[0];
    assert_eq!(classes(input, 0), ["travel.1", "walk.1"]);
    assert_eq!(
        classes(input, 1).join(" "),
        "animal.1 canine.2 carnivore.1 chordate.1 dog.1 domestic_animal.1 entity.1 living_thing.1 \
         mammal.1 object.1 organism.1 physical_entity.1 placental.1 vertebrate.1 whole.2"
    );
    assert_eq!(classes(input, 3), [""; 0]);
}

#[test]
fn corelex_and_word_lists_share_a_lexicon_and_stay_apart() {
    let lexicon = [
        ("fish", "corelex:anf"),
        ("fork", "corelex:art"),
        ("Fork", "tool"),
        ("fork", "metal"),
        ("fish", "food"),
    ];
    let under = |name| {
        let input = &coded(name, &lexicon, "fished pike with forks", 0)[0];
        [0, 1, 3].map(|place| classes(input, place).join(" "))
    };
    assert_eq!(under("corelex"), ["", "", "art"]);
    assert_eq!(under("lists"), ["food", "", "metal tool"]);
}

const LISTS: [(&str, &str); 7] = [
    ("dog", "animal"),
    ("cat", "animal"),
    ("cow", "animal"),
    ("hen", "animal"),
    ("hen", "food"),
    ("pie", "food"),
    ("axe", "tool"),
];

/// The classes of each listed noun, of the first again in the other role, and of a noun that is not listed.
fn controlled(name: &str, seed: u64) -> Vec<Vec<&'static str>> {
    let inputs =
        coded(name, &LISTS, "saw dog with cat\nsaw cow by hen\nsaw pie on axe\nsaw idea of dogs", seed);
    let mut nouns = inputs.iter().flat_map(|input| [classes(input, 1), classes(input, 3)]).collect_vec();
    nouns.swap(6, 7);
    nouns
}

#[test]
fn the_permuted_control_deals_the_real_classes_to_other_words() {
    let real = controlled("lists", 0);
    let draws = (0..10).map(|seed| controlled("lists+permuted", seed)).collect_vec();
    for draw in &draws {
        assert!(draw[..6].iter().sorted().eq(real[..6].iter().sorted()), "{draw:?}");
        assert_ne!(draw[5], ["tool"]);
        assert_eq!(draw[6..], [draw[0].clone(), Vec::new()]);
    }
    assert!(!draws.iter().all_equal());
    assert_eq!(draws[3], controlled("lists+permuted", 3));
}

#[test]
fn the_uniform_control_draws_evenly_from_as_many_classes() {
    let draws = (0..150).map(|seed| controlled("lists+uniform", seed)).collect_vec();
    for draw in &draws {
        assert_eq!(draw[6..], [draw[0].clone(), Vec::new()]);
    }
    // Five nouns have one real class, and there are three classes: 250 draws of each, give or take 13.
    let counts = draws.iter().flat_map(|draw| [0, 1, 2, 4, 5].map(|noun| draw[noun].join(" "))).counts();
    assert_eq!(counts.len(), 3);
    assert!(counts.values().all(|count| (200..300).contains(count)), "{counts:?}");
}

#[test]
fn only_classes_have_controls() {
    for name in ["synsets+uniform", "hypernyms-7+permuted", "corelex+permuted"] {
        assert_eq!(name.parse::<Representation>().unwrap().to_string(), name);
    }
    for name in ["words+uniform", "hypernyms-20"] {
        assert_mentions(
            &name.parse::<Representation>().unwrap_err().to_string(),
            &["unknown representation", name],
        );
    }
}

#[test]
fn classes_may_be_of_nouns_alone_of_all_senses_or_beside_the_word() {
    let input = |name| coded(name, &[], "walk dog with goose", 0).remove(0);
    assert_eq!(classes(&input("noun-hypernyms"), 1), classes(&input("hypernyms"), 1));
    assert!(classes(&input("noun-hypernyms"), 0).is_empty() && !classes(&input("hypernyms"), 0).is_empty());
    // WordNet 3.0 has the bird, the fool and the meat.
    assert_eq!(classes(&input("synsets+senses"), 3), ["fathead.1", "goose.1", "goose.3"]);
    let conjoined = input("synsets+conjoined");
    assert_eq!(conjoined.symbols().join(" "), "walk [dog.1] dog with [goose.1] goose");
    assert!(conjoined.features.is_empty() && conjoined.bindings[1].role() == conjoined.bindings[2].role());
    let name = "hypernyms-3+senses+conjoined+permuted";
    assert_eq!(name.parse::<Representation>().unwrap().to_string(), name);
}
