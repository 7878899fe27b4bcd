//! Named sets, exported splits and imported predictions.

use serde_json::json;

use crate::{Desk, assert_mentions, colours, column, list};

#[test]
fn a_missing_set_names_the_command_and_a_wrong_copy_is_refused() {
    let desk = Desk::new();
    assert_mentions(&desk.exits(2, "run --data ppattach:training").err, &["wugbench data fetch ppattach"]);
    let ran = desk.write("copy.zip", "not the archive").exits(1, "data fetch ppattach --from copy.zip");
    assert_mentions(&(ran.out + &ran.err), &["Licence:", "SHA-256"]);
    assert!(!desk.path("cache").exists());
    assert_mentions(&desk.exits(2, "data fetch conll").err, &["did you mean `conll2017`"]);
}

#[test]
fn exported_splits_read_back_as_the_same_examples() {
    let desk = Desk::new();
    desk.write("t.csv", &colours().replace("red,3,", "\"a \"\"b\"\"\",?,"))
        .write("s.tsv", "who said \"no\" then\tq\nI did, of course\ts\nwho is it now\tq\nit is only me\ts\n");
    let small = "--train-size 50 --test-size 20";
    for data in [
        "--data t.csv",
        "--data s.tsv",
        &format!("--task past-tense {small}"),
        &format!("--task sentences {small}"),
        &format!("--task attachment {small}"),
    ] {
        desk.ok(&format!("data export {data} --repeats 1 --out splits"));
        let split = &desk.json("splits/splits.json")["splits"][0];
        let original =
            desk.run(&format!("{data} --repeats 1 --learners spa --representation native"))["cells"][0]
                .clone();
        assert_eq!(original["split"], split["split"]);
        let [train, test, inputs] =
            ["train", "test", "test_inputs"].map(|part| format!("splits/{}", split[part].as_str().unwrap()));
        let again = &desk.run(&format!(
            "--data {train} --test-data {test} --repeats 1 --learners spa --representation native"
        ))["cells"][0];
        assert_eq!(
            [&again["train_size"], &again["hits"]],
            [&original["train_size"], &original["hits"]],
            "{data}"
        );
        desk.ok(&format!("train --data {train} --learner spa --model m"));
        assert_eq!(
            desk.ok(&format!("predict --model m {inputs}")).out,
            desk.ok(&format!("predict --model m {test}")).out
        );
    }
}

#[test]
fn predictions_made_elsewhere_are_an_untimed_learner() {
    let desk = Desk::new();
    desk.write("t.csv", &colours()).ok("data export --data t.csv --repeats 2 --out splits");
    let index = desk.json("splits/splits.json");
    let hashes: Vec<&str> =
        list(&index["splits"]).iter().map(|split| split["split"].as_str().unwrap()).collect();
    for hash in &hashes {
        let answer = |row: &str| if row.starts_with("red") { "warm\n" } else { "cold\n" };
        desk.write(
            &format!("theirs/{hash}.txt"),
            &desk
                .read(&format!("splits/{hash}/test-inputs.tsv"))
                .lines()
                .skip(1)
                .map(answer)
                .collect::<String>(),
        );
    }
    let arguments = "--data t.csv --repeats 2 --learners theirs --import theirs=theirs";
    let cells = &desk.run(arguments)["cells"];
    assert_eq!(
        (column(cells, "test_accuracy"), column(cells, "timing")),
        (json!([1.0, 1.0]), json!([null, null]))
    );
    desk.ok("verify out");

    assert_mentions(&desk.exits(2, &format!("run {arguments} --seed 2")).err, &["no usable predictions"]);
    let file = format!("theirs/{}.txt", hashes[0]);
    assert_eq!(desk.write(&file, &"tepid\n".repeat(12)).run(arguments)["cells"][0]["test_accuracy"], 0.0);
    assert_mentions(
        &desk.write(&file, "warm\n").exits(2, &format!("run {arguments}")).err,
        &[hashes[0], "1 answers for 12"],
    );
}
