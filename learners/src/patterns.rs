//! Horn clauses over patterns of words and their classes: the models of `frames`, `ilp` and
//! `question-grammar`.

mod prolog;
mod reader;

use std::cmp::Reverse;
use std::fmt;

use anyhow::Result;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use wugbench_datasets::text::{Indicator, Token};
use wugbench_datasets::{Input, Kind, Symbol};

use crate::{Explain, Format, Model, Prediction, TrainSet, Unsupported, pack, slots};
pub(crate) use reader::Reader;
pub use reader::{Ambiguity, Reading};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Element {
    /// Any words, or none.
    Gap,
    Word(Symbol),
    Tag(Symbol),
    Indicator(Indicator),
}

impl fmt::Display for Element {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Gap => write!(formatter, "..."),
            Self::Word(word) => write!(formatter, "\"{word}\""),
            Self::Tag(tag) => write!(formatter, "{tag}"),
            Self::Indicator(Indicator::Wh) => write!(formatter, "WH"),
            Self::Indicator(Indicator::Auxiliary) => write!(formatter, "AUX"),
        }
    }
}

impl Element {
    /// All that a token matches, the most general first.
    pub fn all_of(token: &Token) -> impl Iterator<Item = Self> {
        let classes =
            token.indicator.map(Self::Indicator).into_iter().chain(token.tags.iter().copied().map(Self::Tag));
        classes.chain([Self::Word(token.word)])
    }
}

/// Whether a pattern accounts for the whole sentence. Only the latest gap ever needs to grow.
fn matches(pattern: &[Element], tokens: &[Token]) -> bool {
    let (mut element, mut token, mut last_gap) = (0, 0, None);
    while token < tokens.len() {
        match (pattern.get(element), last_gap) {
            (Some(Element::Gap), _) => (element, last_gap) = (element + 1, Some((element + 1, token))),
            (Some(wanted), _) if Element::all_of(&tokens[token]).contains(wanted) => {
                (element, token) = (element + 1, token + 1)
            }
            (_, Some((after, end))) => (element, token, last_gap) = (after, end + 1, Some((after, end + 1))),
            (_, None) => return false,
        }
    }
    pattern[element..].iter().all(|element| *element == Element::Gap)
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Clause {
    pub label: Symbol,
    /// Each pattern, and whether the sentence must match it or must not.
    pub literals: Vec<(Vec<Element>, bool)>,
}

impl Clause {
    /// The pattern of a clause that is one frame: a list of tags.
    fn frame(&self) -> Option<&[Element]> {
        match &self.literals[..] {
            [(pattern, true)] if pattern.iter().all(|element| matches!(element, Element::Tag(_))) => {
                Some(pattern)
            }
            _ => None,
        }
    }
}

impl fmt::Display for Clause {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let literals = self.literals.iter().map(|(pattern, wanted)| {
            format!("{}[{}]", if *wanted { "" } else { "not " }, pattern.iter().join(" "))
        });
        write!(formatter, "{} if {}", self.label, literals.format(" and "))
    }
}

/// Each training sentence's label, and the label that needs no clause: `other`, or else the commonest.
pub(crate) fn labels(train: &TrainSet) -> Result<(Vec<Symbol>, Symbol)> {
    if train.schema.kind != Kind::Text {
        return Err(Unsupported::error("it only classifies sentences"));
    }
    let labels = train.targets.iter().map(|target| slots::symbol_at(target, 0)).collect_vec();
    let rank = |&(&label, count): &(&Symbol, usize)| {
        (!label.name().eq_ignore_ascii_case("other"), Reverse(count), label)
    };
    let otherwise =
        labels.iter().counts().into_iter().min_by_key(rank).map_or(Symbol::BLANK, |(&label, _)| label);
    Ok((labels, otherwise))
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Program {
    reader: Reader,
    /// The first that holds decides.
    clauses: Vec<Clause>,
    otherwise: Symbol,
    /// For each clause and then the default: the training sentences that it gets right, and wrong.
    counts: Vec<[usize; 2]>,
}

impl Program {
    /// `sentences` and `labels` are those of training.
    pub fn new(
        reader: Reader,
        clauses: Vec<Clause>,
        otherwise: Symbol,
        sentences: &[Vec<Token>],
        labels: &[Symbol],
    ) -> Self {
        let mut program = Self { counts: vec![[0; 2]; clauses.len() + 1], reader, clauses, otherwise };
        for (clause, &label) in program.deciding(sentences).into_iter().zip(labels) {
            let is_wrong = program.label(clause) != label;
            program.counts[clause][usize::from(is_wrong)] += 1;
        }
        program
    }

    fn label(&self, clause: usize) -> Symbol {
        self.clauses.get(clause).map_or(self.otherwise, |clause| clause.label)
    }

    /// The first clause that holds of each sentence, or else the number of clauses.
    fn deciding(&self, sentences: &[Vec<Token>]) -> Vec<usize> {
        // Frames are many, so they form a trie, which also follows all readings of a sentence at once.
        let (mut children, mut ends, mut others) = (FxHashMap::default(), FxHashMap::default(), Vec::new());
        for (index, clause) in self.clauses.iter().enumerate() {
            let Some(frame) = clause.frame() else {
                others.push((index, clause));
                continue;
            };
            let end = frame.iter().fold(0, |node, &tag| {
                let next = children.len() + 1;
                *children.entry((node, tag)).or_insert(next)
            });
            ends.entry(end).or_insert(index);
        }
        let decide = |tokens: &Vec<Token>| {
            let nodes = tokens.iter().fold(vec![0], |nodes, token| {
                let steps = nodes.into_iter().cartesian_product(&token.tags);
                steps.filter_map(|(node, &tag)| children.get(&(node, Element::Tag(tag))).copied()).collect()
            });
            let holds = |clause: &Clause| {
                clause.literals.iter().all(|(pattern, wanted)| matches(pattern, tokens) == *wanted)
            };
            let other = others.iter().find(|(_, clause)| holds(clause)).map(|(index, _)| index);
            nodes
                .iter()
                .filter_map(|node| ends.get(node))
                .chain(other)
                .min()
                .map_or(self.clauses.len(), |&index| index)
        };
        sentences.iter().map(decide).collect()
    }

    fn text(&self) -> String {
        let ([unclaimed, missed], of_clauses) =
            (self.counts[self.clauses.len()], &self.counts[..self.clauses.len()]);
        let [right, wrong] = [0, 1].map(|side| of_clauses.iter().map(|counts| counts[side]).sum::<usize>());
        let verdict =
            |faults: usize, word: &str| if faults == 0 { word.to_owned() } else { format!("not {word}") };
        let clauses: String = self
            .clauses
            .iter()
            .zip(of_clauses)
            .map(|(clause, [right, wrong])| format!("{clause}  ({right}/{wrong})\n"))
            .collect();
        format!(
            "Clauses: {}. They miss {missed} training sentences ({}), and get {right} right and {wrong} wrong ({}).\n\
             A pattern accounts for the whole sentence, and ... for any words. In brackets: right/wrong.\n\n\
             {clauses}otherwise {}  ({unclaimed}/{missed})\n",
            self.clauses.len(),
            verdict(missed, "complete"),
            verdict(wrong, "consistent"),
            self.otherwise
        )
    }
}

impl Model for Program {
    fn predict(&self, inputs: &[Input]) -> Result<Vec<Prediction>> {
        Ok(self
            .deciding(&self.reader.read(inputs))
            .into_iter()
            .map(|clause| [self.label(clause)].into())
            .collect())
    }

    fn reasons(&self, request: &Explain) -> Result<Vec<Option<String>>> {
        Ok(self
            .deciding(&self.reader.read(request.inputs))
            .into_iter()
            .map(|clause| self.clauses.get(clause).map(Clause::to_string))
            .collect())
    }

    fn explain(&self, request: &Explain) -> Result<String> {
        match request.format {
            Format::Prolog => Ok(prolog::program(self)),
            _ => request.require_text().map(|()| self.text()),
        }
    }

    fn save(&self) -> Result<Vec<u8>> {
        pack(self)
    }
}
