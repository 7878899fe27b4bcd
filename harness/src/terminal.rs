//! Results go to standard output, and notes to standard error.

use std::fmt::Display;
use std::io::{self, Write};

/// Replaces control characters, so that a stranger's text cannot drive the terminal or break a line.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// A number with its noun: `1 cell`, `2 cells`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn keeping_layout(text: impl Display) -> String {
    text.to_string().replace(|letter: char| letter.is_control() && !"\n\t".contains(letter), " ")
}

/// Prints a result. Unlike `print!`, it returns an error when the reader has gone.
pub fn print(text: impl Display) -> io::Result<()> {
    let mut output = io::stdout().lock();
    output.write_all(keeping_layout(text).as_bytes())?;
    output.flush()
}

/// Prints a line for the user, if anyone is listening.
pub fn note(text: impl Display) {
    _ = writeln!(io::stderr(), "{}", keeping_layout(text));
}
