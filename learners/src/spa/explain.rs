//! A forest as indented trees and production rules, as Prolog, or as a Graphviz graph.

use itertools::Itertools;
use wugbench_datasets::{Feature, Input, Schema};

use super::Forest;
use super::walk::{Condition, Outcome, Walker};
use crate::attributes::{Attribute, Row};
use crate::explain::prolog_atom as atom;
use crate::{Explain, Format, slots};

pub(super) fn forest(forest: &Forest, request: &Explain) -> String {
    let trees = forest.trees.iter().enumerate().map(|(slot, tree)| {
        let (walker, output) = (Walker { forest, tree }, request.output_name(slot));
        match request.format {
            Format::Text => text(&walker, &output, request.schema),
            Format::Prolog => prolog(&walker, slot),
            Format::Dot => dot(&walker, slot, &output, request.schema),
        }
    });
    let trees = trees.collect_vec().join("\n");
    match request.format {
        Format::Text => {
            format!("`$` is the blank. In brackets: the training examples behind a leaf.\n\n{trees}")
        }
        Format::Prolog => format!("{PROLOG_PRELUDE}slots({}).\n\n{trees}", forest.trees.len()),
        Format::Dot => format!("digraph forest {{\n  rankdir=LR;\n{trees}}}\n"),
    }
}

fn condition_text(condition: &Condition, schema: &Schema) -> String {
    match condition {
        Condition::Is(attribute, value) => format!("{attribute} = {}", schema.show(&[*value])),
        Condition::NoneOf(attribute, _) => format!("{attribute} is anything else"),
        Condition::AtMost(attribute, threshold) => format!("{attribute} <= {threshold}"),
        Condition::Above(attribute, threshold) => format!("{attribute} > {threshold}"),
        Condition::Has(feature) => format!("has {feature}"),
        Condition::Lacks(feature) => format!("lacks {feature}"),
    }
}

fn leaf_text(outcome: &Outcome, schema: &Schema) -> Option<String> {
    match outcome {
        Outcome::Subtree(_) => None,
        Outcome::Class(class, Some(weight)) => {
            Some(format!("{} ({})", schema.show(&[*class]), (weight * 10.0).round() / 10.0))
        }
        Outcome::Class(class, None) => Some(schema.show(&[*class])),
        Outcome::ValueOf(attribute) => Some(attribute.to_string()),
    }
}

/// The rules of the output slots that do not just repeat the input.
pub(super) fn reason(forest: &Forest, input: &Input, row: &Row, request: &Explain) -> Option<String> {
    let (stem, mut rules) = (input.symbols().collect_vec(), Vec::new());
    for (slot, tree) in forest
        .trees
        .iter()
        .enumerate()
        .filter(|(slot, tree)| tree.classify(row) != slots::symbol_at(&stem, *slot))
    {
        let (path, outcome) = Walker { forest, tree }.follow(row);
        let conditions = path.iter().map(|condition| condition_text(condition, request.schema)).join(" and ");
        let conclusion = format!("{} = {}", request.output_name(slot), leaf_text(&outcome, request.schema)?);
        rules.push(if path.is_empty() { conclusion } else { format!("if {conditions} then {conclusion}") });
    }
    rules.into_iter().reduce(|all, next| all + "; " + &next)
}

fn text(walker: &Walker, output: &str, schema: &Schema) -> String {
    let (mut tree, mut rules) = (format!("Tree for {output}\n"), format!("Rules for {output}\n"));
    walker.walk(&mut |path, outcome| {
        let leaf = leaf_text(outcome, schema);
        match (path.split_last(), &leaf) {
            (Some((last, above)), _) => {
                let ending = leaf.as_ref().map_or_default(|leaf| format!(": {leaf}"));
                tree += &format!("  {}{}{ending}\n", "|  ".repeat(above.len()), condition_text(last, schema));
            }
            (None, Some(leaf)) => tree += &format!("  always {leaf}\n"),
            (None, None) => {}
        }
        if let Some(leaf) = leaf {
            let conditions = if path.is_empty() {
                "true".to_owned()
            } else {
                path.iter().map(|condition| condition_text(condition, schema)).join(" and ")
            };
            rules += &format!("  if {conditions} then {output} = {leaf}\n");
        }
    });
    format!("{tree}\n{rules}")
}

const PROLOG_PRELUDE: &str = "\
:- encoding(utf8).
% answer(+Input, -Symbols). Input lists Role=Filler pairs and has(Feature, Weight) terms, such as
% ['1'=w, '2'=i, '3'=p]. Names are atoms and '' is the blank. Missing values are not handled.
answer(Input, Symbols) :-
    slots(Count),
    findall(Symbol, (between(1, Count, Slot), once(out(Slot, Input, Symbol))), Padded),
    once((append(Symbols, Padding, Padded), maplist(==(''), Padding))).

in(Input, Role, FromLast, Value) :-
    findall(Filler, member(Role=Filler, Input), Fillers),
    reverse(Fillers, Reversed),
    ( nth0(FromLast, Reversed, Found) -> Value = Found ; Value = '' ).

";

fn prolog(walker: &Walker, slot: usize) -> String {
    let lookup = |attribute: &Attribute, value: &str| {
        format!("in(In, {}, {}, {value})", atom(attribute.role), attribute.from_last)
    };
    let has =
        |feature: &Feature| format!("(member(has({}, W), In), W =:= {})", atom(feature.name), feature.weight);
    let goal = |(depth, condition): (usize, &Condition)| {
        let value = format!("V{depth}");
        match condition {
            Condition::Is(attribute, symbol) => lookup(attribute, &atom(*symbol)),
            Condition::NoneOf(attribute, values) => {
                let values = values.iter().map(|&value| atom(value)).join(", ");
                format!("{}, \\+ memberchk({value}, [{values}])", lookup(attribute, &value))
            }
            Condition::AtMost(attribute, threshold) => {
                format!("{}, {value} =< {threshold}", lookup(attribute, &value))
            }
            Condition::Above(attribute, threshold) => {
                format!("{}, {value} > {threshold}", lookup(attribute, &value))
            }
            // The double negation frees `W` for the next goal.
            Condition::Has(feature) => format!("\\+ \\+ {}", has(feature)),
            Condition::Lacks(feature) => format!("\\+ {}", has(feature)),
        }
    };
    let mut clauses = String::new();
    walker.walk(&mut |path, outcome| {
        let class = match outcome {
            Outcome::Subtree(_) => return,
            Outcome::Class(class, _) => atom(*class),
            Outcome::ValueOf(_) => format!("V{}", path.len() - 1),
        };
        clauses += &match path {
            [] => format!("out({}, _, {class}).\n", slot + 1),
            _ => format!(
                "out({}, In, {class}) :- {}.\n",
                slot + 1,
                path.iter().enumerate().map(goal).join(", ")
            ),
        };
    });
    clauses
}

fn dot(walker: &Walker, slot: usize, output: &str, schema: &Schema) -> String {
    // Graphviz reads HTML entities in labels, so `&` needs escaping too.
    let quote =
        |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"));
    let mut graph = format!("  subgraph cluster_{slot} {{\n    label={};\n", quote(output));
    let (mut ancestors, mut count) = (Vec::new(), 0);
    walker.walk(&mut |path, outcome| {
        let node = format!("n{slot}_{count}");
        count += 1;
        graph += &match leaf_text(outcome, schema) {
            Some(leaf) => format!("    {node} [shape=box, label={}];\n", quote(&leaf)),
            None => format!("    {node} [shape=point];\n"),
        };
        ancestors.truncate(path.len());
        if let (Some(parent), Some(condition)) = (ancestors.last(), path.last()) {
            graph +=
                &format!("    {parent} -> {node} [label={}];\n", quote(&condition_text(condition, schema)));
        }
        ancestors.push(node);
    });
    graph + "  }\n"
}
