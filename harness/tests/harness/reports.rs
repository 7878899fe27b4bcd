//! What the reports say.

use serde_json::json;

use crate::verify::{finished_run, forge};
use crate::{Desk, assert_mentions, colours, column, list, number};

#[test]
fn scores_match_a_worked_example() {
    let desk = Desk::new();
    desk.write(
        "train.tsv",
        "stem\tpast\tclass\ngo\twent\tirregular\ngo\tgoed\trare\nwend\twent\tirregular\n",
    );
    desk.write("test.tsv", "stem\tpast\tclass\ngo\twent\tirregular\nwant\twanted\tregular\nwax\twɛnt\tregular\nwet\twet\tirregular\n");
    let results = desk
        .run("--data train.tsv --test-data test.tsv --representation left --learners majority --repeats 1");
    let cell = &results["cells"][0];
    // `went` is 0, 3, 1 and 1 edits from the four targets.
    assert_eq!(
        (number(&cell["test_accuracy"]), number(&cell["edit_distance"]), number(&cell["train_accuracy"])),
        (0.25, 1.25, 2.0 / 3.0)
    );
    assert_eq!(
        cell["by_tag"],
        json!({ "irregular": { "n": 2, "accuracy": 0.5 }, "rare": { "n": 0 }, "regular": { "n": 2, "accuracy": 0.0 } })
    );
    assert_eq!(
        (&cell["by_overlap"]["item_seen"], &cell["by_overlap"]["item_unseen"]),
        (&json!({ "n": 1, "accuracy": 1.0 }), &json!({ "n": 3, "accuracy": 0.0 }))
    );
    assert_mentions(
        &desk.read("out/report.md"),
        &["25.0% of the test examples have an input", "1 input with conflicting targets"],
    );

    desk.write("doublets.tsv", "stem\tpast\talternatives\ndive\tdived\tdove\nlove\tdove\t\nmove\tdove\t\n");
    let cell = &desk.run(
        "--data doublets.tsv --test-data doublets.tsv --representation left --learners majority --repeats 1",
    )["cells"][0];
    assert_eq!((number(&cell["test_accuracy"]), number(&cell["lenient_accuracy"])), (2.0 / 3.0, 1.0));
}

#[test]
fn each_design_gets_its_own_interval() {
    let method = |arguments: &str| {
        let row = &Desk::new().run(&format!("--train-size 100 --test-size 200 {arguments}"))["summary"][0];
        let interval = &row["test_interval"];
        assert!(number(&interval["low"]) < number(&interval["high"]));
        assert!(
            (number(&interval["low"])..=number(&interval["high"])).contains(&number(&row["test_accuracy"]))
        );
        interval["method"].clone()
    };
    assert_eq!(method("--task past-tense --learners spa"), "fits-and-items");
    assert_eq!(method("--task past-tense --learners spa --sampling pac"), "t");
    assert_eq!(method("--task sentences --learners spa"), "t");
    assert_eq!(method("--task past-tense --learners spa --repeats 1"), "wilson");
    assert_eq!(method("--task past-tense --learners majority --representation left"), "wilson");
    assert_eq!(method("--task past-tense --sampling fixed --learners simple-rule --repeats 1"), "wilson");
    assert_eq!(method("--task attachment --learners prod-srn:range=1"), "fits-and-items");
}

#[test]
fn a_tie_is_no_difference_and_an_absent_class_is_not_a_zero() {
    let desk = Desk::new();
    desk.write("t.csv", &(colours() + "pink,61,odd\npink,62,odd\n"));
    let results = desk.run("--data t.csv --sampling kfold --learners spa,spa:confidence=0.1");
    assert_eq!(
        (&results["comparisons"][0]["difference"], &results["comparisons"][0]["p_holm"]),
        (&json!(0.0), &json!(1.0))
    );
    assert_eq!(results["summary"][0]["by_tag"]["odd"], json!({ "n": 2, "accuracy": 1.0 }));
    assert_eq!(
        list(&results["cells"]).iter().filter(|cell| cell["by_tag"]["odd"] == json!({ "n": 0 })).count(),
        16
    );
    let report = desk.read("out/report.md");
    assert!(report.contains("no difference") && !report.contains("NaN"));
}

#[test]
fn a_folder_of_languages_gets_a_macro_average() {
    let desk = Desk::new();
    desk.write("data/one-train.tsv", "ab\tabs\n")
        .write("data/one-test.tsv", "ab\tabs\n")
        .write("data/README.md", "Not data.");
    desk.write("data/two-train.tsv", "ab\tabs\n")
        .write("data/two-test.tsv", "ab\tabs\ncd\tcds\nef\tefs\ngh\tghs\n");
    let ranking = &desk
        .run("--data data --as inflection --representation left --learners memory,majority --repeats 1")["ranking"];
    assert_eq!(
        (&ranking["studies"], column(&ranking["uncounted"], "macro_average")),
        (&json!(["one", "two"]), json!([0.625, 0.625]))
    );
}

#[test]
fn users_text_stays_text() {
    let desk = Desk::new();
    let labels = ["<b>&", "50%_a|b", "=1+1"];
    let rows: String = (0..60)
        .map(|index| format!("{},{index},{}\n", ["it's", "$(x)", "\\input"][index % 3], labels[index % 3]))
        .collect();
    desk.write("a&b_$.csv", &format!("word,size,label\n{rows}"))
        .run("--data 'a&b_$.csv' --learners spa,majority --repeats 2");
    let html = desk.read("out/report.html");
    assert!(html.contains("&lt;b&gt;&amp;") && !html.contains("<b>") && !html.contains("a&b"));
    assert_mentions(&desk.read("out/report.md"), &["&lt;b&gt;&amp;", "50%\\_a\\|b"]);
    assert_mentions(
        &desk.read("out/table.tex"),
        &["\\textless{}b\\textgreater{}\\&", "50\\%\\_a\\textbar{}b", "a\\&b\\_\\$"],
    );
    let items = desk.read("out/items.csv");
    assert!(items.contains(",'=1+1,") && !items.contains(",=1+1"));
    assert!(
        desk.files_in("out/plots").iter().all(|plot| !plot
            .file_name()
            .unwrap()
            .to_string_lossy()
            .contains(['&', '$']))
    );
}

#[test]
fn report_rebuilds_the_same_files_and_keeps_the_users_own() {
    let (desk, _) = finished_run();
    let files = ["results.json", "report.md", "report.html", "plots/accuracy-t.svg"]
        .map(|name| format!("out/{name}"));
    let before = files.each_ref().map(|name| desk.read(name));
    files.iter().for_each(|name| std::fs::remove_file(desk.path(name)).unwrap());
    desk.write("out/plots/mine.svg", "mine").ok("report out");
    assert_eq!(files.map(|name| desk.read(&name)), before);
    desk.files_in("out/cells").iter().for_each(|cell| std::fs::remove_file(cell).unwrap());
    desk.ok("report out");
    assert_eq!(desk.read("out/results.json"), before[0], "it is now the cells' only record");
    desk.run("--task past-tense --learners majority --repeats 1");
    assert!(desk.path("out/plots/mine.svg").exists() && !desk.path("out/plots/accuracy-t.svg").exists());
    assert_mentions(&desk.exits(2, "report .").err, &["not a results folder"]);
}

#[test]
fn times_from_different_machines_are_not_compared() {
    let (desk, cell) = finished_run();
    assert!(desk.read("out/report.md").contains(" as long"));
    forge(&desk, &cell, |cell| {
        (cell["outcome"]["provenance"]["machine"], cell["outcome"]["provenance"]["jobs"]) =
            (json!("abacus"), json!(999))
    });
    let out = desk.ok("report out").out.replace('\n', " ");
    assert_mentions(&out, &["different machines", "different --jobs"]);
    assert!(!out.contains(" as long"));
}

#[test]
fn the_debates_experiments_have_every_table_and_figure() {
    let desk = Desk::new();
    let results = desk.run("ling1993 --repeats 1 --learners 'spa:explain=true,spa-lgg:explain=true,macwhinney-leinbach:epochs=2'");
    let report = desk.read("out/report.md");
    assert_mentions(
        &report,
        &[
            "regularised | no change",
            "| splɪŋ | pseudo-irregular 1 prototypical |",
            "Suffix rules",
            "for all n,",
            "| 3000, m 10 |",
            "82.2",
            "item seen",
        ],
    );
    for plot in ["stages", "suffixed-pseudo-verbs", "overregularisation-disjoint"] {
        assert!(desk.path(&format!("out/plots/{plot}.png")).exists(), "{plot}");
    }
    let cell = &results["cells"][0];
    let regular = &cell["answer_types"]["regular"];
    assert_eq!(
        regular.as_object().unwrap().values().map(number).sum::<f64>(),
        number(&cell["by_tag"]["regular"]["n"])
    );
    assert_eq!(
        number(&regular["correct"]) / number(&cell["by_tag"]["regular"]["n"]),
        number(&cell["by_tag"]["regular"]["accuracy"])
    );
    assert!(list(&results["verdicts"]).iter().all(|verdict| verdict["study"] != "pseudo-verbs"));
    desk.ok("verify out");

    let factors =
        &desk.run("ling1994 --repeats 1 --train-size 50,100 --learners spa,snow,affix-rules")["factors"];
    assert_eq!(column(factors, "train_size"), json!([50, 100, null]));
    assert_mentions(&desk.exits(2, "run conll2017").err, &["wugbench data fetch conll2017"]);
}
