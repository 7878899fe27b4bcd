//! Decides a file's kind, whether it has a header, and what each column is.

mod clues;
mod inflection;
mod kind;
mod table;

use itertools::Itertools;

use super::Options;
use super::layout::{Layout, Wanted, name_finder};
use super::sheet::Sheet;
use crate::{Column, Kind, Result, Schema, Use, unknown_name};
use clues::{ATTACHMENT_NAMES, LABEL_NAMES, SENTENCE_NAMES, is_numeric, named};
pub(super) use clues::{has_forms, names_columns};
use inflection::inflection;
use kind::kind;
use table::{declared, table};

pub(crate) fn attachment_schema() -> Schema {
    let read_as = |index| if index < 4 { Use::Nominal } else { Use::Target };
    let columns =
        ATTACHMENT_NAMES.iter().enumerate().map(|(index, names)| Column::new(names[0], read_as(index)));
    Schema::new(Kind::Attachment, columns.collect())
}

/// The layout of a training file.
pub(super) fn layout(sheet: &Sheet, options: &Options) -> Result<Layout> {
    let Some(first) = sheet.sample.first() else {
        return Err(sheet.fault("the file holds no example"));
    };
    if sheet.width() < 2 {
        let message = "expected an input and an answer on each line, separated by a tab, comma or semicolon";
        return Err(sheet.error(first.line, message));
    }
    match (&sheet.declared, options.kind.unwrap_or_else(|| kind(sheet, options))) {
        (Some(attributes), Kind::Table) => declared(sheet, attributes, options),
        (None, Kind::Table) => table(sheet, options),
        (None, Kind::Inflection) => inflection(sheet, options, true),
        (None, Kind::Text) => text(sheet, options),
        (None, Kind::Clauses) => Ok(clauses(sheet, options.header.unwrap_or(true))),
        (None, Kind::Attachment) => attachment(sheet, options, Wanted::Examples),
        (_, kind) => Err(sheet.fault(format!("this file cannot be read as {kind} data"))),
    }
}

/// The layout of a further file of the kind of `schema`, which may lack the answers.
pub(super) fn own_layout(
    sheet: &Sheet,
    schema: &Schema,
    options: &Options,
    wanted: Wanted,
) -> Result<Layout> {
    let options = &Options { header: options.header, ..Options::default() };
    match schema.kind {
        Kind::Attachment => attachment(sheet, options, wanted),
        Kind::Clauses => {
            Ok(clauses(sheet, options.header.unwrap_or_else(|| named(sheet, &SENTENCE_NAMES).is_some())))
        }
        Kind::Text => {
            let has_header = options.header.unwrap_or_else(|| named(sheet, &SENTENCE_NAMES).is_some());
            match sheet.width() {
                1 => {
                    Ok(Layout::in_order(Kind::Text, vec![Column::new("sentence", Use::Sentence)], has_header))
                }
                _ => text(sheet, &Options { header: Some(has_header), ..Options::default() }),
            }
        }
        _ => {
            let has_tags = schema.columns.iter().any(|column| column.read_as == Use::Tags);
            let filled =
                (0..sheet.width()).filter(|&column| sheet.column(column, 0).next().is_some()).count();
            inflection(sheet, options, wanted == Wanted::Examples || filled > 1 + usize::from(has_tags))
        }
    }
}

fn column_names(sheet: &Sheet, has_header: bool) -> Vec<String> {
    let header = &sheet.sample[0].cells;
    let width = if has_header { sheet.width().min(header.len()) } else { sheet.width() };
    let name = |column: usize| match header.get(column) {
        Some(name) if has_header && !name.is_empty() => super::normalise(name).into_owned(),
        _ => format!("column {}", column + 1),
    };
    Vec::from_fn(width, name)
}

/// The places of columns that the user gave by name or by number.
fn chosen(names: &[String], wanted: &[String]) -> Result<Vec<usize>> {
    let by_number =
        |name: &String| name.parse::<usize>().ok()?.checked_sub(1).filter(|&place| place < names.len());
    let find = name_finder(names);
    let place =
        |name: &String| find(name).or(by_number(name)).ok_or_else(|| unknown_name("column", name, names));
    wanted.iter().map(place).collect()
}

fn with_uses(kind: Kind, names: Vec<String>, uses: Vec<Use>, has_header: bool) -> Layout {
    Layout::in_order(
        kind,
        names.into_iter().zip(uses).map(|(name, read_as)| Column::new(name, read_as)).collect(),
        has_header,
    )
}

fn attachment(sheet: &Sheet, options: &Options, wanted: Wanted) -> Result<Layout> {
    let by_header = ATTACHMENT_NAMES.map(|names| named(sheet, names));
    let is_named = by_header[..4].iter().all(Option::is_some);
    let has_header = options.header.unwrap_or(is_named);
    let width = sheet.width();
    // Ratnaparkhi's files number their lines.
    let start = usize::from(width > 4 && is_numeric(sheet, 0, usize::from(has_header)));
    if width < start + 4 + usize::from(wanted == Wanted::Examples) {
        return Err(
            sheet.error(sheet.sample[0].line, "expected a verb, a noun, a preposition, a noun, and V or N")
        );
    }
    let in_order = (start..start + 5).map(|place| (place < width).then_some(place));
    let places = if is_named && has_header { by_header.to_vec() } else { in_order.collect() };
    if wanted == Wanted::Examples && places[4].is_none() {
        return Err(sheet.error(sheet.sample[0].line, "the column `attach`, with V or N, is missing"));
    }
    Ok(Layout {
        places,
        width,
        ..Layout::in_order(Kind::Attachment, attachment_schema().columns, has_header)
    })
}

/// A sentence up to the word to label, and then that word's labels.
fn clauses(sheet: &Sheet, has_header: bool) -> Layout {
    let names = column_names(sheet, has_header);
    let uses = (0..names.len()).map(|column| if column == 0 { Use::Sentence } else { Use::Target }).collect();
    with_uses(Kind::Clauses, names, uses, has_header)
}

fn text(sheet: &Sheet, options: &Options) -> Result<Layout> {
    let has_header = options.header.unwrap_or_else(|| {
        let is_name = |cell: &String| cell.split_whitespace().count() <= 2;
        let recurs = |column| sheet.column(column, 1).contains(&sheet.sample[0].cells[column].as_str());
        let first = &sheet.sample[0].cells;
        named(sheet, &SENTENCE_NAMES).is_some()
            || (first.iter().all(is_name) && !(0..first.len()).any(recurs))
    });
    let names = column_names(sheet, has_header);
    let by_header = |known: &[&str]| named(sheet, known).filter(|_| has_header);
    let target = chosen(&names, &options.target)?.first().copied().or(by_header(&LABEL_NAMES));
    let ignored = chosen(&names, &options.ignore)?;
    let free = (0..names.len()).filter(|column| Some(*column) != target && !ignored.contains(column));
    let length = |column: &usize| sheet.column(*column, usize::from(has_header)).map(str::len).sum::<usize>();
    let sentence = by_header(&SENTENCE_NAMES).or(free.clone().max_by_key(length));
    let target = target.or(free.rev().find(|&column| Some(column) != sentence));
    let read_as = |column| match Some(column) {
        place if place == target => Use::Target,
        place if place == sentence => Use::Sentence,
        _ => Use::Ignored,
    };
    let uses = Vec::from_fn(names.len(), read_as);
    if !(uses.contains(&Use::Target) && uses.contains(&Use::Sentence)) {
        return Err(sheet.error(sheet.sample[0].line, "expected a sentence and a label on each line"));
    }
    Ok(with_uses(Kind::Text, names, uses, has_header))
}
