use itertools::Itertools;
use proptest::prelude::*;
use wugbench_datasets::{Answer, Input, Kind, Representation, Schema, Segments, Symbol, edit};

const RECODING: [Representation; 3] =
    [Representation::RightSuffix, Representation::CvTemplate, Representation::Edits];

fn word(text: &str) -> Answer {
    Schema::new(Kind::Inflection, Vec::new()).read_answer(text)
}

fn input(text: &str) -> Input {
    Input::sequence(word(text).iter().copied(), Vec::new())
}

#[test]
fn each_template_has_its_layout() {
    let schema = Schema::new(Kind::Inflection, Vec::new());
    let coded = |representation: Representation, stem, form| {
        representation.encode_answer(&schema, &input(stem), &word(form)).iter().join(" ")
    };
    assert_eq!(coded(Representation::RightSuffix, "want", "wanted"), "+ed t n a w");
    assert_eq!(coded(Representation::RightSuffix, "sing", "sang"), "+ g n a s");
    assert_eq!(coded(Representation::CvTemplate, "open", "opened"), "∅ ∅ ∅ o ∅ p ∅ ∅ e ∅ n ∅ ∅ e ∅ d");
    assert_eq!(
        coded(Representation::Edits, "walk", "walked"),
        coded(Representation::Edits, "understand", "understanded")
    );
    let roles = Representation::Edits.encode(&schema, &[input("go")])[0]
        .bindings
        .iter()
        .map(|binding| format!("{}={}", binding.role(), binding.filler()))
        .join(" ");
    assert_eq!(roles, "-1=o -2=g -3=$ 1=g 2=o 3=$");
}

#[test]
fn an_edit_carries_over_to_other_lemmas() {
    for [lemma, form, other, expected] in [
        ["sing", "sang", "spling", "splang"],
        ["Fuchs", "Füchse", "Bauplatzgrund", "Bauplatzgründe"],
        ["machen", "gemacht", "lachen", "gelacht"],
        ["aufmachen", "machte auf", "auflachen", "lachte auf"],
        ["aufmachen", "aufgemacht", "ausleeren", "ausgeleert"],
        ["pensar", "pienso", "despertar", "despierto"],
        ["sulat", "sumulat", "suntok", "sumuntok"],
        ["ktb", "makatib", "drs", "madaris"],
        ["читать", "прочитал", "делать", "проделал"],
    ] {
        assert_eq!(
            edit::apply(&edit::halves(&word(lemma), &word(form)).concat(), &word(other)).iter().join(""),
            expected
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, cases: 5000, ..ProptestConfig::default() })]

    #[test]
    fn every_answer_survives_its_coding(stem in "[abe1 ]{1,9}", form in "[abe1+ ]{1,11}", spaced: bool) {
        let schema = Schema { segments: if spaced { Segments::Spaces } else { Segments::Letters }, ..Schema::new(Kind::Inflection, Vec::new()) };
        let segments = |text: &str| -> Answer { text.chars().map(|letter| Symbol::new(&if spaced { format!("{}:", letter as u32) } else { letter.into() })).collect() };
        let (input, form) = (Input::sequence(segments(&stem).iter().copied(), Vec::new()), segments(&form));
        for representation in RECODING {
            // An external learner gets the coded answer as text.
            let written = representation.coded_schema(&schema);
            let coded = written.read_answer(&written.write_answer(&representation.encode_answer(&schema, &input, &form)));
            prop_assert_eq!(&representation.decode(&schema, &input, &coded), &form, "{}", representation);
        }
    }
}
