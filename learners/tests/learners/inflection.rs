//! The learners that code inflection themselves.

use rand::RngExt;
use serde_json::json;
use wugbench_learners::Unsupported;
use wugbench_learners::datasets::{Kind, generator};

use crate::{fit, train_set, try_fit};

type Language = fn(&mut dyn FnMut(&str) -> char, usize) -> (String, String);

/// Each gives a lemma, and its form for one of two sets of tags.
const LANGUAGES: [(&str, Language); 3] = [
    ("prefixing", |pick, tags| {
        let lemma: String = ["pbtdk", "aiu", "mnlrs", "aiu", "mnlrs", "aiu"].map(pick).iter().collect();
        let nasal = if lemma.starts_with(['p', 'b']) { "m" } else { "n" };
        (lemma.clone(), format!("{}{nasal}{lemma}", ["wa", "ki"][tags]))
    }),
    ("templatic", |pick, tags| {
        let [a, b, c] = ["كدشجح", "رسلبف", "قصطعز"].map(pick);
        (format!("{a}{b}{c}"), [format!("{a}ا{b}{c}"), format!("م{a}{b}و{c}")][tags].clone())
    }),
    ("Cyrillic with harmony", |pick, tags| {
        let stem: String = ["кбдтс", "аоеө", "лрмн", "кбдтс"].map(pick).iter().collect();
        let vowel = if stem.contains(['а', 'о']) { 'а' } else { 'е' };
        (stem.clone(), format!("{stem}{}{vowel}{}", ["л", "д"][tags], ["р", "н"][tags]))
    }),
];

#[test]
fn nothing_is_specific_to_a_language() {
    for (name, language) in LANGUAGES {
        let mut random = generator(name, &[]);
        let mut pick =
            |letters: &str| letters.chars().nth(random.random_range(0..letters.chars().count())).unwrap();
        let mut seen = std::collections::HashSet::new();
        let rows = (0..)
            .map(|row| (language(&mut pick, row % 2), row % 2))
            .filter(|((lemma, _), _)| seen.insert(lemma.clone()))
            .take(120);
        let rows: Vec<_> =
            rows.map(|((lemma, form), tags)| (format!("{lemma}\t{form}\tV;T{tags}\n"), form)).collect();
        let [train, test] = [&rows[..90], &rows[90..]]
            .map(|rows| rows.iter().map(|(line, _)| line.as_str()).collect::<String>());
        for (learner, options) in [
            ("affix-rules", json!({})),
            ("transducer", json!({ "hidden": 24, "epochs": 25, "dropout": 0.1 })),
        ] {
            let answers = fit(learner, options, Kind::Inflection, &train).answers(&test);
            let right = answers.iter().zip(&rows[90..]).filter(|(answer, (_, form))| *answer == form).count();
            assert!(right >= 28, "{learner} gets {right} of 30 in the {name} language");
        }
    }
}

#[test]
fn affix_rules_fill_a_gap_in_the_paradigm_by_analogy() {
    let text = "hablar\thablaba\tV;PST;1\ncantar\tcantabas\tV;PST;2\nmirar\tmiraría\tV;COND;1\n";
    assert_eq!(
        fit("affix-rules", json!({}), Kind::Inflection, text).answers("tomar\tV;COND;2"),
        ["tomarías"]
    );
}

#[test]
fn affix_rules_read_as_rules() {
    let text = "walk\twalked\njump\tjumped\nkick\tkicked\nlove\tloved\nbake\tbaked\n";
    let model = fit("affix-rules", json!({}), Kind::Inflection, text);
    assert!(
        model.explanation().contains("by default: add `ed` at the end (3 of 5)"),
        "{}",
        model.explanation()
    );
    assert_eq!(model.answers("hope\nlick\n"), ["hoped", "licked"]);
}

#[test]
fn lifted_rules_apply_at_positions_that_training_never_reached() {
    let stems = ["a", "bo", "ub", "abo", "obu", "buba"];
    let text: String = stems.iter().map(|stem| format!("{stem}k\t{stem}kt\n{stem}m\t{stem}md\n")).collect();
    let lifted = fit("spa-lgg", json!({}), Kind::Inflection, &text);
    assert_eq!(
        lifted.answers("abubabobak\nxyzxyzxyzm"),
        ["abubabobakt", "xyzxyzxyzmd"],
        "{}",
        lifted.explanation()
    );
    assert_ne!(fit("spa", json!({}), Kind::Inflection, &text).answers("abubabobak"), ["abubabobakt"]);
}

#[test]
fn the_classic_networks_decline_other_alphabets() {
    for learner in ["rumelhart-mcclelland", "macwhinney-leinbach"] {
        assert!(
            try_fit(learner, json!({}), &train_set(Kind::Inflection, "walk\twalked\n"))
                .err()
                .unwrap()
                .is::<Unsupported>()
        );
    }
}

#[test]
fn the_lstm_networks_learn_alike_on_fused_and_plain_ops() {
    let text = "walk\twalked\tV;PST\ngo\tgoes\tV;PRS\nsing\tsang\tV;PST\n";
    for learner in ["transducer", "seq2seq"] {
        let [fused, plain] = ["fused", "plain"].map(|ops| {
            let options = json!({ "ops": ops, "optimiser": "sgd", "rate": 0.1, "epochs": 10, "hidden": 5, "embedding": 4, "layers": 2, "batch": 3 });
            let (model, train) = (fit(learner, options, Kind::Inflection, text).model, train_set(Kind::Inflection, text));
            model.score(&train.inputs, &train.targets).unwrap()
        });
        assert!(
            fused.iter().zip(&plain).all(|(fused, plain)| (fused.ln() - plain.ln()).abs() < 1e-3),
            "{fused:?} {plain:?}"
        );
    }
}
