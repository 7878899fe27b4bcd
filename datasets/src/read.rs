//! Readers for users' files.
//!
//! Tabular files go through three steps: `sheet` cuts them into rows and cells, `infer` and
//! `layout` decide what each column is, and `rows` makes the examples.

mod declared;
mod infer;
mod languages;
mod layout;
mod lexicon;
mod messages;
mod number;
mod rows;
mod sheet;
mod tokens;
mod vocabulary;
mod workbook;
mod wugs;

use std::borrow::Cow;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::limits::{FILE_BYTES, LINE_BYTES, LINES};
pub use crate::limits::{MOST_BYTES, MOST_SYMBOLS};
use crate::schema::named_enum;
use crate::{Decimal, Error, Example, Input, Kind, Result, Schema, Segments};
pub(crate) use infer::attachment_schema;
pub use languages::{Language, languages};
use layout::{Layout, Wanted};
pub use lexicon::read_lexicon;
use sheet::Sheet;
pub use tokens::tokenise;
pub use wugs::read_wugs;

/// What is wrong with a line, before its file and number are added.
type Fault = String;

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
        let size = file.metadata().map_or_default(|metadata| metadata.len());
        FILE_BYTES.check("the file", size).map_err(|fault| Error::in_file(&name, fault))?;
        Ok(Self {
            path: Some(path.to_owned()),
            ..Self::filled(&name, file, Vec::with_capacity(size as usize))?
        })
    }

    pub fn from_reader(name: &str, reader: impl Read) -> Result<Self> {
        Self::filled(name, reader, Vec::new())
    }

    fn filled(name: &str, reader: impl Read, mut bytes: Vec<u8>) -> Result<Self> {
        reader.take(MOST_BYTES + 1).read_to_end(&mut bytes).map_err(|fault| Error::in_file(name, fault))?;
        FILE_BYTES.check("the file", bytes.len()).map_err(|fault| Error::in_file(name, fault))?;
        Ok(Self::new(name, bytes))
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn has_extension(&self, extensions: &[&str]) -> bool {
        let extension = Path::new(&self.name).extension().unwrap_or_default();
        extensions.iter().any(|other| extension.eq_ignore_ascii_case(other))
    }

    fn is_workbook(&self) -> bool {
        workbook::is_zipped(&self.bytes) || self.has_extension(&["xls"])
    }

    /// The text, from UTF-8 or, after a byte-order mark, UTF-16. Every line ends in `\n`.
    pub fn text(&self) -> Result<Cow<'_, str>> {
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&self.bytes);
        let text =
            if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text };
        let replaced = malformed.then(|| text.find(char::REPLACEMENT_CHARACTER)).flatten();
        if let Some(offset) = text.find('\0').into_iter().chain(replaced).min() {
            let line = text[..offset].matches('\n').count() + 1;
            return Err(Error::at(
                &self.name,
                line,
                "this is not UTF-8 text; save the file with the UTF-8 encoding",
            ));
        }
        if text.len() as u64 > LINE_BYTES.most.min(LINES.most) {
            for (line, text) in (1..).zip(text.lines()) {
                let checked = LINES.check("the file", line).and(LINE_BYTES.check("the line", text.len()));
                checked.map_err(|fault| Error::at(&self.name, line, fault))?;
            }
        }
        Ok(text)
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
        Contents::Messages(text) => messages::read(&file.name, &text, options.kind, Wanted::Examples)?,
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
        Contents::Messages(text) => messages::read(&file.name, &text, Some(schema.kind), wanted),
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
    if file.is_workbook() {
        return Sheet::from_workbook(&file.name, &file.bytes).map(Contents::Sheet);
    }
    if let Some(sheet) = declared::c45(file)? {
        return Ok(Contents::Sheet(sheet));
    }
    let text = file.text()?;
    if matches!(kind, Some(Kind::Sentences | Kind::Comprehension))
        || (kind.is_none() && messages::recognises(&text))
    {
        Ok(Contents::Messages(text))
    } else if declared::is_arff(&text) {
        declared::arff(&file.name, text).map(Contents::Sheet)
    } else {
        Sheet::from_text(&file.name, text, kind).map(Contents::Sheet)
    }
}

/// Composes accents (NFC), so that one spelling is one sequence of symbols.
pub(crate) fn normalise(text: &str) -> Cow<'_, str> {
    // All code points below U+0300, the first accent, are composed.
    const FIRST_BYTE_OF_ACCENTS: u8 = 0xcc;
    if text.bytes().all(|byte| byte < FIRST_BYTE_OF_ACCENTS) || is_nfc(text) {
        text.into()
    } else {
        text.nfc().collect::<String>().into()
    }
}
