//! `train`, `predict` and `explain`.

use itertools::Itertools;

use crate::{Desk, assert_mentions, colours};

#[test]
fn every_learner_is_saved_and_answers_from_its_file() {
    let desk = Desk::new();
    desk.write("t.csv", &colours()).write("new.csv", "size,colour\n3,red\n4,blue\n");
    for learner in ["spa", "prod-srn", "dual-path", "snow", "memory", "majority"] {
        desk.ok(&format!("train --data t.csv --learner {learner} --model m"));
        let first = if learner == "majority" { "cold" } else { "warm" };
        assert_eq!(desk.ok("predict --model m new.csv").out, format!("{first}\ncold\n"), "{learner}");
        assert_eq!(desk.ok("predict --model m t.csv").out.lines().count(), 60);
        assert_mentions(&desk.ok("explain --model m").out, &["cold"]);
    }
    assert_eq!(
        desk.ok("predict --model m --top 5 --score new.csv").out,
        "cold\t0.6666667\twarm\t0.33333334\n".repeat(2)
    );
    assert!(
        desk.ok("predict --model m --score t.csv")
            .out
            .starts_with("cold\t0.6666667\twarm\t0.33333334\ncold\t0.6666667\tcold\t0.6666667\n")
    );
}

#[test]
fn predict_reads_standard_input() {
    let desk = Desk::new();
    desk.write("stems", "wOk\ngo\n").ok("train --task past-tense --learner spa --model m");
    let output = desk
        .command("predict --model m")
        .stdin(std::fs::File::open(desk.path("stems")).unwrap())
        .output()
        .unwrap();
    assert_eq!((&output.stdout[..], &output.stderr[..]), (&b"wOkt\nwEnt\n"[..], &b""[..]));
    assert_mentions(&desk.write("stems", "fix\n").ok("predict --model m stems").err, &["`x` is no phoneme"]);
    assert_mentions(&desk.exits(2, "wug 123").err, &["not one word"]);
}

#[test]
fn the_dual_path_trace_follows_the_roles_through_a_sentence() {
    let desk = Desk::new();
    desk.ok("train --task sentences --learner dual-path:epochs=80 --model m");
    let trace = desk
        .write("in", "AGENT=MARY;ACTION=EAT;PATIENT=DEF,CAKE;EVENT-SEM=CAUSE\n")
        .ok("explain --model m in")
        .out;
    let lines = trace
        .lines()
        .skip_while(|line| !line.starts_with("  word"))
        .map(|line| line.split_whitespace().collect_vec())
        .collect_vec();
    assert_eq!(lines[1..].iter().map(|line| line[0]).join(" "), "mary eat the cake . $");
    let activation = |role, word: usize| {
        lines[word][lines[0].iter().position(|name| *name == role).unwrap()].parse::<f64>().unwrap()
    };
    assert!(activation("AGENT", 1) > 0.8 && activation("AGENT", 4) < 0.2, "{trace}");
    assert!(activation("PATIENT", 1) < 0.2 && activation("PATIENT", 4) > 0.8, "{trace}");
}

#[test]
fn a_file_that_is_not_a_sound_model_is_neither_used_nor_replaced() {
    let desk = Desk::new();
    desk.write("t.csv", &colours()).ok("train --data t.csv --learner spa --model m");
    assert_mentions(
        &desk.exits(2, "train --data t.csv --learner spa --model t.csv").err,
        &["not a wugbench model"],
    );
    assert_eq!(desk.read("t.csv"), colours());

    let bytes = std::fs::read(desk.path("m")).unwrap();
    std::fs::write(desk.path("cut"), &bytes[..bytes.len() - 3]).unwrap();
    assert_mentions(&desk.exits(2, "predict --model cut t.csv").err, &["damaged"]);
    desk.write("later", "{\"wugbench_model\":2}\n");
    assert_mentions(&desk.exits(2, "explain --model later").err, &["format 2"]);
    assert_mentions(
        &desk.write("in.csv", "colour,size\nred,big\n").exits(2, "predict --model m in.csv").err,
        &["in.csv, line 2", "big"],
    );
}
