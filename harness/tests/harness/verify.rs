//! What `verify` finds, and what it lets pass.

use serde_json::{Value, json};

use crate::{Desk, assert_mentions, colours, list, number};

/// A finished run of two cells, and the name of the first cell's file.
pub fn finished_run() -> (Desk, String) {
    let desk = Desk::new();
    let results = desk.write("t.csv", &colours()).run("--data t.csv --learners spa,majority --repeats 1");
    let cell = format!("out/cells/{}.json", results["cells"][0]["provenance"]["cell"].as_str().unwrap());
    (desk, cell)
}

pub fn edit(desk: &Desk, file: &str, change: impl Fn(&mut Value)) {
    let mut value = desk.json(file);
    change(&mut value);
    desk.write(file, &value.to_string());
}

/// Edits a cell, and gives it the checksum to match.
pub fn forge(desk: &Desk, file: &str, change: impl FnOnce(&mut Value)) {
    let mut cell = desk.json(file);
    cell.as_object_mut().unwrap().remove("checksum");
    change(&mut cell);
    let (name, fields) =
        (desk.path(file).file_name().unwrap().to_string_lossy().into_owned(), &cell.to_string()[1..]);
    desk.write(
        file,
        &format!(r#"{{"checksum":"{}",{fields}"#, &blake3::hash((name + fields).as_bytes()).to_hex()[..20]),
    );
}

#[test]
fn verify_names_whatever_was_altered() {
    type Tamper = fn(&Desk, &str);
    let cases: [(Tamper, &str); 7] = [
        (
            |desk, cell| edit(desk, cell, |cell| cell["predictions"][2] = json!("tepid")),
            "test item 3 is `tepid`",
        ),
        (
            |desk, _| {
                edit(desk, "out/results.json", |results| results["summary"][1]["test_accuracy"] = json!(0.99))
            },
            "summary[1].test_accuracy is 0.99",
        ),
        (
            |desk, _| {
                edit(desk, "out/results.json", |results| results["cells"][0]["test_accuracy"] = json!(0.5))
            },
            "cells[0].test_accuracy is 0.5",
        ),
        (
            |desk, _| _ = desk.write("out/table.tex", &desk.read("out/table.tex").replace("100.0", "99.9")),
            "table.tex: line",
        ),
        (|desk, _| _ = desk.write("t.csv", &colours().replace("red", "pink")), "the data has changed"),
        (
            |desk, _| {
                edit(desk, &desk.files_in("out/splits")[0].to_string_lossy(), |split| {
                    split["items"][0]["answer"] = json!("x")
                })
            },
            "test examples",
        ),
        (
            |desk, cell| {
                forge(desk, cell, |cell| cell["outcome"]["train_accuracy"] = json!(0.5));
                desk.ok("report out");
            },
            "train_accuracy is 0.5 but should be 1",
        ),
    ];
    for (tamper, finding) in cases {
        let (desk, cell) = finished_run();
        tamper(&desk, &cell);
        assert_mentions(&desk.exits(1, "verify out").out, &[finding]);
    }
}

#[test]
fn a_folder_verifies_after_a_move_and_without_its_cell_files() {
    let (desk, _) = finished_run();
    std::fs::remove_dir_all(desk.path("out/cells")).unwrap();
    std::fs::rename(desk.path("out"), desk.write("far/away", "").path("far/out")).unwrap();
    assert_mentions(&desk.exits(2, "verify far/out").err, &["--data-dir"]);
    assert_mentions(&desk.ok("verify far/out --data-dir . --sample 1").out, &["1 were refitted"]);
    edit(&desk, "far/out/results.json", |results| results["cells"][1]["test_accuracy"] = json!(0.9));
    desk.ok("report far/out");
    assert_mentions(&desk.exits(1, "verify far/out --data-dir .").out, &["test_accuracy is 0.9"]);
}

fn last_line(desk: &Desk, status: i32, flags: &str) -> String {
    desk.exits(status, &format!("verify out {flags}")).out.lines().last().unwrap().to_owned()
}

/// Forges the first `count` cells as made on another machine, and rebuilds the tables to match.
fn forge_elsewhere(desk: &Desk, count: usize, change: impl Fn(&mut Value)) {
    for cell in &list(&desk.json("out/results.json")["cells"])[..count] {
        forge(desk, &format!("out/cells/{}.json", cell["provenance"]["cell"].as_str().unwrap()), |cell| {
            cell["outcome"]["provenance"]["machine"] = json!("abacus");
            change(cell);
        });
    }
    desk.ok("report out");
}

const NETWORK: &str =
    "--task sentences --train-size 150 --test-size 400 --repeats 5 --learners dual-path:epochs=60";

#[test]
fn a_raised_score_is_found_whatever_machine_it_names() {
    for (score, flags) in [
        ("/test_accuracy", ""),
        ("/probes/identity/accuracy", ""),
        ("/lesions/0/accuracy", "--lesions what_to_word:0.5"),
    ] {
        let desk = Desk::new();
        desk.run(&format!("{NETWORK} {flags}"));
        assert_mentions(&last_line(&desk, 0, "--sample 1"), &["Reproduced exactly"]);
        forge_elsewhere(&desk, 3, |cell| {
            let score = cell["outcome"].pointer_mut(score).unwrap();
            *score = json!(number(score) + 0.095);
        });
        assert_mentions(&last_line(&desk, 1, "--sample 1"), &["Altered"]);
        if score == "/test_accuracy" {
            std::fs::remove_dir_all(desk.path("out/cells")).unwrap();
            assert_mentions(&last_line(&desk, 1, "--sample 1"), &["Altered"]);
        }
    }
}

/// Gives the cells of `NETWORK` the answers and scores of a run with other options.
fn with_answers_of(learner: &str) -> Desk {
    let (desk, other) = (Desk::new(), Desk::new());
    desk.run(NETWORK);
    let cells = other.run(&NETWORK.replace("dual-path:epochs=60", learner))["cells"].take();
    forge_elsewhere(&desk, 5, |cell| {
        let twin = &cells[number(&cell["key"]["repeat"]) as usize]["provenance"]["cell"];
        let mut twin = other.json(&format!("out/cells/{}.json", twin.as_str().unwrap()));
        twin["outcome"]["provenance"] = cell["outcome"]["provenance"].take();
        for field in ["outcome", "predictions", "probe_predictions"] {
            cell[field] = twin[field].take();
        }
    });
    desk
}

#[test]
fn networks_from_another_processor_must_agree_in_their_rows_mean() {
    assert_mentions(
        &last_line(&with_answers_of("dual-path:epochs=60:rate=0.0200001"), 0, "--sample 1"),
        &["Agrees within noise"],
    );
    let desk = with_answers_of("constructions");
    assert_mentions(
        &desk.exits(1, "verify out --sample 1").out,
        &["its row's mean test accuracy is", "Altered"],
    );
    edit(&desk, "out/plan.json", |plan| plan["executable"] = json!("0"));
    desk.ok("report out");
    assert_mentions(&last_line(&desk, 1, ""), &["Made by another version of this learner: dual-path"]);
}

#[test]
fn a_zipped_results_file_stands_in_for_the_plain_one() {
    let (desk, _) = finished_run();
    let file = std::fs::File::create(desk.path("out/results.json.gz")).unwrap();
    let mut zipped = flate2::write::GzEncoder::new(file, flate2::Compression::fast());
    std::io::copy(&mut desk.read("out/results.json").as_bytes(), &mut zipped).unwrap();
    zipped.finish().unwrap();
    std::fs::remove_file(desk.path("out/results.json")).unwrap();
    std::fs::remove_dir_all(desk.path("out/cells")).unwrap();
    assert_mentions(&last_line(&desk, 0, ""), &["Reproduced exactly"]);
    desk.run("--data t.csv --learners memory --repeats 1");
    assert!(desk.files_in("out/earlier")[0].join("results.json.gz").exists());
}
