use serde_json::json;
use wugbench_learners::datasets::Kind;

use crate::{Fitted, fit};

const PAIRS: &str = "\
the dog sleeps## ACTION=SLEEP;AGENT=DEF,DOG
a cat sleeps## ACTION=SLEEP;AGENT=INDEF,CAT
the red hen runs## ACTION=RUN;AGENT=DEF,RED,HEN
a dog runs## ACTION=RUN;AGENT=INDEF,DOG
a red cat runs## ACTION=RUN;AGENT=INDEF,RED,CAT
the cat runs to a hen## ACTION=RUN;AGENT=DEF,CAT;GOAL=INDEF,HEN;EVENT-SEM=MOTION
the hen walks to the cat## ACTION=WALK;AGENT=DEF,HEN;GOAL=DEF,CAT;EVENT-SEM=MOTION
a dog walks## ACTION=WALK;AGENT=INDEF,DOG
a dog sneaks to a cat## ACTION=SNEAK;AGENT=INDEF,DOG;GOAL=INDEF,CAT;EVENT-SEM=MOTION
";

fn learn(kind: Kind) -> Fitted {
    fit("constructions", json!({}), kind, PAIRS)
}

#[test]
fn a_word_goes_into_any_role_whatever_the_order_of_the_message() {
    let grammar = learn(Kind::Sentences);
    assert_eq!(
        grammar.answers("ACTION=SLEEP;AGENT=HEN,INDEF;GOAL=DOG,RED,DEF;EVENT-SEM=MOTION"),
        ["a hen sleeps to the red dog"]
    );
    let text = grammar.explanation();
    assert!(
        text.contains("ACTION AGENT GOAL +MOTION\n    <AGENT> <ACTION> to <GOAL>  (3)")
            && text.contains("SLEEP = sleeps"),
        "{text}"
    );
}

#[test]
fn the_same_grammar_comprehends() {
    let answers = learn(Kind::Comprehension).answers("a hen sneaks to the red dog\nhen hen hen to\n");
    assert_eq!(answers[0], "ACTION= SNEAK AGENT= INDEF HEN GOAL= DEF RED DOG EVENT-SEM= MOTION");
    assert_eq!(answers[1], "");
}
