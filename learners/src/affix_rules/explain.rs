//! The counts as ordered rules: a default for each set of tags, and the conditions that override it.

use std::cmp::Reverse;

use indexmap::IndexMap;
use itertools::Itertools;
use wugbench_datasets::edit::{Change, Edit, Place, halves};
use wugbench_datasets::{Input, Schema, Symbol};

use super::Grammar;
use super::half::{ANY_LEMMA, Half};

fn describe(edit: &Edit, schema: &Schema) -> String {
    let describe = |Change { place, from, to }: &Change| {
        let (from, to) = (schema.show(from), schema.show(to));
        let action = match (from.is_empty(), to.is_empty()) {
            (true, _) => format!("add `{to}`"),
            (_, true) => format!("drop `{from}`"),
            _ => format!("change `{from}` to `{to}`"),
        };
        match place {
            Place::AfterStart(0) => format!("{action} at the start"),
            Place::AfterStart(count) => format!("{action} after the first {count}"),
            Place::BeforeEnd(0) => format!("{action} at the end"),
            Place::BeforeEnd(count) => format!("{action} before the last {count}"),
            Place::Last(0) => format!("{action} where it last occurs"),
            Place::Last(count) => format!("{action} where it occurs last but {count}"),
            Place::Behind => format!("{action} behind it all"),
        }
    };
    if edit.is_empty() { "no change".to_owned() } else { edit.iter().map(describe).join(", and ") }
}

/// A rule stands wherever a condition's commonest edit is not that of the more general condition.
fn rules(grammar: &Grammar, half: &Half, cases: &[usize], schema: &Schema) -> Vec<String> {
    let chain = half.weighing.chain;
    let mut rules: IndexMap<(u64, u32), (u32, String)> = IndexMap::new();
    for case in cases.iter().map(|&case| &grammar.cases[case]) {
        let mut general = None;
        for (level, &context) in [ANY_LEMMA].iter().chain(&case.contexts[chain as usize]).enumerate() {
            let fitting =
                half.seen(case.tagset, context).iter().filter(|(edit, _)| half.fits(*edit, &case.lemma));
            let Some(&(edit, hits)) =
                fitting.clone().min_by_key(|(edit, count)| (Reverse(*count), Some(*edit) != general))
            else {
                break;
            };
            if general.replace(edit) != Some(edit) {
                rules.entry((context, edit)).or_insert_with(|| {
                    let condition = condition(grammar, half, level, &case.lemma, schema);
                    let scope: u32 = fitting.map(|(_, count)| count).sum();
                    (
                        hits,
                        format!(
                            "  {condition}: {} ({hits} of {scope})",
                            describe(&half.edits[edit as usize], schema)
                        ),
                    )
                });
            }
        }
    }
    rules.into_values().sorted_by_key(|(hits, _)| Reverse(*hits)).map(|(_, rule)| rule).collect()
}

/// Each half's edit in a form, under the narrowest condition of the lemma that has it.
pub(super) fn reason(grammar: &Grammar, input: &Input, form: &[Symbol], schema: &Schema) -> Option<String> {
    let (lemma, tagset) =
        (input.symbols().collect_vec(), grammar.tagsets.get_index_of(&input.features)? as u32);
    let of_half = |(half, edit): (&Half, Edit)| {
        let (number, chain) = (half.edits.get_index_of(&edit)? as u32, half.weighing.chain);
        let contexts = [ANY_LEMMA].into_iter().chain(chain.contexts(&lemma, &grammar.vowels)).enumerate();
        let counts = contexts.filter_map(|(level, context)| {
            let seen = half.seen(tagset, context);
            Some((
                level,
                seen.iter().find(|(other, _)| *other == number)?.1,
                seen.iter().map(|(_, count)| count).sum::<u32>(),
            ))
        });
        let (level, hits, scope) = counts.last()?;
        Some(format!(
            "{}: {} ({hits} of {scope})",
            condition(grammar, half, level, &lemma, schema),
            describe(&edit, schema)
        ))
    };
    let halves = grammar
        .halves
        .iter()
        .zip(halves(&lemma, form))
        .enumerate()
        .filter(|(index, (_, edit))| *index == 1 || !edit.is_empty());
    halves.filter_map(|(_, half)| of_half(half)).reduce(|all, next| all + "; " + &next)
}

fn condition(grammar: &Grammar, half: &Half, level: usize, lemma: &[Symbol], schema: &Schema) -> String {
    let describe =
        |level| half.weighing.chain.describe(level, lemma, &grammar.vowels, |symbols| schema.show(symbols));
    level.checked_sub(1).map_or("by default".to_owned(), describe)
}

pub(super) fn grammar(grammar: &Grammar, schema: &Schema) -> String {
    let mut text = "A narrower condition overrides a wider one, as surely as its examples allow. In brackets: the training\n\
                    pairs that have the edit, of those that meet the condition.\n"
        .to_owned();
    let by_tagset = (0..grammar.cases.len()).into_group_map_by(|&case| grammar.cases[case].tagset);
    for (tagset, cases) in
        by_tagset.into_iter().sorted_by_key(|(tagset, cases)| (Reverse(cases.len()), *tagset))
    {
        let tags = grammar.tagsets[tagset as usize].iter().join(";");
        for (half, name) in grammar.halves.iter().zip(["the start", "the stem and the end"]).rev() {
            if cases.iter().any(|&case| !half.edits[half.of_case[case] as usize].is_empty())
                || name != "the start"
            {
                text += &format!(
                    "\n{}{name}\n{}\n",
                    if tags.is_empty() { String::new() } else { format!("{tags}: ") },
                    rules(grammar, half, &cases, schema).join("\n")
                );
            }
        }
    }
    text
}
