use itertools::Itertools;
use wugbench_datasets::read::{File, read_lexicon};

use crate::{assert_mentions, file};

fn entries(text: &str) -> String {
    let entries = read_lexicon(&File::new("lists/tool.txt", text.into())).unwrap();
    entries.iter().map(|(word, class)| format!("{word}/{class}")).join(" ")
}

#[test]
fn words_and_their_classes_are_read_in_each_layout() {
    for text in [
        "walk VB NN\nthe DT\n",
        "walk\tVB NN\nthe\tDT\n",
        "walk,VB,NN\nthe,DT\n",
        "\u{feff}Word;Class\r\nwalk;VB\r\nwalk;NN\r\nthe;DT\r\n",
        "tag,word\nVB,walk\nNN,walk\nDT,the\n",
        "# Penn tags, likeliest first\n\nwalk VB NN\nthe DT\n",
        "Lexicon\nword\ttags\nwalk\tVB NN\nthe\tDT\n",
    ] {
        assert_eq!(entries(text), "walk/VB walk/NN the/DT", "{text:?}");
    }
}

#[test]
fn a_class_may_head_its_words() {
    for text in [
        "tool: fork, axe\nfood: pie, egg\n",
        "tool: fork axe\nfood: pie egg\n",
        "tool:\tfork\taxe\nfood:\tpie\tegg\n",
    ] {
        assert_eq!(entries(text), "fork/tool axe/tool pie/food egg/food", "{text:?}");
    }
}

#[test]
fn a_bare_list_takes_its_class_from_the_files_name() {
    assert_eq!(entries("# hand tools\nfork\n\naxe\n"), "fork/tool axe/tool");
}

#[test]
fn features_are_read_as_signs_or_bits() {
    assert_eq!(entries("segment\tvoice\tnasal\np\t-\t0\nm\t+\t+\n"), "p/-voice m/+voice m/+nasal");
    for text in [
        ",voice,nasal\np,−,-\nm,+,+\n",
        "segment,voice,nasal\np,0,0\nm,1,1\n",
        "voice nasal\np -1 -1\nm 1 1\n",
    ] {
        assert_eq!(entries(text), "p/-voice p/-nasal m/+voice m/+nasal", "{text:?}");
    }
}

#[test]
fn a_faulty_lexicon_is_refused() {
    let refusal = |text| read_lexicon(&file(text)).unwrap_err().to_string();
    assert_mentions(&refusal("# nothing yet\n"), &["data.txt", "no word"]);
    assert_mentions(&refusal("tool: axe, fork\n: pie, egg\n"), &["line 2", "class is missing"]);
    assert_mentions(&refusal("p,-,-\nm,+,+\n"), &["line 1", "header"]);
    assert_mentions(
        &refusal("segment,voice,nasal\np,-,-\nb,+,-\nm,+,yes\nn,+,+\n"),
        &["line 4", "`nasal`", "`yes`"],
    );
}
