//! Numbers the roles, concepts, features and words of a training set.

use serde::{Deserialize, Serialize};
use wugbench_datasets::{Input, Symbol};

use super::END;
use crate::TrainSet;
use crate::units::{Bins, Vocabulary};

/// How far a sentence may outgrow the longest one in training.
const EXTRA_STEPS: usize = 4;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Bound {
    pub role: u32,
    /// An index into the message's `concepts`.
    pub concept: u32,
    pub weight: f32,
}

/// An input by number. What training never showed has no unit, and is left out.
#[derive(Debug, Default)]
pub(crate) struct Message {
    /// The bound concepts, each once.
    pub concepts: Vec<u32>,
    pub bindings: Vec<Bound>,
    /// Each role-concept pair as a unit of its own, with its activation.
    pub pairs: Vec<(u32, f32)>,
    pub events: Vec<(u32, f32)>,
}

/// The number of units of each sort.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sizes {
    pub roles: usize,
    pub concepts: usize,
    pub pairs: usize,
    pub events: usize,
    pub words: usize,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Coding {
    bins: Bins,
    pub roles: Vocabulary<Symbol>,
    concepts: Vocabulary<Symbol>,
    pairs: Vocabulary<(Symbol, Symbol)>,
    events: Vocabulary<Symbol>,
    pub words: Vocabulary<Symbol>,
    /// Whether the network decides where an answer ends. If not, it always takes `steps` steps.
    pub marks_end: bool,
    pub steps: usize,
}

impl Coding {
    pub fn fit(train: &TrainSet) -> Self {
        let bins = Bins::fit(&train.inputs);
        let fillers = train.inputs.iter().flat_map(|input| bins.fillers(input));
        let pairs: Vocabulary<_> = fillers.map(|(role, concept, _)| (role, concept)).collect();
        let marks_end = train.schema.answers_are_strings();
        Self {
            roles: pairs.iter().map(|pair| pair.0).collect(),
            concepts: pairs.iter().map(|pair| pair.1).collect(),
            events: train
                .inputs
                .iter()
                .flat_map(|input| input.features.iter().map(|feature| feature.name))
                .collect(),
            words: [Symbol::BLANK]
                .into_iter()
                .chain(train.targets.iter().flat_map(|target| target.iter().copied()))
                .collect(),
            steps: train.slots() + if marks_end { EXTRA_STEPS } else { 0 },
            marks_end,
            pairs,
            bins,
        }
    }

    /// Every layer has at least one unit, so that no matrix is empty.
    pub fn sizes(&self) -> Sizes {
        Sizes {
            roles: self.roles.len().max(1),
            concepts: self.concepts.len().max(1),
            pairs: self.pairs.len().max(1),
            events: self.events.len().max(1),
            words: self.words.len(),
        }
    }

    pub fn message(&self, input: &Input) -> Message {
        let mut message = Message::default();
        for (role, concept, weight) in self.bins.fillers(input) {
            message.pairs.extend(self.pairs.get_index_of(&(role, concept)).map(|pair| (pair as u32, weight)));
            let (Some(role), Some(concept)) =
                (self.roles.get_index_of(&role), self.concepts.get_index_of(&concept))
            else {
                continue;
            };
            let listed =
                message.concepts.iter().position(|&other| other == concept as u32).unwrap_or_else(|| {
                    message.concepts.push(concept as u32);
                    message.concepts.len() - 1
                });
            message.bindings.push(Bound { role: role as u32, concept: listed as u32, weight });
        }
        let event = |feature: &wugbench_datasets::Feature| {
            Some((self.events.get_index_of(&feature.name)? as u32, feature.weight))
        };
        message.events = input.features.iter().filter_map(event).collect();
        message
    }

    /// The words that the network must produce for an answer; `None` if it cannot produce them.
    pub fn sentence(&self, answer: &[Symbol]) -> Option<Vec<u32>> {
        let words = answer.iter().map(|word| self.words.get_index_of(word).map(|word| word as u32));
        let words: Vec<u32> = words.chain(self.marks_end.then_some(Some(END))).collect::<Option<_>>()?;
        (!words.is_empty()).then_some(words)
    }
}
