//! Sentence production reversed: the words are the input, and the message is the answer.
//!
//! As an answer, a message is each role followed by its concepts, and then the event semantics:
//! `ACTION= SLEEP PATIENT= DEF DOG EVENT-SEM= PAST`.

use crate::grammar::weighted_name;
use crate::{Answer, Binding, Example, Input, Symbol};

const EVENTS: &str = "EVENT-SEM";

pub fn to_answer(message: &Input) -> Answer {
    let mut answer = Vec::new();
    for role in message.bindings.chunk_by(|a, b| a.role() == b.role()) {
        answer.push(format!("{}=", role[0].role()));
        answer.extend(role.iter().map(|binding| binding.filler().to_string()));
    }
    answer.extend((!message.features.is_empty()).then(|| format!("{EVENTS}=")));
    answer.extend(message.features.iter().map(ToString::to_string));
    answer.iter().map(|name| Symbol::new(name)).collect()
}

/// The inverse of [`to_answer`]. What stands before the first role is dropped.
pub fn to_message(answer: &[Symbol]) -> Input {
    let (mut bindings, mut events, mut role) = (Vec::new(), Vec::new(), None);
    for symbol in answer {
        match (
            symbol.name().strip_suffix('=').filter(|role| !role.is_empty()),
            role,
            weighted_name(symbol.name()),
        ) {
            (Some(next), ..) => role = Some(next),
            (_, Some(EVENTS), Ok(event)) => events.push(event),
            (_, Some(role), Ok(concept)) => bindings.push(Binding::new(role.into(), concept.into())),
            _ => {}
        }
    }
    Input::message(bindings, events)
}

/// Turns an example of production into one of comprehension.
pub(crate) fn reversed(example: Example) -> Example {
    let input = Input::sequence(example.target.iter().copied(), Vec::new());
    Example { input, target: to_answer(&example.input), ..example }
}
