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

/// A message may quote a cell of any length.
const MOST_MESSAGE_BYTES: usize = 1500;

impl Error {
    pub(crate) fn at(file: &str, line: usize, message: impl ToString) -> Self {
        Self::Line {
            file: file.to_owned(),
            line,
            message: abridged(&message.to_string(), MOST_MESSAGE_BYTES),
        }
    }

    pub(crate) fn in_file(file: &str, message: impl ToString) -> Self {
        Self::File { file: file.to_owned(), message: abridged(&message.to_string(), MOST_MESSAGE_BYTES) }
    }
}

/// The text, without its middle if it has over `most` bytes.
fn abridged(text: &str, most: usize) -> String {
    if text.len() <= most {
        return text.to_owned();
    }
    let (start, end) = (text.floor_char_boundary(most / 2), text.ceil_char_boundary(text.len() - most / 2));
    format!("{}…{}", &text[..start], &text[end..])
}

/// The error for a misspelt name: it offers the nearest known one and lists the others.
pub fn unknown_name<S: AsRef<str>>(what: &str, name: &str, known: impl IntoIterator<Item = S>) -> Error {
    const MOST_LISTED: usize = 40;
    // Comparing two names costs the product of their lengths.
    const MOST_NAME_BYTES: usize = 100;
    let known = known.into_iter().map(|name| abridged(name.as_ref(), MOST_NAME_BYTES)).collect_vec();
    let name = abridged(name, MOST_NAME_BYTES);
    // One slip of the fingers comes first, and then the likeness of the start.
    let likeness = |other: &str| match (name.to_lowercase(), other.to_lowercase()) {
        (name, other) if strsim::osa_distance(&name, &other) <= 1 => {
            1.0 + strsim::jaro_winkler(&name, &other)
        }
        (name, other) => strsim::jaro_winkler(&name, &other),
    };
    let choices = known.iter().take(MOST_LISTED).join(", ");
    Error::Request(
        match known.iter().map(|other| (likeness(other), other)).max_by(|a, b| a.0.total_cmp(&b.0)) {
            None => format!("unknown {what} `{name}`: there are none"),
            Some((0.7.., nearest)) => {
                format!("unknown {what} `{name}`; did you mean `{nearest}`? Choose from: {choices}")
            }
            Some(_) => format!("unknown {what} `{name}`. Choose from: {choices}"),
        },
    )
}
