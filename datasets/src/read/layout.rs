//! Where a schema's columns stand in one file.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::number::Evidence;
use super::sheet::{Dialect, Sheet};
use super::{Options, infer};
use crate::{Column, Decimal, Kind, Result, Schema, Use};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    Examples,
    Inputs,
}

pub(super) struct Layout {
    pub schema: Schema,
    /// For each column of the schema, its place in the file, if it is to be read.
    pub places: Vec<Option<usize>>,
    pub has_header: bool,
    /// The most cells that a row may have.
    pub width: usize,
    /// One entry for each column of the file; empty until a pass over the file has filled it.
    pub evidence: Vec<Evidence>,
}

/// A column name without case, spaces or punctuation.
pub(super) fn plain_name(name: &str) -> String {
    super::normalise(name)
        .chars()
        .filter(|letter| letter.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

/// Finds the first place of a column among `names`: spelt exactly or, failing that, loosely.
pub(super) fn name_finder(names: &[String]) -> impl Fn(&str) -> Option<usize> {
    let last_first = || names.iter().enumerate().rev();
    let exact: FxHashMap<_, _> = last_first().map(|(place, name)| (name.as_str(), place)).collect();
    let mut loose: FxHashMap<_, _> = last_first().map(|(place, name)| (plain_name(name), place)).collect();
    loose.remove("");
    move |wanted| exact.get(wanted).or_else(|| loose.get(&plain_name(wanted))).copied()
}

impl Layout {
    /// A layout that reads the file's columns in order.
    pub fn in_order(kind: Kind, columns: Vec<Column>, has_header: bool) -> Self {
        let width = columns.len();
        let places = (0..width).map(Some).collect();
        Self { schema: Schema::new(kind, columns), places, has_header, width, evidence: Vec::new() }
    }

    /// Finds the columns of `schema` in another file: by name if it has a header, else by position.
    pub fn following(sheet: &mut Sheet, schema: &Schema, options: &Options, wanted: Wanted) -> Result<Self> {
        let is_needed =
            |read_as: Use| read_as.is_input() || (read_as.is_answer() && wanted == Wanted::Examples);
        let mut found = by_name(sheet, schema, options, &is_needed)?;
        if found.is_none()
            && matches!(schema.kind, Kind::Text | Kind::Clauses)
            && wanted == Wanted::Inputs
            && !has_label_column(sheet)
        {
            sheet.use_whole_lines()?;
        }
        if found.is_none() && schema.kind == Kind::Inflection && sheet.dialect() == Some(Dialect::Spaces) {
            let has_tags = schema.columns.iter().any(|column| column.read_as == Use::Tags);
            if wanted == Wanted::Inputs && !has_tags && !infer::has_forms(sheet) {
                sheet.use_whole_lines()?;
            }
        }
        if found.is_none() {
            found = Some(match schema.kind {
                _ if sheet.sample.is_empty() => (vec![Some(0); schema.columns.len()], false),
                Kind::Table => (by_position(sheet, schema)?, options.header == Some(true)),
                _ => by_use(sheet, schema, options, wanted)?,
            });
        }
        let (mut places, has_header) = found.unwrap_or_default();
        for (column, place) in schema.columns.iter().zip(&mut places) {
            if place.is_none() && is_needed(column.read_as) {
                return Err(sheet.fault(format!("the column `{}` is missing", column.name)));
            }
            *place = place.filter(|_| wanted == Wanted::Examples || column.read_as.is_input());
        }
        let width = match &sheet.declared {
            Some(attributes) => attributes.len(),
            None if has_header => sheet.sample[0].cells.len(),
            None => sheet.width(),
        };
        Ok(Self { schema: schema.clone(), places, has_header, width, evidence: Vec::new() })
    }

    /// The decimal mark of each numeric column of the schema.
    pub fn decimal_marks(&mut self, sheet: &Sheet, options: &Options) -> Result<Vec<Decimal>> {
        let is_numeric = |column: &Column| matches!(column.read_as, Use::Numeric | Use::Frequency);
        let machine_written = sheet.declared.is_some() || sheet.dialect().is_none();
        if options.decimal.is_some() || !self.schema.columns.iter().any(is_numeric) {
            return Ok(vec![options.decimal.unwrap_or(Decimal::Point); self.places.len()]);
        }
        if self.evidence.is_empty() {
            self.evidence = survey(sheet, self.has_header, self.width)?;
        }
        let evidence = |(column, place): (&Column, &Option<usize>)| {
            place.filter(|_| is_numeric(column)).and_then(|place| self.evidence.get(place))
        };
        let columns = self.schema.columns.iter().zip(&self.places).map(evidence).collect_vec();
        let of_file =
            columns.iter().flatten().filter_map(|column| column.required_mark()).all_equal_value().ok();
        let commas_expected = !machine_written && sheet.dialect() == Some(Dialect::Quoted(b';'));
        let mark = |column: &Option<&Evidence>| {
            let Some(column) = column else { return Ok(Decimal::Point) };
            match (column.required_mark().or(of_file), column.ambiguous_cell(commas_expected)) {
                (None, Some((line, cell))) => Err(sheet.error(
                    *line,
                    format!(
                        "`{cell}` is ambiguous; give the decimal mark with --decimal point or --decimal comma"
                    ),
                )),
                (mark, _) => Ok(mark.unwrap_or(Decimal::Point)),
            }
        };
        columns.iter().map(mark).collect()
    }
}

/// Looks at every cell of the file, to tell numeric columns from others.
pub(super) fn survey(sheet: &Sheet, has_header: bool, width: usize) -> Result<Vec<Evidence>> {
    let mut evidence = vec![Evidence::default(); width];
    let mut is_header = has_header;
    sheet.for_each_row(|line, cells| {
        if !std::mem::take(&mut is_header) {
            evidence.iter_mut().zip(cells).for_each(|(column, cell)| column.add(line, cell));
        }
        Ok(())
    })?;
    Ok(evidence)
}

type Places = (Vec<Option<usize>>, bool);

fn by_name(
    sheet: &Sheet,
    schema: &Schema,
    options: &Options,
    is_needed: &dyn Fn(Use) -> bool,
) -> Result<Option<Places>> {
    let (names, has_header): (Vec<String>, _) = match (&sheet.declared, sheet.sample.first()) {
        (Some(attributes), _) => (attributes.iter().map(|attribute| attribute.name.clone()).collect(), false),
        (None, Some(first)) if options.header != Some(false) => (first.cells.clone(), true),
        _ => return Ok(None),
    };
    let find = name_finder(&names);
    let places = schema.columns.iter().map(|column| find(&column.name)).collect_vec();
    let needed = schema.columns.iter().zip(&places).filter(|(column, _)| is_needed(column.read_as));
    let (found, lacking): (Vec<_>, Vec<_>) = needed.partition(|(_, place)| place.is_some());
    // A table that names most of its columns has a header, and the others are missing.
    let is_header = lacking.is_empty() || (schema.kind == Kind::Table && found.len() >= lacking.len());
    Ok(is_header.then_some((places, has_header)))
}

/// A table without a header has all the training file's columns, or all but some that are not inputs.
fn by_position(sheet: &Sheet, schema: &Schema) -> Result<Vec<Option<usize>>> {
    let first = &sheet.sample[0];
    let selections: [fn(Use) -> bool; 4] =
        [|_| true, |read_as| !read_as.is_answer(), |read_as| read_as != Use::Ignored, Use::is_input];
    for width in [first.cells.len(), sheet.width()] {
        for is_present in selections {
            let mut next = 0..;
            let places =
                schema.columns.iter().map(|column| is_present(column.read_as).then(|| next.next()).flatten());
            let places = places.collect_vec();
            if next.start == width {
                return Ok(places);
            }
        }
    }
    let names = schema.columns.iter().map(|column| &column.name).join(", ");
    Err(sheet.error(
        first.line,
        format!("the row has {} cells, but the training data has the columns {names}", first.cells.len()),
    ))
}

/// Infers the file's own layout, and pairs columns that are read in the same way.
fn by_use(sheet: &Sheet, schema: &Schema, options: &Options, wanted: Wanted) -> Result<Places> {
    let own = infer::own_layout(sheet, schema, options, wanted)?;
    let uses = own.schema.columns.iter().map(|column| column.read_as);
    let mut free = uses.zip(own.places).rev().into_group_map();
    let mut claim = |column: &Column| free.get_mut(&column.read_as)?.pop()?;
    Ok((schema.columns.iter().map(&mut claim).collect(), own.has_header))
}

/// Whether a file of sentences also has a column of one-word labels.
fn has_label_column(sheet: &Sheet) -> bool {
    let is_label = |column| {
        let distinct = sheet.column(column, 0).unique().count();
        let everywhere = sheet.column(column, 0).count() == sheet.sample.len();
        everywhere && sheet.column(column, 0).all(|cell| !cell.contains(' ')) && distinct < sheet.sample.len()
    };
    let separates_surely = matches!(sheet.dialect(), None | Some(Dialect::Tabs | Dialect::Quoted(b'\t')));
    sheet.width() > 1 && (separates_surely || (0..sheet.width()).any(is_label))
}
