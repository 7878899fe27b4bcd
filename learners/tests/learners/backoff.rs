use serde_json::json;
use wugbench_learners::datasets::Kind;

use crate::{assert_near, fit};

const QUADRUPLES: &str = "\
ate pizza with fork V
ate pizza with cheese N
ate pizza with cheese N
saw star with telescope V
saw star with telescope V
saw star with telescope V
met boy with cap N
read book on art N
read book on art N
";

#[test]
fn the_longest_tuples_that_were_seen_decide() {
    let model = fit("backoff", json!({}), Kind::Attachment, QUADRUPLES);
    for (quadruple, answer, share) in [
        // The quadruple itself, against two of its triple's three examples.
        ("ate pizza with fork", "V", 1.0),
        // `ate pizza with`.
        ("ate pizza with ham", "N", 2.0 / 3.0),
        // `saw with` and `pizza with`, pooled.
        ("saw pizza with hat", "V", 4.0 / 6.0),
        // `with`.
        ("hit dog with stick", "V", 4.0 / 7.0),
        // All examples: three shared words count for nothing without the preposition.
        ("saw star by telescope", "N", 5.0 / 9.0),
    ] {
        assert_eq!(model.answers(quadruple), [answer], "{quadruple}");
        assert_near(model.score(quadruple, answer), share);
    }
}

#[test]
fn every_match_includes_the_pivot() {
    let answer =
        |options| fit("backoff", options, Kind::Attachment, QUADRUPLES).answers("saw star on telescope");
    assert_eq!(answer(json!({})), ["N"]);
    assert_eq!(answer(json!({ "pivot": "verb" })), ["V"]);
}

#[test]
fn a_tie_goes_to_the_commoner_label() {
    for (label, other) in [("V", "N"), ("N", "V")] {
        let text = format!(
            "ate pie with jam V\nate pie with jam N\nate pie with tea {label}\n{}",
            format!("read book on art {other}\n").repeat(2)
        );
        assert_eq!(fit("backoff", json!({}), Kind::Attachment, &text).answers("ate pie with jam"), [other]);
    }
}
