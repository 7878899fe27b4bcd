//! What the networks that read a lemma and write its form share: coding, training and search.

use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::{Result, ensure};
use burn::module::Module;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;
use wugbench_datasets::{Answer, Input, Symbol};

use super::batch::Steps;
use super::beam::{self, END, Hypothesis, log_probabilities, select_rows};
use super::fused::Fused;
use super::layers::{Encoded, Encoder, Noise};
use super::training::{self, Recipe};
use super::{Initialiser, Matrix, Ops, Signal, network};
use crate::units::Vocabulary;
use crate::{Candidate, Explain, FitContext, Model, Prediction, TrainSet, pack, unpack};

/// The letter units that come before the alphabet's own: the two edges, and any unseen letter.
const EDGES: [u32; 2] = [0, 1];
pub(super) const UNKNOWN: u32 = 2;
/// The hypotheses that are extended at once.
const BATCH: usize = 256;

#[derive(Clone, SmartDefault, Serialize, Deserialize, JsonSchema)]
pub struct Shape {
    /// Units in the embedding of a letter, a tag or an action.
    #[default(48)]
    #[schemars(range(min = 1, max = 4096))]
    pub embedding: usize,
    /// Units in each direction of the encoder. The decoder has twice as many.
    #[default(64)]
    #[schemars(range(min = 1, max = 2048))]
    pub hidden: usize,
    /// LSTM layers in the encoder and in the decoder.
    #[default(1)]
    #[schemars(range(min = 1, max = 8))]
    pub layers: usize,
    /// The share of units that training drops between layers.
    #[default(0.3)]
    #[schemars(range(min = 0.0, max = 0.9))]
    pub dropout: f64,
    /// Networks that are trained apart, and whose probabilities are averaged at each step.
    #[default(1)]
    #[schemars(range(min = 1, max = 100))]
    pub ensemble: usize,
    /// The width of the beam search.
    #[default(1)]
    #[schemars(range(min = 1, max = 1000))]
    pub beam: usize,
}

/// The letters and tags of a training set.
#[derive(Serialize, Deserialize)]
pub(crate) struct Alphabet {
    pub letters: Vocabulary<Symbol>,
    tags: Vocabulary<Symbol>,
    /// The longest form, which bounds what is added to a lemma.
    longest: usize,
}

/// An input by number.
pub(crate) struct Word {
    pub lemma: Vec<Symbol>,
    /// The lemma's letter units, between its two edges.
    pub letters: Vec<u32>,
    pub tags: Vec<u32>,
}

impl Alphabet {
    fn fit(train: &TrainSet) -> Self {
        let in_forms = train.targets.iter().flat_map(|form| form.iter().copied());
        Self {
            letters: train.inputs.iter().flat_map(Input::symbols).chain(in_forms).collect(),
            tags: train.inputs.iter().flat_map(|input| input.features.iter().map(|tag| tag.name)).collect(),
            longest: train.slots(),
        }
    }

    pub fn letter_units(&self) -> usize {
        UNKNOWN as usize + 1 + self.letters.len()
    }

    pub fn tag_units(&self) -> usize {
        self.tags.len().max(1)
    }

    fn word(&self, input: &Input) -> Word {
        let unit =
            |letter| self.letters.get_index_of(&letter).map_or(UNKNOWN, |index| UNKNOWN + 1 + index as u32);
        Word {
            lemma: input.symbols().collect(),
            letters: [EDGES[0]].into_iter().chain(input.symbols().map(unit)).chain([EDGES[1]]).collect(),
            tags: input
                .features
                .iter()
                .filter_map(|tag| Some(self.tags.get_index_of(&tag.name)? as u32))
                .collect(),
        }
    }
}

/// One step of the decoder for one word.
#[derive(Clone, Copy)]
pub(crate) struct Row {
    pub word: usize,
    pub previous: u32,
    /// The letters of the lemma that the actions so far have consumed.
    pub pointer: usize,
}

/// All that a decoder reads.
pub(crate) struct Decoding<'a> {
    pub words: &'a [&'a Word],
    pub encoded: &'a Encoded,
    pub rows: &'a [Row],
    pub steps: &'a Steps,
    /// The hidden layer and the cells of each LSTM: taken as its start if present, and replaced.
    pub state: &'a mut Vec<[Matrix; 2]>,
}

/// A decoder that writes a form as a sequence of actions, the last of which is [`END`].
pub(crate) trait Decoder: Module + 'static {
    /// Takes its matrices from `initialiser` in the order of its fields.
    fn new(shape: &Shape, alphabet: &Alphabet, initialiser: &mut Initialiser) -> Result<Self>;

    /// The actions that write a form; `None` if none do.
    fn actions(alphabet: &Alphabet, lemma: &[Symbol], form: &[Symbol]) -> Option<Vec<u32>>;

    /// What an action writes, and whether it consumes the letter under the pointer.
    fn effect(alphabet: &Alphabet, action: u32, under_pointer: Option<Symbol>) -> (Option<Symbol>, bool);

    /// The net input of each action. Shape: rows by actions.
    fn forward(&self, ops: &dyn Ops, decoding: Decoding, noise: &mut Noise) -> Signal;
}

type Members<D> = Vec<(Encoder, D)>;

fn members<D: Decoder>(
    shape: &Shape,
    alphabet: &Alphabet,
    initialiser: &mut Initialiser,
) -> Result<Members<D>> {
    let member = |_| {
        Ok((
            Encoder::new(alphabet, [shape.embedding, shape.hidden, shape.layers], initialiser)?,
            D::new(shape, alphabet, initialiser)?,
        ))
    };
    (0..shape.ensemble).map(member).collect()
}

/// The pointer after each action, with what the action wrote.
fn replay<D: Decoder>(
    alphabet: &Alphabet,
    lemma: &[Symbol],
    actions: &[u32],
) -> impl Iterator<Item = (usize, Option<Symbol>)> {
    actions.iter().scan(0, |pointer, &action| {
        let (written, consumes) = D::effect(alphabet, action, lemma.get(*pointer).copied());
        *pointer = lemma.len().min(*pointer + usize::from(consumes));
        Some((*pointer, written))
    })
}

/// Words with the actions that they should get, as one batch.
struct Lesson<'a> {
    words: Vec<&'a Word>,
    rows: Vec<Row>,
    steps: Steps,
    targets: Vec<u32>,
}

impl<'a> Lesson<'a> {
    /// The examples must be sorted with the longest actions first.
    fn new<D: Decoder>(alphabet: &Alphabet, examples: &[&'a (Word, Vec<u32>)]) -> Self {
        let pointers = |(word, actions): &&(Word, Vec<u32>)| {
            replay::<D>(alphabet, &word.lemma, actions).map(|(pointer, _)| pointer).collect_vec()
        };
        let pointers = examples.iter().map(pointers).collect_vec();
        let steps = Steps::of_lengths(&pointers.iter().map(Vec::len).collect_vec());
        let row = |(step, word): (usize, usize)| match step.checked_sub(1) {
            Some(before) => Row { word, previous: examples[word].1[before], pointer: pointers[word][before] },
            None => Row { word, previous: END, pointer: 0 },
        };
        let (rows, targets) =
            steps.places().map(|(step, word)| (row((step, word)), examples[word].1[step])).unzip();
        Self { words: examples.iter().map(|(word, _)| word).collect(), rows, steps, targets }
    }

    fn net<D: Decoder>(&self, (encoder, decoder): &(Encoder, D), ops: &dyn Ops, noise: &mut Noise) -> Signal {
        let encoded = &encoder.forward(ops, &self.words, noise);
        decoder.forward(
            ops,
            Decoding {
                words: &self.words,
                encoded,
                rows: &self.rows,
                steps: &self.steps,
                state: &mut Vec::new(),
            },
            noise,
        )
    }
}

pub(crate) fn fit<D: Decoder>(
    shape: &Shape,
    recipe: &Recipe,
    train: &TrainSet,
    context: &mut FitContext,
) -> Result<Box<dyn Model>> {
    train.require_inflection()?;
    let alphabet = Arc::new(Alphabet::fit(train));
    let encode = |(input, form): (&Input, &Answer)| {
        let word = alphabet.word(input);
        D::actions(&alphabet, &word.lemma, form).map(|actions| (word, actions))
    };
    let examples = train.inputs.iter().zip(&train.targets).filter_map(encode).collect_vec();
    let network = members::<D>(shape, &alphabet, &mut recipe.initialiser(context))?;
    let loss = |members: &Members<D>, ops: &dyn Ops, batch: &mut [&(Word, Vec<u32>)], random: &mut _| {
        batch.sort_by_key(|(_, actions)| Reverse(actions.len()));
        let (lesson, mut noise) = (Lesson::new::<D>(&alphabet, batch), Noise(Some((random, shape.dropout))));
        let losses = members
            .iter()
            .map(|member| ops.cross_entropy(lesson.net(member, ops, &mut noise), &lesson.targets));
        losses.reduce(|sum, loss| sum + loss).expect("an ensemble has a member")
    };
    let model = |members| -> Box<dyn Model> {
        Box::new(Inflector::<D> { members, shape: shape.clone(), alphabet: Arc::clone(&alphabet) })
    };
    training::descend(network, &examples, recipe, &train.validation, context, loss, model)
}

struct Inflector<D: Decoder> {
    members: Members<D>,
    shape: Shape,
    alphabet: Arc<Alphabet>,
}

type Saved = (Shape, Arc<Alphabet>, Vec<Vec<f32>>);

pub(crate) fn load<D: Decoder>(saved: &[u8]) -> Result<Box<dyn Model>> {
    let (shape, alphabet, matrices): Saved = unpack(saved)?;
    ensure!(
        alphabet.longest <= wugbench_datasets::read::MOST_SYMBOLS && (1..=1000).contains(&shape.beam),
        "the saved network is damaged"
    );
    let members = members::<D>(&shape, &alphabet, &mut Initialiser::Saved(matrices.into_iter()))?;
    Ok(Box::new(Inflector { members, shape, alphabet }))
}

/// The logarithm of the members' mean probabilities.
fn pooled(nets: impl Iterator<Item = Signal>) -> Vec<f32> {
    let mut members = nets.map(|net| log_probabilities(&net)).collect_vec();
    if members.len() == 1 {
        return members.remove(0);
    }
    let mean = |index: usize| {
        (members.iter().map(|member| member[index].exp()).sum::<f32>() / members.len() as f32).ln()
    };
    (0..members[0].len()).map(mean).collect()
}

impl<D: Decoder> Inflector<D> {
    /// The forms that a beam of this width finds for each input, best first.
    fn search(&self, inputs: &[Input], width: usize) -> Vec<Vec<Answer>> {
        inputs.chunks(BATCH.div_ceil(width)).flat_map(|inputs| self.search_batch(inputs, width)).collect()
    }

    fn search_batch(&self, inputs: &[Input], width: usize) -> Vec<Vec<Answer>> {
        let (ops, words) =
            (Fused::default(), inputs.iter().map(|input| self.alphabet.word(input)).collect_vec());
        let words = words.iter().collect_vec();
        let mut readings: Vec<(Encoded, Vec<[Matrix; 2]>)> = self
            .members
            .iter()
            .map(|(encoder, _)| (encoder.forward(&ops, &words, &mut Noise(None)), Vec::new()))
            .collect_vec();
        let trace = |hypothesis: &Hypothesis| {
            replay::<D>(&self.alphabet, &words[hypothesis.input].lemma, &hypothesis.steps).collect_vec()
        };
        let most_steps = |word: &Word| 2 * word.letters.len() + self.alphabet.longest;
        let next = |open: &[Hypothesis], parents: &[usize]| {
            let row = |open: &Hypothesis| Row {
                word: open.input,
                previous: open.last(),
                pointer: trace(open).last().map_or_default(|(pointer, _)| *pointer),
            };
            let (rows, steps) = (open.iter().map(row).collect_vec(), Steps::of_lengths(&vec![1; open.len()]));
            let mut scores =
                pooled(self.members.iter().zip(&mut readings).map(|((_, decoder), (encoded, state))| {
                    state.iter_mut().flatten().for_each(|layer| *layer = select_rows(layer, parents));
                    decoder.forward(
                        &ops,
                        Decoding { words: &words, encoded, rows: &rows, steps: &steps, state },
                        &mut Noise(None),
                    )
                }));
            // Each word has its own limit, so that its answer does not depend on its neighbours.
            let actions = scores.len() / open.len();
            for (scores, _) in scores
                .chunks_mut(actions)
                .zip(open)
                .filter(|(_, open)| open.steps.len() >= most_steps(words[open.input]))
            {
                scores.fill(f32::NEG_INFINITY);
                scores[END as usize] = f32::MIN;
            }
            scores
        };
        let form = |hypothesis: &Hypothesis| {
            trace(hypothesis).into_iter().filter_map(|(_, written)| written).collect()
        };
        beam::search(words.len(), width, usize::MAX, next)
            .iter()
            .map(|found| found.iter().map(form).collect())
            .collect()
    }
}

impl<D: Decoder> Model for Inflector<D> {
    fn predict(&self, inputs: &[Input]) -> Result<Vec<Prediction>> {
        Ok(self
            .search(inputs, self.shape.beam)
            .into_iter()
            .map(|forms| forms.into_iter().next().unwrap_or_default())
            .collect())
    }

    /// The probability of the actions that training would have given for the answer.
    fn score(&self, inputs: &[Input], answers: &[Answer]) -> Result<Vec<f64>> {
        let encode = |(index, (input, answer)): (usize, (&Input, &Answer))| {
            let word = self.alphabet.word(input);
            D::actions(&self.alphabet, &word.lemma, answer).map(|actions| (index, (word, actions)))
        };
        let possible = inputs
            .iter()
            .zip(answers)
            .enumerate()
            .filter_map(encode)
            .sorted_by_key(|(_, (_, actions))| Reverse(actions.len()))
            .collect_vec();
        let mut scores = vec![0.0; inputs.len()];
        for chunk in possible.chunks(BATCH) {
            let lesson =
                Lesson::new::<D>(&self.alphabet, &chunk.iter().map(|(_, example)| example).collect_vec());
            let logs = pooled(
                self.members.iter().map(|member| lesson.net(member, &Fused::default(), &mut Noise(None))),
            );
            chunk.iter().for_each(|(index, _)| scores[*index] = 1.0);
            for ((row, &target), logs) in
                lesson.rows.iter().zip(&lesson.targets).zip(logs.chunks(logs.len() / lesson.rows.len()))
            {
                scores[chunk[row.word].0] *= f64::from(logs[target as usize]).exp();
            }
        }
        Ok(scores)
    }

    fn top(&self, inputs: &[Input], count: usize) -> Result<Vec<Vec<Candidate>>> {
        let found = self.predict(inputs)?.into_iter().zip(self.search(inputs, count.max(self.shape.beam)));
        let forms = found
            .map(|(first, others)| [first].into_iter().chain(others).unique().take(count).collect_vec())
            .collect_vec();
        let repeated = inputs
            .iter()
            .zip(&forms)
            .flat_map(|(input, forms)| forms.iter().map(|_| input.clone()))
            .collect_vec();
        let mut scores = self.score(&repeated, &forms.concat())?.into_iter();
        let scored = |forms: Vec<Answer>| {
            forms.into_iter().zip(&mut scores).map(|(answer, score)| Candidate { answer, score }).collect()
        };
        Ok(forms.into_iter().map(scored).collect())
    }

    fn explain(&self, request: &Explain) -> Result<String> {
        request.by_example(self, &format!("{} weights", self.members.num_params()))
    }

    fn save(&self) -> Result<Vec<u8>> {
        pack(&(&self.shape, &self.alphabet, network::matrices(&self.members)))
    }
}
