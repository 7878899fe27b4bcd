use itertools::Itertools;
use serde_json::{Value, json};

use crate::{Desk, assert_mentions, colours, column, list, number};

const SMALL: &str = "--task past-tense,sentences,attachment --train-size 40,80 --test-size 30 --repeats 2 \
                     --learners spa,prod-srn:epochs=3:hidden=8,dual-path:epochs=3,snow,majority,memory";

fn without_timing(value: &Value) -> Value {
    match value {
        Value::Object(fields) => {
            let kept = fields.iter().filter(|(name, _)| !["timing", "provenance"].contains(&name.as_str()));
            kept.map(|(name, value)| (name.clone(), without_timing(value))).collect()
        }
        Value::Array(values) => values.iter().map(without_timing).collect(),
        other => other.clone(),
    }
}

#[test]
fn every_learner_meets_every_task_on_the_same_splits_whatever_the_jobs() {
    let desk = Desk::new();
    let results = desk.run(&format!("{SMALL} --jobs 1"));
    assert_eq!(without_timing(&results), without_timing(&Desk::new().run(&format!("{SMALL} --jobs 2"))));

    let cells = list(&results["cells"]);
    assert_eq!((&results["format"], cells.len()), (&json!(1), 3 * 2 * 2 * 6));
    for split in cells.chunks(6) {
        assert!(
            split.iter().map(|cell| &cell["split"]).all_equal()
                && split.iter().map(|cell| &cell["learner"]).all_unique()
        );
    }
    for cell in cells {
        assert_eq!((&cell["status"], &cell["test_size"]), (&json!("ok"), &json!(30)));
        assert!((number(&cell["test_accuracy"]) + number(&cell["test_error"]) - 1.0).abs() < 1e-12);
        assert_eq!(
            cell["by_tag"].as_object().unwrap().values().map(|tag| number(&tag["n"])).sum::<f64>(),
            30.0
        );
        assert!(
            ["fit_cpu_s", "fit_wall_s", "predict_cpu_s"]
                .iter()
                .all(|time| number(&cell["timing"][time]) > 0.0)
        );
    }
    assert_eq!(column(&cells[1]["curve"], "epoch"), json!([1, 2, 3]));
    for plot in ["accuracy", "learning", "training", "time"].iter().cartesian_product(["svg", "png"]) {
        assert!(
            desk.path(&format!("out/plots/{}-sentences.{}", plot.0, plot.1)).metadata().unwrap().len() > 1000
        );
    }
    assert_mentions(&desk.ok("verify out").out, &["72 were refitted", "No difference"]);
}

#[test]
fn the_headline_accuracies_hold() {
    let accuracies = |arguments| {
        list(&Desk::new().run(arguments)["summary"])
            .iter()
            .map(|row| number(&row["test_accuracy"]))
            .collect_vec()
    };
    assert!(accuracies("--task past-tense --learners spa")[0] >= 0.775);
    let best = accuracies("--task past-tense --learners spa,affix-rules --representation edits");
    assert!(best[0] >= 0.88 && best[1] >= 0.9, "{best:?}");
    let attachment = accuracies("--task attachment --learners snow,majority");
    assert!(attachment[0] >= 0.84 && (attachment[1] - 835.0 / 1402.0).abs() < 1e-12);
}

#[test]
fn only_cells_whose_key_changed_are_computed() {
    let desk = Desk::new();
    let run =
        |learners| desk.ok(&format!("run --data t.csv --repeats 2 --out out --learners {learners}")).err;
    desk.write("t.csv", &colours()).write("out/.wugbench-left-by-a-crash", "half");
    assert_mentions(&run("spa"), &["2 cells, 0 of them", "size (numeric)"]);
    let first = desk.json("out/results.json");
    assert_mentions(&run("majority,spa"), &["4 cells, 2 of them"]);
    assert_eq!(desk.json("out/results.json")["cells"][1], first["cells"][0]);
    assert_mentions(&run("spa:m=2"), &["0 of them"]);

    desk.write("t.csv", &format!("A title\n{}", colours().replace(',', ";")));
    assert_mentions(&run("spa"), &["2 of them"]);
    desk.files_in("out/cells").iter().for_each(|cell| std::fs::write(cell, "{\"format\":1,\"key").unwrap());
    assert_mentions(&run("spa"), &["0 of them"]);
    desk.write("t.csv", &colours().replace("red,0,warm", "red,0,cold"));
    assert_mentions(&run("spa"), &["0 of them"]);
}

#[test]
fn a_bad_request_exits_2_and_writes_nothing() {
    let desk = Desk::new();
    desk.write("typo.toml", "task = 'past-tense'\n\nrepaets = 3\n")
        .write("type.toml", "task = 'past-tense'\nrepeats = 'many'\n");
    desk.write("new.toml", "format = 2\n");
    desk.write(
        "measures.csv",
        &(0..60).fold("colour,weight\n".to_owned(), |text, row| format!("{text}red,{row}\n")),
    );
    for (arguments, advice) in [
        ("--learners spaa", &["did you mean `spa`"][..]),
        ("--learners sap", &["did you mean `spa`"]),
        ("--learners xyzzy", &["`xyzzy`. Choose from"]),
        ("--data measures.csv", &["`weight` is numeric"]),
        ("--shard 0/2", &["from 1 to N"]),
        ("--memory-limit lots", &["such as 500M"]),
        ("--learners spa:mm=2", &["did you mean `m`"]),
        ("--learners spa:m=0", &["at least 1"]),
        ("--task past-tens", &["did you mean `past-tense`"]),
        ("quik", &["did you mean `quick`"]),
        ("--sampling kfolds", &["did you mean `kfold`"]),
        ("--task attachment --representation left", &["words"]),
        ("--task attachment,past-tense --train-size 1200", &["1200", "300", "1404"]),
        ("--train-size 0", &["impossible"]),
        ("--repeats 0", &["at least 1"]),
        ("--repeats 9999999", &["limit"]),
        ("--jobs 0", &["--jobs"]),
        ("--task past-tense --test-data x", &["need --data"]),
        ("--data absent.csv", &["absent.csv"]),
        ("typo.toml", &["typo.toml, line 3", "did you mean `repeats`"]),
        ("type.toml", &["type.toml, line 2", "many"]),
        ("new.toml", &["format 2"]),
    ] {
        assert_mentions(&desk.exits(2, &format!("run {arguments} --out out")).err, advice);
        assert!(!desk.path("out").exists(), "{arguments}");
    }
    desk.write("theirs/results.json", "precious").write("theirs/plan.json", "{}");
    assert_mentions(&desk.exits(2, "run --out theirs").err, &["--out"]);
    assert_eq!((desk.read("theirs/results.json").as_str(), desk.files_in("theirs").len()), ("precious", 2));
}

#[test]
fn flags_override_an_experiment_file() {
    let desk = Desk::new();
    let file = "repeats = 2\nlearners = ['majority', { name = 'spa', m = [1, 5] }]\n\
                [[study]]\ndata = 't.csv'\nfolds = 3\nrepeats = 1\n[[study]]\ntask = 'past-tense'\ntrain_size = 50\ntest_size = 20\n";
    desk.write("lab/t.csv", &colours()).write("lab/mine.toml", file);
    let summary = &desk.run("lab/mine.toml")["summary"];
    assert_eq!(
        column(summary, "label"),
        json!(["majority", "spa:m=1", "spa:m=5", "majority", "spa:m=1", "spa:m=5"])
    );
    assert_eq!(column(summary, "cells"), json!([3, 3, 3, 2, 2, 2]));
    let cells = &desk.run("lab/mine.toml --task past-tense --learners memory --repeats 1 --seed 9")["cells"];
    assert_eq!((list(cells).len(), &cells[0]["train_size"], &cells[0]["seed"]), (1, &json!(50), &json!(9)));
    assert_eq!(
        list(&desk.run("lab/mine.toml --task past-tense --learners memory --sampling kfold")["cells"]).len(),
        20
    );
}

#[test]
fn a_declared_learner_that_does_not_run_is_named() {
    let desk = Desk::new();
    desk.write(
        "e.toml",
        "task = 'past-tense'\nrepeats = 1\nlearners = ['majority']\nexternal = { mine = 'none' }\n",
    );
    assert_mentions(&desk.ok("run e.toml").err, &["`mine` does not run"]);
}

#[test]
fn tuning_sees_no_test_example() {
    let desk = Desk::new();
    let flipped = colours().replace("warm", "cold");
    desk.write("t.csv", &colours()).write("test.csv", &flipped);
    // With m = 50 the tree is a stump that always says `cold`: best on this test, worst on validation.
    let arguments = "--data t.csv --test-data test.csv --repeats 1 --learners 'spa:m=[50,1]' --tune";
    let cell = &desk.run(arguments)["cells"][0];
    assert_eq!((&cell["options"]["m"], number(&cell["test_accuracy"])), (&json!(1), 2.0 / 3.0));
    assert_eq!(desk.run(&format!("{arguments} --dev-data test.csv"))["cells"][0]["options"]["m"], 50);
}

#[test]
fn seeds_and_splits_are_told_apart() {
    let summary = &Desk::new().run("--task attachment --sampling disjoint --train-size 200 --repeats 3 --seeds 2 --learners spa,prod-srn")["summary"];
    assert_eq!(column(summary, "cells"), json!([6, 6]));
    assert!(
        number(&summary[0]["variance"]["seeds"]) == 0.0 && number(&summary[0]["variance"]["splits"]) > 0.0
    );
    assert!(number(&summary[1]["variance"]["seeds"]) > 0.0);
}

#[test]
fn lists_name_everything() {
    let names = |topic| column(&serde_json::from_str(&Desk::new().ok(topic).out).unwrap(), "name");
    assert_eq!(
        list(&names("list learners --json"))[..7],
        ["spa", "prod-srn", "dual-path", "snow", "simple-rule", "majority", "memory"]
    );
    assert_eq!(list(&names("list tasks --json"))[..3], ["past-tense", "sentences", "attachment"]);
    assert_eq!(names("list experiments --json")[0], "quick");
    assert!(list(&names("data list --json")).contains(&json!("conll2017")));
}

#[test]
fn a_closed_pipe_is_a_quiet_exit() {
    for arguments in ["list learners", "run --task past-tense --learners majority --repeats 1"] {
        let (desk, (_, writer)) = (Desk::new(), std::io::pipe().unwrap());
        let output = desk.command(arguments).stdout(writer).output().unwrap();
        assert!(
            output.status.success() && !String::from_utf8_lossy(&output.stderr).contains("pipe"),
            "{output:?}"
        );
    }
}
