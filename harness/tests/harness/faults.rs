//! Learners that go wrong, registered and external.

use std::time::Duration;

use serde_json::{Value, json};

use crate::{Desk, assert_mentions, column, list, number};

const DATA: &str = "--task attachment --sampling disjoint --train-size 20 --test-size 10 --out out";

/// Waits until the file that a hanging process grows has stopped growing.
fn assert_nothing_is_left_running(desk: &Desk) {
    let is_still = |_| {
        let before = desk.read("pulse");
        std::thread::sleep(Duration::from_millis(300));
        before == desk.read("pulse")
    };
    assert!((0..20).any(is_still), "a process is still running");
}

#[test]
fn a_fault_costs_its_own_cell_only() {
    let desk = Desk::faulty();
    let ran = desk.exits(1, &format!("run {DATA} --repeats 1 --jobs 1 --timeout 3 --learners 'faulty:how=[panic,abort,hang,skip,print],spa'"));
    let cells = &desk.json("out/results.json")["cells"];
    assert_eq!(column(cells, "status"), json!(["failed", "failed", "timeout", "skipped", "ok", "ok"]));
    assert_mentions(
        &ran.out,
        &["0 of 1 cells ran; failed: the learner panicked: on purpose", "skipped: not this data"],
    );
    assert!(cells[0].get("test_accuracy").is_none());
    assert_nothing_is_left_running(&desk);
    desk.ok(&format!("run {DATA} --repeats 1 --learners faulty:how=skip"));
    assert_mentions(
        &desk.exits(1, &format!("run {DATA} --repeats 1 --learners faulty:how=panic")).err,
        &["0 of them already"],
    );
}

#[test]
fn so_does_a_stack_overflow_or_too_much_memory() {
    let desk = Desk::faulty();
    desk.exits(1, &format!("run {DATA} --repeats 1 --jobs 1 --memory-limit 300M --learners 'faulty:how=[print,overflow,hoard],spa'"));
    let cells = &desk.json("out/results.json")["cells"];
    assert_eq!(column(cells, "status"), json!(["ok", "failed", "failed", "ok"]));
    assert_mentions(&column(cells, "reason").to_string(), &["crashed", "memory limit of 300 MB"]);
}

#[test]
fn a_garbled_reply_is_refused_by_name_or_does_no_harm() {
    let (desk, seeds) = (Desk::new(), json!((0..80).collect::<Vec<_>>()));
    let ran = desk.exits(
        1,
        &format!("run {DATA} --repeats 1 --learners mine:garble={seeds} {}", Desk::external("well")),
    );
    assert!(!(ran.out + &ran.err).contains('\u{1b}'));
    let results = desk.json("out/results.json");
    let (ok, others): (Vec<_>, Vec<_>) =
        list(&results["cells"]).iter().partition(|cell| cell["status"] == "ok");
    assert!(ok.len() > 10 && ok.iter().all(|cell| number(&cell["timing"]["fit_cpu_s"]) < 100.0));
    for cell in others.iter().filter(|cell| cell["status"] != "skipped") {
        let reason = cell["reason"].as_str().unwrap();
        assert!(reason.contains("the learner") && !reason.contains("panicked"), "{reason}");
    }
}

#[test]
fn a_learner_that_fails_on_some_splits_is_not_ranked() {
    let desk = Desk::faulty();
    let ran = desk.exits(1, &format!("run {DATA} --learners faulty:how=sometimes,spa"));
    let results = desk.json("out/results.json");
    let finished = number(&results["summary"][0]["cells_ok"]);
    assert!((1.0..10.0).contains(&finished));
    assert_mentions(&ran.out, &[&format!("{finished} of 10")]);
    assert_eq!(column(&results["summary"], "rank"), json!([null, 1.0]));
    assert_eq!(number(&results["comparisons"][0]["repeats"]), finished);
}

#[test]
fn a_worker_ends_with_its_parent() {
    let desk = Desk::faulty();
    let mut parent = desk
        .command(&format!("run {DATA} --learners faulty:how=hang"))
        .stderr(std::process::Stdio::null())
        .spawn()
        .unwrap();
    while !desk.path("pulse").exists() && parent.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(10));
    }
    parent.kill().unwrap();
    parent.wait().unwrap();
    assert_nothing_is_left_running(&desk);
}

#[test]
fn an_external_learner_that_misbehaves_fails_with_its_last_words() {
    for (how, status, reason) in [
        ("few", "failed", "9 answers for 10"),
        ("noise", "failed", "epoch 1"),
        ("die", "failed", "3"),
        ("hang", "timeout", "time limit"),
    ] {
        let desk = Desk::new();
        desk.exits(
            1,
            &format!("run {DATA} --repeats 1 --timeout 3 --learners majority {}", Desk::external(how)),
        );
        let cells = &desk.json("out/results.json")["cells"];
        assert_eq!(column(cells, "status"), json!(["ok", status]));
        assert_mentions(cells[1]["reason"].as_str().unwrap(), &[reason, "working on \"fit\""]);
        if how == "hang" {
            assert_nothing_is_left_running(&desk);
        }
    }
}

#[test]
fn an_external_learner_gets_validation_data_but_no_test_target() {
    let desk = Desk::new();
    desk.ok(&format!(
        "run {DATA} --repeats 1 --dev-share 0.25 --learners mine:depth=3 {}",
        Desk::external("well")
    ));
    let requests: Value = desk
        .read("requests.jsonl")
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
        .collect();
    assert_eq!(column(&requests, "op"), json!(["hello", "fit", "predict", "predict"]));
    assert_eq!(requests[0]["options"], json!({ "depth": 3 }));
    assert_eq!(
        [&requests[1]["train"], &requests[1]["validation"], &requests[2]["inputs"]]
            .map(|items| list(items).len()),
        [15, 5, 10]
    );
    assert!(
        list(&requests[2]["inputs"]).iter().all(|item| item
            .as_object()
            .unwrap()
            .keys()
            .eq(["bindings", "features", "text"]))
    );
    let timing = &desk.json("out/results.json")["cells"][0]["timing"];
    assert!(
        number(&timing["fit_cpu_s"]) >= 7.0 && number(&timing["startup_s"]) > 0.0,
        "the reported time is charged"
    );
}

#[test]
fn a_changed_script_is_run_again() {
    let desk = Desk::new();
    let run = || {
        desk.ok(&format!("run {DATA} --repeats 1 --learners mine {}", Desk::external("well script.txt"))).err
    };
    desk.write("script.txt", "one");
    run();
    assert_mentions(&run(), &["1 of them already"]);
    desk.write("script.txt", "two");
    assert_mentions(&run(), &["0 of them already"]);
}

#[test]
fn a_stored_command_is_run_only_if_the_user_gives_it() {
    let (desk, flag) = (Desk::new(), Desk::external("well"));
    desk.ok(&format!("run {DATA} --repeats 1 --learners mine {flag}"));
    desk.ok(&format!("train --task past-tense --learner mine --model m {flag}"));
    std::fs::remove_file(desk.write("in.txt", "wug\n").path("requests.jsonl")).unwrap();

    desk.ok("report out");
    assert_mentions(&desk.ok("verify out").out, &["0 were refitted and 1 only scored"]);
    assert_mentions(&desk.exits(2, "predict --model m in.txt").err, &["--external"]);
    assert_mentions(&desk.exits(2, "explain --model m").err, &["--external"]);
    assert!(!desk.path("requests.jsonl").exists());

    assert_mentions(&desk.ok(&format!("verify out {flag}")).out, &["1 were refitted"]);
    assert_eq!(desk.ok(&format!("predict --model m in.txt {flag}")).out.lines().count(), 1);
}
