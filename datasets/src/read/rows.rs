//! Makes examples from a sheet's rows.

use std::sync::Arc;

use itertools::{Itertools, izip};
use rustc_hash::FxHashMap;

use super::declared::{Attribute, Values};
use super::layout::Layout;
use super::number::{self, is_missing, is_missing_number};
use super::sheet::Sheet;
use super::tokens::with_tokens;
use super::vocabulary::Vocabulary;
use super::{Fault, LabelCase, Options, Reading, normalise};
use crate::limits::{MOST_FREQUENCY, SEQUENCE, SYMBOL_BYTES};
use crate::{
    Answer, Binding, Column, Decimal, Example, Feature, Filler, Input, Kind, Result, Schema, Segments,
    Symbol, Use,
};

pub(super) fn read(sheet: &Sheet, mut layout: Layout, options: &Options) -> Result<Reading> {
    for column in &layout.schema.columns {
        SYMBOL_BYTES.check("a column's name", column.name.len()).map_err(|fault| sheet.fault(fault))?;
    }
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

    if layout.schema.kind == Kind::Clauses {
        group_by_sentence(&mut examples);
    }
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

/// A row whose words continue those of the row before it belongs to the same sentence.
fn group_by_sentence(examples: &mut [Example]) {
    let continues = |a: &Example, b: &Example| {
        b.input.bindings.len() > a.input.bindings.len() && b.input.bindings.starts_with(&a.input.bindings)
    };
    for sentence in examples.chunk_by_mut(continues) {
        let group = sentence.last().map(|last| Symbol::new(&last.input.symbols().join(" ")));
        sentence.iter_mut().for_each(|example| example.group = group);
    }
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
    schema: &'a Schema,
    /// The most cells that a row may have.
    width: usize,
    columns: Vec<ColumnReader<'a>>,
    /// Rows with equal labels or tags share them.
    answers: FxHashMap<Vec<Symbol>, (Answer, Arc<[Symbol]>)>,
    tagsets: FxHashMap<String, Arc<[Feature]>>,
    bindings: Vec<Binding>,
    labels: Vec<Symbol>,
}

impl<'a> Builder<'a> {
    fn new(
        sheet: &'a Sheet<'a>,
        layout: &'a Layout,
        marks: Vec<Decimal>,
        label_case: Option<LabelCase>,
    ) -> Self {
        let schema = &layout.schema;
        let reader = |(column, place, mark): (&'a Column, &Option<usize>, Decimal)| {
            let place = place.filter(|_| column.read_as != Use::Ignored)?;
            Some(ColumnReader {
                kind: schema.kind,
                column,
                place,
                role: Symbol::new(&column.name),
                mark,
                attribute: sheet.declared.as_ref().and_then(|attributes| attributes.get(place)),
                label_case,
                vocabulary: Vocabulary::default(),
                labels: FxHashMap::default(),
                spellings: FxHashMap::default(),
            })
        };
        Self {
            schema,
            width: layout.width,
            columns: izip!(&schema.columns, &layout.places, marks).filter_map(reader).collect(),
            answers: FxHashMap::default(),
            tagsets: FxHashMap::default(),
            bindings: Vec::new(),
            labels: Vec::new(),
        }
    }

    /// `None` for a row whose target is marked unknown.
    fn example(&mut self, line: usize, cells: &[&str]) -> std::result::Result<Option<Example>, Fault> {
        let schema = self.schema;
        if cells.iter().skip(self.width).any(|cell| !cell.is_empty()) {
            return Err(format!("the row has {} cells, where {} are expected", cells.len(), self.width));
        }
        let mut example = Example::new(Input::default(), Answer::default());
        self.bindings.clear();
        self.labels.clear();
        for reader in &mut self.columns {
            let Some(cell) = present(schema.kind, reader.column, cells.get(reader.place).copied())? else {
                continue;
            };
            let cell = &*normalise(cell);
            let vocabulary = &mut reader.vocabulary;
            match reader.column.read_as {
                Use::Lemma => {
                    let lemma = vocabulary.string(schema, cell)?;
                    let is_as_written = schema.segments == Segments::Letters && !schema.phonemes;
                    example.group = Some(if is_as_written {
                        Symbol::new(cell)
                    } else {
                        Symbol::new(&schema.write_answer(&lemma))
                    });
                    self.bindings.extend(Binding::by_position(lemma.iter().copied()));
                }
                Use::Sentence => with_tokens(cell, schema.unpunctuated, |tokens| {
                    vocabulary
                        .sequence(tokens)
                        .map(|words| self.bindings.extend(Binding::by_position(words.iter().copied())))
                })?,
                Use::Form => example.target = vocabulary.string(schema, cell)?,
                Use::Tags => {
                    if !self.tagsets.contains_key(cell) {
                        let tags =
                            vocabulary.sequence(list(cell, &[';']))?.iter().copied().map(Feature::present);
                        self.tagsets.insert(cell.to_owned(), Input::sequence([], tags.collect()).features);
                    }
                    example.input.features = Arc::clone(&self.tagsets[cell]);
                }
                Use::Class => example.tags = [vocabulary.symbol(&cell.to_lowercase())?].into(),
                Use::Alternatives => {
                    let forms = list(cell, &[',', ';', '|', '/']).filter(|&form| form != "-").collect_vec();
                    SEQUENCE.check("the list of alternatives", forms.len())?;
                    example.alternatives =
                        forms.iter().map(|form| vocabulary.string(schema, form)).try_collect()?;
                }
                Use::Frequency => {
                    let frequency = number::parse(cell, reader.mark)
                        .filter(|frequency| (0.0..=MOST_FREQUENCY).contains(frequency));
                    example.frequency = frequency
                        .ok_or_else(|| format!("`{cell}` is not a frequency from 0 to {MOST_FREQUENCY:e}"))?;
                }
                Use::Nominal | Use::Numeric => {
                    self.bindings.push(Binding::new(reader.role, reader.filler(cell)?))
                }
                Use::Target if reader.is_unknown(cell) => return Ok(None),
                Use::Target => self.labels.push(reader.label(line, cell)?),
                Use::Ignored => {}
            }
        }
        example.input.bindings = self.bindings[..].into();
        let labels = &self.labels[..];
        if !labels.is_empty() {
            if !self.answers.contains_key(labels) {
                self.answers.insert(labels.to_vec(), (labels.into(), class_tags(schema, labels)));
            }
            (example.target, example.tags) = self.answers[labels].clone();
        }
        Ok(Some(example))
    }
}

/// Reads the cells of one column.
struct ColumnReader<'a> {
    kind: Kind,
    column: &'a Column,
    place: usize,
    role: Symbol,
    mark: Decimal,
    attribute: Option<&'a Attribute>,
    label_case: Option<LabelCase>,
    vocabulary: Vocabulary,
    /// The label that each cell so far stands for.
    labels: FxHashMap<String, Symbol>,
    /// For each lower-cased label, its first spelling and the line of that.
    spellings: FxHashMap<String, (Symbol, usize)>,
}

impl ColumnReader<'_> {
    /// Where values are declared, `NA` may be one of them.
    fn is_unknown(&self, cell: &str) -> bool {
        self.kind == Kind::Table && if self.attribute.is_some() { cell == "?" } else { is_missing(cell) }
    }

    fn filler(&mut self, cell: &str) -> std::result::Result<Filler, Fault> {
        Ok(match self.column.read_as {
            Use::Numeric if is_missing_number(cell) => Filler::Missing,
            Use::Numeric => Filler::Number(number::parse(cell, self.mark).ok_or_else(|| {
                format!("`{cell}` is not a number like the others in `{}`", self.column.name)
            })?),
            // An empty name is the blank, which no data may hold.
            _ if self.is_unknown(cell) || cell.is_empty() => Filler::Missing,
            _ => Filler::Symbol(self.value(cell)?, 1.0),
        })
    }

    fn value(&mut self, cell: &str) -> std::result::Result<Symbol, Fault> {
        if let Some(Attribute { name, values: Values::Listed(_, values), .. }) = self.attribute
            && !values.contains(cell)
        {
            return Err(format!("`{cell}` is not a declared value of `{name}`"));
        }
        self.vocabulary.symbol(cell).map_err(|fault| format!("in `{}`, {fault}", self.column.name))
    }

    fn label(&mut self, line: usize, cell: &str) -> std::result::Result<Symbol, Fault> {
        if let Some(&label) = self.labels.get(cell) {
            return Ok(label);
        }
        let label = self.new_label(line, cell)?;
        self.labels.insert(cell.to_owned(), label);
        Ok(label)
    }

    fn new_label(&mut self, line: usize, cell: &str) -> std::result::Result<Symbol, Fault> {
        if self.kind == Kind::Attachment {
            return match cell.to_lowercase().as_str() {
                "v" | "verb" => Ok("V".into()),
                "n" | "noun" => Ok("N".into()),
                _ => Err(format!("the attachment is `{cell}`, not V or N")),
            };
        }
        // One answer is printed on one line, with tabs between its labels.
        let label = self.value(&cell.replace(['\t', '\n'], " "))?;
        match self.label_case {
            Some(LabelCase::Fold) => Ok(Symbol::new(&label.name().to_lowercase())),
            None if self.attribute.is_none() => {
                let (first, first_line) = *self.spellings.entry(cell.to_lowercase()).or_insert((label, line));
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

pub(super) fn list<'a>(cell: &'a str, separators: &'a [char]) -> impl Iterator<Item = &'a str> {
    cell.split(separators).map(str::trim).filter(|item| !item.is_empty())
}
