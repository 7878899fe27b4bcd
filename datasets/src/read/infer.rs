//! Decides a file's kind, whether it has a header, and what each column is.

use itertools::Itertools;

use super::Options;
use super::declared::{Attribute, Values};
use super::layout::{Layout, Wanted, find_name, plain_name, survey};
use super::number::{self, is_missing_number};
use super::sheet::{Dialect, Sheet};
use crate::{Column, Decimal, Error, Kind, Result, Schema, Segments, Use, unknown_name};

const INFLECTION_NAMES: [(Use, &[&str]); 6] = [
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
const CLASS_VALUES: [&str; 6] = ["regular", "irregular", "reg", "irreg", "weak", "strong"];
const SENTENCE_NAMES: [&str; 5] = ["sentence", "text", "utterance", "review", "document"];
const LABEL_NAMES: [&str; 6] = ["label", "class", "target", "category", "sentiment", "y"];
const ATTACHMENT_NAMES: [&[&str]; 5] = [
    &["verb", "v"],
    &["noun1", "n1", "noun"],
    &["prep", "p", "preposition"],
    &["noun2", "n2"],
    &["attach", "attachment", "label", "class"],
];

pub(crate) fn attachment_schema() -> Schema {
    let read_as = |index| if index < 4 { Use::Nominal } else { Use::Target };
    let columns =
        ATTACHMENT_NAMES.iter().enumerate().map(|(index, names)| Column::new(names[0], read_as(index)));
    Schema::new(Kind::Attachment, columns.collect())
}

/// The layout of a training file.
pub(super) fn layout(sheet: &Sheet, options: &Options) -> Result<Layout> {
    let Some(first) = sheet.sample.first() else {
        return Err(Error::in_file(sheet.name, "the file holds no example"));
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
        (None, Kind::Attachment) => attachment(sheet, options, Wanted::Examples),
        (_, kind) => Err(Error::in_file(sheet.name, format!("this file cannot be read as {kind} data"))),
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

fn kind(sheet: &Sheet, options: &Options) -> Kind {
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

/// Whether a column next to the lemmas holds strings like them, and more like their own than others.
pub(super) fn has_forms(sheet: &Sheet) -> bool {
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
fn may_hold_lemmas(sheet: &Sheet, column: usize, skip: usize) -> bool {
    !is_numeric(sheet, column, skip) && !most(sheet.column(column, skip), |cell| cell.contains(';'))
}

/// The mean share of a lemma's letters that the other column has too, in their order, `offset` rows on.
fn likeness(sheet: &Sheet, lemma: usize, other: usize, offset: usize) -> f64 {
    let shared = |lemma: &str, other: &str| {
        let letters =
            |text| super::normalise(text).chars().filter(|&letter| letter != ' ').take(40).collect_vec();
        let (lemma, other) = (letters(lemma), letters(other));
        let changed = strsim::generic_levenshtein(&lemma, &other) - other.len().saturating_sub(lemma.len());
        1.0 - changed as f64 / lemma.len().max(1) as f64
    };
    let rows = sheet.sample.iter().zip(sheet.sample.iter().cycle().skip(offset));
    mean(rows.filter_map(|(row, partner)| Some(shared(row.cells.get(lemma)?, partner.cells.get(other)?))))
}

/// Whether a row is surely a header: it names both an input and an answer.
pub(super) fn names_columns(cells: &[String]) -> bool {
    let has = |names: &[&str]| cells.iter().any(|cell| names.contains(&plain_name(cell).as_str()));
    (has(INFLECTION_NAMES[0].1) && has(INFLECTION_NAMES[1].1))
        || (has(&SENTENCE_NAMES) && has(&LABEL_NAMES))
        || ATTACHMENT_NAMES.iter().all(|names| has(names))
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0), |(sum, count), value| (sum + value, count + 1));
    sum / f64::from(count.max(1))
}

/// Whether nearly every cell passes, so that one faulty row does not change how a file is read.
fn most<'a>(cells: impl Iterator<Item = &'a str>, passes: impl Fn(&str) -> bool) -> bool {
    mean(cells.map(|cell| f64::from(u8::from(passes(cell))))) >= 0.9
}

/// Whether a column has too many values to be a set of labels.
fn is_varied(sheet: &Sheet, column: usize) -> bool {
    let distinct = sheet.column(column, 0).unique().count();
    distinct > 200 || 2 * distinct > sheet.column(column, 0).count()
}

fn is_number(cell: &str) -> bool {
    Decimal::ALL.iter().any(|&decimal| number::parse(cell, decimal).is_some())
}

fn is_numeric(sheet: &Sheet, column: usize, skip: usize) -> bool {
    most(sheet.column(column, skip).filter(|cell| !is_missing_number(cell)), is_number)
}

/// The column whose first cell is the earliest of `names` that any has.
fn named(sheet: &Sheet, names: &[&str]) -> Option<usize> {
    names.iter().find_map(|name| sheet.sample[0].cells.iter().position(|cell| plain_name(cell) == *name))
}

fn column_names(sheet: &Sheet, has_header: bool) -> Vec<String> {
    let header = &sheet.sample[0].cells;
    let width = if has_header { sheet.width().min(header.len()) } else { sheet.width() };
    let name = |column: usize| match header.get(column) {
        Some(name) if has_header && !name.is_empty() => super::normalise(name).into_owned(),
        _ => format!("column {}", column + 1),
    };
    (0..width).map(name).collect()
}

/// The places of columns that the user gave by name or by number.
fn chosen(names: &[String], wanted: &[String]) -> Result<Vec<usize>> {
    let by_number =
        |name: &String| name.parse::<usize>().ok()?.checked_sub(1).filter(|&place| place < names.len());
    let place = |name: &String| {
        find_name(names, name).or(by_number(name)).ok_or_else(|| unknown_name("column", name, names))
    };
    wanted.iter().map(place).collect()
}

fn with_uses(kind: Kind, names: Vec<String>, uses: Vec<Use>, has_header: bool) -> Layout {
    Layout::in_order(
        kind,
        names.into_iter().zip(uses).map(|(name, read_as)| Column::new(name, read_as)).collect(),
        has_header,
    )
}

fn inflection(sheet: &Sheet, options: &Options, has_answers: bool) -> Result<Layout> {
    let by_header = INFLECTION_NAMES.map(|(read_as, names)| (read_as, named(sheet, names)));
    let known = by_header.iter().filter(|(_, place)| place.is_some()).count();
    let names_a_column = |name| find_name(&sheet.sample[0].cells, name).is_some();
    let has_header = options.header.unwrap_or_else(|| {
        let titles_numbers = |column| {
            is_numeric(sheet, column, 1)
                && sheet.sample[0].cells.get(column).is_some_and(|cell| !cell.is_empty() && !is_number(cell))
        };
        known >= 2
            || (sheet.width() == 1 && named(sheet, &["lemma", "lexeme"]).is_some())
            || options.target.iter().any(|name| names_a_column(name))
            || (2..sheet.width()).any(titles_numbers)
    });
    let mut names = column_names(sheet, has_header);
    // Without a header, a cell that few rows have is a stray separator, and not a column.
    while !has_header && names.len() > 2 && 2 * sheet.column(names.len() - 1, 0).count() < sheet.sample.len()
    {
        names.pop();
    }
    let skip = usize::from(has_header);
    let ignored = chosen(&names, &options.ignore)?;
    let mut uses: Vec<Option<Use>> = (0..names.len())
        .map(|column| {
            (ignored.contains(&column) || sheet.column(column, skip).next().is_none()).then_some(Use::Ignored)
        })
        .collect();
    let mut assign = |read_as: Use, pick: &dyn Fn(&[usize]) -> Option<usize>| {
        let free = uses.iter().positions(Option::is_none).collect_vec();
        if let Some(column) =
            pick(&free).filter(|column| free.contains(column) && !uses.contains(&Some(read_as)))
        {
            uses[column] = Some(read_as);
        }
        uses.iter().position(|other| *other == Some(read_as))
    };
    let target = chosen(&names, &options.target)?.first().copied();
    assign(Use::Form, &|_| target);
    for (read_as, place) in by_header {
        assign(read_as, &|_| place.filter(|_| has_header));
    }
    let lemma =
        assign(Use::Lemma, &|free| free.iter().copied().find(|&column| may_hold_lemmas(sheet, column, skip)));
    let most_alike = |free: &[usize]| {
        let by_likeness = free.iter().map(|&column| (likeness(sheet, lemma.unwrap_or(0), column, 0), column));
        by_likeness.rev().max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, column)| column)
    };
    let form = assign(Use::Form, &|free| most_alike(&free[..free.len().min(2)]).filter(|_| has_answers));
    if lemma.is_none() || (has_answers && form.is_none()) {
        return Err(sheet.error(sheet.sample[0].line, "expected a lemma and its form on each line"));
    }
    let names_classes = |column| {
        most(sheet.column(column, skip), |cell| CLASS_VALUES.contains(&cell.to_lowercase().as_str()))
    };
    assign(Use::Class, &|free| free.iter().copied().find(|&column| names_classes(column)));
    assign(Use::Frequency, &|free| {
        free.iter().copied().find(|&column| !has_header && is_numeric(sheet, column, skip))
    });
    // Under a header, a column with an unknown name is tags only if it is written as UniMorph's are.
    let is_unimorph = |column| sheet.column(column, skip).any(|cell| cell.contains(';'));
    assign(Use::Tags, &|free| free.iter().copied().find(|&column| !has_header || is_unimorph(column)));

    let uses = uses.into_iter().map(|read_as| read_as.unwrap_or(Use::Ignored)).collect();
    let mut layout = with_uses(Kind::Inflection, names, uses, has_header);
    let strings = [lemma, form].into_iter().flatten().flat_map(|column| sheet.column(column, skip));
    let spaced = most(strings, |cell| cell.contains(' '));
    layout.schema.segments =
        options.segments.unwrap_or(if spaced { Segments::Spaces } else { Segments::Letters });
    Ok(layout)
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
    let uses = (0..names.len()).map(read_as).collect_vec();
    if !(uses.contains(&Use::Target) && uses.contains(&Use::Sentence)) {
        return Err(sheet.error(sheet.sample[0].line, "expected a sentence and a label on each line"));
    }
    Ok(with_uses(Kind::Text, names, uses, has_header))
}

/// A first row is data if its cells are like those below: numbers above numbers, values that recur.
fn table_has_header(sheet: &Sheet, options: &Options) -> bool {
    let first = &sheet.sample[0].cells[..sheet.width().min(sheet.sample[0].cells.len())];
    let recurs = |column: usize| sheet.column(column, 1).contains(&first[column].as_str());
    let titles_numbers = |column: usize| {
        is_numeric(sheet, column, 1) && !is_number(&first[column]) && !is_missing_number(&first[column])
    };
    let names_target = options.target.iter().any(|name| !is_number(name) && find_name(first, name).is_some());
    if names_target || (0..first.len()).any(titles_numbers) {
        return true;
    }
    let like_data = (0..first.len()).filter(|&column| recurs(column) || is_number(&first[column])).count();
    !recurs(first.len() - 1) && (2 * like_data < first.len() || named(sheet, &LABEL_NAMES).is_some())
}

/// Marks the target and the ignored columns; `read_as` decides the rest.
fn table_uses(
    sheet: &Sheet,
    names: &[String],
    options: &Options,
    mut read_as: impl FnMut(usize) -> Result<Use>,
) -> Result<Vec<Use>> {
    if let Some(name) = names.iter().duplicates().next() {
        return Err(Error::in_file(sheet.name, format!("two columns are named `{name}`; rename one")));
    }
    let (ignored, nominal) = (chosen(names, &options.ignore)?, chosen(names, &options.nominal)?);
    let mut targets = chosen(names, &options.target)?;
    if targets.is_empty() {
        targets.extend((0..names.len()).rfind(|column| !ignored.contains(column)));
    }
    let uses: Vec<Use> = (0..names.len())
        .map(|column| match column {
            _ if targets.contains(&column) => Ok(Use::Target),
            _ if ignored.contains(&column) => Ok(Use::Ignored),
            _ if nominal.contains(&column) => Ok(Use::Nominal),
            _ => read_as(column),
        })
        .try_collect()?;
    if !uses.iter().any(|read_as| read_as.is_input()) {
        return Err(Error::in_file(sheet.name, "no column is left to learn from"));
    }
    Ok(uses)
}

fn table(sheet: &Sheet, options: &Options) -> Result<Layout> {
    let has_header = options.header.unwrap_or_else(|| table_has_header(sheet, options));
    let mut names = column_names(sheet, has_header);
    if !has_header {
        // A later row with a cell too many is a fault, not another column.
        names.truncate(sheet.sample[0].cells.len());
    }
    if sheet.dialect() == Some(Dialect::Spaces) && has_header && names.len() != sheet.width() {
        return Err(sheet.error(
            sheet.sample[0].line,
            "the header and the rows differ in length; separate columns by tabs or commas",
        ));
    }
    let evidence = survey(sheet, has_header, names.len())?;
    let uses = table_uses(sheet, &names, options, |column| {
        let seen = &evidence[column];
        // pandas and R write their row numbers under an empty name.
        let is_unnamed = has_header && sheet.sample[0].cells[column].is_empty();
        match &seen.first_other {
            _ if is_unnamed && (column == 0 || seen.numbers + seen.others == 0) => Ok(Use::Ignored),
            None if seen.numbers > 0 => Ok(Use::Numeric),
            Some((line, cell)) if seen.is_nearly_numeric() => Err(sheet.error(
                *line,
                format!(
                    "`{cell}` is not a number, unlike the rest of `{0}`; correct it, or pass --nominal '{0}'",
                    names[column]
                ),
            )),
            _ => Ok(Use::Nominal),
        }
    })?;
    let nominal = chosen(&names, &options.nominal)?;
    for column in
        uses.iter().positions(|&read_as| read_as == Use::Target).filter(|column| !nominal.contains(column))
    {
        const MOST_CODES: usize = 20;
        let cells = sheet.column(column, usize::from(has_header));
        let has_fractions = cells
            .clone()
            .any(|cell| cell.trim_end_matches('0').trim_end_matches(['.', ',']).contains(['.', ',']));
        if evidence[column].others == 0 && has_fractions && cells.unique().count() > MOST_CODES {
            return Err(numeric_target(sheet, sheet.sample[0].line, &names[column]));
        }
    }
    Ok(Layout { evidence, ..with_uses(Kind::Table, names, uses, has_header) })
}

fn declared(sheet: &Sheet, attributes: &[Attribute], options: &Options) -> Result<Layout> {
    let names = attributes.iter().map(|attribute| attribute.name.clone()).collect_vec();
    let unsupported = |attribute: &Attribute, kind: &str| {
        let name = &attribute.name;
        sheet.error(
            attribute.line,
            format!("`{name}` is a {kind} attribute, which no learner takes; pass --ignore '{name}'"),
        )
    };
    let uses = table_uses(sheet, &names, options, |column| match &attributes[column].values {
        Values::Numeric => Ok(Use::Numeric),
        Values::Listed(..) | Values::Open => Ok(Use::Nominal),
        Values::Ignored => Ok(Use::Ignored),
        Values::Unsupported(kind) => Err(unsupported(&attributes[column], kind)),
    })?;
    let nominal = chosen(&names, &options.nominal)?;
    for (column, attribute) in
        attributes.iter().enumerate().filter(|(column, _)| uses[*column] == Use::Target)
    {
        match &attribute.values {
            _ if nominal.contains(&column) => {}
            Values::Numeric => return Err(numeric_target(sheet, attribute.line, &attribute.name)),
            Values::Unsupported(kind) => return Err(unsupported(attribute, kind)),
            _ => {}
        }
    }
    Ok(with_uses(Kind::Table, names, uses, false))
}

fn numeric_target(sheet: &Sheet, line: usize, name: &str) -> Error {
    sheet.error(
        line,
        format!("the target `{name}` is numeric, and wugbench predicts labels; choose another --target, or pass --nominal '{name}'"),
    )
}
