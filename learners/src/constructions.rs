//! A symbolic learner with variables: it induces a lexicon, and constructions over roles.
//!
//! 1. Words are linked to the concepts that they keep occurring with.
//! 2. In each sentence, the words of a role give way to that role, which leaves a construction:
//!    `AGENT ACTION PATIENT to GOAL .`
//! 3. A message's *frame*, its roles and event semantics, selects a construction. Each role is
//!    then said by the words of its concepts, whichever they are.

mod align;
mod choice;
mod parse;

use std::cmp::Reverse;

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wugbench_datasets::{Answer, Feature, Input, Kind, Symbol, comprehension};

use crate::{Explain, FitContext, Learner, Model, Prediction, TrainSet, Unsupported, pack, unpack};
use align::{Alignment, align};
use choice::{Choice, bindings, facts};
use parse::Parser;

type Map<K, V> = IndexMap<K, V, FxBuildHasher>;

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Constructions;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Slot {
    Word(Symbol),
    /// The variable: all the role's concepts that have no slot of their own.
    Phrase(Symbol),
    /// A concept that is said apart from the rest of its role.
    Concept(Symbol, Symbol),
}

#[derive(Serialize, Deserialize)]
struct Construction {
    frame: usize,
    slots: Vec<Slot>,
    count: usize,
    /// How often each role had each concept. Only parsing uses it.
    fillers: Map<(Symbol, Symbol), usize>,
}

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Frame {
    roles: Vec<Symbol>,
    events: Vec<Feature>,
}

impl Frame {
    fn of(message: &Input) -> Self {
        Self {
            roles: bindings(message).map(|(role, _)| role).sorted().dedup().collect(),
            events: message.features.to_vec(),
        }
    }

    /// A role that only one has counts for more than any event.
    fn distance(&self, other: &Self) -> (usize, usize) {
        fn unshared<T: PartialEq>(a: &[T], b: &[T]) -> usize {
            a.len() + b.len() - 2 * a.iter().filter(|item| b.contains(item)).count()
        }
        (unshared(&self.roles, &other.roles), unshared(&self.events, &other.events))
    }
}

#[derive(Serialize, Deserialize)]
struct Entry {
    /// `None` where the concept goes unsaid.
    words: Choice<Option<Symbol>>,
    /// How often it was said, and how often after and before another word of its role.
    count: usize,
    preceded: usize,
    followed: usize,
}

impl Entry {
    /// From -1 for a word that opens its phrases to 1 for one that closes them.
    fn place(&self) -> f64 {
        (self.preceded as f64 - self.followed as f64) / self.count.max(1) as f64
    }
}

#[derive(Serialize, Deserialize)]
struct Grammar {
    lexicon: Map<Symbol, Entry>,
    constructions: Vec<Construction>,
    frames: Map<Frame, Choice<usize>>,
    longest_phrase: usize,
    /// Whether the inputs are sentences, and the answers messages.
    comprehends: bool,
}

impl Learner for Constructions {
    fn fit(&self, train: &TrainSet, _: &mut FitContext) -> Result<Box<dyn Model>> {
        let given = train.inputs.iter().zip(&train.targets);
        let pairs = match train.schema.kind {
            Kind::Sentences => {
                given.map(|(message, sentence)| (message.clone(), sentence.clone())).collect_vec()
            }
            Kind::Comprehension => given
                .map(|(words, message)| (comprehension::to_message(message), words.symbols().collect()))
                .collect(),
            _ => return Err(Unsupported::error("it learns only from sentences and their messages")),
        };
        let alignments = align(&pairs);
        let (mut constructions, mut examples) = (Map::default(), Map::<Frame, Vec<_>>::default());
        for ((message, sentence), alignment) in pairs.iter().zip(&alignments) {
            let frame = examples.entry(Frame::of(message));
            let construction = constructions.entry((frame.index(), slots(sentence, alignment)));
            frame.or_default().push((message, construction.index()));
            let (count, fillers): &mut (usize, Map<_, _>) = construction.or_default();
            *count += 1;
            bindings(message).for_each(|binding| *fillers.entry(binding).or_default() += 1);
        }
        let construction = |((frame, slots), (count, fillers))| Construction { frame, slots, count, fillers };
        let choose = |examples: &Vec<_>, trusted: &[_]| {
            Choice::fit(examples.clone(), |message: &&Input| facts(message, None), trusted)
        };
        // What alone decides in several frames, as the subject's number does, is trusted in the rarer ones.
        let deciding = examples
            .values()
            .filter_map(|examples| choose(examples, &[]).rules.into_iter().exactly_one().ok());
        let trusted = deciding.map(|(fact, _)| fact).duplicates().collect_vec();
        let phrases =
            pairs.iter().flat_map(|(message, _)| message.bindings.chunk_by(|a, b| a.role() == b.role()));
        Ok(Box::new(Grammar {
            lexicon: lexicon(&pairs, &alignments),
            constructions: constructions.into_iter().map(construction).collect(),
            frames: examples
                .into_iter()
                .map(|(frame, examples)| (frame, choose(&examples, &trusted)))
                .collect(),
            longest_phrase: phrases.map(<[_]>::len).max().unwrap_or(0),
            comprehends: train.schema.kind == Kind::Comprehension,
        }))
    }

    fn load(&self, saved: &[u8]) -> Result<Box<dyn Model>> {
        let grammar: Grammar = unpack(saved)?;
        let is_whole =
            grammar.frames.values().flat_map(Choice::values).all(|index| index < grammar.constructions.len());
        ensure!(is_whole, "the saved grammar lacks a construction");
        Ok(Box::new(grammar))
    }
}

/// A sentence with a variable in place of each role's longest run of words.
fn slots(sentence: &[Symbol], alignment: &Alignment) -> Vec<Slot> {
    let role = |place: &usize| alignment[*place].map(|(role, _)| role);
    let places = (0..sentence.len()).collect_vec();
    let runs = places.chunk_by(|a, b| role(a).is_some() && role(a) == role(b)).collect_vec();
    let longest = |own| runs.iter().filter(|run| role(&run[0]) == Some(own)).max_by_key(|run| run.len());
    let slots = |run: &&[usize]| match role(&run[0]) {
        None => vec![Slot::Word(sentence[run[0]])],
        Some(role) if longest(role) == Some(run) => vec![Slot::Phrase(role)],
        Some(role) => {
            run.iter().filter_map(|&place| Some(Slot::Concept(role, alignment[place]?.1))).collect()
        }
    };
    runs.iter().flat_map(slots).collect()
}

fn lexicon(pairs: &[(Input, Answer)], alignments: &[Alignment]) -> Map<Symbol, Entry> {
    let mut uses = Map::<Symbol, (Vec<_>, [usize; 3])>::default();
    for ((message, sentence), alignment) in pairs.iter().zip(alignments) {
        for (role, concept) in bindings(message) {
            let (words, [count, preceded, followed]) = uses.entry(concept).or_default();
            let place = alignment.iter().position(|link| *link == Some((role, concept)));
            words.push(((message, role), place.map(|place| sentence[place])));
            if let Some(place) = place {
                let has_role =
                    |links: &[Option<(Symbol, Symbol)>]| links.iter().flatten().any(|link| link.0 == role);
                *count += 1;
                *preceded += usize::from(has_role(&alignment[..place]));
                *followed += usize::from(has_role(&alignment[place + 1..]));
            }
        }
    }
    let entry = |(concept, (words, [count, preceded, followed])): (_, (_, [usize; 3]))| {
        let words = Choice::fit(words, |&(message, role): &(&Input, Symbol)| facts(message, Some(role)), &[]);
        (concept, Entry { words, count, preceded, followed })
    };
    uses.into_iter().map(entry).collect()
}

impl Grammar {
    /// A concept that training never showed has no word, and is left out.
    fn produce(&self, message: &Input) -> Answer {
        let frame = Frame::of(message);
        let nearest =
            || self.frames.iter().min_by_key(|(other, _)| frame.distance(other)).map(|(_, choice)| choice);
        let Some(choice) = self.frames.get(&frame).or_else(nearest) else { return Answer::default() };
        let slots = &self.constructions[choice.pick(|| facts(message, None))].slots;
        let mut words = Vec::new();
        for &slot in slots {
            if let Slot::Word(word) = slot {
                words.push(word);
                continue;
            }
            let belongs = |&(role, concept): &(Symbol, Symbol)| {
                let own = Slot::Concept(role, concept);
                slot == own || (slot == Slot::Phrase(role) && !slots.contains(&own))
            };
            let entries = bindings(message)
                .filter(belongs)
                .filter_map(|(role, concept)| Some((self.lexicon.get(&concept)?, role, concept)));
            // The order in which a message lists its concepts would give the phrase away.
            let in_order = entries.sorted_by(|a, b| a.0.place().total_cmp(&b.0.place()).then(a.2.cmp(&b.2)));
            words.extend(
                in_order.filter_map(|(entry, role, _)| entry.words.pick(|| facts(message, Some(role)))),
            );
        }
        words.into()
    }
}

fn write_choice<T: Copy>(choice: &Choice<T>, separator: &str, write: impl Fn(T) -> String) -> String {
    let rules = choice.rules.iter().map(|&(fact, value)| format!("{} if {fact}", write(value)));
    rules.chain([write(choice.otherwise)]).join(separator)
}

impl Model for Grammar {
    fn predict(&self, inputs: &[Input]) -> Result<Vec<Prediction>> {
        if !self.comprehends {
            return Ok(inputs.iter().map(|message| self.produce(message)).collect());
        }
        let parser = Parser::new(self);
        Ok(inputs
            .iter()
            .map(|input| comprehension::to_answer(&parser.parse(&input.symbols().collect_vec())))
            .collect())
    }

    fn explain(&self, request: &Explain) -> Result<String> {
        request.require_text()?;
        let write_slot = |slot: &Slot| match slot {
            Slot::Word(word) => word.to_string(),
            Slot::Phrase(role) => format!("<{role}>"),
            Slot::Concept(role, concept) => format!("<{role}:{concept}>"),
        };
        let write = |index: usize| {
            let Construction { slots, count, .. } = &self.constructions[index];
            format!("{}  ({count})", slots.iter().map(write_slot).join(" "))
        };
        let mut text =
            "Constructions, under the roles and events that call for them, with their numbers of examples:\n"
                .to_owned();
        for (frame, choice) in self
            .frames
            .iter()
            .sorted_by_key(|(_, choice)| Reverse(self.constructions[choice.otherwise].count))
        {
            let events = frame.events.iter().map(|event| format!("+{event}"));
            let frame = frame.roles.iter().map(Symbol::to_string).chain(events).join(" ");
            text += &format!("\n{frame}\n    {}", write_choice(choice, "\n    else ", write));
        }
        text += "\n\nLexicon, in the order in which the words of one role are said:\n\n";
        let entries =
            self.lexicon.iter().sorted_by(|a, b| a.1.place().total_cmp(&b.1.place()).then(a.0.cmp(b.0)));
        let word = |word: Option<Symbol>| word.map_or("_".to_owned(), |word| word.to_string());
        let entries = entries
            .map(|(concept, entry)| format!("{concept} = {}", write_choice(&entry.words, " else ", word)))
            .collect_vec();
        Ok(text + &entries.chunks(6).map(|line| line.join("; ") + "\n").collect::<String>())
    }

    fn save(&self) -> Result<Vec<u8>> {
        pack(self)
    }
}
