use itertools::Itertools;
use wugbench_datasets::Source;
use wugbench_datasets::english::{pronounce, read_phonemes, word_to_ipa};
use wugbench_datasets::tasks::Task;

fn code(ipa: &str) -> String {
    read_phonemes(ipa).iter().join("")
}

#[test]
fn the_code_and_ipa_convert_both_ways() {
    for (coded, ipa) in [
        ("TINk", "θɪŋk"),
        ("CenJ", "tʃeɪndʒ"),
        ("S1t", "ʃaʊt"),
        ("J2n", "dʒɔɪn"),
        ("r3D", "ɹaɪð"),
        ("mEZR", "mɛʒɝ"),
        ("go", "goʊ"),
        ("h&v", "hæv"),
    ] {
        assert_eq!((word_to_ipa(coded), code(ipa)), (ipa.to_owned(), coded.to_owned()));
        assert_eq!(code(coded), coded);
    }
}

#[test]
fn other_conventions_of_ipa_are_read_too() {
    for (ipa, coded) in
        [("/ˈt͡ʃeɪnd͡ʒ/", "CenJ"), ("[ʧiːt]", "Cit"), ("ɡəʊ", "go"), ("ə.ˈlaʊ", "6l1"), ("s p l ɪ ŋ", "splIN")]
    {
        assert_eq!(code(ipa), coded);
    }
}

#[test]
fn every_verb_survives_being_shown() {
    let Source::Listed(verbs) = Task::load_named("past-tense:lexicon=all").unwrap() else { panic!() };
    let forms =
        verbs.examples().iter().flat_map(|verb| [verb.input.symbols().collect(), verb.target.clone()]);
    let changed = forms.filter(|form| verbs.schema.read_answer(&verbs.schema.show(form)) != *form);
    assert_eq!(changed.map(|form| verbs.schema.write_answer(&form)).collect_vec(), [""; 0]);
}

#[test]
fn real_and_invented_verbs_are_pronounced_from_their_spelling() {
    for (written, ipa) in [
        ("Have", "hæv"),
        ("spling", "splɪŋ"),
        ("blick", "blɪk"),
        ("glite", "glaɪt"),
        ("knoop", "nup"),
        ("fletch", "flɛtʃ"),
        ("/wʌg/", "wʌg"),
    ] {
        assert_eq!(word_to_ipa(&pronounce(written).iter().join("")), ipa);
    }
}
