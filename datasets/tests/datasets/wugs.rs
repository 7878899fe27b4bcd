use itertools::Itertools;
use wugbench_datasets::read::{Options, read_wugs};
use wugbench_datasets::tasks::Task;
use wugbench_datasets::wugs::{Wug, production_rates, ratings};
use wugbench_datasets::{Dataset, Result, Source};

use crate::{assert_mentions, file, reading};

const VERBS: &str = "walk\twalked\njump\tjumped\nkick\tkicked\nsing\tsang\n";

fn data(training: &str) -> Dataset {
    let read = reading(training);
    Dataset::new(read.schema, read.examples)
}

fn study(training: &str, text: &str) -> Result<Vec<Wug>> {
    read_wugs(&file(text), &data(training), &Options::default())
}

#[test]
fn a_study_is_read_however_it_was_exported() {
    let plain = study(VERBS, "stem\tform\trating\nspling\tsplinged\t4.5\nspling\tsplang\t5.25\n").unwrap();
    assert_eq!(
        plain.iter().map(|wug| (wug.name.as_str(), wug.kind())).collect_vec(),
        [("splinged", "regular"), ("splang", "stem change")]
    );
    assert_eq!(ratings(&plain, |_| true), [Some(4.5), Some(5.25)]);
    for text in [
        "stem,form,rating\nspling,splinged,4.5\nspling,splang,5.25\n",
        "stem form rating\nspling splinged 4.5\nspling splang 5.25\n",
        "stem|form|rating\nspling|splinged|4.5\nspling|splang|5.25\n",
        "\u{feff}STEM;Form;Rating\r\nspling;splinged;4,5\r\nspling;splang;5,25\r\n",
        "stem,form,rating\nspling,splinged,\"4,5\"\nspling,splang,\"5,25\"\n",
        "Mean Rating,Past tense,Verb,notes\n4.5,splinged,spling,\n5.25,splang,spling,odd\n",
        "Experiment 2\n\nstem\tform\trating\nspling\tsplinged\t4,5\nspling\tsplang\t5,25\n",
        "Experiment 2, adults;;\nstem;form;rating\nspling;splinged;4,5\nspling;splang;5,25\n",
        "stem,form,rating\nspling,splinged,4.5\nstem,form,rating\nspling,splang,5.25\n",
    ] {
        assert_eq!(study(VERBS, text).map_err(|fault| fault.to_string()).as_ref(), Ok(&plain), "{text:?}");
    }
}

#[test]
fn ratings_are_averaged_over_the_participants_who_gave_one() {
    let text =
        "subject,stem,form,rating\nann,wug,wugged,7\nbo,wug,wugged,4\ncy,wug,wugged,NA\nbo,wug,wag,2\n";
    let wugs = study(VERBS, text).unwrap();
    assert_eq!(ratings(&wugs, |_| true), [Some(5.5), Some(2.0)]);
    assert_eq!(ratings(&wugs, |response| response.participant == Some(0)), [Some(7.0), None]);
}

#[test]
fn productions_are_shares_of_their_stem_and_condition() {
    for text in [
        "stem,form,condition,count\ngling,glinged,child,3\ngling,glang,child,1\ngling,glang,adult,1\n",
        "stem,form,condition,rate\ngling,glinged,child,0.75\ngling,glang,child,0.25\ngling,glang,adult,1\n",
        "participant,stem,form,condition\na,gling,glinged,child\nb,gling,glang,child\nc,gling,glinged,child\n\
         d,gling,glinged,child\ne,gling,glang,adult\n",
    ] {
        let rates = production_rates(&study(VERBS, text).unwrap(), |_| true);
        assert_eq!(rates, [Some(0.75), Some(0.25), Some(1.0)], "{text:?}");
    }
}

#[test]
fn a_study_of_english_may_be_in_ipa() {
    let Source::Listed(verbs) = Task::load_named("past-tense").unwrap() else { panic!() };
    let read =
        |rows| read_wugs(&file(&format!("stem,form,rating\n{rows}")), &verbs, &Options::default()).unwrap();
    let wugs = read("splɪŋ,splʌŋ,5\nglaɪt,glaɪtəd,6\n");
    assert_eq!(wugs, read("splIN,spl6N,5\ngl3t,gl3tId,6\n"));
    assert_eq!(
        wugs.iter().map(|wug| (wug.name.as_str(), wug.is_regular)).collect_vec(),
        [("splʌŋ", false), ("glaɪtɪd", true)]
    );
}

#[test]
fn a_segment_that_training_lacks_is_kept_and_named() {
    let mut verbs = data(VERBS);
    verbs.wugs = study(VERBS, "stem,form,rating\nzing,zang,3\nling,lang,4\n").unwrap();
    assert_eq!(verbs.wugs.len(), 2);
    assert_mentions(&verbs.gaps().concat(), &[": `z` (in zang)."]);
}

#[test]
fn a_fault_is_reported_with_its_line() {
    for (text, parts) in [
        ("stem,form,colour\nwug,wugged,red\n", ["line 1", "`rating`"]),
        ("stem,form,rating\nwug,wugged,5\n\nwug,wag,good\n", ["line 4", "`good` is not a rating"]),
        ("Pilot\nstem\tform\trating\nwug\twugged\t5\nwug\t\t3\n", ["line 4", "form is missing"]),
        ("stem,form,rating\nwug,wugged,5\nwug,wag\n", ["line 3", "rating is missing"]),
        ("stem,form,count\nwug,wugged,-2\n", ["line 2", "`-2` is not a count"]),
        ("stem,form,rate\nwug,wugged,0.5\nwug,wag,50\n", ["line 3", "from 0 to 1"]),
        ("participant,stem,form\nann,wug,wugged\n,wug,wag\n", ["line 3", "participant is missing"]),
        ("stem,form,rating\n", ["data.txt", "no judgement"]),
    ] {
        assert_mentions(&study(VERBS, text).unwrap_err().to_string(), &parts);
    }
}

#[test]
fn tags_are_needed_only_where_training_has_several_sets() {
    let (one, two) =
        ("walk\twalked\tV;PST\njump\tjumped\tV;PST\n", "walk\twalked\tV;PST\njump\tjumps\tV;PRS\n");
    let (untagged, tagged) =
        ("stem,form,rating\nwug,wuged,5\n", "stem,form,tags,rating\nwug,wuged,V;PST,5\n");
    assert_eq!(study(one, untagged).unwrap()[0].input, study(two, tagged).unwrap()[0].input);
    assert_mentions(&study(two, untagged).unwrap_err().to_string(), &["line 1", "`tags` column"]);
}

#[test]
fn a_form_needs_a_phoneme_and_a_count_a_finite_sum() {
    let mut verbs = data(VERBS);
    verbs.schema.phonemes = true;
    let refusal = |row| {
        read_wugs(&file(&format!("stem,form,count\n{row}")), &verbs, &Options::default())
            .unwrap_err()
            .to_string()
    };
    assert_mentions(&refusal("/ɹaɪf/,//,1"), &["line 2", "`//` has no phoneme"]);
    assert_mentions(&refusal("ɹaɪf,ɹoʊf,1e308"), &["line 2", "not a count"]);
}
