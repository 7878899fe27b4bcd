//! A learner as the user names it: `spa`, `spa:m=5`, or the sweep `spa:m=[1,2,5]`.

use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use serde::de::{Deserialize, Deserializer, Error};
use serde_json::Value;
use wugbench_datasets::Representation;
use wugbench_learners::Options;

const MOST_VARIANTS: usize = 10_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Contender {
    pub name: String,
    /// A list stands for each of its values.
    pub options: Options,
    /// Whether to choose among the listed values, and not to report each. `None` follows `--tune`.
    pub tune: Option<bool>,
    /// What the report calls it, if not by its name and options.
    pub label: Option<String>,
    /// Whether the report shows what its first fit learnt.
    pub explain: bool,
    /// Its own representation, in place of the study's.
    pub representation: Option<Representation>,
}

/// Splits at a separator outside brackets and quotes.
fn split_outside_brackets(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let (mut depth, mut quoted) = (0, false);
    text.split(move |letter| {
        quoted ^= letter == '"';
        depth += if quoted { 0 } else { i32::from(letter == '[') - i32::from(letter == ']') };
        letter == separator && depth == 0 && !quoted
    })
    .map(str::trim)
}

/// JSON where the text is JSON, and otherwise the text itself.
fn parse_scalar(text: &str) -> Value {
    // People also write `.5`.
    let number = || text.parse().ok().and_then(serde_json::Number::from_f64).map(Value::Number);
    serde_json::from_str(text).ok().or_else(number).unwrap_or_else(|| text.into())
}

/// The same, or a list of such.
fn parse_value(text: &str) -> Value {
    match (parse_scalar(text), text.strip_circumfix('[', ']')) {
        (Value::String(_), Some(list)) => split_outside_brackets(list, ',').map(parse_scalar).collect(),
        (value, _) => value,
    }
}

fn write_value(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(values) => format!("[{}]", values.iter().map(write_value).join(",")),
        other => other.to_string(),
    }
}

impl FromStr for Contender {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut parts = split_outside_brackets(text, ':');
        let name = parts.next().unwrap_or_default().to_owned();
        ensure!(!name.is_empty(), "a learner's name is empty; write, say, spa,snow");
        let mut options = Options::new();
        for part in parts {
            let (option, value) = part
                .split_once('=')
                .with_context(|| format!("`{part}` lacks a value; write {name}:OPTION=VALUE"))?;
            ensure!(
                options.insert(option.trim().to_owned(), parse_value(value.trim())).is_none(),
                "`{text}` sets `{option}` twice"
            );
        }
        Self::new(name, options)
    }
}

impl Contender {
    fn new(name: String, mut options: Options) -> Result<Self> {
        let mut switch = |key: &str| {
            options
                .remove(key)
                .map(|value| value.as_bool().with_context(|| format!("`{key}` is true or false")))
                .transpose()
        };
        let (tune, explain) = (switch("tune")?, switch("explain")?.unwrap_or(false));
        let label = options.remove("label").map(|label| write_value(&label));
        let representation = options.remove("under").map(|name| write_value(&name).parse()).transpose()?;
        Ok(Self { name, options, tune, label, explain, representation })
    }

    pub fn named(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            options: Options::new(),
            tune: None,
            label: None,
            explain: false,
            representation: None,
        }
    }

    /// Reads a list that commas separate.
    pub fn parse_list(text: &str) -> Result<Vec<Self>> {
        split_outside_brackets(text, ',').map(str::parse).collect()
    }

    /// Each combination of the listed values.
    pub fn variants(&self) -> Result<Vec<Options>> {
        let mut variants = vec![Options::new()];
        for (option, value) in &self.options {
            let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            ensure!(!values.is_empty(), "{}:{option} lists no value", self.name);
            if variants.len() * values.len() > MOST_VARIANTS {
                bail!("the sweep of `{}` is over the limit of {MOST_VARIANTS} combinations", self.name);
            }
            let extend = |(variant, value): (&Options, &Value)| {
                variant.clone().into_iter().chain([(option.clone(), value.clone())]).collect()
            };
            variants = variants.iter().cartesian_product(values).map(extend).collect();
        }
        Ok(variants)
    }

    /// The name with some options, as the command line takes it.
    pub fn label(&self, options: &Options) -> String {
        // A label of the user's own needs only what tells the rows of a sweep apart.
        let shown =
            options.iter().filter(|(option, _)| self.label.is_none() || self.options[*option].is_array());
        let name = match (&self.label, self.representation) {
            (Some(label), _) => label.clone(),
            (None, Some(representation)) => format!("{}:under={representation}", self.name),
            (None, None) => self.name.clone(),
        };
        shown.fold(name, |label, (option, value)| format!("{label}:{option}={}", write_value(value)))
    }
}

/// In an experiment file: the command line's string, or a table with `name` and the options.
impl<'de> Deserialize<'de> for Contender {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(text) => text.parse(),
            Value::Object(mut options) => match options.remove("name") {
                Some(Value::String(name)) => Self::new(name, options),
                _ => Err(anyhow::anyhow!("a learner's table needs a `name`")),
            },
            _ => Err(anyhow::anyhow!("a learner is a string or a table")),
        }
        .map_err(D::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand::seq::IndexedRandom;
    use wugbench_datasets::{Kind, generator};

    use super::*;

    #[test]
    fn any_text_is_a_lineup_or_an_error() {
        let tokens =
            r#":m= :m= :prune= :label= :tune= , ,spa : = [ ] [1,2] " 1 2 .5 -1 1e999 true null {} é \"#;
        let (tokens, registry) = (tokens.split(' ').collect_vec(), wugbench_learners::Registry::built_in());
        let (mut random, mut accepted) = (generator("options", &[]), 0);
        for _ in 0..20_000 {
            let length = random.random_range(1..7);
            let text = format!("spa{}", (0..length).filter_map(|_| tokens.choose(&mut random)).join(""));
            for contender in Contender::parse_list(&text).unwrap_or_default() {
                for options in contender.variants().unwrap_or_default() {
                    let resolved =
                        registry.get(&contender.name).and_then(|entry| entry.resolve(Kind::Table, &options));
                    if resolved.is_ok() && contender.label.is_none() {
                        let again: Contender = contender.label(&options).parse().unwrap();
                        assert_eq!(again.options, options, "{text}");
                        accepted += 1;
                    }
                }
            }
        }
        assert!(accepted > 100);
        let nested = format!("spa:m={}{}", "[".repeat(1_000_000), "]".repeat(1_000_000));
        assert_eq!(nested.parse::<Contender>().unwrap().variants().unwrap().len(), 1);
    }
}
