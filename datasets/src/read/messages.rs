//! Message and sentence files of two dual-path tools.
//!
//! Tsoukala's Python model has `sentence## ROLE=A,B;EVENT-SEM=X,Y:0.5` on one line. Chang's LENS
//! scripts pair a `mess:` line with a `sent:` line, or with a `name:{ ... }` line in example files.

use super::layout::Wanted;
use super::vocabulary::Vocabulary;
use super::{Fault, Reading, normalise};
use crate::grammar::weighted_name;
use crate::limits::SEQUENCE;
use crate::{Binding, Error, Example, Feature, Input, Kind, Result, Schema, comprehension};

enum Line<'a> {
    Pair(&'a str, &'a str),
    LensMessage(&'a str),
    LensSentence(&'a str),
    Other,
}

fn classify(line: &str) -> Line<'_> {
    let line = line.trim();
    let bare = line.trim_start_matches('#');
    if let Some(message) = bare.strip_prefix("mess:") {
        Line::LensMessage(message)
    } else if let Some(sentence) = bare.strip_prefix("sent:").or(line.strip_prefix("name:")) {
        Line::LensSentence(sentence.trim().trim_start_matches('{').trim_end_matches('}'))
    } else if let Some((sentence, message)) = line.split_once("##").filter(|_| !line.starts_with('#')) {
        Line::Pair(sentence, message)
    } else {
        Line::Other
    }
}

pub(super) fn recognises(text: &str) -> bool {
    let has_message = |line| matches!(classify(line), Line::Pair(_, message) | Line::LensMessage(message) if message.contains('='));
    let lines: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).take(50).collect();
    is_lens(text) || 2 * lines.iter().filter(|line| has_message(line)).count() > lines.len()
}

fn is_lens(text: &str) -> bool {
    text.lines()
        .take(200)
        .any(|line| matches!(classify(line), Line::LensMessage(message) if message.contains('=')))
}

/// Reads the pairs for production or, reversed, for comprehension.
pub(super) fn read(name: &str, text: &str, kind: Option<Kind>, wanted: Wanted) -> Result<Reading> {
    if kind != Some(Kind::Comprehension) {
        return pairs(name, text, wanted);
    }
    let schema = Schema::new(Kind::Comprehension, Vec::new());
    let examples = if wanted == Wanted::Examples || recognises(text) {
        pairs(name, text, Wanted::Examples)?.examples
    } else {
        let mut vocabulary = Vocabulary::default();
        let sentence = |(line, text)| {
            let words =
                vocabulary.string(&schema, &normalise(text)).map_err(|fault| Error::at(name, line, fault))?;
            Ok(Example::new(Input::default(), words))
        };
        (1..)
            .zip(text.lines())
            .filter(|(_, text)| !text.trim().is_empty())
            .map(sentence)
            .collect::<Result<_>>()?
    };
    Ok(Reading {
        schema,
        examples: examples.into_iter().map(comprehension::reversed).collect(),
        notes: Vec::new(),
    })
}

fn pairs(name: &str, text: &str, wanted: Wanted) -> Result<Reading> {
    let schema = Schema::new(Kind::Sentences, Vec::new());
    let text = normalise(text);
    let is_lens = is_lens(&text);
    let (mut examples, mut vocabulary) = (Vec::new(), Vocabulary::default());
    let mut waiting_message: Option<(usize, Input)> = None;
    let mut waiting_sentence: Option<(usize, &str)> = None;
    let unpaired = |line| Error::at(name, line, "this line lacks its message or its sentence");
    for (line, text) in (1..).zip(text.lines()) {
        let at_line = |fault: Fault| Error::at(name, line, fault);
        let (input, sentence) = match classify(text) {
            Line::Pair(sentence, fields) => {
                (message(fields.split(';'), &mut vocabulary).map_err(at_line)?, sentence)
            }
            Line::LensMessage(fields) if wanted == Wanted::Inputs => {
                (message(fields.split_whitespace(), &mut vocabulary).map_err(at_line)?, "")
            }
            Line::LensMessage(fields) => {
                let input = message(fields.split_whitespace(), &mut vocabulary).map_err(at_line)?;
                match (waiting_sentence.take(), &waiting_message) {
                    (Some((_, sentence)), _) => (input, sentence),
                    (None, Some((line, _))) => return Err(unpaired(*line)),
                    (None, None) => {
                        waiting_message = Some((line, input));
                        continue;
                    }
                }
            }
            Line::LensSentence(_) if wanted == Wanted::Inputs => continue,
            Line::LensSentence(sentence) => match (waiting_message.take(), waiting_sentence) {
                (Some((_, input)), _) => (input, sentence),
                (None, Some((line, _))) => return Err(unpaired(line)),
                (None, None) => {
                    waiting_sentence = Some((line, sentence));
                    continue;
                }
            },
            // LENS files hold network commands between their examples.
            Line::Other if is_lens || text.trim().is_empty() || text.starts_with('#') => continue,
            Line::Other if wanted == Wanted::Inputs => {
                (message(text.split(';'), &mut vocabulary).map_err(at_line)?, "")
            }
            Line::Other => return Err(at_line("expected `sentence## ROLE=CONCEPT;...`".to_owned())),
        };
        let words = vocabulary.string(&schema, sentence).map_err(at_line)?;
        if words.is_empty() && wanted == Wanted::Examples {
            return Err(unpaired(line));
        }
        examples.push(Example::new(input, words));
    }
    if let Some(line) = waiting_message.map(|(line, _)| line).or(waiting_sentence.map(|(line, _)| line)) {
        return Err(unpaired(line));
    }
    Ok(Reading { schema, examples, notes: Vec::new() })
}

fn message<'a>(
    fields: impl Iterator<Item = &'a str>,
    vocabulary: &mut Vocabulary,
) -> std::result::Result<Input, Fault> {
    let (mut bindings, mut features) = (Vec::new(), Vec::new());
    for field in fields.map(str::trim).filter(|field| !field.is_empty()) {
        let parts = field.split_once('=').filter(|(role, _)| !role.is_empty());
        let (role, values) = parts.ok_or_else(|| format!("`{field}` is not ROLE=CONCEPT"))?;
        let role = vocabulary.symbol(role.trim())?;
        let upper_case = role.name().to_uppercase();
        // In LENS, `-5` gives the features after it a weight of 0.5.
        let mut scale = 1.0;
        for value in values.split(',').map(str::trim).filter(|value| !value.is_empty()) {
            if let Some(tenths) = value.strip_prefix('-').and_then(|digits| digits.parse::<u8>().ok()) {
                scale = f32::from(tenths) / 10.0;
                continue;
            }
            let Feature { name, weight } = weighted_name(value)?;
            let named = Feature { name: vocabulary.symbol(name.name())?, weight: weight * scale };
            if named.weight.is_infinite() {
                return Err(format!("the weight of `{value}` is too large"));
            }
            match upper_case.as_str() {
                "EVENT-SEM" | "E" | "0E" => features.push(named),
                "TARGET-LANG" => {
                    features.push(Feature { name: vocabulary.symbol(&format!("LANG-{name}"))?, ..named })
                }
                _ => bindings.push(Binding::new(role, named.into())),
            }
            SEQUENCE.check("the message", bindings.len() + features.len())?;
        }
    }
    if bindings.is_empty() && features.is_empty() {
        return Err("the message is empty".to_owned());
    }
    Ok(Input::message(bindings, features))
}
