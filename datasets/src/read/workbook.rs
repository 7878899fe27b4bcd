//! The cells of a spreadsheet. A few bytes can declare billions, so sizes are checked first.

use std::fmt::Display;
use std::io::{BufRead, BufReader, Cursor};
use std::iter::from_fn;

use calamine::{Cell, Data, DataRef, Range, Reader, Sheets, Xls, XlsOptions, XlsxError};
use itertools::Itertools;
use quick_xml::events::{BytesStart, Event};

use super::Fault;
use crate::limits::{COLUMNS, FILE_BYTES, LINE_BYTES, WORKBOOK_CELLS, unpacked_bytes};

type Workbook<'a> = Sheets<Cursor<&'a [u8]>>;
/// A row and a column, from 0.
type Position = (u32, u32);

/// The cells of a sheet that hold anything, in order.
pub(super) struct Grid {
    cells: Vec<(Position, String)>,
    columns: std::ops::RangeInclusive<u32>,
}

impl Grid {
    /// `None` without cells.
    fn new(mut cells: Vec<(Position, String)>) -> Result<Option<Self>, Fault> {
        cells.sort_by_key(|&(position, _)| position);
        let Some((left, right)) = cells.iter().map(|((_, column), _)| *column).minmax().into_option() else {
            return Ok(None);
        };
        let (width, height) =
            (u64::from(right - left) + 1, cells.iter().map(|((row, _), _)| row).dedup().count());
        COLUMNS.check("the sheet", width)?;
        WORKBOOK_CELLS.check("the sheet", width * height as u64)?;
        cells.iter().try_for_each(|(_, text)| LINE_BYTES.check("a cell", text.len()))?;
        Ok(Some(Self { cells, columns: left..=right }))
    }

    /// The number and the cells of each row that has any.
    pub fn rows(&self) -> impl Iterator<Item = (usize, impl Iterator<Item = &str>)> {
        self.cells.chunk_by(|(a, _), (b, _)| a.0 == b.0).map(|row| {
            let mut filled = row.iter().peekable();
            let cell = move |column| {
                let here = filled.peeking_take_while(|((_, other), _)| *other == column);
                here.last().map_or("", |(_, text)| text.as_str())
            };
            (row[0].0.0 as usize + 1, self.columns.clone().map(cell))
        })
    }
}

pub(super) fn is_zipped(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04")
}

fn unreadable(fault: impl Display) -> Fault {
    format!("this is not a readable workbook: {fault}")
}

/// The first sheet that has any cells and, if there are several, a note that names it.
pub(super) fn first_sheet(bytes: &[u8]) -> Result<(Grid, Option<String>), Fault> {
    let mut workbook = open(bytes)?;
    let titles = workbook.sheet_names();
    for title in &titles {
        if let Some(grid) = Grid::new(cells(&mut workbook, title)?)? {
            let note = format!("read sheet `{title}`, the first of {} that has cells", titles.len());
            return Ok((grid, (titles.len() > 1).then_some(note)));
        }
    }
    Err("the workbook has no cells".to_owned())
}

fn open(bytes: &[u8]) -> Result<Workbook<'_>, Fault> {
    if !is_zipped(bytes) {
        let mut options = XlsOptions::default();
        options.max_cells = WORKBOOK_CELLS.most as usize;
        return Xls::new_with_options(Cursor::new(bytes), options).map(Sheets::Xls).map_err(unreadable);
    }
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
    let mut unpacked = 0;
    for index in 0..archive.len() {
        unpacked += u128::from(archive.by_index_raw(index).map_err(unreadable)?.size());
    }
    unpacked_bytes(bytes.len()).check("the unpacked workbook", unpacked)?;
    if let Ok(content) = archive.by_name("content.xml") {
        check_repeats(BufReader::new(content))?;
    }
    calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(unreadable)
}

/// A range has room for every cell between its corners, so cells are streamed where they can be.
fn cells(workbook: &mut Workbook, title: &str) -> Result<Vec<(Position, String)>, Fault> {
    match workbook {
        Sheets::Xlsx(workbook) => match workbook.worksheet_cells_reader(title) {
            Ok(mut reader) => streamed(from_fn(|| reader.next_cell().map_err(unreadable).transpose())),
            Err(XlsxError::NotAWorksheet(_)) => Ok(Vec::new()),
            Err(fault) => Err(unreadable(fault)),
        },
        Sheets::Xlsb(workbook) => {
            let mut reader = workbook.worksheet_cells_reader(title).map_err(unreadable)?;
            streamed(from_fn(|| reader.next_cell().map_err(unreadable).transpose()))
        }
        _ => workbook.worksheet_range(title).map(|range| used(&range)).map_err(unreadable),
    }
}

fn streamed<'a>(
    cells: impl Iterator<Item = Result<Cell<DataRef<'a>>, Fault>>,
) -> Result<Vec<(Position, String)>, Fault> {
    let (mut filled, mut shared_bytes) = (Vec::new(), 0);
    for cell in cells.filter_ok(|cell| *cell.get_value() != DataRef::Empty) {
        let cell = cell?;
        if let DataRef::SharedString(text) = cell.get_value() {
            shared_bytes += text.len() as u64;
        }
        FILE_BYTES.check("the text of the sheet", shared_bytes)?;
        WORKBOOK_CELLS.check("the sheet", filled.len() + 1)?;
        filled.push(cell);
    }
    let written =
        |cell: Cell<DataRef>| (cell.get_position(), Data::from(cell.get_value().clone()).to_string());
    Ok(filled.into_iter().map(written).collect())
}

fn used(range: &Range<Data>) -> Vec<(Position, String)> {
    let top = range.start().map_or_default(|(row, _)| row);
    let written = |(row, column, value): (usize, usize, &Data)| {
        ((top.saturating_add(row as u32), column as u32), value.to_string())
    };
    range.used_cells().map(written).collect()
}

/// Counts out the repeated rows, cells and spaces of an OpenDocument, which opening it would copy.
fn check_repeats(content: impl BufRead) -> Result<(), Fault> {
    let (mut reader, mut buffer) = (quick_xml::Reader::from_reader(content), Vec::new());
    reader.config_mut().expand_empty_elements = true;
    let (mut extent, mut bytes) = (Extent::default(), 0);
    loop {
        buffer.clear();
        let mut spaces = 0;
        match reader.read_event_into(&mut buffer).map_err(unreadable)? {
            Event::Start(tag) if tag.name().0 == "text:s" => spaces = count(&tag, "text:c")?,
            Event::Start(tag) => extent.enter(&tag)?,
            Event::End(tag) if is_cell(tag.name().0) => extent.copies = 0,
            Event::Eof => return Ok(()),
            _ => {}
        }
        bytes += extent.copies * (buffer.len() as u128 + spaces);
        WORKBOOK_CELLS.check("the workbook", extent.cells().max(extent.passed))?;
        FILE_BYTES.check("the text of the workbook", bytes)?;
    }
}

#[derive(Default)]
struct Extent {
    in_earlier_sheets: u128,
    /// Up to the last cell of this sheet that holds anything.
    height: u128,
    width: u128,
    /// Up to the end of the current row and cell.
    rows: u128,
    columns: u128,
    row_repeats: u128,
    cell_repeats: u128,
    /// Of the current cell's contents.
    copies: u128,
    /// The cells that another follows in their row. These are stored even if they are empty.
    passed: u128,
}

impl Extent {
    fn cells(&self) -> u128 {
        self.in_earlier_sheets + self.height * self.width
    }

    fn enter(&mut self, tag: &BytesStart) -> Result<(), Fault> {
        match tag.name().0 {
            "table:table" => {
                *self = Self { in_earlier_sheets: self.cells(), passed: self.passed, ..Self::default() }
            }
            "table:table-row" => {
                self.row_repeats = count(tag, "table:number-rows-repeated")?;
                self.rows += self.row_repeats;
                (self.columns, self.cell_repeats) = (0, 0);
            }
            name if is_cell(name) => {
                self.passed += self.cell_repeats;
                self.cell_repeats = count(tag, "table:number-columns-repeated")?;
                self.columns += self.cell_repeats;
                let is_content = |key: &str| key.contains("value") || key == "table:formula";
                if tag.attributes().flatten().any(|attribute| is_content(attribute.key.0)) {
                    (self.height, self.width) = (self.rows, self.width.max(self.columns));
                    self.copies = self.row_repeats * self.cell_repeats;
                }
            }
            _ => {}
        }
        Ok(())
    }
}

fn is_cell(name: &str) -> bool {
    matches!(name, "table:table-cell" | "table:covered-table-cell")
}

/// An attribute that is 1 unless it is given.
fn count(tag: &BytesStart, key: &str) -> Result<u128, Fault> {
    let Some(attribute) = tag.try_get_attribute(key).map_err(unreadable)? else { return Ok(1) };
    let count = attribute.value.parse::<u32>();
    count.map(|count| count.max(1).into()).map_err(|_| unreadable(format!("{key} is `{}`", attribute.value)))
}
