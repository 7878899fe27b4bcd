//! Formats that declare their columns: Weka's ARFF and C4.5's names files.

use std::borrow::Cow;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::sheet::{Dialect, Sheet};
use super::{Fault, File, normalise};
use crate::limits::{COLUMNS, FILE_BYTES};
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
    fn listed<S: AsRef<str>>(values: impl IntoIterator<Item = S>) -> Self {
        let values = values.into_iter().map(|value| normalise(value.as_ref()).into_owned()).collect_vec();
        Self::Listed(values.first().cloned().unwrap_or_default(), values.into_iter().collect())
    }

    /// The value of a cell that a sparse row leaves out.
    fn implied(&self) -> &str {
        if let Self::Listed(first, _) = self { first } else { "0" }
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

pub(super) fn arff<'a>(name: &str, text: Cow<'a, str>) -> Result<Sheet<'a>> {
    let mut attributes = Vec::new();
    let mut data_line = None;
    for (line, text) in (1..).zip(text.lines().map(str::trim)) {
        if let Some(declaration) = keyword(text, "@attribute") {
            COLUMNS
                .check("the header", attributes.len() + 1)
                .map_err(|fault| Error::at(name, line, fault))?;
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
    let sparse_rows = text.lines().skip(data_line).filter(|line| is_sparse(line)).count() as u64;
    let row_bytes: usize = attributes.iter().map(|attribute| attribute.values.implied().len()).sum();
    FILE_BYTES
        .check("written out, the sparse data", sparse_rows * row_bytes as u64)
        .map_err(|fault| Error::in_file(name, fault))?;
    Sheet::declared(name, text, Dialect::Arff, data_line + 1, attributes)
}

fn arff_attribute(declaration: &str, line: usize) -> std::result::Result<Attribute, Fault> {
    let mut tokens = arff_tokens(declaration)?.into_iter();
    let (Some(name), Some(kind)) = (tokens.next(), tokens.next()) else {
        return Err("an attribute needs a name and a type".to_owned());
    };
    let values = match kind.to_lowercase().as_str() {
        "numeric" | "real" | "integer" => Values::Numeric,
        "{" => Values::listed(tokens.take_while(|token| token != "}")),
        other => Values::Unsupported(other.to_owned()),
    };
    Ok(Attribute { name: name.into_owned(), line, values })
}

/// Splits at commas and spaces, as Weka does. Braces are tokens, and `%` starts a comment.
fn arff_tokens(text: &str) -> std::result::Result<Vec<Cow<'_, str>>, Fault> {
    let is_separator = |letter: char| letter == ',' || letter.is_whitespace();
    let mut tokens = Vec::new();
    let mut letters = text.chars();
    loop {
        let rest = letters.as_str();
        let length = match letters.next() {
            None | Some('%') => return Ok(tokens),
            Some(first) if is_separator(first) => continue,
            Some(quote @ ('\'' | '"')) => {
                tokens.push(quoted(&mut letters, quote)?.into());
                continue;
            }
            Some('{' | '}') => 1,
            Some(_) => rest
                .find(|letter| is_separator(letter) || matches!(letter, '{' | '}' | '%'))
                .unwrap_or(rest.len()),
        };
        tokens.push(rest[..length].into());
        letters = rest[length..].chars();
    }
}

/// Reads up to the closing quotation mark.
fn quoted(letters: &mut std::str::Chars, quote: char) -> std::result::Result<String, Fault> {
    let mut token = String::new();
    loop {
        match letters.next().ok_or("a quotation mark is never closed")? {
            '\\' => token.extend(letters.next()),
            letter if letter == quote => return Ok(token.trim().to_owned()),
            letter => token.push(letter),
        }
    }
}

fn is_sparse(row: &str) -> bool {
    row.trim_start().starts_with('{')
}

/// The cells of one data line.
pub(super) fn cells<'a>(
    text: &'a str,
    dialect: Dialect,
    attributes: &'a [Attribute],
) -> std::result::Result<Vec<Cow<'a, str>>, Fault> {
    if dialect == Dialect::C45 {
        let text = c45_without_comment(text);
        return Ok(c45_list(text.trim_suffix('.')));
    }
    let tokens = arff_tokens(text)?;
    if !is_sparse(text) {
        return Ok(tokens);
    }
    let mut cells = attributes.iter().map(|attribute| Cow::from(attribute.values.implied())).collect_vec();
    let pairs = tokens[1..].strip_suffix(&["}".into()]).filter(|pairs| pairs.len() % 2 == 0);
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
    let mut sheet = if file.has_extension(&["names"]) {
        let data = File::open(&path.with_extension("data"))?;
        Sheet::declared(&data.name, data.text()?.into_owned().into(), Dialect::C45, 1, attributes)?
    } else {
        Sheet::declared(&file.name, file.text()?, Dialect::C45, 1, attributes)?
    };
    sheet.names_file = Some(names.name);
    Ok(Some(sheet))
}

fn c45_without_comment(line: &str) -> &str {
    line.split('|').next().unwrap_or_default().trim()
}

/// Splits at commas; a backslash makes the next character part of the value.
fn c45_list(text: &str) -> Vec<Cow<'_, str>> {
    if !text.contains('\\') {
        return text.split(',').map(|value| value.trim().into()).collect();
    }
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
    values.iter().map(|value| value.trim().to_owned().into()).collect()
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
        COLUMNS.check("the names file", entries.len()).map_err(|fault| Error::at(name, line, fault))?;
    }
    let mut entries = entries.iter().map(|(line, entry)| (*line, entry.trim_suffix('.')));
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
