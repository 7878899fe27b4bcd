use proptest::prelude::*;
use wugbench_datasets::read::{File, LabelCase, Options, read};
use wugbench_datasets::{Decimal, Kind};

use crate::{assert_mentions, file, inputs, reading, refusal, written};

const CLEAN: &str = "sky,heat,play\nsunny,21.5,no\nrainy,?,yes\n,1200.25,yes\nsunny,-3,no\n";
const ROWS: [&str; 4] = ["sunny, 21.5 -> no", "rainy, ? -> yes", "?, 1200.25 -> yes", "sunny, -3 -> no"];

#[test]
fn separators_decimal_marks_titles_and_margins_change_nothing() {
    let variants = [
        CLEAN.to_owned(),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', ", ").replace("-3", "(3)"),
        CLEAN.replace(',', ";").replace("1200.25", "1 200.25").replace('.', ","),
        CLEAN.replace("1200.25", "\"1,200.25\"").replace('?', "NA"),
        format!("Weather, by day\n\n{}\n,,\n", CLEAN.replace('\n', "\r\n")),
        CLEAN.lines().map(|line| format!(",{line},,\n")).collect(),
        CLEAN
            .lines()
            .zip(["", "0", "1", "2", "3"])
            .map(|(line, index)| format!("{index},{line}\n"))
            .collect(),
        CLEAN.split_once('\n').unwrap().1.to_owned(),
    ];
    for variant in variants {
        let table = reading(&variant);
        assert_eq!(
            (table.schema.kind, written(&table)),
            (Kind::Table, ROWS.map(String::from).into()),
            "{variant}"
        );
    }
    assert_mentions(&reading(CLEAN).notes.concat(), &["sky (nominal)", "heat (numeric)", "play (target)"]);
}

#[test]
fn a_workbook_reads_like_its_csv() {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write(0, 1, "Weather").unwrap();
    for (row, line) in (2..).zip(CLEAN.lines()) {
        for (column, cell) in (1..).zip(line.split(',')) {
            match cell.parse::<f64>() {
                Ok(number) => sheet.write(row, column, number).unwrap(),
                Err(_) => sheet.write(row, column, cell).unwrap(),
            };
        }
    }
    let table =
        read(&File::new("weather.xlsx", workbook.save_to_buffer().unwrap()), &Options::default()).unwrap();
    assert_eq!(table.examples, reading(CLEAN).examples);
}

#[test]
fn targets_are_chosen_by_name_or_number() {
    let with = |target: &[&str]| {
        read(
            &file("a,b,c\nx,p,1\ny,p,2\n"),
            &Options { target: target.iter().map(|&name| name.into()).collect(), ..Options::default() },
        )
    };
    assert_eq!(written(&with(&["A", "2"]).unwrap()), ["1 -> x\tp", "2 -> y\tp"]);
    assert_mentions(&with(&["aa"]).unwrap_err().to_string(), &["did you mean `a`"]);
}

#[test]
fn what_is_ambiguous_or_broken_is_named_with_its_line() {
    let thousands = "size;label\n1,234;a\n999;b\n";
    assert_mentions(&refusal(thousands), &["line 2", "1,234", "--decimal"]);
    let with_comma = Options { decimal: Some(Decimal::Comma), ..Options::default() };
    assert_eq!(written(&read(&file(thousands), &with_comma).unwrap())[0], "1.234 -> a");

    assert_mentions(
        &refusal(&format!("size,label\n{}l2,b\n", "12,a\n".repeat(20))),
        &["line 22", "`l2`", "--nominal"],
    );
    assert_mentions(&refusal(&format!("{CLEAN}sunny,4\n")), &["line 6", "play"]);
    assert_mentions(&refusal(&format!("{CLEAN}sunny,4,no,extra\n")), &["line 6", "4 cells"]);
    assert_mentions(&refusal(&format!("{CLEAN}sunny,4,\"no\nrainy,5,yes\n")), &["line 6", "quotation"]);
    assert_mentions(
        &refusal(&(0..30).fold("x,y\n".to_owned(), |text, row| format!("{text}{row},{row}.5\n"))),
        &["`y` is numeric"],
    );
    assert_mentions(
        &read(&File::new("old.csv", b"a,b\nx,y\ncaf\xe9,y\n".into()), &Options::default())
            .unwrap_err()
            .to_string(),
        &["line 3", "UTF-8"],
    );
    assert_mentions(&refusal("\n\n"), &["no example"]);
}

#[test]
fn labels_are_trimmed_and_a_clash_of_case_is_named() {
    let text = "word,label\nRed,Yes\nred, no\nblue,yes \n";
    assert_mentions(&refusal(text), &["line 4", "line 2", "`yes`", "`Yes`"]);
    let folded =
        read(&file(text), &Options { label_case: Some(LabelCase::Fold), ..Options::default() }).unwrap();
    assert_eq!(written(&folded), ["Red -> yes", "red -> no", "blue -> yes"]);
}

#[test]
fn inputs_are_found_by_name_or_position_with_or_without_targets() {
    let training = reading(CLEAN);
    for text in
        ["sky,heat,play\nfoggy,7,no\n", "HEAT,sky\n7,foggy\n", "foggy,7\n", "foggy,7,?\n", "foggy,7,\n"]
    {
        assert_eq!(inputs(&training, text), ["foggy, 7"], "{text:?}");
    }
    assert_eq!(inputs(&training, "foggy,\n,7\nfoggy,7\n"), ["foggy, ?", "?, 7", "foggy, 7"]);
}

#[test]
fn a_bad_byte_is_found_on_its_line_whatever_ends_the_lines() {
    assert_mentions(&refusal("a,b\rx,y\rx,\0\r"), &["line 3", "UTF-8"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, cases: 2000, ..ProptestConfig::default() })]

    #[test]
    fn no_text_makes_a_reader_panic(
        start in prop::sample::select(&["", "@relation r\n@attribute a {a,b}\n@attribute b {a}\n@data\n", "a## A=b\n", "mess: A=b\n", "lemma\tform\n", CLEAN][..]),
        rest in "[ab1é.,;\t\n\"'{}#=:? -]{0,40}",
        kind in prop::option::of(prop::sample::select(Kind::ALL)),
    ) {
        let text = format!("{start}{rest}");
        match read(&file(&text), &Options { kind, ..Options::default() }) {
            Ok(reading) => {
                prop_assert!(reading.examples.iter().all(|example| !example.target.is_empty()));
                _ = wugbench_datasets::read::read_inputs(&file(&rest), &reading.schema, &Options::default());
            }
            Err(error) => prop_assert!(error.to_string().starts_with("data.txt")),
        }
    }
}
