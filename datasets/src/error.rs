//! Errors in what a user supplied.

use itertools::Itertools;

/// Bad input or an impossible request. The message says what to change.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{file}, line {line}: {message}")]
    Line { file: String, line: usize, message: String },
    #[error("{file}: {message}")]
    File { file: String, message: String },
    #[error("{0}")]
    Request(String),
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn at(file: &str, line: usize, message: impl ToString) -> Self {
        Self::Line { file: file.to_owned(), line, message: message.to_string() }
    }

    pub(crate) fn in_file(file: &str, message: impl ToString) -> Self {
        Self::File { file: file.to_owned(), message: message.to_string() }
    }
}

/// The error for a misspelt name: it offers the nearest known one and lists the others.
pub fn unknown_name<S: AsRef<str>>(what: &str, name: &str, known: impl IntoIterator<Item = S>) -> Error {
    const MOST_LISTED: usize = 40;
    let known = known.into_iter().map(|name| name.as_ref().to_owned()).collect_vec();
    let likeness = |other: &str| strsim::jaro_winkler(&name.to_lowercase(), &other.to_lowercase());
    Error::Request(match known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        None => format!("unknown {what} `{name}`: there are none"),
        Some(nearest) => format!(
            "unknown {what} `{name}`; did you mean `{nearest}`? Choose from: {}",
            known.iter().take(MOST_LISTED).join(", ")
        ),
    })
}
