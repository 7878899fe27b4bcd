//! The lifted rules as a Prolog program, joined with a lexicon of word classes.

use itertools::Itertools;
use wugbench_datasets::Input;

use super::Program;
use super::rule::{Conclusion, Literal, Rule};
use crate::explain::prolog_atom as atom;

const PRELUDE: &str = "\
:- encoding(utf8).
:- dynamic exception/3, word_class/2.
:- multifile word_class/2.

% past(+Word, -Past): the rules fire on verbs only. Words are lists of atoms. The training stems
% are listed as verbs below; a lexicon may add its own word_class/2 facts.
past(Word, Past) :- once(word_class(Word, verb)), inflect(Word, [], Past).

% inflect(+Stem, +Tags, -Form): the rules alone, for any word.
inflect(Stem, Tags, Form) :- sort(Tags, Sorted), exception(Stem, Sorted, Listed), !, Form = Listed.
inflect(Stem, Tags, Form) :-
    length(Stem, Length), growth(Growth), Last is Length + Growth,
    findall(Symbol, (between(1, Last, N), once(out(Stem, Tags, N, Symbol))), Padded),
    once((append(Trimmed, Padding, Padded), maplist(==(''), Padding))),
    Form = Trimmed.

% in(+Stem, +Position, ?Symbol): '' is the blank beyond the stem's end.
in(Stem, Position, Symbol) :- N is Position, N >= 1, ( nth1(N, Stem, Found) -> Symbol = Found ; Symbol = '' ).

";

fn list(symbols: impl Iterator<Item = wugbench_datasets::Symbol>) -> String {
    format!("[{}]", symbols.map(atom).join(", "))
}

fn clause(rule: &Rule) -> String {
    let goal = |literal: &Literal| match literal {
        Literal::In(offset, symbol) => format!("in(Stem, N{offset:+}, {})", atom(*symbol)),
        Literal::Tag(tag, wanted) => {
            format!("{}memberchk({}, Tags)", if *wanted { "" } else { "\\+ " }, atom(tag.name))
        }
    };
    let (output, copying) = match rule.conclusion {
        Conclusion::Symbol(symbol) => (atom(symbol), None),
        Conclusion::Copy(offset) => ("X".to_owned(), Some(format!("in(Stem, N{offset:+}, X)"))),
    };
    let body = rule.literals.iter().map(goal).chain(copying).join(", ").replace("N+0,", "N,");
    let if_used = |name: &'static str, goal: &str| if body.contains(goal) { name } else { "_" };
    let head = format!(
        "out({}, {}, {}, {output})",
        if_used("Stem", "in(Stem, "),
        if_used("Tags", ", Tags)"),
        if_used("N", "in(Stem, ")
    );
    if body.is_empty() { head + ".\n" } else { format!("{head} :- {body}.\n") }
}

pub(super) fn program(program: &Program) -> String {
    let stem = |input: &Input| list(input.symbols());
    let exception = |(input, form): (&Input, &wugbench_datasets::Answer)| {
        format!(
            "exception({}, {}, {}).\n",
            stem(input),
            list(input.features.iter().map(|tag| tag.name)),
            list(form.iter().copied())
        )
    };
    let rules: String = program.rules.iter().map(|(rule, _)| clause(rule)).collect();
    let exceptions: String = program.exceptions.iter().map(exception).collect();
    let verbs: String = program
        .stems
        .iter()
        .map(|stem| format!("word_class({}, verb).\n", list(stem.iter().copied())))
        .collect();
    format!(
        "{PRELUDE}growth({}).\n\n% out(+Stem, +Tags, +N, -Symbol): the first clause that applies decides.\n{rules}\n{exceptions}\n{verbs}",
        program.growth
    )
}
