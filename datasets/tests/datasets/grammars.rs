use itertools::Itertools;
use proptest::prelude::*;
use wugbench_datasets::grammar::Grammar;
use wugbench_datasets::tasks::Task;
use wugbench_datasets::*;

use crate::assert_mentions;

fn draw(text: &str, sampling: Sampling, size: usize) -> Result<Split> {
    let source = Source::Generated(Grammar::parse("g", text)?.into());
    let protocol = Protocol { train_sizes: vec![size], test_size: Some(size), ..Protocol::new(sampling, 1) };
    Ok(protocol.draw(&source, 0)?.remove(0))
}

/// The distinct examples of a small grammar, as `input > answer`.
fn language(text: &str) -> Vec<String> {
    let train = draw(text, Sampling::Pac, 200).unwrap().train;
    let write = |example: &Example| {
        format!(
            "{} > {}",
            train.schema().write_input(&example.input),
            train.schema().write_answer(&example.target)
        )
    };
    train.iter().map(write).sorted().dedup().collect()
}

fn task(name: &str) -> Split {
    let task = Task::named(name).unwrap();
    let protocol = Protocol {
        train_sizes: task.train_size.into_iter().collect(),
        test_size: task.test_size,
        ..Protocol::new(task.sampling, 1)
    };
    protocol.draw(&Task::load_named(name).unwrap(), 0).unwrap().remove(0)
}

#[test]
fn concepts_are_bound_to_the_enclosing_role() {
    let text = "s = @same X<np> is Y=X ACT:now* +E:0.5\nnp = the/DEF cat*";
    assert_eq!(language(text), ["ACT=NOW;X=DEF,CAT;Y=DEF,CAT;EVENT-SEM=E:0.5 > the cat is the cat now"]);
    assert_eq!(
        language(&format!("{text}\nComprehension")),
        ["the cat is the cat now > ACT= NOW X= DEF CAT Y= DEF CAT EVENT-SEM= E:0.5"]
    );
}

#[test]
fn conditions_give_agreement_and_tense() {
    let text = "s=<tense> X<np> <verb>\ntense = _ | +PAST\nnp = cat* | cats/CAT /PL\nverb = ?+PAST ran | ?!+PAST ?X:PL run | ?!+PAST ?!PL runs";
    assert_eq!(
        language(text),
        [
            "X=CAT > cat runs",
            "X=CAT,PL > cats run",
            "X=CAT,PL;EVENT-SEM=PAST > cats ran",
            "X=CAT;EVENT-SEM=PAST > cat ran"
        ]
    );
}

#[test]
fn a_word_has_the_labels_of_its_own_clause_and_sees_nothing_later() {
    let text =
        "outputs asks one two passive\nnumbers one two\ns = ^asks [ cats , [ fed ^passive ] , purr ] ?";
    assert_eq!(
        language(text),
        ["cats , fed , purr > 1\t1\t0\t0", "cats , fed > 1\t0\t1\t1", "cats > 1\t1\t0\t0"]
    );
}

#[test]
fn a_mistake_is_reported_with_its_line() {
    for (text, advice) in [
        ("s = X<noun>\n  | X<nuon>\nnoun = cat*", "did you mean `noun`"),
        ("s = <loop>\nloop = a <loop>", "recurses without end"),
        ("s = <more>\nmore = 9 <more> <more> | a", "recurse without end"),
        ("s = X:cat*\nwithhold X CTA", "did you mean `CAT`"),
        ("s = X:cat*\nwithold X CAT", "did you mean `withhold`"),
        ("s = X:cat*\n | ?+PAST X:dog*", "unknown event"),
        ("s = X:cat*\n | Y=Z", "unknown role"),
        ("s = <a>\na = cat*", "no role"),
        ("s = a\ns = b", "twice"),
        ("s = a\n | 0 b", "above 0"),
        ("s = a\n | [ b", "`]`"),
        ("s = a\n | ^loud b", "unknown output"),
        ("s = a\n | w{1..99999999999}", "range"),
        ("s = a\nprobe p 10 <s>", "probe NAME SIZE"),
        ("# mine\nextends chnag", "did you mean `chang`"),
    ] {
        assert_mentions(&draw(text, Sampling::Disjoint, 50).unwrap_err().to_string(), &["g, line 2", advice]);
    }
    assert_mentions(
        &draw("s = X:cat* | X:dog*", Sampling::Disjoint, 50).unwrap_err().to_string(),
        &["ran out", "2 of 50"],
    );
}

#[test]
fn the_embedded_languages_have_their_stated_sizes() {
    for (name, words) in [("chang", 63), ("500-words", 500), ("5000-words", 5000)] {
        // The lexicon gives every word a class but the full stop.
        let schema =
            Source::Generated(Grammar::parse(name, Grammar::text(name).unwrap()).unwrap().into()).schema();
        assert_eq!(schema.lexicon.iter().count() + 1, words, "{name}");
    }
    let split = task("clauses");
    let train = &split.train;
    let sentences = train.iter().chunk_by(|example| example.group);
    let sentences = sentences.into_iter().map(|(_, words)| words.collect_vec()).collect_vec();
    let clauses: usize =
        sentences.iter().map(|words| words.iter().map(|word| &word.target).unique().count()).sum();
    assert_eq!((sentences.len(), sentences.iter().map(Vec::len).max()), (4000, Some(20)));
    assert!(
        (41_000..43_000).contains(&train.len()) && (6300..6700).contains(&clauses),
        "{} {clauses}",
        train.len()
    );
    assert_eq!((train.schema().targets().count(), train.schema().lexicon.class_names().len()), (17, 26));
    assert_eq!(split.overlap().0.group, 0);
}

#[test]
fn each_probe_holds_what_training_lacks() {
    let split = task("sentences");
    let probe = |name: &str| &split.probes.iter().find(|(other, _)| other == name).unwrap().1;
    let sentences =
        |part: &Part| part.iter().map(|example| part.schema().write_answer(&example.target)).collect_vec();
    let has_dog_goal = |example: &Example| example.input.bindings.contains(&Binding::symbol("GOAL", "DOG"));
    assert!(probe("dog-goal").iter().all(has_dog_goal) && !split.train.iter().any(has_dog_goal));

    let noun = |example: &Example| example.target[example.target.len() - 2];
    let trained =
        split.train.iter().filter(|example| example.tags[0].name() == "identity").map(noun).collect_vec();
    assert!(probe("identity").iter().all(|example| !trained.contains(&noun(example))));
    assert!(sentences(probe("identity")).contains(&"a blicket is a blicket .".to_owned()));

    let pairs =
        |sentence: &String| sentence.split(' ').map(str::to_owned).tuple_windows::<(_, _)>().collect_vec();
    let trained = sentences(&split.train).iter().flat_map(pairs).collect_vec();
    let is_new = |pair: &(String, String)| {
        ["nice", "silly", "loud", "young"].contains(&pair.0.as_str()) && !trained.contains(pair)
    };
    assert!(sentences(probe("adjective-noun")).iter().all(|sentence| pairs(sentence).iter().any(is_new)));
    assert_eq!(split.probes.iter().map(|(_, part)| part.len()).collect_vec(), [200, 200, 200, 180, 30]);

    let reversed = task("comprehension");
    for (said, heard) in split.test.iter().zip_eq(reversed.test.iter()) {
        assert_eq!(comprehension::to_message(&heard.target), said.input);
    }
}

#[test]
fn folds_and_tag_sets_keep_probes_and_withheld_messages() {
    let source = Task::load_named("sentences").unwrap();
    let has_dog_goal = |example: &Example| example.input.bindings.contains(&Binding::symbol("GOAL", "DOG"));
    let folds = Protocol { folds: 2, ..Protocol::new(Sampling::Kfold, 1) };
    let tagsets = |sampling| Protocol { split_by: SplitBy::Tagset, ..Protocol::new(sampling, 1) };
    for protocol in [folds.clone(), tagsets(Sampling::Disjoint)] {
        let split = protocol.draw(&source, 1).unwrap().remove(0);
        assert!(!split.train.iter().any(has_dog_goal));
        let (_, probe) = split.probes.iter().find(|(name, _)| name == "dog-goal").unwrap();
        assert_eq!(probe.iter().filter(|example| has_dog_goal(example)).count(), 200);
        let probed = split.probes.iter().flat_map(|(_, part)| part.iter());
        assert!(
            split
                .train
                .iter()
                .chain(probed.unique_by(|example| &example.input))
                .map(|example| &example.input)
                .all_unique()
        );
    }
    assert!(folds.draw(&source, 0).unwrap()[0].test.iter().any(has_dog_goal));
    assert_mentions(&tagsets(Sampling::Pac).draw(&source, 0).unwrap_err().to_string(), &["`withhold`"]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_damaged_grammar_gives_a_split_or_an_error(which in 0..3usize, place in 0..1500usize, cut in 0..12usize, junk in r"[<>|=+?!^@:/*{}\[\] .\n0-9a-cé]{0,6}") {
        let text = Grammar::text(["chang", "verb-final", "clauses"][which]).unwrap();
        let damaged = format!("{}{junk}{}", &text[..place], &text[place + cut..]);
        match draw(&damaged, Sampling::Disjoint, 3) {
            Ok(split) => prop_assert!(split.train.len() >= 3),
            Err(error) => prop_assert!(error.to_string().starts_with("g, line") || error.to_string().contains("ran out"), "{error}"),
        }
    }
}

#[test]
fn noise_changes_one_word_of_some_training_sentences_and_nothing_else() {
    let [clean, noisy] =
        ["extends chang", "extends noisy"].map(|text| draw(text, Sampling::Disjoint, 2000).unwrap());
    assert_eq!(clean.test.hash(), noisy.test.hash());
    let wrong_words = clean.train.iter().zip(noisy.train.iter()).map(|(clean, noisy)| {
        assert_eq!((&clean.input, clean.target.len()), (&noisy.input, noisy.target.len()));
        clean.target.iter().zip(noisy.target.iter()).filter(|(a, b)| a != b).count()
    });
    let counts = wrong_words.counts();
    assert!(counts.len() == 2 && (70..130).contains(&counts[&1]), "{counts:?}");
    assert_mentions(
        &Grammar::parse("g", "extends chang\nnoise 5").unwrap_err().to_string(),
        &["from 0 to 1"],
    );
    assert_mentions(
        &Grammar::parse("g", "extends clauses\nnoise 0.1").unwrap_err().to_string(),
        &["needs sentences"],
    );
}
