use itertools::{Itertools, iproduct};
use rand::RngExt;
use serde_json::json;
use wugbench_learners::datasets::{Kind, generator};

use crate::{assert_mentions, fit};

/// Every row of a table, and whether it is red and at least 6, or a blue star.
fn planted() -> Vec<(String, bool)> {
    let rows = iproduct!(["red", "green", "blue"], ["star", "ring", "cube"], 0..10, ["old", "new"]);
    rows.map(|(colour, shape, size, age)| {
        (
            format!("{colour},{shape},{size},{age}"),
            (colour == "red" && size >= 6) || (colour, shape) == ("blue", "star"),
        )
    })
    .collect()
}

fn label(holds: bool) -> &'static str {
    if holds { "yes" } else { "no" }
}

/// Five copies of the rows, with a share of their labels flipped.
fn table(noise: f64) -> String {
    let (rows, mut random) = (planted(), generator("noise", &[]));
    let mut lines = (0..5)
        .flat_map(|_| &rows)
        .map(|(row, holds)| format!("{row},{}\n", label(*holds != random.random_bool(noise))));
    format!("colour,shape,size,age,label\n{}", lines.join(""))
}

#[test]
fn planted_rules_are_recovered_through_noise() {
    let (rows, truth): (Vec<_>, Vec<_>) =
        planted().into_iter().map(|(row, holds)| (row, label(holds))).unzip();
    for noise in [0.0, 0.08] {
        let model = fit("ripper", json!({}), Kind::Table, &table(noise));
        let text = model.explanation();
        assert_eq!(model.answers(&rows.join("\n")), truth, "{text}");
        assert_eq!(
            (
                text.matches(": yes").count(),
                text.lines().skip(1).filter(|rule| rule.matches(" and ").count() == 1).count()
            ),
            (2, 2),
            "{text}"
        );
    }
}

#[test]
fn each_rule_shows_what_it_covers() {
    let model = fit("ripper", json!({}), Kind::Table, &table(0.0));
    assert_mentions(
        &model.reason("red,cube,70,old").unwrap(),
        &["colour = red", "size >= 6", "yes  (120/0)"],
    );
    assert_mentions(
        &model.reason("blue,star,0,new").unwrap(),
        &["colour = blue", "shape = star", "yes  (100/0)"],
    );
    assert_eq!(model.reason("pink,star,9,new"), None);
    assert_mentions(&model.explanation(), &["otherwise: no  (680/0)"]);
}
