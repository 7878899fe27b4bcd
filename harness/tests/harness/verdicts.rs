//! Who is said to be better, and against which rivals.

use serde_json::{Value, json};

use crate::{Desk, assert_mentions, colours, column, list, number};

/// The results of a run, and its report.
fn run(arguments: &str) -> (Value, String) {
    let desk = Desk::new();
    (desk.run(arguments), desk.read("out/report.md"))
}

fn row<'a>(results: &'a Value, label: &str) -> &'a Value {
    list(&results["summary"]).iter().rfind(|row| row["label"] == label).unwrap()
}

fn width(interval: &Value) -> f64 {
    number(&interval["high"]) - number(&interval["low"])
}

#[test]
fn copies_of_one_network_do_not_lead_each_other() {
    let copies = "--task sentences --sampling fixed --learners dual-path:epochs=30:rate=[0.02,0.0200001,0.0200002,0.0200003]";
    let (results, report) = run(&format!("{copies} --repeats 5"));
    assert!(list(&results["comparisons"]).iter().all(|pair| number(&pair["p_holm"]) > 0.05));
    assert_eq!(list(&results["verdicts"][0]["best"]["tied"]).len(), 3);
    assert_mentions(&report, &["cannot be told from", "allowing for picking"]);
    let best = row(&results, results["verdicts"][0]["best"]["label"].as_str().unwrap());
    assert!(width(&results["verdicts"][0]["best"]["interval"]) > 1.1 * width(&best["test_interval"]));

    let (results, report) = run(&format!("{copies} --repeats 1"));
    assert!(list(&results["comparisons"]).iter().all(|pair| pair["p"] == 1.0 && pair["needs"] == "seeds"));
    assert_mentions(&report, &["One fit of a learner that uses its seed", "at least 3 fits"]);
    assert!(!report.contains("clear lead"));
}

#[test]
fn a_wide_gap_from_few_verbs_is_a_clear_lead() {
    let (results, report) =
        run("--task past-tense --train-size 30 --learners mgl,majority --representation left");
    let pair = &results["comparisons"][0];
    assert!(number(&pair["p_holm"]) < 0.001 && width(&pair["interval"]) < 0.25, "{pair}");
    assert_mentions(&report, &["a clear lead"]);
}

#[test]
fn two_repeats_give_possible_intervals_and_advice() {
    let (results, report) =
        run("--task past-tense --learners majority,spa --train-size 20,50 --test-size 30 --repeats 2");
    for pair in list(&results["comparisons"]) {
        assert!(number(&pair["interval"]["low"]) >= -1.0 && number(&pair["interval"]["high"]) <= 1.0);
    }
    assert_mentions(&report, &["no verdict", "--repeats 10"]);
}

#[test]
fn an_interval_covers_the_variation_between_training_parts() {
    let (results, _) = run("--task questions --train-size 500 --repeats 3 --learners memory");
    assert_eq!(list(&results["splits"]).len(), 3);
    let interval = &results["summary"][0]["test_interval"];
    let range = number(&interval["low"])..=number(&interval["high"]);
    assert!(list(&results["cells"]).iter().all(|cell| range.contains(&number(&cell["test_accuracy"]))));
}

#[test]
fn the_words_of_one_sentence_are_not_independent() {
    let (results, _) = run("--task clauses --train-size 200 --repeats 1 --learners spa");
    let row = &results["summary"][0];
    let (share, words) = (number(&row["test_accuracy"]), number(&row["test_size"]));
    let as_independent = 2.0 * 1.96 * (share * (1.0 - share) / words).sqrt();
    assert!(width(&row["test_interval"]) > 1.3 * as_independent);
}

#[test]
fn the_trivial_rule_and_the_specialists_run_by_default() {
    let (results, report) = run("--task past-tense --repeats 3");
    assert_eq!(
        column(&results["summary"], "label"),
        json!(["spa", "prod-srn", "dual-path", "snow", "simple-rule", "majority", "memory", "affix-rules"])
    );
    assert!((0.88..0.93).contains(&number(&row(&results, "simple-rule")["test_accuracy"])));
    assert!(number(&row(&results, "dual-path")["train_by_tag"]["irregular"]["accuracy"]) >= 0.8);
    let relatives = &row(&results, "affix-rules")["by_overlap"];
    assert!(
        number(&relatives["relative_seen"]["accuracy"]) > number(&relatives["relative_unseen"]["accuracy"])
    );
    assert_mentions(
        &report,
        &["| spa | edits |", "Representation: native for simple-rule and affix-rules; otherwise edits."],
    );
    assert!(
        report.contains("not clearly beat simple-rule")
            || report.contains("No learner beats the trivial rule")
    );

    let (results, report) = run("--task attachment --repeats 3 --learners snow:under=lemmas,simple-rule");
    assert!((0.80..0.83).contains(&number(&row(&results, "simple-rule")["test_accuracy"])));
    assert_mentions(&report, &["| snow:under=lemmas | lemmas |", "It beats simple-rule by"]);
}

#[test]
fn presets_fit_small_sets_and_an_unfitted_network_is_not_ranked() {
    let (results, report) = run(
        "--task clauses --train-size 40 --test-size 100 --repeats 3 --learners spa,prod-srn,claspnet,prod-srn:epochs=1",
    );
    for label in ["prod-srn", "claspnet"] {
        let fitted = row(&results, label);
        assert!(number(&fitted["train_accuracy"]) >= 0.9 && fitted["rank"].is_number(), "{label}");
    }
    let untrained = row(&results, "prod-srn:epochs=1");
    assert_eq!((&untrained["rank"], &untrained["unfitted"]), (&json!(null), &json!(true)));
    assert_mentions(&report, &["Not ranked", "| unfitted |"]);
}

#[test]
fn a_test_that_a_constant_solves_has_no_winner() {
    let (results, report) = run(
        "--task questions --train-counts question=40,other=20 --test-counts question=30 --learners snow,frames",
    );
    assert_eq!(results["verdicts"][0]["is_solved_by_a_constant"], true);
    assert!(report.contains("there is no winner") && !report.contains("clear lead"));

    // A fold of one row has one label too, but not the same as the other folds.
    let left_out =
        Desk::new().write("t.csv", &colours()).run("--data t.csv --folds 60 --learners spa,majority");
    assert_eq!(left_out["verdicts"][0]["is_solved_by_a_constant"], false);
}

#[test]
fn each_learner_and_each_test_part_counts_once_in_the_mean_ranks() {
    let desk = Desk::new();
    desk.write("a.csv", &colours()).write("b.csv", &colours().replace("red", "pink")).write(
        "e.toml",
        r#"repeats = 1
        learners = ["spa", "spa:confidence=0.1", "majority", "dual-path", "linked-path", "no-event-semantics"]
        study = [
          { name = "small", data = "a.csv", test_data = "a.csv", train_size = 20 },
          { name = "large", data = "a.csv", test_data = "a.csv" },
          { name = "other", data = "b.csv" },
        ]"#,
    );
    let ranking = &desk.run("e.toml")["ranking"];
    assert_eq!(ranking["studies"], json!(["large", "other"]));
    let uncounted = column(&ranking["uncounted"], "label");
    assert_eq!(ranking["learners"][0]["label"], "spa");
    for label in ["spa:confidence=0.1", "majority", "linked-path", "no-event-semantics"] {
        assert!(list(&uncounted).contains(&json!(label)), "{label}");
    }
}

#[test]
fn changs_recipe_feeds_back_the_output_and_marks_unsure_words() {
    let desk = Desk::new();
    let recipe = "optimiser=bounded-momentum:batch=40:rate=0.2:last_rate=0.05:heard=0.75:hidden=20";
    let results = desk.run(&format!("--task sentences --train-size 40 --test-size 20 --repeats 1 --learners dual-path:{recipe}:epochs=[1,1000]"));
    let [untrained, trained] = list(&results["cells"]) else { panic!() };
    assert!(number(&trained["train_accuracy"]) > 0.9);
    let answers = desk.json(&format!("out/cells/{}.json", untrained["provenance"]["cell"].as_str().unwrap()));
    assert!(list(&answers["predictions"]).iter().all(|answer| answer.as_str().unwrap().contains('?')));
}
