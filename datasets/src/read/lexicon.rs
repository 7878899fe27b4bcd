//! Word lists, lexicons of parts of speech, and tables of phonological features.

use std::path::Path;

use itertools::Itertools;

use super::layout::plain_name;
use super::sheet::{Dialect, Sheet};
use super::vocabulary::Vocabulary;
use super::{File, normalise};
use crate::{Error, Feature, Result, Symbol};

const WORD_NAMES: [&str; 6] = ["word", "words", "lemma", "noun", "token", "term"];
const CLASS_NAMES: [&str; 8] = ["class", "classes", "tag", "tags", "pos", "category", "list", "type"];

/// Each word with one of its classes. A file is one of these:
///
/// - a word and its classes on each line;
/// - `class: word, word` on each line;
/// - one word on each line, whose class is the file's name;
/// - segments by features, with a header, in `+`, `-` and `0`. The classes are `+feature` and `-feature`.
pub fn read_lexicon(file: &File) -> Result<Vec<(Symbol, Feature)>> {
    let mut rows: Vec<(usize, Vec<String>)> = Vec::new();
    sheet(file)?.for_each_row(|line, cells| {
        rows.extend(
            (!is_comment(cells[0]))
                .then(|| (line, cells.iter().map(|cell| normalise(cell).into_owned()).collect())),
        );
        Ok(())
    })?;
    let filled = |cells: &[String]| cells.iter().filter(|cell| !cell.is_empty()).count();
    let usually = |holds: &dyn Fn(&[String]) -> bool| {
        2 * rows.iter().filter(|(_, cells)| holds(cells)).count() > rows.len()
    };
    let mut entries = Entries { file, vocabulary: Vocabulary::default(), listed: Vec::new() };

    if usually(&|cells| cells[0].contains(": ") || (cells[0].len() > 1 && cells[0].ends_with(':'))) {
        for (line, cells) in &rows {
            let Some((class, first)) = cells[0].split_once(':') else { continue };
            let words = [first].into_iter().chain(cells[1..].iter().map(String::as_str));
            words.flat_map(str::split_whitespace).try_for_each(|word| entries.add(*line, word, class))?;
        }
    } else if usually(&|cells| filled(cells) == 1) {
        let class = Path::new(&file.name).file_stem().unwrap_or_default().to_string_lossy();
        for (line, cells) in &rows {
            cells
                .iter()
                .filter(|cell| !cell.is_empty())
                .try_for_each(|word| entries.add(*line, word, &class))?;
        }
    } else {
        let is_matrix =
            usually(&|cells| filled(cells) > 2 && cells[1..].iter().all(|cell| sign(cell).is_some()));
        // A lone cell is a title, or a word without a class.
        rows.retain(|(_, cells)| filled(cells) > 1);
        if is_matrix { features(&rows, &mut entries)? } else { words_and_classes(&rows, &mut entries)? }
    }
    if entries.listed.is_empty() {
        return Err(Error::in_file(&file.name, "the file lists no word with a class"));
    }
    Ok(entries.listed)
}

struct Entries<'a> {
    file: &'a File,
    vocabulary: Vocabulary,
    listed: Vec<(Symbol, Feature)>,
}

impl Entries<'_> {
    fn add(&mut self, line: usize, word: &str, class: &str) -> Result<()> {
        let mut symbol = |name: &str, what: &str| {
            let symbol = match name.trim() {
                "" => Err(format!("the {what} is missing")),
                name => self.vocabulary.symbol(name),
            };
            symbol.map_err(|fault| Error::at(&self.file.name, line, fault))
        };
        self.listed.push((symbol(word, "word")?, Feature::present(symbol(class, "class")?)));
        Ok(())
    }
}

fn is_comment(line: &str) -> bool {
    line.starts_with('#')
}

/// Rows differ in length, so the separator is simply the first that most of them have.
fn sheet(file: &File) -> Result<Sheet<'_>> {
    if file.is_workbook() {
        return Sheet::from_workbook(&file.name, &file.bytes);
    }
    let text = file.text()?;
    let lines =
        text.lines().filter(|line| !line.trim().is_empty() && !is_comment(line)).take(1000).collect_vec();
    let dialects = [
        ('\t', Dialect::Tabs),
        (';', Dialect::Quoted(b';')),
        (',', Dialect::Quoted(b',')),
        (' ', Dialect::Spaces),
    ];
    let is_usual = |separator: char| {
        2 * lines.iter().filter(|line| line.trim().contains(separator)).count() > lines.len()
    };
    let dialect = dialects
        .into_iter()
        .find(|(separator, _)| is_usual(*separator))
        .map_or(Dialect::Quoted(b','), |(_, dialect)| dialect);
    Ok(Sheet::with_dialect(&file.name, text, dialect))
}

fn words_and_classes(rows: &[(usize, Vec<String>)], entries: &mut Entries) -> Result<()> {
    let first = rows.first().map_or(&[][..], |(_, cells)| cells);
    let named = |names: &[&str]| first.iter().position(|cell| names.contains(&plain_name(cell).as_str()));
    let word_column = named(&WORD_NAMES).filter(|_| named(&CLASS_NAMES).is_some());
    for (line, cells) in &rows[usize::from(word_column.is_some())..] {
        let column = word_column.unwrap_or(0);
        let Some(word) = cells.get(column).filter(|word| !word.is_empty()) else { continue };
        let others = cells.iter().enumerate().filter(|(place, _)| *place != column);
        others
            .flat_map(|(_, cell)| cell.split_whitespace())
            .try_for_each(|class| entries.add(*line, word, class))?;
    }
    Ok(())
}

/// The sign of a feature's value; empty where it does not apply.
fn sign(cell: &str) -> Option<&'static str> {
    match cell {
        "+" | "1" | "+1" => Some("+"),
        "-" | "−" | "–" | "-1" => Some("-"),
        "0" | "" => Some(""),
        _ => None,
    }
}

fn features(rows: &[(usize, Vec<String>)], entries: &mut Entries) -> Result<()> {
    let file = entries.file;
    let ((first_line, header), rows) =
        rows.split_first().ok_or_else(|| Error::in_file(&file.name, "the table is empty"))?;
    if header[1..].iter().all(|cell| sign(cell).is_some()) {
        return Err(Error::at(&file.name, *first_line, "a table of features needs a header that names them"));
    }
    // In a table of ones and zeros, a zero is a minus.
    let is_binary =
        rows.iter().all(|(_, cells)| cells[1..].iter().all(|cell| ["0", "1", ""].contains(&cell.as_str())));
    for (line, cells) in rows {
        // R leaves out the heading of the first column.
        let names = &header[usize::from(header.len() >= cells.len())..];
        for (cell, name) in cells[1..].iter().zip(names) {
            let sign = if is_binary && cell == "0" { Some("-") } else { sign(cell) };
            let sign = sign.ok_or_else(|| {
                Error::at(&file.name, *line, format!("`{name}` is `{cell}`, not +, - or 0"))
            })?;
            if !sign.is_empty() {
                entries.add(*line, &cells[0], &format!("{sign}{name}"))?;
            }
        }
    }
    Ok(())
}
