//! Guesses the kind of data in a file.

use super::clues::*;
use crate::Kind;
use crate::read::Options;
use crate::read::sheet::Sheet;

pub(super) fn kind(sheet: &Sheet, options: &Options) -> Kind {
    let chooses_columns = !(options.target.is_empty() && options.nominal.is_empty());
    match () {
        _ if sheet.declared.is_some() => Kind::Table,
        _ if !chooses_columns && looks_like_attachment(sheet) => Kind::Attachment,
        _ if !chooses_columns && looks_like_inflection(sheet) => Kind::Inflection,
        _ if options.target.len() <= 1 && looks_like_text(sheet) => Kind::Text,
        _ => Kind::Table,
    }
}

fn looks_like_attachment(sheet: &Sheet) -> bool {
    let width = sheet.width();
    let is_label = |cell: &str| ["v", "n"].iter().any(|label| cell.eq_ignore_ascii_case(label));
    let is_preposition = |cell: &str| ["of", "in", "on", "to", "with", "for"].contains(&cell);
    ATTACHMENT_NAMES.iter().all(|names| named(sheet, names).is_some())
        || ((width == 5 || (width == 6 && is_numeric(sheet, 0, 0)))
            && most(sheet.column(width - 1, 0), is_label)
            && sheet.column(width - 3, 0).any(is_preposition))
}

fn looks_like_inflection(sheet: &Sheet) -> bool {
    let [lemma, form, ..] = INFLECTION_NAMES.map(|(_, names)| named(sheet, names));
    has_forms(sheet)
        || (lemma.is_some() && form.is_some_and(|form| is_varied(sheet, form) && !is_numeric(sheet, form, 1)))
}

fn looks_like_text(sheet: &Sheet) -> bool {
    let width = sheet.width();
    let words_per_cell =
        |column| mean(sheet.column(column, 1).map(|cell| cell.split_whitespace().count() as f64));
    (0..width).any(|column| words_per_cell(column) >= 2.5 && is_varied(sheet, column))
        && (width == 2 || named(sheet, &SENTENCE_NAMES).is_some() || (width == 3 && is_numeric(sheet, 0, 1)))
}
