//! Probes, lesions, and the scores of labels.

use serde_json::json;

use crate::{Desk, assert_mentions, list, number};

#[test]
fn precision_recall_and_each_output_match_a_worked_example() {
    let desk = Desk::new();
    desk.write("train.csv", "x,g/a,g/b\nr,1,0\nr,1,0\ns,0,1\n");
    desk.write("test.csv", "x,g/a,g/b\nr,1,0\nr,0,0\ns,0,1\ns,0,1\n");
    let results = desk.run(
        "--data train.csv --test-data test.csv --as table --target g/a,g/b --learners memory --repeats 1",
    );
    let cell = &results["cells"][0];
    assert_eq!(cell["by_class"]["g/a=1"], json!({ "precision": 0.5, "recall": 1.0, "f1": 2.0 / 3.0 }));
    assert_eq!(cell["by_output"]["g/b"], json!({ "accuracy": 1.0, "majority": 0.5 }));
    assert_eq!(cell["by_output"]["g"], json!({ "accuracy": 0.75, "majority": 0.25 }));
}

#[test]
fn a_users_grammar_is_probed_and_lesions_leave_the_fit_alone() {
    let desk = Desk::new();
    desk.write("mine.grammar", &desk.ok("data grammar verb-final").out);
    let request = "--data mine.grammar --train-size 200 --test-size 150 --repeats 1 --learners constructions,dual-path:epochs=40:explain=true";
    let plain = desk.run(request);
    assert_eq!(plain["cells"][0]["probes"]["dog-goal"], json!({ "n": 200, "accuracy": 1.0 }));

    let results = desk.run(&format!("{request} --lesions what_to_word:0,what_to_word:1"));
    let network = &results["cells"][1];
    assert_eq!(network["predictions_hash"], plain["cells"][1]["predictions_hash"]);
    let [intact, damaged] = list(&network["lesions"]) else { panic!() };
    assert_eq!(intact["accuracy"], network["test_accuracy"]);
    assert!(number(&damaged["lost"]["content"]) > 0.5 && number(&intact["lost"]["content"]) < 0.1);
    assert!(
        ["dissociation-content", "where"]
            .iter()
            .all(|plot| desk.path(&format!("out/plots/{plot}-mine.png")).exists())
    );
    desk.ok("verify out");
    assert_mentions(
        &desk.exits(2, &format!("run {request} --lesions what_to_wrod:0.5")).err,
        &["did you mean `what_to_word`"],
    );

    // A changed probe must not meet the old cells.
    desk.write("mine.grammar", &desk.read("mine.grammar").replace("dog-goal 200", "dog-goal 20"));
    assert_eq!(desk.run(request)["cells"][0]["probes"]["dog-goal"]["n"], 20);
}

#[test]
fn exported_clauses_and_comprehension_read_back() {
    for (task, extension) in [("clauses", "tsv"), ("comprehension", "in")] {
        let (desk, sizes) = (Desk::new(), "--train-size 60 --test-size 20 --repeats 1");
        let generated = desk.run(&format!("--task {task} {sizes} --learners majority"))["cells"][0].clone();
        desk.ok(&format!("data export --task {task} {sizes}"));
        let file = |part| format!("splits/{}/{part}.{extension}", generated["split"].as_str().unwrap());
        let read = desk.run(&format!(
            "--data {} --test-data {} --as {task} --learners majority --repeats 1",
            file("train"),
            file("test")
        ));
        for field in ["train_size", "test_size", "predictions_hash", "hits"] {
            assert_eq!(read["cells"][0][field], generated[field], "{task}: {field}");
        }
        desk.ok(&format!("train --data {} --as {task} --learner spa --model m", file("train")));
        assert_eq!(
            desk.ok(&format!("predict --model m {}", file("test-inputs"))).out.lines().count() as f64,
            number(&generated["test_size"])
        );
    }
}
