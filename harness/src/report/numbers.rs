//! How numbers and phonemes are written in every report.

use crate::summary::Interval;

/// What stands where a figure does not exist.
pub const NONE: &str = "–";

/// A fraction in per cent, or a difference in points, without the sign.
pub fn percent(fraction: f64) -> String {
    let text = format!("{:.1}", 100.0 * fraction);
    if text == "-0.0" { "0.0".to_owned() } else { text }
}

pub fn or_none<T>(value: Option<T>, write: impl Fn(T) -> String) -> String {
    value.map_or(NONE.to_owned(), write)
}

pub fn interval(interval: Interval) -> String {
    format!("{} to {}", percent(interval.low), percent(interval.high))
}

/// Two significant digits, or more for a whole number.
pub fn rounded(value: f64) -> String {
    let decimals = if value > 0.0 { (1.0 - value.log10().floor()).clamp(0.0, 9.0) } else { 0.0 };
    format!("{value:.*}", decimals as usize)
}

pub fn duration(seconds: f64) -> String {
    if seconds < 1.0 { format!("{} ms", rounded(1e3 * seconds)) } else { format!("{} s", rounded(seconds)) }
}

pub fn p_value(p: f64) -> String {
    if p < 0.001 { "< 0.001".to_owned() } else { format!("{p:.3}") }
}

/// `p = 0.012` or `p < 0.001`.
pub fn p_clause(p: f64) -> String {
    format!("p {}{}", if p < 0.001 { "" } else { "= " }, p_value(p))
}

/// Names in a sentence; a long list is cut short.
pub fn listed(names: &[String]) -> String {
    const MOST_NAMES: usize = 12;
    match names {
        [] => String::new(),
        [only] => only.clone(),
        _ if names.len() > MOST_NAMES => {
            format!("{} and {} more", names[..MOST_NAMES - 1].join(", "), names.len() + 1 - MOST_NAMES)
        }
        [most @ .., last] => format!("{} and {last}", most.join(", ")),
    }
}

/// An input or an answer, with the phoneme code as IPA.
pub fn readable(text: &str, is_in_code: bool) -> String {
    if is_in_code { wugbench_datasets::english::word_to_ipa(text) } else { text.to_owned() }
}
