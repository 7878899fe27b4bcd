use std::path::Path;

use wugbench_datasets::read::{File, Language, Options, Reading, languages, read, read_like};
use wugbench_datasets::{Kind, Result, Segments, Symbol};

use crate::{assert_mentions, file, inputs, reading, refusal, written};

fn sample(name: &str) -> Result<Reading> {
    read(
        &File::open(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files").join(name))?,
        &Options::default(),
    )
}

#[test]
fn every_way_of_saving_a_file_gives_the_same_examples() {
    let clean = sample("inflection-clean.tsv").unwrap();
    assert_eq!((clean.schema.kind, clean.examples.len()), (Kind::Inflection, 20));
    assert_eq!(written(&clean)[2], "null + PST;V -> nulled");
    assert_eq!(written(&clean)[6], "give up + PST;V -> gave up");
    assert_eq!(clean.examples[4].target.len(), "sauteed".len());
    for name in [
        "blank-lines.tsv",
        "tags-second.tsv",
        "decomposed-accents.tsv",
        "excel-unicode.txt",
        "excel-semicolon.csv",
    ] {
        assert_eq!(sample(&format!("inflection-{name}")).unwrap().examples, clean.examples, "{name}");
    }
    let text = include_str!("../files/inflection-clean.tsv");
    for variant in [
        text.replace('\t', ","),
        text.replace('\t', "|"),
        text.replace('\n', "\r"),
        text.replace('\n', "\t\t\n"),
    ] {
        assert_eq!(reading(&variant).examples, clean.examples, "{variant}");
    }
}

#[test]
fn a_short_row_is_named_with_its_line() {
    assert_mentions(
        &sample("inflection-short-row.tsv").unwrap_err().to_string(),
        &["inflection-short-row.tsv", "line 7", "form"],
    );
    assert_mentions(&refusal("walk,walked\n\n\njump,jumped\n\ngo\nkick,kicked\n"), &["line 6"]);
}

#[test]
fn tags_may_come_first_and_a_stray_separator_is_no_column() {
    assert_eq!(
        written(&reading("V;PST\twalk\twalked\nV;PRS\tjump\tjumps\n")),
        ["walk + PST;V -> walked", "jump + PRS;V -> jumps"]
    );
    assert_eq!(
        written(&reading("English\tverbs\nstem\tpast\nwalk\twalked\njump\tjumped\n")),
        ["walk -> walked", "jump -> jumped"]
    );
    assert_mentions(
        &refusal("walk\twalked\ngive\tup\tgave up\njump\tjumped\nkick\tkicked\n"),
        &["line 2", "3 cells"],
    );
}

#[test]
fn pairs_have_no_header_and_no_missing_values() {
    let pairs = reading("form\tformed\nNA\tNAd\n3k?\t3k?t\nword\tworded\n");
    assert_eq!(written(&pairs), ["form -> formed", "NA -> NAd", "3k? -> 3k?t", "word -> worded"]);
    assert_eq!(written(&reading("walk walked\nсказать сказал\n")), ["walk -> walked", "сказать -> сказал"]);
}

#[test]
fn spaces_separate_segments_only_where_nearly_all_strings_have_them() {
    let text = "w ɔ k\tw ɔ k t\ntʃ ɪ p\ttʃ ɪ p t\n";
    assert_eq!(reading(text).examples[1].target.len(), 4);
    let as_letters = Options { segments: Some(Segments::Letters), ..Options::default() };
    assert_eq!(read(&file(text), &as_letters).unwrap().examples[1].target.len(), 8);
    assert_eq!(
        reading("gel\tgeliyor mu\nal\taldı\nkal\tkaldı\nsev\tsevdi\n").schema.segments,
        Segments::Letters
    );
}

#[test]
fn optional_columns_never_reach_the_input() {
    let headed = reading(
        "Stem,Past,Class,Freq,Alternatives,note\ndive,dived,Regular,12,dove,x\nsing,sang,irregular,30,,y\n",
    );
    let dive = &headed.examples[0];
    assert_eq!((dive.frequency, &dive.tags[..]), (12.0, &[Symbol::new("regular")][..]));
    assert_eq!(headed.schema.write_answer(&dive.alternatives[0]), "dove");
    let bare = reading("dive\tdived\tregular\t12\nsing\tsang\tirregular\t30\n");
    assert_eq!((&bare.examples[0].input, bare.examples[0].frequency), (&dive.input, 12.0));
    assert!(dive.input.features.is_empty());
}

#[test]
fn later_files_may_order_their_columns_otherwise_or_lack_the_forms() {
    let training = sample("inflection-clean.tsv").unwrap();
    let test = read_like(&file("hop\tV;PST\thopped\n"), &training.schema, &Options::default()).unwrap();
    assert_eq!(written(&test), ["hop + PST;V -> hopped"]);
    for text in
        ["hop\tV;PST\n", "hop\t\tV;PST\n", "hop\thopped\tV;PST\n", "lemma,tags\nhop,V;PST\n", "hop V;PST"]
    {
        assert_eq!(inputs(&training, text), ["hop + PST;V"], "{text:?}");
    }
    let pairs = reading("walk\twalked\njump\tjumped\n");
    assert_eq!(inputs(&pairs, "hop\ngive up\n"), ["hop", "give up"]);
    assert_eq!(inputs(&pairs, "give up\n"), ["give up"]);
    assert_eq!(inputs(&pairs, "go\twent\n"), ["go"]);
}

#[test]
fn a_folder_is_grouped_by_language() {
    let files = [
        "README.md",
        "english-covered-test",
        "english-dev",
        "english-train-low",
        "english-uncovered-test",
        "fin.trn",
        "fin.tst",
        "swedish.tsv",
    ];
    let language = |name: &str, train: &str, dev: Option<&str>, test: Option<&str>| Language {
        name: name.into(),
        train: train.into(),
        dev: dev.map(Into::into),
        test: test.map(Into::into),
    };
    let expected = [
        language("english-low", "english-train-low", Some("english-dev"), Some("english-uncovered-test")),
        language("fin", "fin.trn", None, Some("fin.tst")),
        language("swedish", "swedish.tsv", None, None),
    ];
    assert_eq!(languages(&files.map(String::from)), expected);
}

#[test]
fn frequencies_may_not_overflow_their_sum() {
    assert_mentions(&refusal("lemma,form,freq\ngo,goes,1e308\ndo,does,1e308\n"), &["line 2", "0 to 1e18"]);
}
