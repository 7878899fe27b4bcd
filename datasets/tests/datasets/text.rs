use itertools::Itertools;
use wugbench_datasets::Kind;
use wugbench_datasets::read::tokenise;

use crate::{assert_mentions, inputs, reading, refusal, written};

const SENTENCES: &str =
    "\"Well, is it Tom's?\" she asked\tquestion\nNo, no, it is not\tother\nWho is there, then\tquestion\n";

#[test]
fn tabs_separate_and_the_rest_is_text() {
    let text = reading(SENTENCES);
    assert_eq!(text.schema.kind, Kind::Text);
    assert_eq!(written(&text)[0], "\" Well , is it Tom 's ? \" she asked -> question");
    let curly = SENTENCES.replacen('"', "“", 1).replace('"', "”").replace('\'', "’");
    assert_eq!(reading(&curly).examples, text.examples);
    let label_first: String = SENTENCES
        .lines()
        .flat_map(|line| line.split_once('\t'))
        .map(|(text, label)| format!("{label}\t{text}\n"))
        .collect();
    assert_eq!(reading(&label_first).examples, text.examples);
    let as_csv = "label,text\nquestion,\"\"\"Well, is it Tom's?\"\" she asked\"\nother,\"No, no,\nit is not\"\nquestion,\"Who is there, then\"\n";
    assert_eq!(reading(as_csv).examples, text.examples);
}

#[test]
fn sentences_to_label_may_hold_commas() {
    let training = reading(SENTENCES);
    assert_eq!(inputs(&training, "Well, who is it\nYes, John\n"), ["Well , who is it", "Yes , John"]);
    assert_eq!(inputs(&training, "who is it"), ["who is it"]);
    assert_eq!(inputs(&training, "Well, who\tother\n"), ["Well , who"]);
}

#[test]
fn quadruples_are_read_in_each_layout() {
    let expected = ["ate pizza with fork -> V", "ate slice of pizza -> N"];
    let layouts = [
        "ate\tpizza\twith\tfork\tV\nate\tslice\tof\tpizza\tN\n",
        "0 ate pizza with fork V\n1 ate slice of pizza N\n",
        "label,Verb,N1,Prep,N2,split\nv,ate,pizza,with,fork,a\nn,ate,slice,of,pizza,b\n",
    ];
    for text in layouts {
        let quadruples = reading(text);
        assert_eq!(
            (quadruples.schema.kind, written(&quadruples)),
            (Kind::Attachment, expected.map(String::from).into())
        );
        assert_eq!(inputs(&quadruples, "saw man with 1,000\n"), ["saw man with 1,000"]);
    }
}

#[test]
fn messages_are_read_in_both_tools_formats() {
    let python = reading(
        "john pour milk .## AGENT=JOHN;ACTION=POUR;PATIENT=def,MILK;EVENT-SEM=CAUSE,MOTION:0.5;TARGET-LANG=en\n",
    );
    assert_eq!(
        written(&python),
        ["ACTION=POUR;AGENT=JOHN;PATIENT=def,MILK;EVENT-SEM=CAUSE,LANG-en,MOTION:0.5 -> john pour milk ."]
    );
    assert_eq!(inputs(&python, "AGENT=MARY;ACTION=\n"), ["AGENT=MARY"]);

    let lens = reading("mess: 0A=POUR 0X=JOHN 0E=PAST,-5,XX\nsent: john pour -ed .\n");
    assert_eq!(written(&lens), ["0A=POUR;0X=JOHN;EVENT-SEM=PAST,XX:0.5 -> john pour -ed ."]);
    assert_eq!(
        reading("name:{ john pour -ed . }\n#mess: 0A=POUR 0X=JOHN 0E=PAST,-5,XX\nproc:{ clear; }\n").examples,
        lens.examples
    );

    assert_mentions(&refusal("mess: 0A=GO\nmess: 0A=RUN\nsent: run\n"), &["line 1", "lacks"]);
    assert_mentions(&refusal("a .## X=A\nb .## X=B\nc .## X=C:high\n"), &["line 3", "C:high"]);
}

#[test]
fn clitics_are_split_as_in_the_penn_treebank() {
    let tokens = |sentence, drops_final_marks| tokenise(sentence, drops_final_marks).iter().join(" ");
    assert_eq!(
        tokens("They're sure I CAN'T, aren’t they?", false),
        "They 're sure I CA N'T , are n't they ?"
    );
    assert_eq!(tokens("Is O'Brien's dog here?!", true), "Is O'Brien 's dog here");
    assert_eq!(tokens("it 's what we do n't know", true), "it 's what we do n't know");
}

#[test]
fn a_quoted_column_of_sentences_reads_as_a_bare_one() {
    let training = reading("sentence,label\nwho sings here,question\nshe sings here,other\n");
    for text in ["sentence\n\"who sings\"\n", "\"sentence\"\r\n\"who sings\"\r\n"] {
        assert_eq!(inputs(&training, text), inputs(&training, "who sings\n"));
    }
}

#[test]
fn a_message_needs_named_roles_and_finite_weights() {
    assert_mentions(&refusal("a## A=B;=C\n"), &["line 1", "`=C` is not ROLE=CONCEPT"]);
    assert_mentions(&refusal("a## A=-250,B:3e38\n"), &["line 1", "too large"]);
}

#[test]
fn a_bare_equals_sign_in_an_answer_is_no_role() {
    let message = wugbench_datasets::comprehension::to_message(&["=".into(), "CAT".into()]);
    assert!(message.bindings.is_empty());
}
