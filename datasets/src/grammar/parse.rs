//! The grammar file's notation.

use indexmap::IndexMap;
use itertools::Itertools;
use rand::distr::weighted::WeightedIndex;

use super::{Grammar, Item, Rule, weighted_name};
use crate::{Binding, Error, Result, Symbol, unknown_name};

/// Each rule's first line and its choices, with the line of each.
type Definitions<'a> = IndexMap<&'a str, (usize, Vec<(usize, &'a str)>)>;

impl Grammar {
    /// Parses a grammar. `file` names it in errors.
    pub fn parse(file: &str, text: &str) -> Result<Self> {
        let mut grammar = Self {
            file: file.to_owned(),
            rules: Vec::new(),
            distinct: Default::default(),
            withheld: Vec::new(),
        };
        let mut definitions = Definitions::new();
        for (line, text) in (1..).zip(text.lines()) {
            let text = text.split('#').next().unwrap_or_default().trim();
            let choices = match text.split_whitespace().collect_vec()[..] {
                [] => continue,
                [name, "=", ..] => {
                    if definitions.insert(name, (line, Vec::new())).is_some() {
                        return Err(Error::at(file, line, format!("`{name}` is defined twice")));
                    }
                    text[name.len()..].trim_start().trim_start_matches('=')
                }
                ["|", ..] if !definitions.is_empty() => &text[1..],
                ["distinct", ref concepts @ ..] => {
                    grammar.distinct.extend(concepts.iter().map(|concept| Symbol::new(concept)));
                    continue;
                }
                ["withhold", role, concept] => {
                    grammar.withheld.push(Binding::symbol(role, concept));
                    continue;
                }
                _ => {
                    return Err(Error::at(
                        file,
                        line,
                        "expected `name = ...`, `| ...`, `distinct` or `withhold`",
                    ));
                }
            };
            if let Some((_, (_, listed))) = definitions.last_mut() {
                listed.extend(choices.split('|').map(|choice| (line, choice)));
            }
        }
        if definitions.is_empty() {
            return Err(Error::in_file(file, "the grammar has no rule"));
        }
        for (first_line, listed) in definitions.values() {
            let (weights, choices): (Vec<_>, _) = listed
                .iter()
                .map(|&(line, text)| choice(text, &definitions).map_err(|fault| Error::at(file, line, fault)))
                .process_results(|choices| choices.unzip())?;
            let weights = WeightedIndex::new(weights)
                .map_err(|_| Error::at(file, *first_line, "weights must be positive numbers"))?;
            grammar.rules.push(Rule { line: *first_line, choices, weights });
        }
        Ok(grammar)
    }
}

fn choice(text: &str, definitions: &Definitions) -> std::result::Result<(f64, Vec<Item>), String> {
    let mut tokens = text.split_whitespace().peekable();
    let weight =
        tokens.peek().filter(|token| token.contains(char::is_numeric)).and_then(|token| token.parse().ok());
    let tokens = tokens.skip(usize::from(weight.is_some())).collect_vec();
    if tokens.is_empty() {
        return Err("a choice is empty; write `_` for one that says nothing".to_owned());
    }
    let items = tokens.into_iter().filter(|&token| token != "_").map(|token| item(token, definitions));
    Ok((weight.unwrap_or(1.0), items.try_collect()?))
}

fn item(token: &str, definitions: &Definitions) -> std::result::Result<Item, String> {
    let optional = |name: &str| (!name.is_empty()).then(|| Symbol::new(name));
    if let Some(tag) = token.strip_prefix('@') {
        return Ok(Item::Tag(tag.into()));
    }
    if let Some(event) = token.strip_prefix('+') {
        return weighted_name(event).map(Item::Event);
    }
    if let Some((role, name)) = token.split_once('<') {
        let name = name.strip_suffix('>').ok_or_else(|| format!("`{token}` lacks its `>`"))?;
        let rule = definitions
            .get_index_of(name)
            .ok_or_else(|| unknown_name("rule", name, definitions.keys()).to_string())?;
        return Ok(Item::Expand { role: optional(role), rule });
    }
    if let Some((role, from)) = token.split_once('=') {
        return Ok(Item::Copy { role: role.into(), from: from.into() });
    }
    let (role, word) = token.split_once(':').unwrap_or(("", token));
    let (word, concept) = match word.strip_suffix('*') {
        Some(word) => (word, optional(&word.to_uppercase())),
        None => word.split_once('/').map_or((word, None), |(word, concept)| (word, optional(concept))),
    };
    let word = optional(word).ok_or_else(|| format!("`{token}` has no word"))?;
    Ok(Item::Word { role: optional(role), word, concept })
}
