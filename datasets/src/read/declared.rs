//! Formats that declare their columns: Weka's ARFF and C4.5's names files.

use std::borrow::Cow;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::File;
use super::sheet::{Dialect, Sheet};
use crate::{Error, Result};

pub(super) struct Attribute {
    pub name: String,
    pub line: usize,
    pub values: Values,
}

pub(super) enum Values {
    Numeric,
    /// The first value, which a sparse ARFF row implies, and all of them.
    Listed(String, FxHashSet<String>),
    /// Nominal, with whatever values occur.
    Open,
    Ignored,
    /// A type that no learner takes, by name.
    Unsupported(String),
}

impl Values {
    fn listed(values: Vec<String>) -> Self {
        Self::Listed(values.first().cloned().unwrap_or_default(), values.into_iter().collect())
    }
}

pub(super) fn is_arff(text: &str) -> bool {
    let first = text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('%'));
    first.is_some_and(|line| ["@relation", "@attribute"].iter().any(|start| keyword(line, start).is_some()))
}

/// What follows `word` at the start of a line, in any case.
fn keyword<'a>(line: &'a str, word: &str) -> Option<&'a str> {
    line.split_at_checked(word.len())
        .filter(|(start, _)| start.eq_ignore_ascii_case(word))
        .map(|(_, rest)| rest.trim())
}

pub(super) fn arff<'a>(name: &'a str, text: Cow<'a, str>) -> Result<Sheet<'a>> {
    let mut attributes = Vec::new();
    let mut data_line = None;
    for (line, text) in (1..).zip(text.lines().map(str::trim)) {
        if let Some(declaration) = keyword(text, "@attribute") {
            attributes.push(arff_attribute(declaration, line).map_err(|fault| Error::at(name, line, fault))?);
        } else if keyword(text, "@data").is_some() {
            data_line = Some(line);
            break;
        } else if !(text.is_empty()
            || text.starts_with('%')
            || keyword(text, "@relation").is_some()
            || keyword(text, "@end").is_some())
        {
            return Err(Error::at(name, line, "expected @attribute or @data"));
        }
    }
    let data_line = data_line.ok_or_else(|| Error::in_file(name, "the ARFF file has no @data line"))?;
    Sheet::declared(name, text, Dialect::Arff, data_line + 1, attributes)
}

fn arff_attribute(declaration: &str, line: usize) -> std::result::Result<Attribute, String> {
    let mut tokens = arff_tokens(declaration)?.into_iter();
    let (Some(name), Some(kind)) = (tokens.next(), tokens.next()) else {
        return Err("an attribute needs a name and a type".to_owned());
    };
    let values = match kind.to_lowercase().as_str() {
        "numeric" | "real" | "integer" => Values::Numeric,
        "{" => Values::listed(tokens.take_while(|token| token != "}").collect()),
        other => Values::Unsupported(other.to_owned()),
    };
    Ok(Attribute { name, line, values })
}

/// Splits at commas and spaces, as Weka does. Braces are tokens, and `%` starts a comment.
fn arff_tokens(text: &str) -> std::result::Result<Vec<String>, String> {
    let is_separator = |letter: char| letter == ',' || letter.is_whitespace();
    let mut tokens = Vec::new();
    let mut letters = text.chars().peekable();
    while let Some(first) = letters.next() {
        let mut token = String::new();
        match first {
            '%' => break,
            _ if is_separator(first) => continue,
            '{' | '}' => token.push(first),
            '\'' | '"' => loop {
                match letters.next().ok_or("a quotation mark is never closed")? {
                    '\\' => token.extend(letters.next()),
                    letter if letter == first => break,
                    letter => token.push(letter),
                }
            },
            _ => {
                token.push(first);
                token.extend(
                    letters.peeking_take_while(|&letter| !is_separator(letter) && !"{}%".contains(letter)),
                );
            }
        }
        tokens.push(token.trim().to_owned());
    }
    Ok(tokens)
}

/// The cells of one data line.
pub(super) fn cells(
    text: &str,
    dialect: Dialect,
    attributes: &[Attribute],
) -> std::result::Result<Vec<String>, String> {
    if dialect == Dialect::C45 {
        let text = c45_without_comment(text);
        return Ok(c45_list(text.strip_suffix('.').unwrap_or(text)));
    }
    let tokens = arff_tokens(text)?;
    if !text.trim_start().starts_with('{') {
        return Ok(tokens);
    }
    let implied = |attribute: &Attribute| match &attribute.values {
        Values::Listed(first, _) => first.clone(),
        _ => "0".to_owned(),
    };
    let mut cells = attributes.iter().map(implied).collect_vec();
    let pairs = tokens[1..].strip_suffix(&["}".to_owned()]).filter(|pairs| pairs.len() % 2 == 0);
    for (index, value) in pairs.ok_or("a sparse row is `{index value, ...}`")?.iter().tuples() {
        let cell = index.parse().ok().and_then(|index: usize| cells.get_mut(index));
        *cell.ok_or_else(|| format!("`{index}` is not the index of an attribute"))? = value.clone();
    }
    Ok(cells)
}

/// Opens a `.names`, `.data` or `.test` file together with its partner. `None` for other files.
pub(super) fn c45(file: &File) -> Result<Option<Sheet<'_>>> {
    let Some(path) = file.path.as_ref().filter(|_| file.has_extension(&["names", "data", "test"])) else {
        return Ok(None);
    };
    let names_path = path.with_extension("names");
    if !names_path.is_file() {
        return Ok(None);
    }
    let names = File::open(&names_path)?;
    let attributes = c45_attributes(&names.name, &names.text()?)?;
    let text = if file.has_extension(&["names"]) {
        File::open(&path.with_extension("data"))?.text()?.into_owned().into()
    } else {
        file.text()?
    };
    Sheet::declared(&file.name, text, Dialect::C45, 1, attributes).map(Some)
}

fn c45_without_comment(line: &str) -> &str {
    line.split('|').next().unwrap_or_default().trim()
}

/// Splits at commas; a backslash makes the next character part of the value.
fn c45_list(text: &str) -> Vec<String> {
    let mut values = vec![String::new()];
    let mut letters = text.chars();
    while let Some(letter) = letters.next() {
        let last = values.len() - 1;
        match letter {
            ',' => values.push(String::new()),
            '\\' => values[last].extend(letters.next()),
            _ => values[last].push(letter),
        }
    }
    values.iter().map(|value| value.trim().to_owned()).collect()
}

/// The attributes, then the class. An entry ends at a line's end unless a comma or colon continues it.
fn c45_attributes(name: &str, text: &str) -> Result<Vec<Attribute>> {
    let mut entries: Vec<(usize, String)> = Vec::new();
    for (line, text) in (1..).zip(text.lines().map(c45_without_comment)).filter(|(_, text)| !text.is_empty())
    {
        match entries.last_mut() {
            Some((_, entry)) if entry.ends_with([',', ':']) => entry.push_str(text),
            _ => entries.push((line, text.to_owned())),
        }
    }
    let mut entries = entries.iter().map(|(line, entry)| (*line, entry.strip_suffix('.').unwrap_or(entry)));
    let (line, classes) = entries.next().ok_or_else(|| Error::in_file(name, "the names file is empty"))?;
    let class = Attribute { name: "class".to_owned(), line, values: Values::listed(c45_list(classes)) };
    let attribute = |(line, entry): (usize, &str)| {
        let (attribute, values) = entry.split_once(':').ok_or_else(|| {
            Error::at(
                name,
                line,
                "expected `attribute: values.`; if this file is only a description, move it away",
            )
        })?;
        let values = match values.trim().to_lowercase().as_str() {
            "continuous" => Values::Numeric,
            "ignore" => Values::Ignored,
            other if other.starts_with("discrete ") => Values::Open,
            _ => Values::listed(c45_list(values)),
        };
        Ok(Attribute { name: attribute.trim().to_owned(), line, values })
    };
    entries.map(attribute).chain([Ok(class)]).collect()
}
