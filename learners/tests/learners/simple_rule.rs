use serde_json::json;
use wugbench_learners::datasets::Kind;

use crate::{assert_mentions, fit};

#[test]
fn it_makes_the_commonest_edit_for_the_ending_and_the_tags() {
    let pairs = "bake\tbaked\tV;PST\nlove\tloved\tV;PST\ntake\ttook\tV;PST\nwalk\twalked\tV;PST\ntalk\ttalked\tV;PST\n\
                 jump\tjumped\tV;PST\nwalk\twalks\tV;PRS\nbake\tbakes\tV;PRS\n";
    let rule = fit("simple-rule", json!({}), Kind::Inflection, pairs);
    // A known ending; the same with other tags; a new ending; a verb that it has seen.
    assert_eq!(
        rule.answers("hope\tV;PST\nhope\tV;PRS\nfizz\tV;PST\ntake\tV;PST\n"),
        ["hoped", "hopes", "fizzed", "taked"]
    );
    assert_mentions(&rule.explanation(), &["PST;V -e: [] > [d]"]);
}

#[test]
fn it_picks_the_column_that_predicts_and_not_one_whose_values_all_differ() {
    let row = |index: usize| {
        let is_warm = index.is_multiple_of(3) != (index == 7);
        format!(
            "n{index},{},{}\n",
            ["red", "blue", "green"][index % 3],
            if is_warm { "warm" } else { "cold" }
        )
    };
    let rule = fit(
        "simple-rule",
        json!({}),
        Kind::Table,
        &format!("name,colour,label\n{}", Vec::from_fn(30, row).concat()),
    );
    assert_eq!(rule.answers("n1,red\nn7,blue\nn0,pink\n"), ["warm", "cold", "cold"]);
    assert_mentions(&rule.explanation(), &["`colour`", "red -> warm", "otherwise -> cold"]);
}

#[test]
fn in_a_text_it_finds_the_telling_word_wherever_it_stands() {
    let row = |index: usize| {
        let mut words = Vec::from_fn(7, |place| format!("w{}", (index * 7 + place * 3) % 11));
        if index.is_multiple_of(2) {
            words[index / 2 % 7] = "not".to_owned();
        }
        format!("{},{}\n", words.join(" "), ["negative", "positive"][index % 2])
    };
    let rule = fit(
        "simple-rule",
        json!({}),
        Kind::Text,
        &format!("sentence,label\n{}", Vec::from_fn(60, row).concat()),
    );
    assert_eq!(rule.answers("this is really not it\nthis is it\n"), ["negative", "positive"]);
}
