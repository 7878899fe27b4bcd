use serde_json::json;
use wugbench_learners::datasets::Kind;

use crate::{assert_near, fit};

/// With α = 2, β = 0.5, θ = 1 and w0 = 0.4:
/// 1. p links a and x; 0.8 < 1, so both are promoted to 0.8.
/// 2. q links a and y, and promotes them to 0.8. p has 0.8 < 1 and is left alone.
/// 3. q links x at 0.4 and has 1.2, so it is left alone. p has 1.6 and is demoted to 0.4.
#[test]
fn winnow_matches_a_worked_example() {
    let learn = |separator, eligibility| {
        let options = json!({ "conjunctions": 1, "cycles": 1, "alpha": 2, "beta": 0.5, "threshold": 1, "initial_weight": 0.4, "separator": separator, "eligibility": eligibility });
        let text = fit("snow", options, Kind::Table, "u,v,label\na,x,p\na,y,q\na,x,q\n").explanation();
        text.split_once(":\n").unwrap().1.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        learn(0.0, 1),
        "label = q (3 links) 0.800 u=a 0.800 v=y 0.400 v=x label = p (2 links) 0.400 u=a 0.400 v=x"
    );
    // A margin of 0.3 also demotes p in step 2 (0.8 ≥ 0.7), and promotes q in step 3 (1.2 < 1.3).
    assert_eq!(
        learn(0.3, 1),
        "label = q (3 links) 1.600 u=a 0.800 v=x 0.800 v=y label = p (2 links) 0.400 v=x 0.200 u=a"
    );
    // Only `a` occurs twice with a node: it is linked in step 3, and promoted.
    assert_eq!(learn(0.0, 2), "label = q (1 links) 0.800 u=a label = p (0 links)");
}

/// The same examples, with steps of 0.25:
/// 1. p has 0.8 < 1, so a and x rise to 0.65.
/// 2. So do q's a and y. p has 0.65 and is left alone.
/// 3. q has 0.65 + 0.4 and is left alone. p has 1.3 and falls to 0.4.
#[test]
fn the_perceptron_matches_a_worked_example() {
    let learn = |average| {
        let options = json!({ "rule": "perceptron", "conjunctions": 1, "cycles": 1, "rate": 0.25, "threshold": 1, "initial_weight": 0.4, "separator": 0, "average": average });
        let text = fit("snow", options, Kind::Table, "u,v,label\na,x,p\na,y,q\na,x,q\n").explanation();
        text.split_once(":\n").unwrap().1.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        learn(false),
        "label = q (3 links) 0.650 u=a 0.650 v=y 0.400 v=x label = p (2 links) 0.400 u=a 0.400 v=x"
    );
    // The mean of 0.65, 0.65 and 0.4.
    assert!(learn(true).ends_with("label = p (2 links) 0.567 u=a 0.567 v=x"), "{}", learn(true));
}

#[test]
fn naive_bayes_gives_the_posterior() {
    let table = "u,v,label\na,x,p\na,x,p\na,y,p\nb,y,p\na,y,q\nb,x,q\nb,y,q\n";
    let model = fit("snow", json!({ "rule": "bayes", "conjunctions": 1 }), Kind::Table, table);
    // 4/7 · 3/4 · 2/4 against 3/7 · 1/3 · 1/3.
    assert_near(model.score("a,x", "p"), 9.0 / 11.0);
    // 4/7 · 1/4 · 2/4 against 3/7 · 2/3 · 2/3.
    assert_near(model.score("b,y", "p"), 3.0 / 11.0);
    assert_near(model.score("c,z", "p"), 4.0 / 7.0);
}

#[test]
fn conjunctions_solve_what_single_units_cannot() {
    let table = format!("u,v,label\n{}", "a,a,same\na,b,other\nb,a,other\nb,b,same\n".repeat(5));
    let answers = |order| {
        fit("snow", json!({ "conjunctions": order }), Kind::Table, &table).answers("a,a\na,b\nb,a\nb,b\n")
    };
    assert_eq!(answers(2), ["same", "other", "other", "same"]);
    assert_ne!(answers(1), answers(2));
}

#[test]
fn a_quadruple_has_fifteen_conjunctions() {
    assert!(
        fit("snow", json!({}), Kind::Attachment, "ate pizza with fork V\n")
            .explanation()
            .starts_with("15 features")
    );
}

#[test]
fn numbers_are_binned_on_training_data() {
    let rows: String =
        (0..80).map(|size| format!("{size},{}\n", if size < 40 { "low" } else { "high" })).collect();
    assert_eq!(
        fit("snow", json!({}), Kind::Table, &format!("size,label\n{rows}")).answers("-5\n38.5\n40.5\n1e9\n"),
        ["low", "low", "high", "high"]
    );
}

#[test]
fn the_bundle_of_tags_lets_it_learn_what_single_tags_cannot() {
    // The form is an exclusive or of the two tags.
    let cells = "a\tx\tSG;NOM\na\ty\tSG;ACC\na\ty\tPL;NOM\na\tx\tPL;ACC\n".repeat(10);
    let answers = |bundles| {
        let model = fit(
            "snow",
            json!({ "conjunctions": 1, "cycles": 20, "bundles": bundles }),
            Kind::Inflection,
            &cells,
        );
        model.answers("a\tSG;NOM\na\tSG;ACC\na\tPL;NOM\na\tPL;ACC\n").concat()
    };
    assert_eq!(answers(true), "xyyx");
    assert_ne!(answers(false), "xyyx");
}
