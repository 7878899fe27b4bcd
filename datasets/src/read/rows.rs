//! Makes examples from a sheet's rows.

use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::declared::Values;
use super::layout::Layout;
use super::number::{self, is_missing, is_missing_number};
use super::sheet::Sheet;
use super::{LabelCase, MOST_SYMBOLS, Options, Reading, normalise};
use crate::{
    Answer, Binding, Column, Decimal, Example, Feature, Filler, Input, Kind, Result, Schema, Segments,
    Symbol, Use,
};

type Fault = String;

pub(super) fn read(sheet: &Sheet, mut layout: Layout, options: &Options) -> Result<Reading> {
    let marks = layout.decimal_marks(sheet, options)?;
    let mut builder = Builder::new(sheet, &layout, marks, options.label_case);
    let mut examples = Vec::new();
    let mut unlabelled = Vec::new();
    let header = sheet.sample.first().filter(|_| layout.has_header);
    sheet.for_each_row(|line, cells| {
        // Files that were joined repeat their header.
        if header.is_some_and(|header| header.cells == cells) {
            return Ok(());
        }
        match builder.example(line, cells).map_err(|fault| sheet.error(line, fault))? {
            Some(example) => examples.push(example),
            None => unlabelled.push(line),
        }
        Ok(())
    })?;

    let mut notes = sheet.notes.clone();
    notes.push(describe(&layout, sheet));
    if !unlabelled.is_empty() {
        let lines = unlabelled.iter().take(10).join(", ");
        notes.push(format!(
            "left out {} rows whose target is marked unknown (first lines: {lines})",
            unlabelled.len()
        ));
    }
    Ok(Reading { schema: layout.schema, examples, notes })
}

fn describe(layout: &Layout, sheet: &Sheet) -> String {
    let columns =
        layout.schema.columns.iter().map(|column| format!("{} ({})", column.name, column.read_as)).join(", ");
    let header = if layout.has_header || sheet.declared.is_some() { "" } else { "no header; " };
    let segments = match (layout.schema.kind, layout.schema.segments) {
        (Kind::Inflection, Segments::Letters) => "; each character is a symbol, spaces too (--segments)",
        (Kind::Inflection, Segments::Spaces) => "; spaces separate segments (--segments)",
        _ => "",
    };
    format!("{header}columns: {columns}{segments}")
}

struct Builder<'a> {
    sheet: &'a Sheet<'a>,
    layout: &'a Layout,
    roles: Vec<Symbol>,
    marks: Vec<Decimal>,
    label_case: Option<LabelCase>,
    /// For each column and lower-cased label, its first spelling and the line of that.
    labels: FxHashMap<(usize, String), (Symbol, usize)>,
    /// Rows with equal labels share them.
    answers: FxHashMap<Vec<Symbol>, (Answer, Arc<[Symbol]>)>,
    bindings: Vec<Binding>,
}

impl<'a> Builder<'a> {
    fn new(
        sheet: &'a Sheet<'a>,
        layout: &'a Layout,
        marks: Vec<Decimal>,
        label_case: Option<LabelCase>,
    ) -> Self {
        let roles = layout.schema.columns.iter().map(|column| Symbol::new(&column.name)).collect();
        Self {
            sheet,
            layout,
            roles,
            marks,
            label_case,
            labels: Default::default(),
            answers: Default::default(),
            bindings: Vec::new(),
        }
    }

    /// `None` for a row whose target is marked unknown.
    fn example(&mut self, line: usize, cells: &[&str]) -> std::result::Result<Option<Example>, Fault> {
        let layout = self.layout;
        let schema = &layout.schema;
        if cells.iter().skip(layout.width).any(|cell| !cell.is_empty()) {
            return Err(format!("the row has {} cells, where {} are expected", cells.len(), layout.width));
        }
        let mut example = Example::new(Input::default(), Answer::default());
        let (mut features, mut labels) = (Vec::new(), Vec::new());
        self.bindings.clear();
        for (index, (column, place)) in schema.columns.iter().zip(&layout.places).enumerate() {
            let Some(place) = *place else { continue };
            let Some(cell) = present(schema.kind, column, cells.get(place).copied())? else { continue };
            let cell = &*normalise(cell);
            match column.read_as {
                Use::Lemma => {
                    let lemma = string(schema, cell)?;
                    example.group = Some(Symbol::new(&schema.write_answer(&lemma)));
                    self.bind_positions(lemma.iter().copied());
                }
                Use::Sentence => self.bind_positions(within_limit(tokenise(cell))?),
                Use::Form => example.target = string(schema, cell)?,
                Use::Tags => features.extend(list(cell, &[';']).map(Feature::present)),
                Use::Class => example.tags = [Symbol::new(&cell.to_lowercase())].into(),
                Use::Alternatives => {
                    let forms = list(cell, &[',', ';', '|', '/']).filter(|&form| form != "-");
                    example.alternatives = forms.map(|form| schema.read_answer(form)).collect();
                }
                Use::Frequency => {
                    let frequency =
                        number::parse(cell, self.marks[index]).filter(|&frequency| frequency >= 0.0);
                    example.frequency = frequency.ok_or_else(|| format!("`{cell}` is not a frequency"))?;
                }
                Use::Nominal | Use::Numeric => {
                    let filler = self.filler(index, place, cell)?;
                    self.bindings.push(Binding::new(self.roles[index], filler));
                }
                Use::Target if schema.kind == Kind::Table && self.is_unknown(cell) => return Ok(None),
                Use::Target => labels.push(self.label(line, place, cell)?),
                Use::Ignored => {}
            }
        }
        example.input = Input::new(&self.bindings[..], features);
        if !labels.is_empty() {
            let shared = self
                .answers
                .entry(labels)
                .or_insert_with_key(|labels| (labels[..].into(), class_tags(schema, labels)));
            (example.target, example.tags) = shared.clone();
        }
        Ok(Some(example))
    }

    fn bind_positions(&mut self, symbols: impl IntoIterator<Item = Symbol>) {
        let bind = |(index, symbol)| Binding::symbol(Symbol::position(index), symbol);
        self.bindings.extend(symbols.into_iter().enumerate().map(bind));
    }

    /// Where values are declared, `NA` may be one of them.
    fn is_unknown(&self, cell: &str) -> bool {
        if self.sheet.declared.is_some() { cell == "?" } else { is_missing(cell) }
    }

    fn filler(&self, index: usize, place: usize, cell: &str) -> std::result::Result<Filler, Fault> {
        let column = &self.layout.schema.columns[index];
        Ok(match column.read_as {
            Use::Numeric if is_missing_number(cell) => Filler::Missing,
            Use::Numeric => {
                Filler::Number(number::parse(cell, self.marks[index]).ok_or_else(|| {
                    format!("`{cell}` is not a number like the others in `{}`", column.name)
                })?)
            }
            _ if self.layout.schema.kind == Kind::Table && self.is_unknown(cell) => Filler::Missing,
            _ => Filler::Symbol(self.declared_value(place, cell)?, 1.0),
        })
    }

    fn declared_value(&self, place: usize, cell: &str) -> std::result::Result<Symbol, Fault> {
        if let Some(attribute) = self.sheet.declared.as_ref().and_then(|attributes| attributes.get(place))
            && let Values::Listed(_, values) = &attribute.values
            && !values.contains(cell)
            && !values.iter().any(|value| normalise(value) == cell)
        {
            return Err(format!("`{cell}` is not a declared value of `{}`", attribute.name));
        }
        Ok(Symbol::new(cell))
    }

    fn label(&mut self, line: usize, place: usize, cell: &str) -> std::result::Result<Symbol, Fault> {
        if self.layout.schema.kind == Kind::Attachment {
            return match cell.to_lowercase().as_str() {
                "v" | "verb" => Ok("V".into()),
                "n" | "noun" => Ok("N".into()),
                _ => Err(format!("the attachment is `{cell}`, not V or N")),
            };
        }
        // One answer is printed on one line, with tabs between its labels.
        let label = self.declared_value(place, &cell.replace(['\t', '\n'], " "))?;
        match self.label_case {
            Some(LabelCase::Fold) => Ok(Symbol::new(&label.name().to_lowercase())),
            None if self.sheet.declared.is_none() => {
                let (first, first_line) =
                    *self.labels.entry((place, cell.to_lowercase())).or_insert((label, line));
                if first == label {
                    return Ok(label);
                }
                Err(format!(
                    "the label `{label}` differs only in case from `{first}` on line {first_line}; \
                     correct one, or pass --label-case fold (one label) or --label-case keep (two)"
                ))
            }
            _ => Ok(label),
        }
    }
}

/// A cell's text; `None` where an optional cell is empty.
fn present<'a>(
    kind: Kind,
    column: &Column,
    cell: Option<&'a str>,
) -> std::result::Result<Option<&'a str>, Fault> {
    let is_required =
        column.read_as.is_input() || column.read_as.is_answer() || column.read_as == Use::Frequency;
    match cell {
        Some(text) if !text.is_empty() || (kind == Kind::Table && column.read_as.is_input()) => Ok(cell),
        _ if !is_required => Ok(None),
        _ if matches!(column.read_as, Use::Nominal | Use::Numeric) => {
            Err(format!("the value of `{}` is missing", column.name))
        }
        _ => Err(format!("the {} column (`{}`) is missing or empty", column.read_as, column.name)),
    }
}

/// Each class is a tag; with several targets, a tag names its column too.
fn class_tags(schema: &Schema, labels: &[Symbol]) -> Arc<[Symbol]> {
    if labels.len() == 1 {
        return labels.into();
    }
    schema.targets().zip(labels).map(|(name, label)| Symbol::new(&format!("{name}={label}"))).collect()
}

fn list<'a>(cell: &'a str, separators: &'a [char]) -> impl Iterator<Item = &'a str> {
    cell.split(separators).map(str::trim).filter(|item| !item.is_empty())
}

fn string(schema: &Schema, cell: &str) -> std::result::Result<Answer, Fault> {
    within_limit(schema.read_answer(cell))
}

pub(super) fn within_limit<T: AsRef<[Symbol]>>(symbols: T) -> std::result::Result<T, Fault> {
    match symbols.as_ref().len() {
        ..=MOST_SYMBOLS => Ok(symbols),
        length => Err(format!("a string of {length} symbols is over the limit of {MOST_SYMBOLS}")),
    }
}

/// Splits a sentence at spaces, and punctuation off the ends of its words.
fn tokenise(sentence: &str) -> Vec<Symbol> {
    let straight = sentence.replace(['‘', '’'], "'").replace(['“', '”', '„'], "\"");
    let is_mark = |letter: char| letter.is_ascii_punctuation() || "¿¡«»…—–、。，？！".contains(letter);
    let marks = |text: &str| text.matches(|_| true).map(Symbol::new).collect_vec();
    let mut tokens = Vec::new();
    for chunk in straight.split_whitespace() {
        let rest = chunk.trim_start_matches(is_mark);
        let word = rest.trim_end_matches(is_mark);
        tokens.extend(marks(&chunk[..chunk.len() - rest.len()]));
        tokens.extend((!word.is_empty()).then(|| Symbol::new(word)));
        tokens.extend(marks(&rest[word.len()..]));
    }
    tokens
}
