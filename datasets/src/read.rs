//! Readers for users' files.
//!
//! Tabular files go through three steps: [`sheet`] cuts them into rows and cells, [`infer`] and
//! [`layout`] decide what each column is, and [`rows`] makes the examples.

mod declared;
mod infer;
mod languages;
mod layout;
mod messages;
mod number;
mod rows;
mod sheet;

use std::borrow::Cow;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::schema::named_enum;
use crate::{Decimal, Error, Example, Input, Kind, Result, Schema, Segments};
pub(crate) use infer::attachment_schema;
pub use languages::{Language, languages};
use layout::{Layout, Wanted};
use sheet::Sheet;

/// The largest file that is read.
pub const MOST_BYTES: u64 = 2 << 30;
/// The most symbols in one form or sentence.
pub const MOST_SYMBOLS: usize = 5000;

named_enum! {
    /// What to do with labels that differ only in case.
    pub enum LabelCase {
        /// They are different labels.
        Keep,
        /// They are one label, in lower case.
        Fold,
    }
}

/// Overrides for what is otherwise inferred.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub kind: Option<Kind>,
    /// Columns to predict, by name or by number from 1.
    pub target: Vec<String>,
    pub ignore: Vec<String>,
    /// Columns whose numbers are codes.
    pub nominal: Vec<String>,
    pub header: Option<bool>,
    pub segments: Option<Segments>,
    pub decimal: Option<Decimal>,
    pub label_case: Option<LabelCase>,
}

/// A file's bytes, and its name for messages.
pub struct File {
    name: String,
    path: Option<PathBuf>,
    bytes: Vec<u8>,
}

impl File {
    pub fn new(name: &str, bytes: Vec<u8>) -> Self {
        Self { name: name.to_owned(), path: None, bytes }
    }

    pub fn open(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let file = std::fs::File::open(path).map_err(|fault| Error::in_file(&name, fault))?;
        Ok(Self { path: Some(path.to_owned()), ..Self::from_reader(&name, file)? })
    }

    pub fn from_reader(name: &str, reader: impl Read) -> Result<Self> {
        let mut bytes = Vec::new();
        reader.take(MOST_BYTES + 1).read_to_end(&mut bytes).map_err(|fault| Error::in_file(name, fault))?;
        if bytes.len() as u64 > MOST_BYTES {
            return Err(Error::in_file(name, "the file is over the limit of 2 GiB"));
        }
        Ok(Self::new(name, bytes))
    }

    fn has_extension(&self, extensions: &[&str]) -> bool {
        let extension = Path::new(&self.name).extension().unwrap_or_default();
        extensions.iter().any(|other| extension.eq_ignore_ascii_case(other))
    }

    /// The text, from UTF-8 or, after a byte-order mark, UTF-16. Every line ends in `\n`.
    pub fn text(&self) -> Result<Cow<'_, str>> {
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&self.bytes);
        let unreadable =
            text.find(|letter| letter == '\0' || (malformed && letter == char::REPLACEMENT_CHARACTER));
        if let Some(offset) = unreadable {
            let line = text[..offset].matches('\n').count() + 1;
            return Err(Error::at(
                &self.name,
                line,
                "this is not UTF-8 text; save the file with the UTF-8 encoding",
            ));
        }
        Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text })
    }
}

/// A file's examples, and what was decided in reading it.
#[derive(Debug)]
pub struct Reading {
    pub schema: Schema,
    pub examples: Vec<Example>,
    /// For the user: each choice that the file did not state.
    pub notes: Vec<String>,
}

/// Reads a training file, inferring whatever `options` leave open.
pub fn read(file: &File, options: &Options) -> Result<Reading> {
    let reading = match open(file, options.kind)? {
        Contents::Messages(text) => messages::read(&file.name, &text, Wanted::Examples)?,
        Contents::Sheet(sheet) => rows::read(&sheet, infer::layout(&sheet, options)?, options)?,
    };
    non_empty(file, reading)
}

/// Reads a test or development file in the way that the training file was read.
pub fn read_like(file: &File, schema: &Schema, options: &Options) -> Result<Reading> {
    non_empty(file, follow(file, schema, options, Wanted::Examples)?)
}

/// Reads the inputs of a file like the training file, with or without targets.
pub fn read_inputs(file: &File, schema: &Schema, options: &Options) -> Result<Vec<Input>> {
    let examples = follow(file, schema, options, Wanted::Inputs)?.examples;
    Ok(examples.into_iter().map(|example| example.input).collect())
}

fn follow(file: &File, schema: &Schema, options: &Options, wanted: Wanted) -> Result<Reading> {
    match open(file, Some(schema.kind))? {
        Contents::Messages(text) => messages::read(&file.name, &text, wanted),
        Contents::Sheet(mut sheet) => {
            let layout = Layout::following(&mut sheet, schema, options, wanted)?;
            rows::read(&sheet, layout, options)
        }
    }
}

fn non_empty(file: &File, reading: Reading) -> Result<Reading> {
    if reading.examples.is_empty() {
        return Err(Error::in_file(&file.name, "the file holds no example"));
    }
    Ok(reading)
}

enum Contents<'a> {
    Messages(Cow<'a, str>),
    Sheet(Sheet<'a>),
}

fn open(file: &File, kind: Option<Kind>) -> Result<Contents<'_>> {
    const ZIP_SIGNATURE: &[u8] = b"PK\x03\x04";
    if file.bytes.starts_with(ZIP_SIGNATURE) || file.has_extension(&["xls"]) {
        return Sheet::from_workbook(&file.name, &file.bytes).map(Contents::Sheet);
    }
    if let Some(sheet) = declared::c45(file)? {
        return Ok(Contents::Sheet(sheet));
    }
    let text = file.text()?;
    if kind == Some(Kind::Sentences) || (kind.is_none() && messages::recognises(&text)) {
        Ok(Contents::Messages(text))
    } else if declared::is_arff(&text) {
        declared::arff(&file.name, text).map(Contents::Sheet)
    } else {
        Sheet::from_text(&file.name, text, kind).map(Contents::Sheet)
    }
}

/// Composes accents (NFC), so that one spelling is one sequence of symbols.
pub(crate) fn normalise(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) { text.into() } else { text.nfc().collect::<String>().into() }
}
