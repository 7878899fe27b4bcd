//! The notation of one choice of a rule.

use std::ops::RangeInclusive;

use indexmap::IndexSet;
use itertools::Itertools;

use super::statements::Statements;
use super::{Choice, Fact, Item, Place, weighted_name};
use crate::limits::ITEM_BYTES;
use crate::{Symbol, unknown_name};

pub(super) type Parsed<T> = Result<T, String>;

/// The names that a choice may refer to.
pub(super) struct Names<'a> {
    pub statements: &'a Statements<'a>,
    pub outputs: IndexSet<&'a str>,
}

fn optional(name: &str) -> Option<Symbol> {
    (!name.is_empty()).then(|| Symbol::new(name))
}

/// The text of a choice, which stands for several if it has a range: `noun{1..9}`.
pub(super) struct Numbered<'a> {
    before: &'a str,
    numbers: Option<RangeInclusive<u64>>,
    after: &'a str,
}

impl<'a> Numbered<'a> {
    pub fn new(text: &'a str) -> Parsed<Self> {
        let Some((before, rest)) = text.split_once('{') else {
            return Ok(Self { before: text, numbers: None, after: "" });
        };
        let range = rest.split_once('}').and_then(|(range, after)| {
            let (first, last) = range.split_once("..")?;
            Some((first.trim().parse().ok()?, last.trim().parse().ok()?, after))
        });
        match range {
            Some((first, last, after)) if first <= last && !after.contains('{') => {
                Ok(Self { before, numbers: Some(first..=last), after })
            }
            _ => Err("a choice may have one range, such as noun{1..500}".to_owned()),
        }
    }

    pub fn count(&self) -> u128 {
        self.numbers.as_ref().map_or(1, |numbers| u128::from(numbers.end() - numbers.start()) + 1)
    }

    /// Of all its texts, without their numbers.
    pub fn bytes(&self) -> u128 {
        self.count() * (self.before.len() + self.after.len()) as u128
    }

    pub fn texts(self) -> impl Iterator<Item = String> {
        let Self { before, numbers, after } = self;
        let plain = numbers.is_none().then(|| before.to_owned());
        numbers.into_iter().flatten().map(move |number| format!("{before}{number}{after}")).chain(plain)
    }
}

impl Names<'_> {
    /// The rule of `<name>`.
    pub fn rule(&self, token: &str) -> Parsed<usize> {
        let name = token.strip_circumfix('<', '>');
        let name = name.ok_or_else(|| format!("`{token}` is not a rule's name between < and >"))?;
        let rules = &self.statements.rules;
        rules.get_index_of(name).ok_or_else(|| unknown_name("rule", name, rules.keys()).to_string())
    }

    pub fn output(&self, name: &str) -> Parsed<usize> {
        let found = self.outputs.get_index_of(name);
        found.ok_or_else(|| unknown_name("output", name, &self.outputs).to_string())
    }

    pub fn choice(&self, place: &Place, text: &str) -> Parsed<Choice> {
        let mut tokens = text.split_whitespace().peekable();
        let weight: Option<f64> = tokens
            .peek()
            .filter(|token| token.contains(char::is_numeric))
            .and_then(|token| token.parse().ok());
        if weight.is_some_and(|weight| !(weight > 0.0 && weight <= 1e12)) {
            return Err("a weight is a number above 0, and at most 1e12".to_owned());
        }
        let tokens = tokens.skip(usize::from(weight.is_some())).collect_vec();
        if tokens.is_empty() {
            return Err("a choice is empty; write `_` for one that says nothing".to_owned());
        }
        let mut choice = Choice {
            place: place.clone(),
            weight: weight.unwrap_or(1.0),
            conditions: Vec::new(),
            items: Vec::new(),
        };
        let mut depth = 0;
        for token in tokens.into_iter().filter(|&token| token != "_") {
            ITEM_BYTES.check("an item", token.len())?;
            match token.strip_prefix('?').filter(|fact| !["", "!"].contains(fact)) {
                Some(fact) => {
                    choice.conditions.push((self.fact(fact.trim_start_matches('!'))?, !fact.starts_with('!')))
                }
                None => choice.items.push(self.item(token)?),
            }
            depth += i32::from(token == "[") - i32::from(token == "]");
            if depth < 0 {
                break;
            }
        }
        if depth == 0 { Ok(choice) } else { Err("each `[` needs its `]` within the same choice".to_owned()) }
    }

    fn fact(&self, text: &str) -> Parsed<Fact> {
        if let Some(event) = text.strip_prefix('+') {
            return Ok(Fact::Event(event.into()));
        }
        if let Some(output) = text.strip_prefix('^') {
            return self.output(output).map(Fact::Label);
        }
        let (role, concept) = text.split_once(':').unwrap_or(("", text));
        Ok(Fact::Bound(optional(role), concept.into()))
    }

    fn item(&self, token: &str) -> Parsed<Item> {
        match token.split_at_checked(1).unwrap_or_default() {
            ("[", "") => return Ok(Item::OpenClause),
            ("]", "") => return Ok(Item::CloseClause),
            ("@", tag) if !tag.is_empty() => return Ok(Item::Tag(tag.into())),
            ("^", output) => return self.output(output).map(Item::Label),
            ("+", event) => return weighted_name(event).map(Item::Event),
            _ => {}
        }
        if let Some(start) = token.find('<') {
            return Ok(Item::Expand { role: optional(&token[..start]), rule: self.rule(&token[start..])? });
        }
        if token.contains(['>', '[', ']']) {
            return Err(format!(
                "`{token}` has a stray bracket; write `<rule>`, and put spaces around `[` and `]`"
            ));
        }
        if let Some((role, from)) = token.split_once('=') {
            let roles = optional(role).zip(optional(from));
            let (role, from) =
                roles.ok_or("a copy is written GOAL=PATIENT, and a rule starts its own line")?;
            return Ok(Item::Copy { role, from });
        }
        let (role, word) = token.split_once(':').unwrap_or(("", token));
        let (word, concept) = match word.strip_suffix('*') {
            Some(word) => (optional(word), optional(&word.to_uppercase())),
            None => word
                .split_once('/')
                .map_or((optional(word), None), |(word, concept)| (optional(word), optional(concept))),
        };
        match word.or(concept) {
            Some(_) => Ok(Item::Word { role: optional(role), word, concept }),
            None => Err(format!("`{token}` has neither a word nor a concept")),
        }
    }
}
