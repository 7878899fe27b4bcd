use wugbench_datasets::Filler;
use wugbench_datasets::read::{File, Options, read};

use crate::{assert_mentions, inputs, reading, refusal, written};

const HEADER: &str = "% a comment\n@RELATION w\n@attribute 'the sky' {sunny, 'light, rain', NA}\n@attribute code {1,2}\n\
                      @ATTRIBUTE heat REAL\n@attribute play {no,yes}\n@data\n";

#[test]
fn arff_types_win_over_what_the_values_look_like() {
    let table = reading(&format!(
        "{HEADER}'light, rain',1,20,yes % why\n% more\n\nNA,2,?,no\n{{2 5, 3 yes}}\n?,1,3,?\n"
    ));
    assert_eq!(written(&table), ["light, rain, 1, 20 -> yes", "NA, 2, ? -> no", "sunny, 1, 5 -> yes"]);
    let fillers: Vec<_> = table.examples[1].input.bindings.iter().map(|binding| binding.filler()).collect();
    assert_eq!(fillers, [Filler::Symbol("NA".into(), 1.0), Filler::Symbol("2".into(), 1.0), Filler::Missing]);
    assert_mentions(&table.notes.concat(), &["left out 1", "13"]);
    assert_eq!(inputs(&table, &format!("{HEADER}?,1,3,?\n")), ["?, 1, 3"]);
}

#[test]
fn arff_faults_are_refused_by_name() {
    assert_mentions(&refusal(&format!("{HEADER}cloudy,1,2,no\n")), &["line 8", "cloudy", "the sky"]);
    assert_mentions(
        &refusal(&format!("{}sunny,1,2,3\n", HEADER.replace("{no,yes}", "numeric"))),
        &["line 6", "`play` is numeric"],
    );
    assert_mentions(
        &refusal(&format!("{}sunny,1,2,no\n", HEADER.replace("REAL", "string"))),
        &["line 5", "`heat` is a string"],
    );
}

#[test]
fn c45_files_are_read_through_either_name() {
    let folder = tempfile::tempdir().unwrap();
    let names = "| weather\nPlay, Don't Play.\n\nid: ignore.\nsky: sunny,\n  rainy.\nheat: continuous. | in degrees\n";
    std::fs::write(folder.path().join("golf.names"), names).unwrap();
    std::fs::write(folder.path().join("golf.data"), "7, sunny, 21.5, Don't Play.\n8, ?, 3, Play\n").unwrap();
    for name in ["golf.names", "golf.data"] {
        let table = read(&File::open(&folder.path().join(name)).unwrap(), &Options::default()).unwrap();
        assert_eq!(written(&table), ["sunny, 21.5 -> Don't Play", "?, 3 -> Play"]);
    }
}

#[test]
fn a_c45_fault_names_the_file_that_has_it() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("golf.names"), "yes, no.\nsky: sunny.\nheat: continuous.\n").unwrap();
    std::fs::write(folder.path().join("golf.data"), "sunny, 1, yes\nfoggy, 2, no\n").unwrap();
    let refusal = |name, target: &str| {
        let options = Options { target: vec![target.into()], ..Options::default() };
        read(&File::open(&folder.path().join(name)).unwrap(), &options).unwrap_err().to_string()
    };
    assert_mentions(&refusal("golf.names", "class"), &["golf.data, line 2", "foggy"]);
    assert_mentions(&refusal("golf.data", "heat"), &["golf.names, line 3", "numeric"]);
}

#[test]
fn an_empty_arff_value_is_missing() {
    assert_eq!(written(&reading(&format!("{HEADER}'',1,3,no\n"))), ["?, 1, 3 -> no"]);
}
