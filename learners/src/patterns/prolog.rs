//! The clauses and their background knowledge as a program for SWI-Prolog.

use itertools::Itertools;
use wugbench_datasets::Symbol;
use wugbench_datasets::text::{AUXILIARIES, WH_WORDS, parts_of_speech};

use super::reader::{Ambiguity, FARTHEST, RANK_PENALTY};
use super::{Clause, Element, Program};
use crate::explain::prolog_atom as atom;

const MATCHING: &str = "
% classify(+Words, -Label): Words is a list of atoms, one for each token.
classify(Words, Label) :- read_words(Words, none, Tokens), once(label(Tokens, First)), Label = First.

frame(Tokens, Pattern) :- once(phrase(elements(Pattern), Tokens)).
elements([]) --> [].
elements([Element|Rest]) --> element(Element), elements(Rest).
element(gap) --> [].
element(gap) --> [_], element(gap).
element(word(Word)) --> [Word-_].
element(tag(Tag)) --> [_-Tags], { memberchk(Tag, Tags) }.
element(wh) --> [Word-_], { wh(Word) }.
element(aux) --> [Word-_], { aux(Word) }.

% The second argument counts the words since the first question indicator.
read_words([], _, []).
read_words([Written|Words], Since, [Word-Tags|Tokens]) :-
    downcase_atom(Written, Word),
    once((lexicon(Written, Listed) ; lexicon(Word, Listed) ; sub_atom(Written, 0, 1, _, First), guess(First, Listed))),
    ( Since == none -> Distance = 0 ; farthest(Farthest), Distance is min(Since + 1, Farthest) ),
    settle(Listed, Distance, Tags),
    ( Since == none, \\+ wh(Word), \\+ aux(Word) -> Next = none ; Next = Distance ),
    read_words(Words, Next, Tokens).
";

fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", items.into_iter().join(", "))
}

fn clause(clause: &Clause) -> String {
    let element = |element: &Element| match element {
        Element::Gap => "gap".to_owned(),
        Element::Word(word) => format!("word({})", atom(*word)),
        Element::Tag(tag) => format!("tag({})", atom(*tag)),
        Element::Indicator(_) => element.to_string().to_lowercase(),
    };
    let goal = |(pattern, wanted): &(Vec<Element>, bool)| {
        format!("{}frame(S, {})", if *wanted { "" } else { "\\+ " }, list(pattern.iter().map(element)))
    };
    format!("label(S, {}) :- {}.\n", atom(clause.label), clause.literals.iter().map(goal).join(", "))
}

pub(super) fn program(program: &Program) -> String {
    let reader = &program.reader;
    let classes = |tags: &[Symbol]| list(reader.classes(tags).into_iter().map(atom));
    let mut text =
        ":- encoding(utf8).\n:- dynamic shares/2.\n\n% The first clause that holds decides.\n".to_owned();
    text.extend(program.clauses.iter().map(clause));
    text += &format!("label(_, {}).\n{MATCHING}\nfarthest({FARTHEST}).\n", atom(program.otherwise));
    text += &match reader.reading.ambiguity {
        Ambiguity::First => "settle([Tag|_], _, [Tag]).\n".to_owned(),
        Ambiguity::Any => "settle(Tags, _, Tags).\n".to_owned(),
        Ambiguity::Distance => format!(
            "settle(Tags, Distance, [Best]) :-
    findall(Cost-Tag, ( nth0(Rank, Tags, Tag),
                        ( shares(Tag, Shares) -> nth0(Distance, Shares, Share) ; Share = 0.0 ),
                        Cost is 0.0 - Share / {RANK_PENALTY:?} ** Rank ), Costs),
    keysort(Costs, [_-Best|_]).\n"
        ),
    };
    for (tag, shares) in &reader.distances {
        text += &format!("shares({}, {}).\n", atom(*tag), list(shares.map(|share| format!("{share:.17e}"))));
    }
    for (test, tag) in
        [("char_type(First, digit(_))", "CD"), ("char_type(First, upper(_))", "NNP"), ("atom(First)", "NN")]
    {
        text += &format!("guess(First, {}) :- {test}.\n", classes(&[tag.into()]));
    }
    for (name, words) in [("wh", WH_WORDS), ("aux", AUXILIARIES)] {
        text.extend(words.split(' ').map(|word| format!("{name}({}).\n", atom(word.into()))));
    }
    for (word, tags) in parts_of_speech(&reader.lexicon).iter() {
        text += &format!(
            "lexicon({}, {}).\n",
            atom(word),
            classes(&tags.iter().map(|tag| tag.name).collect_vec())
        );
    }
    text
}
