//! What a column's name and its sampled cells suggest about it.

use itertools::Itertools;

use crate::read::layout::plain_name;
use crate::read::number::{self, is_missing_number};
use crate::read::sheet::Sheet;
use crate::{Decimal, Use};

pub(super) const INFLECTION_NAMES: [(Use, &[&str]); 6] = [
    (
        Use::Lemma,
        &[
            "lemma",
            "stem",
            "lexeme",
            "base",
            "infinitive",
            "present",
            "singular",
            "verb",
            "word",
            "source",
            "input",
        ],
    ),
    (
        Use::Form,
        &[
            "form",
            "inflected",
            "inflectedform",
            "inflection",
            "wordform",
            "past",
            "pasttense",
            "plural",
            "target",
            "output",
        ],
    ),
    (Use::Tags, &["tags", "tag", "tagset", "features", "feats", "msd", "unimorph"]),
    (Use::Frequency, &["frequency", "freq", "count"]),
    (Use::Class, &["class", "type", "regularity"]),
    (
        Use::Alternatives,
        &["alternatives", "alternative", "alt", "altpast", "altform", "accepted", "variants", "also"],
    ),
];
/// Values that name a verb class. As tags they would hand the learner half of the answer.
pub(super) const CLASS_VALUES: [&str; 6] = ["regular", "irregular", "reg", "irreg", "weak", "strong"];
pub(super) const SENTENCE_NAMES: [&str; 5] = ["sentence", "text", "utterance", "review", "document"];
pub(super) const LABEL_NAMES: [&str; 6] = ["label", "class", "target", "category", "sentiment", "y"];
pub(super) const ATTACHMENT_NAMES: [&[&str]; 5] = [
    &["verb", "v"],
    &["noun1", "n1", "noun"],
    &["prep", "p", "preposition"],
    &["noun2", "n2"],
    &["attach", "attachment", "label", "class"],
];

/// Whether a column next to the lemmas holds strings like them, and more like their own than others.
pub(in crate::read) fn has_forms(sheet: &Sheet) -> bool {
    let Some(lemma) = (0..sheet.width().min(2)).find(|&column| may_hold_lemmas(sheet, column, 0)) else {
        return false;
    };
    let is_form = |column| {
        let (own, far_row) = (likeness(sheet, lemma, column, 0), sheet.sample.len() / 2);
        let by_chance = if far_row == 0 { 0.0 } else { likeness(sheet, lemma, column, far_row) };
        own > 0.6 && own > by_chance + 0.15 && is_varied(sheet, column) && !is_numeric(sheet, column, 1)
    };
    sheet.width() <= 6 && (lemma + 1..sheet.width().min(lemma + 3)).any(is_form)
}

/// Row numbers and sets of tags may come before the lemma.
pub(super) fn may_hold_lemmas(sheet: &Sheet, column: usize, skip: usize) -> bool {
    !is_numeric(sheet, column, skip) && !most(sheet.column(column, skip), |cell| cell.contains(';'))
}

/// The mean share of a lemma's letters that the other column has too, in their order, `offset` rows on.
pub(super) fn likeness(sheet: &Sheet, lemma: usize, other: usize, offset: usize) -> f64 {
    let shared = |lemma: &str, other: &str| {
        let letters = |text| {
            crate::read::normalise(text).chars().filter(|&letter| letter != ' ').take(40).collect_vec()
        };
        let (lemma, other) = (letters(lemma), letters(other));
        let changed = strsim::generic_levenshtein(&lemma, &other) - other.len().saturating_sub(lemma.len());
        1.0 - changed as f64 / lemma.len().max(1) as f64
    };
    let rows = sheet.sample.iter().zip(sheet.sample.iter().cycle().skip(offset));
    mean(rows.filter_map(|(row, partner)| Some(shared(row.cells.get(lemma)?, partner.cells.get(other)?))))
}

/// Whether a row is surely a header: it names both an input and an answer.
pub(in crate::read) fn names_columns(cells: &[String]) -> bool {
    let has = |names: &[&str]| cells.iter().any(|cell| names.contains(&plain_name(cell).as_str()));
    (has(INFLECTION_NAMES[0].1) && has(INFLECTION_NAMES[1].1))
        || (has(&SENTENCE_NAMES) && has(&LABEL_NAMES))
        || ATTACHMENT_NAMES.iter().all(|names| has(names))
}

pub(super) fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0), |(sum, count), value| (sum + value, count + 1));
    sum / f64::from(count.max(1))
}

/// Whether nearly every cell passes, so that one faulty row does not change how a file is read.
pub(super) fn most<'a>(cells: impl Iterator<Item = &'a str>, passes: impl Fn(&str) -> bool) -> bool {
    mean(cells.map(|cell| f64::from(u8::from(passes(cell))))) >= 0.9
}

/// Whether a column has too many values to be a set of labels.
pub(super) fn is_varied(sheet: &Sheet, column: usize) -> bool {
    let distinct = sheet.column(column, 0).unique().count();
    distinct > 200 || 2 * distinct > sheet.column(column, 0).count()
}

pub(super) fn is_number(cell: &str) -> bool {
    Decimal::ALL.iter().any(|&decimal| number::parse(cell, decimal).is_some())
}

pub(super) fn is_numeric(sheet: &Sheet, column: usize, skip: usize) -> bool {
    most(sheet.column(column, skip).filter(|cell| !is_missing_number(cell)), is_number)
}

/// The column whose first cell is the earliest of `names` that any has.
pub(super) fn named(sheet: &Sheet, names: &[&str]) -> Option<usize> {
    names.iter().find_map(|name| sheet.sample[0].cells.iter().position(|cell| plain_name(cell) == *name))
}
