//! The learners that classify sentences by patterns.

use itertools::Itertools;
use rand::RngExt;
use serde_json::{Value, json};
use wugbench_learners::Unsupported;
use wugbench_learners::datasets::read::{File, read_lexicon};
use wugbench_learners::datasets::{Kind, generator};

use crate::{Fitted, assert_mentions, fit, train_set, try_fit};

const LEXICON: &str =
    "is VBZ\nthe DT\na DT\ndog NN\ncat NN\nwalk VB NN\nold JJ\nlong JJ\nwho WP\nbarks VBZ\n";
const QUESTIONS: &str =
    "is the dog old\tquestion\nis a cat long\tquestion\nwho barks\tquestion\nthe dog is old\tother\n";

fn with_lexicon(learner: &str, options: Value, text: &str) -> Fitted {
    let mut train = train_set(Kind::Text, text);
    train.schema.lexicon = read_lexicon(&File::new("lexicon", LEXICON.into())).unwrap().into_iter().collect();
    try_fit(learner, options, &train).unwrap()
}

#[test]
fn frames_are_stored_once_and_match_only_whole_sentences() {
    let model = with_lexicon("frames", json!({}), QUESTIONS);
    assert_mentions(
        &model.explanation(),
        &[
            "Clauses: 2.",
            "(complete)",
            "(consistent)",
            "question if [VBZ DT NN JJ]  (2/0)",
            "question if [WP VBZ]  (1/0)",
        ],
    );
    assert_eq!(
        model.answers("Is a dog long\nis the old dog long\nis the dog\nwho is old\n"),
        ["question", "other", "other", "other"]
    );
}

#[test]
fn frames_ignore_negatives_and_report_the_inconsistency() {
    let model = with_lexicon("frames", json!({}), &format!("{QUESTIONS}who is\tother\n"));
    assert_mentions(&model.explanation(), &["(not consistent)", "[WP VBZ]  (1/1)"]);
    assert_eq!(model.answers("who is"), ["question"]);
}

#[test]
fn an_ambiguous_word_has_its_first_class_or_any() {
    let answer = |options| with_lexicon("frames", options, QUESTIONS).answers("is the walk long");
    assert_eq!(answer(json!({ "ambiguity": "first" })), ["other"]);
    assert_eq!(answer(json!({ "ambiguity": "any" })), ["question"]);
    // The paper tries nouns before verbs.
    assert_eq!(answer(json!({ "paper_classes": true })), ["question"]);
}

/// Sentences and their labels. A choice starts with `either` and has an `or` somewhere; the others lack
/// one of the two words, or have them in the other order.
fn choices(purpose: &str, longest_gap: usize) -> Vec<(String, &'static str)> {
    let pairs = [("either", "or"), ("or", "either"), ("either", "jam"), ("either", "or"), ("tea", "or")];
    let mut random = generator(purpose, &[]);
    let mut filler = || {
        let length = random.random_range(0..=longest_gap);
        (0..length).map(|_| ["tea", "jam", "pie", "egg", "ham", "fig"][random.random_range(0..6)]).join(" ")
    };
    let sentence = |(first, second)| {
        let label = if (first, second) == pairs[0] { "choice" } else { "other" };
        (format!("{first} {} {second} {}", filler(), filler()), label)
    };
    pairs.into_iter().cycle().take(300).map(sentence).collect()
}

fn ilp(sentences: &[(String, &str)]) -> Fitted {
    let text = sentences.iter().map(|(sentence, label)| format!("{sentence}\t{label}")).join("\n");
    with_lexicon("ilp", json!({}), &text)
}

fn errors(model: &Fitted, sentences: &[(String, &str)]) -> usize {
    let answers = model.answers(&sentences.iter().map(|(sentence, _)| sentence).join("\n"));
    answers.iter().zip_eq(sentences).filter(|(answer, (_, label))| answer != label).count()
}

#[test]
fn ilp_recovers_a_planted_pattern_with_a_gap() {
    let model = ilp(&choices("training", 4));
    assert_mentions(&model.explanation(), &["Clauses: 1.", r#"choice if ["either" ... "or" ...]  (120/0)"#]);
    assert_eq!(errors(&model, &choices("test", 20)), 0);
}

#[test]
fn ilp_tolerates_wrong_labels() {
    let mut sentences = choices("training", 4);
    for (_, label) in sentences.iter_mut().step_by(19) {
        *label = if *label == "choice" { "other" } else { "choice" };
    }
    // 16 of the 300 labels are wrong, and it must make fewer errors than that.
    let model = ilp(&sentences);
    let errors = errors(&model, &choices("test", 4));
    assert!(errors < 16, "{errors} errors by\n{}", model.explanation());
}

#[test]
fn the_question_grammar_knows_inversion_wh_fronting_and_tags() {
    // The training sentences only name the labels.
    let model = fit("question-grammar", json!({}), Kind::Text, "the sky is blue\tquery\nis it so\tother\n");
    for sentence in [
        "Is the door open",
        "Don't you know",
        "Where did she go",
        "What's that",
        "Which book do you want",
        "How many people are coming",
        "For whom did he write",
        "Who wrote it",
        "You know him, don't you",
    ] {
        assert_eq!(model.answers(sentence), ["query"], "{sentence}");
    }
    for sentence in
        ["The door is open", "I wonder where she went", "When he came we left", "What a day", "Do not go"]
    {
        assert_eq!(model.answers(sentence), ["other"], "{sentence}");
    }
}

#[test]
fn the_question_grammar_declines_a_third_label() {
    let train = train_set(Kind::Text, &format!("{QUESTIONS}walk the dog\tcommand\n"));
    assert!(try_fit("question-grammar", json!({}), &train).err().unwrap().is::<Unsupported>());
}
