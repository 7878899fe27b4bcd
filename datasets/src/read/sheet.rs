//! Cuts a file into rows of trimmed cells, whatever its separator or container.

use std::borrow::Cow;
use std::ops::ControlFlow;

use itertools::Itertools;

use super::declared::{self, Attribute};
use super::infer::names_columns;
use super::workbook::{self, Grid};
use crate::limits::{COLUMNS, LINE_BYTES, TABLE_CELLS};
use crate::{Error, Kind, Result};

/// The rows that inference looks at.
const SAMPLE_ROWS: usize = 1000;
/// The rows above the header that may be titles.
const MOST_TITLES: usize = 20;

pub(super) struct Sheet<'a> {
    name: String,
    /// The C4.5 names file, if there is one.
    pub names_file: Option<String>,
    body: Body<'a>,
    /// The first line that is not a title.
    first_line: usize,
    /// Empty columns to the left of the data.
    margin: usize,
    /// The first rows after any titles. Row 0 may be a header.
    pub sample: Vec<Row>,
    /// The columns that an ARFF header or a C4.5 names file declares.
    pub declared: Option<Vec<Attribute>>,
    pub notes: Vec<String>,
}

#[derive(Clone)]
pub(super) struct Row {
    pub line: usize,
    pub cells: Vec<String>,
}

enum Body<'a> {
    Text(Cow<'a, str>, Dialect),
    Cells(Grid),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    /// Tabs separate and all else is text.
    Tabs,
    Quoted(u8),
    Spaces,
    /// Each line is one cell.
    Lines,
    Arff,
    C45,
}

impl<'a> Sheet<'a> {
    pub fn from_text(name: &str, text: Cow<'a, str>, kind: Option<Kind>) -> Result<Self> {
        let dialect = sniff(&text, kind);
        Self::with_dialect(name, text, dialect).without_titles()
    }

    /// Every row as it stands, with no sample.
    pub fn with_dialect(name: &str, text: Cow<'a, str>, dialect: Dialect) -> Self {
        Self::new(name, Body::Text(text, dialect))
    }

    /// The data of an ARFF or C4.5 file, from `first_line` on.
    pub fn declared(
        name: &str,
        text: Cow<'a, str>,
        dialect: Dialect,
        first_line: usize,
        columns: Vec<Attribute>,
    ) -> Result<Self> {
        let mut sheet =
            Self { first_line, declared: Some(columns), ..Self::new(name, Body::Text(text, dialect)) };
        sheet.take_sample()?;
        sheet.check_size()?;
        Ok(sheet)
    }

    /// The first sheet of a workbook that has any cells.
    pub fn from_workbook(name: &str, bytes: &[u8]) -> Result<Self> {
        let (grid, note) = workbook::first_sheet(bytes).map_err(|fault| Error::in_file(name, fault))?;
        Self { notes: Vec::from_iter(note), ..Self::new(name, Body::Cells(grid)) }.without_titles()
    }

    fn new(name: &str, body: Body<'a>) -> Self {
        Self {
            name: name.to_owned(),
            names_file: None,
            body,
            first_line: 1,
            margin: 0,
            sample: Vec::new(),
            declared: None,
            notes: Vec::new(),
        }
    }

    pub fn error(&self, line: usize, message: impl ToString) -> Error {
        Error::at(&self.name, line, message)
    }

    /// An error on a line that names or declares columns.
    pub fn header_error(&self, line: usize, message: impl ToString) -> Error {
        Error::at(self.names_file.as_ref().unwrap_or(&self.name), line, message)
    }

    /// An error in the file as a whole.
    pub fn fault(&self, message: impl ToString) -> Error {
        Error::in_file(&self.name, message)
    }

    pub fn dialect(&self) -> Option<Dialect> {
        match self.body {
            Body::Text(_, dialect) => Some(dialect),
            Body::Cells(_) => None,
        }
    }

    /// Takes each line for one cell: a list of sentences has commas that separate nothing.
    pub fn use_whole_lines(&mut self) -> Result<()> {
        if let Body::Text(text, dialect) = &mut self.body {
            *dialect = one_column(text);
            (self.first_line, self.margin) = (1, 0);
        }
        self.take_sample()
    }

    /// The number of columns that hold anything.
    pub fn width(&self) -> usize {
        let used =
            |row: &Row| row.cells.iter().rposition(|cell| !cell.is_empty()).map_or_default(|last| last + 1);
        self.sample.iter().map(used).max().unwrap_or(0)
    }

    /// The sampled cells of a column that are not empty, from row `skip` on.
    pub fn column(&self, column: usize, skip: usize) -> impl Iterator<Item = &str> + Clone {
        let cells = self.sample.iter().skip(skip).filter_map(move |row| row.cells.get(column));
        cells.map(String::as_str).filter(|cell| !cell.is_empty())
    }

    /// Calls `visit` with the line and the cells of each row that is not empty.
    pub fn for_each_row(&self, mut visit: impl FnMut(usize, &[&str]) -> Result<()>) -> Result<()> {
        let mut outcome = Ok(());
        self.scan(&mut |line, cells| {
            outcome = visit(line, cells);
            if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        outcome
    }

    fn take_sample(&mut self) -> Result<()> {
        let mut sample = Vec::new();
        self.scan(&mut |line, cells| {
            sample.push(Row { line, cells: cells.iter().map(|&cell| cell.to_owned()).collect() });
            if sample.len() < SAMPLE_ROWS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        self.sample = sample;
        Ok(())
    }

    fn check_size(&self) -> Result<()> {
        let Body::Text(text, _) = &self.body else { return Ok(()) };
        let width = commonest(self.sample.iter().map(|row| row.cells.len()));
        // Most files are too short for their lines to need counting.
        let check = |rows: usize| TABLE_CELLS.check("the table", rows.saturating_mul(width));
        check(text.len())
            .or_else(|_| {
                check(text.lines().skip(self.first_line - 1).filter(|line| !line.is_empty()).count())
            })
            .map_err(|fault| self.fault(fault))
    }

    /// Skips the titles above the data and the empty columns to its left.
    fn without_titles(mut self) -> Result<Self> {
        self.take_sample()?;
        let filled = |row: &Row| row.cells.iter().filter(|cell| !cell.is_empty()).count();
        let usual_length = commonest(self.sample.iter().map(|row| row.cells.len()));
        let usually_filled = commonest(self.sample.iter().map(filled));
        // A title may hold a comma, but rows of a tabbed file may lack their optional cells.
        let is_cut_title =
            |row: &Row| self.dialect() != Some(Dialect::Tabs) && row.cells.len() < usual_length;
        let is_title = |row: &&Row| (filled(row) == 1 && usually_filled > 1) || is_cut_title(row);
        let mut titles = self.sample.iter().take(MOST_TITLES).take_while(is_title).count();
        // A row of headings for groups of columns may stand above the columns' own names.
        if let [groups, header, ..] = &self.sample[titles..] {
            titles += usize::from(names_columns(&header.cells) && !names_columns(&groups.cells));
        }
        if let Some(first) = self.sample.get(titles) {
            self.first_line = first.line;
            let indent = |row: &Row| row.cells.iter().take_while(|cell| cell.is_empty()).count();
            self.margin = self.sample[titles..].iter().map(indent).min().unwrap_or(0);
        }
        for row in &self.sample[..titles] {
            self.notes.push(format!("skipped line {} as a title: {}", row.line, row.cells.join(" ").trim()));
        }
        if titles > 0 || self.margin > 0 {
            self.take_sample()?;
        }
        self.check_size()?;
        Ok(self)
    }

    fn scan(&self, visit: &mut dyn FnMut(usize, &[&str]) -> ControlFlow<()>) -> Result<()> {
        let mut offer = |line: usize, cells: &[&str]| {
            COLUMNS.check("the row", cells.len()).map_err(|fault| self.error(line, fault))?;
            let Some(indent) =
                cells.iter().position(|cell| !cell.is_empty()).filter(|_| line >= self.first_line)
            else {
                return Ok(false);
            };
            if indent < self.margin {
                return Err(self.error(line, format!("column {} is empty in the rows above", indent + 1)));
            }
            Ok(visit(line, &cells[self.margin..]).is_break())
        };
        let mut cells = Vec::new();
        match &self.body {
            Body::Cells(grid) => {
                for (line, row) in grid.rows() {
                    if offer(line, trimmed(&mut cells, row))? {
                        break;
                    }
                }
            }
            Body::Text(text, Dialect::Quoted(separator)) if text.contains('"') => {
                let mut reader = quoted_reader(text, *separator);
                let mut record = csv::StringRecord::new();
                let (mut offset, mut line) = (0, 1);
                while reader.read_record(&mut record).map_err(|fault| self.error(line, fault))? {
                    // The reader's own line numbers point at any empty lines before the record.
                    let end = reader.position().byte() as usize;
                    let raw = text[offset..end].trim_start_matches('\n');
                    line += end - offset - raw.len();
                    let inner_lines = raw.trim_end_matches('\n').matches('\n').count();
                    if inner_lines > 0 && !quotes_close(raw, *separator as char) {
                        return Err(self.error(line, "a quotation mark opens a cell and is never closed"));
                    }
                    LINE_BYTES
                        .check("the row", record.as_slice().len())
                        .map_err(|fault| self.error(line, fault))?;
                    if offer(line, trimmed(&mut Vec::with_capacity(record.len()), &record))? {
                        break;
                    }
                    line += inner_lines + usize::from(raw.ends_with('\n'));
                    offset = end;
                }
            }
            Body::Text(text, dialect) => {
                for (line, text) in (1..).zip(text.lines()).skip(self.first_line - 1) {
                    let done = match dialect {
                        Dialect::Tabs => offer(line, trimmed(&mut cells, split(text, b'\t')))?,
                        Dialect::Quoted(separator) => {
                            offer(line, trimmed(&mut cells, split(text, *separator)))?
                        }
                        Dialect::Spaces => offer(line, trimmed(&mut cells, text.split_whitespace()))?,
                        Dialect::Lines => offer(line, &[text.trim()])?,
                        Dialect::Arff | Dialect::C45 => {
                            let columns = self.declared.as_deref().unwrap_or_default();
                            let values = declared::cells(text, *dialect, columns)
                                .map_err(|fault| self.error(line, fault))?;
                            offer(line, trimmed(&mut Vec::new(), values.iter().map(|value| &**value)))?
                        }
                    };
                    if done {
                        break;
                    }
                }
            }
        }
        Ok(())
    }
}

/// Fills `buffer` with a row's cells, as far as it takes to see that there are too many.
fn trimmed<'b, 'c>(buffer: &'b mut Vec<&'c str>, cells: impl IntoIterator<Item = &'c str>) -> &'b [&'c str] {
    buffer.clear();
    for cell in cells.into_iter().take(COLUMNS.most as usize + 1) {
        let is_bare = matches!(cell.as_bytes(), [b'!'..=b'~', .., b'!'..=b'~'] | [b'!'..=b'~']);
        buffer.push(if is_bare { cell } else { cell.trim() });
    }
    buffer
}

/// Splits at an ASCII character. On short cells it is faster than `str::split`.
fn split(line: &str, separator: u8) -> impl Iterator<Item = &str> {
    let mut start = 0;
    line.as_bytes().split(move |&byte| byte == separator).map(move |bytes| {
        let cell = &line[start..start + bytes.len()];
        start += bytes.len() + 1;
        cell
    })
}

fn quoted_reader(text: &str, separator: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes())
}

/// Whether each quoted stretch of a record ends where a cell ends.
fn quotes_close(record: &str, separator: char) -> bool {
    let pieces = record.split('"').collect_vec();
    let mut after_closing = pieces.iter().skip(2).step_by(2);
    pieces.len() % 2 == 1
        && after_closing.all(|piece| piece.is_empty() || piece.starts_with([separator, '\n']))
}

/// The commonest number; the largest of them on a tie.
fn commonest(numbers: impl Iterator<Item = usize>) -> usize {
    numbers
        .counts()
        .into_iter()
        .max_by_key(|&(number, count)| (count, number))
        .map_or_default(|(number, _)| number)
}

/// Whether a tabbed file has quotes and all of them wrap cells, as a spreadsheet or R writes it.
fn quotes_whole_cells(text: &str) -> bool {
    let is_wrapped = |cell: &str| {
        let inner = cell.strip_circumfix('"', '"');
        inner.is_some_and(|inner| !inner.replace("\"\"", "").contains('"'))
    };
    text.contains('"') && text.split(['\t', '\r', '\n']).filter(|cell| cell.contains('"')).all(is_wrapped)
}

fn one_column(text: &str) -> Dialect {
    if quotes_whole_cells(text) { Dialect::Quoted(b'\t') } else { Dialect::Lines }
}

/// Tabs separate if most lines have one. Otherwise the separator is the one that cuts most rows
/// into the same number of cells.
fn sniff(text: &str, kind: Option<Kind>) -> Dialect {
    let lines = text.lines().filter(|line| !line.trim().is_empty()).take(SAMPLE_ROWS).collect_vec();
    let most = |count: usize| 2 * count > lines.len();
    if most(lines.iter().filter(|line| line.contains('\t')).count()) {
        return if quotes_whole_cells(text) { Dialect::Quoted(b'\t') } else { Dialect::Tabs };
    }
    let agreement = |widths: Vec<usize>| {
        let usual = commonest(widths.iter().copied());
        let agreeing = widths.iter().filter(|&&width| width == usual).count();
        if usual > 1 { agreeing as f64 / widths.len() as f64 } else { 0.0 }
    };
    let sample = lines.join("\n");
    let looks_like_tags = |cell: &str| cell.split(';').skip(1).all(|tag| !tag.contains(char::is_lowercase));
    let mut candidates = (*b"|,;")
        .map(|separator| {
            let (mut reader, mut record) = (quoted_reader(&sample, separator), csv::ByteRecord::new());
            let width = || reader.read_byte_record(&mut record).ok()?.then(|| record.len());
            let occurs = sample.as_bytes().contains(&separator);
            let share = if occurs { agreement(std::iter::from_fn(width).collect()) } else { 0.0 };
            (share, Dialect::Quoted(separator))
        })
        .to_vec();
    // Semicolons win a tie with decimal commas, but not where they only join tags: `go,went,V;PST`.
    if candidates[1].0 >= candidates[2].0
        && lines
            .iter()
            .all(|line| line.split(',').count() > 1 && !line.split(',').next().unwrap_or("").contains(';'))
        && lines.iter().all(|line| line.split(',').all(looks_like_tags))
    {
        candidates.pop();
    }
    let spaced = agreement(lines.iter().map(|line| line.split_whitespace().count()).collect());
    let spaces_only_precede_tags = lines.iter().all(|line| {
        line.split_whitespace().all(looks_like_tags)
            && !line.split_whitespace().next().unwrap_or("").contains([';', ',', '|'])
    });
    let (share, dialect) =
        candidates.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((0.0, Dialect::Lines));
    let may_be_spaced = kind != Some(Kind::Text) && spaced > 0.5;
    if may_be_spaced && (share <= 0.5 || (spaced >= share && spaces_only_precede_tags)) {
        Dialect::Spaces
    } else if share > 0.5 {
        dialect
    } else {
        one_column(text)
    }
}
