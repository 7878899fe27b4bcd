//! The models of how people inflect new words: `mgl`, `analogy` and `tolerance`.

use serde_json::json;
use wugbench_learners::datasets::tasks::Task;
use wugbench_learners::datasets::{Kind, Source, english};
use wugbench_learners::{Examples, Options, Registry, TrainSet};

use crate::{assert_mentions, assert_near, fit, train_set, try_fit};

/// Pairs in the phoneme code of the past-tense task.
fn in_phonemes(text: &str) -> TrainSet {
    let mut train = train_set(Kind::Inflection, text);
    train.schema.phonemes = true;
    train
}

/// The rule fits five stems and is right for four. So p = 4.5/6, with a standard error of √(p(1 − p)/5) = 0.19365.
/// With 4 degrees of freedom, Student's t is 0.1338 at 55% and 0.7407 at 75%.
#[test]
fn mgl_matches_a_worked_example() {
    let text = "blak\tblakt\ntrak\ttrakt\nsmak\tsmakt\nsnak\tsnakt\ngrak\tgrok\n";
    let model = fit("mgl", json!({}), Kind::Inflection, text);
    assert_eq!(model.answers("spak\ngrak\n"), ["spakt", "grok"]);
    assert_eq!(model.reason("spak").unwrap(), "∅ → t / X a k _ #  (4 of 5)");
    assert_near(model.score("spak", "spakt"), 0.75 - 0.1338 * 0.19365);
    // One word makes no rule.
    assert_eq!(model.score("spak", "spok"), 0.0);
    let cautious = fit("mgl", json!({ "confidence": 0.75 }), Kind::Inflection, text);
    assert_near(cautious.score("spak", "spakt"), 0.75 - 0.7407 * 0.19365);
}

/// After k, the suffix is right for 6 of 15 stems, but five of them end in ak. That leaves 1 of 10.
#[test]
fn mgl_impugns_a_rule_that_lives_off_a_narrower_one() {
    let regular = ["blak", "trak", "smak", "snak", "spak", "klok"].map(|stem| format!("{stem}\t{stem}t\n"));
    let irregular =
        ["bl", "tr", "sm", "sn", "sp", "kw", "st", "sv", "pj"].map(|onset| format!("{onset}ik\t{onset}uk\n"));
    let text = regular.concat() + &irregular.concat();
    let score = |impugnment| {
        fit("mgl", json!({ "impugnment": impugnment }), Kind::Inflection, &text).score("prek", "prekt")
    };
    let limit = |p: f64, t: f64, scope: f64| p + t * (p * (1.0 - p) / scope).sqrt();
    assert_near(score(false), limit(6.5 / 16.0, -0.1280, 15.0));
    assert_near(score(true), limit(1.5 / 11.0, 1.8331, 10.0));
}

#[test]
fn new_english_verbs_get_the_right_one_of_three_suffixes() {
    let Source::Listed(verbs) = Task::load_named("past-tense").unwrap() else { panic!() };
    let examples = Examples::new(verbs.examples().iter());
    let schema = in_phonemes("wOk\twOkt\n").schema;
    let train = TrainSet::new(examples, Examples::default(), schema);
    for learner in ["mgl", "tolerance"] {
        let model = try_fit(learner, json!({}), &train).unwrap();
        assert_eq!(
            model.answers("wʌg\nstɪp\nɹɪtʃʌs\nblɑm\nplɑɹt\nglɔɪd\n"),
            ["w6gd", "stIpt", "rIC6st", "blamd", "plartId", "gl2dId"],
            "{learner}"
        );
    }
}

#[test]
fn phonology_makes_three_sounds_one_suffix() {
    let train = in_phonemes("h6g\th6gd\nr6b\tr6bd\nkOl\tkOld\nples\tplest\nwant\twantId\nnid\tnidId\n");
    let model = try_fit("mgl", json!({}), &train).unwrap();
    assert_mentions(&model.explanation(), &["is said t after s.", "is said ɪd after d t."]);
    // One verb in -t makes no rule of its own.
    assert_mentions(&model.reason("mɪs").unwrap(), &["(6 of 6)"]);
    assert_eq!(model.answers("mɪs\nflæt\nwʌg\n"), ["mIst", "fl&tId", "w6gd"]);
    let without = try_fit("mgl", json!({ "phonology": false }), &train).unwrap();
    assert_eq!(without.score("mɪs", "mɪst"), 0.0);
}

#[test]
fn the_learners_of_features_say_when_they_have_none() {
    let (spelt, phonemic) =
        (train_set(Kind::Inflection, "walk\twalked\n").schema, in_phonemes("wOk\twOkt\n").schema);
    let mut with_table = spelt.clone();
    with_table.lexicon = english::features().clone();
    for name in ["mgl", "analogy"] {
        let learner = Registry::built_in().get(name).unwrap().build(&Options::new()).unwrap();
        assert_mentions(&learner.caveat(&spelt).unwrap(), &["atoms", "--features"]);
        assert_eq!((learner.caveat(&phonemic), learner.caveat(&with_table)), (None, None));
    }
}

/// From `sting`, it is a deletion to `sing`, an exchange more to `ring`, and two more to `wink`.
#[test]
fn analogy_matches_a_worked_example() {
    for (options, gap, sensitivity) in
        [(json!({}), 0.6, 0.4), (json!({ "gap": 0.9, "sensitivity": 2 }), 0.9, 2.0)]
    {
        let model = fit("analogy", options, Kind::Inflection, "ring\trang\nsing\tsang\nwink\twinked\n");
        let [sing, ring, wink] =
            [0.0, 1.0, 2.0].map(|exchanges: f64| (-(gap + exchanges) / sensitivity).exp());
        assert_near(model.score("sting", "stang"), (sing + ring) / (sing + ring + wink));
        assert_near(model.score("sting", "stinged"), wink / (sing + ring + wink));
        assert_eq!(model.reason("sting").unwrap(), "like sing > sang, ring > rang");
    }
}

#[test]
fn analogy_prefers_the_stem_that_sounds_more_alike() {
    let model = try_fit("analogy", json!({}), &in_phonemes("pIN\tp&N\nsIN\ts6N\n")).unwrap();
    assert_eq!(model.answers("bɪŋ\nzɪŋ\n"), ["b&N", "z6N"]);
    assert_eq!(model.reason("bɪŋ").unwrap(), "like pɪŋ > pæŋ");
}

/// All the stems end alike, so no subclass can rescue the rule.
#[test]
fn a_rule_tolerates_n_over_ln_n_exceptions_and_no_more() {
    // 12/ln 12 = 4.8, 15/ln 15 = 5.5 and 20/ln 20 = 6.7.
    for (words, tolerated) in [(12, 4), (15, 5), (20, 6)] {
        let learn = |exceptions| {
            let pair =
                |(row, onset)| format!("{onset}a\t{onset}{}\n", if row < exceptions { "o" } else { "an" });
            let text: String = "bcdfghjklmnpqrstvwxz".chars().take(words).enumerate().map(pair).collect();
            fit("tolerance", json!({}), Kind::Inflection, &text)
        };
        let productive = learn(tolerated);
        let rule = format!(
            "everywhere: add n  ({tolerated} exceptions in {words} words; {tolerated} are tolerated)"
        );
        assert_eq!(productive.reason("ya"), Some(rule));
        assert_eq!(productive.answers("ya\nba\n"), ["yan", "bo"]);
        assert_mentions(
            &learn(tolerated + 1).explanation(),
            &[&format!("no productive rule for {words} words")],
        );
    }
}

#[test]
fn tolerance_finds_a_rule_for_each_tag_and_lists_the_exceptions() {
    let rows = ["walk", "jump", "call", "rain", "pour"]
        .map(|verb| format!("{verb}\t{verb}ed\tPST\n{verb}\t{verb}ing\tPTCP\n"));
    let model =
        fit("tolerance", json!({}), Kind::Inflection, &(rows.concat() + "go\twent\tPST\nsing\tsang\tPST\n"));
    assert_eq!(
        model.answers("wug\tPST\nwug\tPTCP\ngo\tPST\ngo\tPTCP\n"),
        ["wuged", "wuging", "went", "going"]
    );
    let text = model.explanation();
    assert_mentions(
        &text,
        &[
            "add ed  (2 exceptions in 7 words; 3 are tolerated)\n    go > went, sing > sang\n",
            "add ing  (0 exceptions in 5 words",
        ],
    );
    assert_eq!(text.matches(" > ").count(), 2, "{text}");
}
