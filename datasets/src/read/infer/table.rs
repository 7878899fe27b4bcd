//! The header, the targets and the types of a table's columns.

use itertools::Itertools;

use super::clues::*;
use super::{chosen, column_names, with_uses};
use crate::read::Options;
use crate::read::declared::{Attribute, Values};
use crate::read::layout::{Layout, name_finder, survey};
use crate::read::number::is_missing_number;
use crate::read::sheet::{Dialect, Sheet};
use crate::{Error, Kind, Result, Use};

/// A first row is data if its cells are like those below: numbers above numbers, values that recur.
fn table_has_header(sheet: &Sheet, options: &Options) -> bool {
    let first = &sheet.sample[0].cells[..sheet.width().min(sheet.sample[0].cells.len())];
    let recurs = |column: usize| sheet.column(column, 1).contains(&first[column].as_str());
    let titles_numbers = |column: usize| {
        is_numeric(sheet, column, 1) && !is_number(&first[column]) && !is_missing_number(&first[column])
    };
    let find = name_finder(first);
    let names_target = options.target.iter().any(|name| !is_number(name) && find(name).is_some());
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
        return Err(sheet.fault(format!("two columns are named `{name}`; rename one")));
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
        return Err(sheet.fault("no column is left to learn from"));
    }
    Ok(uses)
}

pub(super) fn table(sheet: &Sheet, options: &Options) -> Result<Layout> {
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
        let (rows, distinct) = (cells.clone().count(), cells.unique().count());
        let is_measure = has_fractions || 10 * distinct > 9 * rows;
        if evidence[column].others == 0 && is_measure && distinct > MOST_CODES {
            return Err(numeric_target(sheet, sheet.sample[0].line, &names[column]));
        }
    }
    Ok(Layout { evidence, ..with_uses(Kind::Table, names, uses, has_header) })
}

pub(super) fn declared(sheet: &Sheet, attributes: &[Attribute], options: &Options) -> Result<Layout> {
    let names = attributes.iter().map(|attribute| attribute.name.clone()).collect_vec();
    let unsupported = |attribute: &Attribute, kind: &str| {
        let name = &attribute.name;
        sheet.header_error(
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
    sheet.header_error(
        line,
        format!("the target `{name}` is numeric, and wugbench predicts labels; choose another --target, or pass --nominal '{name}'"),
    )
}
